"""A smooth function from a variable's value to the layer, as flexible as unseen values allow."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from foldviz.core.scoring.intervals import Z_95
from foldviz.core.scoring.scores import Estimate
from foldviz.core.values import Array, value
from foldviz.find.manifolds.criteria import NEGLIGIBLE, SLIGHT
from foldviz.find.manifolds.means import ValueMeans
from foldviz.find.manifolds.rows import effective_rank

MOST_TERMS = 40  # smooth ones: finer detail than this is each value's own offset
POINTS_A_TURN = 48  # along a drawn curve; enough for a circle to look round
_POINTS_A_CURVE = (120, 2400)  # the fewest that look smooth, and the most that draw quickly
_MOST_SLOW_TURNS = 4.5  # in a drawing; a period that makes more is seen as a coil
_SHRINKAGES = np.array([1, 0.8, 0.5])  # of the fit: none, and two strengths of ridge penalty
_TERMS_FOR_A_BEND = 3  # the line, and the two slowest bends


@value("Terms")
class Terms:
    """Functions of a value: a constant, a cosine and sine of each of `periods`, and `smooth` ever
    finer terms. Those run evenly over `knots` (values, 1 or 2), and repeat with `period` if set."""

    knots: Array
    period: float | None = None
    periods: tuple[float, ...] = ()
    smooth: int = 0

    def at(self, values: Array) -> Array:
        fixed = [np.ones((len(values), 1)), *(wave(values, one) for one in self.periods)]
        return np.column_stack([*fixed, self._smooth(values)[:, : self.smooth]])

    def _smooth(self, values: Array) -> Array:
        if self.period:
            taken = {round(self.period / one) for one in self.periods}
            turns = [one for one in range(1, MOST_TERMS) if one not in taken]
            return np.hstack([wave(values, self.period / one) for one in turns[: self.smooth + 1]])
        if self.knots.ndim > 1:
            u, v = ((values - self.knots.mean(0)) / self.knots.std(0)).T
            powers = [(total - own, own) for total in range(1, 6) for own in range(total + 1)]
            return np.column_stack([u**first * v**second for first, second in powers])
        along = np.interp(values, self.knots, (np.arange(len(self.knots)) + 0.5) / len(self.knots))
        halves = np.array([2, 1, *range(3, MOST_TERMS)])  # the first is nearly the line again
        return np.column_stack([along, np.cos(np.pi * along[:, None] * halves)])


@value("Curve")
class Curve:
    terms: Terms
    weights: Array

    def at(self, values: Array) -> Array:
        """(values, units): the layer's fitted mean."""
        return self.terms.at(values) @ self.weights

    def nearest(self, **changes: Any) -> Curve:
        """The closest curve that has these other `Terms`. Simply to drop a term would not do, since
        slow periods and bends may have large weights that cancel."""
        terms = replace(self.terms, **changes)
        return Curve(terms, np.linalg.lstsq(terms.at(terms.knots), self.at(terms.knots))[0])

    def slow_periods(self, reach: float) -> tuple[float, ...]:
        """Those that make a turn or a few within `reach`: too few to tangle a drawing."""
        periods = self.terms.periods
        return tuple(one for one in periods if reach / _MOST_SLOW_TURNS <= one < reach)

    def path(self, span: tuple[float, float] | None = None) -> Array:
        """Values along all of it, or within a `span`, close enough together to draw it."""
        terms = self.terms
        low, high = span or (terms.knots.min(), terms.knots.max())
        if terms.period and not span:
            high = low + terms.period
        turns = (high - low) / min(terms.periods or [np.inf])
        return np.linspace(low, high, int(np.clip(POINTS_A_TURN * turns, *_POINTS_A_CURVE)))


@dataclass(frozen=True)
class CurveFit:
    """`points` are the fitted means on the curve's own principal axes, widest first, and `axes`
    take its terms there. `variances` are those along them, less what chance would give, and `bend`
    is their share beyond the first. `unseen` is the R² for each value when it is left out of the
    fit. Of the `apparent_dimensions`, only the `dimensions` repeat between separate groups."""

    curve: Curve
    points: Array
    axes: Array
    variances: Array
    bend: Estimate
    unseen: float
    dimensions: int
    apparent_dimensions: int


def wave(values: Array, period: float) -> Array:
    angles = 2 * np.pi * values / period
    return np.column_stack([np.cos(angles), np.sin(angles)])


def orthonormal(terms: Array) -> Array:
    """Column by column; one that adds nothing to those before it becomes zero."""
    basis = np.zeros_like(terms)
    for at, column in enumerate(terms.T):
        for _ in range(2):
            column = column - basis[:, :at] @ (column @ basis[:, :at])
        if (size := np.linalg.norm(column)) > 1e-3 * np.sqrt(len(terms)):
            basis[:, at] = column / size
    return basis


def residual(points: Array, terms: Array) -> Array:
    basis = orthonormal(terms)
    return points - basis @ (basis.T @ points)


def fit_curve(
    found: ValueMeans, terms: Terms, sizes: Sequence[int], variances: Array | None = None
) -> CurveFit:
    """With whichever of `sizes` smooth terms best predicts values that are left out. A mean
    counts for less the larger its one of `variances` is."""
    variances = found.unordered_variances if variances is None else variances
    weights = np.sqrt(len(found) / variances / np.sum(1 / variances))[:, None]
    fixed = 1 + 2 * len(terms.periods)
    sizes = [size for size in sizes if fixed + size <= 0.6 * len(found)] or sizes[:1]
    most = max(*sizes, _TERMS_FOR_A_BEND)
    design = weights * replace(terms, smooth=most).at(found.places)
    basis = orthonormal(design)
    points = weights * found.quiet
    loadings = basis.T @ points
    errors = _left_out_errors(points, basis, loadings, [1, *(fixed + size for size in sizes)])
    # The simplest that does nearly as well, so that noise adds no dimension.
    is_good = errors[1:] <= (1 + NEGLIGIBLE) * errors[1:].min() + 1e-6 * errors[0]
    best = int(is_good.argmax())
    used = np.flatnonzero(basis[:, : fixed + sizes[best]].any(0))
    solving = np.zeros((fixed + sizes[best], len(found)))
    solving[used] = np.linalg.pinv(design[:, used])
    coefficients = (solving @ (weights * found.means)).astype(np.float32)
    coefficients[0] += found.centre

    spreads, turned = np.linalg.eigh(loadings[used[1:]] @ loadings[used[1:]].T)
    spreads = spreads[::-1].clip(0)
    patterns = basis[:, used[1:]] @ turned[:, ::-1]
    left = points - basis[:, used] @ loadings[used]
    by_chance = float(np.sum(left**2)) / max(1, len(found) - len(used))
    clear = (spreads - by_chance).clip(0)
    apparent = _dimensions(clear)
    for at in range(1, apparent):
        others = np.delete(patterns, at, 1)
        if found.could_be_chance(patterns[:, [at]] / weights, others / weights):
            clear[at:] = 0
            break
    bending = loadings[1 : fixed + max(sizes[best], _TERMS_FOR_A_BEND)]
    return CurveFit(
        curve=Curve(replace(terms, smooth=sizes[best]), coefficients),
        points=patterns * np.sqrt(spreads) / weights,
        axes=solving @ (patterns * np.sqrt(clear)),
        variances=clear,
        bend=_bend(
            bending[bending.any(1)], by_chance, effective_rank(left, len(found) - len(used))
        ),
        unseen=float(1 - errors[1 + best] / errors[0]),
        dimensions=_dimensions(clear),
        apparent_dimensions=apparent,
    )


def _left_out_errors(points: Array, basis: Array, loadings: Array, counts: list[int]) -> Array:
    """For the first so many patterns of the `basis`, whose first is the constant."""
    lengths = np.sum(points**2, axis=1)
    overlaps = points @ loadings.T
    products = loadings @ loadings.T
    errors = []
    for count in counts:
        own = basis[:, :count]
        # A ridge penalty shrinks the fit, which helps where each value has an offset of its own.
        shrunk = _SHRINKAGES[:, None, None] * own
        shrunk[..., 0] = own[:, 0]
        explained = shrunk * (2 * overlaps[:, :count] - shrunk @ products[:count, :count])
        left = (lengths - explained.sum(2)).clip(0)
        leverages = np.sum(shrunk * own, axis=2)
        errors.append(np.sum(left / (1 - leverages).clip(1e-6) ** 2, axis=1).min())
    return np.array(errors)


def _bend(loadings: Array, by_chance: float, rank: float) -> Estimate:
    """Each of the `loadings` holds `by_chance` of noise, which fills `rank` directions."""
    spreads = np.linalg.eigvalsh(loadings @ loadings.T)[::-1] - by_chance
    bend = float(spreads[1:].sum())
    variance = (2 * len(spreads[1:]) * by_chance**2 + 4 * max(bend, 0) * by_chance) / rank
    reach = Z_95 * variance**0.5
    whole = max(float(spreads.sum()), 1e-30)
    return Estimate(bend / whole, (bend - reach) / whole, (bend + reach) / whole)


def _dimensions(variances: Array) -> int:
    return 1 + int(np.sum(np.cumsum(variances) < (1 - SLIGHT) * variances.sum()))
