"""The legend, the axes' options, the inspector, and what the window remembers."""

import shlex

import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication

import foldviz
from foldviz.scene.camera import to_picture
from foldviz.ui.cli.main import main
from foldviz.ui.qt.files.export_dialog import ExportDialog
from foldviz.ui.qt.window import Window
from foldviz.view import Axes, Patch, View
from tests.ui.qt.conftest import settle
from tests.ui.qt.test_window import LEFT, choose, drag, on_screen


def test_the_legend_hides_a_class_and_the_axes_refit_to_the_rest(window, qtbot):
    port, controls = window.views.viewport, window.views.controls
    choose(window, controls.axes, "Principal components")
    names = port.scene.box.names
    qtbot.mouseClick(port, LEFT, pos=QPoint(40, 35))
    settle(window)
    assert set(port.scene.classes) == {1} and port.scene.box.names == names
    qtbot.mouseClick(controls.options.refit, LEFT)
    controls.options.components[0].setValue(3)
    settle(window)
    assert [name[:3] for name in port.scene.box.names] == ["PC3", "PC2", "PC1"]
    assert not set(names) & set(port.scene.box.names)
    qtbot.mouseClick(controls.looks.flat, LEFT)
    drag(qtbot, port, [QPoint(300, 200), QPoint(350, 220)])
    assert window.session.view.camera.azimuth == 0 < window.session.view.camera.pan[0]


def test_nothing_moves_while_the_view_changes(window):
    def places():
        parts = (window.views.viewport, window.patch.control.slider, window.grid.table)
        return [(one.mapToGlobal(QPoint()), one.size()) for one in parts]

    before = places()
    for change in (
        {"axes": Axes(), "overlay": "loops"},
        {"axes": Axes("units", units=(0, 1, 2)), "selection": (3,)},
        {"patch": Patch(setting=(1.0,)), "layer": "input"},
    ):
        window.session.update(**change)
        settle(window)
        assert places() == before


def test_far_points_are_paler_than_near_ones(window):
    layer = (
        np.array([[-1, 0, -1], [1, 0, 1]], "f").repeat(20, axis=0)
        + np.eye(3)[1] * np.arange(40)[:, None] / 40
    )
    window.session.open(
        foldviz.from_arrays(layer), View("layer", axes=Axes("units", units=(0, 1, 2)))
    )
    settle(window)
    port = window.views.viewport
    shot, picture = on_screen(port), to_picture(port.scene.points, port.camera, port.scene.box)
    far, near = (
        shot[port.to_widget(picture[at]).toPoint().toTuple()[::-1]].mean() for at in (10, 30)
    )
    assert far > near + 20


def test_the_inspector_follows_a_click_and_a_neighbour(window, qtbot):
    window.session.update(selection=(5,))
    settle(window)
    table, nearest = window.inspector.table, window.session.study.neighbours("hidden2", 5)[0][1]
    assert table.isVisible() and window.inspector.text.text() == window.session.study.rows.texts[5]
    qtbot.mouseClick(
        table.viewport(), LEFT, pos=table.visualItemRect(table.topLevelItem(1)).center()
    )
    qtbot.waitUntil(lambda: window.session.view.selection == (nearest,))


def test_the_export_dialog_previews_remembers_and_copies_what_it_exports(window, tmp_path):
    dialog = ExportDialog(window.session, window.files, window, "view")
    dialog.texts["title"].setText("A $fold$")
    dialog.texts["colours"].setText("grey, crimson")
    dialog.sides[0].setValue(900)
    settle(window)
    assert dialog.preview.rendered is not None
    dialog.copy_command()
    dialog.export_to(tmp_path / "a.png")
    settle(window)
    assert main([*shlex.split(QApplication.clipboard().text())[1:-1], f"{tmp_path}/b.png"]) == 0
    assert (tmp_path / "a.png").read_bytes() == (tmp_path / "b.png").read_bytes()
    assert ExportDialog(window.session, window.files, window, "view").page() == dialog.page()


def test_escape_leaves_the_sentence_box_and_the_size_is_remembered(window, qtbot):
    window.focus_text()
    qtbot.keyClick(window.views.live_text.box, Qt.Key.Key_Escape)
    assert window.focusWidget() is not window.views.live_text.box
    window.resize(1150, 720)
    window.close()
    again = Window()
    assert again.size().toTuple() == (1150, 720)
    again.close()
