"""Activations that were captured elsewhere, with no model to run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NoReturn

import numpy as np

from foldviz.data.arrays import Stored, check_layer, loaded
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


def stored_network(layers: Mapping[str, Stored]) -> tuple[StoredNetwork, Twins]:
    """The checked network, and which of its rows are copies."""
    widths, twins = {}, Twins()
    hashes = twins.hashes
    for name in tracked(list(layers), "Checking the layers"):
        layer = loaded(layers[name])
        check_layer(name, layer)
        if hashes and len(layer) != len(hashes[0]):
            raise InputError(
                f"Layer {name!r} has {len(layer)} rows, but {next(iter(layers))!r} has "
                f"{len(hashes[0])}."
            )
        widths[name] = layer.shape[1]
        twins.add(layer)
    if not hashes:
        raise InputError("There are no layers: each must be an array of shape (rows, units).")
    summary = f"stored activations, {len(widths)} layer{'s' * (len(widths) > 1)}"
    description = Description(
        digest(widths, *hashes), summary, widths, cannot_run=NO_MODEL, cannot_read_text=NO_MODEL
    )
    outputs = np.zeros((len(hashes[0]), 0), np.float32)
    return StoredNetwork(description, layers, outputs), twins
