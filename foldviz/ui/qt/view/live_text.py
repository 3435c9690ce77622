"""The box in which a sentence is typed, to be placed in the view as it grows."""

from functools import partial

from PySide6.QtCore import QEvent, QObject, QSignalBlocker, Qt
from PySide6.QtGui import QFocusEvent
from PySide6.QtWidgets import QCheckBox, QWidget

from foldviz.core.palette import shortened
from foldviz.models.pretrained.poolings import MARK, marked_range, without_mark
from foldviz.questions.axes import typed
from foldviz.questions.marking import (
    NoSingleWord,
    Span,
    marked_at,
    needs_mark,
    word_spans,
)
from foldviz.session.sentence import read_sentence, still_shown
from foldviz.session.session import Session, explained
from foldviz.ui.qt.controls.widgets import Choice, TextBox, column, label, row
from foldviz.ui.qt.patch.continuation import Continuation
from foldviz.ui.qt.view.viewport import Viewport

_ON_PURPOSE = (Qt.FocusReason.MouseFocusReason, Qt.FocusReason.ShortcutFocusReason)


class LiveText(QWidget):
    def __init__(self, session: Session, viewport: Viewport) -> None:
        super().__init__()
        self._session = session
        self._viewport = viewport
        self._placed = ""  # as the view has it, with its mark
        self.problem = ""
        self._chosen: tuple[Span, str] | None = None  # a word that the user picked, and its place
        self.box = TextBox(clearButtonEnabled=True, maxLength=2000)
        self.box.setAccessibleName("Live text")
        self.box.textChanged.connect(self._read)
        self.box.installEventFilter(self)
        self.word = Choice("The word at which the sentence is read", self._choose_word, 12)
        self.word.setPlaceholderText("Choose a word")
        self._word_title = label("Read at", "muted", wrap=False)
        self.continuation = Continuation(session)
        self.continuing = QCheckBox("Continue")
        self.continuing.setToolTip("Show how the model goes on, before the change and after")
        self.continuing.setChecked(True)
        self.continuing.toggled.connect(self.continuation.set_wanted)
        self.continuing.hide()
        self._offer_words("")
        entry = row((self.box, 1), self._word_title, self.word, self.continuing)
        self.setLayout(column(self.continuation, entry))
        session.opened.connect(self._start_over)
        session.changed.connect(self._follow)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        study = self._session.study
        chosen = (
            isinstance(event, QFocusEvent) and event.gotFocus() and event.reason() in _ON_PURPOSE
        )
        if chosen and study is not None and not (self.box.text() or study.description.takes_images):
            # Start loading the encoder now, so that it is ready by the end of the sentence.
            warm_up = partial(typed, study, "a [[b]]")
            self._session.requests.ask("text", warm_up, lambda _: None, self._fail)
        return False

    def _start_over(self) -> None:
        study = self._session.study
        assert study is not None
        reason = study.description.cannot_read_text
        self.box.setEnabled(reason is None)
        if study.description.takes_images:
            prompt = "Drop an image on the window, or type its path, to place it in the view…"
        else:
            prompt = "Type a sentence to place it in the view…"
        self.box.setPlaceholderText(reason or prompt)
        self._adopt(self._session.view.text)

    def _follow(self) -> None:
        view = self._session.view
        if view.text != self._placed:  # by undo or a bookmark
            self._adopt(view.text)
        self.continuing.setVisible(self.continuation.applies_to(view))

    @property
    def _needs_mark(self) -> bool:
        return self._session.study is not None and needs_mark(self._session.study)

    def _adopt(self, text: str) -> None:
        """Show a view's text. Where the list of words shows its mark, the box needs no brackets."""
        self._session.requests.forget("text")
        self._placed = text
        self._chosen = None
        self._offer_words(text)
        if self._needs_mark and (span := marked_range(text)):
            text = without_mark(text)
            self._chosen = span, text[slice(*span)]
        with QSignalBlocker(self.box):
            self.box.setText(text)
        self._report("")

    def _offer_words(self, text: str) -> None:
        plain = without_mark(text)
        marked = marked_range(text)
        spans = sorted({*word_spans(plain), *([marked] if marked else [])})
        self.word.offer((shortened(plain[slice(*span)]), span) for span in spans).select(marked)
        for part in (self._word_title, self.word):
            part.setVisible(bool(text) and self._needs_mark)

    def _choose_word(self, span: Span) -> None:
        plain = without_mark(self.box.text().strip())
        self._chosen = span, plain[slice(*span)]
        with QSignalBlocker(self.box):
            self.box.setText(plain)
        self._read(plain)

    def _with_choice(self, text: str) -> str:
        """The user's choice of a word holds for as long as that word stays where it is."""
        if self._chosen is not None:
            span, word = self._chosen
            is_whole = not text[span[1] : span[1] + 1].isalnum()
            if text[slice(*span)] == word and is_whole and not MARK.search(text):
                return marked_at(text, span)
        self._chosen = None
        return text

    def _read(self, entered: str) -> None:
        session = self._session
        text = self._with_choice(entered.strip())
        if session.study is None or not text or text == self._placed:
            session.requests.forget("text")
            self._place(text)
            return
        if not session.view.text:
            self._viewport.show_message(
                "Encoding… the first sentence waits for the encoder to load."
            )
        encode = partial(read_sentence, session.study, text, session.view.subject)
        session.requests.ask("text", encode, self._place, self._fail)

    def _place(self, text: str) -> None:
        self._report("")
        self._offer_words(text)
        if text == self._placed:
            return
        self._placed = text
        self._session.set_text(text)

    def _fail(self, error: BaseException) -> None:
        """The view stays as it is, so that a steer does not pass to other rows in mid-sentence."""
        self._offer_words(self.box.text().strip())
        problem = explained(error)
        if isinstance(error, NoSingleWord):
            problem = f"{error.problem} Choose the word to read, beside the sentence."
        if self._placed:
            problem += still_shown(self._placed)
        elif isinstance(error, NoSingleWord):
            problem += " Until then it is not placed or steered."
        self._report(problem)

    def _report(self, problem: str) -> None:
        self.problem = problem
        self._viewport.show_message(problem)
        self.continuation.set_outdated(bool(problem))

    def repeat_problem(self) -> None:
        if self.problem:
            self._viewport.show_message(self.problem)
