"""Rows and chart numbers as CSV, JSON Lines or Parquet."""

import csv
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from foldviz.data.delimited import is_number
from foldviz.errors import InputError
from foldviz.locations import replacing
from foldviz.study import Study
from foldviz.values import Array, plain

TABLE_FORMATS = (".csv", ".jsonl", ".parquet")
_MOST_OUTPUTS = 50


def row_table(study: Study, rows: Sequence[int] | Array) -> dict[str, Array]:
    """These rows under their original numbers, with every column and the model's outputs."""
    ids, own = study.rows.checked(rows) if len(rows) else np.zeros(0, int), study.rows.columns
    table = {name: column[ids] for name, column in own.items()}
    added = {"held_out": np.isin(ids, study.rows.split.test)}
    outputs = study.network.outputs()[ids]
    added |= {
        f"logit:{name}": outputs[:, at]
        for at, name in enumerate(study.description.outputs[:_MOST_OUTPUTS])
    }
    added = {name: column for name, column in added.items() if name not in own}
    return {"foldviz_row" if "row" in own else "row": ids} | table | added


def export_rows(study: Study, rows: Sequence[int] | Array, path: Path) -> None:
    write_table(row_table(study, rows), path)


def write_table(table: Mapping[str, Any], path: Path) -> None:
    suffix = path.suffix.lower()
    if suffix not in TABLE_FORMATS:
        raise InputError(f"{path.name} must end in one of: {', '.join(TABLE_FORMATS)}.")
    columns = {
        name: [_whole(cell) for cell in plain(list(column))] for name, column in table.items()
    }
    records = zip(*columns.values(), strict=True)
    with replacing(path) as scratch:
        if suffix == ".parquet":
            import pyarrow.parquet

            pyarrow.parquet.write_table(pyarrow.table(columns), scratch)
        elif suffix == ".jsonl":
            with scratch.open("w", encoding="utf-8") as file:
                file.writelines(
                    json.dumps(dict(zip(columns, record, strict=True))) + "\n" for record in records
                )
        else:
            with scratch.open("w", encoding="utf-8", errors="replace", newline="") as file:
                csv.writer(file).writerows(map(_inert, record) for record in (columns, *records))


def _whole(cell: Any) -> Any:
    return (
        int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53 else cell
    )


def _inert(cell: Any) -> Any:
    """A spreadsheet would run a cell that starts like a formula; an apostrophe keeps it text."""
    formula = (
        isinstance(cell, str)
        and cell.lstrip(" ").startswith(tuple("=+-@\t\r"))
        and not is_number(cell)
    )
    return f"'{cell}" if formula else cell
