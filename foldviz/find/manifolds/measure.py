"""From a variable's means to its kind. First its order must beat shuffled values. Then each name
must beat its nearest rival."""

import math
from dataclasses import replace

import numpy as np

from foldviz.core.values import Array
from foldviz.core.variables.categorical import Categorical
from foldviz.core.variables.variable import Variable
from foldviz.find.manifolds import names
from foldviz.find.manifolds.axes import plane_frame, widest_frame
from foldviz.find.manifolds.closure import longest_step
from foldviz.find.manifolds.criteria import (
    BY_CHANCE,
    DOMINANT,
    FEWEST_PLACES,
    FEWEST_VALUES,
    MARGIN,
    NEGLIGIBLE,
    SHEET_REMAINS,
    WIDEST_GAP,
)
from foldviz.find.manifolds.curve import CurveFit, Terms, fit_curve
from foldviz.find.manifolds.likelihood import (
    GROUPS,
    OFFSETS,
    chance_with_no_order,
    lead,
)
from foldviz.find.manifolds.manifold import first_recognised
from foldviz.find.manifolds.means import ValueMeans
from foldviz.find.manifolds.order import (
    is_repeated,
    order_probability,
    pair_probabilities,
    searched_order,
    shuffled_orders,
    significance,
)
from foldviz.find.manifolds.ordered import OrderedMeans
from foldviz.find.manifolds.periods import repeat_of
from foldviz.find.manifolds.result import Geometry
from foldviz.find.manifolds.shares import Shares, estimate, is_surely_more, shares_of
from foldviz.find.manifolds.sheets import sheet_contest
from foldviz.find.manifolds.spectrum import spectrum_of

_SHEET_TERMS = (2, 5, 9, 14, 20)  # of polynomials in two numbers, of degree 1 to 5
_EVEN_ODDS = 0.5  # a shape that is no likelier than none is not worth a name
_MOST_RUNS_NAMED = 12  # as many as the months of a year
_NOT_REPEATED = (
    "Neighbouring values share texts or groups, and their order does not repeat between "
    "separate ones."
)
_PREDICTS_NOTHING = "Its order beats shuffled values, but no shape explains it better than chance."


def measure_geometry(layer: str, variable: Variable, found: ValueMeans) -> Geometry:
    frame = widest_frame(found, None)
    shapeless = Geometry(
        layer=layer,
        feature=variable.name,
        kind=names.CLUSTERS if found.chance_apart <= BY_CHANCE else names.NOT_FOUND,
        places=found.places,
        names=tuple(variable.spelt(place) for place in found.places),
        points=found.means @ frame.read,
        frame=frame,
        chance_apart=found.chance_apart,
    )
    is_pair = found.places.ndim > 1
    if found.are_all_equal:
        return replace(shapeless, kind=names.NOT_FOUND, notes=("Every value has the same mean.",))
    if len(found) < (FEWEST_PLACES if is_pair else FEWEST_VALUES):
        said = f"With only {len(found)} values, no order could beat shuffled values."
        return replace(shapeless, notes=(said,))
    if is_pair:
        return _sheet(shapeless, variable, found)
    if not variable.is_ordered:
        return _in_any_order(shapeless, found)
    geometry = _in_given_order(shapeless, found, variable.cycle)
    is_named = isinstance(variable, Categorical) and geometry.curve is not None
    return replace(geometry, order=geometry.names) if is_named else geometry


def _noted(geometry: Geometry, *notes: str) -> Geometry:
    return replace(geometry, notes=(*geometry.notes, *notes))


def _sheet(shapeless: Geometry, variable: Variable, found: ValueMeans) -> Geometry:
    chances = pair_probabilities(found)
    shown = [
        part.name
        for part, chance in zip(variable.numbers, chances, strict=True)
        if chance <= significance(len(found))
    ]
    shapeless = replace(shapeless, p=max(chances))
    no_sheet = replace(shapeless, kind=names.NOT_FOUND)
    if len(shown) < 2:
        return _noted(no_sheet, f"Only {shown[0]} shows by itself.") if shown else shapeless
    if not is_repeated(found):
        return _noted(shapeless, _NOT_REPEATED)
    fit = fit_curve(found, Terms(found.places), _SHEET_TERMS)
    contest = sheet_contest(found)
    shares = shares_of(contest.sheet, found)
    chance = min(shapeless.p, chance_with_no_order(contest.sheet))
    do_clusters_win = contest.over_clusters < min(0, contest.over_one_mix)
    if do_clusters_win or contest.remains < 1 / DOMINANT:
        said = "Clusters of places explain it, with no smooth map between them."
        return _noted(replace(shapeless, kind=names.CLUSTERS, chance_apart=chance), said)
    if fit.dimensions == 1 or contest.over_one_mix < MARGIN:
        return _noted(no_sheet, "Only one mix of the two numbers is shown to matter.")
    if fit.unseen <= 0:
        return _noted(shapeless, _PREDICTS_NOTHING)
    is_tied = contest.over_clusters < MARGIN or contest.remains < SHEET_REMAINS
    ties = (names.CLUSTERS,) if is_tied else ()
    named = replace(shapeless, kind=names.tie_of(names.SHEET, *ties), chance_of_order=chance)
    return _drawn(_with_shares(named, shares), found, fit)


def _in_any_order(shapeless: Geometry, found: ValueMeans) -> Geometry:
    if shapeless.kind == names.NOT_FOUND and found.noise.any():
        return shapeless
    order, chance = searched_order(found)
    shapeless = replace(shapeless, p=chance)
    if chance > significance(len(found)):
        return shapeless
    order = order if order[0] < order[-1] else order[::-1]
    spelt = tuple(shapeless.names[at] for at in order)
    in_order = found.reordered(order, np.arange(len(found), dtype=float))
    ordered = OrderedMeans(in_order, len(found), may_repeat=False, is_cycle=False)
    geometry = _named(
        replace(shapeless, names=spelt), ordered, math.factorial(min(len(found), 170))
    )
    return replace(geometry, order=spelt) if geometry.curve else shapeless


def _in_given_order(shapeless: Geometry, found: ValueMeans, period: float | None) -> Geometry:
    places = found.places
    gaps = np.diff(places, append=places[0] + (period or 0))
    is_round = period is not None and gaps.max() <= WIDEST_GAP * period
    if period and not is_round:
        said = "Part of the cycle is missing from the table, so it cannot be seen to close."
        shapeless = _noted(shapeless, said)
    length = period if period and is_round else _open_length(found, gaps, period)
    shuffled = shuffled_orders(found, length, is_round)
    shapeless = replace(shapeless, p=order_probability(shuffled), shuffled=shuffled)
    if shapeless.p > significance(len(found)):
        said = "With only 5 values on a cycle, no order could beat shuffled values."
        return _noted(shapeless, said) if is_round and len(found) == 5 else shapeless

    def cut_before(start: int) -> tuple[Array, OrderedMeans]:
        order = np.roll(np.arange(len(found)), -start)
        cut = found.reordered(order, places[order] + (period or 0) * (order < start))
        return order, OrderedMeans(cut, length, may_repeat=True, is_cycle=is_round)

    is_even = gaps.max() < 1.5 * np.median(gaps)
    start = int(gaps.argmax() + 1) % len(found) if period and not (is_round and is_even) else 0
    order, ordered = cut_before(start)
    if is_round and (weakest := longest_step(found.components)) != start:
        # A cycle may break anywhere, but a place that was searched for must win by more.
        other_order, other = cut_before(weakest)
        if lead(other.open, ordered.open) > MARGIN + np.log(len(found)):
            order, ordered = other_order, other
    geometry = _named(replace(shapeless, names=tuple(shapeless.names[at] for at in order)), ordered)
    if geometry.curve is None:
        return replace(geometry, names=shapeless.names)
    if names.LOOP in names.tied_in(geometry.kind):
        points = geometry.points[order.argsort()]
        return replace(geometry, places=places, names=shapeless.names, points=points)
    return geometry


def _open_length(found: ValueMeans, gaps: Array, period: float | None) -> float:
    """From the first value to one step past the last."""
    span = period - gaps.max() if period else np.ptp(found.places)
    return float(span * len(found) / (len(found) - 1))


def _named(shapeless: Geometry, ordered: OrderedMeans, orders: float = 1) -> Geometry:
    """The values are known to be in order, one of so many `orders`."""
    found = ordered.means
    if not is_repeated(found, tuple(period.length for period in ordered.periods)):
        return _noted(shapeless, _NOT_REPEATED)
    rivals = ordered.open, ordered.closed[0], ordered.stepped
    chance = chance_with_no_order(*rivals)
    # Values that their own rows do not tell apart have only this order to show for themselves.
    is_doubtful = found.noise.any() and found.chance_apart > BY_CHANCE
    is_likely = chance <= (significance(len(found)) if is_doubtful else _EVEN_ODDS)
    if not is_likely or not is_surely_more(1 - ordered.shares.of(OFFSETS), NEGLIGIBLE):
        return _noted(shapeless, _PREDICTS_NOTHING)
    manifold, form = first_recognised(ordered)
    geometry = replace(
        _noted(shapeless, *form.notes),
        kind=names.tie_of(manifold.name, *form.ties),
        chance_of_order=min(shapeless.p, chance * orders),
        periods=tuple(period.length for period in ordered.periods),
        frequencies=form.frequencies,
        repeats_every=repeat_of(found, list(ordered.periods)),
    )
    if form.fit is None:
        geometry = _noted(geometry, *_runs_note(geometry, form.runs))
        if geometry.repeats_every and manifold.name == names.REPEATS:
            spectrum = spectrum_of(found, ordered.length, is_closed=False)
            geometry = replace(geometry, periods=(geometry.repeats_every,), spectrum=spectrum)
        return _with_shares(geometry, ordered.shares, form.share)
    terms = form.fit.curve.terms
    shares = ordered.shares_round(terms.periods) if form.frequencies else ordered.shares
    geometry = replace(_with_shares(geometry, shares), periods=terms.periods)
    spectrum = spectrum_of(found, terms.period or ordered.length, bool(terms.period))
    return replace(_drawn(geometry, found, form.fit), spectrum=spectrum)


def _runs_note(geometry: Geometry, starts: tuple[int, ...]) -> list[str]:
    if not starts:
        return []
    said = f"Neighbouring values lie together in {len(starts)} runs"
    if len(starts) > _MOST_RUNS_NAMED:
        return [f"{said}."]
    return [f"{said}, which start at {', '.join(geometry.names[at] for at in starts)}."]


def _with_shares(geometry: Geometry, shares: Shares, own: Array | None = None) -> Geometry:
    """A path's `own` share is all but the groups and the offsets."""
    share = estimate(1 - shares.of(GROUPS, OFFSETS) if own is None else own)
    return replace(geometry, parts=shares.reported(), share=share.value, share_interval=share)


def _drawn(geometry: Geometry, found: ValueMeans, fit: CurveFit) -> Geometry:
    frame = widest_frame(found, fit.curve)
    if geometry.kind == names.HELIX:  # the longest period shows the winding best
        frame = plane_frame(found, max(geometry.periods[:4]))
    elif geometry.frequencies and geometry.frequencies[0] > 1:
        frame = plane_frame(found, geometry.periods[0])
    return replace(
        geometry,
        places=found.places,
        points=found.means @ frame.read,
        frame=frame,
        unseen=fit.unseen,
        dimensions=fit.dimensions,
        curve=fit.curve,
    )
