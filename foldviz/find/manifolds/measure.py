"""From a variable's means to its kind. Order, periods, closure and straightness are separate
questions, and each is put to the means in turn."""

from dataclasses import replace

import numpy as np

from foldviz.core.values import Array
from foldviz.core.variables.categorical import Categorical, Ordered
from foldviz.core.variables.cyclic import Cyclic
from foldviz.core.variables.numeric import Pair
from foldviz.core.variables.variable import Variable
from foldviz.find.manifolds import result
from foldviz.find.manifolds.axes import plane_frame, widest_frame
from foldviz.find.manifolds.closure import closure, longest_step, seams
from foldviz.find.manifolds.curve import CurveFit, Terms, fit_curve
from foldviz.find.manifolds.manifold import first_recognised
from foldviz.find.manifolds.means import ValueMeans
from foldviz.find.manifolds.order import (
    is_repeated,
    order_probability,
    pair_probabilities,
    searched_order,
    significance,
)
from foldviz.find.manifolds.ordered import OrderedMeans
from foldviz.find.manifolds.result import Geometry
from foldviz.find.manifolds.spectrum import spectrum_of

FEWEST_VALUES = 5  # fewer have so few orders that none could beat shuffled values
_FEWEST_PLACES = 12  # for a pair, since each of its two numbers must beat shuffling by itself
_WIDEST_GAP = 0.3  # of a period: across a wider gap, a cycle cannot be seen to close
_NOT_REPEATED = (
    "Neighbouring values share texts or groups, and their order does not repeat between "
    "separate ones."
)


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
    if not is_repeated(found):
        return replace(shapeless, notes=(_NOT_REPEATED,))
    fit = fit_curve(found, Terms(found.places), (2, 5, 9, 14, 20))
    if fit.dimensions == 1:
        return replace(shapeless, notes=("Only one mix of the two numbers shows.",))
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
    geometry = _along(replace(shapeless, names=names), in_order, len(found), False)
    return replace(geometry, order=names) if geometry.curve else shapeless


def _in_given_order(shapeless: Geometry, found: ValueMeans, period: float | None) -> Geometry:
    places = found.places
    notes = list[str]()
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
        is_open = closure(seams(found.components, found)) is False
        start = 0 if is_open else longest_step(found.components)
    order = np.roll(np.arange(len(found)), -start)
    cut = found.reordered(order, places[order] + (period or 0) * (order < start))
    names = tuple(shapeless.names[at] for at in order)
    geometry = _along(replace(shapeless, names=names), cut, length, True, is_round)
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
    shapeless: Geometry, found: ValueMeans, length: float, may_repeat: bool, is_cycle: bool = False
) -> Geometry:
    """The values are known to be in order."""
    manifold, form = first_recognised(OrderedMeans(found, length, may_repeat, is_cycle))
    if not is_repeated(found, form.fit.curve.terms.periods if form.fit else ()):
        return replace(shapeless, notes=(*shapeless.notes, _NOT_REPEATED))
    geometry = replace(shapeless, notes=(*shapeless.notes, *form.notes))
    if form.fit is None:
        return replace(geometry, kind=manifold.name)
    geometry = replace(geometry, periods=form.fit.curve.terms.periods, frequencies=form.frequencies)
    return _described(
        geometry, found, manifold.name, form.fit, form.fit.curve.terms.period or length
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
