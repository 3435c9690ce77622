"""The fold: one class at the crease of an axis, the other up both walls."""

import numpy as np

from foldviz.geometry.readout import Readout, fit_formula, objected
from foldviz.probes.sample import Sample
from foldviz.values import Array

_THINNEST_WALL = 0.05


def fit_fold(sample: Sample, axis: Array) -> Readout:
    fold = fit_formula("fold", lambda s: (np.abs(s[0]), np.sign(s)), sample, axis)
    along, labels = fold.coordinates(sample.x[sample.train])[:, 0], sample.y[sample.train]
    walls = labels == (not present_at_centre(np.abs(along), labels))
    beyond = along[walls & (np.abs(along) > np.median(np.abs(along[~walls])))]
    one_sided = not len(beyond) or min(np.mean(beyond > 0), np.mean(beyond < 0)) < _THINNEST_WALL
    return objected(fold, "it has only one wall" if one_sided else None)


def present_at_centre(radius: Array, labels: Array) -> bool:
    return bool(np.median(radius[labels == 1]) < np.median(radius[labels == 0]))
