import time

import pytest
from PySide6.QtWidgets import QApplication

from foldviz.options import Options
from foldviz.ui.qt.launch import load_triton_first
from foldviz.ui.qt.window import Window

load_triton_first()


def settle(window, seconds=120):
    """Run the event loop until every answer has arrived and been drawn."""
    deadline, calm = time.monotonic() + seconds, 0
    while calm < 20:
        assert time.monotonic() < deadline, "the window never settled"
        QApplication.processEvents()
        time.sleep(0.01)
        port = window.views.viewport
        drawing = port.is_gliding or (port.isVisible() and not port.is_whole)
        busy = drawing or not window.session.requests.is_idle
        calm = 0 if busy else calm + 1


@pytest.fixture(autouse=True)
def fresh_preferences(tmp_path, monkeypatch):
    monkeypatch.setenv("FOLDVIZ_CONFIG", str(tmp_path / "preferences"))


@pytest.fixture
def window(qtbot, capfd):
    window = Window()
    window.show()
    qtbot.waitExposed(window)
    window.files.open(Options("fold"))
    settle(window)
    yield window
    window.session.unsaved = False
    window.close()
    assert all(port.plotter._closed for port in window.views.viewports)
    window.deleteLater()
    assert "Traceback" not in capfd.readouterr().err
