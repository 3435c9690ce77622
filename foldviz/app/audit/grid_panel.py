"""The audit grid, filling in as results arrive."""

import re
from collections.abc import Iterator
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen
from PySide6.QtWidgets import (
    QHeaderView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from foldviz.app.controls.widgets import column, label, tip
from foldviz.app.state.session import Session, Watch, explained
from foldviz.audit import sentences, verdicts
from foldviz.audit.results import Audit, Cell
from foldviz.audit.verdicts import VERDICT_COLOURS
from foldviz.palette import BLUE, LIGHT, shortened
from foldviz.questions.cells import layer_cells
from foldviz.questions.views import address_of
from foldviz.study import Study
from foldviz.view import View

Index = QModelIndex | QPersistentModelIndex
_SHORT_NAMES = {"input": "in", "logits": "out", "embeddings": "emb"}
_DARK_COLOURS = {
    verdicts.LINEAR: "#27476a",
    verdicts.WEAK: "#2c3743",
    verdicts.INCONCLUSIVE: "#463c5c",
    verdicts.NOT_FOUND: "#35383d",
    verdicts.TOO_FEW_ROWS: "#282b30",
}


class GridModel(QAbstractTableModel):
    """One row a feature and one column a layer, then the model's own accuracy if it has one."""

    def __init__(self) -> None:
        super().__init__()
        self.layers: list[str] = []
        self.features: list[str] = []
        self.accuracies: dict[str, float] = {}
        self.cells: dict[tuple[str, str], Cell] = {}

    def place(self, index: Index) -> tuple[str, str] | None:
        inside = 0 <= index.column() < len(self.layers)
        return (self.layers[index.column()], self.features[index.row()]) if inside else None

    def rowCount(self, parent: Index = QModelIndex()) -> int:
        return len(self.features)

    def columnCount(self, parent: Index = QModelIndex()) -> int:
        return len(self.layers) + bool(self.accuracies)

    def headerData(
        self, at: int, side: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> Any:
        names = (
            self.features
            if side == Qt.Orientation.Vertical
            else [*self.layers, "The model's own held-out accuracy"]
        )
        if role == Qt.ItemDataRole.ToolTipRole and at < len(names):
            return tip(names[at])
        if role != Qt.ItemDataRole.DisplayRole or at >= len(names):
            return None
        if side == Qt.Orientation.Vertical:
            return shortened(names[at], 15)
        short = _SHORT_NAMES.get(names[at]) or re.sub(r"^(\D)\D{3,}(?=\d)", r"\1", names[at])
        return "acc." if at == len(self.layers) else shortened(short, 6)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        place = self.place(index)
        cell = self.cells.get(place) if place else None
        if role in (Qt.ItemDataRole.ToolTipRole, Qt.ItemDataRole.AccessibleTextRole) and cell:
            said = sentences.headline(cell) + (
                f"\nLinear {cell.linear}\nNon-linear {cell.nonlinear}" if cell.linear else ""
            )
            return tip(said) if role == Qt.ItemDataRole.ToolTipRole else said
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        if place is None:
            accuracy = self.accuracies.get(self.features[index.row()])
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
        cell = self._model.cells.get(place) if place else None
        box, font = QRectF(option.rect).adjusted(1.5, 1.5, -1.5, -1.5), painter.font()
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        hidden = cell is not None and cell.is_hidden
        if cell is not None:
            painter.setBrush(
                QColor((VERDICT_COLOURS | ({} if theme is LIGHT else _DARK_COLOURS))[cell.verdict])
            )
        current = place == (view.layer, view.feature)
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
        painter.restore()


class GridPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self.model, self.table = session, GridModel(), QTableView(showGrid=False)
        self.summary = label()
        self.table.setModel(self.model)
        self.table.setItemDelegate(CellPainter(self.model, session, self))
        self.table.setProperty("role", "grid")
        self.table.setAccessibleName("Audit grid")
        self.table.setTabKeyNavigation(False)
        self.table.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.table.horizontalHeader().setMinimumSectionSize(36)
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.table.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.table.verticalHeader().setDefaultSectionSize(36)
        self.table.clicked.connect(self._go)
        self.table.activated.connect(self._go)
        key = label(
            "Held-out AUC: linear probe above, non-linear below. Hidden cells are bold and orange.",
            "muted",
        )
        self.setLayout(column(self.summary, (self.table, 1), key, margin=8))
        self._current: object = None
        session.opened.connect(self._start_over)
        session.changed.connect(self._follow)
        session.watch(
            Watch(
                "audit",
                _further_search,
                _audit,
                self._fill,
                lambda error: self.summary.setText(explained(error)),
            )
        )

    def _start_over(self) -> None:
        study = self._session.study
        assert study is not None
        self.model.beginResetModel()
        self.model.layers, self.model.features, self.model.cells, self.model.accuracies = (
            study.layers,
            study.features,
            {},
            {},
        )
        self.model.endResetModel()
        self.summary.setText(
            "Probing every layer…" if study.features else "There are no labels to probe."
        )

    def _fill(self, answer: tuple[tuple[Cell, ...], dict[str, float]]) -> None:
        cells, accuracies = answer
        model, session = self.model, self._session
        if accuracies != model.accuracies:
            model.beginResetModel()
            model.accuracies = accuracies
            model.endResetModel()
        model.cells |= {(cell.layer, cell.feature): cell for cell in cells}
        self.table.viewport().update()
        if model.cells and len(model.cells) == len(model.layers) * len(model.features):
            audit = Audit(tuple(model.cells.values()))
            self.summary.setText(sentences.summary(audit))
            if session.untouched and audit.most_striking:
                session.go_to_cell(audit.most_striking.layer, audit.most_striking.feature)

    def _follow(self) -> None:
        view = self._session.view
        if (view.layer, view.feature) != self._current and view.feature in self.model.features:
            self._current = (view.layer, view.feature)
            self.table.setCurrentIndex(
                self.model.index(
                    self.model.features.index(view.feature), self.model.layers.index(view.layer)
                )
            )
            self.table.viewport().update()

    def _go(self, index: QModelIndex) -> None:
        if place := self.model.place(index):
            self._session.go_to_cell(*place)


def _further_search(view: View) -> object:
    """Such a search can change its cell's verdict, so the grid is then derived again."""
    return (view.layer, view.feature, view.deep, view.output) if view.deep or view.output else True


def _audit(study: Study, view: View) -> Iterator[tuple[tuple[Cell, ...], dict[str, float]]]:
    yield (), study.accuracies
    if view.feature and (view.deep or view.output):
        address_of(study, view)
    for layer in study.layers if study.features else ():
        yield layer_cells(study, layer, study.features), study.accuracies
