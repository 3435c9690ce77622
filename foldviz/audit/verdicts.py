"""From a measured contrast to a verdict, allowing for how many cells were tried."""

from foldviz import palette
from foldviz.scoring.contrast import Contrast
from foldviz.scoring.scores import critical_z

LINEAR, WEAK, PARTLY_HIDDEN, HIDDEN, NOT_FOUND, TOO_FEW_ROWS = VERDICTS = (
    "linear",
    "weak",
    "partly hidden",
    "hidden",
    "not found",
    "too few rows",
)
VERDICT_COLOURS = {
    LINEAR: "#cfe3f5",
    WEAK: "#e9f0f6",
    PARTLY_HIDDEN: "#fbdca4",
    HIDDEN: palette.ORANGE,
    NOT_FOUND: "#dcdee1",
    TOO_FEW_ROWS: "#f6f6f6",
}

FALSE_ALARM_RATE = 0.01  # for a whole audit


def judge(found: Contrast, cells: int) -> tuple[str, str | None]:
    """The verdict, and any note on it. `cells` counts those in the whole audit."""
    metric, allowed, note = found.metric, FALSE_ALARM_RATE / (2 * cells), None
    linear, nonlinear, gap = found.linear.value, found.nonlinear.value, found.gap.value
    is_clear = min(gap, nonlinear - metric.chance) >= metric.gap
    is_clear &= gap > critical_z(allowed) * found.gap_error
    if linear < metric.chance - metric.gap and found.reversed_p < allowed:
        note = (
            f"The linear probe is reliably wrong ({metric.name} {linear:.2f}). That happens when "
            "the split leaks, with near-copies of opposite label on both sides; if so, name a "
            "group column. It also happens when the rows are a whole balanced table."
        )
    if is_clear and found.gap_in_ranks < metric.gap:
        is_clear = False
        note = "It grows unevenly along one direction: a linear probe ranks the rows as well."
    if is_clear and found.nonlinear_p < allowed:
        return HIDDEN if linear <= metric.blind else PARTLY_HIDDEN, note
    if min(found.linear_p, found.nonlinear_p) < allowed:
        return LINEAR if linear >= metric.readable else WEAK, note
    if found.perfect_p >= allowed:
        return (
            TOO_FEW_ROWS,
            "With so few held-out rows or groups, even a perfect probe could be luck.",
        )
    return NOT_FOUND, note
