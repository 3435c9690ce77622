"""Non-linear maps of a whole layer, and nearest neighbours in it."""

import numpy as np

from foldviz.core.progress import checkpoint, report
from foldviz.core.values import Array

MOST_MAPPED = 3000  # rows in a t-SNE map; more would show little else, and keep the user waiting
_BLOCK = 16_384  # rows compared at once, so that a memory-mapped layer is never copied whole


def tsne(x: Array) -> Array:
    """(rows, 2). It keeps neighbours and distorts everything else."""
    from sklearn.decomposition import PCA
    from sklearn.manifold import TSNE

    report("Laying out t-SNE")
    if len(x) < 5 or not x.std(0).any():
        return np.zeros((len(x), 2), np.float32)
    reduced = PCA(min(50, *x.shape), random_state=0).fit_transform(x)
    start = "pca" if reduced.shape[1] > 1 else "random"
    layout = TSNE(perplexity=min(30, len(x) / 4), max_iter=500, init=start, random_state=0)
    return layout.fit_transform(reduced)


def nearest_rows(layer: Array, vector: Array, count: int) -> tuple[Array, Array]:
    """The rows nearest to `vector` in the full layer, and their Euclidean distances."""
    parts = []
    for start in range(0, len(layer), _BLOCK):
        checkpoint()
        offsets = np.asarray(layer[start : start + _BLOCK], np.float32) - vector
        parts.append(np.einsum("ij,ij->i", offsets, offsets))
    squared = np.concatenate(parts)
    rows = np.argsort(squared, kind="stable")[:count]
    return rows, np.sqrt(squared[rows])
