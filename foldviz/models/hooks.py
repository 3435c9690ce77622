"""Reading and replacing the states at named sites of any torch model, during its own forward pass.

Every hook is removed on the way out, so the model is left as it was.
"""

import threading
from annotationlib import Format
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from inspect import Parameter, signature
from itertools import count
from typing import Any

from torch import Tensor, nn

# Sees a site's name and its states, as (rows, *positions, units); may return a replacement.
type Visitor = Callable[[str, Tensor], Tensor | None]


class Side(StrEnum):
    """Where in a module's call the states lie."""

    INPUT = "input"  # its first argument
    OUTPUT = "output"
    FINAL_STATE = "final state"  # what a recurrent module returns beside its result


@dataclass(frozen=True)
class HookPoint:
    """A place in a model. `call` counts from 1, since one module may run several times.
    States that are flattened to (rows × tokens, units) get their rows from the input of `block`.
    A visitor sees them times `scale`, where the model goes on to multiply them by that. With
    `units`, it sees only those, as for one attention head."""

    module: nn.Module
    side: Side = Side.OUTPUT
    call: int = 1
    rows_axis: int = 0
    units_axis: int = -1
    block: nn.Module | None = None
    scale: float = 1.0
    units: range | None = None


@contextmanager
def visiting(sites: Mapping[str, HookPoint], visitor: Visitor) -> Iterator[None]:
    """Within this, one forward pass shows `visitor` each of the sites. Passes in other threads,
    such as the user's own beside a live view, are left alone."""
    with ExitStack() as hooks:
        for name, site in sites.items():
            entered: list[Tensor] = []
            if site.block is not None:
                entry = HookPoint(site.block, Side.INPUT)
                hooks.enter_context(_hook(name, entry, partial(_keep, entered), []))
            adapted = visitor
            if site.scale != 1:
                adapted = partial(_scaled, adapted, site.scale)
            if site.units is not None:
                adapted = partial(_narrowed, adapted, site.units)
            hooks.enter_context(_hook(name, site, adapted, entered))
        yield


def _scaled(visitor: Visitor, scale: float, name: str, states: Tensor) -> Tensor | None:
    changed = visitor(name, states * scale)
    return None if changed is None else changed / scale


def _narrowed(visitor: Visitor, units: range, name: str, states: Tensor) -> Tensor | None:
    changed = visitor(name, states[..., units.start : units.stop])
    return None if changed is None else states.slice_scatter(changed, -1, units.start, units.stop)


def _keep(seen: list[Tensor], _: str, states: Tensor) -> None:
    seen.append(states)


def forward_parameters(module: nn.Module) -> Mapping[str, Parameter]:
    """Their annotations are not evaluated: they may name what only a type checker imports."""
    return signature(module.forward, annotation_format=Format.STRING).parameters


def first_tensor(parts: Any) -> Any:
    """The first tensor in a batch or in a module's result, or None."""
    listed = list(parts.values()) if isinstance(parts, Mapping) else parts
    if isinstance(listed, list | tuple):
        return next((part for part in listed if isinstance(part, Tensor)), None)
    return parts if isinstance(parts, Tensor) else None


def _hook(name: str, site: HookPoint, visitor: Visitor, entered: list[Tensor]) -> Any:
    thread = threading.get_ident()
    calls = count(1)
    axes = (site.rows_axis, site.units_axis)

    def visit(parts: Any) -> Any:
        if threading.get_ident() != thread:
            return parts
        states = first_tensor(parts)
        if next(calls) != site.call or states is None or states.ndim < 2:
            return parts
        if site.side == Side.FINAL_STATE:  # (layers, rows, units)
            changed = visitor(name, states.transpose(0, 1).flatten(1))
            if changed is not None:
                changed = changed.unflatten(1, (len(states), -1)).transpose(0, 1).contiguous()
        elif entered:
            changed = visitor(name, states.unflatten(0, (len(entered[0]), -1)))
            changed = None if changed is None else changed.flatten(0, 1)
        elif (changed := visitor(name, states.movedim(axes, (0, -1)))) is not None:
            changed = changed.movedim((0, -1), axes)
        return parts if changed is None else _replaced(parts, states, changed)

    if site.side == Side.INPUT:
        return site.module.register_forward_pre_hook(
            lambda _, args, named: (visit(args), named) if args else (args, visit(named)),
            with_kwargs=True,
        )
    if site.side == Side.FINAL_STATE:
        return site.module.register_forward_hook(lambda _, __, out: (out[0], visit(out[1])))
    return site.module.register_forward_hook(lambda _, __, out: visit(out))


def _replaced(parts: Any, old: Tensor, new: Tensor) -> Any:
    if isinstance(parts, Tensor):
        return new
    if isinstance(parts, dict):
        return type(parts)({key: new if part is old else part for key, part in parts.items()})
    changed = [new if part is old else part for part in parts]
    return parts._make(changed) if hasattr(parts, "_make") else type(parts)(changed)


@contextmanager
def replacing_forward(module: nn.Module, forward: Callable[..., Any]) -> Iterator[None]:
    """Within this, the module runs `forward`. Accelerate sets a forward on each module that it
    places on a device, so any such one is put back afterwards."""
    earlier = vars(module).get("forward")
    # Not by setattr, which TransformerLens's wrappers pass on to the module inside them.
    vars(module)["forward"] = forward
    try:
        yield
    finally:
        del vars(module)["forward"]
        if earlier:
            vars(module)["forward"] = earlier
