"""`make pictures`: the README's film of the real window, and its gallery."""

import multiprocessing
import os
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image
from pyvirtualdisplay import Display

import foldviz

FOLDER = Path(__file__).parents[1] / "docs" / "pictures"
GPT2 = "hf:openai-community/gpt2"
FILM_SIZE, FRAME_MS = (960, 600), 90


def film() -> None:
    from PySide6.QtTest import QTest

    from foldviz.options import Options

    window, frames = foldviz.show("fold", block=False), []
    window.tour.close()
    session, port = window.session, window.views.viewport

    def shoot(holding: int = 1) -> None:
        calm = 0
        while calm < 4:
            QTest.qWait(25)
            time.sleep(0.025)  # lets the window's threads run
            is_still = session.requests.is_idle and port.is_whole and not port.is_gliding
            calm = calm + 1 if is_still else 0
        shot = Image.fromqpixmap(window.screen().grabWindow(0)).convert("RGB")
        frames.append((shot, holding * FRAME_MS))

    def turn(degrees: range) -> None:
        camera = session.view.camera
        for angle in degrees:
            session.update("camera", camera=replace(camera, azimuth=camera.azimuth + angle))
            shoot()

    shoot(14)
    frames[0][0].save(FOLDER / "window.png", optimize=True)
    for tau in (*np.linspace(-1.7, 1.7, 22), *np.linspace(1.5, 0, 7)):
        window.patch.slider.setValue(round(50 * tau))
        shoot()
    window.files.open(Options("link"))
    shoot(8)
    turn(range(5, 70, 5))
    window.files.open(Options("adder"))
    shoot(12)
    for stop in range(1, 7):
        window.steer.control.dial.setValue(stop)
        shoot(4)
    window.close()
    small = [shot.resize(FILM_SIZE, Image.Resampling.LANCZOS) for shot, _ in frames]
    lengths = [length for _, length in frames]
    small[0].save(
        FOLDER / "window.webp", save_all=True, append_images=small[1:], duration=lengths, quality=62
    )


def gallery() -> None:
    page = {"preset": "one-column", "size": (560, 540), "caption": False, "text_scale": 1.1}
    for name in ("link", "ring", "adder"):
        foldviz.figure(foldviz.open(name), FOLDER / f"{name}.png", **page)
    calendar = foldviz.open(GPT2, data="example:calendar")
    foldviz.figure(calendar, FOLDER / "weekdays.png", "geometry", "block6", "weekday", **page)


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    with Display(size=(1280, 800)), tempfile.TemporaryDirectory() as preferences:
        os.environ["FOLDVIZ_CONFIG"] = preferences
        filming = multiprocessing.get_context("spawn").Process(target=film)  # Qt ends with it
        filming.start()
        filming.join()
    gallery()
    raise SystemExit(filming.exitcode)
