"""Where one attention head or one neuron lies: among the inputs of its part's last linear layer.

That layer gives what the part adds, as a sum over its inputs. A head is a run of them, and a neuron
is one.
"""

from dataclasses import replace

import torch
from torch import Tensor, nn

from foldviz.core.errors import InputError
from foldviz.core.site import Site
from foldviz.models.hooks import HookPoint, Side, visiting
from foldviz.models.pretrained.model import Pretrained
from foldviz.models.pretrained.parts import block_parts, last_linear_layers


def inner_point(loaded: Pretrained, site: Site, block: int) -> HookPoint:
    part, kind = ("attention", "head") if site.head is not None else ("mlp", "neuron")
    point = last_linear_layers(loaded)[block].get(part)
    if point is None or part not in block_parts(loaded, True)[block]:
        raise InputError(
            f"{site.layer} of {loaded.title} has no {kind}s that foldviz can tell apart: its "
            f"{part} is missing, or does not end in one linear layer, as in a mixture of experts."
        )
    point = replace(point, side=Side.INPUT)
    width = _width(loaded, point)
    count = width if site.head is None else _head_count(loaded, site, point.module, width)
    number = site.neuron if site.head is None else site.head
    if number is None or number >= count:
        raise InputError(f"{site.layer} has {kind}s 0 to {count - 1}, and not {number}.")
    size = width // count
    return replace(point, units=range(number * size, (number + 1) * size))


def _width(loaded: Pretrained, point: HookPoint) -> int:
    """How many inputs the layer has. It is seen in a trial run, since GPT-2 stores its weights
    the other way round from other models."""
    if (point.module, point.call) not in loaded.widths:

        def note(_: str, states: Tensor) -> None:
            loaded.widths[point.module, point.call] = states.shape[-1]

        with visiting({"": point}, note), torch.no_grad():
            loaded.core(**loaded.stack.trial_inputs)
    return loaded.widths[point.module, point.call]


def _head_count(loaded: Pretrained, site: Site, linear: nn.Module, width: int) -> int:
    config = loaded.core.config.get_text_config()
    count = getattr(config, "num_attention_heads", None)
    owner = next(module for module in loaded.core.modules() if linear in module.children())
    # A hybrid model's other mixers end in a linear layer too, but split it in their own way.
    is_attention = not any(hasattr(owner, name) for name in ("conv1d", "time_decay"))
    if not isinstance(count, int) or width % count or not is_attention:
        raise InputError(
            f"foldviz cannot tell how the attention of {site.layer} splits into heads."
        )
    return count
