"""A variable that comes round again: a month, an hour, an angle."""

from dataclasses import dataclass

import numpy as np

from foldviz.core import palette
from foldviz.core.values import Array
from foldviz.core.variables.categorical import Ordered
from foldviz.core.variables.colouring import Colouring, by_ramp
from foldviz.core.variables.numeric import Numeric
from foldviz.core.variables.variable import Feature

MOST_NAMED = 20  # values; with more, a cosine and a sine replace a probe and a colour for each


@dataclass(frozen=True)
class Cyclic(Ordered):
    """Its values lie within one `period` of the first."""

    kind = "cyclic"
    period: float

    @property
    def cycle(self) -> float:
        return self.period

    def encoding(self, values: Array) -> Array:
        """The cosine and the sine."""
        angles = 2 * np.pi * values / self.period
        return np.column_stack([np.cos(angles), np.sin(angles)]).astype(np.float32)

    def features(self) -> tuple[Feature, ...]:
        if len(self.levels) <= MOST_NAMED:
            return super().features()
        waves = zip(("cos", "sin"), self.encoding(self.values).T.astype(float), strict=True)
        return tuple(Numeric(f"{name} {self.name}", wave, self.name) for name, wave in waves)

    def colouring(self, rows: Array, limits: tuple[float, float] | None = None) -> Colouring:
        if len(self.levels) <= MOST_NAMED:
            return super().colouring(rows)
        whole = (self.places[0], self.places[0] + self.period)
        return by_ramp(self.name, self.values[rows], palette.CYCLIC, whole, self.unit)

    def assumptions(self) -> list[str]:
        return [f"{self.name} is taken as cyclic, with period {self.period:.6g}."]

    def class_colours(self) -> tuple[str, ...]:
        wheel = palette.ramp_colours(palette.CYCLIC, 361)
        degrees = 360 * (self.places - self.places[0]) / self.period
        return palette.hexes(wheel[degrees.astype(int)])
