"""Rows that are near-copies of each other in a layer: one word, name or image, many times over.

A probe can tell such a row's label by remembering its clump, without reading any feature.
"""

from functools import cached_property

import numpy as np

from foldviz.core.devices import backend_for, device_matrix
from foldviz.core.progress import checkpoint
from foldviz.core.scoring.metrics import AUC
from foldviz.core.scoring.scores import memorisable_auc
from foldviz.core.values import Array
from foldviz.io.splits import subsample
from foldviz.numerics.probes.basis import Basis, centred_product
from foldviz.numerics.probes.distances import squared_distances
from foldviz.numerics.probes.grid import probe_whitening
from foldviz.numerics.probes.sample import Sample

FEWEST_CLUMPS = 25  # fewer are a code of a few clusters, such as a ring's
_FEWEST_IN_A_CLASS = 4  # with fewer clumps, the class is that word or name
_SKETCH = 192  # random directions for a wide layer; more keep distances better, and take longer
_QUERIES = 400  # held-out rows whose neighbours are checked: enough for a rough correlation
_CANDIDATES = 8  # neighbours for each row in the graph; more would reach into other clumps
_BLOCK = 512  # rows compared at once, which bounds the table of distances
_NEAR = 0.75  # a near-copy lies within this share of the distance that takes in a 25th of all rows
_SHARPNESS = 6  # the power by which ties fall with distance: twice as far weighs 1/64
_NEARLY_BEST = 0.9  # of a community's densest tie; near-equal ties merge in the same round
_RESOLUTION = 3  # how many times more ties than chance two communities need, to be one
# How much better a row's label must correlate with its nearest neighbour's than with that of the
# nearest in another clump.
_REMEMBERED = 0.25
_BEYOND_MEMORY = 0.05  # in skill; a linear probe this far above memorising has read a feature


class Neighbourhoods:
    """Which of a sample's rows are near each other once whitened. Labels play no part in that."""

    def __init__(self, sample: Sample, basis: Basis) -> None:
        matrix = basis.rotation * probe_whitening(basis)
        if basis.rank > _SKETCH:  # a random projection keeps distances nearly enough
            sketch = np.random.default_rng(0).standard_normal((basis.rank, _SKETCH), np.float32)
            matrix = device_matrix(matrix) @ sketch
        self._sample = sample
        self._rank = basis.rank
        self._points = np.asarray(centred_product(sample.x, basis.mean, matrix))
        self._queries = subsample(np.arange(len(sample.x))[sample.test], _QUERIES)
        self._apart = squared_distances(self._points[self._queries], self._points[sample.seen])

    def could_be_remembered(self, feature: int, linear_score: float) -> bool:
        """Whether held-out rows share their label with near-copies among the other rows, and with
        those alone. `linear_score` is the linear probe's, on validation rows."""
        labels = self._sample.labels[feature]
        metric = self._sample.metrics[feature]
        near = self._agreement(labels, self._nearest)
        if near < _REMEMBERED:
            return False
        remembered = AUC.skill(memorisable_auc(self._rank, self._rough_count))
        if metric.skill(linear_score) > max(remembered + _BEYOND_MEMORY, AUC.skill(1 - AUC.gap)):
            return False
        classes = metric.two_classes(labels, labels)
        counts = [len(np.unique(self.clumps[classes == side])) for side in (0, 1)]
        if self.clumps.max() + 1 < FEWEST_CLUMPS or min(counts) < _FEWEST_IN_A_CLASS:
            return False
        return near - self._agreement(labels, self._nearest_outside) >= _REMEMBERED

    @cached_property
    def clumps(self) -> Array:
        """Each row's community in the graph of near neighbours, with its group kept whole."""
        neighbours, lengths = _near_neighbours(self._points)
        lengths += 0.01 * np.sqrt(self._points.var(0).sum())  # exact copies are equally near
        # Only a row's own near-copies are about as close as its nearest neighbour.
        weights = (lengths.min(1, keepdims=True) / lengths) ** _SHARPNESS
        groups = np.unique(self._sample.groups, return_inverse=True)[1]
        return _communities(groups, neighbours, weights)

    @cached_property
    def _nearest(self) -> Array:
        return self._apart.argmin(1)

    @cached_property
    def _nearest_outside(self) -> Array:
        same = self.clumps[self._queries, None] == self.clumps[self._sample.seen]
        return np.where(same, np.inf, self._apart).argmin(1)

    @cached_property
    def _rough_count(self) -> float:
        """About how many clumps there are, which is far quicker to tell than which."""
        apart = self._apart[:: 1 + len(self._apart) // 100]
        kth = self._apart.shape[1] // FEWEST_CLUMPS
        reach = np.partition(apart, kth, axis=1)[:, [kth]]
        clump_sizes = np.sum(apart <= _NEAR**2 * reach, axis=1).clip(1)
        return apart.shape[1] * float(np.mean(1 / clump_sizes))

    def _agreement(self, labels: Array, neighbours: Array) -> float:
        query_labels = labels[self._queries]
        neighbour_labels = labels[neighbours]
        known = ~np.isnan(query_labels + neighbour_labels)
        varies = known.any() and query_labels[known].std() and neighbour_labels[known].std()
        return (
            float(np.corrcoef(query_labels[known], neighbour_labels[known])[0, 1])
            if varies
            else 0.0
        )


def _communities(members: Array, neighbours: Array, weights: Array) -> Array:
    """Round by round, each community joins the one that it is most tied to, for as long as that
    raises the graph's modularity."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    rows = np.repeat(np.arange(len(members)), neighbours.shape[1])
    ties = coo_array(
        (weights.ravel(), (members[rows], members[neighbours.ravel()])),
        shape=[members.max() + 1] * 2,
    )
    ties = (ties + ties.T).tocsr()
    while True:
        checkpoint()
        degrees = ties.sum(1)
        pairs = ties.tocoo()
        first, second = pairs.coords
        density = pairs.data * degrees.sum() / (degrees[first] * degrees[second])
        density[first == second] = 0
        best = np.zeros(len(degrees))
        np.maximum.at(best, first, density)
        is_nearly_best = density >= _NEARLY_BEST * np.maximum(best[first], best[second])
        joins = (density > _RESOLUTION) & is_nearly_best
        if not joins.any():
            return members
        chosen = coo_array((density[joins], (first[joins], second[joins])), shape=ties.shape)
        count, merged = connected_components(chosen, directed=False)
        members = merged[members]
        ties = coo_array(
            (pairs.data, (merged[first], merged[second])), shape=(count, count)
        ).tocsr()


def _near_neighbours(points: Array) -> tuple[Array, Array]:
    """Each row's nearest neighbour within each of a few random parts of the rows, and its distance
    from them. That is many times faster than sorting for the nearest of all."""
    shares = np.array_split(np.random.default_rng(0).permutation(len(points)), _CANDIDATES)
    backend = backend_for(points)
    halves = np.square(points).sum(1) / 2
    padded = backend.put(np.column_stack([points, np.ones(len(points), np.float32)]))
    neighbours = np.empty((len(points), _CANDIDATES), int)
    for at, share in enumerate(shares):
        others = backend.put(np.column_stack([points[share], -halves[share]])).T
        for start in range(0, len(points), _BLOCK):
            checkpoint()
            closeness = padded[start : start + _BLOCK] @ others
            in_block = np.flatnonzero((share >= start) & (share < start + _BLOCK))
            closeness[backend.put(share[in_block] - start), backend.put(in_block)] = -np.inf
            neighbours[start : start + _BLOCK, at] = share[backend.get(closeness.argmax(1))]
    return neighbours, np.linalg.norm(points[neighbours] - points[:, None], axis=2)
