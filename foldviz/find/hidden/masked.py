"""Masking: the feature is linear, but a few far-flung rows blind the ordinary probe."""

from collections.abc import Iterable
from dataclasses import field

import numpy as np

from foldviz.core.scoring.metrics import AUC
from foldviz.core.scoring.scores import auc
from foldviz.core.values import Array, value
from foldviz.find.hidden.criteria import CRITERIA
from foldviz.find.hidden.fits import Fit, best, scored
from foldviz.find.hidden.proposals import Proposals
from foldviz.find.hidden.shape import HiddenShape
from foldviz.find.hidden.sought import SoughtShape
from foldviz.numerics.probes.grid import linear_scores
from foldviz.numerics.probes.sample import Sample
from foldviz.numerics.probes.trimmed import far_out

_UNEVEN = "no rows lie far out, or trimming cuts one class more"
_FAR = 4  # interquartile ranges from the median: over five standard deviations of a bell
_FOLDS = 5  # of the held-out rows: one is scored, one validates, and the rest train


@value("masked")
class Masked(SoughtShape):
    name = "masked"
    precedence = 0
    must_match_free_probe = False
    is_stretched = True
    far_rows: Array = field(compare=False, repr=False)

    def score(self, coordinates: Array) -> Array:
        return coordinates[:, 0]

    @classmethod
    def fit(cls, sample: Sample, proposals: Proposals) -> list[Fit]:
        plain = (_fit_along(sample, axis, proposals) for axis in proposals.leading(1, 2))
        return [best([_fit_trimmed(sample, proposals), *plain])]

    @property
    def phrase(self) -> str:
        return "linear, but masked by outliers"

    @property
    def outliers(self) -> Array:
        return self.far_rows

    def remarks(self) -> list[str]:
        said = f"{len(self.far_rows):,} rows lie far out and blind the ordinary probe."
        return [said] if len(self.far_rows) else []

    def axis_names(self, feature: str) -> tuple[str, ...]:
        return (f"{feature} direction",)


def masked_in_training(
    shape: HiddenShape, tried: Iterable[Fit], sample: Sample, linear_auc: float
) -> tuple[Masked, str] | None:
    """A model can blind a probe on its own training rows alone. If so, this is the shape in place
    of `shape`, with a note."""
    masked = next((fit.shape for fit in tried if isinstance(fit.shape, Masked)), None)
    labels = sample.y[sample.test]
    if masked is None or isinstance(shape, Masked) or (shape.is_named and not len(masked.far_rows)):
        return None
    few_groups = len(np.unique(sample.groups[sample.test])) < CRITERIA.fewest_unseen_groups
    if few_groups or min(labels.sum(), (1 - labels).sum()) < CRITERIA.fewest_unseen_rows:
        return None
    unseen = auc(_cross_fitted_scores(sample), labels)
    note = (
        f"A linear probe fitted on held-out rows alone reads {unseen:z.2f}: only the training rows "
        "blind it."
    )
    return (masked, note) if unseen >= max(linear_auc + AUC.gap, AUC.readable) else None


def _fit(sample: Sample, axis: Array, far: Array) -> Fit:
    centre = np.median(sample.x[sample.train] @ axis, axis=0)
    return scored(Masked(np.sort(sample.ids[far])), sample, axis, centre)


def _fit_trimmed(sample: Sample, proposals: Proposals) -> Fit:
    probe = proposals.trimmed
    if probe is None:
        nowhere = np.zeros((sample.x.shape[1], 1), np.float32)
        return _fit(sample, nowhere, np.zeros(len(sample.y), bool)).objected(_UNEVEN)
    axis = probe.direction[:, None] / (np.linalg.norm(probe.direction) + 1e-12)
    masked = _fit(sample, axis, far_out(probe.distance))
    gained = masked.validation_auc >= max(proposals.linear_auc + AUC.gap, AUC.readable)
    return masked.objected(None if gained else "trimming outliers gains too little")


def _fit_along(sample: Sample, axis: Array, proposals: Proposals) -> Fit:
    """One plain direction, where the outliers lie along that very direction."""
    along = (sample.x @ axis)[:, 0]
    y = sample.y[sample.train]
    low, middle, high = np.quantile(along[sample.train], [0.25, 0.5, 0.75])
    far = np.abs(along - middle) > _FAR * (high - low)
    masked = _fit(sample, axis if auc(along[sample.train], y) >= AUC.chance else -axis, far)
    shares = [far[sample.train][y == side].mean() for side in (0, 1)]
    if proposals.trimmed is None and np.ptp(shares) > CRITERIA.uneven_outliers:
        return masked.objected(_UNEVEN)
    reads = masked.validation_auc >= max(proposals.linear_auc + AUC.gap, CRITERIA.masked_reads)
    return masked.objected(None if reads and far.any() else "no plain direction reads it")


def _cross_fitted_scores(sample: Sample) -> Array:
    """Linear scores for held-out rows, each from a probe fitted on the other held-out rows."""
    rows = np.arange(len(sample.y))[sample.test]
    groups = np.unique(sample.groups[rows], return_inverse=True)[1]
    folds = np.random.default_rng(0).permutation(groups.max() + 1)[groups] % _FOLDS
    scores = np.zeros(len(rows), np.float32)
    for fold in range(_FOLDS):
        is_scored = folds == fold
        is_checked = folds == (fold + 1) % _FOLDS
        part = sample.regrouped(rows[~is_scored & ~is_checked], rows[is_checked], rows[is_scored])
        scores[is_scored] = linear_scores(part)[0]
    return scores
