"""From held-out scores to a verdict, allowing for how many cells were tried."""

from dataclasses import dataclass

import numpy as np

from foldviz.probes.sample import Sample
from foldviz.probes.scores import (
    Estimate,
    chance_probability,
    critical_z,
    influence,
    interval,
    rank_correlation,
    standard_error,
)
from foldviz.values import Array, value

LINEAR, WEAK, PARTLY_HIDDEN, HIDDEN, NOT_FOUND, TOO_FEW_ROWS = VERDICTS = (
    "linear",
    "weak",
    "partly hidden",
    "hidden",
    "not found",
    "too few rows",
)
FEWEST_ROWS = 20
FALSE_ALARM_RATE = 0.01  # for a whole audit


@dataclass(frozen=True)
class Thresholds:
    gap: float
    blind: float
    linear: float


AUC, R_SQUARED = Thresholds(0.10, 0.65, 0.70), Thresholds(0.20, 0.10, 0.30)


@value
class Judgement:
    verdict: str
    linear: Estimate | None = None
    nonlinear: Estimate | None = None
    gap: Estimate | None = None
    note: str | None = None


def shortage(sample: Sample) -> str | None:
    """Why a one-feature sample cannot be probed, if it cannot."""
    parts = {"training": sample.train, "validation": sample.validation, "held-out": sample.test}
    if sample.numeric[0]:
        enough = len(sample.y) >= 2 * FEWEST_ROWS and all(
            len(np.unique(sample.y[part])) > 2 for part in parts.values()
        )
        return None if enough else f"Only {len(sample.y)} rows have a value, or too few differ."
    smallest = min(np.sum(sample.y == side) for side in (0, 1))
    if smallest < FEWEST_ROWS:
        return f"A verdict needs {FEWEST_ROWS} rows in each class, and one has {smallest}."
    for name, part in parts.items():
        if min(np.sum(sample.y[part] == side) for side in (0, 1)) < 2:
            return f"The split leaves fewer than 2 {name} rows in one class."
    return None


def judge(sample: Sample, linear: Array, nonlinear: Array, cells: int) -> Judgement:
    """`linear` and `nonlinear` are held-out scores; `cells` counts those in the whole audit."""
    labels, groups, numeric = sample.y[sample.test], sample.groups[sample.test], sample.numeric[0]
    limits = R_SQUARED if numeric else AUC
    allowed = FALSE_ALARM_RATE / (2 * cells)
    straight, straight_shares = influence(linear, labels, numeric)
    bent, bent_shares = influence(nonlinear, labels, numeric)
    gap, gap_error = bent - straight, standard_error(bent_shares - straight_shares, groups)

    def beats_chance(scores: Array) -> bool:
        return chance_probability(scores, labels, groups, numeric) < allowed

    note = None
    clear_gap = gap >= limits.gap and gap > critical_z(allowed) * gap_error
    if not numeric and straight < 0.4 and beats_chance(-linear):
        note = (
            f"The linear probe is reliably wrong (AUC {straight:.2f}). That happens when the split "
            "leaks, with near-copies of opposite label on both sides; if so, name a group column. "
            "It also happens when the rows are a whole balanced table."
        )
        clear_gap = clear_gap and bent - 0.5 >= limits.gap
    if numeric:
        # A number that merely grows unevenly along one direction is not hidden.
        in_rank = [max(0, rank_correlation(scores, labels)) ** 2 for scores in (linear, nonlinear)]
        if clear_gap and bent >= limits.gap > in_rank[1] - in_rank[0]:
            note = "It grows unevenly along one direction: a linear probe ranks the rows as well."
        clear_gap = clear_gap and min(bent, in_rank[1] - in_rank[0]) >= limits.gap
    if clear_gap and beats_chance(nonlinear):
        verdict = HIDDEN if straight <= limits.blind else PARTLY_HIDDEN
    elif beats_chance(linear) or beats_chance(nonlinear):
        verdict = LINEAR if straight >= limits.linear else WEAK
    elif not beats_chance(labels):
        verdict = TOO_FEW_ROWS
        note = "With so few held-out rows or groups, even a perfect probe could be luck."
    else:
        verdict = NOT_FOUND
    return Judgement(
        verdict,
        interval(straight, standard_error(straight_shares, groups), not numeric),
        interval(bent, standard_error(bent_shares, groups), not numeric),
        interval(gap, gap_error, False),
        note,
    )
