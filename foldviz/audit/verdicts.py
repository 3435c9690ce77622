"""From a measured contrast to a verdict, allowing for how many cells were tried."""

from dataclasses import dataclass

from foldviz.core.scoring.contrast import Contrast
from foldviz.core.scoring.intervals import Z_95, t_to_z
from foldviz.core.scoring.scores import critical_z

LINEAR = "linear"
WEAK = "weak"
PARTLY_HIDDEN = "partly hidden"
HIDDEN = "hidden"
INCONCLUSIVE = "inconclusive"
NOT_FOUND = "not found"
TOO_FEW_ROWS = "too few rows"
VERDICTS = (LINEAR, WEAK, PARTLY_HIDDEN, HIDDEN, INCONCLUSIVE, NOT_FOUND, TOO_FEW_ROWS)
VERDICT_COLOURS = {
    LINEAR: "#c9ced6",
    WEAK: "#e0e3e8",
    PARTLY_HIDDEN: "#dcb8ea",
    HIDDEN: "#b772d1",
    INCONCLUSIVE: "#e9e0c4",
    NOT_FOUND: "#f6f7f8",
    TOO_FEW_ROWS: "#ffffff",
}

FALSE_ALARM_RATE = 0.01  # for a whole audit, shared out among its cells
_ONE_SIDED_95 = 1.645  # standard errors; only an upper bound on the gap is asked for
_MOST_TIMES = 100  # caps the advice on more rows, which grows without bound as evidence nears zero


@dataclass(frozen=True)
class Judgement:
    """An inconclusive verdict would be settled by about `times` as many rows or groups."""

    verdict: str
    note: str | None = None
    times: float | None = None
    is_reversed: bool = False


def judge(contrast: Contrast, cells: int) -> Judgement:
    """`cells` counts those in the whole audit."""
    metric = contrast.metric
    allowed = FALSE_ALARM_RATE / (2 * cells)
    linear = contrast.linear.value
    nonlinear = contrast.nonlinear.value
    # A linear probe below chance makes no feature more hidden.
    gap = min(contrast.gap.value, nonlinear - metric.chance)
    is_wide = min(gap, contrast.gap_in_ranks) >= metric.gap
    needed = critical_z(allowed)
    clearance = t_to_z(contrast.gap.value / (contrast.gap_error + 1e-12), contrast.degrees)
    is_reversed = linear < metric.chance - metric.gap and contrast.reversed_p < allowed
    if is_wide and clearance > needed and contrast.nonlinear_p < allowed:
        return Judgement(
            HIDDEN if linear <= metric.blind else PARTLY_HIDDEN, None, None, is_reversed
        )
    is_read = min(contrast.linear_p, contrast.nonlinear_p) < allowed
    if is_wide and (is_read or contrast.nonlinear_p < FALSE_ALARM_RATE):
        shown = min(clearance, critical_z(max(contrast.nonlinear_p, 1e-15)))
        return Judgement(INCONCLUSIVE, None, _times(needed, shown), is_reversed)
    is_likely_read = min(contrast.linear_p, contrast.nonlinear_p) < FALSE_ALARM_RATE
    if not is_read and is_likely_read and linear >= metric.readable:
        return Judgement(INCONCLUSIVE, None, _times(needed, critical_z(contrast.linear_p)))
    if not is_read and contrast.perfect_p >= allowed:
        return Judgement(
            TOO_FEW_ROWS, "With so few held-out rows or groups, even a perfect probe could be luck."
        )
    if not is_read:
        return Judgement(NOT_FOUND, None, None, is_reversed)
    verdict = LINEAR if linear >= metric.readable else WEAK
    if gap >= metric.gap:
        return Judgement(
            verdict, "It grows unevenly along one direction: a linear probe ranks the rows as well."
        )
    # Two read-outs that nearly coincide have a gap with no error, yet the few rows that tell
    # little about the linear one could not have shown a better one either.
    reach = max(
        _ONE_SIDED_95 / Z_95 * (contrast.gap.high - contrast.gap.value),
        _ONE_SIDED_95 / Z_95 * (contrast.linear.high - contrast.linear.low) / 2,
    )
    gap = max(gap, 0)
    if min(gap + reach, 1 - contrast.linear.low) < metric.gap or linear > 1 - metric.gap / 2:
        return Judgement(verdict)
    return Judgement(INCONCLUSIVE, None, _times(reach, metric.gap - gap))


def _times(needed: float, shown: float) -> float:
    """An error falls with the square root of the rows. Half as many again makes success likely."""
    return min(_MOST_TIMES, 1.5 * (needed / max(shown, 1e-9)) ** 2)
