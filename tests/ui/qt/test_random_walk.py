import gc
import random
import threading
import time
from functools import partial

import psutil
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication, QSlider

from foldviz.options import Options
from foldviz.ui.qt.controls.widgets import Choice
from foldviz.ui.qt.patch.tau_control import Dial, Pad
from foldviz.ui.qt.window import Window
from tests.ui.qt.conftest import settle

ACTIONS, WINDOWS = 2000, 2
# These open a dialog and wait, or would wipe what other tests share.
SKIPPED = ("Quit", "Mouse and keys", "About", "Clear the cache")


def act(window, qtbot, rng):
    port, left = window.views.viewport, Qt.MouseButton.LeftButton

    def somewhere(widget):
        return QPoint(rng.randrange(widget.width()), rng.randrange(widget.height()))

    def choose(choice):
        if choice.count() and choice.isEnabled():
            choice.setCurrentIndex(rng.randrange(choice.count()))
            choice.activated.emit(choice.currentIndex())

    def drag():
        button = rng.choice([left, Qt.MouseButton.RightButton])
        qtbot.mousePress(port, button, pos=somewhere(port))
        for _ in range(3):
            qtbot.mouseMove(port, somewhere(port))
        qtbot.mouseRelease(port, button, pos=somewhere(port))

    def click(widget):
        qtbot.mouseClick(widget, left, pos=somewhere(widget))

    menus = [
        action
        for name, action in window.menus.actions.items()
        if not name.endswith("…") and name not in SKIPPED
    ]
    choices = [one for one in window.findChildren(Choice) if one is not window.model.models]
    options, looks = window.views.controls.options, window.views.controls.looks
    steering = [
        one for kind in (Dial, Pad, QSlider) for one in window.findChildren(kind) if one.isVisible()
    ]
    weighted = {
        rng.choice(menus).trigger: 25,
        partial(choose, rng.choice(choices)): 20,
        partial(click, window.grid.table.viewport()): 10,
        partial(click, port): 8,
        drag: 8,
        partial(click, rng.choice([*steering, port])): 6,
        partial(window.patch.control.slider.setValue, rng.randint(-150, 150)): 12,
        rng.choice([*window.finding.buttons.values(), window.views.controls.loops]).click: 6,
        partial(window.show_chart, None): 6,
        rng.choice([options.standardise, options.refit, window.finding.more]).click: 3,
        partial(rng.choice(options.components).setValue, rng.randint(1, 70)): 2,
        partial(rng.choice([*looks.sliders.values()]).setValue, rng.randint(1, 100)): 2,
        partial(qtbot.mouseClick, port, left, pos=QPoint(30, rng.randint(25, 60))): 2,
        partial(window.rows.search.setText, rng.choice(["", "", "apple", "(", "zzz"])): 2,
        partial(window.views.live_text.box.setText, rng.choice(["", "<b>Two pies</b> in Peru"])): 1,
        partial(choose, window.model.models): 1,
        partial(window.resize, rng.randint(1100, 1500), rng.randint(700, 950)): 1,
    }
    rng.choices(list(weighted), list(weighted.values()))[0]()


def test_a_random_walk_raises_nothing_and_leaks_nothing(qtbot, capfd):
    rng, process, threads, sizes = (
        random.Random(0),
        psutil.Process(),
        threading.active_count(),
        [],
    )
    children = set(process.children())
    for _ in range(WINDOWS):
        window = Window()
        window.show()
        window.files.open(Options("fold"))
        settle(window)
        for step in range(ACTIONS // WINDOWS):
            act(window, qtbot, rng)
            for _ in range(rng.choice([1, 1, 2, 5])):
                QApplication.processEvents()
                time.sleep(0.004)
            if step % 250 == 249:
                gc.collect()
                sizes.append(process.memory_info().rss)
        window.close()  # in the middle of whatever is running
        window.deleteLater()
        qtbot.waitUntil(
            lambda: threading.active_count() <= threads and set(process.children()) <= children
        )
    errors = capfd.readouterr().err
    assert "Traceback" not in errors, errors
    assert max(sizes[-3:]) - max(sizes[:3]) < 300e6
