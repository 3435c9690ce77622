"""A linear read-out against a non-linear one on held-out rows: all that a verdict needs."""

import numpy as np

from foldviz.core.scoring.intervals import freedom, symmetric_interval
from foldviz.core.scoring.metrics import Metric
from foldviz.core.scoring.scores import Estimate, sampling_units, standard_error
from foldviz.core.values import Array, value


@value("Contrast")
class Contrast:
    """Each `_p` is how often chance would do as well: as that read-out, as the linear one
    `reversed`, or as a `perfect` one. `gap_in_ranks` is the gap that the scores' order earns.
    `gap_error` has `degrees` of freedom."""

    metric: Metric
    rows: int
    linear: Estimate
    nonlinear: Estimate
    gap: Estimate
    gap_error: float
    gap_in_ranks: float
    linear_p: float
    nonlinear_p: float
    reversed_p: float
    perfect_p: float
    groups: int
    degrees: float


def contrast(
    metric: Metric, linear: Array, nonlinear: Array, labels: Array, groups: Array
) -> Contrast:
    groups = np.unique(sampling_units(labels, groups), return_inverse=True)[1]
    linear_score, linear_shares = metric.influence(linear, labels)
    nonlinear_score, nonlinear_shares = metric.influence(nonlinear, labels)
    shares = nonlinear_shares - linear_shares
    gap_error = standard_error(shares, groups)
    degrees = freedom(shares, groups)
    return Contrast(
        metric,
        len(labels),
        metric.estimate(linear, labels, groups),
        metric.estimate(nonlinear, labels, groups),
        symmetric_interval(nonlinear_score - linear_score, gap_error, degrees),
        gap_error,
        metric.in_ranks(nonlinear, labels) - metric.in_ranks(linear, labels),
        metric.chance_probability(linear, labels, groups),
        metric.chance_probability(nonlinear, labels, groups),
        metric.chance_probability(-linear, labels, groups) if linear_score < metric.chance else 1.0,
        metric.chance_probability(labels, labels, groups),
        int(groups.max()) + 1,
        degrees,
    )
