"""Rows and chart numbers as CSV, JSON Lines or Parquet."""

import csv
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from foldviz.core.errors import InputError
from foldviz.core.inputs import check_output
from foldviz.core.locations import replacing
from foldviz.core.progress import tracked
from foldviz.core.quantities.numbers import is_number
from foldviz.core.values import Array
from foldviz.models.outputs import standardised_outputs
from foldviz.scene.scene import Scene
from foldviz.study import Study

_BATCH_ROWS = 20_000  # turned into Python objects at a time, which bounds memory and paces progress
_MOST_OUTPUTS = 50  # columns; a model with very many outputs would swamp the rows' own columns
_FORMULA_STARTS = tuple("=+-@\t\r")


def row_table(study: Study, rows: Sequence[int] | Array) -> dict[str, Array]:
    """These rows under their original numbers, with every column and the model's outputs."""
    ids = study.rows.checked(rows) if len(rows) else np.zeros(0, int)
    columns = study.rows.columns
    table = {name: column[ids] for name, column in columns.items()}
    added = {"held_out": np.isin(ids, study.rows.split.test)}
    outputs = study.network.outputs()[ids]
    standardised = standardised_outputs(study.description, study.rows)
    added |= {
        f"{'z_score' if name in standardised else 'logit'}:{name}": outputs[:, at]
        for at, name in enumerate(study.description.outputs[:_MOST_OUTPUTS])
    }
    added = {name: column for name, column in added.items() if name not in columns}
    return {"foldviz_row" if "row" in columns else "row": ids} | table | added


def scene_table(study: Study, scene: Scene, feature: str | None) -> dict[str, Array]:
    """The rows of a view, with their place on each axis and their label."""
    axes = zip(scene.box.names, scene.box.coordinates(scene.points).T, strict=True)
    columns = [("row", scene.rows), *((name, axis) for name, axis in axes if name)]
    if feature is not None:
        labels = study.rows.feature(feature)
        columns.append((labels.exported_name, labels.values[scene.rows].astype(np.float64)))
    return distinct_columns(columns)


def distinct_columns(columns: Sequence[tuple[str, Any]]) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for name, column in columns:
        while name in table:  # as when a feature is called "row"
            name += "_"
        table[name] = column
    return table


def export_rows(study: Study, rows: Sequence[int] | Array, path: Path) -> None:
    check_output(path, study.inputs)
    write_table(row_table(study, rows), path)


def write_table(table: Mapping[str, Any], path: Path) -> None:
    suffix = path.suffix.lower()
    if suffix not in TABLE_FORMATS:
        raise InputError(f"{path.name} must end in one of: {', '.join(TABLE_FORMATS)}.")
    import pyarrow

    as_text = _spreadsheet_text if suffix == ".csv" else _valid_text
    columns = [_arrow_column(column, as_text) for column in table.values()]
    arrow = pyarrow.table(columns, [as_text(name) for name in table])
    with replacing(path) as scratch:
        TABLE_FORMATS[suffix](arrow, scratch)


def _write_csv(arrow: Any, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(arrow.column_names)
        for batch in _batches(arrow):
            # Arrow spells numbers several times faster than Python does.
            spelt = (
                column if column.type == "bool" else column.cast("string")
                for column in batch.columns
            )
            writer.writerows(
                zip(*(column.to_numpy(False).tolist() for column in spelt), strict=True)
            )


def _write_json_lines(arrow: Any, path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        for batch in _batches(arrow):
            file.writelines(json.dumps(record) + "\n" for record in batch.to_pylist())


def _write_parquet(arrow: Any, path: Path) -> None:
    import pyarrow.parquet

    pyarrow.parquet.write_table(arrow, path)


TABLE_FORMATS = {".csv": _write_csv, ".jsonl": _write_json_lines, ".parquet": _write_parquet}


def _batches(arrow: Any) -> Iterator[Any]:
    return tracked(arrow.to_batches(_BATCH_ROWS), "Writing rows")


def _arrow_column(column: Any, as_text: Callable[[str], str]) -> Any:
    """Whole numbers become integers, and NaN an empty cell."""
    import pyarrow

    cells = np.asarray(column, object if len(column) and isinstance(column[0], str) else None)
    if cells.dtype == object:
        return pyarrow.array([as_text(cell) if isinstance(cell, str) else cell for cell in cells])
    if cells.dtype.kind != "f":
        return pyarrow.array(cells)
    known = np.isfinite(cells)
    cells = np.where(known, cells, 0)
    whole = np.all((cells == cells.round()) & (np.abs(cells) < 2**53))
    return pyarrow.array(cells.astype(np.int64) if whole else cells, mask=~known)


def _valid_text(text: str) -> str:
    return text.encode(errors="replace").decode()  # JSON can hold half of a surrogate pair


def _spreadsheet_text(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula; an apostrophe keeps it text."""
    formula = text.lstrip(" ").startswith(_FORMULA_STARTS) and not is_number(text)
    return _valid_text(f"'{text}" if formula else text)
