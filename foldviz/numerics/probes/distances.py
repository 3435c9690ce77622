"""Distances between rows."""

import numpy as np

from foldviz.core.devices import backend_for
from foldviz.core.values import Array


def squared_distances(a: Array, b: Array) -> Array:
    # One matrix product: several times faster than SciPy's cdist in wide layers.
    return np.maximum(np.square(a).sum(1)[:, None] + np.square(b).sum(1) - 2 * a @ b.T, 0)


def distances(a: Array, b: Array) -> Array:
    return np.sqrt(squared_distances(a, b))


def row_lengths(x: Array) -> Array:
    backend = backend_for(x)
    rows = backend.put(x)
    return np.sqrt(backend.get(backend.xp.einsum("ij,ij->i", rows, rows)))
