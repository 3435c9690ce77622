"""Colours for rows, and the legend that explains them."""

from dataclasses import dataclass

import numpy as np

from foldviz import palette
from foldviz.values import Array

_RAMP_STEPS = 64
_MOST_ENTRIES = 12


@dataclass(frozen=True)
class Legend:
    """Named colours, or a `ramp` of colours between two `limits`."""

    title: str
    entries: tuple[tuple[str, str], ...] = ()
    ramp: tuple[str, ...] = ()
    limits: tuple[float, float] | None = None


@dataclass(frozen=True)
class Colouring:
    colours: Array
    classes: Array
    legend: Legend


def by_class(
    title: str, codes: Array, names: tuple[str, ...], colours: tuple[str, ...]
) -> Colouring:
    counts = np.bincount(codes + 1, minlength=len(names) + 1)
    listed = np.sort(np.argsort(-counts[1:], kind="stable")[:_MOST_ENTRIES])
    entries = [
        (f"{palette.shortened(names[at])} ({counts[at + 1]:,})", colours[at]) for at in listed
    ]
    if len(names) > len(listed):
        entries.append((f"and {len(names) - len(listed):,} more", ""))
    unlabelled = "#6b7077" if palette.GREY in colours else palette.GREY
    if counts[0]:
        entries.append((f"no label ({counts[0]:,})", unlabelled))
    table = palette.rgb((*colours, unlabelled))
    return Colouring(
        table.take(codes, axis=0), codes, Legend(palette.shortened(title), tuple(entries))
    )


def by_ramp(
    title: str, numbers: Array, ramp: tuple[str, ...], limits: tuple[float, float]
) -> Colouring:
    low, high = map(float, limits)
    steps = np.clip((numbers - low) / (high - low or 1) * _RAMP_STEPS, 0, _RAMP_STEPS - 1)
    codes = np.nan_to_num(steps, nan=-1).astype(int)
    table = np.vstack([palette.ramp_colours(ramp, _RAMP_STEPS), palette.rgb((palette.GREY,))])
    return Colouring(
        table.take(codes, axis=0),
        codes // 8,
        Legend(palette.shortened(title), (), ramp, (low, high)),
    )
