"""Two models on the same rows, cell by cell, with paired intervals."""

from dataclasses import dataclass

import numpy as np

from foldviz.audit.results import Cell
from foldviz.scoring.bootstrap import percentile_interval, resampled_scores
from foldviz.scoring.metrics import Metric
from foldviz.scoring.scores import Estimate
from foldviz.values import Array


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
    found = np.array([metric.score(row, labels) for row in scores])
    again = resampled_scores(scores, labels, groups, metric)
    linear, nonlinear = (
        percentile_interval(float(found[2 + at] - found[at]), again[2 + at] - again[at])
        for at in (0, 1)
    )
    return Difference(*cells, linear, nonlinear)
