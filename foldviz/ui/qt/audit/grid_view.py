"""The audit grid: each name above a strip of its layers, so that eighty of them fit."""

from PySide6.QtCore import QModelIndex, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QHeaderView, QTableView, QWidget

from foldviz.audit import verdicts
from foldviz.audit.verdicts import VERDICT_COLOURS
from foldviz.core.palette import LIGHT, TEAL, Theme
from foldviz.session.session import Session
from foldviz.ui.qt.audit.grid_model import GridModel, row_of
from foldviz.ui.qt.audit.thumbnail import paint_thumbnail

NAME_HEIGHT = 21  # pixels: one line of text above each strip
_STRIP_HEIGHT = 17  # pixels: a feature's cells show only a colour, so they can be low
_SHAPES_HEIGHT = 28  # pixels: a variable's cells are taller, to hold a thumbnail
_LEAST_THUMBNAIL = 13  # pixels of width; a narrower cell shows by colour that it has a shape
_LEAST_SPACED = 6  # pixels of width; up to here, gaps between cells would crowd out their colour
_LEAST_ROUNDED = 4  # pixels of width; up to here, so would an outline or round corners
_DARK_COLOURS = {
    verdicts.LINEAR: "#4d5560",
    verdicts.WEAK: "#373d45",
    verdicts.PARTLY_HIDDEN: "#75508a",
    verdicts.INCONCLUSIVE: "#5c5438",
    verdicts.NOT_FOUND: "#22262c",
    verdicts.TOO_FEW_ROWS: "#16191d",
}
_KEY = (
    verdicts.HIDDEN,
    verdicts.PARTLY_HIDDEN,
    verdicts.LINEAR,
    verdicts.WEAK,
    verdicts.INCONCLUSIVE,
    verdicts.NOT_FOUND,
    verdicts.TOO_FEW_ROWS,
)


def _verdict_colour(verdict: str, theme: Theme) -> QColor:
    return QColor((VERDICT_COLOURS | ({} if theme is LIGHT else _DARK_COLOURS))[verdict])


class GridView(QTableView):
    name_clicked = Signal(int)

    def __init__(self, model: GridModel, session: Session) -> None:
        super().__init__(showGrid=False)
        self.setTabKeyNavigation(False)
        self._model = model
        self._session = session
        self.setModel(model)
        self.setProperty("role", "grid")
        self.setAccessibleName("Audit grid")
        self.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.horizontalHeader().setMinimumSectionSize(1)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.horizontalHeader().hide()
        self.verticalHeader().hide()
        model.modelReset.connect(self._fit_rows)

    def _fit_rows(self) -> None:
        for at, (_, is_variable) in enumerate(self._model.rows):
            self.setRowHeight(at, NAME_HEIGHT + (_SHAPES_HEIGHT if is_variable else _STRIP_HEIGHT))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        at = self.rowAt(int(event.position().y()))
        if at >= 0 and event.position().y() < self.rowViewportPosition(at) + NAME_HEIGHT - 3:
            self.name_clicked.emit(at)
        else:
            super().mousePressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        model = self._model
        port = self.viewport()
        last = self.rowAt(port.height())
        with QPainter(port) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for at in range(max(0, self.rowAt(0)), len(model.rows) if last < 0 else last + 1):
                self._paint_name(painter, at)
                for layer in range(len(model.layers)):
                    self._paint_cell(painter, model.index(at, layer))
            layer_shown, row_shown = row_of(self._session.view)
            if row_shown in model.rows and layer_shown in model.layers:
                current = model.index(model.rows.index(row_shown), model.layers.index(layer_shown))
                self._outline(painter, current, self._session.theme.ink)
            if self.hasFocus() and self.currentIndex().isValid():
                self._outline(painter, self.currentIndex(), TEAL)

    def _box(self, index: QModelIndex) -> QRectF:
        box = QRectF(self.visualRect(index)).adjusted(0, NAME_HEIGHT, 0, -1)
        gap = 1.0 if box.width() > _LEAST_SPACED else 0.0
        return box.adjusted(gap, 0, -gap, 0)

    def _outline(self, painter: QPainter, index: QModelIndex, colour: str) -> None:
        painter.setPen(QPen(QColor(colour), 1.6))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRoundedRect(self._box(index), 2, 2)

    def _paint_name(self, painter: QPainter, at: int) -> None:
        theme = self._session.theme
        word, stands_out = self._model.finding(at)
        line = QRectF(1, self.rowViewportPosition(at), self.viewport().width() - 2, NAME_HEIGHT - 2)
        is_hidden = stands_out and not self._model.rows[at][1]
        metrics = painter.fontMetrics()
        painter.setPen(
            QColor(theme.series[1] if is_hidden else theme.ink if stands_out else theme.muted)
        )
        painter.drawText(line, Qt.AlignmentFlag.AlignBottom | Qt.AlignmentFlag.AlignRight, word)
        room = int(line.width()) - metrics.horizontalAdvance(word) - 8
        name = metrics.elidedText(self._model.title(at), Qt.TextElideMode.ElideMiddle, room)
        painter.setPen(QColor(theme.ink))
        painter.drawText(line, Qt.AlignmentFlag.AlignBottom, name)

    def _paint_cell(self, painter: QPainter, index: QModelIndex) -> None:
        theme = self._session.theme
        box = self._box(index)
        cell = self._model.cell(index)
        shape = self._model.shape(index)
        verdict = cell.verdict if cell else verdicts.TOO_FEW_ROWS
        has_room = box.width() >= _LEAST_THUMBNAIL
        if shape and shape[0].is_found:  # variables have no verdicts, and borrow their colours
            verdict = verdicts.WEAK if has_room else verdicts.LINEAR
        elif shape:
            verdict = verdicts.NOT_FOUND
        is_wide = box.width() > _LEAST_ROUNDED
        is_faint = verdict in (verdicts.NOT_FOUND, verdicts.TOO_FEW_ROWS) and is_wide
        painter.setPen(QPen(QColor(theme.rule), 0.7) if is_faint else Qt.PenStyle.NoPen)
        painter.setBrush(_verdict_colour(verdict, theme))
        radius = 2 if is_wide else 0
        painter.drawRoundedRect(box, radius, radius)
        if shape and has_room:
            painter.save()
            painter.setPen(QColor(theme.ink if shape[0].is_found else theme.muted))
            paint_thumbnail(painter, box, shape[1])
            painter.restore()


class GridKey(QWidget):
    """The colours of the verdicts that occur."""

    def __init__(self, model: GridModel, session: Session) -> None:
        super().__init__()
        self._model = model
        self._session = session
        self.setFixedHeight(54)

    def paintEvent(self, event: QPaintEvent) -> None:
        theme = self._session.theme
        rows = set(self._model.rows)
        cells = self._model.cells.values()
        occurring = {cell.verdict for cell in cells if (cell.feature, False) in rows}
        left, top = 1, 2
        with QPainter(self) as painter:
            for verdict in (verdict for verdict in _KEY if verdict in occurring):
                width = 14 + painter.fontMetrics().horizontalAdvance(verdict)
                if left + width > self.width():  # wrap to the next line
                    left, top = 1, top + 17
                painter.setPen(QColor(theme.rule))
                painter.setBrush(_verdict_colour(verdict, theme))
                painter.drawRect(left, top + 2, 10, 10)
                painter.setPen(QColor(theme.muted))
                painter.drawText(left + 14, top + 12, verdict)
                left += width + 10
