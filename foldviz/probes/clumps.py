"""Rows that are near-copies of each other in a layer: one word, name or image, many times over.

A probe can tell such a row's label by remembering its clump, without reading any feature.
"""

from bisect import bisect_left
from dataclasses import dataclass

import numpy as np

from foldviz.data.splits import thinned
from foldviz.progress import checkpoint
from foldviz.values import Array

FEWEST_CLUMPS = 25  # fewer are a code of a few clusters, such as a ring's
_SKETCH, _QUERIES, _CANDIDATES, _BLOCK = 96, 256, 8, 512
_NEAR = 0.75  # of the distance within which a row has a 25th of all rows
_LARGEST_SHARE = 2 / FEWEST_CLUMPS


@dataclass(frozen=True)
class Neighbourhoods:
    """A glance at a few rows, the `queries`: the `nearest` row of another group to each, and about
    how many clumps of near-copies all the rows come in."""

    queries: Array
    nearest: Array
    clumps: float


def sketched(white: Array) -> Array:
    """Whitened rows in few dimensions, with about the same distances."""
    if white.shape[1] <= _SKETCH:
        return np.ascontiguousarray(white, np.float32)
    return white @ np.random.default_rng(0).standard_normal((white.shape[1], _SKETCH), np.float32)


def glance(points: Array, groups: Array) -> Neighbourhoods:
    queries = thinned(np.arange(len(points)), _QUERIES)
    apart = squared_distances(points[queries], points)
    reach = np.partition(apart, len(points) // FEWEST_CLUMPS, axis=1)[
        :, len(points) // FEWEST_CLUMPS
    ]
    sizes = np.sum(apart <= _NEAR**2 * reach[:, None], axis=1)
    apart[groups[queries, None] == groups] = np.inf
    return Neighbourhoods(
        queries, apart.argmin(1), float(len(points) * np.mean(1 / np.maximum(sizes, 1)))
    )


def find_clumps(points: Array, groups: Array) -> Array:
    """Each row's clump, with `groups` kept whole. Rows are joined to their neighbours, the nearest
    first, until one more would start to join everything up."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    members = np.unique(groups, return_inverse=True)[1]
    neighbours, lengths = _near_neighbours(points)
    order = np.argsort(lengths, axis=None)
    starts, ends = members[order // _CANDIDATES], members[neighbours.ravel()[order]]

    def joined_by(count: int) -> Array:
        ties = coo_array(
            (np.ones(count), (starts[:count], ends[:count])), shape=[members.max() + 1] * 2
        )
        return connected_components(ties, directed=False)[1][members]

    def is_too_joined(count: int) -> bool:
        return bool(np.bincount(joined_by(count)).max() > _LARGEST_SHARE * len(points))

    step = 1 + len(order) // 256
    return joined_by(
        max(0, bisect_left(range(0, len(order), step), True, key=is_too_joined) - 1) * step
    )


def _near_neighbours(points: Array) -> tuple[Array, Array]:
    """Each row's nearest in each of a few random shares of the rows, and how far they are beside
    the farthest of them. That is many times faster than sorting for the nearest of all."""
    shares = np.array_split(np.random.default_rng(0).permutation(len(points)), _CANDIDATES)
    halves = np.square(points).sum(1) / 2
    padded = np.column_stack([points, np.ones(len(points), np.float32)])
    neighbours = np.empty((len(points), _CANDIDATES), int)
    for at, share in enumerate(shares):
        others, place = np.column_stack([points[share], -halves[share]]).T, np.full(len(points), -1)
        place[share] = np.arange(len(share))
        for start in range(0, len(points), _BLOCK):
            checkpoint()
            closeness, own = padded[start : start + _BLOCK] @ others, place[start : start + _BLOCK]
            closeness[own >= 0, own[own >= 0]] = -np.inf
            neighbours[start : start + _BLOCK, at] = share[closeness.argmax(1)]
    return neighbours, np.linalg.norm(points[neighbours] - points[:, None], axis=2)


def squared_distances(a: Array, b: Array) -> Array:
    # One matrix product: several times faster than SciPy's cdist in wide layers.
    return np.maximum(np.square(a).sum(1)[:, None] + np.square(b).sum(1) - 2 * a @ b.T, 0)
