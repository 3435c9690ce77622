"""95% intervals that hold with few groups, rare classes and scores near their limit."""

import math
from functools import cache, partial

import numpy as np

from foldviz.core.scoring.scores import NORMAL, Estimate, group_sums, share_below
from foldviz.core.values import Array

Z_95 = 1.96
_PRIOR_ERRORS = 6  # the observed variance counts half once this many rows' worth are misranked


def freedom(shares: Array, groups: Array) -> float:
    """The degrees of freedom of `standard_error`: fewer if a few groups carry most of it."""
    squares = np.square(group_sums(shares, groups))
    satterthwaite = 3 * squares.sum() ** 2 / (np.square(squares).sum() or np.inf)
    return float(np.clip(satterthwaite or np.inf, 1, max(1, len(squares) - 1)))


def t_to_z(t: float, degrees: float) -> float:
    """The normal deviate with the same tail as Student's t (Wallace, 1959). SciPy has it exactly,
    but takes longer to import than a small audit does to run."""
    return math.copysign(_wallace(degrees) * math.sqrt(degrees * math.log1p(t * t / degrees)), t)


def z_to_t(z: float, degrees: float) -> float:
    return math.sqrt(degrees * math.expm1(min(50, (z / _wallace(degrees)) ** 2 / degrees)))


def _wallace(degrees: float) -> float:
    return (8 * degrees + 1) / (8 * degrees + 3)


def symmetric_interval(found: float, error: float, degrees: float) -> Estimate:
    reach = z_to_t(Z_95, degrees) * error
    return Estimate(found, found - reach, found + reach)


def r_squared_interval(found: float, error: float, degrees: float) -> Estimate:
    """On the scale of log(1 − R²), which keeps it under 1. The error of a ratio is
    underestimated from few groups, by about one part in `degrees`."""
    left = max(1 - found, 1e-12)
    factor = math.exp(min(30, z_to_t(Z_95, degrees) * (1 + 1 / degrees) * error / left))
    return Estimate(found, 1 - left * factor, 1 - left / factor)


def auc_interval(found: float, error: float, sizes: tuple[float, float]) -> Estimate:
    """Every AUC from which `found` is no surprise, as in Wilson's interval for a share.

    The variance is that of two bells with the classes' effective `sizes`. It is scaled toward the
    observed `error` as far as there are misranked rows to observe that by.
    """
    aucs, placement = _binormal_variances()
    present, absent = sizes
    variances = (aucs * (1 - aucs) + (present + absent - 2) * placement) / (present * absent)
    misranked = 4 * min(sizes) * found * (1 - found)
    trust = misranked / (misranked + _PRIOR_ERRORS)
    variances = variances * (1 - trust + trust * error**2 / np.interp(found, aucs, variances))
    plausible = aucs[np.square(aucs - found) <= Z_95**2 * variances]
    return Estimate(found, float(plausible.min(initial=found)), float(plausible.max(initial=found)))


def effective_size(scores: Array, groups: Array) -> float:
    """How many independent rows these are worth, going by how alike a group's ranks are."""
    if np.bincount(groups).max() == 1:
        return float(len(scores))
    ranks = share_below(scores, scores) - 0.5
    sums = group_sums(ranks, groups)
    if len(sums) == 1 or not ranks.any():
        return float(len(sums))
    inflation = np.square(sums).sum() / np.square(ranks).sum() * len(sums) / (len(sums) - 1)
    return float(np.clip(len(scores) / max(inflation, 1e-9), len(sums), len(scores)))


@cache
def _binormal_variances() -> tuple[Array, Array]:
    """A grid of AUCs, and at each the variance of the share of one class that lies below a row of
    the other."""
    knots = np.linspace(-12, 12, 2401)
    below = partial(np.interp, xp=knots, fp=[NORMAL.cdf(knot) for knot in knots])
    deviates, (nodes, weights) = (
        np.linspace(-4.5, 4.5, 4001),
        np.polynomial.hermite_e.hermegauss(24),
    )
    shares, weights = below(np.sqrt(2) * deviates[:, None] + nodes), weights / weights.sum()
    aucs = shares @ weights
    return aucs, np.square(shares - aucs[:, None]) @ weights
