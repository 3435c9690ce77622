"""A patch: τ overwrites a feature's coordinates in its subspace."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from foldviz.core.errors import InputError, unknown
from foldviz.core.intervention import ANGLE, AXIS, MAGNITUDE, POINT, RADIUS, RAW, STEERS
from foldviz.core.quantities.numbers import read_number
from foldviz.core.values import Array
from foldviz.intervene.controls import random_writes
from foldviz.intervene.move import Move, Setting, TauScale
from foldviz.numerics.frames import Subspace, project
from foldviz.numerics.probes.distances import distances

_STOPS_PER_UNIT = 50  # of τ on the slider: fine enough for a drag to look smooth
_MOST_LANDMARKS = 1000  # real rows that stand for the data; each patched row is compared with all
_ROWS_TO_PLACE = 100  # enough to tell what share of patched rows has left the data


@dataclass(frozen=True)
class EditKind:
    """`measure` reads τ off coordinates (rows, size); `move` gives them the value τ."""

    title: str
    unit: str
    limits: tuple[float, float]
    fewest_axes: int
    measure: Callable[[Array, Subspace], Array]
    move: Callable[[Array, Subspace, float], Array]


def _set_first(along: Array, value: Array | float) -> Array:
    moved = along.copy()
    moved[:, 0] = value
    return moved


def _set_angle(along: Array, _: Subspace, angle: float) -> Array:
    moved = along.copy()
    moved[:, :2] = np.hypot(along[:, :1], along[:, 1:2]) * [np.cos(angle), np.sin(angle)]
    return moved


def _radii(along: Array, space: Subspace) -> Array:
    return np.linalg.norm(along, axis=1) / (np.linalg.norm(space.spread) + 1e-12)


def _first(along: Array, space: Subspace) -> Array:
    return along[:, 0] / (space.spread[0] + 1e-12)


def _along_first(title: str) -> EditKind:
    return EditKind(
        title,
        "standard deviations from the centre",
        (-3, 3),
        1,
        _first,
        lambda along, space, tau: _set_first(along, tau * space.spread[0]),
    )


KINDS = {
    AXIS: _along_first("Along the axis"),
    RAW: _along_first("Along the raw eigenvector"),
    MAGNITUDE: EditKind(
        "Magnitude, sign kept",
        "standard deviations, sign kept",
        (0, 3),
        1,
        lambda along, space: np.abs(_first(along, space)),
        lambda along, space, tau: _set_first(
            along, np.copysign(tau * space.spread[0], along[:, 0])
        ),
    ),
    ANGLE: EditKind(
        "Angle",
        "angle in radians",
        (-np.pi, np.pi),
        2,
        lambda along, _: np.arctan2(along[:, 1], along[:, 0]),
        _set_angle,
    ),
    RADIUS: EditKind(
        "Radius",
        "radius, where 1 is typical",
        (0, 2),
        2,
        _radii,
        lambda along, space, tau: along * (tau / (_radii(along, space) + 1e-12))[:, None],
    ),
}


def displacement(kind: str, space: Subspace, along: Array, setting: Sequence[float]) -> Array:
    """How far each row's coordinates move. `setting` is (τ,), or for `POINT` the coordinates."""
    if kind == POINT:
        if len(setting) > space.size:
            raise InputError(f"The subspace has {space.size} axes, not {len(setting)}.")
        moved = along.copy()
        moved[:, : len(setting)] = setting
    else:
        moved = KINDS[kind].move(along, space, setting[0])
    return (moved - along).astype(np.float32)


@dataclass(frozen=True)
class CoordinateTau(TauScale):
    kind: str

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise unknown("kind of patch", self.kind, (*KINDS, *STEERS))

    @property
    def unit(self) -> str:
        return KINDS[self.kind].unit

    @property
    def limits(self) -> tuple[Array, Array]:
        low, high = KINDS[self.kind].limits
        return np.array(low), np.array(high)

    @property
    def step(self) -> float:
        return 1 / _STOPS_PER_UNIT

    def stops(self, about: int) -> Array:
        count = 2 * about - 1 if self.kind == ANGLE else about  # a ring turns several times
        return np.linspace(*KINDS[self.kind].limits, count).round(6) + 0.0  # which turns −0 into 0

    def spelt(self, setting: Setting) -> str:
        return ", ".join(f"{part:z.2f}" for part in setting)

    def parsed(self, given: object) -> tuple[float, ...]:
        number = read_number(str(given))
        if number is None or not np.isfinite(number):
            raise InputError(f"τ must be a finite number, and not {given!r}.")
        return (number,)


@dataclass(frozen=True)
class CoordinateMove(Move):
    """`coordinates` are each row's, in `space`. `write` is the space's own, unless this is a
    control or is seen in other axes. `training` gives training rows, which only a sweep needs."""

    kind: str
    space: Subspace
    coordinates: Array
    write: Array
    training: Callable[[], Array]

    def __post_init__(self) -> None:
        if self.kind != POINT and self.space.size < KINDS[self.tau.kind].fewest_axes:
            raise InputError(
                f"A patch of the {self.kind} needs a plane, and this feature has one axis."
            )

    @property
    def tau(self) -> CoordinateTau:
        return CoordinateTau(self.kind)

    def changes(self, rows: Array, settings: Sequence[Setting]) -> Array:
        moves = self._displacements(rows, settings)
        # NumPy's matrix product is slow when its inner side is 1.
        return moves * self.write if len(self.write) == 1 else moves @ self.write

    def seen_in(self, read: Array) -> Self:
        return replace(self, write=self.write @ read)

    def controls(self, count: int) -> list[Self]:
        writes = random_writes(self.training(), self.space, count)
        return [replace(self, write=write) for write in writes]

    def data_range(self) -> tuple[float, float]:
        real = KINDS[self.kind].measure(project(self.training(), self.space), self.space)
        low, high = np.quantile(real, [0.005, 0.995]).tolist()
        return low, high

    def on_data(self, rows: Array, settings: Sequence[Setting]) -> Array:
        """As near to training rows, within the subspace, as 99% of other training rows are."""
        real = project(self.training(), self.space)
        landmarks = real[::2][:_MOST_LANDMARKS]
        others = real[1::2][:_MOST_LANDMARKS]

        def remoteness(points: Array) -> Array:
            kth = min(len(landmarks) // 100, len(landmarks) - 1)
            return np.partition(distances(points, landmarks), kth, axis=1)[:, kth]

        limit = np.quantile(remoteness(others), 0.99)
        rows = rows[:_ROWS_TO_PLACE]
        versions = self.coordinates[rows] + self._displacements(rows, settings)
        return np.array([np.mean(remoteness(points) <= limit) for points in versions])

    def _displacements(self, rows: Array, settings: Sequence[Setting]) -> Array:
        along = self.coordinates[rows]
        return np.array([displacement(self.kind, self.space, along, one) for one in settings])
