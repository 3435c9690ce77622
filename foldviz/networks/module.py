"""Any live torch module."""

import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any, NoReturn

import numpy as np
import torch
from torch import Tensor, nn

from foldviz.data.arrays import as_array, check_layer
from foldviz.data.limits import check_size
from foldviz.data.twins import Twins
from foldviz.errors import InputError
from foldviz.networks.feeds import Batch, first_tensor, some_rows
from foldviz.networks.hooks import Visit, Visitor, chosen_layers, counted, pooled
from foldviz.networks.protocol import Description, Edit
from foldviz.progress import checkpoint, tracked
from foldviz.values import Array, digest

_AS_LOGITS = "The outputs are probabilities, and are shown as logits."
_POOLED = "Layers with positions or tokens are averaged over them, and patched alike at each."


class ModuleNetwork:
    """Images are pooled over space and sequences over tokens, by the mean."""

    def __init__(self, model: nn.Module, batches: list[Batch], names: Sequence[str] | None) -> None:
        if not isinstance(model, nn.Module) or isinstance(model, torch.jit.ScriptModule):
            raise InputError("The model must be a torch.nn.Module, and not TorchScript.")
        self._model, self._batches, self._lock = model, batches, threading.RLock()
        self._watched = chosen_layers(model, names)
        self._starts = np.cumsum([0, *(len(first_tensor(batch)) for batch in batches)])
        self._version = self._weights_version()
        check_size("The inputs", int(self._starts[-1]))
        self._as_logits: Callable[[Tensor], Tensor] = lambda outputs: outputs
        self._has_pooled = False
        self._layers, self._outputs = self._capture()
        for name in set(names or ()) - set(self._layers):
            raise InputError(f"{name} never gives a tensor of numbers with an axis of rows.")
        if scale := _logit_scale(self._outputs):
            self._as_logits, self._outputs = scale, scale(torch.as_tensor(self._outputs)).numpy()
        self.twins = twins = Twins()
        for layer in self._layers.values():
            twins.add(layer)
        notes = {_AS_LOGITS: scale, _POOLED: self._has_pooled}
        widths = {name: layer.shape[1] for name, layer in self._layers.items()}
        self.description = Description(
            digest(widths, self._outputs, *twins.hashes),
            f"{type(model).__name__}, a live module",
            widths,
            tuple(f"output{at}" for at in range(self._outputs.shape[1])),
            notes=tuple(note for note in notes if notes[note]),
            cannot_read_text="A live module takes tensors, not text.",
            is_live=True,
        )

    def is_instant(self, layer: str) -> bool:
        return False

    def activations(self, layer: str) -> Array:
        return self._layers[layer]

    def outputs(self) -> Array:
        return self._outputs

    def resume(self, layer: str, rows: Array, edit: Edit) -> Array:
        own = np.asarray(self._layers[layer][rows])
        changes = torch.as_tensor(edit(own) - own)
        outputs = np.empty((len(changes), len(rows), self._outputs.shape[1]), np.float32)
        with torch.no_grad():
            for places, batch in self._batches_for(rows):
                for version, change in enumerate(changes):
                    outputs[version, places] = as_array(self._changed(batch, layer, change[places]))
        return outputs

    def gradients(self, layer: str, rows: Array, weights: Array) -> Array:
        gradients = np.zeros((len(rows), self.description.layers[layer]), np.float32)
        with torch.enable_grad():
            for places, batch in self._batches_for(rows):
                change = torch.zeros(gradients[places].shape, requires_grad=True)
                total = (
                    self._changed(batch, layer, change).cpu() * torch.as_tensor(weights[places])
                ).sum()
                if total.requires_grad:
                    found = torch.autograd.grad(total, change, materialize_grads=True)
                    gradients[places] = found[0].numpy()
        return gradients

    def on_texts(self, texts: Sequence[str]) -> NoReturn:
        raise InputError(self.description.cannot_read_text)

    def _weights_version(self) -> int:
        return sum(part._version for part in self._model.parameters() if not part.is_inference())

    def _batches_for(self, rows: Array) -> Iterator[tuple[Array, Batch]]:
        if self._weights_version() != self._version:
            raise InputError("The module's weights have changed since. Call from_module again.")
        owners = np.searchsorted(self._starts, rows, "right") - 1
        for owner in np.unique(owners):
            places = np.flatnonzero(owners == owner)
            within = torch.as_tensor(rows[places] - self._starts[owner])
            yield places, some_rows(self._batches[owner], within)

    def _changed(self, batch: Batch, layer: str, change: Tensor) -> Tensor:
        def add(name: str, states: Tensor, axis: int) -> Tensor | None:
            if name != layer:
                return None
            shape = [len(states), *[1] * (states.ndim - 1)]
            shape[axis] = -1
            return states + change.to(states).reshape(shape) * counted(batch, states, axis)

        return self._run(batch, add)

    def _capture(self) -> tuple[dict[str, Array], Array]:
        files: dict[str, Any] = {}
        current: dict[str, Array] = {}
        outputs = []

        def record(batch: Batch, name: str, states: Tensor, axis: int) -> None:
            self._has_pooled |= states.ndim > 2
            current[name] = as_array(pooled(batch, states, axis)).copy()

        with ExitStack() as stack:
            for at in tracked(range(len(self._batches)), "Capturing layers"):
                current.clear()
                with torch.no_grad():
                    batch = self._batches[at]
                    outputs.append(as_array(self._run(batch, partial(record, batch))))
                files = files or {
                    name: stack.enter_context(tempfile.TemporaryFile()) for name in current
                }
                if not current or list(current) != list(files):
                    raise InputError("The module must run the same layers on every batch.")
                for name, layer in current.items():
                    check_layer(name, layer, int(self._starts[at]))
                    files[name].write(layer.tobytes())
            count = int(self._starts[-1])
            layers = {
                name: np.memmap(file, np.float32, "r").reshape(count, -1)
                for name, file in files.items()
            }
        return dict(layers), np.concatenate(outputs)

    def _run(self, batch: Batch, visitor: Visitor) -> Tensor:
        checkpoint()
        with self._lock:
            return self._as_logits(Visit(self._watched, batch, visitor).run(self._model))


def _logit_scale(outputs: Array) -> Callable[[Tensor], Tensor] | None:
    """What turns these outputs back into logits, if they are probabilities."""
    if not (outputs.size and outputs.min() >= 0 and outputs.max() <= 1):
        return None
    if outputs.shape[1] > 1 and np.allclose(outputs.sum(1), 1, atol=1e-3):
        return lambda chances: chances.float().clamp(min=1e-30).log()
    if outputs.min() > 0.1 or outputs.max() < 0.9:  # small logits can lie in that range by chance
        return None
    return lambda chances: chances.float().logit(eps=1e-7)
