"""What both kinds of finding show: a sentence, a small picture, and the details a click away."""

from collections.abc import Collection

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QGridLayout, QPushButton, QWidget

from foldviz.session.session import Session
from foldviz.ui.qt.controls.widgets import button, column, holding, label, scrolling

_ROW = 19  # pixels a meter: one line of text, with a little space around it


class Meters(QWidget):
    """A few scores as bars that start at chance."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.scores: list[tuple[str, float, str, bool]] = []
        self.setFixedHeight(2 * _ROW)

    def show_scores(self, scores: list[tuple[str, float, str, bool]]) -> None:
        """Each score is a name, a bar's length up to 1, the number as text, and whether the bar is
        highlighted because its probe reads a hidden feature."""
        self.scores = scores
        self.setAccessibleName(", ".join(f"{name} {figure}" for name, _, figure, _ in scores))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        theme = self._session.theme
        width = self.fontMetrics().horizontalAdvance
        left = 8 + max((width(name) for name, *_ in self.scores), default=0)
        right = (
            self.width() - 8 - max((width(figure) for _, _, figure, _ in self.scores), default=0)
        )
        with QPainter(self) as painter:
            for at, (name, length, figure, stands_out) in enumerate(self.scores):
                line = QRectF(0, at * _ROW, self.width(), _ROW)
                track = QRectF(left, at * _ROW + 5, right - left, 9)
                painter.drawText(line, Qt.AlignmentFlag.AlignVCenter, name)
                painter.drawText(
                    line, Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight, figure
                )
                painter.fillRect(track, QColor(theme.rule))
                track.setWidth(max(2, min(1, length) * track.width()))
                painter.fillRect(track, QColor(theme.series[stands_out]))


class FindingLayout(QWidget):
    def __init__(self, session: Session, buttons: dict[str, QPushButton]) -> None:
        super().__init__()
        self.headline = label(role="headline")
        self.meaning = label()
        self.details = label()
        self.meters = Meters(session)
        self.buttons = buttons
        self.more = button("Details", self._unfold, "The statistics behind this", True)
        self._grid = QGridLayout()
        self._grid.setSpacing(4)
        self._text = scrolling(
            holding(column(self.headline, self.meaning, self.meters, self.details, None))
        )
        self.setLayout(column((self._text, 1), self._grid, margin=8))
        for action in buttons.values():
            action.setParent(self)
        self._unfold()

    def offer(self, names: Collection[str]) -> None:
        for name, action in self.buttons.items():
            self._grid.removeWidget(action)
            action.setVisible(name in names)
        self._grid.removeWidget(self.more)
        offered = [action for name, action in self.buttons.items() if name in names]
        for at, action in enumerate([self.more, *offered]):
            self._grid.addWidget(action, *divmod(at, 3))

    def _unfold(self) -> None:
        is_open = self.more.isChecked()
        self.details.setVisible(is_open)
        for summary in (self.meaning, self.meters):
            summary.setVisible(not is_open)
