"""From the rows of a delimited file or a sheet to named columns, with every label in its row."""

import re
from collections import Counter

import numpy as np

from foldviz.core.errors import InputError
from foldviz.core.quantities.numbers import is_number
from foldviz.core.values import Array
from foldviz.io.limits import check_size
from foldviz.io.notes import WithNotes
from foldviz.io.tables.headers import has_header

type Grid = list[list[str]]
INDEX = "index"


class CountError(InputError):
    """There are more or fewer labels than vectors."""


def is_blank(cells: list[str]) -> bool:
    return not any(map(str.strip, cells))


def usual_width(grid: Grid) -> int:
    widths = Counter(len(cells) for cells in grid[:5000] if not is_blank(cells))
    return max(widths, key=lambda count: (widths[count], count), default=0)


def grid_columns(source: str, grid: Grid, expected: int | None, prefix: str) -> WithNotes[Array]:
    """The first row's content says whether it is a header, and the `expected` count must agree.
    Without a header, the columns are numbered after `prefix`."""
    grid, notes = _from_the_header_on(source, grid)
    filled = [cells for cells in grid if not is_blank(cells)]
    first, headed = filled[0], has_header(filled)
    if headed is None:
        # Projector's rule: several columns have a header, and a single one has none.
        headed = expected is None or (len(first) > 1 and len(filled) != expected)
    body = filled[headed:]
    if headed and first in body:  # as when files were joined
        notes.append(f"{source} repeats its header {body.count(first)} time(s); that is no row.")
        body = [cells for cells in body if cells != first]
    if expected not in (None, len(body)):
        body = _with_unlabelled(grid[grid.index(first) + 1 if headed else 0 :], len(first), body)
    if expected not in (None, len(body)):
        raise _count_error(source, filled, headed, expected)
    check_size(source, len(body))
    if not headed:
        notes.append(f"{source} has no header: its first line is a row like the others.")
        first = [f"{prefix}{at + 1}" for at in range(len(first))] if len(first) > 1 else []
    cells = np.array(body, dtype=object)
    return WithNotes(_by_name(source, first or [prefix or "1"], cells), notes)


def _from_the_header_on(source: str, grid: Grid) -> tuple[Grid, list[str]]:
    """Without any title, and with every filled row of one width."""
    width = usual_width(grid)
    if not width:
        raise InputError(f"{source} is empty.")
    start = next((at for at, cells in enumerate(grid) if not _is_title(cells, width)), 0)
    titles = [cells for cells in grid[:start] if not is_blank(cells)]
    grid = grid[start:] if titles or width > 1 else grid
    if titles and (names := _commented_names(titles[-1], width)):
        if not has_header([cells for cells in grid[:100] if len(cells) == width]):
            grid, titles = [names, *grid], titles[:-1]
    below = [cells for cells in grid[1:100] if cells]
    if len(grid[0]) == width - 1 > 0 and all(len(row) == width and row[-1] for row in below):
        grid = [["", *grid[0]], *grid[1:]]  # R names every column but that of the row names
    width = max(width, len(grid[0]))
    rows = [row if len(row) in (0, width) else (row + [""] * width)[:width] for row in grid]
    return rows, [f"{source}: {len(titles)} line(s) above the table are a title."] * bool(titles)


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
    """Blank rows may be rows without labels. An empty line is one only amid a single column."""
    last = max((at for at, cells in enumerate(rows) if cells), default=-1)
    return [cells or [""] for cells in rows[: last + 1] if cells or width == 1] or filled


def _count_error(source: str, filled: Grid, headed: bool, expected: int) -> CountError:
    count, first = len(filled) - headed, ", ".join(filled[0])[:60]
    if headed:
        found, advice = f"below its header {first!r}", "If that line is a row, add a header."
    else:
        found, advice = "and no header", f"If {first!r} is a header, call a column 'label'."
    if count != expected + (-1 if headed else 1):
        advice = ""
    if len(filled[0]) == 1 and count != expected and not headed:
        advice += " A label that holds a line break takes up several lines."
    return CountError(
        f"There are {expected} vectors, but {source} has {count} label rows {found}. "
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
