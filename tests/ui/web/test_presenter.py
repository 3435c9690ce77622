"""The kernel's end of the live view, on a loop like a kernel's."""

import asyncio
import json
import time

import numpy as np
import pytest

import foldviz
from foldviz.scene.camera import orientation
from foldviz.scene.opening import view_of
from foldviz.session.requests import Requests
from foldviz.session.session import Session
from foldviz.ui.web import opening
from foldviz.ui.web.presenter import Presenter
from foldviz.view import Camera, View


class Browser:
    """It holds the latest of each thing that it was sent."""

    def __init__(self, study, view):
        self.loop = asyncio.new_event_loop()
        self.shown = {"frame": {}}
        self.session = Session(Requests(self.loop, in_process=True))
        self.presenter = Presenter(self.session, self._take)
        self.session.open(study, view)
        self.send("ready")

    def _take(self, text):
        parts = json.loads(text)
        self.shown |= parts | {"frame": self.shown["frame"] | parts.get("frame", {})}

    def send(self, kind, **content):
        self.presenter.receive({"kind": kind, **content})
        deadline = time.monotonic() + 120
        while not self.session.requests.is_idle:
            assert time.monotonic() < deadline
            self.loop.run_until_complete(asyncio.sleep(0.01))
        return self.shown


@pytest.fixture
def browse():
    browsers = []
    yield lambda *shown: browsers.append(Browser(*shown)) or browsers[-1]
    for browser in browsers:
        browser.session.requests.close()
        browser.loop.close()


def test_a_variable_is_chosen_and_steered_as_in_python(browse):
    study = foldviz.open("adder")
    browser = browse(study, view_of(study))
    browser.send("variable", name="a")
    shown = browser.send("layer", name="input")
    assert (shown["choices"]["layer"], shown["choices"]["variable"]) == ("input", "a")
    assert "a lies on a loop" in shown["frame"]["notice"]
    shown = browser.send("tau", stop=shown["slider"]["stops"].index("5"))
    after = shown["rowAnswers"]["after"]
    steered = study.steer("input", "a", to=5)
    assert [after["names"][code] for code in after["codes"]] == list(steered.top)
    assert not shown["staleAnswers"] and not shown["stalePicture"]
    assert browser.send("tau", stop=None)["rowAnswers"]["after"] is None


def test_a_lasso_takes_rows_that_are_not_drawn_too(browse):
    layer = np.random.default_rng(0).standard_normal((25_000, 4))
    browser = browse(foldviz.from_arrays({"layer": layer}), View("layer"))
    assert "20,000 of the 25,000" in browser.shown["frame"]["sample"]
    camera = {"azimuth": 40, "elevation": 10, "zoom": 1, "pan": [0, 0]}
    outline = [[0, -3], [3, -3], [3, 3], [0, 3]]
    browser.send("lasso", outline=outline, camera=camera, isAdding=False)
    right = browser.presenter._shown.scene.points @ orientation(Camera(40, 10))[0]
    selected = np.isin(np.arange(25_000), browser.session.view.selection)
    assert selected[right > 0.02].all() and not selected[right < -0.02].any()


def test_a_refused_sentence_or_choice_is_explained_and_keeps_the_picture(browse):
    study = foldviz.open("adder")
    browser = browse(study, view := view_of(study))
    assert "vectors" in browser.send("text", text="hello")["problem"]
    assert not browser.send("text", text="")["problem"]
    shown = browser.send("variable", name="nothing")
    assert "nothing" in shown["problem"] and not shown["stalePicture"]
    assert browser.session.view == view


def test_it_says_in_one_line_what_it_lacks(fold, monkeypatch):
    with pytest.raises(foldviz.InputError, match="needs a notebook"):
        foldviz.show(fold, inline=True)
    monkeypatch.setattr(opening, "is_in_notebook", lambda: True)
    monkeypatch.setattr(opening, "find_spec", lambda _: None)
    with pytest.raises(foldviz.InputError, match="pip install anywidget"):
        foldviz.show(fold, inline=True)
