"""How a language model goes on with a text, before a steer and after, with the changes marked."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QColor, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QFrame, QTextEdit, QWidget

from foldviz.core.intervention import POINT, Intervention
from foldviz.core.palette import GREY, TEAL, shortened
from foldviz.intervene.changed_words import changes_between
from foldviz.models.network import Ability
from foldviz.models.pretrained.poolings import without_mark
from foldviz.questions.answers import continuations, plain_continuation, steered
from foldviz.questions.moves import tau_axis
from foldviz.questions.views import intervention_of
from foldviz.session.session import Session, Watch, explained
from foldviz.study import Study
from foldviz.ui.qt.controls.widgets import column, label, row
from foldviz.ui.qt.patch.dimmer import Dimmer
from foldviz.view import TSNE, View

_NEW_TOKENS = 18  # enough to show where a text is going; each takes another step of the model
_REST_MS = 250  # τ must rest this long before the model writes, so that a drag is not held up
_PROMPT_LETTERS = 40  # of the end of the user's text, which leaves two lines enough for the rest
_FONT_PIXELS = 17  # a third larger than the window's other text
_LINES = 2
_TITLE_WIDTH = 104  # pixels: room for a value such as "October + 0.25"
_MARK_ALPHA = 80  # of 255: a tint through which the ink reads well in both themes
_INVITATION = "Choose a value in the Patch panel, and see how the text goes on then."


@dataclass(frozen=True)
class _Story:
    """The end of a text, and how it goes on. `after` is None while τ is off, and grows until it
    `is_whole`. `settings` say what the variable was, and what it was made."""

    intervention: Intervention
    prompt: str
    settings: tuple[str, str]
    before: str
    after: str | None = None
    is_whole: bool = True


class Passage(QWidget):
    """One continuation under its title. Text goes in through a cursor, so it is never markup."""

    def __init__(self, title: str, tint: str, session: Session) -> None:
        super().__init__()
        self._session = session
        self._tint = QColor(tint)
        self._tint.setAlpha(_MARK_ALPHA)
        self.setting = label(role="muted")
        self.text = QTextEdit(readOnly=True)
        self.text.setAccessibleName(f"Continuation, {title.lower()}")
        self.text.setFrameShape(QFrame.Shape.NoFrame)
        self.text.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        font = self.text.font()
        font.setPixelSize(_FONT_PIXELS)
        self.text.setFont(font)
        margins = 2 * round(self.text.document().documentMargin())
        self.setFixedHeight(_LINES * (self.text.fontMetrics().lineSpacing() + 1) + margins)
        titles = column(None, label(title, "headline", wrap=False), self.setting, None)
        titles.setSpacing(0)
        self.setting.setFixedWidth(_TITLE_WIDTH)
        self.setLayout(row(titles, (self.text, 1)))
        self.dimmer = Dimmer(self)

    def write(self, lead: str, text: str = "", marked: Sequence[slice] = ()) -> None:
        """`lead` is muted: the user's own words, or a message."""
        muted, plain, changed = (QTextCharFormat() for _ in range(3))
        muted.setForeground(QColor(self._session.theme.muted))
        changed.setBackground(self._tint)
        changed.setFontUnderline(True)  # so that the mark does not rest on colour alone
        self.text.clear()
        cursor = QTextCursor(self.text.document())
        cursor.insertText(_on_one_line(lead), muted)
        ends = (end for run in marked if text[run] for end in (run.start, run.stop))
        for at, (start, stop) in enumerate(pairwise((0, *ends, len(text)))):
            cursor.insertText(_on_one_line(text[start:stop]), changed if at % 2 else plain)
        self.text.moveCursor(QTextCursor.MoveOperation.Start)


class Continuation(QWidget):
    """It is shown wherever there is one text to continue, unless the user has turned it off."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._is_wanted = True
        self._story: _Story | None = None
        self.before = Passage("Before", GREY, session)
        self.after = Passage("After", TEAL, session)
        self.setLayout(column(self.before, self.after))
        self.dimmer = Dimmer(self)
        self.hide()
        self._resting = QTimer(self, singleShot=True, interval=_REST_MS)
        self._resting.timeout.connect(lambda: session.refresh("continue"))
        self._asked: Intervention | None = None
        session.opened.connect(self._start_over)
        session.themed.connect(self._write)
        session.watch(Watch("continue", self._key, _stories, self._show, self._fail))
        session.changed.connect(self._follow)

    def applies_to(self, view: View) -> bool:
        """A click on a point selects it too, so a row's text waits until τ is set."""
        study = self._session.study
        if study is None or not study.network.can(Ability.CONTINUE_TEXT):
            return False
        rows, text = view.patched_rows
        is_one_steered_row = len(rows or ()) == 1 and bool(view.patch.setting)
        has_patch = view.subject is not None and view.axes.kind != TSNE
        return has_patch and (text is not None or is_one_steered_row)

    def set_wanted(self, is_wanted: bool) -> None:
        self._is_wanted = is_wanted
        self._session.refresh("continue")

    def set_outdated(self, is_outdated: bool) -> None:
        """Whether the box holds another sentence than the view, since it could not be read."""
        if is_outdated:
            self.dimmer.wait()
        else:
            self.dimmer.answered()

    def _wanted(self, view: View) -> Intervention | None:
        return view.intervention if self._is_wanted and self.applies_to(view) else None

    def _key(self, view: View) -> Intervention | None:
        """Nothing is asked until the view has rested."""
        wanted = self._wanted(view)
        return wanted if wanted == self._asked and not self._resting.isActive() else None

    def _start_over(self) -> None:
        self._asked = None
        self._story = None
        self._write()
        self.hide()

    def _follow(self) -> None:
        wanted = self._wanted(self._session.view)
        if wanted == self._asked:
            return
        self._asked = wanted
        self.setVisible(wanted is not None)
        if wanted is None:
            self._start_over()
            return
        self._resting.start()
        self.after.dimmer.wait()
        if self._story is None or self._story.intervention.unset != wanted.unset:
            self.before.dimmer.wait()

    def _show(self, story: _Story) -> None:
        if story.intervention != self._asked:
            return
        self.before.dimmer.answered()
        self.after.dimmer.answered()
        shown = self._story
        # The session starts the story again each time that it has had to wait for the model.
        is_repeat = (
            shown is not None
            and shown.intervention == story.intervention
            and len(story.after or "") < len(shown.after or "")
        )
        if story.is_whole or not is_repeat:
            self._story = story
            self._write()

    def _fail(self, error: BaseException) -> None:
        self._story = None
        self._write()
        self.before.write(explained(error))
        self.before.dimmer.answered()

    def _write(self) -> None:
        story = self._story
        was, now = story.settings if story else ("", "")
        self.before.setting.setText(shortened(was, 16))
        self.after.setting.setText(shortened(now, 16))
        if story is None:
            self.before.write("Continuing the text…")
            self.after.write("")
        elif story.after is None:
            self.before.write(story.prompt, story.before)
            self.after.write(_INVITATION)
        else:
            changes = changes_between(story.before, story.after)
            # Words that the steered text has not reached yet are not known to have changed.
            dropped = [change.before for change in changes] if story.is_whole else []
            self.before.write(story.prompt, story.before, dropped)
            self.after.write(story.prompt, story.after, [change.after for change in changes])


def _stories(study: Study, view: View) -> Iterator[_Story]:
    intervention = intervention_of(study, view)
    prompt = _prompt(study, intervention)
    settings = _settings(study, intervention)
    before = plain_continuation(study, intervention, _NEW_TOKENS)
    if not intervention.setting:
        yield _Story(view.intervention, prompt, settings, before)
        return
    after = ""
    for _, after in continuations(study, intervention, _NEW_TOKENS):
        yield _Story(view.intervention, prompt, settings, before, after, is_whole=False)
    yield _Story(view.intervention, prompt, settings, before, after)


def _prompt(study: Study, intervention: Intervention) -> str:
    text = intervention.text
    if text is None:
        if study.rows.texts is None or study.rows.inputs is not None:  # a token has no own text
            return "…"
        assert intervention.rows is not None
        text = study.rows.texts[intervention.rows[0]]
    if study.description.reads_marks:
        text = without_mark(text)
    return text if len(text) <= _PROMPT_LETTERS else f"…{text[-_PROMPT_LETTERS:]}"


def _settings(study: Study, intervention: Intervention) -> tuple[str, str]:
    if intervention.is_steer:
        steer = steered(study, intervention)
        guess = " (a guess)" if steer.own_is_estimate else ""
        return steer.own[0] + guess, steer.target[0] if intervention.setting else ""
    if len(intervention.setting) != 1 or intervention.kind == POINT:
        return "", ""
    return "", f"τ = {tau_axis(study, intervention).spelt(intervention.setting)}"


def _on_one_line(text: str) -> str:
    return re.sub(r"\n+", lambda breaks: f" {'↵' * len(breaks[0])} ", text)
