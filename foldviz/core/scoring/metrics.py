"""The two ways to score a read-out: AUC for two classes, and R² for a number."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from foldviz.core.scoring.intervals import auc_interval, effective_size, freedom, r_squared_interval
from foldviz.core.scoring.scores import (
    NORMAL,
    Estimate,
    auc,
    chance_error,
    clustering,
    rank_correlation,
    share_below,
    standard_error,
)
from foldviz.core.values import Array, value

_FEW_IN_A_CLASS = 15  # rows; with so few, the normal approximation overstates a small p-value
_MOST_FOR_AN_EXACT_TEST = 3000  # rows; the exact distribution grows costly with more
_NEARLY_INDEPENDENT = 1.1  # the most that groups may inflate the variance; the exact test has none


class Metric(ABC):
    """`gap` is the least gain over a linear probe that counts as hiding. A linear probe is blind
    up to the score `blind`, and reads a feature well from `readable`."""

    name: ClassVar[str]
    key: ClassVar[str]
    chance: ClassVar[float]
    gap: ClassVar[float]
    blind: ClassVar[float]
    readable: ClassVar[float]
    is_logistic: ClassVar[bool]  # how its probes are fitted; otherwise by least squares

    @abstractmethod
    def score(self, scores: Array, labels: Array) -> float:
        """Rows without a label are skipped; NaN if the labels do not vary."""

    @abstractmethod
    def influence(self, scores: Array, labels: Array) -> tuple[float, Array]:
        """The score, and each row's share of its sampling error."""

    @abstractmethod
    def in_ranks(self, scores: Array, labels: Array) -> float:
        """The score that the order of `scores` alone earns."""

    @abstractmethod
    def chance_probability(self, scores: Array, labels: Array, groups: Array) -> float:
        """How often scores that know nothing would agree with the labels this well."""

    @abstractmethod
    def resampler(self, scores: Array, labels: Array) -> Callable[[Array], Array]:
        """From weights (rows, resamples) to the score of each row of `scores` under each."""

    @abstractmethod
    def two_classes(self, labels: Array, reference: Array) -> Array:
        """The labels as 1 and 0, by a rule that depends on `reference` alone."""

    @abstractmethod
    def estimate(self, scores: Array, labels: Array, groups: Array) -> Estimate:
        """The score, with an interval that takes each group as one unit."""

    def skill(self, score: Any) -> Any:
        """A score rescaled so that chance is 0 and the best is 1."""
        return (score - self.chance) / (1 - self.chance)


@value("AUC")
class Auc(Metric):
    name = "AUC"
    key = "auc"
    chance = 0.5
    gap = 0.10  # a fifth of the way from chance to a perfect score
    blind = 0.65  # a probe that is this little above chance is of no use
    readable = 0.70  # from here a score counts as linear, and not as weak
    is_logistic = True

    def score(self, scores: Array, labels: Array) -> float:
        return auc(scores, labels)

    in_ranks = score

    def influence(self, scores: Array, labels: Array) -> tuple[float, Array]:
        """By DeLong's method: how each row ranks against the whole of the other class."""
        present = labels == 1
        below = share_below(scores[present], scores[~present])
        above = 1 - share_below(scores[~present], scores[present])
        score = float(below.mean())
        shares = np.empty(len(labels))
        shares[present] = (below - score) / len(below)
        shares[~present] = (above - score) / len(above)
        return score, shares

    def chance_probability(self, scores: Array, labels: Array, groups: Array) -> float:
        score, shares = self.influence(scores, labels)
        inflation = clustering(labels, groups)
        present = labels == 1
        error = max(chance_error(labels) * inflation**0.5, standard_error(shares, groups))
        probability = NORMAL.cdf((0.5 - score) / error)
        few = min(present.sum(), (~present).sum()) <= _FEW_IN_A_CLASS
        is_simple = len(labels) <= _MOST_FOR_AN_EXACT_TEST and inflation < _NEARLY_INDEPENDENT
        if few and is_simple and 1e-7 < probability < 0.01:  # the normal tail is too heavy
            from scipy.stats import mannwhitneyu

            sides = scores[present], scores[~present]
            return float(mannwhitneyu(*sides, alternative="greater", method="exact").pvalue)
        return probability

    def resampler(self, scores: Array, labels: Array) -> Callable[[Array], Array]:
        present, absent = np.flatnonzero(labels == 1), np.flatnonzero(labels == 0)
        ranked = []
        for row in scores:  # each is sorted only once
            order = absent[np.argsort(row[absent])]
            sides = [np.searchsorted(row[order], row[present], side) for side in ("left", "right")]
            ranked.append((order, *sides))
        return lambda weights: np.array([_aucs(weights, present, *ranks) for ranks in ranked])

    def two_classes(self, labels: Array, reference: Array) -> Array:
        return labels

    def estimate(self, scores: Array, labels: Array, groups: Array) -> Estimate:
        score, shares = self.influence(scores, labels)
        present, absent = (
            effective_size(scores[members], groups[members])
            for members in (labels == 1, labels == 0)
        )
        return auc_interval(score, standard_error(shares, groups), (present, absent))


@value("R²")
class RSquared(Metric):
    name = "R²"
    key = "r2"
    chance = 0.0
    gap = 0.20  # the same fifth of the way from chance to a perfect score
    blind = 0.10  # a probe that explains this little of the variance is of no use
    readable = 0.30  # from here a score counts as linear, and not as weak
    is_logistic = False

    def score(self, scores: Array, labels: Array) -> float:
        known = ~np.isnan(labels)
        if known.sum() < 2 or not labels[known].var():
            return float("nan")
        return float(1 - np.mean((scores - labels)[known] ** 2) / labels[known].var())

    def in_ranks(self, scores: Array, labels: Array) -> float:
        return max(0, rank_correlation(scores, labels)) ** 2

    def influence(self, scores: Array, labels: Array) -> tuple[float, Array]:
        score = self.score(scores, labels)
        errors = (scores - labels) ** 2
        spread = (labels - labels.mean()) ** 2
        return score, ((1 - score) * spread - errors) / spread.sum()

    def chance_probability(self, scores: Array, labels: Array, groups: Array) -> float:
        effective_rows = len(labels) / clustering(labels, groups)
        return NORMAL.cdf(-rank_correlation(scores, labels) * np.sqrt(effective_rows))

    def resampler(self, scores: Array, labels: Array) -> Callable[[Array], Array]:
        def weighted(weights: Array) -> Array:
            spread = labels**2 @ weights - (labels @ weights) ** 2 / weights.sum(0)
            return 1 - (scores - labels) ** 2 @ weights / spread

        return weighted

    def two_classes(self, labels: Array, reference: Array) -> Array:
        """Above and below the median; ties go to whichever side would be empty."""
        middle = np.nanmedian(reference)
        above = labels > middle if middle < np.nanmax(reference) else labels >= middle
        return np.where(np.isnan(labels), np.nan, above).astype(np.float32)

    def estimate(self, scores: Array, labels: Array, groups: Array) -> Estimate:
        score, shares = self.influence(scores, labels)
        return r_squared_interval(score, standard_error(shares, groups), freedom(shares, groups))


AUC = Auc()
R_SQUARED = RSquared()


def _aucs(weights: Array, present: Array, order: Array, left: Array, right: Array) -> Array:
    below = np.zeros((len(order) + 1, weights.shape[1]), np.float32)
    np.cumsum(weights[order], axis=0, out=below[1:])
    present_weights = weights[present]
    wins = np.einsum("ij,ij->j", present_weights, below[left] + below[right])
    pairs = 2 * present_weights.sum(0) * below[-1]
    return np.divide(wins, pairs, out=np.full(len(pairs), np.nan), where=pairs > 0)
