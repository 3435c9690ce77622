"""Whether the first row of a table names its columns, going by what the rows hold."""

import re
from enum import IntEnum
from itertools import pairwise

from foldviz.core.quantities.amounts import Amount
from foldviz.core.quantities.dates import Date
from foldviz.core.quantities.numbers import is_no_number, is_number
from foldviz.core.quantities.times import Clock

_COLUMN_NAME = re.compile(
    r"(# )?((.*[_ ])?(labels?|class|target|category|id|index)\d*|y|text|sentence|statement|prompt"
    r"|token|word|name|split)",
    re.IGNORECASE,
)
_SIGN_OF_A_UNIT = re.compile("[%°$€£¥]")  # with a word, as in "2020 sales", it may be a name
_SAMPLE = 300  # rows from the top, and about as many from below; more would only be slower
_EDGE_COLUMNS = 20  # from each side of a wide table, where an index or labels would be
_MOSTLY_VALUES = 0.9  # the share of cells that makes a column one of values, despite some typos


class _Sign(IntEnum):
    """What a column's top cell looks like, given the cells below it. The strongest sign among
    the columns decides: a class or a value means no header, and the others mean a header."""

    NONE = 0
    NO_SUCH_CLASS = 1
    A_CLASS = 2
    A_WORD_OVER_SENTENCES = 3
    A_VALUE = 4
    A_NAME = 5


def has_header(rows: list[list[str]]) -> bool | None:
    """None where nothing tells, as in a list of tokens."""
    if not rows:
        return None
    first = [cell.strip() for cell in rows[0]]
    # The rows may be sorted by label, so the sample is spread over them.
    rest = [*rows[1:_SAMPLE], *rows[_SAMPLE :: 1 + len(rows) // _SAMPLE]]
    rest = [cells for cells in rest if cells != rows[0]] if len(first) > 1 else rest
    width = len(first)
    examined = [at for at in range(width) if at < _EDGE_COLUMNS or at >= width - _EDGE_COLUMNS]
    columns = [(first[at], [cells[at].strip() for cells in rest]) for at in examined]
    if _numbers_the_columns(columns) or _leaves_an_index_unnamed(columns):
        return True
    signs = [_sign(top, [cell for cell in below if cell]) for top, below in columns]
    for at, (column, sign) in enumerate(zip(examined, signs, strict=True)):
        if sign == _Sign.NO_SUCH_CLASS and any(row[column] == rows[0][column] for row in rows[1:]):
            signs[at] = _Sign.A_CLASS  # one too rare for the sample
    strongest = max(signs)
    return strongest not in (_Sign.A_CLASS, _Sign.A_VALUE) if strongest else None


def has_group_headings(rows: list[list[str]]) -> bool:
    """Whether the first row only groups the columns, as cells merged across a sheet do, and the
    second names them. The first then has gaps, and the second has several clear names."""
    if len(rows) < 3 or all(rows[0][1:]) or not all(rows[1]):
        return False
    if any(_is_value(cell) for cell in rows[0] if cell):
        return False
    columns = zip(*rows[1:_SAMPLE], strict=True)
    signs = [_sign(top, [cell for cell in below if cell]) for top, *below in columns]
    return signs.count(_Sign.A_NAME) >= 2 and _Sign.A_VALUE not in signs


def _sign(top: str, below: list[str]) -> _Sign:
    if not top:
        return _Sign.NONE
    others = [cell for cell in below if cell != top]
    values = sum(map(_is_value, others))
    over_values = values > _MOSTLY_VALUES * sum(not is_no_number(cell) for cell in others)
    if _is_value(top) and (over_values or not others):
        return _Sign.A_VALUE
    recurs = len(below) - len(others)
    if over_values and not is_no_number(top) and recurs <= len(below) / 50:
        return _Sign.A_NAME
    if recurs:
        return _Sign.A_CLASS
    if _COLUMN_NAME.fullmatch(top):
        return _Sign.A_NAME
    if is_no_number(top):
        return _Sign.NONE
    if len(below) >= 10 and " " not in top and all(" " in cell for cell in below):
        return _Sign.A_WORD_OVER_SENTENCES
    return _Sign.NO_SUCH_CLASS if 0 < len(set(below)) <= len(below) / 2 else _Sign.NONE


def _is_value(cell: str) -> bool:
    """A number, a quantity such as a date or a price, a truth value or a vector."""
    return (
        is_number(cell.replace(",", ".", 1))
        or any(kind.pattern.fullmatch(cell) for kind in (Date, Clock))
        or (bool(_SIGN_OF_A_UNIT.search(cell)) and bool(Amount.pattern.fullmatch(cell)))
        or cell.casefold() in ("true", "false", "yes", "no")
        or (cell[0] == "[" and cell[-1] == "]" and any(map(str.isdigit, cell[:20])))
    )


def _numbers_the_columns(columns: list[tuple[str, list[str]]]) -> bool:
    """As pandas heads unnamed columns: 0, 1, 2, …, which are unlike the numbers below them."""
    numbered = [(top, below) for top, below in columns if is_number(top.replace(",", "."))]
    if not numbered or not all(top.isdecimal() for top, _ in numbered):
        return False
    numbers = [int(top) for top, _ in numbered]
    if any(later <= earlier for earlier, later in pairwise(numbers)):
        return False
    over_fractions = all(
        below and all(re.search(r"\d[.,eE]", cell) for cell in below if cell)
        for _, below in numbered
    )
    if over_fractions:
        return len(numbers) > 1 or numbers == [0]
    counting = numbers[:4] in ([0, 1, 2], [0, 1, 2, 3], [1, 2, 3, 4])
    return counting and any(top not in below for top, below in numbered[1:])


def _leaves_an_index_unnamed(columns: list[tuple[str, list[str]]]) -> bool:
    (top, below), *others = columns
    named = bool(others) and all(name for name, _ in others)
    return not top and named and all(below) and len(set(below)) > max(2, len(below) / 2)
