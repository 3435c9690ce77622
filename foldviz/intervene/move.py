"""What τ does to a layer's rows. A patch and a steer differ in this, and in nothing else."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Self

import numpy as np

from foldviz.core.values import Array
from foldviz.intervene.point import PatchPoint

type Setting = Sequence[float]


class TauScale(ABC):
    """The values that τ can take, and how they are written. It is one number, or two for a pair."""

    @property
    @abstractmethod
    def unit(self) -> str: ...

    @property
    @abstractmethod
    def limits(self) -> tuple[Array, Array]:
        """How far a control reaches."""

    @property
    @abstractmethod
    def step(self) -> float:
        """Between two stops of a control."""

    @property
    def is_loop(self) -> bool:
        return False

    @property
    def is_discrete(self) -> bool:
        """Whether nothing lies between its stops."""
        return False

    @abstractmethod
    def stops(self, about: int) -> Array:
        """Values to sweep over; `about` so many at most."""

    @abstractmethod
    def spelt(self, setting: Setting) -> str: ...

    @abstractmethod
    def parsed(self, given: object) -> tuple[float, ...]:
        """A setting as a user gives it."""

    def chosen_stops(self, given: Sequence[object]) -> tuple[float, ...]:
        """Values to sweep over, as a user gives them."""
        return tuple(self.parsed(stop)[0] for stop in given)


class Move(ABC):
    """It is bound to the rows of one network: a study's, or the one of a typed text."""

    @property
    @abstractmethod
    def tau(self) -> TauScale: ...

    @abstractmethod
    def changes(self, rows: Array, settings: Sequence[Setting]) -> Array:
        """(settings, rows, units), in a new array."""

    @abstractmethod
    def seen_in(self, read: Array) -> Self:
        """With its changes in a few coordinates, which is all that moving a picture needs."""

    @abstractmethod
    def controls(self, count: int) -> list[Self]:
        """Moves as large as this one, in random directions."""

    @abstractmethod
    def data_range(self) -> tuple[float, float]:
        """The values of τ that real rows have."""

    @abstractmethod
    def on_data(self, rows: Array, settings: Sequence[Setting]) -> Array:
        """For each setting, the share of the rows that land where real rows lie."""

    def outputs(self, point: PatchPoint, rows: Array, settings: Sequence[Setting]) -> Array:
        """(settings, rows, outputs)."""

        def run(block: Array) -> Array:
            def edit(x: Array) -> Array:
                changes = self.changes(block, settings)
                return np.add(changes, x, out=changes)

            return point.network.resume(point.layer, block, edit)

        return np.concatenate([run(block) for block in point.blocks(rows)], axis=1)
