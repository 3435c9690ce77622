"""A variable's values as users write them, and as places along its fitted shape."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from foldviz.data.numbers import is_number
from foldviz.errors import InputError, unknown
from foldviz.manifolds.result import Geometry
from foldviz.manifolds.sentences import geometry_headline
from foldviz.networks.pretrained.poolings import MARK
from foldviz.values import Array
from foldviz.variables.categorical import Categorical, Ordered
from foldviz.variables.cyclic import Cyclic
from foldviz.variables.numeric import Numeric
from foldviz.variables.variable import Variable

IN_THE_TABLE, BETWEEN, BEYOND = "in the table", "between the table's values", "beyond the table"


@dataclass(frozen=True)
class Scale:
    """`own` is each row's place, and `places` are those that the shape was fitted on, from `low`
    to `high`. Places wrap after `period`, if there is one. `names` gives each class a place."""

    variable: Variable
    own: Array
    places: Array
    low: Array
    high: Array
    period: float | None
    names: dict[str, float]
    is_loop: bool

    @property
    def is_pair(self) -> bool:
        return self.own.ndim > 1

    def wrapped(self, places: Array) -> Array:
        return self.low + (places - self.low) % self.period if self.period else places

    def number(self, given: Any) -> Array:
        """A step, or a value that is no name."""
        parts = given.split(",") if isinstance(given, str) else np.ravel(given).tolist()
        if len(parts) != self.low.size or not all(is_number(str(one).strip()) for one in parts):
            what = "two numbers, as in 48.9,2.4" if self.is_pair else "a number"
            raise InputError(f"For {self.variable.name}, give {what}, not {given!r}.")
        numbers = np.array([float(one) for one in parts]).reshape(self.low.shape)
        if not np.isfinite(numbers).all():
            raise InputError(f"{given!r} is not a finite number.")
        return numbers

    def place(self, given: Any) -> Array:
        named = {name.casefold(): place for name, place in self.names.items()}
        if (word := str(given).strip().casefold()) in named:
            return np.array(named[word])
        if self.names and not (is_number(word) and isinstance(self.variable, Ordered)):
            raise unknown(f"value of {self.variable.name}", given, self.names)
        return self.wrapped(self.number(given))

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
        if not before or is_number(name := max(before, key=self.names.__getitem__)):
            return f"{here:.6g}"
        past = here - self.names[name]
        return name if past < 1e-6 else f"{name} + {past:.2g}"

    def reach(self, targets: Array) -> str:
        targets = self.wrapped(targets)
        if not self.is_loop and ((targets < self.low) | (targets > self.high)).any():
            return BEYOND
        is_known = np.isin(targets.round(6), self.own.round(6)).all()
        return IN_THE_TABLE if is_known else BETWEEN


def scale_of(variable: Variable, found: Geometry) -> Scale:
    if found.curve is None:
        raise InputError(f"{geometry_headline(found)} So there is no shape to steer along.")
    terms, own, names = found.curve.terms, variable.values.astype(float), {}
    period = variable.period if isinstance(variable, Cyclic) else terms.period
    low, high = terms.knots.min(0), terms.knots.max(0)
    if terms.period and isinstance(variable, Ordered):
        low = variable.places[0]  # a loop may start anywhere
    if isinstance(variable, Categorical):
        places = variable.places
        if not isinstance(variable, Ordered):  # in the order that was found
            places = np.array([found.order.index(level) for level in variable.levels], float)
        places = low + (places - low) % period if period else places
        own = np.append(places, np.nan)[variable.codes]
        names = dict(zip(variable.levels, places.tolist(), strict=True))
    return Scale(
        variable,
        own,
        found.places,
        np.array(low),
        np.array(high),
        period,
        names,
        bool(terms.period),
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
        levels = {word: float(word) for word in words.values() if is_number(word)}
    values = np.array([levels.get(words[one], np.nan) for one in answers])
    return replace(variable, values=values) if np.isfinite(values).mean() > 0.5 else None
