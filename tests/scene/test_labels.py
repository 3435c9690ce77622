from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import foldviz
from foldviz.figures.export import captioned_chart, drawn_chart
from foldviz.figures.page import Page
from foldviz.scene.build import build_scene
from foldviz.scene.labels import arrowhead, label_scene
from foldviz.scene.room import text_width
from foldviz.scene.scene import Mark
from foldviz.scene.sight import Sight
from foldviz.view import Camera, Filter, Look, View

TEXT_HEIGHT = 0.05


def vocabulary(count):
    rng = np.random.default_rng(0)
    letters = list("abcdemwiW語")
    words = [f"{''.join(rng.choice(letters, rng.integers(1, 7)))}{at}" for at in range(count)]
    return foldviz.from_arrays(
        {"table": rng.standard_normal((count, 6))}, {"text": words}, text="text"
    )


@pytest.fixture(scope="module")
def words():
    return vocabulary(20_000)


def labelled(scene, camera):
    return label_scene(scene, Sight(camera, np.array([-1.4, -1]), np.array([1.4, 1]), TEXT_HEIGHT))


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.floats(0, 360), st.floats(-90, 90), st.floats(0.3, 40), st.floats(-1, 1))
def test_names_never_overlap_or_leave_the_picture(words, azimuth, elevation, zoom, pan):
    camera = Camera(azimuth, elevation, zoom, (pan, 0))
    names = labelled(build_scene(words, View("table")), camera).names
    middles = [name.place / TEXT_HEIGHT + name.offset for name in names]
    halves = [np.array([text_width(name.text), 1]) / 2 for name in names]
    assert names
    for (first, half), (second, other) in combinations(zip(middles, halves, strict=True), 2):
        assert (np.abs(first - second) >= half + other).any()
    assert (np.abs(middles) + halves <= np.array([1.4, 1]) / TEXT_HEIGHT).all()


def test_zooming_names_more_of_the_same_points(words):
    scene = build_scene(words, View("table"))

    def named_near_the_middle(zoom):
        names = labelled(scene, Camera(zoom=zoom)).names
        return sum(np.abs(name.place).max() < 0.15 * zoom for name in names)

    assert named_near_the_middle(6) > 4 * named_near_the_middle(1) > 0


def test_a_dozen_tokens_are_all_named(words):
    chosen = tuple(range(100, 112))
    scene = build_scene(words, View("table", filter=Filter(isolated=chosen)))
    named = {name.text for name in labelled(scene, Camera()).names}
    assert named == set(words.rows.texts[list(chosen)])
    assert not build_scene(words, View("table", look=Look(names=False))).names


def test_sentences_are_named_only_close_up(fold):
    scene = build_scene(fold, View("hidden2"))
    assert not labelled(scene, Camera()).names
    assert labelled(scene, Camera(zoom=60)).names


def test_a_mark_outside_the_picture_is_held_at_its_edge(words):
    far = Mark("typed", np.array([50.0, 0, 0]), "“far”")
    scene = replace(build_scene(words, View("table")), marks=(far,))
    (placed,) = labelled(scene, Camera(0, 0)).marks
    assert placed.text == "“far” (out of view)" and 1.2 < placed.place[0] < 1.4
    assert placed.offset is not None


def test_an_arrow_points_along_its_trail_and_a_short_one_has_no_head():
    tip, left, right = arrowhead(np.array([[0.0, 0], [10, 0]]), 1)
    assert 10 > tip[0] > left[0] == right[0] and left[1] == -right[1] != 0
    assert not len(arrowhead(np.array([[0.0, 0], [1, 0]]), 1))


@pytest.mark.parametrize("preset", ["one-column", "two-column", "slide"])
def test_no_two_names_overlap_as_a_figure_draws_them(words, preset, monkeypatch):
    from matplotlib.text import Text

    boxes = []
    draw = Text.draw

    def record(text, renderer):
        if text.get_visible() and text.get_text()[-1:].isdigit() and text.get_bbox_patch():
            boxes.append(text.get_window_extent(renderer))
        draw(text, renderer)

    with drawn_chart(captioned_chart(words, View("table"), "view", None), Page(preset)) as (
        figure,
        _,
    ):
        monkeypatch.setattr(Text, "draw", record)
        figure.canvas.draw()
    assert len(boxes) > 10
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))
