"""Numbers as people write them: with a decimal point or comma, and with thousands separated."""

import re
from collections.abc import Collection
from contextlib import suppress

import numpy as np

from foldviz.core.values import Array

_NO_NUMBER = re.compile(r"\s*(n/?a|nan|null|none|[-?]|-?inf(inity)?|#[a-z/0]+[!?]?)?\s*", re.I)
_NUMBER = re.compile(r"\s*[-+−]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*")
_GROUPED = {
    mark: re.compile(
        rf"[-+−]?[1-9]\d{{0,2}}(?P<by>[{other}\s'’])(\d{{2,3}}(?P=by))*\d{{3}}([{mark}]\d*)?"
    )
    for mark, other in (".,", ",.")
}


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def is_no_number(cell: str) -> bool:
    """An empty cell, or one of the ways to say that a number is missing."""
    return bool(_NO_NUMBER.fullmatch(cell))


def read_numbers(cells: Collection[str]) -> dict[str, float] | None:
    """Each cell's number, unless one is no number or the cells can be read in two ways."""
    with_point = _read(cells, ".")
    if with_point is None:
        return _read(cells, ",")
    return None if _is_ambiguous(with_point) else with_point


def with_decimal_commas(cells: Array) -> Array | None:
    """All at once, as `read_numbers` would give them, if the first cells leave no doubt and none
    has a thousands separator. That is many times faster for a table of activations."""
    with suppress(TypeError, ValueError):
        text = "\n".join(cells.flat)
        if (
            "." not in text
            and "_" not in text
            and _read(cells.ravel()[:1000].tolist(), ".") is None
        ):
            return np.array(text.replace(",", ".").split("\n"), float).reshape(cells.shape)
    return None


def why_not_numbers(cells: Collection[str]) -> str:
    """What stops `read_numbers`, to follow the name of the column."""
    with_point, with_comma = _read(cells, "."), _read(cells, ",")
    if with_point and not _is_ambiguous(with_point):
        return "holds whole numbers that are too large to tell apart"
    if with_point and with_comma:
        return two_meanings(next(cell for cell in cells if with_point[cell] != with_comma[cell]))
    word = next((cell for cell in cells if not (_read([cell], ".") or _read([cell], ","))), None)
    if word is None:
        return "mixes decimal points and decimal commas"
    return f"holds {word!r}, which cannot be read as a number"


def two_meanings(cell: str) -> str:
    return (
        f"holds {cell!r}, which may mean {read_number(cell, '.'):g} or {read_number(cell, ','):g}. "
        "Save it with a decimal point and no thousands separators"
    )


def read_number(cell: str, decimal_mark: str = ".") -> float | None:
    text = cell.strip()
    if decimal_mark == "," or not is_number(text):
        if grouped := _GROUPED[decimal_mark].fullmatch(text):
            text = text.replace(grouped["by"], "")
        elif decimal_mark == "," and "." in text:
            return None
        if not is_number(text := text.replace(decimal_mark, ".")):
            return None
    return float(text.replace("−", "-"))


def _read(cells: Collection[str], decimal_mark: str) -> dict[str, float] | None:
    numbers = {}
    for cell in cells:
        if (number := read_number(cell, decimal_mark)) is None:
            return None
        numbers[cell] = number
    return numbers


def _is_ambiguous(with_point: dict[str, float]) -> bool:
    if _read(with_point, ",") in (None, with_point):
        return False
    # 1.234 is what rounding to three places gives; only beside the likes of 987 is it in doubt.
    return any("," in cell or re.fullmatch(r"\s*[-−]?\d{3}\s*", cell) for cell in with_point)
