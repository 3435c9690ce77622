"""One forward pass of a live module, which is then left as it was."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from foldviz.io.arrays.padding import is_padding_mask, real_tokens
from foldviz.models.hooks import forward_parameters
from foldviz.models.live.feeds import Batch, each_tensor


def on_device(model: nn.Module, batch: Batch) -> Batch:
    """A copy, since a module may change its inputs in place."""
    like = next(model.parameters(), torch.zeros(()))

    def copied(part: Tensor) -> Tensor:
        return part.to(like.device, like.dtype if part.is_floating_point() else None, copy=True)

    return each_tensor(batch, copied)


def call(model: nn.Module, batch: Batch) -> Any:
    with _evaluating(model):
        if isinstance(batch, dict):
            return model(**batch)
        return model(*batch) if isinstance(batch, tuple) else model(batch)


def padding_mask(
    model: nn.Module, batch: Batch, example: Tensor | None = None
) -> tuple[Tensor, Tensor] | None:
    """Any such argument, named or positional, and which of its (rows, tokens) are real."""
    if isinstance(batch, Tensor):
        return None
    names = batch if isinstance(batch, dict) else forward_parameters(model)
    parts = batch.values() if isinstance(batch, dict) else batch
    for name, part in zip(names, parts, strict=False):
        if is_padding_mask(name) and part.ndim == 2:
            real = real_tokens(name, part, example)
            return part, real | ~real.any(1, keepdim=True)
    return None


def token_ids(batch: Batch) -> Tensor | None:
    """The batch's (rows, tokens) of ids, if that is what the module takes."""
    parts = [batch] if isinstance(batch, Tensor) else batch
    ids = (
        parts.get("input_ids", next(iter(parts.values()))) if isinstance(parts, dict) else parts[0]
    )
    return (
        ids if ids.ndim == 2 and not ids.is_floating_point() and ids.dtype != torch.bool else None
    )


@contextmanager
def _evaluating(model: nn.Module) -> Iterator[None]:
    modes = {module: module.training for module in model.modules()}
    fast = torch.backends.mha.get_fastpath_enabled()  # it would hand the hooks nested tensors
    if any(modes.values()):
        model.eval()
    torch.backends.mha.set_fastpath_enabled(False)
    try:
        yield
    finally:
        torch.backends.mha.set_fastpath_enabled(fast)
        # Through train(), parents first: a module may do more there, such as unmerge a LoRA.
        for module, training in modes.items():
            if module.training != training:
                module.train(training)
