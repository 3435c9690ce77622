"""A shape on trial in a few whitened axes, and how those axes are tuned."""

from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from foldviz.core.progress import checkpoint
from foldviz.core.scoring.scores import auc
from foldviz.core.values import Array
from foldviz.find.hidden.shape import HiddenShape
from foldviz.numerics.probes.adam import Adam
from foldviz.numerics.probes.sample import Sample
from foldviz.numerics.probes.trimmed import WIDE

_STEPS_PER_CHECK = 10  # scoring validation rows takes a sort, so it is not done at every step
_PATIENCE = 2  # checks with no gain, after which tuning in a wide layer stops
_HOPELESS_START = 0.53  # an AUC so near chance that tuning has no slope to follow
_HOPELESS_LATER = 0.6  # an AUC that a fit must reach in its first checks, or it is dropped
_GAIN = 0.0005  # a smaller rise in AUC does not renew the patience


@dataclass(frozen=True)
class Fit:
    """The shape lies in `z @ axes - centre`. It passes unless there is an `objection`."""

    shape: HiddenShape
    axes: Array
    centre: Array
    validation_auc: float
    objection: str | None = None

    @property
    def size(self) -> int:
        return self.axes.shape[1]

    def coordinates(self, z: Array) -> Array:
        return z @ self.axes - self.centre

    def scores(self, z: Array) -> Array:
        return self.shape.score(self.coordinates(z))

    def objected(self, objection: str | None) -> Fit:
        """The first objection stands."""
        return replace(self, objection=self.objection or objection)


def scored(shape: HiddenShape, sample: Sample, axes: Array, centre: Array | None = None) -> Fit:
    axes = axes.astype(np.float32, copy=False)
    fit = Fit(shape, axes, np.zeros(axes.shape[1], np.float32) if centre is None else centre, 0)
    validation_auc = auc(fit.scores(sample.x[sample.validation]), sample.y[sample.validation])
    return replace(fit, validation_auc=validation_auc)


def best(fits: Iterable[Fit]) -> Fit:
    return max(fits, key=lambda fit: (fit.objection is None, fit.validation_auc))


def passing(fits: Iterable[Fit]) -> list[Fit]:
    return [fit for fit in fits if fit.objection is None]


@dataclass(frozen=True, kw_only=True)
class FormulaShape(HiddenShape):
    """A shape whose score is a fixed, smooth formula, times a `sign`."""

    sign: float = field(default=1.0, compare=False, repr=False)

    @abstractmethod
    def formula(self, s: Array) -> tuple[Array, Array]:
        """From coordinates (axes, rows) to each row's score and its slope along each axis."""

    def score(self, coordinates: Array) -> Array:
        return self.sign * self.formula(coordinates.T)[0]


def tuned(shape: FormulaShape, sample: Sample, axes: Array, steps: int = 60) -> Fit:
    """With its axes and centre tuned by logistic loss; `sample.x` is whitened."""
    formula = shape.formula
    z = sample.x[sample.train]
    y = sample.y[sample.train]
    weights = np.array(axes.T, np.float32, order="C")
    centre = np.zeros(len(weights), np.float32)
    start = formula(weights @ z.T)[0]
    middle = start.mean()
    spread = start.std() + 1e-9
    gap = (start[y == 1].mean() - start[y == 0].mean()) / spread
    line = np.array([2 * gap, np.log(y.mean() / (1 - y.mean()))], np.float32)
    shape = replace(shape, sign=float(np.sign(gap) or 1))

    def current() -> Fit:
        return scored(shape, sample, weights.T.copy(), centre.copy())

    record = current()
    if not record.validation_auc > _HOPELESS_START:
        return record
    turning = Adam([weights])
    shifting = Adam([centre])
    scaling = Adam([line])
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
        if step % _STEPS_PER_CHECK == 0:
            now = current()
            idle = 0 if now.validation_auc > record.validation_auc + _GAIN else idle + 1
            record = now if now.validation_auc >= record.validation_auc else record
            given_up = idle >= _PATIENCE and z.shape[1] > WIDE  # narrow fits cost too little to cut
            has_had_time = step >= _STEPS_PER_CHECK * _PATIENCE
            if given_up or (has_had_time and record.validation_auc < _HOPELESS_LATER):
                break
    return record


def _product(few: Array, matrix: Array) -> Array:
    """BLAS takes two or three rows twice as fast one at a time."""
    return (few[:, None] @ matrix)[:, 0] if len(few) <= 3 else few @ matrix
