"""What the rows' nearest neighbours say about a layer."""

import numpy as np

from foldviz.core.values import Array
from foldviz.numerics.probes.distances import row_lengths, squared_distances

_MOST_ROWS = 4500  # every row is compared with all, so the cost grows as the square
_LOCAL_AXES = 10  # every triple of them is tried, so the cost grows as the cube
_MOST_POINTS = 1500  # in the graph of neighbours; enough to fill a curve with no false gap
_NEIGHBOURS = 12  # where two classes mix, so many are of one class once in 4,000 rows


def local_axes(z: Array) -> Array:
    """The axes (dimensions, count) along which each whitened row differs most from its nearest.

    Where a word or an entity recurs, most directions only tell which one it is. A feature that
    varies among its rows lies in the few that are left.
    """
    z = z[:: 1 + len(z) // _MOST_ROWS]
    directions = z / (row_lengths(z)[:, None] + 1e-12)
    cosines = directions @ directions.T
    np.fill_diagonal(cosines, -1)
    steps = z - z[cosines.argmax(1)]
    widest_first = np.linalg.eigh(steps.T @ steps)[1][:, ::-1]
    return widest_first[:, :_LOCAL_AXES]


def largest_pieces(points: Array, labels: Array) -> tuple[float, float]:
    """For each class, the largest share of it that hangs together and clear of the other class."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    stride = 1 + len(points) // _MOST_POINTS
    points, labels = points[::stride], labels[::stride]
    apart = squared_distances(points, points)
    count = min(_NEIGHBOURS, len(points) - 1)
    is_near = apart <= np.partition(apart, count, axis=1)[:, [count]]
    is_clear = ~np.any(is_near & (labels[:, None] != labels), axis=1)
    ties = is_near & is_near.T & is_clear & is_clear[:, None]
    pieces = connected_components(coo_array(ties), directed=False)[1]
    absent, present = (
        np.bincount(pieces[labels == side], minlength=1).max() / max(1, int(np.sum(labels == side)))
        for side in (0, 1)
    )
    return float(absent), float(present)
