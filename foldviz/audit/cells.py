"""The cell that its measurements amount to. This is cheap, and is done afresh each time."""

from dataclasses import replace

from foldviz.audit.probing import Probing
from foldviz.audit.results import Cell
from foldviz.audit.searching import Search, unsearched
from foldviz.audit.verdicts import NOT_FOUND, TOO_FEW_ROWS, judge
from foldviz.variables.variable import Feature


def derive_cell(
    layer: str, feature: Feature, found: Probing, search: Search | None, cells: int
) -> Cell:
    """`cells` counts those in the whole audit, which every test of significance allows for."""
    rows, rank = len(found.probes.linear), found.probes.rank
    cell = Cell(layer, feature.name, TOO_FEW_ROWS, feature.metric.name, rows, rank)
    if found.contrast is None:
        return replace(cell, note=found.shortage)
    search = search or unsearched(found)
    measured = search.contrast
    cell = replace(cell, linear=measured.linear, nonlinear=measured.nonlinear, gap=measured.gap)
    if not rank:
        return replace(cell, verdict=NOT_FOUND, note="The layer is constant.")
    verdict, note = judge(measured, cells)
    cell = replace(cell, verdict=verdict, note=note, reader=search.reader)
    return replace(cell, shape=search.shape, note=search.note or note) if cell.is_hidden else cell
