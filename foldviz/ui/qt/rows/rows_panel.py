"""The table of rows, linked both ways with the viewport, with search and filters."""

from dataclasses import replace
from typing import Any

import numpy as np
from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    QSignalBlocker,
    Qt,
    Signal,
)
from PySide6.QtWidgets import (
    QCheckBox,
    QHeaderView,
    QMenu,
    QTableView,
    QWidget,
)

from foldviz.core.palette import shortened
from foldviz.core.values import Array
from foldviz.scene.selecting import OUTCOMES
from foldviz.session.session import Session
from foldviz.ui.qt.controls.widgets import Choice, TextBox, column, menu_button, row, tip
from foldviz.ui.qt.view.view_tab import ViewTab

type Index = QModelIndex | QPersistentModelIndex
_MOST_HIGHLIGHTED = 300  # selected rows marked in the table; each adds work on the UI thread


class RowsModel(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.rows: Array = np.zeros(0, int)
        self.columns: list[tuple[str, Array]] = []

    def rowCount(self, parent: Index = QModelIndex()) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index = QModelIndex()) -> int:
        return len(self.columns)

    def headerData(
        self, at: int, side: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> Any:
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        return (
            shortened(self.columns[at][0])
            if side == Qt.Orientation.Horizontal
            else str(self.rows[at])
        )

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role not in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole):
            return None
        cell = self.columns[index.column()][1][self.rows[index.row()]]
        if isinstance(cell, str):
            text = shortened(cell, 500)
        else:
            text = "" if np.isnan(cell) else f"{cell:.8g}"
        return text if role == Qt.ItemDataRole.DisplayRole else tip(text)


class RowsPanel(QWidget):
    counted = Signal(str)

    def __init__(self, session: Session, views: ViewTab, selection_menu: QMenu) -> None:
        super().__init__()
        self._session = session
        self._views = views
        self.model = RowsModel()
        self.table = QTableView(wordWrap=False)
        self.search = TextBox(placeholderText="Search…", clearButtonEnabled=True)
        self.regex = QCheckBox("Regex")
        self.regex.setToolTip("Case is ignored, except within (?-i:…)")
        self.only_selected = QCheckBox("Selected only")
        self.labels = Choice("Filter by label", lambda chosen: self._filter(label=chosen))
        self.outcomes = Choice(
            "Filter by the model's answer for this feature",
            lambda chosen: self._filter(outcome=chosen),
        )
        self.parts = Choice("Filter by split", lambda chosen: self._filter(held_out=chosen))
        self.outcomes.offer(
            [("Any prediction", None), *((name.capitalize(), name) for name in OUTCOMES)]
        )
        self.parts.offer([("Automatic split", None), ("Held-out rows", True), ("All rows", False)])
        actions = menu_button("Selection", selection_menu)
        self.table.setModel(self.model)
        self.table.setAccessibleName("Rows")
        self.table.setMinimumHeight(130)
        self.table.setTabKeyNavigation(False)
        self.table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.table.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.table.verticalHeader().setDefaultSectionSize(22)
        for header in (self.table.verticalHeader(), self.table.horizontalHeader()):
            header.setHighlightSections(False)
            header.setSectionsClickable(False)
        choices = ((choice, 2) for choice in (self.labels, self.outcomes, self.parts))
        filters = row((self.search, 3), self.regex, *choices, self.only_selected, actions)
        self.setLayout(column(filters, (self.table, 1), margin=8))
        self._selection: tuple[int, ...] | None = None
        self._following = False
        self.search.textChanged.connect(lambda text: self._filter("search", search=text))
        self.regex.toggled.connect(lambda regex: self._filter(regex=regex))
        self.only_selected.toggled.connect(lambda _: self.follow())
        self.table.selectionModel().selectionChanged.connect(lambda *_: self._select())
        session.opened.connect(self._start_over)
        views.shown.connect(self.follow)

    def _start_over(self) -> None:
        study = self._session.study
        assert study is not None
        self.model.beginResetModel()
        self.model.rows = np.zeros(0, int)
        self.model.columns = sorted(
            study.rows.columns.items(), key=lambda item: item[0] != study.rows.text_column
        )
        self.model.endResetModel()
        self.table.horizontalHeader().setDefaultSectionSize(78)
        self.table.setColumnWidth(0, 78 if study.rows.texts is None else 420)
        sides = [
            (shortened(name), (feature.name, side))
            for feature in study.rows.features
            for side, name in enumerate(feature.class_names)
        ]
        self.labels.offer([("Any label", None), *sides])
        self.outcomes.setEnabled(bool(study.description.outputs))

    def follow(self) -> None:
        view = self._session.view
        scene = self._views.viewport.scene
        if scene is None or not self.isVisible():
            return
        self._following = True
        with QSignalBlocker(self.search), QSignalBlocker(self.regex):
            if not self.search.hasFocus():
                self.search.setText(view.filter.search)
            self.regex.setChecked(view.filter.regex)
        with QSignalBlocker(self.only_selected):
            self.only_selected.setChecked(self.only_selected.isChecked() and bool(view.selection))
        for choice, chosen in (
            (self.labels, view.filter.label),
            (self.outcomes, view.filter.outcome),
            (self.parts, view.filter.held_out),
        ):
            choice.select(chosen)
        rows = np.array(view.selection, int) if self.only_selected.isChecked() else scene.rows
        if not np.array_equal(rows, self.model.rows):
            self.model.beginResetModel()
            self.model.rows = rows
            self._selection = None
            self.model.endResetModel()
            self.table.scrollToTop()
        if view.selection != self._selection:
            self._selection = view.selection
            highlighted = QItemSelection()
            positions = (
                []
                if self.only_selected.isChecked()
                else scene.selected[:_MOST_HIGHLIGHTED].tolist()
            )
            for at in positions:
                highlighted.select(
                    self.model.index(at, 0), self.model.index(at, self.model.columnCount() - 1)
                )
            self.table.selectionModel().select(
                highlighted, QItemSelectionModel.SelectionFlag.ClearAndSelect
            )
            if positions:
                self.table.scrollTo(self.model.index(positions[0], 0))
        self.counted.emit(f"Rows: {len(rows):,} listed, {len(view.selection):,} selected")
        self._following = False

    def _filter(self, gesture: str | None = None, **changes: Any) -> None:
        self._session.update(gesture, filter=replace(self._session.view.filter, **changes))

    def _select(self) -> None:
        if not self._following and not self.only_selected.isChecked():
            chosen = self.table.selectionModel().selection()
            spans = [
                self.model.rows[chosen.at(at).top() : chosen.at(at).bottom() + 1]
                for at in range(chosen.count())
            ]
            self._selection = tuple(np.unique(np.concatenate(spans)).tolist()) if spans else ()
            self._session.update("table", selection=self._selection)
