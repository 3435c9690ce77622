"""One row with its labels, outputs and neighbours; or what sets a group of rows apart."""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np

from foldviz.core.errors import InputError
from foldviz.core.results import Result
from foldviz.core.values import Array
from foldviz.core.variables.binary import Binary
from foldviz.core.variables.numeric import Numeric
from foldviz.core.variables.variable import Variable
from foldviz.io.splits import subsample
from foldviz.questions.axes import nearest_to, typed
from foldviz.questions.base_study import BaseStudy, variable
from foldviz.questions.store import recent

NEIGHBOURS = 10  # what the inspector lists without scrolling
_MOST_TRAITS = 8  # likewise
_MOST_OUTPUTS = 12  # likewise; a model with more shows its largest
_MOST_ROWS = 3000  # on each side, since their words are counted while the user waits
_LEAST_Z = 4.2  # standard errors: many labels and words are tried, so one must stand far out
_LEAST_GAP = 0.15  # in the share of rows, since many rows make even a trifle significant
_WORD = re.compile(r"\w+")


@dataclass(frozen=True)
class Neighbour:
    """`distance` is Euclidean, in the whole layer."""

    row: int
    distance: float
    text: str


@dataclass(frozen=True)
class Trait:
    """A share of the rows, or if it `is_median`, a number's median, in the group and outside it.
    `gap` is the difference in share, or for a number in rank, from 0 to 1."""

    name: str
    inside: float
    outside: float
    gap: float
    is_median: bool = False

    @property
    def figures(self) -> tuple[str, str]:
        form = "z.5g" if self.is_median else ".0%"
        return format(self.inside, form), format(self.outside, form)


@dataclass(frozen=True)
class Inspection(Result):
    """A group of rows has only `traits`; one row or text has all the rest."""

    count: int
    text: str = ""
    labels: dict[str, str] = field(default_factory=dict)
    outputs: dict[str, float] = field(default_factory=dict)
    neighbours: tuple[Neighbour, ...] = ()
    traits: tuple[Trait, ...] = ()


@recent(costly=lambda study, layer, **_: len(study.rows) * study.description.layers[layer] > 1e7)
def inspect_row(study: BaseStudy, layer: str, row: int | str) -> Inspection:
    """`row` may be a new text instead."""
    found = zip(
        *(one.tolist() for one in nearest_to(study, layer, row, NEIGHBOURS + 1)), strict=True
    )
    near = [Neighbour(at, far, row_in_words(study, at)) for at, far in found if at != row]
    if isinstance(row, str):
        network = typed(study, row)  # for a table of embeddings, only this one has outputs
        text = row
        labels = {}
        outputs = network.outputs()[0]
    else:
        network = study.network
        text = "" if study.rows.texts is None else study.rows.texts[row]
        labels = labels_of(study, row)
        outputs = network.outputs()[row]
    largest = np.sort(np.argsort(-outputs)[:_MOST_OUTPUTS])
    named = {network.description.outputs[at]: float(outputs[at]) for at in largest}
    return Inspection(1, text, labels, named, tuple(near[:NEIGHBOURS]))


def labels_of(study: BaseStudy, row: int) -> dict[str, str]:
    columns = study.rows.columns
    cells = {
        name: column[row] for name, column in columns.items() if name != study.rows.text_column
    }
    return {
        name: cell if isinstance(cell, str) else f"{cell:.8g}"
        for name, cell in cells.items()
        if cell == cell and cell != ""
    }


def row_in_words(study: BaseStudy, row: int) -> str:
    """Its text, or else its labels."""
    if study.rows.texts is not None:
        return study.rows.texts[row]
    return ", ".join(f"{name} {cell}" for name, cell in labels_of(study, row).items())


def inspect_group(study: BaseStudy, rows: Sequence[int]) -> Inspection:
    member = np.zeros(len(study.rows), bool)
    member[study.rows.checked(rows)] = True
    inside, outside = (subsample(np.flatnonzero(side), _MOST_ROWS) for side in (member, ~member))
    traits: list[Trait] = []
    for name, column in study.rows.columns.items() if len(outside) else ():
        if name == study.rows.text_column:
            words = (
                [set(_WORD.findall(text.casefold())) for text in column[one]]
                for one in (inside, outside)
            )
            traits += _commoner("the word “{}”".format, *words)[:3]
            continue
        with suppress(InputError):  # it has no values
            traits += _traits_of(variable(study, name), inside, outside)[:2]
    return Inspection(
        int(member.sum()), traits=tuple(sorted(traits, key=lambda one: -one.gap)[:_MOST_TRAITS])
    )


def _traits_of(shown: Variable, *sides: Array) -> list[Trait]:
    ours, theirs = (shown.values[side][shown.known[side]] for side in sides)
    if not len(ours) or not len(theirs):
        return []
    if not isinstance(shown, Numeric):
        prefix = (
            ""
            if isinstance(shown, Binary) and shown.name in shown.class_names
            else f"{shown.name}: "
        )
        cells = ([{one} for one in side.tolist()] for side in (ours, theirs))
        return _commoner(lambda value: prefix + shown.spelt(value), *cells)
    theirs = np.sort(theirs)
    below = sum(np.searchsorted(theirs, ours, side).mean() for side in ("left", "right")) / len(
        theirs
    )
    gap = abs(below - 1)
    error = np.sqrt((1 / len(ours) + 1 / len(theirs)) / 3)
    trait = Trait(
        f"{shown.name}, median", float(np.median(ours)), float(np.median(theirs)), gap, True
    )
    return [trait] if gap > max(_LEAST_GAP, _LEAST_Z * error) else []


def _commoner(
    named: Callable[[Any], str], ours: list[set[Any]], theirs: list[set[Any]]
) -> list[Trait]:
    """What more of our rows hold than theirs, the widest gap first."""
    inside, outside = (Counter(chain.from_iterable(side)) for side in (ours, theirs))
    traits = []
    for item, count in inside.items():
        share = count / len(ours)
        other = outside[item] / len(theirs)
        # The likelihood ratio, which unlike the normal approximation holds for rare items.
        usual = (count + outside[item]) / (len(ours) + len(theirs))
        if share - other > _LEAST_GAP:
            sides = ((len(ours), share), (len(theirs), other))
            ratio = sum(size * _divergence(own, usual) for size, own in sides)
            if 2 * ratio > _LEAST_Z**2:
                traits.append(Trait(named(item), share, other, share - other))
    return sorted(traits, key=lambda one: (-one.gap, one.name))


def _divergence(share: float, usual: float) -> float:
    return sum(p * math.log(p / q) for p, q in ((share, usual), (1 - share, 1 - usual)) if p)


def group_sentence(found: Inspection) -> str:
    if found.traits:
        return f"What sets these {found.count:,} rows apart from the rest:"
    return f"No label or word sets these {found.count:,} rows apart from the rest."
