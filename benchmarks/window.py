"""The window: launch, the slider, turning, and how long the event loop ever stalls."""

import compileall
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtTest import QTest
from pyvistaqt import QtInteractor
from threadpoolctl import threadpool_limits

import foldviz
from benchmarks.timing import Row, seconds
from foldviz.options import Options
from foldviz.scene.picking import inside
from foldviz.view import Axes, Filter, SecondPicture
from tests.ui.qt.conftest import settle

BARE = """
import os, numpy, pyvistaqt
from PySide6.QtWidgets import QApplication, QMainWindow
application = QApplication([])
window = QMainWindow()
plotter = pyvistaqt.QtInteractor(window, auto_update=False)
window.setCentralWidget(plotter)
window.resize(1280, 800)
plotter.add_points(numpy.random.rand(8500, 3))
plotter.frameSwapped.connect(lambda: os._exit(0))
window.show()
application.exec()
"""
OURS = """
import os, foldviz.ui.qt.launch, foldviz.ui.cli.main
start = foldviz.ui.qt.launch._application
def watched():
    application = start()
    from foldviz.ui.qt.view.overlay import Overlay
    paint = Overlay.paintEvent
    def painted(overlay, event):
        paint(overlay, event)
        port = overlay.parent()
        if port.scene:
            port.plotter.frameSwapped.connect(lambda: os._exit(0))
    Overlay.paintEvent = painted
    return application
foldviz.ui.qt.launch._application = watched
foldviz.ui.cli.main.main([])
"""


def launch():
    # As an install does; the libraries on both sides have their bytecode already.
    compileall.compile_dir(foldviz.__path__[0], quiet=1)

    def start(script):
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run(
                [sys.executable, "-c", script],
                env=os.environ | {"FOLDVIZ_CACHE": folder},
                check=True,
            )

    ours, bare = (seconds(lambda script=script: start(script), 5)[0] for script in (OURS, BARE))
    yield Row("Launch to points on screen", ours, bare, 1 / 1.5)


def opened(study):
    threadpool_limits(1, "blas")  # as `launch` does around its own event loop
    window = foldviz.show(study, block=False)
    settle(window)
    return window


def frame_time(plotter, change, frames, is_drawn=lambda: True):
    """Median milliseconds from a change to the frame that shows it."""

    loop, times = QEventLoop(), []
    connection = plotter.frameSwapped.connect(lambda: is_drawn() and loop.quit())
    for frame in range(frames):
        start = time.perf_counter()
        change(frame)
        loop.exec()
        times.append(1000 * (time.perf_counter() - start))
    plotter.frameSwapped.disconnect(connection)
    return statistics.median(times[1:])


def plain_window(points, labels):
    """PyVista as it comes, filling a window of the same size."""

    plotter = QtInteractor(auto_update=False)
    plotter.resize(1280, 800)
    plotter.add_points(points, scalars=labels, name="rows")
    plotter.show()
    QTest.qWait(500)
    return plotter


def slider():

    window = opened("fold")
    window.session.update(filter=Filter(isolated=tuple(range(8500))))

    settle(window)
    port, before = window.views.viewport, []
    points, labels = port.scene.base, port.scene.classes

    def slide(frame):
        before[:] = [port.scene]
        window.patch.control.slider.setValue(frame + 1)

    ours = frame_time(port.plotter, slide, 100, lambda: port.scene is not before[0])
    window.close()
    plotter = plain_window(points, labels)
    plain = frame_time(
        plotter,
        lambda frame: plotter.add_points(points + frame / 500, scalars=labels, name="rows"),
        30,
    )
    plotter.close()
    yield Row(
        "τ slider to painted frame, 8,500 points",
        ours,
        plain,
        5,
        "ms",
        f"{1000 / ours:.0f} frames a second",
    )


def turning():

    for count, target in ((100_000, 5), (1_000_000, 30)):
        rng = np.random.default_rng(0)
        labels = rng.integers(2, size=count)
        window = opened(
            foldviz.from_arrays(
                rng.standard_normal((count, 8), np.float32) + labels[:, None], {"y": labels}
            )
        )
        session, port = window.session, window.views.viewport

        def turn(frame, session=session):
            session.update("camera", camera=replace(session.view.camera, azimuth=20 + 2 * frame))

        ours, points = frame_time(port.plotter, turn, 40), port.scene.points
        watch = StallWatch(window)
        everything = np.flatnonzero(points[:, 0] > 0).tolist()
        steps = {
            "filling in": lambda: QTest.qWait(1500),
            "selecting half": lambda port=port, rows=everything: port.picked.emit(rows, False),
            "listing them": window.list_selection,
            "isolating them": window.menus.selection.isolate,
            "new axes": lambda session=session: session.update(axes=Axes(), filter=Filter()),
        }
        worst = {name: watch.measure(step)[1] for name, step in steps.items()}
        hover, _ = seconds(lambda port=port: port._row_at(port.rect().center().toPointF()), 5)
        lasso, _ = seconds(
            lambda points=points: inside(points, np.array([[0, 0], [1, 0], [0, 1.0]])), 3
        )
        window.close()
        plotter = plain_window(points, labels)
        plain = frame_time(
            plotter, lambda _, plotter=plotter: (plotter.camera.Azimuth(2), plotter.render()), 8
        )
        plotter.close()
        yield Row(
            f"Turning {count:,} points",
            ours,
            plain,
            target,
            "ms",
            (
                f"hover {1000 * hover:.0f} ms, lasso {1000 * lasso:.0f} ms; stalls: "
                + ", ".join(f"{name} {gap:.0f}" for name, gap in worst.items())
            ),
        )


class StallWatch:
    """Finds the longest gap between the ticks of a 5 ms timer."""

    def __init__(self, window):
        self.window, self.ticks, self.busy_until = window, [], 0
        self.timer = QTimer(window, interval=5)
        self.timer.timeout.connect(self.tick)
        self.timer.start()

    def tick(self):
        self.ticks.append(time.perf_counter())
        if not self.window.session.requests.is_idle:
            self.busy_until = self.ticks[-1]

    def measure(self, step):
        """Seconds until every answer has come, and milliseconds of the longest stall."""
        self.ticks[:] = [start := time.perf_counter()]
        step()
        self.busy_until = time.perf_counter()
        settle(self.window, 600)
        return self.busy_until - start, 1000 * np.diff(self.ticks).max()


def stalls():
    """Through a whole investigation."""
    window = opened("plain")
    watch = StallWatch(window)
    steps = {
        "open": lambda: window.files.open(Options("fold")),
        "type": lambda: window.views.live_text.box.setText("Two pies in Peru"),
        "surface": window.finding.buttons["surface"].click,
        "layer": lambda: window.session.go_to_layer("input"),
        "loops": window.views.controls.loops.click,
        "rows": window.find_rows,
        "twin": lambda: window.session.update(twin=SecondPicture("hidden2")),
        "evidence": lambda: window.show_chart("ladder"),
        "theme": window.menus.actions["Dark theme"].trigger,
    }
    worst = {name: watch.measure(step)[1] for name, step in steps.items()}
    window.show_chart("zoo")
    while not window.status.cancel.isVisible():
        QTest.qWait(10)
    cancel, _ = seconds(lambda: (window.status.cancel.click(), settle(window)))
    window.close()
    yield Row(
        "Longest stall, against 100 ms",
        max(worst.values()),
        100,
        1,
        "ms",
        ", ".join(f"{name} {gap:.0f}" for name, gap in worst.items()),
    )
    yield Row("Cancel, against 1 s", cancel, 1, 1)
