"""Stored activations: arrays in memory or on disk, vector columns, and Projector's files."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from foldviz.data import projector
from foldviz.data.arrays import Stored, as_array, loaded
from foldviz.data.rows import Roles, make_rows
from foldviz.data.tables import Table, as_table, read_table
from foldviz.errors import InputError
from foldviz.networks.stored import stored_network
from foldviz.options import Options
from foldviz.study import Study


def stored_study(
    name: str,
    layers: Mapping[str, Stored],
    labels: Any,
    roles: Roles,
    seed: int,
    device: str,
    options: Options | None = None,
) -> Study:
    network, twins = stored_network(layers)
    table = {} if labels is None else as_table(labels, len(twins))
    return Study(name, network, make_rows(table, len(twins), roles, seed, twins), options, device)


def open_arrays(path: Path, arrays: dict[str, Stored], options: Options) -> Study:
    """Beside the layers, a file may hold label columns: 1-D arrays, or a matrix named `labels`."""
    columns: Table = {}
    for name in list(arrays):
        array = loaded(arrays[name])
        if len(arrays) + len(columns) > 1 and (
            array.ndim < 2 or name.lower() in ("label", "labels", "y")
        ):
            del arrays[name]
            if array.ndim:
                columns[name] = array
    return _opened(path, arrays, options.data or columns or None, options)


def open_text_file(path: Path, options: Options) -> Study:
    labels: Any
    if projector.is_config(path):
        layers, labels = projector.read_config(path)
    elif path.suffix.lower() in (".tsv", ".csv", ".txt") and projector.holds_only_numbers(path):
        layers, labels = {path.stem: projector.read_vectors(path)}, projector.metadata_beside(path)
    else:
        labels = read_table(path)
        layers = dict(vector_columns(labels))
        if not layers:
            raise InputError(
                f"{path} has no column of vectors. To run a model on its texts, name the model "
                f"first: foldviz hf:sentence-transformers/all-MiniLM-L6-v2 --data {path.name}"
            )
    return _opened(path, layers, options.data or labels, options)


def vector_columns(table: Table) -> Table:
    return {name: column for name, column in table.items() if column.ndim == 2}


def as_layers(layers: Any) -> dict[str, Stored]:
    named = layers if isinstance(layers, Mapping) else {"layer": layers}
    return {str(name): as_array(layer) for name, layer in named.items()}


def _opened(path: Path, layers: Mapping[str, Stored], labels: Any, options: Options) -> Study:
    return stored_study(
        path.stem, layers, labels, options.roles, options.seed, options.device, options
    )
