"""A model's last linear layer, computed in float32 whatever its weights are stored in.

Half precision would round logits near 1,000, as Pythia's are, to whole numbers or worse.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn

from foldviz.models.hooks import replacing_forward

_WEIGHTS_AT_ONCE = 1 << 25  # so that a float32 copy of a large vocabulary's head takes 128 MB


def plain_linear(module: nn.Module | None) -> nn.Linear | None:
    """The module itself, or the layer that an adapter adds to."""
    inner = getattr(module, "base_layer", module)
    return inner if type(inner) is nn.Linear else None


@contextmanager
def in_float32(linear: nn.Linear | None, outputs: list[int] | None = None) -> Iterator[None]:
    """Within this, the layer gives float32, and only those `outputs` if any are named."""
    if linear is None:
        yield
        return
    chosen = slice(None) if outputs is None else outputs
    weight = linear.weight[chosen]
    bias = 0 if linear.bias is None else linear.bias[chosen].float()
    is_wide = weight.dtype == torch.float32
    blocks = [weight] if is_wide else weight.split(max(1, _WEIGHTS_AT_ONCE // weight.shape[1]))

    def forward(states: Tensor) -> Tensor:
        rows = states.flatten(0, -2).to(weight.device, torch.float32)
        # On a CPU this order is faster, and a lone row would be given only one thread.
        columns = (rows.repeat(2, 1) if len(rows) == 1 else rows).T
        products = [block.float() @ columns for block in blocks]
        logits = (products[0] if is_wide else torch.cat(products)).T[: len(rows)]
        return (logits + bias).unflatten(0, states.shape[:-1])

    with replacing_forward(linear, forward):
        yield
