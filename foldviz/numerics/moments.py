"""Axes from second moments: of two classes, and of a read-out's gradients."""

import numpy as np

from foldviz.core.devices import backend_for
from foldviz.core.values import Array
from foldviz.numerics.probes.distances import row_lengths

_BLOCK = 8192  # rows, so that no copy of a large layer is made
_LONGEST_QUANTILE = 0.8  # longer rows are shortened to this quantile; most stay as they are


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
    sizes, axes = backend.eigh(
        sum((rows[block].T * weights[block]) @ rows[block] for block in blocks)
    )
    return sizes, backend.get(axes)


def bounded(z: Array) -> Array:
    """`z` with its longest rows shortened, so that a few outliers cannot decide a second moment."""
    backend = backend_for(z)
    lengths = row_lengths(z)[:, None]
    longest = np.quantile(lengths, _LONGEST_QUANTILE)
    shrinkage = np.minimum(1, longest / (lengths + 1e-12))
    return backend.wrapped(backend.put(z) * backend.put(shrinkage))


def gradient_axes(gradients: Array, count: int = 8) -> Array:
    """The directions along which a read-out changes most, from its gradients (rows, dimensions)."""
    strongest_first = np.linalg.eigh(gradients.T @ gradients)[1][:, ::-1]
    return strongest_first[:, :count].astype(np.float32)
