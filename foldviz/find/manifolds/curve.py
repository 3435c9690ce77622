"""A smooth function from a variable's value to the layer, as flexible as unseen values allow."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from foldviz.core.values import Array, value
from foldviz.find.manifolds.means import ValueMeans

MOST_TERMS = 40  # smooth ones: finer detail than this is each value's own offset
AS_GOOD = 0.03  # in R² on unseen values: two fits that differ by less are tied
FAR_BETTER = 0.6  # of another fit's error: what it takes to unseat a likelier fit
_SHRINKAGES = np.array([1, 0.8, 0.5])  # of the fit: none, and two strengths of ridge penalty
_HELD = 0.96  # of a shape's variance, in the dimensions that it is said to take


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


@dataclass(frozen=True)
class CurveFit:
    """`points` are the fitted means on the curve's own principal axes, widest first. `unseen` is
    the R² for each value when it is left out of the fit. Of the `apparent_dimensions`, only the
    `dimensions` repeat between separate groups of rows."""

    curve: Curve
    points: Array
    unseen: float
    share: float
    dimensions: int
    apparent_dimensions: int

    @property
    def error(self) -> float:
        return 1 - self.unseen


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


def fit_curve(found: ValueMeans, terms: Terms, sizes: Sequence[int]) -> CurveFit:
    """With whichever of `sizes` smooth terms best predicts values that are left out."""
    count = len(found)
    fixed = 1 + 2 * len(terms.periods)
    sizes = [size for size in sizes if fixed + size <= 0.6 * count] or sizes[:1]
    design = replace(terms, smooth=max(sizes)).at(found.places)
    basis = orthonormal(design)
    errors = []
    loadings = basis.T @ found.means
    lengths = np.sum(found.means**2, axis=1)
    overlaps = found.means @ loadings.T
    products = loadings @ loadings.T
    for size in (1 - fixed, *sizes):
        kept = slice(fixed + size)
        own = basis[:, kept]
        # A ridge penalty shrinks the fit, which helps where each value has an offset of its own.
        shrunk = _SHRINKAGES[:, None, None] * own
        shrunk[..., 0] = own[:, 0]
        left = lengths - np.sum(shrunk * (2 * overlaps[:, kept] - shrunk @ products[kept, kept]), 2)
        errors.append(
            np.min(np.sum(left.clip(0) / (1 - np.sum(shrunk * own, 2)).clip(1e-6) ** 2, 1))
        )
    # The simplest that does nearly as well, so that noise adds no dimension.
    best = int(np.argmax(np.array(errors[1:]) <= 1.01 * min(errors[1:]) + 1e-6 * errors[0]))
    used = np.flatnonzero(basis[:, : fixed + sizes[best]].any(0))
    weights = np.zeros((fixed + sizes[best], found.means.shape[1]), np.float32)
    weights[used] = np.linalg.pinv(design[:, used]) @ found.means
    weights[0] += found.centre
    variances, turned = np.linalg.eigh(products[np.ix_(used[1:], used[1:])])
    variances = variances[::-1].clip(0)
    turned = turned[:, ::-1]
    rest = max(0, found.total - variances.sum()) / max(1, count - len(used))
    noise = min(found.noise.mean(), rest)
    clear = (variances - rest).clip(0)
    patterns = basis[:, used[1:]] @ turned
    apparent = _dimensions(clear)
    for at in range(1, apparent):
        if found.could_be_chance(patterns[:, [at]], np.delete(patterns, at, 1)):
            clear[at:] = 0
            break
    return CurveFit(
        Curve(replace(terms, smooth=sizes[best]), weights),
        patterns * np.sqrt(variances),
        float(1 - errors[1 + best] / errors[0]),
        float(np.sum(variances - noise).clip(0) / max(found.total - noise * (count - 1), 1e-30)),
        _dimensions(clear),
        apparent,
    )


def _dimensions(variances: Array) -> int:
    return 1 + int(np.sum(np.cumsum(variances) < _HELD * variances.sum()))
