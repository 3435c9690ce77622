"""Finding whether rows lie in a few tight clusters, and in which directions those differ."""

from dataclasses import dataclass

import numpy as np

from foldviz.core.values import Array
from foldviz.io.splits import subsample
from foldviz.numerics.probes.distances import distances, squared_distances

_FEWEST_CLUSTERS = 3  # a line parts any two
MOST_CLUSTERS = 32  # more pieces than this are no longer a code of a few clusters
_MOST_POINTS = 900  # rows in the neighbour graph, whose cost grows as their square
_NEIGHBOURS = 7  # per row; fewer would split a cluster, and more would join two
_SMALLEST = 0.008  # the share of rows below which a piece of the graph is only strays
_COVERED = 0.85  # the share of rows that the clusters must hold between them
_MIXED = 0.22  # a cluster's minority share; more than label noise would put in the wrong class
_VALLEY = 0.5  # of the lesser peak on either side; a smooth cloud dips less
_SAME_STEP = 0.15  # of its length; random clusters seldom repeat a step this closely
_FEWEST_REPEATS = 3  # of one step; any parallelogram has two
_APART = 1.5  # variance between clusters over that within them, along a direction that counts


@dataclass(frozen=True)
class FewClusters:
    """`centres` (clusters, directions) lie in `z @ axes`, and `members` numbers each row's."""

    axes: Array
    centres: Array
    members: Array


def find_clusters(z: Array, labels: Array, axes: Array) -> FewClusters | None:
    """Starts from `axes`, and turns to wherever in the whitened rows `z` the clusters differ."""
    clusters = None
    for _ in range(3):
        points = z @ axes
        centres = _dense_centres(points)
        if centres is None:
            break
        pieces = _joined_where_dense(points, centres)
        if pieces.max() + 1 < _FEWEST_CLUSTERS:
            break
        centres, members = _parted_by_label(points, labels, pieces)
        sizes = np.bincount(members, minlength=len(centres)).clip(1)
        means = np.eye(len(centres), dtype=np.float32)[members].T @ z / sizes[:, None]
        _, spreads, directions = np.linalg.svd(
            means * np.sqrt(sizes / len(z))[:, None], full_matrices=False
        )
        within = (z @ directions.T).var(0) - spreads**2
        axes = directions[spreads**2 > _APART * within].T.astype(np.float32)
        if not axes.size:
            break
        settled = clusters and len(clusters.centres) == len(centres)
        clusters = FewClusters(axes, means @ axes, members)
        if settled:
            break
    return clusters


def _joined_where_dense(points: Array, centres: Array) -> Array:
    """Each row's cluster, where two count as one unless the rows thin out between them.
    A graph of neighbours falls apart by chance even in a smooth cloud."""
    from scipy.sparse.csgraph import connected_components

    ranked = np.argsort(squared_distances(points, centres), axis=1)
    members = ranked[:, 0]
    are_joined = np.zeros((len(centres), len(centres)), bool)
    for first, second in np.unique(np.sort(ranked[:, :2]), axis=0):
        step = centres[second] - centres[first]
        pair = points[(members == first) | (members == second)]
        along = (pair - centres[first]) @ step / (step @ step + 1e-12)
        are_joined[first, second] = not _has_valley(along)
    return connected_components(are_joined, directed=False)[1][members]


def _has_valley(along: Array) -> bool:
    """Whether rows thin out somewhere between two centres, which lie at 0 and 1."""
    counts, edges = np.histogram(along, np.arange(-3.5, 8) / 4)
    between = np.flatnonzero((edges[:-1] > 0) & (edges[1:] < 1))
    return any(
        counts[at] < _VALLEY * min(counts[:at].max(), counts[at + 1 :].max()) for at in between
    )


def _parted_by_label(points: Array, labels: Array, members: Array) -> tuple[Array, Array]:
    """Split each cluster that holds both classes, since it may be two clusters that touch."""
    shares = np.bincount(members, labels) / np.bincount(members).clip(1)
    is_mixed = np.minimum(shares, 1 - shares) > _MIXED
    parts = np.unique(2 * members + labels * is_mixed[members], return_inverse=True)[1]
    centres = np.array([points[parts == part].mean(0) for part in range(parts.max() + 1)])
    return centres, squared_distances(points, centres).argmin(1)


def _dense_centres(points: Array) -> Array | None:
    """The middles of the separate pieces of the graph of mutual neighbours, if those are few."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    subset = points[subsample(np.arange(len(points)), _MOST_POINTS)]
    wanted = 2 * _NEIGHBOURS if subset.shape[1] < 3 else _NEIGHBOURS
    neighbours = min(wanted, len(subset) // 20)
    apart = squared_distances(subset, subset)
    reach = np.partition(apart, neighbours, axis=1)[:, neighbours] + 1e-3 * subset.var(0).sum()
    is_core = reach <= np.quantile(reach, 0.9)  # strays would bridge two clusters
    ties = (apart <= np.maximum(reach, reach[:, None])) & is_core & is_core[:, None]
    pieces = connected_components(coo_array(ties), directed=False)[1]
    sizes = np.bincount(pieces)
    large = np.flatnonzero(sizes >= max(3, _SMALLEST * len(subset)))
    if not _FEWEST_CLUSTERS <= len(large) <= MOST_CLUSTERS:
        return None
    if sizes[large].sum() < _COVERED * len(subset):
        return None
    return np.array([subset[pieces == piece].mean(0) for piece in large])


def without_other_features(centres: Array, shares: Array) -> tuple[Array, Array]:
    """The clusters that remain, with their shares of the label, once directions are dropped that
    belong to some other feature. Along such a direction, one step takes cluster after cluster to
    another of its own class."""
    while centres.shape[1] > 1:
        classes = shares > 0.5
        pairs = np.argwhere(np.triu(classes[:, None] == classes, 1))
        steps = centres[pairs[:, 0]] - centres[pairs[:, 1]]
        steps = np.vstack([steps, -steps])
        lengths = np.linalg.norm(steps, axis=1)
        are_alike = distances(steps, steps) < _SAME_STEP * lengths[:, None]
        repeats = are_alike.sum(1)
        if repeats.max(initial=0) < max(_FEWEST_REPEATS, len(centres) // 3):
            break
        commonest = are_alike[repeats.argmax()]
        across = np.linalg.svd(steps[commonest].mean(0, keepdims=True))[2][1:].T
        groups = np.arange(len(centres))
        for first, second in np.vstack([pairs, pairs])[commonest]:
            groups[groups == groups[second]] = groups[first]
        members = np.unique(groups)[:, None] == groups
        means = members / members.sum(1, keepdims=True)
        centres, shares = means @ centres @ across, means @ shares
    return centres, shares
