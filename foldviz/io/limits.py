"""The sizes past which input is refused at once."""

from foldviz.core.errors import InputError

# The manual promises these three. They turn a wrong file into a message, not a full memory.
MAX_ROWS = 5_000_000  # a table is held in memory whole
MAX_WIDTH = 65_536  # units in a layer; more suggests axes that were flattened or swapped
MAX_TEXT_LENGTH = 100_000  # characters; more suggests a whole document, or a stray quotation mark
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
