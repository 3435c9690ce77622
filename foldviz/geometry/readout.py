"""A read-out of a feature from a few whitened axes, and how one is fitted."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from foldviz.geometry.linking import Linking
from foldviz.probes.adam import Adam
from foldviz.probes.sample import Sample
from foldviz.probes.scores import auc
from foldviz.probes.trimmed import WIDE
from foldviz.progress import checkpoint
from foldviz.values import Array

# From coordinates (axes, rows) to each row's score and its slope along each axis.
Formula = Callable[[Array], tuple[Array, Array]]
# From whitened rows to their scores.
Reader = Callable[[Array], Array]
_PATIENCE = 2  # checks, ten steps apart, with nothing gained


@dataclass(frozen=True)
class Readout:
    """The shape lies in `z @ axes - centre`."""

    name: str
    axes: Array
    centre: Array
    reader: Reader
    validation_auc: float
    harmonic: int | None = None
    linking: Linking | None = None
    objection: str | None = None

    def coordinates(self, z: Array) -> Array:
        return z @ self.axes - self.centre


def readout(name: str, sample: Sample, axes: Array, centre: Array, reader: Reader) -> Readout:
    found = auc(reader(sample.x[sample.validation]), sample.y[sample.validation])
    return Readout(name, axes, centre, reader, found)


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
        along, shift = weights.copy(), centre.copy()
        return readout(
            name, sample, along.T, shift, lambda x: sign * formula(along @ x.T - shift[:, None])[0]
        )

    record = current()
    if not record.validation_auc > 0.53:
        return record
    turning, shifting, scaling = Adam([weights]), Adam([centre]), Adam([line])
    idle = 0
    for step in range(1, steps + 1):
        checkpoint()
        raw, slopes = formula(_product(weights, z.T) - centre[:, None])
        standard = (raw - middle) / spread
        error = (0.5 + 0.5 * np.tanh(0.5 * (line[0] * standard + line[1])) - y) / len(y)
        pull = slopes * (error * line[0] / spread)
        fading = 1 - 0.9 * step / steps
        turning.step([_product(pull.astype(np.float32), z)], fading * 0.15 / z.shape[1] ** 0.5)
        shifting.step([-pull.sum(1)], fading * 0.03)
        scaling.step([np.array([error @ standard, error.sum()])], 0.1)
        if step % 10 == 0:
            now = current()
            idle = 0 if now.validation_auc > record.validation_auc + 0.0005 else idle + 1
            record = now if now.validation_auc >= record.validation_auc else record
            given_up = idle >= _PATIENCE and z.shape[1] > WIDE  # narrow fits cost too little to cut
            if given_up or (step >= 20 and record.validation_auc < 0.6):
                break
    return record


def _product(few: Array, matrix: Array) -> Array:
    """BLAS takes two or three rows twice as fast one at a time."""
    return (few[:, None] @ matrix)[:, 0] if len(few) <= 3 else few @ matrix


def objected(one: Readout, objection: str | None) -> Readout:
    return replace(one, objection=objection)


def neighbour_readout(sample: Sample, axes: Array) -> Readout:
    """A probe that assumes no shape: the labels of the nearest training rows along `axes`."""
    from scipy.spatial import KDTree

    along = sample.x[sample.train] @ axes.astype(np.float32)
    spread, labels = along.std(0) + 1e-12, sample.y[sample.train]
    tree, read = KDTree(along / spread, 32, balanced_tree=False), (axes / spread).astype(np.float32)
    count = min(int(np.clip(len(along) ** 0.5 / 3, 2, 40)), len(along))

    def reader(x: Array) -> Array:
        return labels[tree.query(x @ read, count)[1]].mean(1)

    return readout("unnamed", sample, axes, np.zeros(axes.shape[1], np.float32), reader)
