"""One forward pass of any module, visiting its layers. Nothing is left changed afterwards."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from foldviz.errors import InputError, unknown
from foldviz.networks.feeds import Batch, each_tensor, first_tensor

_MOST_LAYERS = 32
_PASS_THROUGH = (nn.Dropout, nn.Dropout1d, nn.Dropout2d, nn.Dropout3d, nn.Identity, nn.Flatten)
_CHANNELS_FIRST = (nn.Conv1d, nn.ConvTranspose1d, nn.BatchNorm1d, nn.GroupNorm)
_CHANNELS_LAST = (nn.Linear, nn.Embedding, nn.LayerNorm, nn.RNNBase, nn.MultiheadAttention)
# Sees a layer's name, its tensor (rows first) and the axis of its units; may return a replacement.
Visitor = Callable[[str, Tensor, int], Tensor | None]


class Visit:
    """A layer is a submodule and a call number, since one submodule may run twice."""

    def __init__(self, watched: Mapping[nn.Module, str], batch: Batch, visitor: Visitor) -> None:
        self._watched, self._batch, self._visitor = watched, batch, visitor
        self._count, self._calls = len(first_tensor(batch)), Counter[str]()
        self._units_axis = -1  # of a 3-D tensor, going by the latest layer that tells

    def run(self, model: nn.Module) -> Tensor:
        """The outputs, as (rows, outputs)."""
        like = next(model.parameters(), torch.zeros(()))

        def copied(part: Tensor) -> Tensor:  # a module may change its inputs in place
            return part.to(like.device, like.dtype if part.is_floating_point() else None, copy=True)

        batch = each_tensor(self._batch, copied)
        with _evaluating(model), ExitStack() as hooks:
            for module in model.modules():
                hooks.enter_context(module.register_forward_hook(self._after))
            if isinstance(batch, Tensor) and batch.is_floating_point() and batch.ndim == 2:
                batch = self._visited("input", batch, False)
            arguments = batch if isinstance(batch, tuple) else (batch,)
            output = first_tensor(model(**batch) if isinstance(batch, dict) else model(*arguments))
        if output is not None and self._count == 1 and output.ndim <= 1:  # after a squeeze()
            output = output[None]
        if output is None or output.ndim == 0 or len(output) != self._count:
            raise InputError("The module must return a tensor with one entry for each row.")
        if output.ndim <= 2:
            return output.reshape(self._count, -1)
        return pooled(batch, output, self._units_axis if output.ndim == 3 else 1)

    def _after(self, module: nn.Module, _: Any, result: Any) -> Any:
        if isinstance(module, _CHANNELS_FIRST + _CHANNELS_LAST):
            self._units_axis = 1 if isinstance(module, _CHANNELS_FIRST) else -1
        name, states = self._watched.get(module), first_tensor(result)
        if name is None or states is None or not states.is_floating_point():
            return None
        self._calls[name] += 1
        name += f"#{self._calls[name]}" if self._calls[name] > 1 else ""
        time_first = any(getattr(part, "batch_first", True) is False for part in module.modules())
        changed = self._visited(name, states, time_first)
        if isinstance(module, nn.RNNBase):  # what follows often reads the final state alone
            state, *rest = result[1] if isinstance(result[1], tuple) else result[1:]
            flat = self._visited(f"{name}.state", state.transpose(0, 1).flatten(1), False)
            state = flat.unflatten(1, (len(state), -1)).transpose(0, 1).contiguous()
            return changed, (state, *rest) if rest else state
        if changed is states or isinstance(result, Tensor):
            return None if changed is states else changed
        if isinstance(result, dict):
            return type(result)(
                {key: changed if part is states else part for key, part in result.items()}
            )
        return tuple(changed if part is states else part for part in result)

    def _visited(self, name: str, states: Tensor, time_first: bool) -> Tensor:
        swapped = (
            states.ndim == 3
            and states.shape[1] == self._count
            and (time_first or len(states) != self._count)
        )
        seen = states.transpose(0, 1) if swapped else states
        if seen.ndim < 2 or len(seen) != self._count:
            return states
        changed = self._visitor(name, seen, self._units_axis if seen.ndim == 3 else 1)
        return states if changed is None else changed.transpose(0, 1) if swapped else changed


@contextmanager
def _evaluating(model: nn.Module) -> Iterator[None]:
    modes = {module: module.training for module in model.modules()}
    fast = torch.backends.mha.get_fastpath_enabled()  # it would hand the hooks nested tensors
    model.eval()
    torch.backends.mha.set_fastpath_enabled(False)
    try:
        yield
    finally:
        torch.backends.mha.set_fastpath_enabled(fast)
        for module, training in modes.items():
            module.training = training


def chosen_layers(model: nn.Module, names: Sequence[str] | None) -> dict[nn.Module, str]:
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
        if finer == level or (len(finer) > _MOST_LAYERS and level != [model]):
            return {module: name for name, module in parts.items() if module in level}
        level = finer


def _parts(module: nn.Module) -> list[nn.Module]:
    """One step finer: its children, with lists of modules opened, or itself if it has none."""
    children = [child for child in module.children() if not isinstance(child, _PASS_THROUGH)]
    if not children or isinstance(module, _CHANNELS_FIRST + _CHANNELS_LAST):
        return [module]
    lists = (nn.ModuleList, nn.ModuleDict)
    return [
        part
        for child in children
        for part in (_parts(child) if isinstance(child, lists) else [child])
    ]


def counted(batch: Batch, states: Tensor, axis: int) -> Tensor:
    """1 for the positions that count, and 0 for padding."""
    mask = batch.get("attention_mask") if isinstance(batch, dict) else None
    if mask is not None and axis == -1 and mask.shape == states.shape[:-1]:
        return mask.to(states)[..., None]
    return torch.ones_like(states.narrow(axis, 0, 1))


def pooled(batch: Batch, states: Tensor, axis: int) -> Tensor:
    kept = counted(batch, states, axis).float()
    sums, counts = (
        part.movedim(axis, 1)[..., None].flatten(2).sum(2) for part in (states * kept, kept)
    )
    return sums / counts
