"""A bar for each output: where it stands now, and a tick where it was."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from foldviz.core.palette import BLUE, ORANGE, TEAL, shortened
from foldviz.scene.readout import Bar, Readout
from foldviz.session.session import Session

_ROW_HEIGHT = 18  # pixels a bar: one line of text
_FIGURE_WIDTH = 44  # pixels for each of the two short numbers to the right of a bar
_RIGHT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight


class Bars(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.readout = Readout()
        self.setAccessibleName("Outputs")
        self.setMinimumHeight(6 * _ROW_HEIGHT)

    @property
    def bars(self) -> tuple[Bar, ...]:
        return self.readout.bars

    def show_readout(self, readout: Readout) -> None:
        self.readout = readout
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        theme = self._session.theme
        readout = self.readout
        widest = max(
            (self.fontMetrics().horizontalAdvance(bar.name) for bar in self.bars), default=0
        )
        left = min(96, widest + 12)
        right = self.width() - 2 * _FIGURE_WIDTH - 2
        with QPainter(self) as painter:
            font = painter.font()
            wrapped = Qt.TextFlag.TextWordWrap | Qt.AlignmentFlag.AlignBottom
            painter.setPen(QColor(theme.muted))
            height = 2 * _ROW_HEIGHT if self.bars else self.height() // 2
            painter.drawText(
                QRectF(0, 0, right if self.bars else self.width(), height - 1),
                wrapped,
                readout.heading,
            )
            self._figures(painter, _ROW_HEIGHT, readout.columns)
            painter.setPen(QColor(theme.ink))
            for at, bar in enumerate(self.bars[: self.height() // _ROW_HEIGHT - 2], 2):
                top = at * _ROW_HEIGHT
                origin, before, after = (
                    left + (right - left) * share for share in (bar.origin, bar.before, bar.after)
                )
                colour = TEAL if bar.is_yes is None else ORANGE if bar.is_yes else BLUE
                painter.fillRect(QRectF(left, top + 4, right - left, 10), QColor(theme.rule))
                painter.fillRect(
                    QRectF(origin, top + 4, after - origin, 10).normalized(), QColor(colour)
                )
                painter.fillRect(QRectF(before - 0.5, top + 2, 1.5, 14), QColor(theme.ink))
                font.setBold(bar.name == readout.followed)
                painter.setFont(font)
                name = painter.fontMetrics().elidedText(
                    shortened(bar.name), Qt.TextElideMode.ElideRight, left - 3
                )
                painter.drawText(
                    QRectF(0, top, left, _ROW_HEIGHT), Qt.AlignmentFlag.AlignVCenter, name
                )
                self._figures(painter, top, bar.figures)

    def _figures(self, painter: QPainter, top: int, texts: tuple[str, str]) -> None:
        for at, text in enumerate(texts):
            is_left_column = at == 0 and bool(texts[1])
            end = self.width() - _FIGURE_WIDTH if is_left_column else self.width()
            painter.drawText(QRectF(0, top, end, _ROW_HEIGHT), _RIGHT, text)
