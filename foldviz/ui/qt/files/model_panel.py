"""Which model is open, what it does, and what was assumed."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from foldviz.audit.notes import readable_notes
from foldviz.core.locations import bundled_models
from foldviz.core.palette import shortened
from foldviz.options import Options
from foldviz.questions.introduction import introduction
from foldviz.session.session import Session, Watch, explained
from foldviz.ui.qt.controls.reading_pane import ReadingPane
from foldviz.ui.qt.controls.widgets import (
    Choice,
    button,
    column,
    label,
    row,
    say,
    tip,
)
from foldviz.ui.qt.preferences import recent_sources

_TALLEST_NOTES = 64  # pixels; further notes are a click away, which leaves the dock to the grid
_LONGEST_NOTE = 600  # characters; a note may quote a user's text of any length
_MARGIN = 8  # pixels


class ModelPanel(QWidget):
    def __init__(
        self, session: Session, open_source: Callable[[Options], None], browse: Callable[[], None]
    ) -> None:
        super().__init__()
        self._session = session
        self.models = Choice(
            "Bundled and recent models", lambda options: self._choose(options, open_source)
        )
        self.introduction = label()
        self.summary = label(role="muted")
        hint = "Open a model, stored activations or a saved study, or drop one on the window."
        top = row((self.models, 1), button("Open…", browse, hint))
        self.setLayout(column(top, self.introduction, self.summary, margin=_MARGIN))
        session.watch(
            Watch(
                "introduction",
                lambda view: True,
                lambda study, _: introduction(study).beside_a_picture,
                self.introduction.setText,
                lambda error: self.introduction.setText(explained(error)),
            )
        )
        session.opened.connect(self.introduction.clear)
        session.opened.connect(self._fill)
        self._fill()

    def _choose(self, options: Options | None, open_source: Callable[[Options], None]) -> None:
        self._fill()  # it names the open model until another has really opened
        if options is not None:
            open_source(options)

    def _fill(self) -> None:
        study = self._session.study
        options: list[tuple[str, Options | None]] = [
            (name, Options(name)) for name in bundled_models()
        ]
        options += [(_with_data(name, recent), recent) for name, recent in recent_sources()]
        if study is not None and study.options not in [listed for _, listed in options if listed]:
            options.insert(0, (shortened(study.name), study.options))
        self.models.offer(options).select(study and study.options)
        self.models.setToolTip(tip(self.models.currentText()))
        if study is not None:
            self.summary.setText(study.description.summary)


class NotesPanel(QWidget):
    """What was assumed, left out or sampled: the notes that fit whole, and a way to the rest."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._notes: list[str] = []
        self.notes = label(role="muted")
        self.pane = ReadingPane(self, "Notes")
        self.more = button("", self.pane.show_beside_panel, "What was assumed, left out or sampled")
        self.more.hide()
        self.setLayout(column(self.notes, row(self.more, None), margin=_MARGIN))
        session.opened.connect(self._fill)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.size().width() != event.oldSize().width():
            self._fit()

    def _fill(self) -> None:
        study = self._session.study
        assert study is not None
        self._notes = [shortened(note, _LONGEST_NOTE) for note in readable_notes(study.notes)]
        self.pane.reject()
        self.pane.set_sections({"What was assumed, left out or sampled": self._notes})
        self._fit()

    def _fit(self) -> None:
        room = QRect(0, 0, self.width() - 2 * _MARGIN, 0)
        shown: list[str] = []
        for note in self._notes:
            longer = "\n\n".join([*shown, note])
            needed = self.fontMetrics().boundingRect(room, Qt.TextFlag.TextWordWrap, longer)
            if needed.height() > _TALLEST_NOTES:
                break
            shown.append(note)
        say(self.notes, "\n\n".join(shown))
        count = len(self._notes)
        self.more.setText(f"All {count} notes" if count > 1 else "Read the note")
        self.more.setVisible(len(shown) < count)


def _with_data(name: str, options: Options) -> str:
    data = Path(options.data).name.removeprefix("example:") if options.data else ""
    return f"{shortened(name)} on {shortened(data)}" if data else shortened(name)
