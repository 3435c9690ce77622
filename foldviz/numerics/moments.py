"""Axes from second moments: of two classes, and of a read-out's gradients."""

import numpy as np

from foldviz.core.devices import backend_for
from foldviz.core.values import Array
from foldviz.numerics.probes.distances import row_lengths

_BLOCK = 8192  # rows, so that no copy of a large layer is made


def moment_spectrum(z: Array, labels: Array) -> tuple[Array, Array]:
    """Eigenvalues, largest in size first, and axes of absent minus present second moments."""
    weights = np.where(labels == 1, -1 / np.sum(labels == 1), 1 / np.sum(labels == 0))
    sizes, axes = weighted_moment_axes(z, weights)
    order = np.argsort(-np.abs(sizes))
    return sizes[order], axes[:, order]


def weighted_moment_axes(z: Array, weights: Array) -> tuple[Array, Array]:
    """The eigenvalues, rising, and the axes of the second moment of weighted rows."""
    backend = backend_for(z)
    rows = backend.put(z)
    weights = backend.put(weights)
    blocks = (slice(at, at + _BLOCK) for at in range(0, len(z), _BLOCK))
    sizes, axes = backend.eigh(sum((rows[some].T * weights[some]) @ rows[some] for some in blocks))
    return sizes, backend.get(axes)


def bounded(z: Array) -> Array:
    """Far rows drawn in, so that a few outliers cannot decide a second moment."""
    backend, lengths = backend_for(z), row_lengths(z)[:, None]
    return backend.wrapped(
        backend.put(z) * backend.put(np.minimum(1, np.quantile(lengths, 0.8) / (lengths + 1e-12)))
    )


def gradient_axes(gradients: Array, count: int = 8) -> Array:
    """The directions along which a read-out changes most, from its gradients (rows, dimensions)."""
    return np.linalg.eigh(gradients.T @ gradients)[1][:, ::-1][:, :count].astype(np.float32)
