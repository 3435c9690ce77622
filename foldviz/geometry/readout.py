"""A read-out of a feature from a few whitened axes, and how one is fitted."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from foldviz.geometry.linking import Linking
from foldviz.probes.adam import Adam
from foldviz.probes.sample import Sample
from foldviz.probes.scores import auc
from foldviz.progress import checkpoint
from foldviz.values import Array

# From coordinates (axes, rows) to each row's score and its slope along each axis.
Formula = Callable[[Array], tuple[Array, Array]]


@dataclass(frozen=True)
class Readout:
    """The shape lies in `z @ axes - centre`. `scores` covers every row of the sample."""

    name: str
    axes: Array
    centre: Array
    scores: Array
    validation_auc: float
    harmonic: int | None = None
    linking: Linking | None = None
    objection: str | None = None

    def coordinates(self, z: Array) -> Array:
        return z @ self.axes - self.centre


def readout(name: str, sample: Sample, axes: Array, centre: Array, scores: Array) -> Readout:
    found = auc(scores[sample.validation], sample.y[sample.validation])
    return Readout(name, axes, centre, scores, found)


def rank(one: Readout) -> tuple[bool, float]:
    return one.objection is None, one.validation_auc


def best(readouts: list[Readout]) -> Readout:
    return max(readouts, key=rank)


def fit_formula(
    name: str, formula: Formula, sample: Sample, axes: Array, steps: int = 60
) -> Readout:
    """Tune the axes and centre of a fixed formula by logistic loss; `sample.x` is whitened."""
    z, y = sample.x[sample.train], sample.y[sample.train]
    weights = np.array(axes.T, np.float32, order="C")
    centre = np.zeros(len(weights), np.float32)
    start = formula(weights @ z.T)[0]
    middle, spread = start.mean(), start.std() + 1e-9
    gap = (start[y == 1].mean() - start[y == 0].mean()) / spread
    line = np.array([2 * gap, np.log(y.mean() / (1 - y.mean()))], np.float32)
    sign = np.sign(gap) or 1

    def current() -> Readout:
        scores = sign * formula(weights @ sample.x.T - centre[:, None])[0]
        return readout(name, sample, weights.T.copy(), centre.copy(), scores)

    record = current()
    if not record.validation_auc > 0.53:
        return record
    turning, shifting, scaling = Adam([weights]), Adam([centre]), Adam([line])
    for step in range(1, steps + 1):
        checkpoint()
        raw, slopes = formula(weights @ z.T - centre[:, None])
        standard = (raw - middle) / spread
        error = (0.5 + 0.5 * np.tanh(0.5 * (line[0] * standard + line[1])) - y) / len(y)
        pull = slopes * (error * line[0] / spread)
        fading = 1 - 0.9 * step / steps
        turning.step([pull.astype(np.float32) @ z], fading * 0.15 / z.shape[1] ** 0.5)
        shifting.step([-pull.sum(1)], fading * 0.03)
        scaling.step([np.array([error @ standard, error.sum()])], 0.1)
        if step % 10 == 0:
            now = current()
            record = now if now.validation_auc >= record.validation_auc else record
            if step >= 20 and record.validation_auc < 0.6:
                break
    return record


def objected(one: Readout, objection: str | None) -> Readout:
    return replace(one, objection=objection)


def neighbour_readout(sample: Sample, axes: Array) -> Readout:
    """A probe that assumes no shape: the labels of the nearest training rows along `axes`."""
    from scipy.spatial import KDTree

    along = sample.x @ axes.astype(np.float32)
    along = along / (along[sample.train].std(0) + 1e-12)
    count = int(np.clip(sample.train_count**0.5 / 3, 2, 40))
    scores = np.zeros(len(along), np.float32)
    unseen = slice(sample.train_count, None)
    _, neighbours = KDTree(along[sample.train]).query(along[unseen], min(count, sample.train_count))
    scores[unseen] = sample.y[neighbours].mean(1)
    return readout("unnamed", sample, axes, np.zeros(axes.shape[1], np.float32), scores)
