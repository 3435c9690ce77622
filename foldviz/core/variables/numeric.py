"""A number, and a pair of numbers such as latitude and longitude."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from foldviz.core import palette
from foldviz.core.quantities.amounts import PLAIN
from foldviz.core.scoring.metrics import R_SQUARED
from foldviz.core.values import Array, value
from foldviz.core.variables.colouring import Colouring, Legend, by_ramp
from foldviz.core.variables.variable import Feature, Variable

_NEARLY_WHOLE = 0.9  # of the range; to cut off less would only hide its true ends
_CORNERS = ("#27408f", "#d5451b", "#12a89d", "#f2d01f")


@value("numeric")
class Numeric(Feature):
    kind = "numeric"
    metric = R_SQUARED

    def encoding(self, values: Array) -> Array:
        """Standardised."""
        centre = np.nanmean(self.values)
        spread = np.nanstd(self.values)
        return ((values - centre) / (spread or 1)).astype(np.float32)[:, None]

    def spelt(self, value: Any) -> str:
        return self.unit.spelt(float(value))

    def colouring(self, rows: Array, limits: tuple[float, float] | None = None) -> Colouring:
        limits = limits or self.usual_range
        return by_ramp(self.name, self.values[rows], palette.SEQUENTIAL, limits, self.unit)

    def assumptions(self) -> list[str]:
        return [f"{self.name} is taken as a number, and scored by R²."]

    @cached_property
    def usual_range(self) -> tuple[float, float]:
        """From the least value to the greatest, unless a few far-off ones would stretch it."""
        least, low, high, most = np.nanquantile(self.values, [0, 0.01, 0.99, 1]).tolist()
        return (least, most) if high - low > _NEARLY_WHOLE * (most - least) else (low, high)

    @property
    def class_names(self) -> tuple[str, str]:
        return f"low {self.name}", f"high {self.name}"

    @property
    def exported_name(self) -> str:
        return self.name if self.unit == PLAIN else f"{self.name} ({self.unit.description})"


@dataclass(frozen=True)
class Pair(Variable):
    """`values` is (rows, 2)."""

    kind = "pair"
    parts: tuple[Numeric, Numeric]

    @classmethod
    def of(cls, first: Numeric, second: Numeric) -> Pair:
        values = np.column_stack([first.values, second.values])
        return cls(f"{first.name},{second.name}", values, (first, second))

    @property
    def numbers(self) -> tuple[Variable, ...]:
        return self.parts

    def encoding(self, values: Array) -> Array:
        return np.hstack(
            [part.encoding(column) for part, column in zip(self.parts, values.T, strict=True)]
        )

    def features(self) -> tuple[Feature, ...]:
        return self.parts

    def spelt(self, value: Any) -> str:
        return ", ".join(part.spelt(number) for part, number in zip(self.parts, value, strict=True))

    def colouring(self, rows: Array, limits: tuple[float, float] | None = None) -> Colouring:
        """Blended between four corners."""
        u, v = (
            np.nan_to_num(np.interp(part.values[rows], part.usual_range, (0, 1)))
            for part in self.parts
        )
        weights = np.column_stack([(1 - u) * (1 - v), u * (1 - v), (1 - u) * v, u * v])
        known = self.known[rows]
        grey = palette.rgb((palette.GREY,))
        colours = np.where(known[:, None], weights @ palette.rgb(_CORNERS), grey).astype(np.uint8)
        first, second = (part.class_names for part in self.parts)
        names = (palette.shortened(f"{across}, {down}") for down in second for across in first)
        legend = Legend(palette.shortened(self.name), tuple(zip(names, _CORNERS, strict=True)))
        return Colouring(colours, np.where(known, weights.argmax(1), -1), legend)
