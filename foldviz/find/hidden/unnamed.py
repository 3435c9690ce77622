"""A probe that assumes no shape: the labels of the nearest training rows in a few axes."""

from dataclasses import field

import numpy as np

from foldviz.core.errors import InputError
from foldviz.core.values import Array, value
from foldviz.find.hidden.fits import Fit, scored
from foldviz.find.hidden.shape import HiddenShape
from foldviz.numerics.probes.sample import Sample


@value("unnamed")
class Unnamed(HiddenShape):
    """`landmarks` are training rows' coordinates over their `spread`."""

    name = "unnamed"
    is_named = False
    is_pattern = False
    landmarks: Array | None = field(default=None, compare=False, repr=False)
    labels: Array | None = field(default=None, compare=False, repr=False)
    spread: Array | None = field(default=None, compare=False, repr=False)

    def score(self, coordinates: Array) -> Array:
        from scipy.spatial import KDTree

        if self.landmarks is None or self.labels is None:
            raise InputError("No read-out was kept for this shape.")
        count = min(int(np.clip(len(self.labels) ** 0.5 / 3, 2, 40)), len(self.labels))
        if coordinates.shape[1] == 1:  # along a line, a moving average is the same and faster
            order = np.argsort(self.landmarks[:, 0])
            means = np.convolve(self.labels[order], np.ones(count) / count, "valid")
            ranks = np.searchsorted(self.landmarks[order, 0], (coordinates / self.spread)[:, 0])
            return means[np.clip(ranks - count // 2, 0, len(means) - 1)]
        tree = KDTree(self.landmarks, 32, balanced_tree=False)
        return self.labels[tree.query(coordinates / self.spread, count)[1]].mean(1)

    @property
    def phrase(self) -> str:
        return "a shape that foldviz cannot name"

    def axis_names(self, feature: str) -> tuple[str, ...]:
        return tuple(
            name.replace(" unnamed ", " subspace ") for name in super().axis_names(feature)
        )


def fit_neighbours(sample: Sample, axes: Array, centre: Array | None = None) -> Fit:
    along = sample.x[sample.train] @ axes.astype(np.float32) - (0 if centre is None else centre)
    spread = along.std(0) + 1e-12
    return scored(Unnamed(along / spread, sample.y[sample.train], spread), sample, axes, centre)
