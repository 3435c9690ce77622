"""Colours for rows, and the legend that explains them."""

from dataclasses import dataclass, replace

import numpy as np

from foldviz.core import palette
from foldviz.core.quantities.amounts import PLAIN
from foldviz.core.quantities.unit import Unit, rounded
from foldviz.core.values import Array

RAMP_STEPS = 64  # shades; enough for a ramp to look smooth
_MOST_ENTRIES = 12  # classes in a legend; it fits the months, and leaves room for the plot


@dataclass(frozen=True)
class Legend:
    """Named colours, or a `ramp` of colours between two `limits`. `codes` are the classes of
    the first few entries, and those that are `hidden` have no points in view."""

    title: str
    entries: tuple[tuple[str, str], ...] = ()
    ramp: tuple[str, ...] = ()
    limits: tuple[float, float] | None = None
    codes: tuple[int, ...] = ()
    hidden: tuple[int, ...] = ()
    limit_names: tuple[str, ...] = ()  # where they are not plain numbers

    def uncounted(self) -> Legend:
        counted = (
            (text.rpartition(" (")[0], colour) for text, colour in self.entries[: len(self.codes)]
        )
        return replace(self, entries=(*counted, *self.entries[len(self.codes) :]))

    @property
    def limit_texts(self) -> list[str]:
        low, high = self.limits or (0, 0)
        return [*self.limit_names] or [palette.number_text(end, high - low) for end in (low, high)]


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
    texts = palette.told_apart([names[at] for at in listed])
    entries = [
        (f"{text} ({counts[at + 1]:,})", colours[at])
        for text, at in zip(texts, listed, strict=True)
    ]
    unlabelled = "#6b7077" if palette.GREY in colours else palette.GREY
    if counts[0]:
        entries.append((f"no label ({counts[0]:,})", unlabelled))
    entry_codes = (*listed.tolist(), -1)[: len(entries)]
    if len(names) > len(listed):
        entries.append((f"and {len(names) - len(listed):,} more", ""))
    legend = Legend(palette.shortened(title), tuple(entries), codes=entry_codes)
    return Colouring(palette.rgb((*colours, unlabelled)).take(codes, axis=0), codes, legend)


def by_ramp(
    title: str,
    numbers: Array,
    ramp: tuple[str, ...],
    limits: tuple[float, float],
    unit: Unit = PLAIN,
) -> Colouring:
    low, high = map(float, limits)
    steps = np.clip((numbers - low) / (high - low or 1) * RAMP_STEPS, 0, RAMP_STEPS - 1)
    codes = np.nan_to_num(steps, nan=-1).astype(int)
    table = np.vstack([palette.ramp_colours(ramp, RAMP_STEPS), palette.rgb((palette.GREY,))])
    names: tuple[str, ...] = ()
    if unit != PLAIN:
        names = tuple(unit.spelt(rounded(end, high - low)) for end in (low, high))
    legend = Legend(palette.shortened(title), (), ramp, (low, high), limit_names=names)
    return Colouring(table.take(codes, axis=0), codes // 8, legend)
