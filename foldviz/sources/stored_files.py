"""What a file or folder of stored activations holds: layers, and labels for their rows."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from foldviz.core.errors import InputError, reading
from foldviz.core.values import Array
from foldviz.io.arrays.batches import joined_batches
from foldviz.io.arrays.padding import is_padding_mask
from foldviz.io.arrays.stored import Stored, loaded, natural_order, shape_of
from foldviz.io.files import ARRAY_SUFFIXES, TABLE_SUFFIXES, opened, stem_of, suffix_of
from foldviz.io.limits import check_size
from foldviz.io.notes import WithNotes, left_out, notes_of
from foldviz.io.rows.roles import Roles
from foldviz.io.tables import projector
from foldviz.io.tables.alignment import check_same_order
from foldviz.io.tables.cells import is_label_list, is_named_per_token, is_whole
from foldviz.io.tables.containers import list_arrays
from foldviz.io.tables.folders import is_dataset, is_description, part_of, tables_in
from foldviz.io.tables.table import array_columns, is_export, read_columns
from foldviz.io.tables.vector_columns import split_layers
from foldviz.models.weights import holds_weights

_LABEL_FILE = re.compile(r"(.*[-_])?(labels?|y|targets?|meta(data)?|rows|texts?)([-_].*)?", re.I)
_LAYER_FILE = re.compile(r".*(\d|vec|tensor|embed|hidden|layer|act).*", re.IGNORECASE)
_MOST_LABELS = 1000  # columns; a wider array is taken for a layer, even if named like labels


@dataclass
class Contents:
    """`columns` are the labels inside the source, and `beside` a table of labels next to it.
    `per_token` arrays have a value for each token, so they are labels only if tokens are rows."""

    layers: WithNotes[Stored] = field(default_factory=WithNotes)
    columns: WithNotes[Array] = field(default_factory=WithNotes)
    masks: dict[str, Stored] = field(default_factory=dict)
    beside: Path | None = None
    per_token: dict[str, Stored] = field(default_factory=dict)


def is_label_file(path: Path) -> bool:
    return bool(_LABEL_FILE.fullmatch(stem_of(path)))


def array_contents(arrays: WithNotes[Stored]) -> Contents:
    """Beside the layers there may be labels: 1-D arrays, or a matrix named `labels`."""
    arrays = joined_batches(arrays)
    shapes = {name: shape_of(array) for name, array in arrays.items()}
    if len(arrays) == 1 and len(next(iter(shapes.values()))) < 2:
        raise InputError(
            f"{next(iter(shapes))!r} has shape {next(iter(shapes.values()))}, which is no layer of "
            "(rows, units). If it holds labels, give it with --data."
        )
    contents = Contents(WithNotes(notes=notes_of(arrays)))
    columns = {}
    for name, array in arrays.items():
        shape = shapes[name]
        if len(arrays) > 1 and _describes_rows(name, array, shape):
            columns[name] = array
            if len(shape) == 2 and is_padding_mask(name):
                contents.masks[name] = array
        else:
            contents.layers[name] = array
    token_shapes = {shapes[name][:2] for name in contents.layers if len(shapes[name]) > 2}
    for name in list(columns):
        if len(shapes[name]) > 1 and shapes[name][1] > 1 and shapes[name][:2] in token_shapes:
            array = columns.pop(name)
            if name not in contents.masks:
                contents.per_token[name] = array
    for name in contents.layers:
        check_size(f"Layer {name!r}", max(shapes[name]))  # before any label is loaded
    contents.columns = array_columns(columns)
    return contents


def _describes_rows(name: str, array: Stored, shape: tuple[int, ...]) -> bool:
    if len(shape) < 2 or (is_label_list(name) and shape[-1] <= _MOST_LABELS):
        return True
    if len(shape) > 2 or not (shape[1] == 1 or is_named_per_token(name)):
        return False
    check_size(f"The array {name!r}", *shape)
    values = loaded(array)
    return values.dtype.kind not in "f" or is_whole(values)


def table_contents(path: Path, roles: Roles) -> Contents:
    """Projector's config, or a table with vectors in it, which may have no layers."""
    if projector.is_config(path):
        named, metadata = projector.read_config(path)
        return Contents(named, beside=metadata)
    layers, columns = split_layers(read_columns(path, None, ""), stem_of(path), roles.columns)
    beside = projector.metadata_beside(path) if stem_of(path) in layers else None
    return Contents(WithNotes(layers), columns, beside=beside)


def folder_contents(folder: Path, roles: Roles) -> Contents:
    """One file a layer, with any table of labels among them; or a dataset with vectors."""
    listed = {path.name: path for path in folder.iterdir() if not is_description(path)}
    paths = [listed[name] for name in natural_order(listed)]
    parts = [path for path in tables_in(folder) if part_of(path, folder)]
    files = [path for path in paths if suffix_of(path) in ARRAY_SUFFIXES]
    if not files and is_dataset(folder):
        return table_contents(folder, roles)
    tables = [path for path in paths if suffix_of(path) in TABLE_SUFFIXES and not parts]
    arrays: WithNotes[Stored] = WithNotes()
    for path in files:
        arrays.absorb(_under_its_name(path))
    in_tables = [
        path
        for path in tables
        if not files and not is_label_file(path) and _LAYER_FILE.fullmatch(stem_of(path))
    ]
    contents = array_contents(arrays)
    for path in in_tables:
        in_table = table_contents(path, roles)
        check_same_order(contents.columns, in_table.columns)
        contents.layers.absorb(in_table.layers)
        contents.columns.absorb(_new_columns(in_table.columns, contents.columns))
    # Notes and settings come as .txt and .json too, so those count only if named as labels.
    others = [path for path in tables if path not in in_tables and not _is_exported(path)]
    named = [path for path in others if is_label_file(path) and suffix_of(path) != ".json"]
    labels = named or [
        path
        for path in others
        if suffix_of(path) not in (".txt", ".json") or stem_of(path) == "labels"
    ]
    if parts:
        contents.beside = folder
    elif len(labels) == 1:
        contents.beside = labels[0]
    used = {*files, *in_tables, contents.beside, *parts, *(part.parent for part in parts)}
    unused = [path.name for path in paths if path not in used]
    contents.layers.notes += left_out(unused, "no layer; name a table of labels with --data")
    return contents


def _is_exported(path: Path) -> bool:
    """Rows that foldviz wrote beside the layers must not displace their labels."""
    with reading(path, "a table"), opened(path) as file:
        words = re.findall(r"\w+", file.readline(100_000).decode(errors="replace"))
    return is_export(dict.fromkeys(words))


def _under_its_name(path: Path) -> WithNotes[Stored]:
    arrays = list_arrays(path)
    stem = stem_of(path)
    if holds_weights(arrays):
        raise InputError(
            f"{path.parent} holds no model.pt or model.safetensors. To open the weights in "
            f"{path.name}, name that file."
        )
    names = [stem] if len(arrays) == 1 else [f"{stem}.{name}" for name in arrays]
    return WithNotes(dict(zip(names, arrays.values(), strict=True)), arrays.notes)


def _new_columns(columns: WithNotes[Array], known: WithNotes[Array]) -> WithNotes[Array]:
    """Each layer's table may repeat the same labels."""
    new = {
        name: cells
        for name, cells in columns.items()
        if not np.array_equal(known.get(name, ()), cells)
    }
    return WithNotes(new, [note for note in columns.notes if note not in known.notes])
