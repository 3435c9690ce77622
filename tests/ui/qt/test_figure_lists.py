"""The Charts tab and the Export dialog offer what applies, and the dialog checks its fields."""

from foldviz.options import Options
from foldviz.ui.qt.files.export_dialog import ExportDialog
from tests.ui.qt.conftest import settle


def test_the_charts_follow_the_view(window):
    charts, session = window.charts, window.session
    window.tabs.setCurrentWidget(charts)
    settle(window)
    assert charts.kind.value == "layers" and charts.chart.rendered is not None
    assert "relu" in charts.kind.listed
    assert not {"frequencies", "harmonics", "compare", "steering"} & set(charts.kind.listed)
    assert charts.kind.itemText(0).endswith("?") and not charts.kind.model().item(0).isEnabled()

    window.show_chart("relu")
    fold = session.view
    session.go_to_cell("hidden0", "food")
    settle(window)
    assert charts.kind.value == "layers" and "relu" not in charts.kind.listed
    session.go(fold)
    settle(window)
    assert charts.kind.value == "relu" and charts.chart.rendered is not None

    window.show_chart("harmonics")
    settle(window)
    assert charts.chart.message.startswith("Harmonics belong to a ring")

    window.files.open(Options("adder"))
    settle(window)
    window.tabs.setCurrentWidget(charts)
    settle(window)
    assert {"frequencies", "steering"} <= set(
        charts.kind.listed
    ) and "ladder" not in charts.kind.listed
    assert charts.chart.rendered is not None


def test_the_export_dialog_lists_what_applies_and_checks_as_it_is_typed(window, qtbot):
    dialog = ExportDialog(window.session, window.files, window, "view")
    dialog.show()
    settle(window)
    assert "surface" in dialog.kind.listed and "loops" not in dialog.kind.listed
    qtbot.keyClicks(dialog.texts["colours"], "grey, tea")
    assert "'tea' is not a colour" in dialog.status.text() and not dialog.save.isEnabled()
    qtbot.keyClicks(dialog.texts["colours"], "l")
    assert dialog.save.isEnabled()
    dialog.texts["title"].setText("x" * 201)
    assert "at most 200" in dialog.status.text() and not dialog.save.isEnabled()

    dialog.parts["box"].click()
    assert (dialog.view().look.box, dialog.view().look.legend) == (False, True)
    dialog.kind.select("layers")
    dialog.kind.activated.emit(dialog.kind.currentIndex())
    assert not dialog.parts["box"].isVisible()
    dialog.reject()
