"""The first rows of a source's table, and what its columns would be taken for."""

from dataclasses import dataclass
from pathlib import Path

from foldviz.audit.sentences import listed
from foldviz.data.arrays import ARRAY_SUFFIXES, list_arrays, loaded
from foldviz.data.rows import Roles, infer_roles, make_rows
from foldviz.data.tables import read_table, row_count
from foldviz.options import Options
from foldviz.sources import open_source, source_path

_SHOWN_ROWS = 20


@dataclass(frozen=True)
class Preview:
    cells: dict[str, list[str]]
    count: int
    roles: Roles
    labels: tuple[str, ...]
    notes: tuple[str, ...]


def preview_table(options: Options) -> Preview | None:
    source, expected = source_path(options.source), None
    has_own = (source / "data").is_dir() or source.suffix in (".csv", ".jsonl", ".parquet")
    if options.data is None and source.suffix in ARRAY_SUFFIXES:
        study = open_source(options)
        said = f"Layers: {listed(study.layers)}. Features: {listed(study.features) or 'none'}."
        return Preview({}, len(study.rows), Roles(), (), (said,))
    if options.data is None and not has_own:
        return None
    if source.suffix in ARRAY_SUFFIXES:  # the count settles whether the labels have a header
        expected = len(loaded(next(iter(list_arrays(source).values()))))
    table = read_table(Path(options.data or source), expected)
    rows = make_rows(table, row_count(table), Roles())
    cells = {
        name: [
            cell[:200] if isinstance(cell, str) else f"{cell:g}" for cell in column[:_SHOWN_ROWS]
        ]
        for name, column in rows.columns.items()
    }
    labels = tuple(dict.fromkeys(feature.column for feature in rows.features))
    return Preview(cells, len(rows), infer_roles(rows.columns, Roles()), labels, rows.notes)
