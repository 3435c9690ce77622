"""A steer's story in the window: the word, the answer, the continuation, and what is stale."""

import numpy as np
from PySide6.QtCore import Qt

import foldviz
from foldviz.lab.examples import STEERED_MONTHS
from foldviz.view import HELD_OUT, TYPED
from tests.ui.qt.conftest import settle


def marked_words(passage):
    fragments = [part.fragment() for part in passage.text.document().begin()]
    return [part.text() for part in fragments if part.charFormat().fontUnderline()]


def test_a_sentence_without_brackets_is_steered_and_continued(window, qtbot):
    window.files.open_example(STEERED_MONTHS)
    settle(window, 280)
    session, live, patch = window.session, window.views.live_text, window.patch
    story = live.continuation
    assert (live.box.text(), live.word.currentText()) == (
        "We stayed through January and into",
        "January",
    )

    def await_story(text):
        qtbot.waitUntil(lambda: text in story.after.text.toPlainText(), timeout=120_000)
        settle(window)

    live.box.setText("<b>Rain</b> through March and into")
    settle(window)
    assert session.view.text == "<b>Rain</b> through [[March]] and into"
    patch.control.dial.setValue(40)
    await_story("<b>Rain</b> through March and into November")
    assert patch.bars.readout.change == "Answer: “April” → “November”"
    assert marked_words(story.before)[0].startswith("April")
    assert marked_words(story.after)[0].startswith("November")
    assert not (story.after.dimmer.is_dim or patch.bars.dimmer.is_dim)

    steered = session.view
    live.box.setText("From March to May and into")
    settle(window)
    assert session.view == steered and session.view.patch.scope == TYPED
    assert "2 values of month" in live.problem and live.word.currentIndex() == -1
    qtbot.waitUntil(lambda: story.dimmer.is_dim)
    live.word.setCurrentIndex(3)
    live.word.activated.emit(3)
    await_story("From March to May and into")
    assert session.view.text == "From March to [[May]] and into" and not story.dimmer.is_dim
    qtbot.keyClicks(live.box, " early")
    settle(window)
    assert session.view.text == "From March to [[May]] and into early"

    live.continuing.click()
    assert story.isHidden()
    live.box.clear()
    settle(window)
    assert (session.view.patch.scope, session.view.patch.setting) == (HELD_OUT, ())
    assert patch.curve.rendered is None and patch.curve.run.isVisible()
    qtbot.mouseClick(patch.curve.run, Qt.MouseButton.LeftButton)
    settle(window, 280)
    assert patch.curve.rendered is not None and not patch.curve.run.isVisible()


def test_old_bars_are_dim_until_the_new_ones_come(window, qtbot, monkeypatch):
    with monkeypatch.context() as unanswered:
        unanswered.setattr(window.session.requests, "ask", lambda *_: None)
        window.patch.control.slider.setValue(50)
        qtbot.waitUntil(lambda: window.patch.bars.dimmer.is_dim)
    window.session.refresh()
    settle(window)
    assert not window.patch.bars.dimmer.is_dim


def test_with_no_labels_the_panel_offers_nothing(window):
    patch = window.patch
    parts = (patch.kind, patch.scope, patch.control, patch.reset, patch.curve)
    assert all(part.isVisible() for part in parts)
    window.session.open(foldviz.from_arrays(np.random.default_rng(0).standard_normal((200, 8))))
    settle(window)
    assert not any(part.isVisible() for part in parts)
    assert "labelled column" in patch.obstacle.text()
