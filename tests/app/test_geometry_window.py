import numpy as np
from PySide6.QtCore import Qt

import foldviz
from tests.app.conftest import settle
from tests.manifolds.test_geometry import MONTHS, circle, layer_of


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


def test_a_columns_classes_unfold_from_its_row(window):
    codes = np.arange(480) % 12
    layer = layer_of(circle(np.arange(12) / 12), codes, 0.5)
    window.session.open(foldviz.from_arrays(layer, {"month": MONTHS[codes]}))
    settle(window)
    assert window.grid.model.rows == [("month", True)]
    assert window.grid.summary.text().startswith("At layer, month lies on a loop.")
    window.grid.table.verticalHeader().sectionClicked.emit(0)
    assert window.grid.model.rows[1] == ("month=January", False)


def test_the_dial_and_the_handle_steer_the_sum(window):
    window.menus.examples.actions()[0].trigger()
    settle(window)
    window.steer.control.dial.setValue(17)
    settle(window)
    assert window.steer.bars.bars[0].name == "17" and window.steer.bars.bars[0].after > 0.8
    tau, places = window.views.viewport.scene.handle_path
    window.views.viewport.dragged.emit(places[40])
    assert window.session.view.patch.setting == (round(float(tau[40]), 6),)
