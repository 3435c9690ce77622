"""AUC and ranks, and sampling errors that respect groups."""

from statistics import NormalDist

import numpy as np

from foldviz.core.values import Array, value

NORMAL = NormalDist()
_FEWEST_GROUPS = 5  # the spread of fewer groups says too little about the sampling error


@value("Estimate")
class Estimate:
    """A figure with its 95% interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:z.2f} [{self.low:z.2f}, {self.high:z.2f}]"


def auc(scores: Array, labels: Array) -> float:
    """Rows without a label are skipped; NaN if a class is missing."""
    positive, negative = scores[labels == 1], scores[labels == 0]
    if not len(positive) or not len(negative):
        return float("nan")
    return float(share_below(np.sort(positive), negative).mean())


def memorisable_auc(parameters: float, cases: float) -> float:
    """About the AUC that a read-out reaches on the very cases it was fitted to, if their labels
    are coin flips. With a parameter for every two cases it separates them all (Cover, 1965)."""
    explained = min(2 * parameters / cases, 0.999)
    return NORMAL.cdf(np.sqrt(2 * explained / (1 - explained)))


def sampling_units(labels: Array, groups: Array) -> Array:
    """The groups, unless they are too few to measure an error by and share no label anyway."""
    are_few = len(np.unique(groups)) < _FEWEST_GROUPS and clustering(labels, groups) < 2
    return np.arange(len(groups)) if are_few else groups


def group_sums(numbers: Array, groups: Array) -> Array:
    """`groups` are whole numbers from 0."""
    return np.bincount(groups, numbers)[np.bincount(groups) > 0]


def standard_error(shares: Array, groups: Array) -> float:
    sums = group_sums(shares, groups)
    return float(np.sqrt(np.sum(sums**2) * len(sums) / max(1, len(sums) - 1)))


def chance_error(labels: Array) -> float:
    """The standard deviation of the AUC of scores that know nothing."""
    present, absent = int(np.sum(labels == 1)), int(np.sum(labels == 0))
    return float(np.sqrt((present + absent + 1) / (12 * max(1, present * absent))))


def luck_level(labels: Array, tried: int = 1) -> float:
    """The AUC that the best of `tried` scores which know nothing passes about once in 700."""
    return 0.5 - NORMAL.inv_cdf(NORMAL.cdf(-3) / tried) * chance_error(labels)


def clustering(labels: Array, groups: Array) -> float:
    """The design effect: the factor by which labels that are shared within groups reduce the
    effective number of rows."""
    centred = labels - labels.mean()
    return max(1.0, np.sum(group_sums(centred, groups) ** 2) / np.sum(centred**2))


def rank_correlation(scores: Array, targets: Array) -> float:
    # scipy.stats has this, but takes 0.7 s to import: longer than a small audit.
    ranked = [share_below(values, values) for values in (scores, targets)]
    return float(np.corrcoef(ranked)[0, 1]) if ranked[0].std() else 0.0


def critical_z(probability: float) -> float:
    return -NORMAL.inv_cdf(probability)


def share_below(scores: Array, others: Array) -> Array:
    """For each score, the share of `others` below it; ties count half."""
    others = np.sort(others)
    order = np.argsort(scores)
    ordered = scores[order]  # searching in order is much faster
    strictly_below = np.searchsorted(others, ordered, "left")
    below_or_tied = np.searchsorted(others, ordered, "right")
    below = np.empty(len(scores))
    below[order] = strictly_below + below_or_tied
    return below / (2 * len(others))
