"""AUC and R² on held-out rows, with intervals and tests that respect groups."""

from statistics import NormalDist

import numpy as np

from foldviz.values import Array, value

_NORMAL = NormalDist()


@value
class Estimate:
    """A figure with its 95% interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.2f} [{self.low:.2f}, {self.high:.2f}]"


def auc(scores: Array, labels: Array) -> float:
    """Rows without a label are skipped; NaN if a class is missing."""
    positive, negative = scores[labels == 1], scores[labels == 0]
    if not len(positive) or not len(negative):
        return float("nan")
    return float(_share_below(np.sort(positive), negative).mean())


def r_squared(predictions: Array, targets: Array) -> float:
    known = ~np.isnan(targets)
    if known.sum() < 2 or not targets[known].var():
        return float("nan")
    return float(1 - np.mean((predictions - targets)[known] ** 2) / targets[known].var())


def score(scores: Array, labels: Array, numeric: bool = False) -> float:
    return r_squared(scores, labels) if numeric else auc(scores, labels)


def influence(scores: Array, labels: Array, numeric: bool) -> tuple[float, Array]:
    """The score, and each row's share of its sampling error (DeLong's, for an AUC)."""
    found = score(scores, labels, numeric)
    if numeric:
        errors, spread = (scores - labels) ** 2, (labels - labels.mean()) ** 2
        return found, ((1 - found) * spread - errors) / spread.sum()
    present = labels == 1
    shares = np.empty(len(labels))
    shares[present] = (_share_below(scores[present], scores[~present]) - found) / present.sum()
    above = 1 - _share_below(scores[~present], scores[present])
    shares[~present] = (above - found) / (~present).sum()
    return found, shares


def standard_error(shares: Array, groups: Array) -> float:
    sums = np.bincount(np.unique(groups, return_inverse=True)[1], shares)
    return float(np.sqrt(np.sum(sums**2) * len(sums) / max(1, len(sums) - 1)))


def interval(found: float, error: float, is_auc: bool) -> Estimate:
    """An AUC's interval is made on the logit scale, which keeps it between 0 and 1."""
    if not is_auc or not 0 < found < 1:
        return Estimate(found, found - 1.96 * error, found + 1.96 * error)
    reach = np.exp(min(1.96 * error / (found * (1 - found)), 30))
    odds = found / (1 - found)
    return Estimate(found, float(odds / (odds + reach)), float(odds / (odds + 1 / reach)))


def chance_error(labels: Array) -> float:
    """The standard deviation of the AUC of scores that know nothing."""
    present, absent = int(np.sum(labels == 1)), int(np.sum(labels == 0))
    return float(np.sqrt((present + absent + 1) / (12 * max(1, present * absent))))


def chance_probability(scores: Array, labels: Array, groups: Array, numeric: bool) -> float:
    """How often scores that know nothing would agree with the labels this well."""
    centred = labels - labels.mean()
    members = np.unique(groups, return_inverse=True)[1]
    # Groups that share a label count as fewer rows.
    clustering = max(1.0, np.sum(np.bincount(members, centred) ** 2) / np.sum(centred**2))
    if numeric:
        return _NORMAL.cdf(-rank_correlation(scores, labels) * np.sqrt(len(labels) / clustering))
    found, shares = influence(scores, labels, False)
    error = max(chance_error(labels) * clustering**0.5, standard_error(shares, groups))
    probability = _NORMAL.cdf((0.5 - found) / error)
    present = labels == 1
    few = min(present.sum(), (~present).sum()) <= 15 and len(labels) <= 3000
    if few and clustering < 1.1 and 1e-7 < probability < 0.01:  # the normal tail is too heavy
        from scipy.stats import mannwhitneyu

        test = mannwhitneyu(
            scores[present], scores[~present], alternative="greater", method="exact"
        )
        return float(test.pvalue)
    return probability


def rank_correlation(scores: Array, targets: Array) -> float:
    ranked = [_share_below(values, values) for values in (scores, targets)]
    return float(np.corrcoef(ranked)[0, 1]) if ranked[0].std() else 0.0


def critical_z(probability: float) -> float:
    return -_NORMAL.inv_cdf(probability)


def _share_below(scores: Array, others: Array) -> Array:
    """For each score, the share of `others` below it; ties count half."""
    others = np.sort(others)
    below = np.searchsorted(others, scores, "left") + np.searchsorted(others, scores, "right")
    return below / (2 * len(others))
