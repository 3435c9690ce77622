"""Which kind of variable a column is, and whether the audit probes it."""

import re
from collections.abc import Sequence

import numpy as np

from foldviz.data.labels import MAX_CLASSES, Classes, classes_of, is_id
from foldviz.data.numbers import is_no_number, is_number, read_numbers, why_not_numbers
from foldviz.errors import InputError
from foldviz.values import Array
from foldviz.variables.binary import Binary
from foldviz.variables.categorical import Categorical, Ordered
from foldviz.variables.cyclic import Cyclic
from foldviz.variables.numeric import Numeric
from foldviz.variables.variable import Variable

MOST_PROBED_CLASSES = 1000
# In English whatever the locale, which the calendar module would follow.
_CALENDARS = (
    "monday tuesday wednesday thursday friday saturday sunday",
    "january february march april may june july august september october november december",
)
_USUAL_PERIODS = (1.0, 2 * np.pi, 24.0, 360.0)
_NEARLY_ALL = 0.9
_ONLY_ITS_SHAPE = "it is numeric, so only its shape is fitted; name it as a feature for an R² too"


def variable_of(name: str, classes: Classes, is_numeric: bool = False) -> Variable:
    """Numbers and calendar names bring their order."""
    levels, numbers = classes.levels, classes.numbers
    if len(levels) == 2:
        return Binary.of_levels(name, levels, classes.codes)
    if numbers is not None and (is_numeric or len(levels) > MAX_CLASSES):
        return Numeric(name, classes.as_numbers(), name)
    if numbers is not None:
        return Ordered(name, classes.as_numbers(), levels, numbers)
    for names in map(str.split, _CALENDARS) if len(levels) <= MAX_CLASSES else ():
        days = [_place_among(names, level) for level in levels]
        if days and 0 not in days and len(set(days)) == len(days):
            return Cyclic(name, *_in_order(classes, np.array(days, float)), len(names))
    return Categorical(name, *_in_order(classes, np.arange(len(levels), dtype=float)))


def cyclic_variable(name: str, classes: Classes, period: float | None) -> Cyclic:
    """A column that the user has called cyclic. Names go round in the order of their first rows."""
    usual = variable_of(name, classes)
    if isinstance(usual, Cyclic) and period in (None, usual.period):
        return usual
    if classes.numbers is None:
        first_rows = np.unique(classes.codes[classes.codes >= 0], return_index=True)[1]
        places = first_rows.argsort().argsort().astype(float)
        if (period or len(places)) < len(places):
            raise InputError(f"{name} has {len(places)} values, more than its period, {period:g}.")
        return Cyclic(name, *_in_order(classes, places), period or len(places))
    period = period or _evident_period(name, classes.numbers)
    wrapped = classes_of(classes.numbers[0] + (classes.as_numbers() - classes.numbers[0]) % period)
    assert wrapped.numbers is not None
    return Cyclic(name, wrapped.as_numbers(), wrapped.levels, wrapped.numbers, period)


def numeric_variable(name: str, classes: Classes) -> Numeric:
    if classes.numbers is None:
        raise InputError(f"The numeric column {name!r} {_why_not_numbers(classes)}.")
    return Numeric(name, classes.as_numbers(), name)


def why_not_probed(name: str, classes: Classes, requested: bool) -> str | None:
    count = len(classes.levels)
    if count < 2:
        return "it has only one value"
    if is_id(name) and not requested:
        return "it is an id"
    if count == 2:
        return None
    if classes.numbers is not None and count > MAX_CLASSES:
        return None if requested else _ONLY_ITS_SHAPE
    if count > MAX_CLASSES and _is_nearly_numeric(classes):
        if requested:
            numeric_variable(name, classes)
        return f"it {_why_not_numbers(classes)}"
    if count > len(classes.codes) / 2:
        return "nearly every row has its own value"
    if count > (MOST_PROBED_CLASSES if requested else MAX_CLASSES):
        return f"it has {count:,} classes; name it among the features to probe up to 1,000"
    return None


def _in_order(classes: Classes, places: Array) -> tuple[Array, tuple[str, ...], Array]:
    """The values, levels and places of a variable whose classes lie at `places`."""
    order = np.argsort(places)
    levels = tuple(classes.levels[at] for at in order)
    return np.append(places, np.nan)[classes.codes], levels, places[order]


def _place_among(names: Sequence[str], level: str) -> int:
    """From 1, for a name or its first three letters or more; 0 for any other word."""
    word = level.strip().rstrip(".").casefold()
    return next((at for at, name in enumerate(names, 1) if word[2:] and name.startswith(word)), 0)


def _evident_period(name: str, numbers: Array) -> float:
    steps, span = np.diff(numbers), float(np.ptp(numbers))
    for period in _USUAL_PERIODS if len(numbers) > MAX_CLASSES else ():
        if np.isclose(span, period) or period - 2 * steps.max() < span + np.median(steps) <= period:
            return period
    if len(steps) and np.allclose(steps, steps[0], rtol=1e-3):
        return span + float(steps[0])
    raise InputError(f"The period of {name} is unclear. Give it, as in --cyclic {name}=24.")


def _is_nearly_numeric(classes: Classes) -> bool:
    some = [level for level in classes.levels[:5000] if not is_no_number(level)]
    digits = (re.sub(r"[.,\s'’]", "", level) for level in some)
    return sum(map(is_number, digits)) > _NEARLY_ALL * len(some) and not read_numbers(some)


def _why_not_numbers(classes: Classes) -> str:
    return why_not_numbers([level for level in classes.levels if not is_no_number(level)])
