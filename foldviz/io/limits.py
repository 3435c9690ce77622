"""The sizes past which input is refused at once."""

from foldviz.core.errors import InputError

MAX_ROWS = 5_000_000
MAX_WIDTH = 65_536
MAX_TEXT_LENGTH = 100_000
MAX_LINE_BYTES = 64_000_000  # one line may hold a row's vectors at every layer


def check_size(what: str, rows: int, width: int = 1) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"{what} has {rows:,} rows; the limit is {MAX_ROWS:,}.")
    if width > MAX_WIDTH:
        raise InputError(f"{what} is {width:,} units wide; the limit is {MAX_WIDTH:,}.")
    if rows == 0 or width == 0:
        raise InputError(f"{what} is empty.")


def check_text(what: str, length: int) -> None:
    if length > MAX_TEXT_LENGTH:
        raise InputError(f"{what} has {length:,} characters; the limit is {MAX_TEXT_LENGTH:,}.")


def too_many_rows(what: object) -> InputError:
    """For a count that stopped as soon as it passed the limit."""
    return InputError(f"{what} has too many rows; the limit is {MAX_ROWS:,}.")
