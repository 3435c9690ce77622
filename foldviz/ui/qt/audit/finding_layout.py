"""What both kinds of finding show: a sentence, a small picture, and the details a click away."""

from collections.abc import Collection

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QGridLayout, QPushButton, QWidget

from foldviz.session.session import Session
from foldviz.ui.qt.controls.widgets import button, column, holding, label, scrolling

_ROW = 19


class Meters(QWidget):
    """A few scores as bars that start at chance."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.scores: list[tuple[str, float, str, bool]] = []
        self.setFixedHeight(2 * _ROW)

    def show_scores(self, scores: list[tuple[str, float, str, bool]]) -> None:
        """Each is a name, a length up to 1, its figure, and whether it finds what is hidden."""
        self.scores = scores
        self.setAccessibleName(", ".join(f"{name} {figure}" for name, _, figure, _ in scores))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, width = self._session.theme, self.fontMetrics().horizontalAdvance
        left = 8 + max((width(one[0]) for one in self.scores), default=0)
        right = self.width() - 8 - max((width(one[2]) for one in self.scores), default=0)
        with QPainter(self) as painter:
            for at, (name, length, figure, stands_out) in enumerate(self.scores):
                line, track = (
                    QRectF(0, at * _ROW, self.width(), _ROW),
                    QRectF(left, at * _ROW + 5, right - left, 9),
                )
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
        self.headline, self.meaning, self.details = label(role="headline"), label(), label()
        self.meters, self.buttons = Meters(session), buttons
        self.more = button("Details", self._unfold, "The statistics behind this", True)
        self._grid = QGridLayout()
        self._grid.setSpacing(4)
        self._text = scrolling(
            holding(column(self.headline, self.meaning, self.meters, self.details, None))
        )
        self.setLayout(column((self._text, 1), self._grid, margin=8))
        for one in buttons.values():
            one.setParent(self)
        self._unfold()

    def offer(self, names: Collection[str]) -> None:
        for name, one in self.buttons.items():
            self._grid.removeWidget(one)
            one.setVisible(name in names)
        self._grid.removeWidget(self.more)
        for at, one in enumerate(
            [self.more, *(one for name, one in self.buttons.items() if name in names)]
        ):
            self._grid.addWidget(one, *divmod(at, 3))

    def _unfold(self) -> None:
        is_open = self.more.isChecked()
        self.details.setVisible(is_open)
        for one in (self.meaning, self.meters):
            one.setVisible(not is_open)
