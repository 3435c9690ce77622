"""What an audit returns. None of it is stored: it is derived from the measurements."""

from dataclasses import dataclass
from typing import Any

from foldviz.audit.searching import Candidate
from foldviz.audit.verdicts import HIDDEN, PARTLY_HIDDEN
from foldviz.core.errors import unknown
from foldviz.core.results import Result
from foldviz.core.scoring.metrics import R_SQUARED
from foldviz.core.scoring.scores import Estimate
from foldviz.core.values import Array, named_fields, plain
from foldviz.find.hidden.shape import HiddenShape, Relations
from foldviz.numerics.frames import Subspace


@dataclass(frozen=True)
class Needed:
    """About how many rows, groups or clumps in all would settle an inconclusive cell."""

    count: int
    unit: str


@dataclass(frozen=True)
class Cell(Result):
    """One feature at one layer. The estimates are held-out scores by its `metric`."""

    layer: str
    feature: str
    verdict: str
    metric: str
    held_out_rows: int
    rank: int
    linear: Estimate | None = None
    nonlinear: Estimate | None = None
    gap: Estimate | None = None
    reader: str | None = None
    shape: HiddenShape | None = None
    note: str | None = None
    needed: Needed | None = None
    is_reversed: bool = False

    @property
    def is_hidden(self) -> bool:
        return self.verdict in (HIDDEN, PARTLY_HIDDEN)

    @property
    def numeric(self) -> bool:
        return self.metric == R_SQUARED.name

    @property
    def linear_auc(self) -> float | None:
        return None if self.numeric or self.linear is None else self.linear.value

    @property
    def nonlinear_auc(self) -> float | None:
        return None if self.numeric or self.nonlinear is None else self.nonlinear.value

    def to_json(self) -> dict[str, Any]:
        both = {"linear": self.linear, "nonlinear": self.nonlinear}
        r2 = {f"{name}_r2": score and score.value for name, score in both.items() if self.numeric}
        aucs = {"linear_auc": self.linear_auc, "nonlinear_auc": self.nonlinear_auc}
        return plain(named_fields(self) | {"numeric": self.numeric} | aucs | r2)


@dataclass(frozen=True)
class Audit(Result):
    cells: tuple[Cell, ...]
    notes: tuple[str, ...] = ()

    @property
    def hidden(self) -> tuple[Cell, ...]:
        """The hidden and partly hidden cells, the widest gap first."""
        cells = [cell for cell in self.cells if cell.is_hidden]
        return tuple(sorted(cells, key=lambda cell: -cell.gap.value if cell.gap else 0))

    @property
    def most_striking(self) -> Cell | None:
        """The most hidden cell, or failing that the best-read one near the middle of the
        network."""
        layers = list(dict.fromkeys(cell.layer for cell in self.cells))

        def appeal(cell: Cell) -> tuple[float, float]:
            score = cell.linear.value if cell.linear else -1
            return round(score, 1), -abs(layers.index(cell.layer) - len(layers) // 2)

        reversed_cells = (cell for cell in self.cells if cell.is_reversed)
        first = next(iter(self.hidden), None) or next(reversed_cells, None)
        return first or max(self.cells, key=appeal, default=None)

    def cell(self, layer: str, feature: str) -> Cell:
        for cell in self.cells:
            if (cell.layer, cell.feature) == (layer, feature):
                return cell
        raise unknown("cell", (layer, feature), [f"{c.layer}/{c.feature}" for c in self.cells])

    def to_json(self) -> dict[str, Any]:
        return {"cells": [cell.to_json() for cell in self.cells], "notes": list(self.notes)}


@dataclass(frozen=True)
class Diagnosis(Result):
    """A cell with what was found behind it. `scores` are the non-linear read-out's on held-out
    rows, and `search` says what guided the search for its subspace."""

    cell: Cell
    scores: Array | None = None
    search: str | None = None
    can_go_deeper: bool = False
    candidates: tuple[Candidate, ...] = ()
    relations: Relations = Relations()

    @property
    def shape(self) -> HiddenShape | None:
        return self.cell.shape

    @property
    def verdict(self) -> str:
        return self.cell.verdict

    @property
    def subspace(self) -> Subspace | None:
        return self.shape.space if self.shape else None

    @property
    def side(self) -> tuple[str, float] | None:
        return self.relations.side

    @property
    def harmonics(self) -> dict[str, Array] | None:
        return self.relations.harmonics

    @property
    def shares_plane_with(self) -> dict[str, int] | None:
        return self.relations.shares_plane_with
