"""Any live torch module."""

import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from typing import NoReturn

import numpy as np
import torch
from torch import Tensor

from foldviz.core.errors import InputError
from foldviz.core.progress import tracked
from foldviz.core.site import Site
from foldviz.core.values import Array, digest
from foldviz.io.arrays.duplicates import Duplicates
from foldviz.io.arrays.stored import as_array, check_layer
from foldviz.io.limits import check_size
from foldviz.models.agreement import agree, tolerance_for
from foldviz.models.description import Description
from foldviz.models.hooks import first_tensor
from foldviz.models.live.answers import logit_scale
from foldviz.models.live.feeds import Batch, some_rows
from foldviz.models.live.watched import WatchedModule
from foldviz.models.network import Edit, Network, Run, Visits, edits_for_batch, joined_runs
from foldviz.models.pooling import Pooling
from foldviz.models.room import Room

_AS_LOGITS = "The outputs are probabilities, and are shown as logits."
_UNSTEADY = (
    "The module's outputs for a row change from run to run, or with the other rows in its batch, "
    "so a patch cannot be measured."
)
_ROWS_RECHECKED = 8  # few, since they are run again before every patch
# Weights times the numbers in one input: a head on 768 units, but no network of tokens or images.
_MOST_CHEAP_WORK = 200_000_000


class ModuleNetwork(Network):
    """Images are pooled over space and sequences over tokens, by the mean."""

    def __init__(self, module: WatchedModule, batches: list[Batch]) -> None:
        self._module = module
        self._batches = batches
        self._room = Room()
        self._starts = np.cumsum([0, *map(self._rows_in, range(len(batches)))])
        check_size("The inputs", int(self._starts[-1]))
        self._layers, self._returned = self._capture()
        scale = logit_scale(self._returned)
        self._as_logits: Callable[[Tensor], Tensor] = scale or (lambda outputs: outputs)
        self._outputs = self._as_logits(torch.as_tensor(self._returned)).numpy()
        self.duplicates = duplicates = Duplicates()
        for layer in self._layers.values():
            duplicates.add(layer)
        # Every other row of the first batch, so that each runs again beside other rows.
        steady = self._gives_the_same(np.arange(self._starts[1])[::2], [])
        widths = {name: layer.shape[1] for name, layer in self._layers.items()}
        notes = [_AS_LOGITS] if scale else []
        notes += module.notes
        if not steady:
            notes.append(_UNSTEADY)
        self.description = Description(
            digest(widths, self._outputs, *duplicates.hashes),
            f"{type(module.model).__name__}, a live module",
            widths,
            tuple(f"output{at}" for at in range(self._outputs.shape[1])),
            notes=tuple(notes),
            cannot_run=None if steady else _UNSTEADY,
            cannot_read_text="A live module takes tensors, not text.",
        )

    def is_portable(self) -> bool:
        return False

    def is_cheap(self, layer: str) -> bool:
        weights = sum(weight.numel() for weight in self._module.model.parameters())
        return weights * first_tensor(self._batches[0])[0].numel() <= _MOST_CHEAP_WORK

    def activations(self, layer: str) -> Array:
        return self._layers[layer]

    def outputs(self) -> Array:
        return self._outputs

    def run(self, rows: Array, edits: Mapping[Site, Edit], reads: Sequence[Site] = ()) -> Run:
        def in_batches() -> Run:
            indices = []
            parts = []
            for some, batch in self._fitting_batches(rows):
                visits = Visits(self.description, edits_for_batch(edits, some, len(rows)), reads)
                outputs = self._as_logits(self._visited(batch, visits))
                indices.append(some)
                parts.append(Run(as_array(outputs), visits.states))
            return joined_runs(parts, indices)

        with torch.no_grad():
            return self._room.fit(in_batches)

    def resume(self, layer: str, rows: Array, edit: Edit) -> Array:
        self._check_unchanged(layer, rows)
        pooled = np.asarray(self._layers[layer][rows])
        changes = torch.as_tensor(edit(pooled) - pooled)
        outputs = np.empty((len(changes), len(rows), self._outputs.shape[1]), np.float32)

        def run() -> None:
            for indices, batch in self._fitting_batches(rows):
                for version, change in enumerate(changes):
                    outputs[version, indices] = as_array(
                        self._changed(batch, layer, change[indices])
                    )

        with torch.no_grad():
            self._room.fit(run)
        return outputs

    def gradients(self, layer: str, rows: Array, weights: Array) -> Array:
        self._check_unchanged(layer, rows)
        gradients = np.zeros((len(rows), self.description.layers[layer]), np.float32)

        def differentiate() -> None:
            for indices, batch in self._fitting_batches(rows):
                change = torch.zeros(gradients[indices].shape, requires_grad=True)
                outputs = self._changed(batch, layer, change).cpu()
                total = (outputs * torch.as_tensor(weights[indices])).sum()
                if total.requires_grad:
                    (gradient,) = torch.autograd.grad(total, change, materialize_grads=True)
                    gradients[indices] = gradient.numpy()

        with torch.enable_grad():
            self._room.fit(differentiate)
        return gradients

    def on_texts(self, texts: Sequence[str]) -> NoReturn:
        raise InputError(self.description.cannot_read_text)

    def _rows_in(self, at: int) -> int:
        return len(first_tensor(self._batches[at]))

    def _inputs(self, at: int, some: slice) -> Batch:
        """Some of one batch's inputs, with all their rows."""
        return some_rows(self._batches[at], some)

    def _read_batch(self, at: int, names: list[str]) -> tuple[dict[str, Tensor], Tensor]:
        pieces = self._room.split(np.arange(len(first_tensor(self._batches[at]))))
        parts = [
            self._read(self._inputs(at, slice(some[0], some[-1] + 1)), names) for some in pieces
        ]
        layers = {
            name: torch.cat([states[name].cpu() for states, _ in parts]) for name in parts[0][0]
        }
        return layers, torch.cat([outputs for _, outputs in parts])

    def _fitting_batches(self, rows: Array) -> Iterator[tuple[Array, Batch]]:
        """As `_batches_for`, but no larger than the device has room for."""
        for indices, _ in self._batches_for(rows):
            for some in self._room.split(indices):
                for inner, batch in self._batches_for(rows[some]):
                    yield some[inner], batch

    def _read(self, batch: Batch, names: Sequence[str]) -> tuple[dict[str, Tensor], Tensor]:
        return self._module.capture(batch, names)

    def _changed(self, batch: Batch, layer: str, change: Tensor) -> Tensor:
        return self._as_logits(self._module.changed(batch, layer, change))

    def _visited(self, batch: Batch, visits: Visits) -> Tensor:
        count = len(first_tensor(batch))
        return self._module.visited(batch, visits.layers, partial(pooled_visit, visits, count))

    def _check_unchanged(self, layer: str, rows: Array) -> None:
        """Judged by running a few rows again, since its weights, its buffers, an adapter's switch
        or its inputs may all have changed."""
        if not self._gives_the_same(rows, [layer]):
            raise InputError(
                "The module, or its inputs, have changed since they were captured. Call "
                "from_module again."
            )

    def _gives_the_same(self, rows: Array, names: list[str]) -> bool:
        return self._room.fit(partial(self._agrees, rows[:_ROWS_RECHECKED], names))

    def _agrees(self, rows: Array, names: list[str]) -> bool:
        tolerance = tolerance_for(self._module.model)
        layers = {name: np.empty_like(self._layers[name][rows]) for name in names}
        outputs = np.empty_like(self._returned[rows])
        for indices, batch in self._fitting_batches(rows):
            states, returned = self._read(batch, names)
            if list(states) != names or returned.shape != outputs[indices].shape:
                return False
            outputs[indices] = as_array(returned)
            for name in names:
                layers[name][indices] = as_array(states[name])
        return agree(outputs, self._returned[rows], tolerance) and all(
            agree(layers[name], self._layers[name][rows], tolerance) for name in names
        )

    def _batches_for(self, rows: Array) -> Iterator[tuple[Array, Batch]]:
        """Batches that hold just these rows, each with the indices of its rows within `rows`."""
        owners = np.searchsorted(self._starts, rows, "right") - 1
        for owner in np.unique(owners):
            indices = np.flatnonzero(owners == owner)
            within = torch.as_tensor(rows[indices] - self._starts[owner])
            yield indices, some_rows(self._batches[owner], within)

    def _capture(self) -> tuple[dict[str, Array], Array]:
        names = list(self._module.sites)
        outputs = []
        if not names:
            raise InputError("No submodule gives a tensor of numbers with an axis of rows.")
        widths: dict[str, int] = {}
        with ExitStack() as stack:
            files = {name: stack.enter_context(tempfile.TemporaryFile()) for name in names}
            for at in tracked(range(len(self._batches)), "Capturing layers"):
                layers, returned = self._room.fit(partial(self._read_batch, at, names))
                outputs.append(as_array(returned))
                batch_widths = {name: layer.shape[1] for name, layer in layers.items()}
                widths = widths or batch_widths
                if batch_widths != widths or len(batch_widths) != len(names):
                    raise InputError("The module must run the same layers on every batch.")
                for name, states in layers.items():
                    check_layer(name, as_array(states), int(self._starts[at]))
                    files[name].write(as_array(states).tobytes())
            for file in files.values():
                file.flush()
            count = int(self._starts[-1])
            mapped = {
                name: np.memmap(file, np.float32, "r").reshape(count, -1)
                for name, file in files.items()
            }
        return dict(mapped), np.concatenate(outputs)


def pooled_visit(
    visits: Visits, count: int, layer: str, states: Tensor, pooling: Pooling
) -> Tensor:
    """The states after any edits of the layer. A lone row is run as two copies, so only the first
    `count` rows are shown to `visits`."""
    weighted = states if pooling.weights is None else states[: len(pooling.weights)]
    pooled = as_array(pooling.read(weighted))[:count]
    change = torch.as_tensor(visits.at(layer, pooled) - pooled)
    return pooling.shifted(states, change.expand(len(states), -1))
