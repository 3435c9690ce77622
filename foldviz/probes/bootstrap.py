"""Paired bootstrap of AUC or R², resampling groups, with each score sorted only once."""

import numpy as np

from foldviz.probes.scores import Estimate
from foldviz.progress import checkpoint
from foldviz.values import Array

RESAMPLES = 2000


def resampled_scores(
    scores: Array, labels: Array, groups: Array, numeric: bool = False, count: int = RESAMPLES
) -> Array:
    """(read-outs, resamples) from `scores` (read-outs, rows); all share the same resamples."""
    members = np.unique(groups, return_inverse=True)[1]
    size = members.max() + 1
    chance = np.random.default_rng(0)
    block = int(np.clip(200_000 // len(labels), 16, count))  # small enough to stay in the cache
    present, absent = np.flatnonzero(labels == 1), np.flatnonzero(labels == 0)
    ranked = []
    for row in () if numeric else scores:
        order = absent[np.argsort(row[absent])]
        sides = [np.searchsorted(row[order], row[present], side) for side in ("left", "right")]
        ranked.append((order, *sides))
    blocks = []
    for start in range(0, count, block):
        checkpoint()
        width = min(block, count - start)
        draws = chance.integers(size, size=(size, width)) * width + np.arange(width)
        counts = np.bincount(draws.ravel(), minlength=size * width).reshape(size, width)
        weights = counts.astype(np.float32)[members]
        if numeric:
            spread = labels**2 @ weights - (labels @ weights) ** 2 / weights.sum(0)
            blocks.append(1 - (scores - labels) ** 2 @ weights / spread)
        else:
            blocks.append(np.array([_aucs(weights, present, *ranks) for ranks in ranked]))
    return np.concatenate(blocks, axis=1)


def percentile_interval(found: float, resampled: Array) -> Estimate:
    low, high = np.nanpercentile(resampled, [2.5, 97.5])
    return Estimate(found, float(low), float(high))


def _aucs(weights: Array, present: Array, order: Array, left: Array, right: Array) -> Array:
    below = np.zeros((len(order) + 1, weights.shape[1]), np.float32)
    np.cumsum(weights[order], axis=0, out=below[1:])
    own = weights[present]
    wins = np.einsum("ij,ij->j", own, below[left] + below[right])
    pairs = 2 * own.sum(0) * below[-1]
    return np.divide(wins, pairs, out=np.full(len(pairs), np.nan), where=pairs > 0)
