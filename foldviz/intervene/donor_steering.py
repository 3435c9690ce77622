"""Steering for a feature whose means say nothing, as on a fold, where one value lies on two walls.

A steered row takes the coordinates of a donor: a training row that has the target value, agrees
with it on the other labels, and lies nearest to it.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from foldviz.core.values import Array
from foldviz.intervene.steering import Steering
from foldviz.io.splits import subsample
from foldviz.numerics.frames import Subspace, project
from foldviz.numerics.probes.distances import squared_distances

_MOST_DONORS = 1500  # every steered row is compared with each, in every frame
# Distances between rows, where the coordinates have a spread of 1 and opposite walls lie about 3
# apart. So the value counts most, then the other labels, and then nearness.
_A_SPREAD_OF_THE_VALUE = 20.0
_ANOTHER_LABEL = 5.0  # costs less than a wrong value, and more than any distance in the layer
# Quantiles of a class's distance from the other. The nearest donor is taken, so the range starts at
# the median: one at the border would hardly steer.
_TYPICAL = (0.5, 0.9)


@dataclass(frozen=True)
class DonorSteering(Steering):
    """`coordinates` and `other_labels` are those of every row that may be steered. `write` is the
    subspace's own, unless it is seen in other axes."""

    space: Subspace
    write: Array
    coordinates: Array
    other_labels: Array
    donor_x: Array
    donor_values: Array
    donor_coordinates: Array
    donor_labels: Array

    def along_shape(self, rows: Array, own: Array, targets: Array) -> Array:
        here = self.coordinates[rows]
        wanted = self._described(targets, self.other_labels[rows], here)
        offered = self._described(self.donor_values, self.donor_labels, self.donor_coordinates)
        there = self.donor_coordinates[squared_distances(wanted, offered).argmin(1)]
        return np.where((targets == own)[:, None], 0, there - here) @ self.write

    def seen_in(self, read: Array) -> Self:
        return replace(self, slope=self.slope @ read, write=self.write @ read)

    def nearest(self, x: Array) -> Array:
        apart = squared_distances(project(x, self.space), self.donor_coordinates)
        return self.donor_values[apart.argmin(1)]

    def remainder(self, x: Array, own: Array) -> Array:
        return x - project(x, self.space) @ self.space.write

    def for_new_rows(self, x: Array) -> Self:
        """Their other labels are unknown, so each borrows those of the donor most like it."""
        apart = squared_distances(self.remainder(x, x), self.remainder(self.donor_x, x))
        labels = self.donor_labels[apart.argmin(1)]
        return replace(self, coordinates=project(x, self.space), other_labels=labels)

    def _described(self, values: Array, labels: Array, coordinates: Array) -> Array:
        standard = (values - self.donor_values.mean()) / (self.donor_values.std() or 1)
        parts = (
            _A_SPREAD_OF_THE_VALUE * standard,
            _ANOTHER_LABEL * labels,
            coordinates / (self.space.spread + 1e-12),
        )
        return np.column_stack(parts).astype(np.float32)


def fit_donor_steering(
    layer: Array, space: Subspace, values: Array, other_labels: Array, candidates: Array
) -> DonorSteering:
    """`values` and `other_labels` are for all the layer's rows. Donors come from `candidates`."""
    coordinates = project(layer, space)
    donors = subsample(candidates, _MOST_DONORS)
    x = np.asarray(layer[donors], np.float32)
    centred = values[donors] - values[donors].mean()
    return DonorSteering(
        slope=np.linalg.pinv(centred[:, None]) @ (x - x.mean(0)),
        space=space,
        write=space.write,
        coordinates=coordinates,
        other_labels=other_labels,
        donor_x=x,
        donor_values=values[donors],
        donor_coordinates=coordinates[donors],
        donor_labels=other_labels[donors],
    )


def typical_rows(rows: Array, classes: Array, scores: Array) -> Array:
    """Of each class, those whose score is plainly that of the class, but no outlier."""
    is_typical = np.zeros(len(rows), bool)
    for own in (classes == 0, classes == 1):
        away = scores * np.sign(scores[own].mean() - scores[~own].mean())
        low, high = np.quantile(away[own], _TYPICAL)
        is_typical |= own & (away >= low) & (away <= high)
    return rows[is_typical]
