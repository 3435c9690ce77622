"""From a variable's means to its kind. Order, periods, closure and straightness are separate
questions, and each is put to the means in turn."""

from dataclasses import replace

import numpy as np

from foldviz.manifolds import result
from foldviz.manifolds.axes import plane_frame, widest_frame
from foldviz.manifolds.closure import closure, longest_step, seams
from foldviz.manifolds.curve import CurveFit, Terms, fit_curve, residual, wave
from foldviz.manifolds.means import ValueMeans
from foldviz.manifolds.order import (
    order_probability,
    pair_probabilities,
    searched_order,
    significance,
)
from foldviz.manifolds.result import Geometry
from foldviz.manifolds.spectrum import spectrum_of, standing_harmonics, standing_periods
from foldviz.values import Array
from foldviz.variables.categorical import Categorical, Ordered
from foldviz.variables.cyclic import Cyclic
from foldviz.variables.numeric import Pair
from foldviz.variables.variable import Variable

FEWEST_VALUES, _FEWEST_PLACES, _FEWEST_FOR_PERIODS = 5, 12, 12
_WHOLE = 0.25  # of a turn
_AS_GOOD = 0.03  # in R² on unseen values
_WIDEST_GAP = 0.3  # of a period
_TWO_WAYS = 0.1  # of a loop's variance tells the way out from the way back


def measure_geometry(layer: str, variable: Variable, found: ValueMeans) -> Geometry:
    frame = widest_frame(found, None)
    kind = result.CLUSTERS if found.are_told_apart else result.NOT_FOUND
    names = tuple(variable.spelt(place) for place in found.places)
    shapeless = Geometry(
        layer, variable.name, kind, found.places, names, found.means @ frame.read, frame
    )
    fewest = _FEWEST_PLACES if isinstance(variable, Pair) else FEWEST_VALUES
    if not found.total > 1e-12 * np.sum(found.centre.astype(float) ** 2):
        return replace(shapeless, kind=result.NOT_FOUND, notes=("Every value has the same mean.",))
    if len(found) < fewest:
        said = f"With only {len(found)} values, no order could beat shuffled values."
        return replace(shapeless, notes=(said,))
    if isinstance(variable, Pair):
        return _sheet(shapeless, variable, found)
    if isinstance(variable, Categorical) and not isinstance(variable, Ordered):
        return _in_any_order(shapeless, found)
    period = variable.period if isinstance(variable, Cyclic) else None
    geometry = _in_given_order(shapeless, found, period)
    is_named = isinstance(variable, Categorical) and geometry.curve is not None
    return replace(geometry, order=geometry.names) if is_named else geometry


def _sheet(shapeless: Geometry, variable: Pair, found: ValueMeans) -> Geometry:
    chances = pair_probabilities(found)
    shown = [
        part.name
        for part, chance in zip(variable.parts, chances, strict=True)
        if chance <= significance(len(found))
    ]
    shapeless = replace(shapeless, p=max(chances))
    if len(shown) < 2:
        return replace(shapeless, notes=tuple(f"Only {name} shows by itself." for name in shown))
    fit = fit_curve(found, Terms(found.places), (2, 5, 9, 14, 20))
    return _described(shapeless, found, result.SHEET, fit)


def _in_any_order(shapeless: Geometry, found: ValueMeans) -> Geometry:
    if shapeless.kind == result.NOT_FOUND and found.noise.any():
        return shapeless
    order, chance = searched_order(found)
    shapeless = replace(shapeless, p=chance)
    if chance > significance(len(found)):
        return shapeless
    order = order if order[0] < order[-1] else order[::-1]
    names = tuple(shapeless.names[at] for at in order)
    in_order = found.reordered(order, np.arange(len(found), dtype=float))
    geometry = _along(replace(shapeless, names=names), in_order, len(found), ())
    return replace(geometry, order=names) if geometry.curve else shapeless


def _in_given_order(shapeless: Geometry, found: ValueMeans, period: float | None) -> Geometry:
    places, notes = found.places, list[str]()
    gaps = np.diff(places, append=places[0] + (period or 0))
    start = (gaps.argmax() + 1) % len(found) if period else 0
    is_round = period is not None and gaps.max() <= _WIDEST_GAP * period
    if period and not is_round:
        notes.append("Part of the cycle is missing from the table, so it cannot be seen to close.")
    length = period if period and is_round else _open_length(found, gaps, period)
    chance = order_probability(found, length, is_round)
    shapeless = replace(shapeless, p=chance, notes=tuple(notes))
    if chance > significance(len(found)):
        said = "With only 5 values on a cycle, no order could beat shuffled values."
        return replace(shapeless, notes=(said,)) if is_round and len(found) == 5 else shapeless
    if is_round and gaps.max() < 1.5 * np.median(gaps):
        # A cycle may break anywhere, so unless it plainly does at its end, try it at its weakest.
        is_open = closure(seams(found.components, found.noise)) is False
        start = 0 if is_open else longest_step(found.components)
    order = np.roll(np.arange(len(found)), -start)
    cut = found.reordered(order, places[order] + (period or 0) * (order < start))
    has_room = len(found) >= _FEWEST_FOR_PERIODS
    periods = standing_periods(cut.places, cut.components, length) if has_room else ()
    names = tuple(shapeless.names[at] for at in order)
    geometry = _along(replace(shapeless, names=names), cut, length, periods)
    if geometry.kind in (result.LOOP, result.UNDECIDED) or geometry.curve is None:
        back = order.argsort()
        points = geometry.points if geometry.curve is None else geometry.points[back]
        return replace(geometry, places=places, names=shapeless.names, points=points)
    return geometry


def _open_length(found: ValueMeans, gaps: Array, period: float | None) -> float:
    """From the first value to one step past the last."""
    span = period - gaps.max() if period else np.ptp(found.places)
    return float(span * len(found) / (len(found) - 1))


def _along(
    shapeless: Geometry, found: ValueMeans, length: float, periods: tuple[float, ...]
) -> Geometry:
    """The values are known to be in order."""
    places, points = found.places, found.components
    is_closed = closure(seams(points, found.noise))
    fit = fit_curve(found, Terms(_knots(places), None, periods), range(1, 40))
    if periods:  # such a shape closes if its periods fit whole, and the rest does not stay open
        whole = (wave(places, length / round(length / one)) for one in periods)
        rest = residual(points, np.column_stack([np.ones(len(found)), *whole]))
        is_slight = np.sum(rest**2) < 0.01 * np.sum(points**2)
        is_closed = abs(length / periods[0] - round(length / periods[0])) < _WHOLE and (
            is_slight or closure(seams(rest, found.noise)) is not False
        )
    if is_closed:
        turns = standing_harmonics(places, points, length)
        terms = Terms(places, length, tuple(length / one for one in turns))
        closed = fit_curve(found, terms, range(0 if turns else 2, 40, 2))
        if closed.dimensions == 1 or _doubles_back(closed):
            said = "It doubles back on itself, so different values share a place."
            shapeless = replace(shapeless, notes=(*shapeless.notes, said))
        elif not periods or closed.unseen > fit.unseen - _AS_GOOD:
            loop = replace(shapeless, frequencies=turns, periods=terms.periods)
            return _described(loop, found, result.LOOP, closed, length)
    steps = np.diff(fit.points[:, 0])
    is_straight = fit.dimensions == 1 and abs(steps.sum()) > 0.7 * np.abs(steps).sum()
    kind = result.LINE if is_straight else result.UNDECIDED if is_closed is None else result.CURVE
    kind = result.HELIX if periods else kind
    return _described(replace(shapeless, periods=periods), found, kind, fit, length)


def _knots(places: Array) -> Array:
    """Evenly spaced, unless the values crowd together, as sizes and prices do."""
    even = np.linspace(places[0], places[-1], len(places))
    return places if np.abs(places - even).max() > 0.2 * np.ptp(places) else even


def _doubles_back(fit: CurveFit) -> bool:
    return bool(
        np.sum((fit.points - fit.points[::-1]) ** 2) < 4 * _TWO_WAYS * np.sum(fit.points**2)
    )


def _described(
    geometry: Geometry, found: ValueMeans, kind: str, fit: CurveFit, length: float | None = None
) -> Geometry:
    if fit.unseen <= 0:
        said = "Its order beats shuffled values, but no smooth shape predicts unseen ones."
        return replace(geometry, periods=(), frequencies=(), notes=(*geometry.notes, said))
    frame = widest_frame(found, fit.curve)
    if kind == result.HELIX:  # the longest period shows the winding best
        frame = plane_frame(found, max(geometry.periods[:4]))
    elif geometry.frequencies and geometry.frequencies[0] > 1:
        frame = plane_frame(found, geometry.periods[0])
    return replace(
        geometry,
        kind=kind,
        places=found.places,
        points=found.means @ frame.read,
        frame=frame,
        share=min(1.0, fit.share),
        unseen=fit.unseen,
        dimensions=fit.dimensions,
        curve=fit.curve,
        spectrum=spectrum_of(found.places, found.means, length, kind == result.LOOP)
        if length
        else None,
    )
