"""A bar for each output: where it stands now, and a tick where it was."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from foldviz.core.palette import BLUE, ORANGE, TEAL, shortened
from foldviz.scene.readout import Bar, Readout
from foldviz.session.session import Session
from foldviz.ui.qt.patch.dimmer import Dimmer

_ROW_HEIGHT = 18  # pixels a bar: one line of text
_FIGURE_WIDTH = 44  # pixels for each of the two short numbers to the right of a bar
_SHORTEST_BAR = 48  # pixels that long names must leave for the bars
_GAP = 12  # pixels after the longest name, which also let it be bold
_LEAST_MOVE = 0.2  # of a bar's length; by smaller differences, bars would keep changing places
_ELIDED = Qt.TextElideMode.ElideRight
_LEFT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignLeft
_RIGHT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight


class Bars(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.readout = Readout()
        self.dimmer = Dimmer(self)
        self.setAccessibleName("Outputs")
        self.setMinimumHeight(7 * _ROW_HEIGHT)

    @property
    def bars(self) -> tuple[Bar, ...]:
        return self.readout.bars

    def show_readout(self, readout: Readout) -> None:
        self.readout = readout
        self.setAccessibleDescription(f"{readout.change} {readout.heading}".strip())
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            top = self._draw_change(painter)
            top = self._draw_heading(painter, top)
            widths = [self.fontMetrics().horizontalAdvance(bar.name) for bar in self.bars]
            left = min(self._right - _SHORTEST_BAR, max(widths, default=0) + _GAP)
            for bar in _most_telling(self.bars, (self.height() - top) // _ROW_HEIGHT):
                self._draw_bar(painter, bar, left, top)
                top += _ROW_HEIGHT

    @property
    def _has_two_columns(self) -> bool:
        return bool(self.readout.columns[1])

    @property
    def _right(self) -> int:
        """Where the bars end."""
        return self.width() - (2 if self._has_two_columns else 1) * _FIGURE_WIDTH - 2

    def _draw_change(self, painter: QPainter) -> int:
        """Returns the height that it took."""
        if not self.readout.change:
            return 0
        font = self.font()
        font.setBold(True)
        painter.setFont(font)
        painter.setPen(QColor(self._session.theme.ink))
        text = painter.fontMetrics().elidedText(self.readout.change, _ELIDED, self.width())
        painter.drawText(QRectF(0, 0, self.width(), _ROW_HEIGHT), _LEFT, text)
        return _ROW_HEIGHT

    def _draw_heading(self, painter: QPainter, top: int) -> int:
        """A short heading shares a line with the columns' names. Returns where the bars start."""
        heading = self.readout.heading
        painter.setFont(self.font())
        painter.setPen(QColor(self._session.theme.muted))
        if self.fontMetrics().horizontalAdvance(heading) <= self._right:
            painter.drawText(QRectF(0, top, self._right, _ROW_HEIGHT), _LEFT, heading)
        else:
            room = QRectF(0, top + 1, self.width(), self.height())
            painter.drawText(room, Qt.TextFlag.TextWordWrap, heading)
            top += round(painter.boundingRect(room, Qt.TextFlag.TextWordWrap, heading).height()) + 2
            if not any(self.readout.columns):
                return top
        self._draw_figures(painter, top, self.readout.columns)
        return top + _ROW_HEIGHT

    def _draw_bar(self, painter: QPainter, bar: Bar, left: int, top: int) -> None:
        theme = self._session.theme
        length = self._right - left
        origin, before, after = (
            left + length * share for share in (bar.origin, bar.before, bar.after)
        )
        colour = TEAL if bar.is_yes is None else ORANGE if bar.is_yes else BLUE
        painter.fillRect(QRectF(left, top + 4, length, 10), QColor(theme.rule))
        painter.fillRect(QRectF(origin, top + 4, after - origin, 10).normalized(), QColor(colour))
        painter.fillRect(QRectF(before - 0.5, top + 2, 1.5, 14), QColor(theme.ink))
        font = self.font()
        font.setBold(bar.name == self.readout.followed)
        painter.setFont(font)
        painter.setPen(QColor(theme.ink))
        name = painter.fontMetrics().elidedText(shortened(bar.name, 48), _ELIDED, left - 3)
        painter.drawText(QRectF(0, top, left, _ROW_HEIGHT), _LEFT, name)
        self._draw_figures(painter, top, bar.figures)

    def _draw_figures(self, painter: QPainter, top: int, texts: tuple[str, str]) -> None:
        """A lone figure stays in the first column, since the second is that of yes and no."""
        first_end = self.width() - _FIGURE_WIDTH if self._has_two_columns else self.width()
        for text, end in zip(texts, (first_end, self.width()), strict=True):
            painter.drawText(QRectF(0, top, end, _ROW_HEIGHT), _RIGHT, text)


def _most_telling(bars: tuple[Bar, ...], room: int) -> list[Bar]:
    """Where not all fit: the first, and those that moved most. They keep their order."""
    moves = [round(abs(bar.after - bar.before) / _LEAST_MOVE) for bar in bars]
    ranked = sorted(range(len(bars)), key=lambda at: (at > 0, -moves[at]))
    return [bars[at] for at in sorted(ranked[: max(0, room)])]
