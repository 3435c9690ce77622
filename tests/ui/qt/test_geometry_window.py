import numpy as np
import torch
from PySide6.QtCore import QPoint, Qt

import foldviz
from tests.find.manifolds.test_geometry import MONTHS, circle, layer_of
from tests.ui.qt.conftest import settle


def test_an_example_opens_on_its_loop_and_a_clicked_frequency_shows_its_plane(window, qtbot):
    window.menus.examples.actions()[0].trigger()
    settle(window)
    assert "loop" in window.shape.headline.text() and window.shape.isVisible()
    window.shape.buttons["frequencies"].click()
    settle(window)
    chart = window.charts.chart
    qtbot.mouseClick(
        chart, Qt.MouseButton.LeftButton, pos=chart.rendered.to_widget((2, 5)).toPoint()
    )
    settle(window)
    assert window.session.view.axes.period == 59 / 2 and window.views.isVisible()


def test_a_columns_classes_unfold_from_its_row(window, qtbot):
    codes = np.arange(480) % 12
    layer = layer_of(circle(np.arange(12) / 12), codes, 0.5)
    window.session.open(foldviz.from_arrays(layer, {"month": MONTHS[codes]}))
    settle(window)
    assert window.grid.model.rows == [("month", True)]
    assert window.grid.summary.text().startswith(
        "The clearest shape: at layer, month lies on a loop."
    )
    qtbot.mouseClick(window.grid.table.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(20, 10))
    assert window.grid.model.rows[1] == ("month=January", False)


def test_the_dial_and_the_handle_steer_the_sum(window):
    window.menus.examples.actions()[0].trigger()
    settle(window)
    window.patch.control.dial.setValue(17)
    settle(window)
    assert window.patch.bars.bars[0].name == "17" and window.patch.bars.bars[0].after > 0.8
    handle = window.views.viewport.scene.handle
    tau, places = handle.settings, handle.places
    window.views.viewport.dragged.emit(places[40])
    assert window.session.view.patch.setting == (round(float(tau[40]), 6),)
    settle(window)
    assert window.views.viewport.scene.legend.title.endswith("the model answers")


def test_the_pad_and_a_typed_value_steer_a_pair(window, qtbot):
    places = np.random.default_rng(0).uniform(-40, 40, (800, 2))
    x = layer_of(places / 40, np.arange(800), 0.02).astype("f")
    labels = {"lat": places[:, 0], "lon": places[:, 1]}
    window.session.open(foldviz.from_module(torch.nn.Linear(64, 3), x, labels, pair="lat,lon"))
    settle(window)
    control = window.patch.control
    qtbot.mouseClick(control.pad, Qt.MouseButton.LeftButton, pos=QPoint(110, 15))
    settle(window)
    assert min(window.session.view.patch.setting) > 20
    assert window.patch.bars.readout.columns[0] == "output"
    control.value.setText("-10, 5")
    qtbot.keyClick(control.value, Qt.Key.Key_Return)
    assert window.session.view.patch.setting == (-10, 5)
