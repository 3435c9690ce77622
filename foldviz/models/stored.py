"""Activations that were captured elsewhere, with no model to run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NoReturn

import numpy as np

from foldviz.core.errors import InputError
from foldviz.core.progress import tracked
from foldviz.core.site import Site
from foldviz.core.values import Array, digest
from foldviz.io.arrays.duplicates import Duplicates
from foldviz.io.arrays.precision import within_float32
from foldviz.io.arrays.stored import Stored, check_layer, loaded
from foldviz.io.notes import notes_of
from foldviz.io.tables.grids import CountError
from foldviz.models.description import Description
from foldviz.models.network import Edit, Network
from foldviz.models.restoring import StudyFile
from foldviz.models.saved import NO_MODEL, SavedNetwork

_MOST_BYTES_SENT = 200_000_000  # of layers in memory; each worker would get its own copy


@dataclass
class StoredNetwork(Network):
    description: Description
    layers: Mapping[str, Stored]
    stored_outputs: Array
    _latest: dict[str, Array] = field(default_factory=dict)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_latest": {}}

    def is_portable(self) -> bool:
        return sum(getattr(layer, "nbytes", 0) for layer in self.layers.values()) < _MOST_BYTES_SENT

    def activations(self, layer: str) -> Array:
        states = self._latest.get(layer)
        if states is None:
            self._latest = {}
            states = loaded(self.layers[layer])
            self._latest = {layer: states}
        return states

    def outputs(self) -> Array:
        return self.stored_outputs

    def run(self, rows: Array, edits: Mapping[Site, Edit], reads: Sequence[Site] = ()) -> NoReturn:
        raise InputError(self.description.cannot_run)

    def resume(self, layer: str, rows: Array, edit: Edit) -> NoReturn:
        raise InputError(self.description.cannot_run)

    def gradients(self, layer: str, rows: Array, weights: Array) -> NoReturn:
        raise InputError(self.description.cannot_run)

    def on_texts(self, texts: Sequence[str]) -> Any:
        raise InputError(self.description.cannot_run)

    @staticmethod
    def recognises(saved: SavedNetwork) -> bool:
        """Any record will do, so this kind is tried last."""
        return True

    @classmethod
    def restored(cls, saved: SavedNetwork, file: StudyFile) -> StoredNetwork:
        assert saved.outputs is not None
        return cls(saved.description, file.layers(saved.description), saved.outputs)


def check_same_rows(counts: Mapping[str, int]) -> int:
    """The number of rows that every layer has."""
    (first, rows), *others = counts.items()
    for name, count in others:
        if count != rows:
            raise CountError(f"Layer {name!r} has {count} rows, but {first!r} has {rows}.")
    return rows


def stored_network(stored: Mapping[str, Stored]) -> tuple[StoredNetwork, Duplicates]:
    """The checked network, and which of its rows are copies. The layers have the same rows."""
    layers = dict(stored)
    notes = [*notes_of(stored)]
    widths = {}
    duplicates = Duplicates()
    for name in tracked(list(layers), "Checking the layers"):
        layer = loaded(layers[name])
        check_layer(name, layer)
        layer, changes = within_float32(name, layer)
        if changes:
            layers[name] = layer
        notes += changes
        widths[name] = layer.shape[1]
        duplicates.add(layer)
    noun = "layers" if len(widths) > 1 else "layer"
    description = Description(
        digest(widths, *duplicates.hashes),
        f"stored activations, {len(widths)} {noun}",
        widths,
        notes=tuple(notes),
        cannot_run=NO_MODEL,
        cannot_read_text=NO_MODEL,
    )
    no_outputs = np.zeros((len(duplicates), 0), np.float32)
    return StoredNetwork(description, layers, no_outputs), duplicates
