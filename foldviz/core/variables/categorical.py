"""Variables with named classes: in no order, or in one."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from foldviz.core import palette
from foldviz.core.values import Array
from foldviz.core.variables.binary import Binary, indicator
from foldviz.core.variables.colouring import Colouring, by_class
from foldviz.core.variables.variable import Feature, Variable


@dataclass(frozen=True)
class Categorical(Variable):
    """The class named `levels[i]` has the value `places[i]`; the places rise."""

    kind = "categorical"
    levels: tuple[str, ...]
    places: Array

    @cached_property
    def codes(self) -> Array:
        """Each row's index among the levels, or −1."""
        return np.where(self.known, np.searchsorted(self.places, self.values), -1)

    @property
    def is_ordered(self) -> bool:
        return False

    def encoding(self, values: Array) -> Array:
        """One column a class."""
        return (values[:, None] == self.places).astype(np.float32)

    def features(self) -> tuple[Feature, ...]:
        return tuple(
            Binary(
                f"{self.name}={level}", indicator(self.codes, at), self.name, level, f"not {level}"
            )
            for at, level in enumerate(self.levels)
        )

    def spelt(self, value: Any) -> str:
        matching = np.flatnonzero(self.places == value)
        return self.levels[matching[0]] if len(matching) else self.unit.spelt(float(value))

    def colouring(self, rows: Array, limits: tuple[float, float] | None = None) -> Colouring:
        return by_class(self.name, self.codes[rows], self.levels, self.class_colours())

    def class_colours(self) -> tuple[str, ...]:
        return palette.categories(len(self.levels))


@dataclass(frozen=True)
class Ordered(Categorical):
    kind = "ordered"

    @property
    def is_ordered(self) -> bool:
        return True

    def assumptions(self) -> list[str]:
        said = f"{self.name}: -1 counts as a class. If it means no label, leave it empty."
        return [said] if self.levels[:3] == ("-1", "0", "1") else []

    def class_colours(self) -> tuple[str, ...]:
        return palette.hexes(palette.ramp_colours(palette.SEQUENTIAL, len(self.levels)))
