"""The table that `data=` gives: a path, or columns that are already in memory."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from foldviz.core.errors import InputError
from foldviz.core.values import Array
from foldviz.io.notes import WithNotes
from foldviz.io.tables.table import check_rows, frame_columns, read_columns


class GivenTable(str):
    """A data frame or a dict of columns. As text it is a name for them, so it can stand in the
    options, and in every message, where a table's path would."""

    frame: Any

    def __new__(cls, frame: Any) -> Self:
        is_records = isinstance(frame, list) and bool(frame) and isinstance(frame[0], Mapping)
        has_columns = hasattr(frame, "columns") or hasattr(frame, "column_names")
        if not (is_records or has_columns or isinstance(frame, Mapping)):
            raise InputError(
                f"data= takes a path, a data frame or a dict of columns, not a "
                f'{type(frame).__name__}. For a list of texts, write data={{"text": texts}}.'
            )
        table = super().__new__(cls, "The table in data=")
        table.frame = frame
        return table


def read_data(data: str | Path) -> WithNotes[Array]:
    if not isinstance(data, GivenTable):
        return read_columns(Path(data), None, "label")
    table = frame_columns(data.frame)
    check_rows(table, None, "data=")
    return table
