"""How a layer differs between one value of a variable and another."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from foldviz.core.errors import InputError, unknown
from foldviz.core.intervention import CURVE, STRAIGHT
from foldviz.core.values import Array

PATHS = (CURVE, STRAIGHT)


@dataclass(frozen=True)
class Steering(ABC):
    """`slope` (1 or 2, units) is the best straight line from the values to the layer."""

    slope: Array

    @property
    def width(self) -> int:
        return self.slope.shape[1]

    def changes(
        self,
        rows: Array,
        own: Array,
        targets: Array,
        path: str = CURVE,
        periods: Sequence[float] = (),
    ) -> Array:
        """(rows, units): what takes those rows from their `own` values to the `targets`. With
        `periods`, only along the circles that have them."""
        if path not in PATHS:
            raise unknown("path", path, PATHS)
        if periods and (path == STRAIGHT or own.ndim > 1):
            raise InputError("Frequencies belong to a curve or a loop, not to a line or a sheet.")
        if path == STRAIGHT:
            change = (targets - own).reshape(len(own), -1) @ self.slope
        elif periods:
            change = self.round_circles(own, targets, periods)
        else:
            change = self.along_shape(rows, own, targets)
        return change.astype(np.float32)

    @abstractmethod
    def along_shape(self, rows: Array, own: Array, targets: Array) -> Array: ...

    def round_circles(self, own: Array, targets: Array, periods: Sequence[float]) -> Array:
        raise InputError("Frequencies belong to a curve or a loop, and this shape is neither.")

    @abstractmethod
    def seen_in(self, read: Array) -> Self:
        """In the coordinates that `read` (units, any) gives."""

    @abstractmethod
    def nearest(self, x: Array) -> Array:
        """The value that each row seems to have."""

    @abstractmethod
    def remainder(self, x: Array, own: Array) -> Array:
        """The rows, less what the variable accounts for."""

    def for_new_rows(self, x: Array) -> Self:
        """For rows that are not the study's own."""
        return self

    def smooth_part(self) -> Self | None:
        """Without each value's own offset, if it has those beside a curve."""
        return None

    def lookup_luck(self, rank: float) -> float:
        """The share of a steer's effect that its smooth part could get by luck, if the model gave
        each value an arbitrary answer in `rank` dimensions."""
        return 0.0

    def widest_axes(self, most: int) -> Array:
        """(units, axes): those along which its points vary most, if it has more than a few."""
        return np.zeros((self.width, 0))
