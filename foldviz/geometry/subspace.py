"""Candidate subspaces for a feature, from the model's gradients or the activations alone."""

import numpy as np

from foldviz.geometry.pursuit import telling_subsets
from foldviz.geometry.readout import Reader, Readout, fit_formula, neighbour_readout
from foldviz.probes.mlp import Mlps, random_mlps, train_mlps
from foldviz.probes.sample import Sample
from foldviz.values import Array


def moment_spectrum(z: Array, labels: Array) -> tuple[Array, Array]:
    """Eigenvalues, largest in size first, and axes of absent minus present second moments."""
    weights = np.where(labels == 1, -1 / np.sum(labels == 1), 1 / np.sum(labels == 0))
    sizes, axes = np.linalg.eigh((z.T * weights.astype(np.float32)) @ z)
    order = np.argsort(-np.abs(sizes))
    return sizes[order], axes[:, order]


def bounded(z: Array) -> Array:
    """Far rows drawn in, so that a few outliers cannot decide a second moment."""
    lengths = np.linalg.norm(z, axis=1, keepdims=True)
    return z * np.minimum(1, np.quantile(lengths, 0.8) / (lengths + 1e-12))


def gradient_axes(gradients: Array, count: int = 8) -> Array:
    """The directions along which a read-out changes most, from its gradients (rows, dimensions)."""
    return np.linalg.eigh(gradients.T @ gradients)[1][:, ::-1][:, :count].astype(np.float32)


def probe_axes(sample: Sample, within: Array | None = None) -> tuple[Reader, Array]:
    """An MLP probe and its gradient axes, optionally `within` some axes only."""

    def inputs(z: Array) -> Array:
        return np.clip(z if within is None else z @ within, -8, 8)

    x = inputs(sample.x[sample.seen])
    probe = train_mlps(
        random_mlps(1, x.shape[1], 64),
        x,
        sample.labels,
        (sample.train, sample.validation),
        rate=min(0.04, 0.16 / x.shape[1] ** 0.5),
        most_steps=800,
    )
    axes = gradient_axes(probe.input_gradients(x[sample.train], 0))
    return lambda z: probe.scores(inputs(z))[0], axes if within is None else within @ axes


def grown(sample: Sample, axes: Array) -> Array:
    """`axes` and one more: where the classes' means differ most within slices along them.

    Each axis is then found again from the others, which sharpens them all.
    """
    z, y = sample.x[sample.train], sample.y[sample.train]
    size = axes.shape[1] + 1
    for _ in range(3 * size):
        axes = np.linalg.qr(axes[:, 1 - size :])[0]
        along = z @ axes
        bins = 14 if size == 2 else 7
        cells = np.clip((along / along.std(0) + 2) * bins / 4, 0, bins - 1).astype(int)
        slices = np.eye(bins ** (size - 1), dtype=np.float32)[cells @ bins ** np.arange(size - 1)]
        counts = slices.sum(0) + 1e-6
        gaps = (
            (slices * (y - slices @ (y @ slices / counts))[:, None]).T @ z / counts[:, None] ** 0.5
        )
        gaps -= gaps @ axes @ axes.T
        axes = np.column_stack([axes, np.linalg.svd(gaps, full_matrices=False)[2][0]])
    return axes


def sharpened(sample: Sample, start: Readout) -> Readout:
    """A bottleneck probe, trained in turns: a small MLP on the axes, then the axes under it."""
    record, parts = start, (sample.train, sample.validation)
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

        def formula(s: Array, probe: Mlps = probe) -> tuple[Array, Array]:
            return probe.scores(s.T)[0], probe.input_gradients(s.T, 0).T

        found = neighbour_readout(sample, fit_formula("unnamed", formula, sample, axes, 30).axes)
        gain = found.validation_auc - record.validation_auc
        record = found if gain > 0 else record
        if gain < 0.01:
            break
    return record


def flat_subspaces(sample: Sample, flat: Array) -> list[Array]:
    """The single axes, pairs and triples among `flat` that say most about the label."""
    along, labels = sample.x[sample.train] @ flat, sample.y[sample.train]
    return [
        flat[:, subset]
        for size, count in ((1, 1), (2, 2), (3, 2))
        for subset in telling_subsets(along, labels, size, count)
    ]
