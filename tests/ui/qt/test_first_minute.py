"""What a newcomer meets: the introduction, the tour, the menus and the Open dialog."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialogButtonBox

import foldviz
from foldviz.core.errors import InputError
from foldviz.ui.qt.audit import grid_panel
from foldviz.ui.qt.files.open_dialog import OpenDialog
from foldviz.ui.qt.tour import tour_steps
from foldviz.view import GEOMETRY
from tests.find.manifolds.test_geometry import circle, layer_of
from tests.samples import X
from tests.ui.qt.conftest import settle

LEFT = Qt.MouseButton.LeftButton


def test_the_model_is_introduced_and_the_details_open_beside_it(window, qtbot):
    assert "Each dot is one text" in window.model.introduction.text()
    finding = window.finding
    qtbot.mouseClick(finding.more, LEFT)
    assert finding.pane.isVisible() and finding.meaning.isVisible()
    finding.pane.set_sections({"<i>": ["<b>x</b>"], "empty": [""]})
    assert finding.details.text() == "<h4>&lt;i&gt;</h4><p>&lt;b&gt;x&lt;/b&gt;</p>"
    qtbot.keyClick(finding.pane, Qt.Key.Key_Escape)
    assert not finding.pane.isVisible() and not finding.more.isChecked()


def test_the_tour_starts_with_no_statistic_and_needs_no_labels(window):
    first, *later = tour_steps(window.session.study, window.session.view)
    assert "Each dot is" in first.said and "AUC" not in first.said
    assert "called τ" in next(step.said for step in later if "τ" in step.said)
    unlabelled = tour_steps(foldviz.from_arrays(X), window.session.view)
    assert [step.bundled for step in unlabelled] == [None, "fold", "link", "adder"]


def test_menus_and_the_finding_follow_the_study(window):
    actions = window.menus.actions
    assert actions["Follow an output…"].isVisible() and not actions["Isolate"].isEnabled()
    assert not actions["Locate the model…"].isVisible()
    window.session.update(selection=(1, 2))
    assert actions["Isolate"].isEnabled()

    window.session.open(foldviz.from_arrays(X))
    settle(window)
    offered = [action.text() for action in window.menus.analyse.actions() if action.isVisible()]
    assert "Does the model use it?" not in offered and "C&harts" in offered
    assert not actions["Next layer"].isVisible() and not actions["Type a sentence"].isVisible()
    assert "Make a feature" in window.finding.meaning.text()


def test_an_angle_opens_on_its_loop_even_if_the_audit_stops(window, monkeypatch):
    codes = np.arange(480) % 60
    layer = layer_of(circle(np.arange(60) / 30), codes)
    study = foldviz.from_arrays(layer, {"angle": 6 * codes}, cyclic={"angle": 360})

    def refuse(*_):
        raise InputError("No probe today.")

    monkeypatch.setattr(grid_panel, "layer_cells", refuse)
    window.session.open(study)
    settle(window)
    assert window.session.view.axes.kind == GEOMETRY
    assert window.grid.summary.text() == "No probe today."


def test_the_open_dialog_starts_small_and_checks_as_one_types(window, qtbot):
    dialog = OpenDialog(window.session, window, "Open", "hf:some/model", "example:numbers")
    dialog.show()
    qtbot.waitUntil(lambda: dialog.preview is not None, timeout=30_000)
    controls = {**dialog.texts, **dialog.choices, **dialog.kinds, **dialog.roles}

    def shown():
        return {name for name, control in controls.items() if control.isVisible()}

    assert shown() == {"text", "pooling", "cyclic", "group"}
    qtbot.mouseClick(dialog.form.more, LEFT)
    assert {"pair", "layers"} <= shown() and not {"layout", "activation"} & shown()

    opening = dialog.buttons.button(QDialogButtonBox.StandardButton.Open)
    pair = dialog.kinds["pair"]
    qtbot.keyClicks(pair, "number")
    assert "A pair is two columns" in dialog.form.problem.text() and not opening.isEnabled()
    qtbot.keyClicks(pair, ",lon")
    qtbot.waitUntil(lambda: "no column 'lon'" in dialog.form.problem.text(), timeout=30_000)
    assert not opening.isEnabled()
    pair.clear()
    assert opening.isEnabled() and not dialog.form.problem.isVisible()
    dialog.reject()
