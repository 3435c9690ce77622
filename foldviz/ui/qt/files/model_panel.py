"""Which model is open, what it looks like, and what was assumed."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QWidget

from foldviz.core.locations import bundled_models
from foldviz.core.palette import shortened
from foldviz.options import Options
from foldviz.session.session import Session
from foldviz.ui.qt.controls.widgets import (
    Choice,
    button,
    column,
    holding,
    label,
    row,
    scrolling,
    steady_label,
    tip,
)
from foldviz.ui.qt.preferences import recent_sources

_TALLEST_NOTES = 110  # pixels; longer notes scroll, and leave the rest of the dock to the grid


class ModelPanel(QWidget):
    def __init__(
        self, session: Session, open_source: Callable[[Options], None], browse: Callable[[], None]
    ) -> None:
        super().__init__()
        self._session = session
        self.models = Choice(
            "Bundled and recent models", lambda options: self._choose(options, open_source)
        )
        self.summary = steady_label(2, "muted")
        hint = "Open a model, stored activations or a saved study, or drop one on the window."
        top = row((self.models, 1), button("Open…", browse, hint))
        self.setLayout(column(top, self.summary, margin=8))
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
            self.summary.setToolTip(tip(study.description.summary))


class NotesPanel(QWidget):
    """What was assumed, left out or sampled."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.notes = label(role="muted")
        self.setLayout(column(scrolling(holding(column(self.notes, None))), margin=8))
        session.opened.connect(self._fill)

    def _fill(self) -> None:
        notes = self._session.study.notes if self._session.study else ()
        self.notes.setText("\n".join(shortened(note, 400) for note in _merged(notes)[:40]))
        wanted = 18 + self.notes.heightForWidth(self.width() - 30)  # with margins and a scroll bar
        self.setFixedHeight(min(_TALLEST_NOTES, wanted) if notes else 0)


def _merged(notes: tuple[str, ...]) -> list[str]:
    """Columns that are not probed for one reason share a note."""
    names: dict[str, list[str]] = {}
    for note in notes:
        name, is_unprobed, reason = note.partition(" is not probed: ")
        if is_unprobed:
            names.setdefault(reason, []).append(name)
        else:
            names.setdefault(note, [])
    return [
        f"Not probed: {', '.join(columns)} ({said.rstrip('.')})." if columns else said
        for said, columns in names.items()
    ]


def _with_data(name: str, options: Options) -> str:
    data = Path(options.data).name.removeprefix("example:") if options.data else ""
    return f"{shortened(name)} on {shortened(data)}" if data else shortened(name)
