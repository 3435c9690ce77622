"""The fold: one class at the crease of an axis, the other up both walls."""

from dataclasses import replace

import numpy as np

from foldviz.geometry.readout import Readout, fit_formula, objected
from foldviz.probes.sample import Sample
from foldviz.probes.scores import auc
from foldviz.values import Array

_THINNEST_WALL = 0.05
_WEAKEST_MAGNITUDE = 0.88


def fit_fold(sample: Sample, axis: Array) -> Readout:
    fold = fit_formula("fold", lambda s: (np.abs(s[0]), np.sign(s)), sample, axis)
    return objected(fold, _flaw(fold, sample))


def fit_slanted_fold(sample: Sample, upright: Readout) -> Readout:
    """Walls that meet in a V are read by the magnitude plus a second, plain axis."""
    z, y = sample.x[sample.train], sample.y[sample.train]
    radius = np.abs(upright.coordinates(z)[:, 0])
    walls = (y != present_at_centre(radius, y)).astype(np.float32)
    unexplained = walls - np.polyval(np.polyfit(radius, walls, 3), radius).astype(np.float32)
    slant = z.T @ unexplained
    start = np.column_stack([upright.axes, 0.2 * slant / (np.linalg.norm(slant) + 1e-12)])
    fold = fit_formula("fold", _magnitude_and_slant, sample, start)
    spread = ((z @ fold.axes).std(0) + 1e-12) * np.array(
        [1, -1], np.float32
    )  # so the V opens upward
    fold = replace(fold, axes=fold.axes / spread, centre=fold.centre / spread)
    alone = auc(np.abs(fold.coordinates(z)[:, 0]), walls)
    too_slanted = "its magnitude alone says too little" if alone < _WEAKEST_MAGNITUDE else None
    return objected(fold, too_slanted or _flaw(fold, sample))


def present_at_centre(radius: Array, labels: Array) -> bool:
    return bool(np.median(radius[labels == 1]) < np.median(radius[labels == 0]))


def _magnitude_and_slant(s: Array) -> tuple[Array, Array]:
    return np.abs(s[0]) + s[1], np.stack([np.sign(s[0]), np.ones_like(s[1])])


def _flaw(fold: Readout, sample: Sample) -> str | None:
    along, labels = fold.coordinates(sample.x[sample.train])[:, 0], sample.y[sample.train]
    walls = labels != present_at_centre(np.abs(along), labels)
    beyond = along[walls & (np.abs(along) > np.median(np.abs(along[~walls])))]
    one_sided = not len(beyond) or min(np.mean(beyond > 0), np.mean(beyond < 0)) < _THINNEST_WALL
    return "it has only one wall" if one_sided else None
