"""What the audit grid holds, and how its cells are painted."""

import re
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen
from PySide6.QtWidgets import (
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from foldviz.app.audit.thumbnail import Thumbnail, paint_thumbnail
from foldviz.app.controls.widgets import tip
from foldviz.app.state.session import Session
from foldviz.audit import sentences, verdicts
from foldviz.audit.results import Cell
from foldviz.audit.verdicts import VERDICT_COLOURS
from foldviz.manifolds.result import Geometry
from foldviz.manifolds.sentences import geometry_headline
from foldviz.palette import BLUE, LIGHT, shortened
from foldviz.view import GEOMETRY, View

Index = QModelIndex | QPersistentModelIndex
_SHORT_NAMES = {"input": "in", "logits": "out", "embeddings": "emb"}
_SHAPED, _DARK_SHAPED = "#d3eedf", "#24493a"
_DARK_COLOURS = {
    verdicts.LINEAR: "#27476a",
    verdicts.WEAK: "#2c3743",
    verdicts.INCONCLUSIVE: "#463c5c",
    verdicts.NOT_FOUND: "#35383d",
    verdicts.TOO_FEW_ROWS: "#282b30",
}


class GridModel(QAbstractTableModel):
    """One row a variable or a feature, and one column a layer, then the model's own accuracy.
    A variable's row shows its shape; the features of its column unfold from it."""

    def __init__(self) -> None:
        super().__init__()
        self.layers: list[str] = []
        self.features: list[str] = []
        self.accuracies: dict[str, float] = {}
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
            own = (one for one in self.features if self.columns[one] == variable)
            self.rows += [
                (variable, True),
                *((one, False) for one in own if variable in self.unfolded),
            ]
        self.rows += [
            (one, False) for one in self.features if self.columns[one] not in self.variables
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
        return len(self.layers) + bool(self.accuracies)

    def headerData(
        self, at: int, side: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> Any:
        names = (
            [name for name, _ in self.rows]
            if side == Qt.Orientation.Vertical
            else [*self.layers, "The model's own held-out accuracy"]
        )
        if role == Qt.ItemDataRole.ToolTipRole and at < len(names):
            return tip(names[at])
        if role != Qt.ItemDataRole.DisplayRole or at >= len(names):
            return None
        if side == Qt.Orientation.Vertical:
            unfolds = self.rows[at][1] and names[at] in self.columns.values()
            return ("▾ " if names[at] in self.unfolded else "▸ ") * unfolds + shortened(
                names[at], 15
            )
        short = _SHORT_NAMES.get(names[at]) or re.sub(r"^(\D)\D{3,}(?=\d)", r"\1", names[at])
        return "acc." if at == len(self.layers) else shortened(short, 6)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        place, cell = self.place(index), self.cell(index)
        if shape := self.shape(index):
            said = geometry_headline(shape[0])
            return {
                Qt.ItemDataRole.ToolTipRole: tip(said),
                Qt.ItemDataRole.AccessibleTextRole: said,
                Qt.ItemDataRole.DisplayRole: "" if shape[1] else "–",
            }.get(Qt.ItemDataRole(role))
        if role in (Qt.ItemDataRole.ToolTipRole, Qt.ItemDataRole.AccessibleTextRole) and cell:
            said = sentences.headline(cell) + (
                f"\nLinear {cell.linear}\nNon-linear {cell.nonlinear}" if cell.linear else ""
            )
            return tip(said) if role == Qt.ItemDataRole.ToolTipRole else said
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        if place is None:
            accuracy = self.accuracies.get(self.rows[index.row()][0])
            return "" if accuracy is None else f"{accuracy:.1%}".replace("100.0", "100")
        if cell is None:
            return "…"
        return (
            f"{cell.linear.value:.2f}\n{cell.nonlinear.value:.2f}"
            if cell.linear and cell.nonlinear
            else "few"
        )


class CellPainter(QStyledItemDelegate):
    def __init__(self, model: GridModel, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self._model, self._session = model, session

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        place, theme, view = self._model.place(index), self._session.theme, self._session.view
        cell, shape = self._model.cell(index), self._model.shape(index)
        box, font = QRectF(option.rect).adjusted(1.5, 1.5, -1.5, -1.5), painter.font()
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        hidden = cell is not None and cell.is_hidden
        if cell is not None:
            painter.setBrush(
                QColor((VERDICT_COLOURS | ({} if theme is LIGHT else _DARK_COLOURS))[cell.verdict])
            )
        if shape and shape[0].curve:
            painter.setBrush(QColor(_SHAPED if theme is LIGHT else _DARK_SHAPED))
        current = place is not None and (place[0], self._model.rows[index.row()]) == row_of(view)
        focused = bool(option.state & QStyle.StateFlag.State_HasFocus)
        painter.setPen(
            QPen(QColor(theme.ink if current else BLUE), 2)
            if current or focused
            else QPen(Qt.PenStyle.NoPen)
        )
        painter.drawRoundedRect(box, 4, 4)
        font.setPixelSize(11)
        font.setBold(hidden)
        painter.setFont(font)
        painter.setPen(QColor(LIGHT.ink if hidden else theme.ink))
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter, str(index.data()))
        if shape:
            paint_thumbnail(painter, box, shape[1])
        painter.restore()


def row_of(view: View) -> tuple[str, tuple[str | None, bool]]:
    """The view's layer, and its entry among the grid's rows."""
    is_variable = view.axes.kind == GEOMETRY
    return view.layer, (view.axes.variable if is_variable else view.feature, is_variable)
