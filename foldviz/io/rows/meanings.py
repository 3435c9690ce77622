"""Which kind of variable a column is, and whether the audit probes it."""

from dataclasses import replace

import numpy as np

from foldviz.core.errors import InputError
from foldviz.core.quantities.amounts import PLAIN
from foldviz.core.quantities.names import Calendar, Listed
from foldviz.core.quantities.numbers import is_no_number, why_not_numbers
from foldviz.core.values import Array
from foldviz.core.variables.binary import Binary
from foldviz.core.variables.categorical import Categorical, Ordered
from foldviz.core.variables.cyclic import Cyclic
from foldviz.core.variables.numeric import Numeric
from foldviz.core.variables.variable import Variable
from foldviz.io.classes import MAX_CLASSES, Classes, classes_of, is_id
from foldviz.io.rows.readings import Reading

MOST_PROBED_CLASSES = 1000  # even on request, since every class needs a probe at every layer
_USUAL_PERIODS = (1.0, 2 * np.pi, 24.0, 360.0)  # turns, radians, hours and degrees
_ONLY_ITS_SHAPE = "it is numeric, so only its shape is fitted; name it as a feature for an R² too"


def variable_of(name: str, reading: Reading) -> Variable:
    """The kind of variable that suits a column. Quantities and calendar names are ordered; other
    words are not."""
    classes = reading.classes
    unit = reading.unit
    levels = classes.levels
    if len(levels) == 2:
        return _binary(name, reading)
    if classes.numbers is None:
        class_values = np.arange(len(levels), dtype=float)
        return Categorical(
            name, np.append(class_values, np.nan)[classes.codes], levels, class_values
        )
    if isinstance(unit, Calendar):
        return Cyclic(name, classes.as_numbers(), levels, classes.numbers, unit.period, unit=unit)
    if _is_continuous(reading):
        return numeric_variable(name, reading)
    return Ordered(name, classes.as_numbers(), levels, classes.numbers, unit=unit)


def cyclic_variable(name: str, reading: Reading, period: float | None) -> Variable:
    """A column that the user has called cyclic. Words in no known order stay plain classes, and
    their order is searched for in each layer."""
    classes = reading.classes
    unit = reading.unit
    if classes.numbers is None and reading.doubt:
        raise InputError(f"The cyclic column {name!r} {reading.doubt}.")
    if classes.numbers is None:
        return variable_of(name, reading)
    if isinstance(unit, Calendar | Listed):
        if period is not None and period < len(unit.names):
            count = len(unit.names)
            raise InputError(f"{name} has {count} values, more than its period, {period:g}.")
        period = period or len(unit.names)
    period = period or unit.period or _evident_period(name, classes.numbers)
    wrapped = _wrapped(reading, period)
    assert wrapped.numbers is not None
    return Cyclic(name, wrapped.as_numbers(), wrapped.levels, wrapped.numbers, period, unit=unit)


def numeric_variable(name: str, reading: Reading) -> Numeric:
    if reading.classes.numbers is None:
        cells = [level for level in reading.classes.levels if not is_no_number(level)]
        raise InputError(f"The numeric column {name!r} {reading.doubt or why_not_numbers(cells)}.")
    return Numeric(name, reading.classes.as_numbers(), name, unit=reading.unit)


def why_not_probed(name: str, reading: Reading, requested: bool) -> str | None:
    count = len(reading.classes.levels)
    if count < 2:
        return "it has only one value"
    if is_id(name) and not requested:
        return "it is an id"
    if count == 2:
        return None
    if _is_continuous(reading):
        return None if requested else _ONLY_ITS_SHAPE
    if count > MAX_CLASSES and reading.doubt and not requested:
        return f"it {reading.doubt}"
    most_classes = min(MOST_PROBED_CLASSES, len(reading.classes.codes) / 2)
    if reading.doubt and count > most_classes >= MAX_CLASSES:
        raise InputError(f"The column {name!r} {reading.doubt}.")
    if count > len(reading.classes.codes) / 2:
        return "nearly every row has its own value"
    if count > (MOST_PROBED_CLASSES if requested else MAX_CLASSES):
        return f"it has {count:,} classes; name it among the features to probe up to 1,000"
    return None


def reading_notes(name: str, reading: Reading) -> list[str]:
    """What the user should know of the type that a column was given."""
    unit = reading.unit
    notes = reading.stray_notes(name)
    is_evident = unit == PLAIN or isinstance(unit, Calendar | Listed)
    if not is_evident and len(reading.classes.levels) > 2:
        notes.insert(0, f"{name} is read as {unit.description}.")
    return notes


def doubt_note(name: str, reading: Reading) -> str:
    return f"{name} is taken as classes in no order: it {reading.doubt}."


def _is_continuous(reading: Reading) -> bool:
    has_numbers = reading.classes.numbers is not None and not isinstance(reading.unit, Listed)
    return has_numbers and len(reading.classes.levels) > MAX_CLASSES


def _binary(name: str, reading: Reading) -> Binary:
    """The later of two quantities counts as present. Two names are sorted as any words are."""
    levels = reading.classes.levels
    codes = reading.classes.codes
    if isinstance(reading.unit, Calendar) and levels[0].casefold() > levels[1].casefold():
        return Binary.of_levels(name, levels[::-1], np.where(codes < 0, -1, 1 - codes))
    return Binary.of_levels(name, levels, codes)


def _wrapped(reading: Reading, period: float) -> Classes:
    """With every value within one period of the first, and spelt as in the table if it is there."""
    classes = reading.classes
    assert classes.numbers is not None
    first = classes.numbers[0]
    numbers = classes.as_numbers()
    if classes.numbers[-1] - first < period:
        return classes
    # Rounded, or the same hour on two days would differ in its last digits.
    wrapped = classes_of(first + np.round((numbers - first) % period, 9) % period)
    if reading.unit == PLAIN:
        return wrapped
    assert wrapped.numbers is not None
    known = dict(zip(classes.numbers.tolist(), classes.levels, strict=True))
    levels = (
        known.get(number) or reading.unit.spelt(number) for number in wrapped.numbers.tolist()
    )
    return replace(wrapped, levels=tuple(levels))


def _evident_period(name: str, numbers: Array) -> float:
    steps = np.diff(numbers)
    span = float(np.ptp(numbers))
    for period in _USUAL_PERIODS if len(numbers) > MAX_CLASSES else ():
        if np.isclose(span, period) or period - 2 * steps.max() < span + np.median(steps) <= period:
            return period
    if len(steps) and np.allclose(steps, steps[0], rtol=1e-3):
        return span + float(steps[0])
    raise InputError(f"The period of {name} is unclear. Give it, as in --cyclic {name}=24.")
