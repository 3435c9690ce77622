"""What both kinds of finding show: a sentence, a small picture, and the details a click away."""

from collections.abc import Collection

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QHideEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QGridLayout, QPushButton, QWidget

from foldviz.session.session import Session
from foldviz.ui.qt.controls.reading_pane import ReadingPane
from foldviz.ui.qt.controls.widgets import button, column, holding, label, scrolling

_ROW = 19  # pixels a meter: one line of text, with a little space around it


class Meters(QWidget):
    """A few scores as bars that start at chance."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.scores: list[tuple[str, float, str, bool]] = []
        self.setFixedHeight(0)

    def show_scores(self, scores: list[tuple[str, float, str, bool]]) -> None:
        """Each score is a name, a bar's length up to 1, the number as text, and whether the bar is
        highlighted because its probe reads a hidden feature."""
        self.scores = scores
        self.setFixedHeight(len(scores) * _ROW)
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
        self.pane = ReadingPane(self, "Details")
        self.details = self.pane.text
        self.meters = Meters(session)
        self.buttons = buttons
        self.more = button("Details", self._unfold, "The statistics behind this", True)
        self._grid = QGridLayout()
        self._grid.setSpacing(4)
        self._text = scrolling(holding(column(self.headline, self.meaning, self.meters, None)))
        self.setLayout(column((self._text, 1), self._grid, margin=8))
        for action in buttons.values():
            action.setParent(self)
        self.pane.finished.connect(lambda _: self.more.setChecked(False))

    def start_over(self, headline: str, meaning: str = "") -> None:
        """Show these words alone, with no figure left over from another finding."""
        self.headline.setText(headline)
        self.meaning.setText(meaning)
        self.pane.set_sections({headline: ["There are no figures to show yet."]})
        self.meters.show_scores([])

    def hideEvent(self, event: QHideEvent) -> None:
        self.pane.reject()

    def offer(self, names: Collection[str]) -> None:
        for name, action in self.buttons.items():
            self._grid.removeWidget(action)
            action.setVisible(name in names)
        self._grid.removeWidget(self.more)
        offered = [action for name, action in self.buttons.items() if name in names]
        for at, action in enumerate([self.more, *offered]):
            self._grid.addWidget(action, *divmod(at, 3))

    def _unfold(self) -> None:
        if self.more.isChecked():
            self.pane.show_beside_panel()
        else:
            self.pane.reject()
