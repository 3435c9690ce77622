"""Paired bootstrap of AUC or R², resampling groups."""

import numpy as np

from foldviz.core.progress import checkpoint
from foldviz.core.scoring.metrics import AUC, Metric
from foldviz.core.scoring.scores import Estimate
from foldviz.core.values import Array

RESAMPLES = 2000  # leaves 50 beyond each end of a 95% interval; more would steady it, but slowly


def resampled_scores(
    scores: Array, labels: Array, groups: Array, metric: Metric = AUC, count: int = RESAMPLES
) -> Array:
    """(read-outs, resamples) from `scores` (read-outs, rows); all share the same resamples."""
    members = np.unique(groups, return_inverse=True)[1]
    size = members.max() + 1
    rng = np.random.default_rng(0)
    block = int(np.clip(200_000 // len(labels), 16, count))  # small enough to stay in the cache
    weighted = metric.resampler(scores, labels)
    blocks = []
    for start in range(0, count, block):
        checkpoint()
        width = min(block, count - start)
        draws = rng.integers(size, size=(size, width)) * width + np.arange(width)
        counts = np.bincount(draws.ravel(), minlength=size * width).reshape(size, width)
        blocks.append(weighted(counts.astype(np.float32)[members]))
    return np.concatenate(blocks, axis=1)


def percentile_interval(score: float, resampled: Array) -> Estimate:
    low, high = np.nanpercentile(resampled, [2.5, 97.5])
    return Estimate(score, float(low), float(high))


def widened(resampled: Estimate, other: Estimate | None) -> Estimate:
    """Stretch a bootstrap interval to cover `other` too, because resamples of few groups, or of
    a perfect score, vary too little."""
    other = other or resampled
    return Estimate(resampled.value, min(resampled.low, other.low), max(resampled.high, other.high))
