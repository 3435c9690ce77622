import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QApplication, QMessageBox, QToolTip

import foldviz
from foldviz.core.locations import MODELS
from foldviz.options import Options
from foldviz.scene.camera import to_picture
from foldviz.ui.qt.files.export_dialog import ExportDialog
from foldviz.ui.qt.files.open_dialog import OpenDialog
from foldviz.view import Bookmark
from tests.planting import planted, study_of
from tests.ui.qt.conftest import settle

LEFT = Qt.MouseButton.LeftButton


def bars(window):
    return {bar.name: bar for bar in window.patch.bars.bars}


def choose(window, choice, text):
    choice.setCurrentIndex(choice.findText(text))
    choice.activated.emit(choice.currentIndex())
    settle(window)


def drag(qtbot, widget, points, modifier=Qt.KeyboardModifier.NoModifier):
    qtbot.mousePress(widget, LEFT, modifier, points[0])
    for point in points[1:]:
        qtbot.mouseMove(widget, point)
    qtbot.mouseRelease(widget, LEFT, modifier, points[-1])


def test_the_whole_investigation_with_the_mouse(window, qtbot, tmp_path):
    session, port, table = window.session, window.views.viewport, window.grid.table
    assert window.finding.headline.text() == "country is hidden at hidden2: a fold."
    assert "The model uses it here" in window.finding.details.text()
    assert session.view.overlay == "surface" and port.width() >= 0.6 * window.width()
    baseline, points = window.patch.bars.bars, port.scene.points.copy()

    slider = window.patch.control.slider
    drag(qtbot, slider, [slider.rect().center(), QPoint(slider.width() - 10, slider.height() // 2)])
    settle(window)
    assert session.view.patch.setting[0] > 2 and bars(window)["country"].after <= 0.02
    assert port.scene.classes.mean() < 0.02 and port.scene.ghost is not None
    assert window.patch.curve.marker[1] < 0 and np.ptp(port.scene.points[:, 0]) < 0.01
    qtbot.mouseClick(window.patch.reset, LEFT)
    settle(window)
    assert window.patch.bars.bars == baseline and np.array_equal(port.scene.points, points)

    picture = to_picture(points, port.camera, port.scene.box)
    front = int(picture[:, 2].argmax())
    place = port.to_widget(picture[front]).toPoint()
    qtbot.mouseMove(port, place)
    qtbot.waitUntil(lambda: f"row {front}" in QToolTip.text())
    qtbot.mouseClick(port, LEFT, pos=place)
    settle(window)
    assert session.view.selection == (front,) and bars(window)["food"].figures[1] in ("yes", "no")

    qtbot.keyClicks(window.views.live_text.box, "Did Alice eat three apples in Japan?")
    settle(window)
    assert [mark.kind for mark in port.scene.marks] == ["typed"]
    assert [bars(window)[name].figures[1] for name in ("question", "food", "color")] == [
        "yes",
        "yes",
        "no",
    ]
    window.views.live_text.box.clear()

    cell = table.visualRect(window.grid.model.index(3, 1))
    qtbot.mouseClick(table.viewport(), LEFT, pos=cell.center() + QPoint(0, 10))
    settle(window)
    assert window.finding.headline.text() == "food is linear at hidden0."
    window.menus.actions["Next layer"].trigger()
    qtbot.waitUntil(lambda: port.is_gliding, timeout=20_000)
    qtbot.mouseClick(window.views.controls.loops, LEFT)
    settle(window)
    assert session.view.layer == "hidden1" and port.scene.notice.startswith("No linking number")

    ExportDialog(session, window.files, window, "view").export_to(tmp_path / "view.png")
    settle(window)
    with Image.open(tmp_path / "view.png") as image:
        assert image.size == (1400, 880) and len(image.getcolors(10**6)) > 100


def test_axis_labels_follow_a_turn(window, qtbot, monkeypatch):
    port, cameras = window.views.viewport, []
    monkeypatch.setattr(
        "foldviz.ui.qt.view.overlay.axis_labels", lambda _, camera: cameras.append(camera) or []
    )
    drag(qtbot, port, [QPoint(30, 200), QPoint(90, 210)])
    qtbot.waitUntil(lambda: cameras[-1:] == [window.session.view.camera])


def on_screen(port):
    """What the display really shows of a viewport, as (height, width, 3)."""
    corner = port.mapToGlobal(QPoint())
    shot = port.screen().grabWindow(0, corner.x(), corner.y(), port.width(), port.height())
    return np.array(Image.fromqpixmap(shot).convert("RGB"), int)


def test_a_large_cloud_is_filled_in_on_screen_exactly_as_if_drawn_at_once(window, qtbot):
    rng = np.random.default_rng(0)
    window.session.open(study_of(rng.standard_normal((300_000, 3)), rng.integers(2, size=300_000)))
    settle(window)
    port = window.views.viewport
    scene, filled = port.scene, on_screen(port)

    port._drawing.fill_in = lambda: False
    port.show_scene(scene)
    qtbot.wait(1000)
    del port._drawing.fill_in
    thin = on_screen(port)
    port.show_scene(replace(scene, subsample=np.arange(len(scene.rows))))
    settle(window)
    assert np.mean(filled != on_screen(port)) < 0.002 < 0.05 < np.mean(filled != thin)


def test_the_window_fits_a_small_screen_with_everything_open(window):
    window.tour.start()
    window.find_rows()
    window.menus.actions["Side by side"].trigger()
    settle(window)
    assert (window.width(), window.height()) == (1280, 800)


def test_control_keys_in_a_text_box(window, qtbot):
    window.focus_text()
    qtbot.keyClicks(window.views.live_text.box, "one two")
    qtbot.keyClick(
        window.views.live_text.box, Qt.Key.Key_Backspace, Qt.KeyboardModifier.ControlModifier
    )
    assert window.views.live_text.box.text() == "one "


def test_the_puzzle_opens_on_its_fold(window, shared):
    window.files.open(Options(str(shared / "puzzle")))
    settle(window)
    assert (
        window.windowTitle().startswith("puzzle")
        and window.grid.summary.text() == "A linear probe misses 1 of 48 cells."
    )
    assert window.views.viewport.scene.box.names[0] == "country fold axis"


def test_a_bad_file_leaves_the_study_open_and_the_last_choice_wins(window, tmp_path):
    (tmp_path / "cut.pt").write_bytes(b"PK\x03\x04 cut short")
    window.files.open(Options(str(tmp_path / "cut.pt")))
    settle(window)
    assert "cut.pt" in window.errors.text.text() and window.session.study.name == "fold"
    window.show_chart("folds")
    window.files.open(Options("ring"))
    dropped = QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(MODELS / "link")])
    window.dropEvent(
        QDropEvent(
            QPointF(), Qt.DropAction.CopyAction, dropped, LEFT, Qt.KeyboardModifier.NoModifier
        )
    )
    window.show_chart(None)
    settle(window)
    assert "linking number 3" in window.finding.headline.text() and not window.errors.isVisible()


def test_lasso_table_new_feature_undo_and_saving(window, qtbot, tmp_path, monkeypatch):
    session, port = window.session, window.views.viewport
    window.find_rows()
    settle(window)
    width, height = port.width(), port.height()
    corners = [
        QPoint(width * 3 // 5, 5),
        QPoint(width - 5, 5),
        QPoint(width - 5, height - 5),
        QPoint(width * 3 // 5, height - 5),
    ]
    drag(qtbot, port, corners, Qt.KeyboardModifier.ShiftModifier)
    settle(window)
    chosen = session.view.selection
    assert len(chosen) > 1000 and window.rows.table.selectionModel().hasSelection()
    table, place = window.rows.table, QPoint(30, 30)
    qtbot.mouseClick(table.viewport(), LEFT, pos=place)
    assert session.view.selection == (table.indexAt(place).row(),)
    session.undo()
    window.menus.selection.add_feature("wall")
    settle(window)
    assert session.study.rows.feature("wall").values.sum() == len(chosen)
    assert window.finding.headline.text() == "wall is linear at hidden2."

    monkeypatch.setattr(QMessageBox, "question", lambda *_: QMessageBox.StandardButton.Cancel)
    assert not window.close()
    session.set_bookmarks((Bookmark("here", session.view),))
    window.files.save_to(tmp_path / "a.foldviz")
    settle(window)
    again = foldviz.open(tmp_path / "a.foldviz")
    assert not session.unsaved and (again.view, again.bookmarks[0].name) == (session.view, "here")


def test_a_handle_patches_a_ring_and_a_second_model_stands_beside_it(window, qtbot):
    window.files.open(Options("ring"))
    settle(window)
    choose(window, window.patch.kind, "Drag in the view")
    port = window.views.viewport
    start = port.to_widget(
        to_picture(port.scene.marks[0].point, port.camera, port.scene.box)
    ).toPoint()
    drag(qtbot, port, [start, start + QPoint(60, 0), start + QPoint(110, 5)])
    settle(window)
    assert (
        len(window.session.view.patch.setting) == 2
        and abs(bars(window)["country"].after - 0.5) > 0.4
    )
    window.files.open_second(Options("plain"))
    settle(window)
    drag(qtbot, port, [QPoint(20, 200), QPoint(70, 220)])
    left, right = window.views.viewports
    assert right.title.startswith("plain") and left.camera == right.camera != type(left.camera)()
    window.show_chart("compare")
    settle(window)
    assert "cells" in window.charts.sentence.text()


def test_the_tour_and_cancelling(window, qtbot):
    for step in range(1, 8):
        qtbot.mouseClick(window.tour.next, LEFT) if step > 1 else window.tour.start()
        settle(window)
        assert window.tour.banner.text.text().startswith(f"{step} of 7")
    assert window.session.study.name == "adder" and "GPT-2" in window.tour.next.text()
    for _ in range(2):
        qtbot.mouseClick(window.tour.back, LEFT)
    settle(window)
    assert window.session.study.name == "fold" and window.session.view.patch.setting == (0,)
    window.show_chart("zoo")
    qtbot.waitUntil(window.status.cancel.isVisible, timeout=20_000)
    qtbot.mouseClick(window.status.cancel, LEFT)
    settle(window)
    assert window.charts.chart.message.startswith("Cancelled")


def test_the_lab_trains_and_opens_a_model(window, qtbot, tmp_path):
    lab = window.lab
    window.tabs.setCurrentWidget(lab)
    lab.task.select("plain")
    lab.steps.setValue(500)
    lab.folder.setText(str(tmp_path))
    qtbot.mouseClick(lab.start, LEFT)
    settle(window)
    assert lab.chart.rendered is not None
    qtbot.mouseClick(lab.open, LEFT)
    settle(window)
    assert window.session.study.name == "plain-1"


def test_the_open_dialog_previews_and_overrides_columns(window, qtbot):
    dialog = OpenDialog(window.session, window, "Open", "fold", "example:reviews")
    qtbot.waitUntil(lambda: dialog.preview is not None, timeout=30_000)
    assert dialog.options() == Options("fold", "example:reviews") and dialog.table.rowCount() == 20
    assert dialog.choices["activation"].isEnabled() and not dialog.choices["pooling"].isEnabled()
    dialog.choices["pooling"].select("last")  # left over from another source, it does not count
    dialog.roles["group"].select("topic")
    dialog.features.item(2).setCheckState(Qt.CheckState.Unchecked)
    assert dialog.options() == Options(
        "fold", "example:reviews", features=("sentiment",), group="topic"
    )


def test_studies_made_in_python(window):
    layer, labels = planted("xor", 0, 8, 2000)
    window.session.open(study_of(layer, labels))
    settle(window)
    assert (
        "XOR" in window.finding.headline.text() and "no model to run" in window.patch.curve.message
    )
    assert not window.views.live_text.box.isEnabled()
    window.session.open(
        foldviz.from_module(torch.nn.Linear(8, 2), torch.tensor(layer), {"y": labels})
    )
    settle(window)
    window.patch.control.slider.setValue(30)
    settle(window)
    assert window.patch.bars.bars[0].after != window.patch.bars.bars[0].before


def test_a_language_model_shows_its_next_tokens(window):
    window.files.open(
        Options("hf:distilbert/distilgpt2", "example:reviews", features=("sentiment",))
    )
    settle(window, 280)
    window.patch.control.slider.setValue(50)
    settle(window)
    assert "probability" in window.patch.bars.readout.heading.lower()
    assert 20 < sum(int(bar.figures[1][:-1]) for bar in window.patch.bars.bars) < 100


@pytest.mark.parametrize("scale", ["1", "1.5", "2"])
def test_a_click_lands_on_the_drawn_point_at_any_scaling_and_quitting_mid_job_is_clean(scale):
    script = "from tests.ui.qt.test_window import click_drawn_points; click_drawn_points()"
    done = subprocess.run(
        [sys.executable, "-c", script],
        env=os.environ | {"QT_SCALE_FACTOR": scale},
        cwd=Path(__file__).parents[3],
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert (done.returncode, done.stdout, "Traceback" in done.stderr) == (0, "(0,)\n", False), (
        done.stderr
    )


def click_drawn_points():
    """Finds the one orange point in the rendered pixels, and clicks there."""
    from PySide6.QtTest import QTest

    window = foldviz.show(
        study_of(np.random.default_rng(4).standard_normal((30, 3)), np.arange(30) == 0), block=False
    )
    settle(window)
    port = window.views.viewport
    image = port.plotter.grabFramebuffer()
    image = image.convertToFormat(image.Format.Format_RGBA8888)
    pixels = np.array(image.constBits()).reshape(image.height(), image.width(), 4).astype(int)
    y, x = np.argwhere(pixels[..., 0] - pixels[..., 2] > 50).mean(0) / port.devicePixelRatioF()
    QTest.mouseClick(port, LEFT, pos=QPoint(int(x), int(y)))
    print(window.session.view.selection)
    window.files.open(Options("link"))
    QApplication.processEvents()
    window.close()
