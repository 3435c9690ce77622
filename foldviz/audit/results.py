"""What an audit returns."""

from typing import Any

from foldviz.errors import unknown
from foldviz.geometry.frames import Subspace
from foldviz.geometry.linking import Linking
from foldviz.probes.scores import Estimate
from foldviz.probes.verdicts import HIDDEN, PARTLY_HIDDEN
from foldviz.values import Array, plain, value


@value
class Shape:
    name: str
    harmonic: int | None = None
    linking_number: int | None = None

    def __str__(self) -> str:
        if self.harmonic and self.name == "ring":
            return f"ring, harmonic {self.harmonic}"
        return (
            self.name
            if self.linking_number is None
            else f"link, linking number {self.linking_number}"
        )


@value
class Cell:
    """One feature at one layer. The estimates are held-out AUCs, or R² if it is `numeric`."""

    layer: str
    feature: str
    verdict: str
    numeric: bool
    held_out_rows: int
    rank: int
    linear: Estimate | None = None
    nonlinear: Estimate | None = None
    gap: Estimate | None = None
    reader: str | None = None
    shape: Shape | None = None
    note: str | None = None

    @property
    def is_hidden(self) -> bool:
        return self.verdict in (HIDDEN, PARTLY_HIDDEN)

    @property
    def metric(self) -> str:
        return "R²" if self.numeric else "AUC"

    @property
    def linear_auc(self) -> float | None:
        return None if self.numeric or self.linear is None else self.linear.value

    @property
    def nonlinear_auc(self) -> float | None:
        return None if self.numeric or self.nonlinear is None else self.nonlinear.value

    def to_json(self) -> dict[str, Any]:
        both = {"linear": self.linear, "nonlinear": self.nonlinear}
        r2 = {f"{name}_r2": found and found.value for name, found in both.items() if self.numeric}
        aucs = {"linear_auc": self.linear_auc, "nonlinear_auc": self.nonlinear_auc}
        return plain(plain(self) | aucs | r2)


@value
class Audit:
    cells: tuple[Cell, ...]
    notes: tuple[str, ...] = ()

    @property
    def hidden(self) -> tuple[Cell, ...]:
        """The hidden and partly hidden cells, the widest gap first."""
        found = [cell for cell in self.cells if cell.is_hidden]
        return tuple(sorted(found, key=lambda cell: -cell.gap.value if cell.gap else 0))

    @property
    def most_striking(self) -> Cell | None:
        """The most hidden cell, or failing that the best-read one near the middle of the
        network."""
        layers = list(dict.fromkeys(cell.layer for cell in self.cells))

        def appeal(cell: Cell) -> tuple[float, float]:
            found = cell.linear.value if cell.linear else -1
            return round(found, 1), -abs(layers.index(cell.layer) - len(layers) // 2)

        return next(iter(self.hidden), None) or max(self.cells, key=appeal, default=None)

    def cell(self, layer: str, feature: str) -> Cell:
        for cell in self.cells:
            if (cell.layer, cell.feature) == (layer, feature):
                return cell
        raise unknown("cell", (layer, feature), [f"{c.layer}/{c.feature}" for c in self.cells])

    def to_json(self) -> dict[str, Any]:
        return {"cells": [cell.to_json() for cell in self.cells], "notes": list(self.notes)}


@value
class Candidate:
    """A shape that was tried, its own read-out's held-out AUC, and what ruled it out."""

    name: str
    auc: float
    ruled_out_by: str | None


@value
class Diagnosis:
    """A cell with what was found behind it.

    `scores` are the non-linear read-out's on held-out rows. `harmonics` holds each feature's
    AUC at harmonics 1 to 12 in a ring's plane. `side` is the label that gives a fold's sign.
    """

    cell: Cell
    scores: Array | None = None
    subspace: Subspace | None = None
    search: str | None = None
    can_go_deeper: bool = False
    candidates: tuple[Candidate, ...] = ()
    linking: Linking | None = None
    outliers: Array | None = None
    harmonics: dict[str, Array] | None = None
    shares_plane_with: dict[str, int] | None = None
    side: tuple[str, float] | None = None

    @property
    def shape(self) -> Shape | None:
        return self.cell.shape

    @property
    def verdict(self) -> str:
        return self.cell.verdict

    @property
    def is_slanted_fold(self) -> bool:
        """Whether its walls meet in a V, which takes a second axis to read."""
        return self.shape == Shape("fold") and self.subspace is not None and self.subspace.size > 1
