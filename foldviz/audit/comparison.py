"""Two models on the same rows, cell by cell, with paired intervals."""

import math
from dataclasses import dataclass

import numpy as np

from foldviz.audit.results import Cell
from foldviz.core.scoring.bootstrap import percentile_interval, resampled_scores
from foldviz.core.scoring.metrics import Metric
from foldviz.core.scoring.scores import Estimate
from foldviz.core.values import Array


@dataclass(frozen=True)
class Difference:
    """`linear` and `nonlinear` are the second model's score minus the first's."""

    first: Cell
    second: Cell
    linear: Estimate
    nonlinear: Estimate


def difference(
    cells: tuple[Cell, Cell], metric: Metric, scores: Array, labels: Array, groups: Array
) -> Difference:
    """`scores` is (4, held-out rows): each model's linear and then non-linear read-out."""
    observed = np.array([metric.score(row, labels) for row in scores])
    resampled = resampled_scores(scores, labels, groups, metric)
    linear, nonlinear = (
        percentile_interval(
            float(observed[2 + at] - observed[at]), resampled[2 + at] - resampled[at]
        )
        for at in (0, 1)
    )
    return Difference(*cells, linear, nonlinear)


def unpaired_difference(first: Cell, second: Cell) -> Difference:
    """For cells that were scored on different rows, from their own intervals (Newcombe's way)."""

    def between(old: Estimate | None, new: Estimate | None) -> Estimate:
        assert old is not None and new is not None
        change = new.value - old.value
        below = math.hypot(new.value - new.low, old.high - old.value)
        above = math.hypot(new.high - new.value, old.value - old.low)
        return Estimate(change, change - below, change + above)

    return Difference(
        first,
        second,
        between(first.linear, second.linear),
        between(first.nonlinear, second.nonlinear),
    )
