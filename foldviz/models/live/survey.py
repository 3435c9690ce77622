"""Learning how a live module lays out its states, by running it on two rows and on three.

The axis that grows from two to three holds the rows, whatever else happens to be as long.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from foldviz.core.errors import InputError, unknown
from foldviz.models.agreement import UNAFFECTED, agree
from foldviz.models.hooks import HookPoint, Side, first_tensor, visiting
from foldviz.models.live.axes import Units, find_units
from foldviz.models.live.feeds import Batch, each_tensor, some_rows
from foldviz.models.live.parts import chosen_parts
from foldviz.models.live.running import call, on_device, padding_mask, token_ids


@dataclass(frozen=True)
class Survey:
    """`left_out` names watched submodules that give no states for each row. In a causal model no
    token sees a later one. `outputs_axis` holds the units of any outputs with positions."""

    sites: dict[str, HookPoint]
    left_out: list[str]
    is_causal: bool
    outputs_axis: int


@dataclass(frozen=True)
class _Sighting:
    module: nn.Module
    call: int
    shape: torch.Size
    units: Units | None


def survey(
    model: nn.Module, batch: Batch, names: Sequence[str] | None, units: Mapping[str, int]
) -> Survey:
    """`units` gives the axis of the units for any layer where the user has named it."""
    watched = chosen_parts(model, names)
    two, _ = _sightings(model, watched, first_rows(batch, 2))
    three, last = _sightings(model, watched, first_rows(batch, 3))
    sites = {}
    left_out = []
    if isinstance(batch, Tensor) and batch.is_floating_point() and batch.ndim == 2:
        sites["input"] = HookPoint(model, Side.INPUT)
    for name, seen in three.items():
        rows_axis = _rows_axis(two[name].shape, seen.shape) if name in two else None
        if rows_axis is None:
            left_out.append(name)
            continue
        units_axis = units.get(name, _units_axis(seen, rows_axis))
        if units_axis is None or units_axis % len(seen.shape) == rows_axis:
            shape = ", ".join(
                "rows" if at == rows_axis else str(n) for at, n in enumerate(seen.shape)
            )
            raise InputError(
                f"{name} gives states of shape ({shape}), and it is unclear which axis holds its "
                f'units. Say so, as in units={{"{name}": -1}}, or choose other layers=.'
            )
        sites[name] = HookPoint(
            seen.module, call=seen.call, rows_axis=rows_axis, units_axis=units_axis
        )
        if isinstance(seen.module, nn.RNNBase):  # what follows often reads the final state alone
            sites[f"{name}.state"] = HookPoint(seen.module, Side.FINAL_STATE, seen.call)
    for name in set(units) - set(sites):
        raise unknown("layer", name, sites)
    for name in set(names or ()) - set(sites):
        raise InputError(f"{name} never gives a tensor of numbers with an axis of rows.")
    return Survey(sites, left_out, _is_causal(model, batch), last.axis if last else -1)


def first_rows(batch: Batch, count: int) -> Batch:
    return some_rows(batch, torch.arange(count) % len(first_tensor(batch)))


def _sightings(
    model: nn.Module, watched: Mapping[nn.Module, str], batch: Batch
) -> tuple[dict[str, _Sighting], Units | None]:
    """Each call of a watched module, and the last units that were seen anywhere."""
    seen: dict[str, _Sighting] = {}
    calls: Counter[nn.Module] = Counter()
    latest: Units | None = None

    def look(module: nn.Module, _: Any, result: Any) -> None:
        nonlocal latest
        calls[module] += 1
        states = first_tensor(result)
        if states is None or not states.is_floating_point():
            return
        units = find_units(module, states, latest) if states.ndim > 2 else None
        latest = units or latest
        if module in watched:
            name = watched[module] + (f"#{calls[module]}" if calls[module] > 1 else "")
            seen[name] = _Sighting(module, calls[module], states.shape, units)

    with ExitStack() as hooks, torch.no_grad():
        for module in model.modules():
            hooks.enter_context(module.register_forward_hook(look))
        call(model, on_device(model, batch))
    return seen, latest


def _rows_axis(two: torch.Size, three: torch.Size) -> int | None:
    if len(two) != len(three) or len(two) < 2:
        return None
    grown = [at for at, sizes in enumerate(zip(two, three, strict=True)) if sizes[0] != sizes[1]]
    return grown[0] if len(grown) == 1 and (two[grown[0]], three[grown[0]]) == (2, 3) else None


def _units_axis(seen: _Sighting, rows_axis: int) -> int | None:
    others = [at for at in range(len(seen.shape)) if at != rows_axis]
    longer = [at for at in others if seen.shape[at] > 1]
    if len(others) == 1 or (seen.units is None and len(longer) == 1):
        return (longer or others)[0]
    if rows_axis == 1:  # time first, as in a recurrent layer
        return -1
    return seen.units.axis if seen.units else None


def _is_causal(model: nn.Module, batch: Batch) -> bool:
    """Whether it takes tokens, and changing the later ones leaves the states of the first alone,
    in a layer where changing the first reaches the rest."""
    batch = each_tensor(first_rows(batch, 1), lambda part: part.repeat_interleave(3, 0))
    ids = token_ids(batch)
    if ids is None or ids.shape[1] < 2 or len(ids.unique()) < 2:
        return False
    if padding := padding_mask(model, batch):
        mask, real = padding
        mask.fill_(mask[real][0])
    others = torch.where(ids[0] == ids.max(), ids.min(), ids.max())
    # Row 0 stays as it is, row 1 differs in all but its first token, and row 2 in that alone.
    ids[1, 1:] = others[1:]
    ids[2, 0] = others[0]
    looks_back = []
    looks_ahead = []

    def compare(_: str, states: Tensor) -> None:
        if states.ndim == 3 and states.is_floating_point() and states.shape[:2] == ids.shape:
            looks_ahead.append(not agree(states[1, 0], states[0, 0]))
            looks_back.append(not agree(states[2, 1:], states[0, 1:], UNAFFECTED))

    sites = {name: HookPoint(module) for name, module in model.named_modules()}
    with visiting(sites, compare), torch.no_grad():
        call(model, on_device(model, batch))
    return any(looks_back) and not any(looks_ahead)
