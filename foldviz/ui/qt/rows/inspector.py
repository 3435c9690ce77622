"""The clicked row or the typed text with its neighbours, or what sets a selection apart."""

import numpy as np
from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QHeaderView, QLabel, QTreeWidget, QTreeWidgetItem, QWidget

from foldviz.core.palette import shortened
from foldviz.questions.axes import thumbnails
from foldviz.questions.inspection import Inspection, group_sentence
from foldviz.session.session import Session, Watch, explained
from foldviz.study import Study
from foldviz.ui.qt.controls.chart_view import as_image
from foldviz.ui.qt.controls.widgets import column, label, row, tip
from foldviz.view import View

_ROW = Qt.ItemDataRole.UserRole


class Inspector(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.text = label()
        self.table = QTreeWidget(columnCount=3)
        self.labels = label(role="muted")
        self.picture = QLabel()
        self.table.setAccessibleName("Inspector")
        self.table.setProperty("role", "plain")
        self.table.setRootIsDecorated(False)
        self.table.setTextElideMode(Qt.TextElideMode.ElideRight)
        self.table.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        header = self.table.header()
        header.hide()
        header.setStretchLastSection(False)
        header.setMinimumSectionSize(0)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.table.setIconSize(QSize(28, 28))
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.table.itemClicked.connect(self._visit)
        self.table.itemActivated.connect(self._visit)
        self.setLayout(
            column(
                row(self.picture, (column(self.text, self.labels), 1)), (self.table, 1), margin=8
            )
        )
        session.watch(
            Watch("rows-inspected", _key, _inspected, self._show, self._fail, waiting=self._wait)
        )
        self._wait()

    def _wait(self) -> None:
        hint = "Click a point to inspect it, or Shift-drag around several."
        self.text.setText("Looking…" if _key(self._session.view) else hint)
        self.labels.clear()
        self.picture.hide()
        self.table.clear()

    def _fail(self, error: BaseException) -> None:
        self.text.setText(explained(error))

    def _show(self, inspection: Inspection) -> None:
        self.table.clear()
        selection = self._session.view.selection
        if inspection.count > 1:
            self.text.setText(group_sentence(inspection))
            self._section(
                ("", "these", "others"),
                [(trait.name, *trait.figures) for trait in inspection.traits],
            )
            return
        self.text.setText(shortened(inspection.text, 130))
        self.text.setToolTip(tip(inspection.text[:2000]))
        labels = [f"{name}={shortened(cell, 20)}" for name, cell in inspection.labels.items()]
        self.labels.setText(shortened(", ".join([f"row {at}" for at in selection] + labels), 160))
        self.labels.setToolTip(tip("\n".join(labels)))
        self.picture.setPixmap(self._pixmap(selection[0]) if selection else QPixmap())
        self.picture.setVisible(not self.picture.pixmap().isNull())
        near = [
            (
                _near_its_mark(neighbour.text) or f"row {neighbour.row}",
                "",
                f"{neighbour.distance:.3g}",
            )
            for neighbour in inspection.neighbours
        ]
        items = self._section(("Nearest rows", "", "dist."), near)
        for item, neighbour in zip(items, inspection.neighbours, strict=True):
            item.setData(0, _ROW, neighbour.row)
            item.setIcon(0, self._pixmap(neighbour.row))
            item.setToolTip(0, tip(f"Row {neighbour.row}: {neighbour.text[:500]}"))
        outputs = [(name, "", f"{number:+z.3g}") for name, number in inspection.outputs.items()]
        self._section(("Outputs", "", ""), outputs)

    def _pixmap(self, at: int) -> QPixmap:
        study = self._session.study
        pictures = thumbnails(study, np.array([at])) if study else None
        return QPixmap() if pictures is None else QPixmap.fromImage(as_image(pictures[0], 1))

    def _section(
        self, heading: tuple[str, str, str], lines: list[tuple[str, str, str]]
    ) -> list[QTreeWidgetItem]:
        items = [
            QTreeWidgetItem([shortened(cell, 80) for cell in line]) for line in (heading, *lines)
        ]
        bold = self.table.font()
        bold.setBold(True)
        for at in range(3):
            items[0].setFont(at, bold)
            for item in items if at else ():
                item.setTextAlignment(
                    at, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
                )
        self.table.addTopLevelItems(items if lines else [])
        return items[1:]

    def _visit(self, item: QTreeWidgetItem) -> None:
        if (clicked := item.data(0, _ROW)) is not None:
            QTimer.singleShot(0, self, lambda: self._session.update(selection=(clicked,)))


def _key(view: View) -> object:
    return (view.layer, view.selection or view.text) if view.selection or view.text else None


def _inspected(study: Study, view: View) -> Inspection:
    return study.inspect(view.layer, view.selection or view.text)


def _near_its_mark(text: str) -> str:
    """A token's context is cut so that the token itself shows."""
    start = text.find("[[") - 10
    return "…" + text[start:] if start > 1 else text
