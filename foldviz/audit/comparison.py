"""Two models on the same rows, cell by cell, with paired intervals."""

import numpy as np

from foldviz.audit.results import Cell
from foldviz.probes.bootstrap import percentile_interval, resampled_scores
from foldviz.probes.scores import Estimate, score
from foldviz.values import Array, value


@value
class Difference:
    """`linear` and `nonlinear` are the second model's score minus the first's."""

    first: Cell
    second: Cell
    linear: Estimate
    nonlinear: Estimate


def difference(cells: tuple[Cell, Cell], scores: Array, labels: Array, groups: Array) -> Difference:
    """`scores` is (4, held-out rows): each model's linear and then non-linear read-out."""
    numeric = cells[0].numeric
    found = np.array([score(row, labels, numeric) for row in scores])
    again = resampled_scores(scores, labels, groups, numeric)
    linear, nonlinear = (
        percentile_interval(float(found[2 + at] - found[at]), again[2 + at] - again[at])
        for at in (0, 1)
    )
    return Difference(*cells, linear, nonlinear)
