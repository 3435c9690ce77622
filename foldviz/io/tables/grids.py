"""From the rows of a delimited file or a sheet to named columns, with every label in its row."""

import re
from collections import Counter

import numpy as np

from foldviz.core.errors import InputError
from foldviz.core.quantities.numbers import is_number
from foldviz.core.values import Array
from foldviz.io.limits import check_size
from foldviz.io.notes import WithNotes
from foldviz.io.tables.headers import has_group_headings, has_header

type Grid = list[list[str]]
INDEX = "index"
_TOTAL = re.compile(r"\s*((grand )?totals?|sum):?\s*", re.IGNORECASE)
SAMPLED_ROWS = 5000  # enough to outnumber any title lines, without a pass over a large file


class CountError(InputError):
    """There are more or fewer labels than vectors."""


def is_blank(cells: list[str]) -> bool:
    return not any(map(str.strip, cells))


def usual_width(grid: Grid) -> int:
    widths = Counter(len(cells) for cells in grid[:SAMPLED_ROWS] if not is_blank(cells))
    return max(widths, key=lambda count: (widths[count], count), default=0)


def grid_columns(source: str, grid: Grid, expected: int | None, prefix: str) -> WithNotes[Array]:
    """The first row's content says whether it is a header, and the `expected` count must agree.
    Without a header, the columns are numbered after `prefix`."""
    grid, notes = _from_the_header_on(source, grid)
    filled = [cells for cells in grid if not is_blank(cells)]
    first = filled[0]
    headed = has_header(filled)
    if headed is None:
        # Projector's rule: several columns have a header, and a single one has none.
        headed = expected is None or (len(first) > 1 and len(filled) != expected)
    body = filled[headed:]
    if headed and first in body:  # as when files were joined
        notes.append(f"{source} repeats its header {body.count(first)} time(s); that is no row.")
        body = [cells for cells in body if cells != first]
    if expected not in (None, len(body)):
        start = grid.index(first) + 1 if headed else 0
        body = _with_unlabelled(grid[start:], len(first), body)
    if expected not in (None, len(body)):
        raise _count_error(source, filled, headed, expected)
    check_size(source, len(body))
    if expected is None and _looks_like_totals(body[-1]):
        notes.append(
            f"{source} ends with a row called {body[-1][0].strip()!r}, which is read like the "
            "others. If it holds sums, delete it."
        )
    if not headed:
        notes.append(f"{source} has no header: its first line is a row like the others.")
        first = [f"{prefix}{at + 1}" for at in range(len(first))] if len(first) > 1 else []
    cells = np.array(body, dtype=object)
    return WithNotes(_by_name(source, first or [prefix or "1"], cells), notes)


def _from_the_header_on(source: str, grid: Grid) -> tuple[Grid, list[str]]:
    """The grid without any title lines, and with every filled row padded or cut to one width."""
    width = usual_width(grid)
    if not width:
        raise InputError(f"{source} is empty.")
    start = next((at for at, cells in enumerate(grid) if not _is_title(cells, width)), 0)
    titles = [cells for cells in grid[:start] if not is_blank(cells)]
    grid = grid[start:] if titles or width > 1 else grid
    if titles and (names := _commented_names(titles[-1], width)):
        if not has_header([cells for cells in grid[:100] if len(cells) == width]):
            grid = [names, *grid]
            titles = titles[:-1]
    below = [cells for cells in grid[1:100] if cells]
    if len(grid[0]) == width - 1 > 0 and all(len(row) == width and row[-1] for row in below):
        grid = [["", *grid[0]], *grid[1:]]  # R names every column but that of the row names
    width = max(width, len(grid[0]))
    rows = [row if len(row) in (0, width) else (row + [""] * width)[:width] for row in grid]
    if rows[0] and has_group_headings([cells for cells in rows[:100] if cells]):
        titles.append(rows.pop(0))
    notes = [f"{source}: {len(titles)} line(s) above the table are a title."] if titles else []
    return rows, notes


def _looks_like_totals(cells: list[str]) -> bool:
    """Such a row is kept all the same, since in a table of words "total" is a word like any."""
    return bool(_TOTAL.fullmatch(cells[0])) and not is_blank(cells[1:])


def _is_title(cells: list[str], width: int) -> bool:
    """A blank line, a comment, or text in the first cell alone."""
    if is_blank(cells):
        return True
    is_comment = cells[0].startswith("# ") or (cells[0] == "#" and len(cells) != width)
    return width > 1 and (is_comment or is_blank(cells[1:]))


def _commented_names(title: list[str], width: int) -> list[str] | None:
    """np.savetxt writes its header as a comment."""
    names = title[1:] if title[0] == "#" else [title[0].removeprefix("# "), *title[1:]]
    return names if title[0].startswith("#") and len(names) == width and all(names) else None


def _with_unlabelled(rows: Grid, width: int, filled: Grid) -> Grid:
    """The rows with the blank ones put back, since those may stand for vectors that have no
    label. A wholly empty line counts only in a table of one column, and not at its end."""
    last = max((at for at, cells in enumerate(rows) if cells), default=-1)
    return [cells or [""] for cells in rows[: last + 1] if cells or width == 1] or filled


def _count_error(source: str, filled: Grid, headed: bool, expected: int) -> CountError:
    count = len(filled) - headed
    first = ", ".join(filled[0])[:60]
    if headed:
        header_remark = f"below its header {first!r}"
        advice = "If that line is a row, add a header."
    else:
        header_remark = "and no header"
        advice = f"If {first!r} is a header, call a column 'label'."
    if count != expected + (-1 if headed else 1):
        advice = ""
    if len(filled[0]) == 1 and count != expected and not headed:
        advice += " A label that holds a line break takes up several lines."
    return CountError(
        f"There are {expected} vectors, but {source} has {count} label rows {header_remark}. "
        f"{advice.strip()}".strip()
    )


def _by_name(source: str, header: list[str], cells: Array) -> dict[str, Array]:
    columns: dict[str, Array] = {}
    for at, (name, column) in enumerate(zip(header, cells.T, strict=True)):
        name = re.sub(r"^# ", "", name).strip()
        if name in columns:
            raise InputError(f"{source} has two columns named {name!r}. Is its header missing?")
        if not name and not at and INDEX not in header and all(map(is_number, column[:100])):
            name = INDEX  # pandas and R leave it unnamed
        if any(column) or (name and not re.fullmatch(r"(label)?\d+", name)):
            columns[name or f"column{at + 1}"] = column
    return columns
