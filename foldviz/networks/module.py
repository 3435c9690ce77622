"""Any live torch module. A layer is a submodule and a call number, since one may run twice."""

import tempfile
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any, NoReturn

import numpy as np
import torch
from torch import Tensor, nn

from foldviz.data.arrays import as_array, check_layer, row_hashes, twin_numbers
from foldviz.data.limits import check_size
from foldviz.errors import InputError, unknown
from foldviz.networks.feeds import Batch, each_tensor, first_tensor, some_rows
from foldviz.networks.protocol import Description, Edit
from foldviz.progress import checkpoint, tracked
from foldviz.values import Array, digest

_MOST_LEAVES = 32
_PASS_THROUGH = (nn.Dropout, nn.Dropout1d, nn.Dropout2d, nn.Dropout3d, nn.Identity, nn.Flatten)
_CHANNELS_FIRST = (nn.Conv1d, nn.ConvTranspose1d, nn.BatchNorm1d, nn.GroupNorm)
_CHANNELS_LAST = (nn.Linear, nn.Embedding, nn.LayerNorm, nn.RNNBase)
# Sees a layer's name, its tensor and the axis of its units; may return a replacement.
Visitor = Callable[[str, Tensor, int], Tensor | None]


class ModuleNetwork:
    """Images are pooled over space and sequences over tokens, by the mean."""

    def __init__(self, model: nn.Module, batches: list[Batch], names: Sequence[str] | None) -> None:
        self._model, self._batches, self._lock = model, batches, threading.RLock()
        self._watched = _chosen(model, names)
        self._starts = np.cumsum([0, *(len(first_tensor(batch)) for batch in batches)])
        self._version = self._weights_version()
        check_size("The inputs", int(self._starts[-1]))
        self._layers, self._outputs = self._capture()
        hashes = [row_hashes(layer) for layer in self._layers.values()]
        self.twins = twin_numbers(hashes)
        widths = {name: layer.shape[1] for name, layer in self._layers.items()}
        self.description = Description(
            digest(widths, self._outputs, *hashes),
            f"{type(model).__name__}, a live module",
            widths,
            tuple(f"output{at}" for at in range(self._outputs.shape[1])),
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
        pooled = np.asarray(self._layers[layer][rows])
        changes = torch.as_tensor(edit(pooled) - pooled)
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
            return states + change.to(states).reshape(shape) * _kept(batch, states, axis)

        return self._run(batch, add)

    def _capture(self) -> tuple[dict[str, Array], Array]:
        files: dict[str, Any] = {}
        pooled: dict[str, Array] = {}
        outputs = []

        def record(batch: Batch, name: str, states: Tensor, axis: int) -> None:
            pooled[name] = as_array(_pooled(batch, states, axis)).copy()

        with ExitStack() as stack:
            for at in tracked(range(len(self._batches)), "Capturing layers"):
                pooled.clear()
                with torch.no_grad():
                    batch = self._batches[at]
                    outputs.append(as_array(self._run(batch, partial(record, batch))))
                files = files or {
                    name: stack.enter_context(tempfile.TemporaryFile()) for name in pooled
                }
                if not pooled or list(pooled) != list(files):
                    raise InputError("The module must run the same layers on every batch.")
                for name, layer in pooled.items():
                    check_layer(name, layer, int(self._starts[at]))
                    files[name].write(layer.tobytes())
            count = int(self._starts[-1])
            layers = {
                name: np.memmap(file, np.float32, "r").reshape(count, -1)
                for name, file in files.items()
            }
        return dict(layers), np.concatenate(outputs)

    def _run(self, batch: Batch, visit: Visitor) -> Tensor:
        checkpoint()
        like = next(self._model.parameters(), torch.zeros(()))
        # Copies, since a module may change its inputs in place.
        batch = each_tensor(
            batch,
            lambda part: part.to(
                like.device, like.dtype if part.is_floating_point() else None, copy=True
            ),
        )
        count, calls, axis = len(first_tensor(batch)), Counter[str](), -1

        def units_axis(states: Tensor) -> int:
            return axis if states.ndim == 3 else 1

        def after(name: str | None, module: nn.Module, _: Any, result: Any) -> Any:
            nonlocal axis
            axis = (
                1
                if isinstance(module, _CHANNELS_FIRST)
                else -1
                if isinstance(module, _CHANNELS_LAST)
                else axis
            )
            states = first_tensor(result)
            if name is None or states is None or not states.is_floating_point():
                return None
            calls[name] += 1
            if states.ndim < 2 or len(states) != count:
                return None
            changed = visit(
                name if calls[name] == 1 else f"{name}#{calls[name]}", states, units_axis(states)
            )
            if changed is None or isinstance(result, Tensor):
                return changed
            return tuple(changed if part is states else part for part in result)

        with self._lock, _evaluating(self._model), ExitStack() as hooks:
            for module in self._model.modules():
                hooks.enter_context(
                    module.register_forward_hook(partial(after, self._watched.get(module)))
                )
            if isinstance(batch, Tensor) and batch.is_floating_point() and batch.ndim == 2:
                changed = visit("input", batch, 1)
                batch = batch if changed is None else changed
            arguments = batch if isinstance(batch, tuple) else (batch,)
            result = self._model(**batch) if isinstance(batch, dict) else self._model(*arguments)
        output = first_tensor(result)
        if output is None or output.ndim == 0 or len(output) != count:
            raise InputError("The module must return a tensor with one entry for each row.")
        return (
            output.reshape(count, -1)
            if output.ndim <= 2
            else _pooled(batch, output, units_axis(output))
        )


@contextmanager
def _evaluating(model: nn.Module) -> Iterator[None]:
    modes = {module: module.training for module in model.modules()}
    model.eval()
    try:
        yield
    finally:
        for module, training in modes.items():
            module.training = training


def _chosen(model: nn.Module, names: Sequence[str] | None) -> dict[nn.Module, str]:
    """The named submodules; by default the leaves, or in a deep model its larger parts."""
    parts = {name: module for name, module in model.named_modules() if name} or {"output": model}
    for name in names or ():
        if name not in parts:
            raise unknown("submodule", name, parts)
    if names is not None:
        return {parts[name]: name for name in names}
    level = [model]
    while True:
        finer = [part for module in level for part in _parts(module)]
        if finer == level or (len(finer) > _MOST_LEAVES and level != [model]):
            return {module: name for name, module in parts.items() if module in level}
        level = finer


def _parts(module: nn.Module) -> list[nn.Module]:
    """One step finer: its children, with lists of modules opened, or itself if it has none."""
    children = [child for child in module.children() if not isinstance(child, _PASS_THROUGH)]
    if not children or isinstance(
        module, _CHANNELS_FIRST + _CHANNELS_LAST + (nn.MultiheadAttention,)
    ):
        return [module]
    lists = (nn.ModuleList, nn.ModuleDict)
    return [
        part
        for child in children
        for part in (_parts(child) if isinstance(child, lists) else [child])
    ]


def _kept(batch: Batch, states: Tensor, axis: int) -> Tensor:
    """1 for the positions that count, and 0 for padding."""
    mask = batch.get("attention_mask") if isinstance(batch, dict) else None
    if mask is not None and axis == -1 and mask.shape == states.shape[:-1]:
        return mask.to(states)[..., None]
    return torch.ones_like(states.narrow(axis, 0, 1))


def _pooled(batch: Batch, states: Tensor, axis: int) -> Tensor:
    kept = _kept(batch, states, axis).float()
    sums, counts = (
        part.movedim(axis, 1)[..., None].flatten(2).sum(2) for part in (states * kept, kept)
    )
    return sums / counts
