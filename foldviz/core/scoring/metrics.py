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

_FEW_IN_A_CLASS, _MOST_FOR_AN_EXACT_TEST = 15, 3000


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

    def skill(self, found: Any) -> Any:
        """A score rescaled so that chance is 0 and the best is 1."""
        return (found - self.chance) / (1 - self.chance)


@value("AUC")
class Auc(Metric):
    name, key, chance = "AUC", "auc", 0.5
    gap, blind, readable = 0.10, 0.65, 0.70
    is_logistic = True

    def score(self, scores: Array, labels: Array) -> float:
        return auc(scores, labels)

    in_ranks = score

    def influence(self, scores: Array, labels: Array) -> tuple[float, Array]:
        """DeLong's."""
        present, shares = labels == 1, np.empty(len(labels))
        below = share_below(scores[present], scores[~present])
        found, above = float(below.mean()), 1 - share_below(scores[~present], scores[present])
        shares[present], shares[~present] = (
            (below - found) / len(below),
            (above - found) / len(above),
        )
        return found, shares

    def chance_probability(self, scores: Array, labels: Array, groups: Array) -> float:
        found, shares = self.influence(scores, labels)
        inflation, present = clustering(labels, groups), labels == 1
        error = max(chance_error(labels) * inflation**0.5, standard_error(shares, groups))
        probability = NORMAL.cdf((0.5 - found) / error)
        few = min(present.sum(), (~present).sum()) <= _FEW_IN_A_CLASS
        is_simple = len(labels) <= _MOST_FOR_AN_EXACT_TEST and inflation < 1.1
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
        found, shares = self.influence(scores, labels)
        present, absent = (
            effective_size(scores[own], groups[own]) for own in (labels == 1, labels == 0)
        )
        return auc_interval(found, standard_error(shares, groups), (present, absent))


@value("R²")
class RSquared(Metric):
    name, key, chance = "R²", "r2", 0.0
    gap, blind, readable = 0.20, 0.10, 0.30
    is_logistic = False

    def score(self, scores: Array, labels: Array) -> float:
        known = ~np.isnan(labels)
        if known.sum() < 2 or not labels[known].var():
            return float("nan")
        return float(1 - np.mean((scores - labels)[known] ** 2) / labels[known].var())

    def in_ranks(self, scores: Array, labels: Array) -> float:
        return max(0, rank_correlation(scores, labels)) ** 2

    def influence(self, scores: Array, labels: Array) -> tuple[float, Array]:
        found = self.score(scores, labels)
        errors, spread = (scores - labels) ** 2, (labels - labels.mean()) ** 2
        return found, ((1 - found) * spread - errors) / spread.sum()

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
        found, shares = self.influence(scores, labels)
        return r_squared_interval(found, standard_error(shares, groups), freedom(shares, groups))


AUC, R_SQUARED = Auc(), RSquared()


def _aucs(weights: Array, present: Array, order: Array, left: Array, right: Array) -> Array:
    below = np.zeros((len(order) + 1, weights.shape[1]), np.float32)
    np.cumsum(weights[order], axis=0, out=below[1:])
    own = weights[present]
    wins = np.einsum("ij,ij->j", own, below[left] + below[right])
    pairs = 2 * own.sum(0) * below[-1]
    return np.divide(wins, pairs, out=np.full(len(pairs), np.nan), where=pairs > 0)
