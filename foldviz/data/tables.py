"""Tables of texts and labels, from files, folders and Python objects.

A column is an object array of text cells, a float array, or a 2-D array of vectors.
"""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from foldviz.data.delimited import read_grid, split_header
from foldviz.data.limits import check_size
from foldviz.errors import InputError, reading
from foldviz.locations import RESOURCES
from foldviz.values import Array

Table = dict[str, Array]
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".jsonl", ".ndjson", ".json", ".parquet")
_PARTS = ("train", "validation", "val", "dev", "test")
_LABEL_LISTS = ("label", "labels")
_VECTOR = re.compile(r"\s*\[[-+\d.eE,\s]*\d[-+\d.eE,\s…]*\]\s*")


def read_table(path: Path, expected_rows: int | None = None) -> Table:
    """A table file, or a folder of train and test files, whose part becomes a `split` column."""
    if str(path).startswith("example:"):
        path = RESOURCES / "examples" / f"{str(path).removeprefix('example:')}.csv"
    path = path.expanduser()
    if not path.is_dir():
        table = _read_file(path, expected_rows)
    else:
        folder = path / "data" if (path / "data").is_dir() else path
        files = [
            file
            for part in _PARTS
            for file in sorted(folder.glob(f"{part}.*"))
            if file.suffix in TABLE_SUFFIXES
        ]
        if not files:
            raise InputError(f"{path} has no train.jsonl or other table. Name one with --data.")
        parts = [_read_file(file, None) for file in files]
        for file, part in zip(files, parts, strict=True):
            if set(part) != set(parts[0]):
                raise InputError(f"{file} and {files[0]} have different columns.")
        table = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        if len(files) > 1:
            stems = np.array([file.stem for file in files], dtype=object)
            table["split"] = np.repeat(stems, [row_count(part) for part in parts])
    check_rows(table, expected_rows, str(path))
    return table


def as_table(labels: Any, expected_rows: int | None = None) -> Table:
    """A table from a path, a mapping of columns, a data frame, or one array of labels."""
    if isinstance(labels, str | Path):
        return read_table(Path(labels), expected_rows)
    if hasattr(labels, "columns"):
        labels = {name: labels[name] for name in labels.columns}
    elif not isinstance(labels, Mapping):
        labels = {"label": labels}
    table: Table = {}
    for name, cells in labels.items():
        with reading(f"The labels {name!r}", "a column"):
            for part, column in _columns(str(name), cells, None).items():
                several = (
                    {f"{part}{at + 1}": one for at, one in enumerate(column.T)}
                    if column.ndim == 2 and column.shape[1] <= 64
                    else None
                )
                table |= several or {part: column}
    check_rows(table, expected_rows, "the labels")
    return table


def row_count(table: Table) -> int:
    return len(next(iter(table.values()), ()))


def check_rows(table: Table, expected: int | None, source: str) -> None:
    expected = row_count(table) if expected is None else expected
    for name, column in table.items():
        if len(column) != expected:
            raise InputError(
                f"There are {expected} vectors, but {len(column)} labels ({name!r} in {source})."
            )
    check_size(source, expected)


def feature_names(folder: Path) -> list[str] | None:
    """The names that a folder gives to its list of labels, and so to its model's outputs."""
    path = folder / "feature_names.json"
    if not path.is_file():
        return None
    with reading(path, "a JSON list of names"):
        names = json.loads(path.read_text(encoding="utf-8-sig"))
    if not isinstance(names, list) or len(set(map(str, names))) != len(names):
        raise InputError(f"{path} must hold a list of different names.")
    return [str(name) for name in names]


def _read_file(path: Path, expected_rows: int | None) -> Table:
    suffix = path.suffix.lower()
    cells: Mapping[str, Any]
    with reading(path, "a table"):
        if suffix == ".parquet":
            import pyarrow.parquet

            file = pyarrow.parquet.ParquetFile(path)
            check_size(str(path), file.metadata.num_rows)
            arrow = file.read()
            cells = {name: _arrow_cells(arrow[name]) for name in arrow.column_names}
        elif suffix in (".jsonl", ".ndjson", ".json"):
            cells = _read_records(path)
        elif suffix in TABLE_SUFFIXES or not path.exists():
            header, body = split_header(path, read_grid(path), expected_rows)
            check_size(str(path), len(body))
            cells = _named(path, header, list(zip(*body, strict=True)))
        else:
            raise InputError(f"{path} is not a CSV, TSV, JSON Lines or Parquet table.")
        names = feature_names(path.parent)
        if names is None and path.parent.name == "data":
            names = feature_names(path.parent.parent)
        table: Table = {}
        for name, column in cells.items():
            table |= _columns(name, column, names)
    check_size(str(path), row_count(table))
    return table


def _arrow_cells(column: Any) -> Any:
    # NumPy has no null, and would give a category's missing cells some other class.
    return column.to_pylist() if column.null_count else column.to_numpy()


def _named(path: Path, header: list[str], columns: list[Sequence[str]]) -> dict[str, Any]:
    named: dict[str, Any] = {}
    for at, (name, column) in enumerate(zip(header, columns, strict=True)):
        name = name.strip()
        if name in named:
            raise InputError(f"{path} has two columns named {name!r}. Is its header missing?")
        if name or any(column):
            named[name or f"column{at + 1}"] = column
    return named


def _read_records(path: Path) -> dict[str, list[Any]]:
    text = path.read_text(encoding="utf-8-sig")
    if text.lstrip().startswith("["):
        records = json.loads(text)
    else:
        records = []
        for number, line in enumerate(text.split("\n"), 1):
            try:
                records += [json.loads(line)] if line.strip() else []
            except json.JSONDecodeError as error:
                raise InputError(f"{path}, line {number}: not JSON ({error.msg}).") from error
    if not all(isinstance(record, dict) for record in records):
        raise InputError(f'{path} must hold one object a line, such as {{"text": …, "label": …}}.')
    names = dict.fromkeys(name for record in records for name in record)
    return {name: [record.get(name) for record in records] for name in names}


def _columns(name: str, cells: Any, label_names: list[str] | None) -> Table:
    """One column, or several where it holds a list of labels for each row."""
    if hasattr(cells, "detach"):
        cells = cells.detach().cpu().double().numpy()
    elif isinstance(cells, np.ma.MaskedArray):
        cells = cells.tolist()
    elif hasattr(cells, "isna"):
        cells = cells.astype(object).where(~cells.isna(), None).tolist()
    if isinstance(cells, np.ndarray) and cells.ndim == 1 and cells.dtype.kind in "iuf":
        if not np.any(np.abs(cells) > 2**53):  # larger ids would merge as floats
            return {name: cells.astype(np.float64)}
    if isinstance(cells, np.ndarray) and cells.ndim == 2 and name.lower() not in _LABEL_LISTS:
        return {name: cells} if cells.shape[1] > 1 else _columns(name, cells[:, 0], None)
    first = next((cell for cell in cells if cell is not None and len(str(cell))), "")
    if isinstance(first, str):
        is_vector = bool(_VECTOR.fullmatch(first)) and all(
            str(cell).lstrip()[:1] in "[" for cell in cells
        )
    else:
        is_vector = isinstance(first, list | tuple | np.ndarray) and all(
            item is None or isinstance(item, int | float | np.number | np.bool_) for item in first
        )
    if not is_vector:
        return {name: np.array([_text(cell) for cell in cells], dtype=object)}
    if not isinstance(first, str) and all(isinstance(item, int | np.integer) for item in first):
        if name.lower() not in _LABEL_LISTS and len({np.size(cell) for cell in cells}) > 1:
            return {}  # token ids
    vectors = _vectors(name, cells)
    if name.lower() not in _LABEL_LISTS:
        return {name: vectors}
    width = vectors.shape[1]
    if label_names is not None and len(label_names) != width:
        raise InputError(
            f"feature_names.json lists {len(label_names)} names, but each row has {width} labels."
        )
    names = label_names or [f"label{at + 1}" for at in range(width)]
    return dict(zip(names, vectors.T.astype(np.float64), strict=True))


def _text(cell: Any) -> str:
    return "" if cell is None or (isinstance(cell, float) and np.isnan(cell)) else str(cell)


def _vectors(name: str, cells: Any) -> Array:
    rows = []
    for number, cell in enumerate(cells, 1):
        numbers = cell.strip("[] \n").replace(",", " ").split() if isinstance(cell, str) else cell
        try:
            rows.append(np.asarray(numbers, dtype=np.float32).ravel())
        except ValueError as error:
            raise InputError(
                f"Column {name!r}, row {number}: the vector is shortened or is not all numbers."
            ) from error
    width = int(np.bincount([len(row) for row in rows]).argmax())
    for number, row in enumerate(rows, 1):
        if len(row) != width:
            raise InputError(
                f"Column {name!r}, row {number}: {len(row)} numbers where the others have {width}."
            )
    return np.concatenate(rows).reshape(len(rows), width)
