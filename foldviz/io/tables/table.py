"""Tables of texts and labels, from files, folders and Python objects.

A column is an object array of text cells, a float array, or a 2-D array of vectors.
"""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from foldviz.core.errors import InputError, reading, unknown
from foldviz.core.locations import CORPUS, RESOURCES
from foldviz.core.values import Array
from foldviz.io import files
from foldviz.io.arrays.stored import Stored, loaded, shape_of
from foldviz.io.limits import MAX_ROWS, check_size, too_many_rows
from foldviz.io.notes import WithNotes, left_out, notes_of
from foldviz.io.tables.arrow import check_arrow_file, read_arrow
from foldviz.io.tables.cells import (
    PER_TOKEN,
    is_keeping_lists,
    is_label_list,
    is_named_per_token,
    typed_columns,
)
from foldviz.io.tables.containers import list_arrays
from foldviz.io.tables.delimited import read_grid
from foldviz.io.tables.folders import find_parts
from foldviz.io.tables.grids import CountError, grid_columns
from foldviz.io.tables.joining import joined
from foldviz.io.tables.records import columns_of, read_json
from foldviz.io.tables.scanning import check_text_file
from foldviz.io.tables.workbooks import read_sheets

type Table = dict[str, Array]
_MOST_LABELS_IN_A_MATRIX = 64  # columns; a wider matrix is likelier to hold vectors than labels
_KEPT_AS_TEXT = re.compile(r"^'(?= *[-=+@\t\n])")


def read_table(path: Path, expected_rows: int | None = None) -> Table:
    """A table file, or a folder of train and test files, whose part becomes a `split` column."""
    return read_columns(path, expected_rows, "label")


def read_columns(path: Path, expected_rows: int | None, prefix: str) -> WithNotes[Array]:
    """As `read_table`. Columns without a header are numbered after `prefix`."""
    if str(path).startswith("example:"):
        path = RESOURCES / "examples" / f"{str(path).removeprefix('example:')}.csv"
    path = path.expanduser()
    parts, notes = find_parts(path) if path.is_dir() else ([("", path)], [])
    if sum(_measured_rows(file) for _, file in parts) > MAX_ROWS:
        raise too_many_rows(path)
    each = expected_rows if len(parts) == 1 else None
    table = joined([(part, file.name, _read_file(file, each, prefix)) for part, file in parts])
    if path != CORPUS:  # the user need not hear of the bundled corpus's other files
        table.notes += notes
    check_rows(table, expected_rows, str(path))
    return table


def as_table(labels: Any, expected_rows: int | None = None) -> Table:
    """A table from a path, a mapping of columns, a data frame, or one array of labels."""
    if isinstance(labels, str | Path):
        return read_table(Path(labels), expected_rows)
    table = labels if isinstance(labels, WithNotes) else _spread(frame_columns(labels))
    check_rows(table, expected_rows, "the labels")
    return table


def frame_columns(labels: Any) -> WithNotes[Array]:
    if hasattr(labels, "column_names"):  # an Arrow table or a Hugging Face dataset
        labels = {name: np.asarray(labels[name], object) for name in labels.column_names}
    elif hasattr(labels, "columns"):
        labels = {name: labels[name] for name in labels.columns}
    elif isinstance(labels, list) and labels and isinstance(labels[0], Mapping):
        labels = columns_of(labels)
    elif not isinstance(labels, Mapping):
        labels = {"label": labels}
    return _typed(labels)


def array_columns(arrays: Mapping[str, Stored], names: list[str] | None = None) -> WithNotes[Array]:
    """Label columns from a file's arrays."""
    shapes = {name: shape_of(array) for name, array in arrays.items()}
    for name, shape in shapes.items():
        check_size(f"The array {name!r}", shape[0] if shape else 1)
    columns: WithNotes[Array] = WithNotes(notes=notes_of(arrays))
    columns.notes += left_out([name for name in shapes if not shapes[name]], "a single value")
    columns.absorb({name: loaded(arrays[name]) for name in shapes if shapes[name]})
    return _typed(columns, names)


def find_column(table: Table, name: str) -> str:
    if name in table:
        return name
    for column in table:
        if column.casefold() == name.strip().casefold():
            return column
    raise unknown("column", name, table)


def row_count(table: Table) -> int:
    return len(next(iter(table.values()), ()))


def check_rows(table: Table, expected: int | None, source: str) -> None:
    for name, column in table.items():
        if expected not in (None, len(column)):
            raise CountError(
                f"There are {expected} vectors, but {len(column)} labels ({name!r} in {source})."
            )
        if len(column) != row_count(table):
            raise CountError(
                f"In {source}, {name!r} has {len(column)} rows but {next(iter(table))!r} has "
                f"{row_count(table)}."
            )
    check_size(source, row_count(table) if expected is None else expected)


def feature_names(folder: Path) -> list[str] | None:
    """The names that a folder gives to its list of labels, and so to its model's outputs."""
    path = folder / "feature_names.json"
    if not path.is_file():
        return None
    with reading(path, "a JSON list of names"):
        names = json.loads(files.read_text(path)[0])
    if not isinstance(names, list) or len(set(map(str, names))) != len(names):
        raise InputError(f"{path} must hold a list of different names.")
    return [str(name) for name in names]


def _measured_rows(path: Path) -> int:
    """Refuses a file that is past a limit, before any file of the table is parsed."""
    suffix = files.suffix_of(path)
    with reading(path, "a table"):
        if suffix in files.ARROW_SUFFIXES:
            return check_arrow_file(path)
        is_text = suffix in (*files.DELIMITED_SUFFIXES, *files.JSON_SUFFIXES)
        return check_text_file(path) if is_text else 0


def _read_file(path: Path, expected: int | None, prefix: str) -> WithNotes[Array]:
    suffix = files.suffix_of(path)
    names = feature_names(path.parent)
    if names is None and path.parent.name == "data":
        names = feature_names(path.parent.parent)
    with reading(path, "a table"):
        if suffix in files.ARROW_SUFFIXES:
            table = _typed(read_arrow(path), names)
        elif suffix in files.JSON_SUFFIXES:
            table = _typed(read_json(path, prefix), names)
        elif suffix in files.ARRAY_SUFFIXES:
            table = _spread(array_columns(list_arrays(path), names), only_whole=True)
        elif suffix in files.WORKBOOK_SUFFIXES:
            table = _read_workbook(path, expected, prefix, names)
        elif suffix in files.DELIMITED_SUFFIXES or not path.exists():
            grid, notes = read_grid(path)
            table = _typed(_as_exported(grid_columns(path.name, grid, expected, prefix)), names)
            table.notes += notes
        else:
            raise InputError(
                f"{path} is not a table: give CSV, TSV, Excel, JSON, Parquet, Arrow or arrays."
            )
    if not table and table.notes:
        raise InputError(f"No column in {path} can be used. {' '.join(table.notes)}")
    check_rows(table, None, str(path))
    return table


def _read_workbook(
    path: Path, expected: int | None, prefix: str, names: list[str] | None
) -> WithNotes[Array]:
    grids, notes = read_sheets(path)
    parts = []
    for sheet, grid in grids.items():
        source = f"{path.name} (sheet {sheet!r})"
        columns = grid_columns(source, grid, expected if len(grids) == 1 else None, prefix)
        parts.append((sheet.strip().casefold(), source, _typed(columns, names)))
    table = joined(parts)
    table.notes += notes
    return table


def _typed(columns: Mapping[Any, Any], label_names: list[str] | None = None) -> WithNotes[Array]:
    table: WithNotes[Array] = WithNotes(notes=notes_of(columns))
    token_widths = {
        _width(cells) for name, cells in columns.items() if is_named_per_token(str(name))
    }
    token_widths = set() if is_keeping_lists() else token_widths
    for name, cells in columns.items():
        name = str(name)
        if is_label_list(name) and not label_names and _width(cells) in token_widths - {0, 1}:
            table.notes += left_out([name], PER_TOKEN)
            continue
        with reading(f"The labels {name!r}", "a column"):
            table.absorb(typed_columns(name, cells, label_names))
    return table


def _width(cells: Any) -> int:
    """How many values the first row holds, if it holds a list."""
    first = next(iter(cells), None) if hasattr(cells, "__len__") else None
    is_list = isinstance(first, list | tuple) or getattr(first, "ndim", 0) > 0
    return len(first) if first is not None and is_list else 0


def _spread(table: WithNotes[Array], only_whole: bool = False) -> WithNotes[Array]:
    """A narrow matrix that is given as labels holds one label a column."""
    spread: WithNotes[Array] = WithNotes(notes=table.notes)
    for name, column in table.items():
        is_narrow = column.ndim == 2 and column.shape[1] <= _MOST_LABELS_IN_A_MATRIX
        if is_narrow and not (only_whole and np.any(column % 1 > 0)):
            as_floats = column.T * 1.0
            spread.absorb({f"{name}{at}": labels for at, labels in enumerate(as_floats, 1)})
        else:
            spread.absorb({name: column})
    return spread


def is_export(names: Mapping[str, Any]) -> bool:
    """Whether these are the columns of rows that foldviz exported."""
    return next(iter(names), "") in ("row", "foldviz_row") and "held_out" in names


def _as_exported(columns: WithNotes[Array]) -> WithNotes[Array]:
    """foldviz's own CSV has an apostrophe before what a spreadsheet would run as a formula."""
    if not is_export(columns):
        return columns
    plain = np.frompyfunc(lambda cell: _KEPT_AS_TEXT.sub("", cell), 1, 1)
    return WithNotes({plain(name): plain(cells) for name, cells in columns.items()}, columns.notes)
