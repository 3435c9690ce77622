"""What the audit grid holds."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt

from foldviz.audit import sentences
from foldviz.audit.results import Audit, Cell
from foldviz.audit.verdicts import (
    INCONCLUSIVE,
    LINEAR,
    NOT_FOUND,
    TOO_FEW_ROWS,
    WEAK,
)
from foldviz.core.palette import shortened
from foldviz.find.manifolds.result import Geometry, most_striking
from foldviz.find.manifolds.sentences import geometry_headline
from foldviz.ui.qt.audit.thumbnail import Thumbnail
from foldviz.ui.qt.controls.widgets import tip
from foldviz.view import GEOMETRY, View

type Index = QModelIndex | QPersistentModelIndex
# A row that hides nothing is summed up by the first of these that any of its cells has.
_WORTH_SAYING = (INCONCLUSIVE, LINEAR, WEAK, NOT_FOUND, TOO_FEW_ROWS)


class GridModel(QAbstractTableModel):
    """One row a variable or a feature, and one column a layer.
    A variable's row shows its shape; the features of its column unfold from it."""

    def __init__(self) -> None:
        super().__init__()
        self.layers: list[str] = []
        self.features: list[str] = []
        self.cells: dict[tuple[str, str], Cell] = {}
        self.columns: dict[str, str] = {}  # of each feature
        self.variables: list[str] = []
        self.unfolded: set[str] = set()
        self.shapes: dict[tuple[str, str], tuple[Geometry, Thumbnail]] = {}
        self.rows: list[tuple[str, bool]] = []  # a name, and whether it is a variable's

    def arrange(self) -> None:
        self.beginResetModel()
        self.rows = []
        for variable in self.variables:
            self.rows.append((variable, True))
            if variable in self.unfolded:
                self.rows += [
                    (name, False) for name in self.features if self.columns[name] == variable
                ]
        self.rows += [
            (name, False) for name in self.features if self.columns[name] not in self.variables
        ]
        self.endResetModel()

    def is_variable(self, index: Index) -> bool:
        return self.rows[index.row()][1]

    def cell(self, index: Index) -> Cell | None:
        place = self.place(index)
        return self.cells.get(place) if place and not self.is_variable(index) else None

    def shape(self, index: Index) -> tuple[Geometry, Thumbnail] | None:
        place = self.place(index)
        return self.shapes.get(place) if place and self.is_variable(index) else None

    def place(self, index: Index) -> tuple[str, str] | None:
        inside = 0 <= index.column() < len(self.layers)
        return (self.layers[index.column()], self.rows[index.row()][0]) if inside else None

    def rowCount(self, parent: Index = QModelIndex()) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index = QModelIndex()) -> int:
        return len(self.layers)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        cell = self.cell(index)
        shape = self.shape(index)
        said = ""
        if shape:
            said = geometry_headline(shape[0])
        elif cell:
            said = sentences.headline(cell)
            if cell.linear:
                said += f"\nLinear {cell.metric} {cell.linear}\nNon-linear {cell.nonlinear}"
        if role == Qt.ItemDataRole.ToolTipRole:
            return said and tip(said)
        return said if role == Qt.ItemDataRole.AccessibleTextRole else None

    def title(self, at: int) -> str:
        name, is_variable = self.rows[at]
        title = shortened(name, 40)
        if is_variable and name in self.columns.values():  # it has features to unfold into
            return ("▾ " if name in self.unfolded else "▸ ") + title
        return title

    def finding(self, at: int) -> tuple[str, bool]:
        """A word for the row's most striking cell, and whether that is worth a look."""
        name, is_variable = self.rows[at]
        if is_variable:
            by_layer = (self.shapes.get((layer, name)) for layer in self.layers)
            best = most_striking([shape[0] for shape in by_layer if shape])
            return (best.kind, True) if best else ("", False)
        cells = [cell for layer in self.layers if (cell := self.cells.get((layer, name)))]
        if hidden := Audit(tuple(cells)).hidden:
            shape = hidden[0].shape
            if shape and shape.linking_number == 0:
                return "two loops", True
            return shape.name if shape and shape.is_named else hidden[0].verdict, True
        verdicts = {cell.verdict for cell in cells}
        return next((verdict for verdict in _WORTH_SAYING if verdict in verdicts), ""), False


def row_of(view: View) -> tuple[str, tuple[str | None, bool]]:
    """The view's layer, and its entry among the grid's rows."""
    is_variable = view.axes.kind == GEOMETRY
    return view.layer, (view.axes.variable if is_variable else view.feature, is_variable)
