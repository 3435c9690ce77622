"""Stored activations, from files or from Python, with the labels of their rows."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from foldviz.core.errors import InputError, reading, unknown
from foldviz.core.values import Array
from foldviz.io.arrays import stacks
from foldviz.io.arrays.padding import real_tokens
from foldviz.io.arrays.stored import Stored, loaded, shape_of
from foldviz.io.classes import is_id
from foldviz.io.notes import WithNotes, left_out
from foldviz.io.rows.rows import make_rows
from foldviz.io.rows.token_rows import input_identities, make_token_rows, raw_columns
from foldviz.io.rows.tokenised import Tokenised
from foldviz.io.tables.alignment import frame_index, lined_up
from foldviz.io.tables.cells import PER_TOKEN
from foldviz.io.tables.grids import INDEX, CountError
from foldviz.io.tables.nested import flattened
from foldviz.io.tables.table import Table, as_table, frame_columns
from foldviz.io.tables.vector_columns import split_layers
from foldviz.models.stored import check_same_rows, stored_network
from foldviz.options import Options
from foldviz.sources.stored_files import Contents, array_contents
from foldviz.study import Study

STORED_OPTIONS = ("layout", "pooling")


def stored_study(name: str, contents: Contents, labels: Any, options: Options) -> Study:
    if options.pooling == stacks.TOKENS:
        return _token_study(name, contents, labels, options)
    layers, table = layers_and_labels(contents, labels, options)
    network, duplicates = stored_network(layers)
    rows = make_rows(table, len(duplicates), options.roles, options.seed, duplicates)
    return Study(name, network, rows, options if options.source else None, options.device)


def _token_study(name: str, contents: Contents, labels: Any, options: Options) -> Study:
    """Arrays of (inputs, positions, units). Padding is what a mask hides, or vectors of zeros."""
    options = replace(options, layout=options.layout or "rows,tokens,units")
    shapes = {name: shape_of(array) for name, array in contents.layers.items()}
    given = stacks.parse_layout(options.layout)
    wholes = WithNotes[Any](notes=contents.layers.notes)
    _check_layout(options, given, dict.fromkeys(shapes, given), shapes)
    beside = {
        name: loaded(contents.layers[name]) for name, shape in shapes.items() if len(shape) == 2
    }
    beside |= {name: loaded(array) for name, array in contents.per_token.items()}
    for layer in (layer for layer in shapes if layer not in beside):
        if len(shapes[layer]) != len(given):
            raise stacks.unnamed_axes(layer, shapes[layer])
        wholes.absorb(stacks.layers_in(layer, contents.layers[layer], given, options.pooling, {}))
    sizes = {whole.shape[:2] for whole in wholes.values()}
    if len(sizes) != 1:
        raise InputError(
            "Tokens as rows need layers of (inputs, positions, units), alike in the first two."
        )
    (size,) = sizes
    masks = (
        real_tokens(key, loaded(mask))
        for key, mask in contents.masks.items()
        if shape_of(mask) == size
    )
    real = next(masks, None)
    if real is None:
        real = np.any([whole.any(2) for whole in wholes.values()], axis=0)
    is_row = real.ravel()
    layers = {
        layer: whole.reshape(-1, whole.shape[2]) if is_row.all() else whole[real]
        for layer, whole in wholes.items()
    }
    network, duplicates = stored_network(WithNotes(layers, wholes.notes))
    has_ids = np.shape(beside.get("input_ids", ())) == size
    ids = beside.pop("input_ids") if has_ids else [()] * size[0]
    inputs = list(map(Tokenised, ids, real, strict=True))
    if labels is None:
        per_token = {name: array for name, array in beside.items() if array.shape == size}
        labels = WithNotes(contents.columns | per_token, contents.columns.notes) or contents.beside
    columns = raw_columns(labels)
    columns.notes += left_out(
        set(beside) - set(columns),
        "no label for each position, or the labels were given separately",
    )
    identities = input_identities(inputs, is_row, duplicates)
    rows = make_token_rows(columns, inputs, is_row, identities, options.roles, options.seed)
    return Study(name, network, rows, options if options.source else None, options.device)


def python_contents(layers: Any) -> Contents:
    """From an array, a data frame, or lists and dicts of arrays."""
    if hasattr(layers, "columns"):
        table = frame_columns(layers)
        vectors, columns = split_layers(table, "layer")
        if not vectors:  # its columns have names, but it was given as a layer
            vectors, columns = split_layers(_numbered(table), "layer")
        if INDEX not in columns:
            columns.absorb(frame_index(layers))
        return Contents(WithNotes(vectors), columns)
    with reading("The layers", "arrays"):
        arrays = flattened(layers, "layer")
    return array_contents(WithNotes(arrays, arrays.notes))


def _numbered(table: Mapping[str, Array]) -> Table:
    return {
        name if column.dtype == object else str(at): column
        for at, (name, column) in enumerate(table.items(), 1)
    }


def layers_and_labels(
    contents: Contents, labels: Any, options: Options
) -> tuple[WithNotes[Stored], WithNotes[Array]]:
    """Every size is checked, and the labels are counted, before any layer is loaded."""
    shapes = {name: shape_of(array) for name, array in contents.layers.items()}
    given = stacks.parse_layout(options.layout)
    has_labels = labels is not None or bool(contents.beside or contents.columns)
    layouts = {name: stacks.layout_of(name, shapes[name], given, has_labels) for name in shapes}
    layer_notes = list(contents.layers.notes)
    for name in contents.per_token:
        layer_notes += left_out([name], PER_TOKEN)
    if not shapes:
        notes = " ".join([*layer_notes, *contents.columns.notes])
        raise InputError(f"There are no layers, each an array of (rows, units). {notes}".strip())
    _check_layout(options, given, layouts, shapes)
    counts = {name: stacks.sizes_of(name, shapes[name], layouts[name])["rows"] for name in shapes}
    try:
        table = _labels(contents, labels, check_same_rows(counts))
    except CountError as error:
        guessed = [name for name in shapes if len(layouts[name]) > 2 and not given]
        if guessed:
            raise InputError(
                f"{stacks.unnamed_axes(guessed[0], shapes[guessed[0]])} {error}"
            ) from None
        raise
    layers: WithNotes[Stored] = WithNotes(notes=layer_notes)
    for name, array in contents.layers.items():
        layers.absorb(stacks.layers_in(name, array, layouts[name], options.pooling, contents.masks))
    if stacks.TOKENS not in given:
        layers.notes += left_out(contents.masks, "no axis is named tokens in --layout")
    return layers, table


def _check_layout(
    options: Options,
    given: stacks.Layout,
    layouts: Mapping[str, stacks.Layout],
    shapes: Mapping[str, tuple[int, ...]],
) -> None:
    if given and given not in layouts.values():
        name, shape = next(iter(shapes.items()))
        raise InputError(f"--layout names {len(given)} axes, but {name!r} has shape {shape}.")
    if stacks.TOKENS not in given:
        Options("", pooling=options.pooling).refuse_all_but(
            (), "stored activations, unless --layout names an axis of tokens"
        )
    elif options.pooling is None:
        raise InputError(
            "Say how each row's tokens become one vector: --pooling mean, first or last; "
            "or make each a row with --pooling tokens."
        )
    elif options.pooling not in stacks.POOLINGS:
        raise unknown("pooling of stored tokens", options.pooling, stacks.POOLINGS)


def _labels(contents: Contents, labels: Any, count: int) -> WithNotes[Array]:
    """The labels of the rows. Any that the caller gives replace those stored in the source, and
    a note names the ones that go unused."""
    stored = contents.columns
    table = WithNotes[Array]()
    if labels is None:
        if contents.beside:
            table = lined_up(_with_index(contents.beside, count), stored)
        table.absorb(as_table(_of_length(stored, count), count))
        return table
    table = lined_up(_with_index(labels, count), stored)
    unused = [name for name in stored if name != INDEX and not (is_id(name) and name in table)]
    if contents.beside and not _is_path_to(labels, contents.beside):
        unused.append(contents.beside.name)
    table.notes += [*stored.notes, *left_out(unused, "the labels were given separately")]
    return table


def _with_index(labels: Any, count: int) -> WithNotes[Array]:
    table = WithNotes[Array]()
    table.absorb(as_table(labels, count))
    if INDEX not in table:
        table.absorb(frame_index(labels))
    return table


def _is_path_to(labels: Any, path: Path) -> bool:
    return isinstance(labels, str | Path) and Path(labels).resolve() == path.resolve()


def _of_length(columns: WithNotes[Array], count: int) -> WithNotes[Array]:
    """Drop short lists, such as the names of the classes, which are not columns. A list that is
    nearly long enough is kept, so that its wrong length is reported."""
    short = [name for name, column in columns.items() if len(column) < count / 2]
    if len(short) == len(columns):
        return columns
    long_enough = {name: column for name, column in columns.items() if name not in short}
    return WithNotes(
        long_enough, [*columns.notes, *left_out(short, f"too short for {count:,} rows")]
    )
