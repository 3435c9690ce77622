"""The first rows of a source's table, and what its columns would be taken for."""

from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from foldviz.audit.notes import readable_notes
from foldviz.io.arrays.stored import shape_of
from foldviz.io.notes import WithNotes, named, notes_of
from foldviz.io.rows.roles import Roles, infer_roles
from foldviz.io.rows.rows import make_rows
from foldviz.io.tables.cells import keeping_lists
from foldviz.io.tables.image_tables import is_image_folder, read_image_table
from foldviz.io.tables.table import Table, read_table, row_count
from foldviz.io.tables.vector_columns import split_layers
from foldviz.models.pretrained.poolings import EVERY_TOKEN
from foldviz.options import Options
from foldviz.sources import check_options, is_transformer, source_path, stored_contents
from foldviz.sources.activations import layers_and_labels
from foldviz.sources.heads import own_data
from foldviz.sources.shapes_example import IMAGE_EXAMPLE, example_images
from foldviz.storage.saved import SUFFIX

_SHOWN_ROWS = 20  # enough to see how the table was read
_SHOWN_COLUMNS = 200  # besides the labels; a very wide table would slow the dialog


@dataclass(frozen=True)
class Preview:
    """`layers` names those of stored activations, or those inside a table that has no model."""

    cells: dict[str, list[str]]
    count: int
    roles: Roles
    labels: tuple[str, ...]
    notes: tuple[str, ...]
    layers: tuple[str, ...] = ()


@dataclass(frozen=True)
class SourceTable:
    """A source's columns of labels, before any is given a role."""

    columns: Table
    count: int
    layers: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


def preview_table(options: Options) -> Preview | None:
    table = source_table(options)
    if table is None:
        return None
    return _preview(table.columns, table.count, table.layers, table.notes)


def source_table(options: Options) -> SourceTable | None:
    """None if there is no table that could be read without opening the model."""
    source = source_path(options.source)
    data = options.data
    if options.source and not is_transformer(options.source) and source.suffix != SUFFIX:
        check_options(options)
        if contents := stored_contents(source, options):
            if options.pooling == EVERY_TOKEN:
                return None
            layers, table = layers_and_labels(contents, data, options)
            count = shape_of(next(iter(layers.values())))[0]
            return SourceTable(table, count, tuple(layers), tuple(layers.notes))
        data = data or own_data(source)
    if data is None:
        return None
    if data == IMAGE_EXAMPLE or is_image_folder(Path(data)):
        table = read_image_table(example_images() if data == IMAGE_EXAMPLE else Path(data), None)[0]
        return SourceTable(table, row_count(table))
    with keeping_lists() if options.pooling == EVERY_TOKEN else nullcontext():
        whole = read_table(Path(data))
    vectors, table = split_layers(whole, "input")
    return SourceTable(table, row_count(whole), tuple(vectors))


def _preview(table: Table, count: int, layers: tuple[str, ...], notes: tuple[str, ...]) -> Preview:
    guessed = Roles(needs_text=not layers)
    rows = make_rows(WithNotes(table, [*notes, *notes_of(table)]), count, guessed)
    labels = tuple(dict.fromkeys(feature.column for feature in rows.features))
    cells = {
        name: [
            cell[:200] if isinstance(cell, str) else f"{cell:g}" for cell in column[:_SHOWN_ROWS]
        ]
        for at, (name, column) in enumerate(rows.columns.items())
        if at < _SHOWN_COLUMNS or name in labels
    }
    said = [f"Vectors: {named(layers)}."] if layers else []
    roles = infer_roles(rows.columns, guessed)
    return Preview(cells, count, roles, labels, (*said, *readable_notes(rows.notes)), layers)
