"""A transformer's stack of blocks, found by watching it run."""

import math
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor, nn

from foldviz.core.errors import InputError, cause_of
from foldviz.models.agreement import UNAFFECTED, agree
from foldviz.models.hooks import HookPoint, Side, first_tensor, visiting
from foldviz.models.pretrained.checkpoint import USE_A_MODULE
from foldviz.models.pretrained.settings_guard import SettingsGuard

_TRIAL_ROWS = 2  # the fewest that let a trial swap states between rows
_TRIAL_TOKENS = 7  # few, to be quick, and unlike the number of rows, to tell the axes apart


@dataclass(frozen=True)
class Stack:
    """`sites` are `embeddings`, `block0`, `block1`, …. A block's site is where its states enter
    the next, so that it includes whatever the model does in between.

    `result_size` is how many things a block returns, or 0 for a bare tensor. In a causal stack
    no token sees a later one. `trial` holds token ids, or images, to try the model on. If it
    `is_grid`, its states have a height and a width, and no class token.
    """

    blocks: Any
    sites: dict[str, HookPoint]
    result_size: int
    is_causal: bool
    trial: Tensor
    is_grid: bool = False

    @property
    def trial_inputs(self) -> dict[str, Tensor]:
        return {"pixel_values" if self.trial.is_floating_point() else "input_ids": self.trial}


def find_stack(title: str, core: Any, limit: int) -> Stack:
    trial = torch.arange(_TRIAL_ROWS * min(_TRIAL_TOKENS, limit), device=core.device)
    trial = (trial.reshape(_TRIAL_ROWS, -1) + 3) % core.config.get_text_config().vocab_size
    guard = SettingsGuard(core)
    blocks, result = _blocks_that_run(title, core, trial)
    guard.keep()
    shape = first_tensor(result).shape
    if len(shape) != 3 or _TRIAL_ROWS not in shape[:2]:
        raise InputError(
            f"The blocks of {title} do not give one vector for each token, but states of shape "
            f"{tuple(shape)}. {USE_A_MODULE}"
        )
    last = HookPoint(blocks[-1], rows_axis=shape.index(_TRIAL_ROWS))
    points = [*(replace(last, module=block, side=Side.INPUT) for block in blocks), last]
    names = ["embeddings", *(f"block{at}" for at in range(len(blocks)))]
    size = len(result) if isinstance(result, tuple | list) else 0
    sites = dict(zip(names, points, strict=True))
    return Stack(blocks, sites, size, _is_causal(core, last, trial), trial)


def _blocks_that_run(title: str, core: Any, trial: Tensor) -> tuple[Any, Any]:
    """The blocks, and what the first returns. A vision tower may have as many, but stays idle."""
    depth = getattr(core.config.get_text_config(), "num_hidden_layers", None)
    lists = [
        modules
        for modules in core.modules()
        if isinstance(modules, nn.ModuleList) and len(modules) == depth
    ]
    results: dict[nn.Module, list[Any]] = {modules[0]: [] for modules in lists}
    with ExitStack() as hooks, torch.no_grad():
        for block, seen in results.items():
            hooks.enter_context(
                block.register_forward_hook(lambda _, __, out, seen=seen: seen.append(out))
            )
        try:
            core(input_ids=trial)
        except Exception as error:
            raise InputError(
                f"{title} cannot be run on text alone ({cause_of(error)}). {USE_A_MODULE}"
            ) from error
    for blocks in lists:
        if len(results[blocks[0]]) == 1:
            return blocks, results[blocks[0]][0]
    raise InputError(f"{title} is not one stack of blocks. {USE_A_MODULE}")


def _is_causal(core: Any, last: HookPoint, trial: Tensor) -> bool:
    ids = trial[[0, 0]]
    seen = []
    ids[1, -1] = trial[1, -1]
    with visiting({"last": last}, lambda _, states: seen.append(states)), torch.no_grad():
        core(input_ids=ids)
    earlier = seen[0][:, : ids.shape[1] - 1]
    return agree(earlier[0], earlier[1], UNAFFECTED)


def find_image_stack(title: str, core: Any, trial: Tensor) -> Stack:
    """The largest list of modules that each run once: a transformer's blocks, or a convolutional
    network's stages."""
    lists = [
        modules
        for modules in core.modules()
        if isinstance(modules, nn.ModuleList) and len(modules) > 1
    ]
    results: dict[nn.Module, list[Any]] = {block: [] for modules in lists for block in modules}
    guard = SettingsGuard(core)
    with ExitStack() as hooks, torch.no_grad():
        for block, seen in results.items():
            hooks.enter_context(
                block.register_forward_hook(lambda _, __, out, seen=seen: seen.append(out))
            )
        core(pixel_values=trial)
    guard.keep()
    ran = [modules for modules in lists if all(len(results[block]) == 1 for block in modules)]
    if not ran:
        raise InputError(f"{title} is not one stack of blocks. {USE_A_MODULE}")
    blocks = max(ran, key=lambda modules: sum(weights.numel() for weights in modules.parameters()))
    (result,) = results[blocks[0]]
    if first_tensor(result) is None:
        raise InputError(f"The blocks of {title} do not return their states. {USE_A_MODULE}")
    shape = first_tensor(result).shape
    has_channels = len(shape) == 4 and not _has_units_last(shape, trial)
    last = HookPoint(blocks[-1], units_axis=1 if has_channels else -1)
    points = [*(replace(last, module=block, side=Side.INPUT) for block in blocks), last]
    names = [
        "embeddings",
        *(f"{'stage' if has_channels else 'block'}{at}" for at in range(len(blocks))),
    ]
    size = len(result) if isinstance(result, tuple | list) else 0
    return Stack(blocks, dict(zip(names, points, strict=True)), size, False, trial, len(shape) == 4)


def _has_units_last(shape: torch.Size, images: Tensor) -> bool:
    """(rows, height, width, units), as in SAM. Height and width keep the image's proportions."""
    proportion = images.shape[-2] / images.shape[-1]
    first, last = (abs(math.log(shape[at] / shape[at + 1] / proportion)) for at in (1, 2))
    return first < last
