"""`make pictures`: the README's film of the real window, and the manual's pictures."""

import multiprocessing
import os
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from pyvirtualdisplay import Display

import foldviz
from foldviz.options import Options

FOLDER = Path(__file__).parents[1] / "docs" / "pictures"
GPT2, DINO = "hf:openai-community/gpt2", "hf:facebook/dinov2-small"
FILM_SIZE, FRAME_MS = (960, 600), 90


def settled_shot(window: Any) -> Image.Image:
    from PySide6.QtTest import QTest

    session, port, calm = window.session, window.views.viewport, 0
    while calm < 4:
        QTest.qWait(25)
        time.sleep(0.025)  # lets the window's threads run
        is_still = session.requests.is_idle and port.is_whole and not port.is_gliding
        calm = calm + 1 if is_still else 0
    return Image.fromqpixmap(window.screen().grabWindow(0)).convert("RGB")


def save_small(picture: Image.Image, name: str) -> None:
    picture.convert("RGB").save(FOLDER / f"{name}.webp", quality=90, method=6)


def film() -> None:
    window, frames = foldviz.show("fold", block=False), []
    window.tour.close()
    session = window.session

    def shoot(holding: int = 1) -> None:
        frames.append((settled_shot(window), holding * FRAME_MS))

    def turn(degrees: range) -> None:
        camera = session.view.camera
        for angle in degrees:
            session.update("camera", camera=replace(camera, azimuth=camera.azimuth + angle))
            shoot()

    shoot(14)
    save_small(frames[0][0], "window")
    for tau in (*np.linspace(-1.7, 1.7, 22), *np.linspace(1.5, 0, 7)):
        window.patch.control.slider.setValue(round(50 * tau))
        shoot()
    window.files.open(Options("link"))
    shoot(8)
    turn(range(5, 70, 5))
    window.files.open(Options("adder"))
    shoot(12)
    for stop in range(1, 7):
        window.patch.control.dial.setValue(stop)
        shoot(4)
    window.close()
    small = [shot.resize(FILM_SIZE, Image.Resampling.LANCZOS) for shot, _ in frames]
    lengths = [length for _, length in frames]
    small[0].save(
        FOLDER / "film.webp", save_all=True, append_images=small[1:], duration=lengths, quality=62
    )


def screenshots() -> None:
    from PySide6.QtTest import QTest

    from foldviz.lab.examples import STEERED_MONTHS
    from foldviz.ui.qt.files.export_dialog import ExportDialog
    from foldviz.ui.qt.files.open_dialog import OpenDialog

    window = foldviz.show("link", block=False)
    window.tour.close()
    session = window.session
    settled_shot(window)
    dialogs = {
        "export": lambda: ExportDialog(session, window.files, window, "view"),
        "open": lambda: OpenDialog(session, window, "Open", GPT2, "example:reviews"),
    }
    for name, make in dialogs.items():
        (dialog := make()).show()
        QTest.qWait(1500)
        settled_shot(window)
        save_small(Image.fromqpixmap(dialog.grab()), name)
        dialog.close()
    window.files.open_example(STEERED_MONTHS)
    settled_shot(window)
    window.patch.control.dial.setValue(24)
    save_small(settled_shot(window), "steering")
    session.unsaved = False
    window.close()


def figures() -> None:
    square = {"preset": "one-column", "size": (560, 540), "text_scale": 1.1}
    wide = {"preset": "two-column", "size": (860, 380), "text_scale": 1.2}

    def draw(name: str, study: Any, *subject: str, page: Any = square) -> None:
        with tempfile.TemporaryDirectory() as folder:
            foldviz.figure(study, path := Path(folder, "a.png"), *subject, caption=False, **page)
            save_small(Image.open(path), name)

    for name in ("link", "ring", "adder"):
        draw(name, foldviz.open(name))
    for kind in ("layers", "patch"):
        draw(kind, foldviz.open("fold"), kind, page=wide)
    draw("planes", foldviz.open("adder"), "planes", "hidden0", "sum")
    draw("weekdays", foldviz.open(GPT2, data="example:calendar"), "geometry", "block6", "weekday")
    spans = foldviz.open(GPT2, data="example:month-spans", pooling="marked")
    draw("positions", spans, "positions", "block3", "month", page=wide | {"size": (860, 480)})
    arrows = foldviz.open(DINO, data="example:shapes", cyclic={"angle": 360}, layers="block1")
    draw("arrows", arrows, "geometry", "block1", "angle")


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    with Display(size=(1280, 800)), tempfile.TemporaryDirectory() as preferences:
        for shoot in (film, screenshots):
            os.environ["FOLDVIZ_CONFIG"] = os.path.join(preferences, shoot.__name__)
            shooting = multiprocessing.get_context("spawn").Process(target=shoot)  # Qt ends with it
            shooting.start()
            shooting.join()
            if shooting.exitcode:
                raise SystemExit(shooting.exitcode)
    figures()
