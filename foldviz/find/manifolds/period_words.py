"""Periods as people say them: 10/3, 7 days, or 24 turns for 59 sums."""

import math
import re
from dataclasses import replace

import numpy as np

from foldviz.core.quantities.amounts import Amount
from foldviz.core.quantities.time_spans import SECONDS_IN
from foldviz.core.quantities.unit import Unit
from foldviz.find.manifolds.result import Geometry
from foldviz.numerics.frames import Frame

_DIGITS = 3  # significant ones; a fitted period is seldom known better
_DIGITS_IF_WHOLE = 4  # so that 1,024 is not said as 1,020
_SAME_PERIOD = 0.002  # relative difference, within which a fit cannot tell 3.336 from 10/3
_ROUND_BASES = (10, 100, 1000)  # of which a period may be a fraction, as for decimal digits
_MOST_PARTS = 9  # into which a base is divided; with more, any number is near some fraction
_NEARLY_ONE = 0.995  # a length this close to a whole unit is said in it: 365 days are a year
_STORED_PERIOD = re.compile(r"period ([\d.]+(?:e[-+]\d+)?)$")  # as `shares.period_name` writes it
_TAKES_AN_S = re.compile(r"[a-z]{3,}(?<![sxzo])(?<![cs]h)(?<![^aeiou]y)")


def period_phrase(geometry: Geometry, period: float) -> str:
    """As in "period 10/3", or on a loop, "24 turns for 59 sums"."""
    turns = turns_per_loop(geometry, period)
    if turns is None:
        return f"period {spelt_length(geometry, period)}"
    return f"{turns} {'turn' if turns == 1 else 'turns'} {per_loop(geometry)}"


def turns_per_loop(geometry: Geometry, period: float) -> int | None:
    """None unless the shape is closed and the period goes into it a whole number of times."""
    cycle = _cycle(geometry)
    if cycle is None:
        return None
    turns = round(cycle / period)
    return turns if math.isclose(turns * period, cycle, rel_tol=_SAME_PERIOD) else None


def per_loop(geometry: Geometry) -> str:
    """What a closed shape's turns are counted over: "for 59 sums", or "per cycle of 360°"."""
    cycle = _cycle(geometry)
    assert cycle is not None
    count = len(geometry.places)
    if not math.isclose(count, cycle):
        return f"per cycle of {spelt_length(geometry, cycle)}"
    noun = geometry.feature if _TAKES_AN_S.fullmatch(geometry.feature) else "value"
    return f"for {count} {noun}s"


def spelt_length(geometry: Geometry, length: float) -> str:
    """A distance between two of the variable's values, in its unit and with no exponent."""
    unit = geometry.unit
    if unit.seconds:
        return _spelt_time(length * unit.seconds, unit)
    if isinstance(unit, Amount) and unit.counts:
        return replace(unit, has_thousands=True).spelt(_rounded(length))
    number = _as_fraction(geometry, length) or _spelt_number(length)
    return f"{number} {unit.counts}".strip()


def respelt(geometry: Geometry, name: str) -> str:
    """The stored name of an axis or a part, such as "cos, period 2.458", in these words."""
    return _STORED_PERIOD.sub(lambda match: period_phrase(geometry, float(match[1])), name)


def with_periods_spelt(geometry: Geometry, frame: Frame) -> Frame:
    return replace(frame, names=tuple(respelt(geometry, name) for name in frame.names))


def in_unit(geometry: Geometry, unit: Unit) -> Geometry:
    """A measured shape as it is shown: knowing its variable's unit, and with its axes renamed."""
    geometry = replace(geometry, unit=unit)
    return replace(geometry, frame=with_periods_spelt(geometry, geometry.frame))


def _cycle(geometry: Geometry) -> float | None:
    return geometry.curve.terms.period if geometry.curve else None


def _as_fraction(geometry: Geometry, length: float) -> str | None:
    """A harmonic of a round number or of another period, unless decimals say it exactly."""
    whole_periods = (round(period) for period in geometry.periods if period == round(period))
    for base in (*whole_periods, *_ROUND_BASES):
        parts = round(base / length)
        if not 1 < parts <= _MOST_PARTS or math.gcd(base, parts) > 1:
            continue
        fraction = base / parts
        if math.isclose(fraction, length, rel_tol=_SAME_PERIOD) and _rounded(fraction) != fraction:
            return f"{base}/{parts}"
    return None


def _spelt_time(seconds: float, unit: Unit) -> str:
    """In the longest unit that fits. Weeks and months are used only if the column counts them."""
    names = [name for name in SECONDS_IN if name not in ("week", "month") or name in unit.counts]
    fitting = [name for name in names if seconds >= _NEARLY_ONE * SECONDS_IN[name]]
    name = fitting[-1] if fitting else names[0]
    count = seconds / SECONDS_IN[name]
    number = _spelt_number(max(count, 1) if fitting else count)
    return f"1 {name}" if number == "1" else f"{number} {name}s"


def _rounded(number: float) -> float:
    digits = _DIGITS if number < 10**_DIGITS else _DIGITS_IF_WHOLE
    return float(f"{number:.{digits}g}")


def _spelt_number(number: float) -> str:
    rounded = _rounded(number)
    return f"{rounded:,.0f}" if rounded.is_integer() else np.format_float_positional(rounded)
