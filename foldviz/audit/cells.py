"""Deriving a cell's verdict from its measurements. This is cheap, so it is never stored."""

from dataclasses import replace

from foldviz.audit.probing import Probing
from foldviz.audit.results import Cell, Needed
from foldviz.audit.searching import Search, unsearched
from foldviz.audit.verdicts import NOT_FOUND, TOO_FEW_ROWS, judge
from foldviz.core.scoring.contrast import Contrast
from foldviz.core.variables.variable import Feature

_REVERSED = (
    "The linear probe is reliably reversed ({:z.2f}): the direction that means it on the training "
    "rows ranks the held-out rows backward. If the two differ in kind, as statements and their "
    "negations do, foldviz transfer tells an opposite code from an unrelated one. If rows were "
    "split at random, near-copies of opposite label lie on both sides: name a group column."
)
_GROUPED = 0.9  # groups per row; with more, nearly every row is its own group


def derive_cell(
    layer: str, feature: Feature, probing: Probing, search: Search | None, cells: int
) -> Cell:
    """`cells` counts those in the whole audit, which every test of significance allows for."""
    rows = len(probing.probes.linear)
    rank = probing.probes.rank
    cell = Cell(layer, feature.name, TOO_FEW_ROWS, feature.metric.name, rows, rank)
    if probing.contrast is None:
        return replace(cell, note=_joined(_on_clumps(probing), probing.shortage))
    search = search or unsearched(probing)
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
        cell = replace(cell, needed=_needed(feature, probing, measured, judged.times))
    if cell.is_hidden:
        cell = replace(cell, shape=search.shape)
        note = search.note or note
    return replace(cell, note=_joined(_on_clumps(probing), note))


def _needed(feature: Feature, probing: Probing, measured: Contrast, times: float) -> Needed:
    """How large the whole table must be for its held-out part to grow by `times`."""
    count = times * feature.known.sum() * measured.groups / measured.rows
    is_grouped = measured.groups < _GROUPED * measured.rows
    unit = "clumps" if probing.clump_split else "groups" if is_grouped else "rows"
    two_digits = int(float(f"{count:.2g}"))
    return Needed(two_digits, unit)


def _on_clumps(probing: Probing) -> str | None:
    if probing.clump_split is None:
        return None
    return (
        f"The rows come in about {probing.clump_split.clumps.max() + 1:,} clumps of near-copies "
        f"that share their label. A probe that may remember them scores {probing.remembered:z.2f}, "
        "so whole clumps are held out here. If a column tells them apart, name it with --group."
    )


def _joined(*notes: str | None) -> str | None:
    return " ".join(filter(None, notes)) or None
