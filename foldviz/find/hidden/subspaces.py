"""Ways to find and improve a subspace that holds a feature, whatever its shape."""

from dataclasses import dataclass

import numpy as np

from foldviz.core.scoring.scores import auc
from foldviz.core.values import Array
from foldviz.find.hidden.criteria import CRITERIA
from foldviz.find.hidden.fits import Fit, FormulaShape, tuned
from foldviz.find.hidden.unnamed import fit_neighbours
from foldviz.numerics.moments import bounded, gradient_axes, weighted_moment_axes
from foldviz.numerics.probes.mlp import Mlps, random_mlps, train_mlps
from foldviz.numerics.probes.sample import Sample
from foldviz.numerics.probes.trimmed import WIDE
from foldviz.numerics.pursuit import telling_subsets
from foldviz.numerics.whitened import first_columns

_SLICES = 5  # along each axis of a plane; more would leave too few rows for each cell's mean
_PLANES = 150  # tried within three axes; one then lies within about 5° of any given plane
_FARTHEST_INPUT = 8  # standard deviations; clipping there keeps outliers from swamping an MLP


@dataclass(frozen=True)
class FreeProbe:
    """An MLP on a whitened layer, or `within` some axes of it."""

    mlp: Mlps
    within: Array | None
    validation_auc: float = 0.0

    def scores(self, z: Array) -> Array:
        return self.mlp.scores(_inputs(z, self.within))[0]


def _inputs(z: Array, within: Array | None) -> Array:
    return np.clip(z if within is None else z @ within, -_FARTHEST_INPUT, _FARTHEST_INPUT)


@dataclass(frozen=True)
class _Bottleneck(FormulaShape):
    """An MLP on a few axes, as a formula whose axes can be tuned."""

    mlp: Mlps

    def formula(self, s: Array) -> tuple[Array, Array]:
        return self.mlp.scores(s.T)[0], self.mlp.input_gradients(s.T, 0).T


def probe_axes(sample: Sample, within: Array | None = None) -> tuple[FreeProbe, Array]:
    """An MLP probe and its gradient axes, optionally `within` some axes only."""

    x = _inputs(sample.x[sample.seen], within)
    probe = train_mlps(
        random_mlps(1, x.shape[1], 64),
        x,
        sample.labels,
        (sample.train, sample.validation),
        rate=min(0.04, 0.16 / x.shape[1] ** 0.5),
        most_steps=800,
    )
    axes = gradient_axes(probe.input_gradients(x[sample.train], 0))
    validation_auc = auc(probe.scores(x[sample.validation])[0], sample.y[sample.validation])
    return FreeProbe(probe, within, validation_auc), axes if within is None else within @ axes


def grown(sample: Sample, axes: Array) -> Array:
    """`axes` and one more: where the classes' means differ most within slices along them.

    Each axis is then found again from the others, which sharpens them all.
    """
    z = sample.x[sample.train]
    y = sample.y[sample.train]
    size = axes.shape[1] + 1
    for _ in range(3 * size):
        axes = np.linalg.qr(axes[:, 1 - size :])[0]
        along = z @ axes
        bins = 14 if size == 2 else 7
        cells = np.clip((along / along.std(0) + 2) * bins / 4, 0, bins - 1).astype(int)
        slices = np.eye(bins ** (size - 1), dtype=np.float32)[cells @ bins ** np.arange(size - 1)]
        counts = slices.sum(0) + 1e-6
        residuals = y - slices @ (y @ slices / counts)  # each label less its slice's mean
        gaps = (slices * residuals[:, None]).T @ z / counts[:, None] ** 0.5
        gaps -= gaps @ axes @ axes.T
        axes = np.column_stack([axes, np.linalg.svd(gaps, full_matrices=False)[2][0]])
    return axes


def with_third_axis(sample: Sample, plane: Array) -> list[Array]:
    """The plane, and the axis that is best told by a row's place in it together with its label.
    That is where two loops part (sliced inverse regression). In a wide layer it is sought first
    among the widest directions alone, where there is less noise."""
    z = sample.x[sample.train]
    plane = np.linalg.qr(plane)[0]
    along = z @ plane
    cells = np.clip((along / along.std(0) + 2) * _SLICES / 4, 0, _SLICES - 1).astype(int)
    slices = np.unique(2 * (cells @ [1, _SLICES]) + sample.y[sample.train], return_inverse=True)[1]
    members = np.eye(slices.max() + 1, dtype=np.float32)[slices]
    means = members.T @ z / np.sqrt(members.sum(0))[:, None]
    means -= means @ plane @ plane.T
    size = z.shape[1]
    thirds = (
        np.linalg.svd(means[:, :width], full_matrices=False)[2][0]
        for width in sorted({min(size, WIDE), size})
    )
    return [np.column_stack([plane, np.pad(third, (0, size - len(third)))]) for third in thirds]


def mean_axis(sample: Sample) -> Array:
    """(dimensions, 1): the direction from one class's mean to the other's."""
    y = sample.y[sample.train]
    axis = sample.x[sample.train].T @ (y - y.mean())[:, None]
    return axis / (np.linalg.norm(axis) + 1e-12)


def partner_planes(sample: Sample, line: Array) -> list[Array]:
    """The line, and the axis that is widest where the line is near zero, as across a ring."""
    z = sample.x[sample.train]
    squares = np.square(z @ line)[:, 0]
    size = z.shape[1]
    planes = []
    for width in sorted({min(size, WIDE), size}):
        narrow = bounded(first_columns(z, width))
        partner = weighted_moment_axes(narrow, squares - squares.mean())[1][:, 0]
        planes.append(np.column_stack([line, np.pad(partner, (0, size - width))]))
    return planes


def plane_within(sample: Sample, triple: Array) -> Array:
    """The plane within three axes that says most about the label."""
    along = sample.x[sample.train] @ triple
    y = sample.y[sample.train]
    normals = np.random.default_rng(0).standard_normal((_PLANES, 1, 3))
    planes = np.linalg.svd(normals)[2][:, 1:].mT
    chi_squares = [telling_subsets(along @ plane, y, 2, 1)[0][0] for plane in planes]
    return triple @ planes[np.argmax(chi_squares)]


def sharpened(sample: Sample, start: Fit) -> Fit:
    """A bottleneck probe, trained in turns: a small MLP on the axes, then the axes under it."""
    record = start
    parts = (sample.train, sample.validation)
    for _ in range(4):
        axes = np.linalg.qr(record.axes)[0].astype(np.float32)
        probe = train_mlps(
            random_mlps(1, axes.shape[1]),
            sample.x[sample.seen] @ axes,
            sample.labels,
            parts,
            rate=0.06,
            patience=4,
            most_steps=400,
        )
        candidate = fit_neighbours(sample, tuned(_Bottleneck(probe), sample, axes, 30).axes)
        gain = candidate.validation_auc - record.validation_auc
        record = candidate if gain > 0 else record
        if gain < CRITERIA.small_gain:
            break
    return record


def flat_subspaces(sample: Sample, flat: Array) -> list[Array]:
    """The single axes, pairs and triples among `flat` that say most about the label."""
    along = sample.x[sample.train] @ flat
    labels = sample.y[sample.train]
    return [
        flat[:, subset]
        for size, count in ((1, 1), (2, 2), (3, 2))
        for _, subset in telling_subsets(along, labels, size, count)
    ]
