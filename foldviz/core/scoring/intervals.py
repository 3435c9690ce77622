"""95% intervals that hold with few groups, rare classes and scores near their limit."""

import math
from functools import cache, partial

import numpy as np

from foldviz.core.scoring.scores import NORMAL, Estimate, group_sums, share_below
from foldviz.core.values import Array

Z_95 = 1.96  # standard deviations either side of the mean that hold 95% of a normal distribution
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


def symmetric_interval(score: float, error: float, degrees: float) -> Estimate:
    reach = z_to_t(Z_95, degrees) * error
    return Estimate(score, score - reach, score + reach)


def r_squared_interval(score: float, error: float, degrees: float) -> Estimate:
    """On the scale of log(1 − R²), which keeps it under 1. The error of a ratio is
    underestimated from few groups, by about one part in `degrees`."""
    unexplained = max(1 - score, 1e-12)
    factor = math.exp(min(30, z_to_t(Z_95, degrees) * (1 + 1 / degrees) * error / unexplained))
    return Estimate(score, 1 - unexplained * factor, 1 - unexplained / factor)


def auc_interval(score: float, error: float, sizes: tuple[float, float]) -> Estimate:
    """Every true AUC under which `score` is no surprise, as in Wilson's interval for a share.

    The variance is that of two normal classes of the effective `sizes`. It is scaled toward the
    observed `error`, the more so the more misranked rows that error was measured on.
    """
    aucs, placement = _binormal_variances()
    present, absent = sizes
    variances = (aucs * (1 - aucs) + (present + absent - 2) * placement) / (present * absent)
    misranked = 4 * min(sizes) * score * (1 - score)
    trust = misranked / (misranked + _PRIOR_ERRORS)
    variances = variances * (1 - trust + trust * error**2 / np.interp(score, aucs, variances))
    plausible = aucs[np.square(aucs - score) <= Z_95**2 * variances]
    return Estimate(score, float(plausible.min(initial=score)), float(plausible.max(initial=score)))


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
    deviates = np.linspace(-4.5, 4.5, 4001)
    nodes, weights = np.polynomial.hermite_e.hermegauss(24)
    weights = weights / weights.sum()
    shares = below(np.sqrt(2) * deviates[:, None] + nodes)
    aucs = shares @ weights
    return aucs, np.square(shares - aucs[:, None]) @ weights
