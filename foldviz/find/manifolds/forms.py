"""The form of values that are known to be in order: runs, a loop, a helix, a line or a curve."""

from dataclasses import dataclass, replace

import numpy as np

from foldviz.core.values import Array
from foldviz.find.manifolds import result
from foldviz.find.manifolds.closure import closure, seams
from foldviz.find.manifolds.curve import CurveFit, Terms, fit_curve, residual, wave
from foldviz.find.manifolds.means import ValueMeans, averaged
from foldviz.find.manifolds.spectrum import standing_harmonics, standing_periods

_FEWEST_FOR_PERIODS, _FEW_VALUES, _MOST_RUNS = 12, 24, 6
_WHOLE = 0.25  # of a turn
_AS_GOOD = 0.03  # in R² on unseen values
_TWO_WAYS = 0.1  # of a loop's variance tells the way out from the way back
_CROWDED = 0.2  # of the range, between a value and where even spacing would put it
_FAR_BETTER = 0.6  # of another fit's error
_MAY_BEND = (
    "Its bends are no larger than the texts or groups could cause by chance. With more of them it "
    "may prove to be a curve."
)
_MAY_WIND = (
    "It seems to wind with a period of {:.3g}, but the texts or groups could cause that by chance. "
    "With more of them it may prove to be a helix."
)
_DOUBLES_BACK = "It doubles back on itself, so different values share a place."


@dataclass(frozen=True)
class Form:
    kind: str
    fit: CurveFit | None
    frequencies: tuple[int, ...] = ()
    notes: tuple[str, ...] = ()


def ordered_form(found: ValueMeans, length: float, may_repeat: bool, is_cycle: bool) -> Form:
    """`length` runs from the first value to one step past the last. If the variable `is_cycle`,
    that is its own period."""
    seen = tuple[float, ...]()
    if may_repeat and len(found) >= _FEWEST_FOR_PERIODS:
        seen = standing_periods(found.places, found.components, length)
    periods = _repeated(found, seen)
    form = _form_with(found, periods, length, may_repeat, is_cycle)
    if form.fit is None or form.kind in (result.LOOP, result.HELIX):
        return form
    is_flattened = form.fit.dimensions < form.fit.apparent_dimensions
    if seen and (is_flattened or not periods):
        doubts = [_MAY_WIND.format(seen[0])]
    else:
        doubts = [_MAY_BEND] * (is_flattened and form.fit.dimensions == 1)
    return replace(form, notes=(*form.notes, *doubts))


def _form_with(
    found: ValueMeans, periods: tuple[float, ...], length: float, may_repeat: bool, is_cycle: bool
) -> Form:
    places, points = found.places, found.components
    if is_cycle:
        periods = tuple(dict.fromkeys(length / round(length / one) for one in periods))
    opened = _open_fit(found, periods)
    if runs := _runs(found, opened):
        said = f"Neighbouring values lie together in {runs} runs, with no smooth path between."
        return Form(result.CLUSTERS, None, notes=(said,))
    is_closed, notes = closure(seams(points, found), is_cycle), tuple[str, ...]()
    repeats = periods
    if may_repeat and not periods and len(found) < _FEW_VALUES:  # too few for a local level
        turns = standing_harmonics(places, points, length)
        repeats = tuple(length / one for one in turns) if turns and turns[0] > 1 else ()
    if repeats:
        rounds = [one for one in (length, max(repeats)) if _closes(found, repeats, one)]
    else:  # the last value may be the first again, as 360° is
        rounds = [length, *[float(np.ptp(places))] * (not is_cycle)] if is_closed else []
    loops = [_loop(found, period) for period in rounds]
    if loops and not repeats and _error(loops[-1][0]) < _FAR_BETTER * _error(loops[0][0]):
        loops.reverse()
    for fit, turns in loops:
        if fit.dimensions == 1 or (
            (not repeats or fit.curve.terms.period == length) and _doubles_back(fit)
        ):
            notes = (_DOUBLES_BACK,)
        elif fit.unseen > opened.unseen - _AS_GOOD or (not repeats and len(found) <= _FEW_VALUES):
            return Form(result.LOOP, fit, turns)
        elif not repeats:
            is_closed = None
        elif is_closed and fit.curve.terms.period == length and fit.unseen > 0:
            return Form(result.LOOP, fit, turns)  # its ends meet with and without the periods
    steps = np.diff(opened.points[:, 0])
    if opened.dimensions == 1 and abs(steps.sum()) > 0.7 * np.abs(steps).sum():
        return Form(result.LINE, opened)
    if periods and opened.dimensions >= 3:
        return Form(result.HELIX, opened)
    if not periods and _doubles_back(opened):
        notes = (_DOUBLES_BACK,)
    is_undecided = is_closed is None and not (periods or notes) and opened.dimensions > 1
    return Form(result.UNDECIDED if is_undecided else result.CURVE, opened, notes=notes)


def _repeated(found: ValueMeans, periods: tuple[float, ...]) -> tuple[float, ...]:
    """Without those that could come from the groups that values share."""
    waves = {one: wave(found.places, one) for one in periods}
    trend = (found.places - found.places.mean()) / found.places.std()

    def beside(period: float) -> Array:
        return np.column_stack([trend, *(waves[one] for one in periods if one != period)])

    return tuple(one for one in periods if not found.could_be_chance(waves[one], beside(one)))


def _error(fit: CurveFit) -> float:
    return 1 - fit.unseen


def _open_fit(found: ValueMeans, periods: tuple[float, ...]) -> CurveFit:
    """Where values crowd together, as sizes and prices do, a layer may follow their ranks."""
    places = found.places
    even = np.linspace(places[0], places[-1], len(places))
    is_crowded = np.abs(places - even).max() > _CROWDED * np.ptp(places)
    spacings = [even, places] if is_crowded else [even]
    fits = (fit_curve(found, Terms(knots, None, periods), range(1, 40)) for knots in spacings)
    return min(fits, key=_error)


def _closes(found: ValueMeans, periods: tuple[float, ...], length: float) -> bool:
    """Whether the periods fit whole into `length`, and what they leave does not stay open."""
    turns, points = length / np.array(periods), found.components
    if abs(turns[0] - round(turns[0])) > _WHOLE:
        return False
    waves = (wave(found.places, length / one) for one in turns.round().clip(1))
    rest = residual(points, np.column_stack([np.ones(len(found)), *waves]))
    is_slight = np.sum(rest**2) < 0.01 * np.sum(points**2)
    # A drift that could hide a gap is no sign that there is none.
    plain = seams(rest, replace(found, repeats=None))
    return bool(is_slight or closure(plain) is not False)


def _loop(found: ValueMeans, period: float) -> tuple[CurveFit, tuple[int, ...]]:
    turns = standing_harmonics(found.places, found.components, period)
    terms = Terms(found.places, period, tuple(period / one for one in turns))
    return fit_curve(found, terms, range(0 if turns else 2, 40, 2)), turns


def _doubles_back(fit: CurveFit) -> bool:
    return bool(
        np.sum((fit.points - fit.points[::-1]) ** 2) < 4 * _TWO_WAYS * np.sum(fit.points**2)
    )


def _runs(found: ValueMeans, smooth: CurveFit) -> int:
    """How many runs of values predict unseen values far better than a smooth shape, or 0."""
    points, count = found.components, len(found)
    jumps = np.argsort(-np.sum(np.diff(points, axis=0) ** 2, axis=1)) + 1
    unexplained = np.sum(points**2) * (count / (count - 1)) ** 2
    for runs in range(2, 1 + min(_MOST_RUNS, count // 2 - 1)):
        members: Array = np.isin(np.arange(count), jumps[: runs - 1]).cumsum()
        sizes = np.bincount(members)[members][:, None]
        left = (points - averaged(points, members)[members]) * sizes / (sizes - 1).clip(1)
        error = np.sum(np.where(sizes > 1, left, points) ** 2) / unexplained
        if error < min(_FAR_BETTER * _error(smooth), _error(smooth) - _AS_GOOD / 2):
            return runs
    return 0
