"""A variable's values as users write them, and as places along its fitted shape."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from foldviz.core.errors import InputError, unknown
from foldviz.core.quantities.amounts import PLAIN
from foldviz.core.quantities.names import Calendar, Listed
from foldviz.core.quantities.numbers import is_number
from foldviz.core.quantities.unit import Unit
from foldviz.core.values import Array
from foldviz.core.variables.binary import Binary
from foldviz.core.variables.categorical import Categorical, Ordered
from foldviz.core.variables.numeric import Numeric
from foldviz.core.variables.variable import Variable
from foldviz.find.manifolds.result import Geometry
from foldviz.models.pretrained.poolings import MARK

IN_THE_TABLE = "in the table"
BETWEEN = "between the table's values"
BEYOND = "beyond the table"
_NAME_AND_OFFSET = re.compile(r"(.+?)\s*([-+−])\s*(\d*\.?\d+)")  # as in "October + 0.25"


@dataclass(frozen=True)
class ValueAxis:
    """`own` is each row's place, and `places` are those that the shape was fitted on, from `low`
    to `high`. Places wrap after `period`, if there is one. `names` gives each class a place.
    If it `is_discrete`, nothing lies between those."""

    variable: Variable
    own: Array
    places: Array
    low: Array
    high: Array
    period: float | None
    names: dict[str, float]
    is_loop: bool
    is_discrete: bool = False

    @property
    def is_pair(self) -> bool:
        return self.own.ndim > 1

    @property
    def _is_in_words(self) -> bool:
        """Whether a place between two values has no spelling of its own, unlike 06:30."""
        return self.variable.unit == PLAIN or isinstance(self.variable.unit, Calendar | Listed)

    def wrapped(self, places: Array) -> Array:
        return self.low + (places - self.low) % self.period if self.period else places

    @property
    def units(self) -> list[Unit]:
        """One, or two for a pair."""
        return [part.unit for part in self.variable.numbers]

    def step(self, given: Any) -> Array:
        """A difference between two values, as a user writes it."""
        return self._read(given, lambda unit, text: unit.read_step(text), is_step=True)

    def place(self, given: Any) -> Array:
        named = {name.casefold(): place for name, place in self.names.items()}
        if (word := str(given).strip().casefold()) in named:
            return np.array(named[word])
        if isinstance(self.variable, Binary) and (bit := self.variable.bit_named(word)) is not None:
            return np.array(float(bit))
        is_quantity = (
            isinstance(self.variable, Ordered) and _value(self.units[0], str(given)) is not None
        )
        offset = _NAME_AND_OFFSET.fullmatch(word)
        if offset and offset[1] in named and not (self.is_discrete or is_quantity):
            sign = 1 if offset[2] == "+" else -1
            return self.wrapped(np.array(named[offset[1]] + sign * float(offset[3])))
        if self.names and not is_quantity:
            raise unknown(f"value of {self.variable.name}", given, self.names)
        return self.wrapped(self._read(given, _value, is_step=False))

    def places_on_shape(self, values: Any) -> Array:
        """Of values that lie within the table's range. A number counts in the variable's unit."""
        given = np.asarray(values)
        if given.dtype.kind not in "iuf":
            given = np.array([self.place(str(written)) for written in given.ravel()])
        places = self.wrapped(given.astype(float).reshape(-1, *self.low.shape))
        own = self.wrapped(self.own)
        low, high = np.nanmin(own, axis=0), np.nanmax(own, axis=0)
        is_known = np.isfinite(places) if self.is_loop else (places >= low) & (places <= high)
        if not is_known.all():
            raise InputError(
                f"The shape of {self.variable.name} is known only from {self.spelt(low)} to "
                f"{self.spelt(high)}."
            )
        return places

    def _read(self, given: Any, read: Callable[[Unit, str], float | None], is_step: bool) -> Array:
        if not isinstance(given, str):
            texts = [str(part) for part in np.ravel(given)]
        else:
            texts = given.split(",") if self.is_pair else [given]
        numbers = [read(unit, text) for unit, text in zip(self.units, texts, strict=False)]
        if len(texts) != len(self.units) or None in numbers:
            what = "two numbers" if self.is_pair else "a number"
            if self.units[0] != PLAIN and not self.is_pair:
                what = "a step" if is_step else "a value"
            example = self.spelt_step(np.ones(self.low.shape)) if is_step else self.spelt(self.low)
            raise InputError(
                f"For {self.variable.name}, give {what}, as in {example!r}, not {given!r}."
            )
        if not np.isfinite(np.array(numbers, float)).all():
            raise InputError(f"{given!r} is not a finite number.")
        return np.array(numbers, float).reshape(self.low.shape)

    def in_text(self, text: str) -> Array | None:
        """The value that the marked word spells, or else the last word."""
        word = marked[1] if (marked := MARK.search(text)) else text.strip().rpartition(" ")[2]
        try:
            is_named = self.names and not any(map(is_number, self.names))
            return None if is_named and is_number(word) else self.place(word)
        except InputError:
            return None

    def spelt(self, place: Any) -> str:
        if self.is_pair:
            return self.variable.spelt(place)
        here = float(self.wrapped(place))
        before = [name for name, own in self.names.items() if own <= here + 1e-9]
        name = max(before, key=self.names.__getitem__, default=None)
        first = min(self.names, key=self.names.__getitem__, default=None)
        if name is None and first and not is_number(first) and self._is_in_words:
            return f"{first} − {self.names[first] - here:.3g}"
        if name is None or (is_number(name) and not self.is_discrete):
            return self.variable.unit.spelt(here)
        past = here - self.names[name]
        if past < 1e-6:
            return name
        return f"{name} + {past:.2g}" if self._is_in_words else self.variable.unit.spelt(here)

    def spelt_step(self, step: Any) -> str:
        parts = zip(self.units, np.ravel(step).tolist(), strict=True)
        return ", ".join(unit.spelt_step(part) for unit, part in parts)

    def are_beyond(self, targets: Array) -> Array:
        """Which of them lie past the ends of the table's values."""
        outside = (targets < self.low) | (targets > self.high)
        return outside.reshape(len(targets), -1).any(1) & (not self.is_loop)

    def reach(self, targets: Array) -> str:
        targets = self.wrapped(targets)
        if self.are_beyond(targets).any():
            return BEYOND
        is_known = np.isin(targets.round(6), self.own.round(6)).all()
        return IN_THE_TABLE if is_known else BETWEEN


def _value(unit: Unit, text: str) -> float | None:
    number = unit.read(text)
    return unit.read_bare(text) if number is None and unit.takes_bare_numbers else number


def value_axis_of(variable: Variable, found: Geometry) -> ValueAxis:
    if found.curve is None:
        return _without_a_curve(variable, found.places)
    terms = found.curve.terms
    own = variable.values.astype(float)
    names = {}
    period = variable.cycle or terms.period
    low, high = terms.knots.min(0), terms.knots.max(0)
    if terms.period and isinstance(variable, Ordered):
        low = variable.places[0]  # a loop may start anywhere
    if isinstance(variable, Categorical):
        places = variable.places
        if not variable.is_ordered:  # in the order that was found
            places = np.array([found.order.index(level) for level in variable.levels], float)
        places = low + (places - low) % period if period else places
        own = np.append(places, np.nan)[variable.codes]
        names = dict(zip(variable.levels, places.tolist(), strict=True))
    return ValueAxis(
        variable,
        own,
        found.places,
        np.array(low),
        np.array(high),
        period,
        names,
        bool(terms.period),
    )


def _without_a_curve(variable: Variable, places: Array) -> ValueAxis:
    names: dict[str, float] = {}
    if isinstance(variable, Binary):
        names = dict(zip(variable.class_names, (0.0, 1.0), strict=True))
    elif isinstance(variable, Categorical):
        names = dict(zip(variable.levels, variable.places.tolist(), strict=True))
    return ValueAxis(
        variable=variable,
        own=variable.values.astype(float),
        places=places,
        low=np.array(places.min(), float),
        high=np.array(places.max(), float),
        period=None,
        names=names,
        is_loop=False,
        is_discrete=bool(names) and not isinstance(variable, Ordered),
    )


def named_by(variable: Variable, answers: Sequence[str]) -> Variable | None:
    """The variable with the values that a model's answers spell, if most of them spell one."""
    levels = (
        dict(zip(map(str.casefold, variable.levels), variable.places, strict=True))
        if isinstance(variable, Categorical)
        else {}
    )
    words = {one: one.strip().casefold() for one in set(answers)}
    if isinstance(variable, Numeric):
        numbers = {word: _value(variable.unit, word) for word in words.values()}
        levels = {word: number for word, number in numbers.items() if number is not None}
    values = np.array([levels.get(words[one], np.nan) for one in answers])
    return replace(variable, values=values) if np.isfinite(values).mean() > 0.5 else None
