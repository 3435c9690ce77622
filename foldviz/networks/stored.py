"""Activations that were captured elsewhere, with no model to run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NoReturn

import numpy as np

from foldviz.data.arrays import Stored, check_layer, loaded
from foldviz.data.grids import CountError
from foldviz.data.noted import notes_of
from foldviz.data.precision import within_float32
from foldviz.data.twins import Twins
from foldviz.errors import InputError
from foldviz.networks.protocol import Description, Edit
from foldviz.progress import tracked
from foldviz.values import Array, digest

NO_MODEL = "These are stored activations, so there is no model to run."


@dataclass
class StoredNetwork:
    description: Description
    layers: Mapping[str, Stored]
    stored_outputs: Array
    _latest: dict[str, Array] = field(default_factory=dict)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_latest": {}}

    def is_instant(self, layer: str) -> bool:
        return False

    def activations(self, layer: str) -> Array:
        found = self._latest.get(layer)
        if found is None:
            self._latest = {}
            found = loaded(self.layers[layer])
            self._latest = {layer: found}
        return found

    def outputs(self) -> Array:
        return self.stored_outputs

    def resume(self, layer: str, rows: Array, edit: Edit) -> NoReturn:
        raise InputError(self.description.cannot_run)

    def gradients(self, layer: str, rows: Array, weights: Array) -> NoReturn:
        raise InputError(self.description.cannot_run)

    def on_texts(self, texts: Sequence[str]) -> NoReturn:
        raise InputError(self.description.cannot_run)


def check_same_rows(counts: Mapping[str, int]) -> int:
    """The number of rows that every layer has."""
    (first, rows), *others = counts.items()
    for name, count in others:
        if count != rows:
            raise CountError(f"Layer {name!r} has {count} rows, but {first!r} has {rows}.")
    return rows


def stored_network(stored: Mapping[str, Stored]) -> tuple[StoredNetwork, Twins]:
    """The checked network, and which of its rows are copies. The layers have the same rows."""
    layers, notes, widths, twins = dict(stored), [*notes_of(stored)], {}, Twins()
    for name in tracked(list(layers), "Checking the layers"):
        layer = loaded(layers[name])
        check_layer(name, layer)
        layer, changes = within_float32(name, layer)
        if changes:
            layers[name] = layer
        notes += changes
        widths[name] = layer.shape[1]
        twins.add(layer)
    description = Description(
        digest(widths, *twins.hashes),
        f"stored activations, {len(widths)} layer{'s' * (len(widths) > 1)}",
        widths,
        notes=tuple(notes),
        cannot_run=NO_MODEL,
        cannot_read_text=NO_MODEL,
    )
    return StoredNetwork(description, layers, np.zeros((len(twins), 0), np.float32)), twins
