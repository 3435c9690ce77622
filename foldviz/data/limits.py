"""The sizes past which input is refused at once."""

from foldviz.errors import InputError

MAX_ROWS = 5_000_000
MAX_WIDTH = 65_536
MAX_TEXT_LENGTH = 100_000


def check_size(what: str, rows: int, width: int = 1) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"{what} has {rows:,} rows; the limit is {MAX_ROWS:,}.")
    if width > MAX_WIDTH:
        raise InputError(f"{what} is {width:,} units wide; the limit is {MAX_WIDTH:,}.")
    if rows == 0 or width == 0:
        raise InputError(f"{what} is empty.")
