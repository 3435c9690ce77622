"""The cell that its measurements amount to. This is cheap, and is done afresh each time."""

from dataclasses import replace

from foldviz.audit.probing import Probing
from foldviz.audit.results import Cell, Needed
from foldviz.audit.searching import Search, unsearched
from foldviz.audit.verdicts import NOT_FOUND, TOO_FEW_ROWS, judge
from foldviz.core.scoring.contrast import Contrast
from foldviz.core.variables.variable import Feature

_REVERSED = (
    "The linear probe is reliably reversed ({:z.2f}): the direction that means it on the training "
    "rows means its opposite on the held-out rows. If the two differ in kind, as statements and "
    "their negations do, that is the finding, and foldviz transfer measures it. If rows were split "
    "at random, near-copies of opposite label lie on both sides: name a group column."
)


def derive_cell(
    layer: str, feature: Feature, found: Probing, search: Search | None, cells: int
) -> Cell:
    """`cells` counts those in the whole audit, which every test of significance allows for."""
    rows, rank = len(found.probes.linear), found.probes.rank
    cell = Cell(layer, feature.name, TOO_FEW_ROWS, feature.metric.name, rows, rank)
    if found.contrast is None:
        return replace(cell, note=_joined(_on_clumps(found), found.shortage))
    search = search or unsearched(found)
    measured = search.contrast
    cell = replace(cell, linear=measured.linear, nonlinear=measured.nonlinear, gap=measured.gap)
    if not rank:
        return replace(cell, verdict=NOT_FOUND, note="The layer is constant.")
    judged = judge(measured, cells)
    cell = replace(
        cell, verdict=judged.verdict, reader=search.reader, is_reversed=judged.is_reversed
    )
    note = _REVERSED.format(measured.linear.value) if judged.is_reversed else judged.note
    if judged.times:
        cell = replace(cell, needed=_needed(feature, found, measured, judged.times))
    if cell.is_hidden:
        cell, note = replace(cell, shape=search.shape), search.note or note
    return replace(cell, note=_joined(_on_clumps(found), note))


def _needed(feature: Feature, found: Probing, measured: Contrast, times: float) -> Needed:
    """From the held-out rows to the whole table."""
    count = times * feature.known.sum() * measured.groups / measured.rows
    is_grouped = measured.groups < 0.9 * measured.rows
    unit = "clumps" if found.clump_split else "groups" if is_grouped else "rows"
    return Needed(int(float(f"{count:.2g}")), unit)


def _on_clumps(found: Probing) -> str | None:
    if found.clump_split is None:
        return None
    return (
        f"The rows come in about {found.clump_split.clumps.max() + 1:,} clumps of near-copies "
        f"that share their label. A probe that may remember them scores {found.remembered:z.2f}, "
        "so whole clumps are held out here. If a column tells them apart, name it with --group."
    )


def _joined(*notes: str | None) -> str | None:
    return " ".join(filter(None, notes)) or None
