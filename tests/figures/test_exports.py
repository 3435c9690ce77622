import base64
import csv
import gzip
import json
import re
import shlex
from dataclasses import replace
from xml.etree import ElementTree

import imageio_ffmpeg
import numpy as np
import pytest
from PIL import Image

import foldviz
from foldviz.core.errors import InputError
from foldviz.core.palette import LIGHT
from foldviz.figures.canvas import canvas
from foldviz.figures.export import figure_command
from foldviz.figures.kinds import CHART_KINDS, PICTURES, make_chart
from foldviz.figures.page import PRESETS, Page
from foldviz.figures.tables import export_rows
from foldviz.scene.opening import view_of
from foldviz.scene.readout import readout
from foldviz.view import Axes, Camera, Colour, Patch
from tests.planting import planted

HOSTILE = ["<b>x</b>", "$5 and $6", "=1+1", "_hidden", "</script><script>alert(1)</script>", "猫"]


@pytest.fixture(scope="module")
def hostile():
    layer, labels = planted("fold", 0, 6, 900)
    columns = {
        "text": [f"{HOSTILE[at % 6]} {at}" for at in range(900)],
        "<i>$a$": np.array(["_hidden", "$5 and $6"])[labels],
    }
    return foldviz.from_arrays({"=cmd": layer}, columns)


@pytest.mark.parametrize("kind", [*PICTURES, *CHART_KINDS])
def test_every_kind_has_a_legend_and_nothing_clipped_at_any_preset(fold, tmp_path, kind):
    study = foldviz.open(
        {"loops": "link", "link": "link", "harmonics": "superposition"}.get(kind, "fold")
    )
    view = view_of(study, "hidden2", "country")
    if kind in (
        "cycle",
        "geometry",
        "frequencies",
        "planes",
        "distances",
        "strength",
        "steering",
        "shape-use",
        "use-by-layer",
    ):
        study = foldviz.open("adder")
        view = view_of(study, "hidden0", "sum")
        view = replace(view, axes=Axes("classes", ("sum",))) if kind == "cycle" else view
    if kind == "positions":
        states = np.random.default_rng(0).standard_normal((200, 5, 4))
        study = foldviz.from_arrays(states, {"y": states[:, 2, 0] > 0}, pooling="tokens")
        view = view_of(study, "layer", "y")
    chart = make_chart(study, view, kind, foldviz.open("plain"))
    for page in map(Page, PRESETS):
        with canvas(page.pixels, page.resolution, page.font_size, LIGHT) as drawn:
            drawn.texts = chart.title, chart.sentence[:260]
            chart.draw(drawn)
            drawn.finish(*drawn.texts)
            drawn.figure.canvas.draw()
            pixels = np.asarray(drawn.figure.canvas.buffer_rgba())
        assert (
            min(edge.min() for edge in (pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1])) == 255
        ), page.preset
        has_key = drawn.figure.legends or drawn.figure.axes[0].get_legend()
        assert has_key or kind in (
            "planes",
            "distances",
            "geometry",
            "positions",
        )  # those have titles, or a colour bar
    foldviz.figure(
        study, tmp_path / "a.csv", kind, view=view, against=fold if kind == "compare" else None
    )
    assert len((tmp_path / "a.csv").read_text().splitlines()) > 2


def test_a_linear_cell_has_its_complexity_too(fold):
    assert make_chart(fold, view_of(fold, "hidden0", "food"), "complexity").sentence.startswith(
        "A probe needs 1 "
    )


def test_png_size_and_transparency(fold, tmp_path):
    foldviz.figure(fold, tmp_path / "a.png", size=(901, 603), dpi=300, transparent=True)
    with Image.open(tmp_path / "a.png") as image:
        assert (image.size, round(image.info["dpi"][0]), image.getpixel((0, 0))[3]) == (
            (901, 603),
            300,
            0,
        )


@pytest.mark.parametrize("suffix", ["svg", "pdf"])
def test_vectors_hold_no_bitmap(fold, tmp_path, suffix):
    foldviz.figure(
        fold,
        tmp_path / f"a.{suffix}",
        view=replace(view_of(fold), colour=Colour("logit"), overlay="surface"),
    )
    content = (tmp_path / f"a.{suffix}").read_bytes()
    assert b"<image" not in content and b"/Subtype /Image" not in content
    assert b">country fold axis<" in content or b"/FontFile2" in content


@pytest.mark.parametrize(
    ("kind", "suffix"), [("view", "gif"), ("patch", "mp4"), ("layers", "gif"), ("training", "mp4")]
)
def test_animations_move(fold, tmp_path, kind, suffix):
    foldviz.figure(fold, tmp_path / f"a.{suffix}", kind, size=(320, 240))
    _, *frames = imageio_ffmpeg.read_frames(str(tmp_path / f"a.{suffix}"))
    assert len(set(frames)) > 20 and len(frames[0]) == 320 * 240 * 3


def test_the_copied_command_remakes_the_figure(fold, tmp_path, run):
    view = replace(
        view_of(fold), camera=Camera(70, 30, 1.2), patch=Patch(None, (0.5,)), selection=(1, 2)
    )
    foldviz.figure(fold, tmp_path / "a.png", view=view, preset="slide", dpi=60)
    assert (
        run(
            *shlex.split(
                figure_command(fold, view, "view", tmp_path / "b.png", Page("slide", dpi=60))
            )[1:]
        )[0]
        == 0
    )
    assert (tmp_path / "a.png").read_bytes() == (tmp_path / "b.png").read_bytes()


def test_hostile_text_stays_text(hostile, tmp_path):
    foldviz.figure(hostile, tmp_path / "a.svg")
    texts = "|".join(ElementTree.parse(tmp_path / "a.svg").getroot().itertext())
    assert "<i>$a$" in texts and "_hidden" in texts and "$5 and $6" in texts
    export_rows(hostile, [2, 5, 800], tmp_path / "a.csv")
    rows = list(csv.reader((tmp_path / "a.csv").read_text(encoding="utf-8").splitlines()))
    assert [row[:2] for row in rows[1:]] == [["2", "'=1+1 2"], ["5", "猫 5"], ["800", "'=1+1 800"]]
    foldviz.report(hostile, tmp_path / "a.html")
    page = (tmp_path / "a.html").read_text(encoding="utf-8")
    assert "<i>$a$" not in page and "<script>alert" not in page and "&lt;i&gt;$a$ is hidden" in page
    assert "http://" not in page and "https://" not in page


@pytest.mark.parametrize("kind", ["view", "layers"])
def test_the_users_words_and_colours_replace_the_figures_own(fold, tmp_path, kind):
    own = {"title": "My title", "caption": "My caption", "axis_names": "across", "colours": ",red"}
    foldviz.figure(fold, tmp_path / "a.svg", kind, opacity=0.5, **own)
    page = (tmp_path / "a.svg").read_text()
    assert all(part in page for part in (">My title<", ">My caption<", ">across<", "#ff0000"))
    with pytest.raises(InputError, match="not a colour"):
        foldviz.figure(fold, tmp_path / "a.svg", kind, colours="blurple")


def test_a_web_page_is_small_and_its_slider_gives_the_windows_numbers(fold, tmp_path):
    foldviz.figure(fold, tmp_path / "a.html")
    page = (tmp_path / "a.html").read_text(encoding="utf-8")
    packed = re.search('data-scene="(.*?)"', page)[1]
    data = json.loads(gzip.decompress(base64.b64decode(packed)))
    frame = data["frames"][20]
    view = replace(view_of(fold), patch=Patch(setting=(float(data["slider"]["stops"][19]),)))
    assert frame["readout"]["bars"][0]["figures"] == list(readout(fold, view).bars[0].figures)
    assert len(page) < 250_000 and "http" not in page.replace(packed, "")
