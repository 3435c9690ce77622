"""The box in which a sentence is typed, to be placed in the view as it grows."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QFocusEvent
from PySide6.QtWidgets import QWidget

from foldviz.questions.axes import typed
from foldviz.session.session import Session, explained
from foldviz.ui.qt.controls.widgets import TextBox, column
from foldviz.ui.qt.view.viewport import Viewport
from foldviz.view import HELD_OUT, TYPED

_ON_PURPOSE = (Qt.FocusReason.MouseFocusReason, Qt.FocusReason.ShortcutFocusReason)


class LiveText(QWidget):
    def __init__(self, session: Session, viewport: Viewport) -> None:
        super().__init__()
        self._session = session
        self._viewport = viewport
        self._placed = ""
        self._problem = ""
        self.box = TextBox(clearButtonEnabled=True, maxLength=2000)
        self.box.setAccessibleName("Live text")
        self.box.textChanged.connect(self._read)
        self.box.installEventFilter(self)
        self.setLayout(column(self.box))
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
        self._placed = self._session.view.text
        self.box.setText(self._placed)
        self._viewport.show_message("")

    def _follow(self) -> None:
        if self._session.view.text != self._placed:  # by undo or a bookmark
            self._placed = self._session.view.text
            self.box.setText(self._placed)

    def _read(self, entered: str) -> None:
        session = self._session
        text = entered.strip()
        if session.study is None or not text or text == self._placed:
            session.requests.forget("text")
            self._place(text)
            return
        if not session.view.text:
            self._viewport.show_message(
                "Encoding… the first sentence waits for the encoder to load."
            )
        encode = partial(typed, session.study, text)
        session.requests.ask("text", encode, lambda _: self._place(text), self._fail)

    def _place(self, text: str) -> None:
        self._problem = ""
        self._viewport.show_message("")
        if text == self._placed:
            return
        self._placed = text
        view = self._session.view
        patch = view.patch
        if bool(text) != bool(view.text):
            patch = replace(patch, scope=TYPED if text else HELD_OUT)
        self._session.update("text", text=text, patch=patch)

    def _fail(self, error: BaseException) -> None:
        self._place("")  # the last sentence's point must not pass for this one's
        self._problem = explained(error)
        self._viewport.show_message(self._problem)

    def repeat_problem(self) -> None:
        if self._problem:
            self._viewport.show_message(self._problem)
