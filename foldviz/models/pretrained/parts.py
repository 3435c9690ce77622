"""Where attention and the MLP give what they add to a block's stream of states.

Names only suggest a place. It is taken once a trial shows that the stream grows by what is there.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import chain, count
from typing import Any

import torch
from torch import Tensor, nn
from transformers.pytorch_utils import Conv1D

from foldviz.models.hooks import HookPoint, first_tensor
from foldviz.models.pretrained.model import Pretrained
from foldviz.models.pretrained.observation import PARTS
from foldviz.models.pretrained.sums import Step, added_scales

_ATTENTION = re.compile(r"(?i)(?!.*(cross|norm))(.*attn|.*attention)")
_MLP = re.compile(r"(?i)(?!.*norm).*(mlp|ffn|feed_?forward|moe|layerff)")


@dataclass(frozen=True)
class _Call:
    """The `number`th call of a module: what it took, and what it gave."""

    module: nn.Module
    number: int
    taken: Step | None
    given: Step


def block_parts(loaded: Pretrained, is_checked: bool) -> list[dict[str, HookPoint]]:
    """For each block, the sites of the parts that it has."""
    if is_checked not in loaded.parts:
        calls = _trial_calls(loaded)
        rows_axis = list(loaded.stack.sites.values())[-1].rows_axis
        loaded.parts[is_checked] = [
            _parts_of(block, calls, rows_axis, is_checked) for block in loaded.stack.blocks
        ]
    return loaded.parts[is_checked]


def last_linear_layers(loaded: Pretrained) -> list[dict[str, HookPoint]]:
    """For each block, the linear layer in which each part ends, if it ends in one."""
    if not loaded.last_linears:
        calls = _trial_calls(loaded)
        rows_axis = list(loaded.stack.sites.values())[-1].rows_axis
        for block in loaded.stack.blocks:
            whole = next(call for call in calls if call.module is block)
            steps = zip(PARTS, _named_steps(block, *_named_modules(block)), strict=True)
            last = {
                part: _point(call, block, rows_axis)
                for part, modules in steps
                for call in calls
                if call.module in modules
                and _is_linear(call.module)
                and call.given.is_like(whole.given)
            }
            loaded.last_linears.append(last)
    return loaded.last_linears


def _is_linear(module: nn.Module) -> bool:
    inner = getattr(module, "base_layer", module)
    return isinstance(inner, nn.Linear | Conv1D)


def _point(call: _Call, block: nn.Module, rows_axis: int) -> HookPoint:
    is_flat = call.given.states.ndim == 2
    return HookPoint(
        call.module, call=call.number, rows_axis=rows_axis, block=block if is_flat else None
    )


def _trial_calls(loaded: Pretrained) -> list[_Call]:
    """Every call of a module within the blocks during a trial, in the order in which they end."""
    calls: list[_Call] = []
    counts = Counter[nn.Module]()
    entered: list[Step | None] = []
    clock = count()

    def step(parts: Any) -> Step | None:
        states = first_tensor(parts)
        is_states = isinstance(states, Tensor) and states.is_floating_point() and states.ndim > 1
        return Step(next(clock), states.clone()) if is_states else None  # it may change in place

    def enter(_: nn.Module, args: Any, named: Any) -> None:
        entered.append(step(args or named))

    def leave(module: nn.Module, _: Any, result: Any) -> None:
        counts[module] += 1
        taken = entered.pop()
        if given := step(result):
            calls.append(_Call(module, counts[module], taken, given))

    with ExitStack() as hooks, torch.no_grad():
        for module in loaded.stack.blocks.modules():
            hooks.enter_context(module.register_forward_pre_hook(enter, with_kwargs=True))
            hooks.enter_context(module.register_forward_hook(leave))
        loaded.core(**loaded.stack.trial_inputs)
    return calls


def _parts_of(
    block: nn.Module, every_call: list[_Call], rows_axis: int, is_checked: bool
) -> dict[str, HookPoint]:
    whole = next(call for call in every_call if call.module is block)
    inside = set(block.modules())
    calls = [call for call in every_call if call.module in inside]
    like_the_stream = [call for call in calls if call.given.is_like(whole.given)]
    modules_named = _named_modules(block)
    named = {
        part: call
        for part, modules in zip(PARTS, _named_steps(block, *modules_named), strict=True)
        for call in like_the_stream  # the last call is the one that stays
        if call.module in modules
    }

    if not is_checked:
        return {part: _point(call, block, rows_axis) for part, call in named.items()}
    if whole.taken is None or not whole.taken.is_like(whole.given):
        return {}
    candidates = {part: _handed_on(call, like_the_stream) for part, call in named.items()}
    for part, module in zip(PARTS, modules_named, strict=True):
        for call in like_the_stream:  # a gate or a scale may come after its last step
            if call.module is module and part in candidates:
                candidates[part] += _handed_on(call, like_the_stream)
    taken = (call.taken for call in calls if call.taken and call.taken.is_like(whole.given))
    normed = (call.given for call in like_the_stream if _is_norm(call.module))
    steps = {part: [call.given for call in part_calls] for part, part_calls in candidates.items()}
    scales = added_scales(steps, [*taken, *normed, whole.given])
    return {
        part: replace(_point(candidates[part][at], block, rows_axis), scale=scale)
        for part, (at, scale) in scales.items()
    }


def _named_modules(block: nn.Module) -> tuple[nn.Module | None, nn.Module | None]:
    """Attention and the MLP, by their names."""
    named = [
        (f"{name.rpartition('.')[2]} {type(module).__name__}".split(), module)
        for name, module in block.named_modules()
        if name
    ]
    attention, mlp = (
        next((module for names, module in named if any(map(kind.fullmatch, names))), None)
        for kind in (_ATTENTION, _MLP)
    )
    return attention, mlp


def _named_steps(
    block: nn.Module, attention: nn.Module | None, mlp: nn.Module | None
) -> tuple[Collection[nn.Module], Collection[nn.Module]]:
    """A part may add the block's input and a norm itself, as in BERT, so its innermost steps are
    looked at first."""
    in_attention = set(_steps(attention)) if attention else set()
    if mlp is None:
        return in_attention, set(_steps(block)) - in_attention if attention else set()
    if re.search("(?i)moe|expert", " ".join(type(module).__name__ for module in mlp.modules())):
        return in_attention, {mlp}  # no one step gives the sum over experts
    return in_attention, set(_steps(mlp))


def _steps(module: nn.Module) -> Iterator[nn.Module]:
    """Its innermost modules but for norms; an adapted layer counts as one."""
    children = list(module.children())
    if children and not hasattr(module, "base_layer"):
        yield from chain.from_iterable(map(_steps, children))
    elif not _is_norm(module):
        yield module


def _is_norm(module: nn.Module) -> bool:
    return "norm" in type(module).__name__.casefold()


def _handed_on(first: _Call, calls: list[_Call]) -> list[_Call]:
    """The `first` call, and each norm or scale that its result then passes through, as in Gemma 2
    and DINOv2."""
    way = [first]
    for call in calls:
        last = way[-1].given
        if call.taken and call.taken.time > last.time and call.taken.equals(last):
            way.append(call)
    return way
