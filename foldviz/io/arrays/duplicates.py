"""Rows whose vectors are copies of each other, exactly or nearly. A split must not part them."""

import numpy as np

from foldviz.core.values import Array

_BLOCK = 8192  # rows at a time, so that a memory-mapped layer is never copied whole
_SKETCH = 16  # random directions; more keep distances better, but slow the neighbour search
_NEAR = 0.08  # of the typical distance between rows; copies lie within this of each other
_CLEAR = 0.24  # likewise; with no other row this near, a clump is not just a dense region
_FEWEST_WITH_COPIES = 0.15  # of the sampled rows; with fewer, the full search is skipped
_FEWEST_CLUMPS = 50  # a few tight clusters are a code, and not copies


class Duplicates:
    """Finds the rows that are copies in every layer. Call `add` with each layer in turn."""

    def __init__(self) -> None:
        self.hashes: list[Array] = []
        self._sketch: Array | float = 0.0

    def add(self, layer: Array) -> None:
        hashes, sketch = _signatures(layer, len(self.hashes))
        self.hashes.append(hashes)
        self._sketch = self._sketch + sketch

    def __len__(self) -> int:
        return len(self.hashes[0])

    def numbers(self, label_patterns: int = 0) -> Array:
        """For each row, the index of its first copy. Two models on the same rows get the same
        numbers, and so the same split.

        Near-copies count only if they form clearly more clumps than there are `label_patterns`,
        since a model may well have one tight cluster for each combination of labels.
        """
        summed = np.sum(self.hashes, axis=0)
        _, first, members = np.unique(summed, return_index=True, return_inverse=True)
        distinct = np.sort(first)
        fewest = max(_FEWEST_CLUMPS, 2 * label_patterns)
        clumps = _clumps(np.asarray(self._sketch)[distinct], fewest)
        if clumps is None:
            return first[members]
        earliest = distinct[np.unique(clumps, return_index=True)[1]]
        clump_of_hash = clumps[np.searchsorted(distinct, first)]
        return earliest[clump_of_hash][members]


def _signatures(layer: Array, position: int) -> tuple[Array, Array]:
    """For each row, a number that is equal for equal rows, and a short vector that is close for
    close ones."""
    weights = np.random.default_rng(0).integers(0, 2**63, layer.shape[1], np.uint64) * 2 + 1
    some = np.asarray(layer[:: 1 + len(layer) // 1000], np.float64)
    centre = some.mean(0).astype(np.float32)
    spread = some.std(0)
    scale = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-20)
    mixing = np.random.default_rng(position).standard_normal((len(scale), _SKETCH))
    mixing = (mixing * scale[:, None] / np.sqrt(np.count_nonzero(scale) or 1)).astype(np.float32)
    hashes = []
    sketch = []
    for start in range(0, len(layer), _BLOCK):
        # Adding 0 turns −0 into 0, which would otherwise hash differently.
        block = np.add(layer[start : start + _BLOCK], 0, dtype=np.float32, order="C")
        hashes.append(block.view(np.uint32) @ weights)
        block -= centre
        sketch.append(block @ mixing)
    return np.concatenate(hashes), np.concatenate(sketch)


def _clumps(points: Array, fewest: int) -> Array | None:
    """Each point's clump of near-copies, unless too few points have any."""
    typical = np.sqrt(2 * points.var(0).sum())
    some = points[np.random.default_rng(0).permutation(len(points))[:20_000]] / (typical or 1)
    lengths = np.square(some).sum(1)
    squares = lengths[:200, None] + lengths - 2 * some[:200] @ some.T
    near, within_reach = (np.sum(squares < limit**2, axis=1) for limit in (_NEAR, _CLEAR))
    has_copies = (near > 1) & (near == within_reach)
    if np.mean(has_copies) < _FEWEST_WITH_COPIES:
        return None
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components
    from scipy.spatial import KDTree

    count = len(points)
    neighbours = KDTree(points).query(points, 8, distance_upper_bound=1.5 * _NEAR * typical)[1]
    rows, ranks = np.nonzero(neighbours < count)
    ties = coo_array((np.ones(len(rows)), (rows, neighbours[rows, ranks])), shape=(count, count))
    clumps = connected_components(ties, directed=False)[1]
    return clumps if np.sum(np.bincount(clumps) > 1) >= fewest else None
