"""Cancelling or failing never costs a working view, and an export is always its preview."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QFileDialog, QInputDialog, QMenu, QMessageBox, QWidget

import foldviz
from foldviz.options import Options
from foldviz.ui.qt.files.export_dialog import ExportDialog
from foldviz.ui.qt.preferences import recent_sources
from foldviz.ui.qt.window import Window
from foldviz.view import TSNE, Axes, Bookmark
from tests.ui.qt.conftest import settle

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def empty_window(qtbot):
    window = Window()
    window.show()
    qtbot.waitExposed(window)
    yield window
    window.close()
    window.deleteLater()


def test_a_window_that_was_maximised_keeps_no_old_dock_handles(empty_window, qtbot):
    empty_window.showMaximized()
    empty_window.close()
    again = Window()
    again.show()
    qtbot.waitExposed(again)
    again.resize(1100, 700)
    settle(again)
    handles = again.findChildren(QWidget, "qt_qmainwindow_extended_splitter")
    native = [widget for widget in again.findChildren(QWidget) if widget.internalWinId()]
    shown = sum(handle.isVisible() for handle in handles)
    again.close()
    again.deleteLater()
    assert shown == 3 and native == [again.views.viewport]


def test_a_closed_menu_leaves_nothing_on_screen(window, qtbot):
    def around_the_text_box():
        corner = window.views.live_text.mapToGlobal(QPoint(100, -4))
        shot = window.screen().grabWindow(0, corner.x(), corner.y(), 200, 30)
        return Image.fromqpixmap(shot).tobytes()

    before = around_the_text_box()
    menu = QMenu(window)
    for _ in range(6):
        menu.addAction("A line that covers the text box")
    menu.popup(window.views.live_text.mapToGlobal(QPoint(90, -80)))
    qtbot.waitUntil(lambda: around_the_text_box() != before)
    menu.close()
    qtbot.waitUntil(lambda: around_the_text_box() == before)


def test_a_cancelled_first_load_says_so_and_resumes(empty_window):
    window = empty_window
    window.files.open(Options("adder"))
    assert window.placeholder.text.text() == "Opening adder…"
    window.session.requests.cancel()
    settle(window)
    assert window.placeholder.text.text() == "adder was not opened."
    assert window.placeholder.again.isVisible() and not window.finding.isVisible()
    window.menus.actions["Resume"].trigger()
    settle(window)
    assert window.session.study.name == "adder" and window.views.viewport.isVisible()

    start = window.session.view
    window.session.update(selection=(1,))
    for _ in range(3):
        window.session.undo()
    assert window.session.view == start and start.subject


def test_cancelling_a_slow_view_goes_back_to_the_last_picture(window, qtbot):
    session = window.session
    before = session.view
    session.update(axes=Axes(TSNE), overlay=None)
    qtbot.waitUntil(window.status.cancel.isVisible, timeout=60_000)
    qtbot.mouseClick(window.status.cancel, LEFT)
    settle(window)
    assert session.view == before and window.views.viewport.scene is not None
    qtbot.waitUntil(lambda: "Redo" in window.status.currentMessage())
    session.redo()
    assert session.view.axes.kind == TSNE


def save_models(folder):
    from tests import tiny

    model = tiny.save(tiny.make("LlamaForCausalLM"), Path(folder, "llama"))
    foldviz.save(tiny.study_of(model), Path(folder, "llama.foldviz"))
    tiny.save(tiny.shaken(tiny.make("LlamaForCausalLM")), Path(folder, "other"))


def test_a_wrong_folder_for_the_model_changes_nothing(window, tmp_path, monkeypatch):
    def locate(folder):
        monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(folder))
        window.files.locate_model()
        settle(window)

    save_models(tmp_path)
    moved = shutil.move(tmp_path / "llama", tmp_path / "moved")
    other = tmp_path / "other"
    (tmp_path / "empty").mkdir()
    window.files.open(Options(str(tmp_path / "llama.foldviz")))
    settle(window)
    window.session.update(selection=(1,))
    study, view = window.session.study, window.session.view
    for folder, said in ((tmp_path / "empty", "holds no model"), (other, "does not give")):
        locate(folder)
        assert said in window.errors.text.text()
        assert window.session.study is study and window.views.viewport.scene is not None
    locate(moved)
    assert window.session.study is not study and window.session.view == view
    assert [options.model for _, options in recent_sources()] == [str(moved)]


def test_an_export_is_its_preview_while_another_study_loads(window, qtbot, tmp_path):
    session = window.session
    fold, view = session.study, session.view
    window.files.open(Options("ring"))
    window.export()
    dialog = window.findChild(ExportDialog)
    settle(window)
    assert session.study is fold and dialog.preview.rendered is not None
    session.update(overlay=None)  # as the audit may, when it finishes
    dialog.export_to(tmp_path / "exported.csv")
    qtbot.waitUntil(lambda: session.study is not fold)
    settle(window)
    foldviz.figure(fold, tmp_path / "expected.csv", view=view)
    exported, expected = (
        np.loadtxt(tmp_path / name, str, delimiter="\t", comments=None, encoding="utf-8")
        for name in ("exported.csv", "expected.csv")
    )
    assert np.array_equal(exported, expected)


def test_a_bookmark_made_during_a_load_is_not_lost_unasked(window, monkeypatch):
    session = window.session
    monkeypatch.setattr(QMessageBox, "question", lambda *_: QMessageBox.StandardButton.Cancel)
    window.files.open(Options("ring"))
    session.set_bookmarks((Bookmark("here", session.view),))
    settle(window)
    assert session.study.name == "fold" and window.views.viewport.isVisible()


def test_a_feature_of_few_rows_is_warned_of(window, monkeypatch):
    prompts = []
    monkeypatch.setattr(QInputDialog, "getText", lambda *given: (prompts.append(given[2]), False))
    window.session.update(selection=tuple(range(12)))
    window.menus.selection.make_feature()
    assert "at least 20" in prompts[0] and "(12)" in prompts[0]
