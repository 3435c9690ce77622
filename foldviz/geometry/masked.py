"""Masking: the feature is linear, but a few far-flung rows blind the ordinary probe."""

import numpy as np

from foldviz.geometry.readout import Readout, objected, readout
from foldviz.probes.grid import linear_scores
from foldviz.probes.sample import Sample
from foldviz.probes.scores import auc
from foldviz.probes.trimmed import far_out, trimmed_probe
from foldviz.probes.verdicts import AUC
from foldviz.values import Array

UNEVEN = "no rows lie far out, or trimming cuts one class more"
_THINNEST_WALL = 0.08


def fit_masked(sample: Sample, distances: list[Array], linear_auc: float) -> tuple[Readout, Array]:
    """The trimmed probe as a read-out, and which rows lie far out."""
    probe = trimmed_probe(sample.x, sample, [each for each in distances if far_out(each).any()])
    centre = np.zeros(1, np.float32)
    if probe is None:
        nothing = readout(
            "masked", sample, np.eye(sample.x.shape[1], 1), centre, lambda x: 0 * x[:, 0]
        )
        return objected(nothing, UNEVEN), np.zeros(len(sample.y), bool)
    axis = probe.direction[:, None] / (np.linalg.norm(probe.direction) + 1e-12)
    centre[0] = np.median(sample.x[sample.train] @ axis)
    masked = readout("masked", sample, axis, centre, lambda x: x @ axis[:, 0])
    gained = masked.validation_auc >= max(linear_auc + AUC.gap, AUC.linear)
    objection = None if gained else "trimming outliers gains too little"
    return objected(masked, objection), far_out(probe.distance)


def masked_along(
    sample: Sample, axis: Array, linear_auc: float, trimmable: bool
) -> tuple[Readout, Array]:
    """One plain direction as a read-out, where the outliers lie along that very direction.

    Unless the layer is `trimmable`, a large share of one class far out is a fold's wall.
    """
    along = (sample.x @ axis)[:, 0]
    if auc(along[sample.train], sample.y[sample.train]) < 0.5:
        axis, along = -axis, -along
    low, middle, high = np.quantile(along[sample.train], [0.25, 0.5, 0.75])
    outliers = np.abs(along - middle) > 4 * (high - low)
    masked = readout(
        "masked", sample, axis, np.array([middle], np.float32), lambda x: x @ axis[:, 0]
    )
    blinded = masked.validation_auc >= max(linear_auc + AUC.gap, 0.85) and outliers.any()
    shares = [outliers[sample.train][sample.y[sample.train] == side].mean() for side in (0, 1)]
    if not trimmable and np.ptp(shares) > _THINNEST_WALL:
        return objected(masked, UNEVEN), outliers
    return objected(masked, None if blinded else "no plain direction reads it"), outliers


def cross_fitted_scores(sample: Sample) -> Array:
    """Linear scores for held-out rows, each from a probe fitted on the other held-out rows.

    A model can blind a probe on its own training rows alone.
    """
    rows = np.arange(len(sample.y))[sample.test]
    groups = np.unique(sample.groups[rows], return_inverse=True)[1]
    fifths = np.random.default_rng(0).permutation(groups.max() + 1)[groups] % 5
    scores = np.zeros(len(rows), np.float32)
    for fifth in range(5):
        scored, checked = fifths == fifth, fifths == (fifth + 1) % 5
        part = sample.regrouped(rows[~scored & ~checked], rows[checked], rows[scored])
        scores[scored] = linear_scores(part)[0]
    return scores
