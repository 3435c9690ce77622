"""The share of a real effect that an intervention recovers: 0 at the base row, 1 at the source.

An answer scores Σ (p_source − p_base) · logit over all outputs, which needs no knowledge of the
task. Scores are summed over pairs before they are divided, so a pair with no real effect adds
nothing.
"""

import math

import numpy as np

from foldviz.core.scoring.intervals import Z_95, z_to_t
from foldviz.core.scoring.scores import Estimate, group_sums
from foldviz.core.values import Array


def gains(weights: Array, base: Array, changed: Array) -> Array:
    """(…, pairs): how far each `changed` answer (…, pairs, outputs) has moved toward its source.
    `weights` are the source's `strengths`, less the base's."""
    return np.einsum("...po,po->...p", changed - base, weights).astype(float)


def is_positive(gained: Array, groups: Array) -> bool:
    """Whether the sum of these gains lies above 0, beyond sampling error."""
    sums = group_sums(gained, groups)
    return len(sums) > 1 and bool(sums.sum() > math.sqrt(_margins(sums, sums)[0, 0]))


def share_recovered(gained: Array, real: Array, groups: Array) -> Estimate:
    """The ratio of the two sums, with Fieller's 95% interval. Pairs of one group count as one."""
    top = group_sums(gained, groups)
    bottom = group_sums(real, groups)
    share = float(top.sum() / (bottom.sum() or np.inf))
    if len(top) < 2:
        return Estimate(share, math.nan, math.nan)
    errors = top - share * bottom
    (spread, shared), (_, doubt) = _margins(errors, bottom) / (bottom.sum() ** 2 or np.inf)
    if doubt >= 1:  # Fieller's interval would have no ends, so the real effect is taken as given
        return Estimate(share, share - math.sqrt(spread), share + math.sqrt(spread))
    middle = share - shared / (1 - doubt)
    reach = math.sqrt(shared**2 + (1 - doubt) * spread) / (1 - doubt)
    return Estimate(share, float(middle - reach), float(middle + reach))


def _margins(first: Array, second: Array) -> Array:
    """The covariances (2, 2) of two sums, on the scale of a 95% interval's squared half-width."""
    count = len(first)
    return z_to_t(Z_95, count - 1) ** 2 * count * np.cov(first, second)
