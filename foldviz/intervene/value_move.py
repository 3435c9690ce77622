"""A steer: τ is a variable's value, or a step from each row's own."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from foldviz.core.errors import InputError
from foldviz.core.intervention import BY, CURVE
from foldviz.core.values import Array
from foldviz.intervene.controls import scrambled
from foldviz.intervene.move import Move, Setting, TauScale
from foldviz.intervene.steering import Steering
from foldviz.intervene.value_axis import ValueAxis

_FEW_STOPS = 30  # with fewer, a control also stops between the table's values
_STOPS_BETWEEN = 4  # so that a steer is seen to pass between two values
_MOST_STOPS = 2000  # more than a slider has pixels
_BEYOND_THE_ENDS = 0.1  # of the range, to show what a model does with values that it never saw


@dataclass(frozen=True)
class ValueTau(TauScale):
    value_axis: ValueAxis
    kind: str

    def __post_init__(self) -> None:
        if self.kind == BY and self.value_axis.is_discrete:
            name = self.value_axis.variable.name
            raise InputError(f"The values of {name} have no order here, so steer it to a value.")

    @property
    def unit(self) -> str:
        variable = self.value_axis.variable
        counted = f", in {variable.unit.counts}" if variable.unit.counts else ""
        if self.kind == BY:
            return f"steps of {variable.name}{counted}"
        return f"values of {variable.name}{counted}"

    @property
    def limits(self) -> tuple[Array, Array]:
        """Once round a loop, or a little past both ends."""
        value_axis = self.value_axis
        span = (
            np.array(value_axis.period) if value_axis.period else value_axis.high - value_axis.low
        )
        if self.kind == BY:
            return -span / 2, span / 2
        margin = 0 if value_axis.period or value_axis.is_discrete else _BEYOND_THE_ENDS * span
        return value_axis.low - margin, value_axis.low + span + margin

    @property
    def step(self) -> float:
        if self.is_discrete:
            return 1.0
        low, high = self.limits
        span = float(high - low)
        step = max(float(np.median(np.diff(np.sort(self.value_axis.places)))), span / _MOST_STOPS)
        return step / _STOPS_BETWEEN if span / step < _FEW_STOPS else step

    @property
    def is_loop(self) -> bool:
        return bool(self.value_axis.period)

    @property
    def is_discrete(self) -> bool:
        return self.value_axis.is_discrete

    def _check_one_number(self) -> None:
        if self.value_axis.is_pair:
            raise InputError("A sheet has two numbers, so no one curve shows its steering.")

    def chosen_stops(self, given: Sequence[object]) -> tuple[float, ...]:
        self._check_one_number()
        return super().chosen_stops(given)

    def stops(self, about: int) -> Array:
        self._check_one_number()
        first, last = (round(float(limit) / self.step) for limit in self.limits)
        every = (np.arange(first, last + 1) * self.step).round(9)
        return every[:: math.ceil(len(every) / about)]

    def spelt(self, setting: Setting) -> str:
        place = np.reshape(setting, self.value_axis.low.shape)
        return (
            self.value_axis.spelt_step(place) if self.kind == BY else self.value_axis.spelt(place)
        )

    def parsed(self, given: object) -> tuple[float, ...]:
        place = self.value_axis.step(given) if self.kind == BY else self.value_axis.place(given)
        return tuple(place.ravel().tolist())


@dataclass(frozen=True)
class ValueMove(Move):
    """`own` is each row's value. For a text that spells none, it `is_estimate`: the nearest on the
    shape. A control has a `scrambling_seed`."""

    value_axis: ValueAxis
    kind: str
    steering: Steering
    own: Array
    path: str = CURVE
    periods: tuple[float, ...] = ()
    is_estimate: bool = False
    scrambling_seed: int | None = None

    @property
    def tau(self) -> ValueTau:
        return ValueTau(self.value_axis, self.kind)

    def targets(self, rows: Array, setting: Setting) -> Array:
        own = self.own[rows]
        place = np.reshape(setting, self.value_axis.low.shape)
        moved = own + place if self.kind == BY else np.broadcast_to(place, own.shape)
        return self.value_axis.wrapped(moved)

    def changes(self, rows: Array, settings: Sequence[Setting]) -> Array:
        """A row that has no value stays where it is."""
        has_value = ~np.isnan(self.own[rows].reshape(len(rows), -1)).any(1)
        known = rows[has_value]
        changes = np.zeros((len(settings), len(rows), self.steering.width), np.float32)
        for version, setting in enumerate(settings if len(known) else ()):
            ends = self.own[known], self.targets(known, setting)
            changes[version, has_value] = self.steering.changes(
                known, *ends, self.path, self.periods
            )
        if self.scrambling_seed is None:
            return changes
        return scrambled(changes, np.random.default_rng(self.scrambling_seed))

    def seen_in(self, read: Array) -> Self:
        return replace(self, steering=self.steering.seen_in(read))

    def controls(self, count: int) -> list[Self]:
        return [replace(self, scrambling_seed=seed) for seed in range(count)]

    def data_range(self) -> tuple[float, float]:
        if self.kind == BY or self.value_axis.period:
            low, high = self.tau.limits
            return float(low), float(high)
        return float(self.value_axis.low), float(self.value_axis.high)

    def on_data(self, rows: Array, settings: Sequence[Setting]) -> Array:
        beyond = [self.value_axis.are_beyond(self.targets(rows, setting)) for setting in settings]
        return 1 - np.mean(beyond, axis=1)
