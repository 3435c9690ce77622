"""Principal components as a user sets them up."""

from dataclasses import replace

import numpy as np
import pytest

import foldviz
from foldviz.core.errors import InputError
from foldviz.scene.build import build_scene
from foldviz.view import Axes, Filter, View


def study_with(layer, **labels):
    return foldviz.from_arrays(layer.astype("f"), labels or None)


def follows(scene, values):
    return abs(np.corrcoef(scene.points[:, 0], values[scene.rows])[0, 1])


@pytest.fixture
def cloud():
    return np.random.default_rng(0).standard_normal((600, 6)) * [3, 2, 1.5, 1, 1, 1]


def test_one_far_row_does_not_flatten_them(cloud):
    assert not build_scene(study_with(cloud), View("layer")).notice
    cloud[7, 5] = 1e4
    scene = build_scene(study_with(cloud), View("layer"))
    assert "1 far-off row" in scene.notice and scene.box.half.min() > 0.3
    assert follows(replace(scene, rows=scene.rows[8:], points=scene.points[8:]), cloud[:, 0]) > 0.99


def test_a_column_is_taken_out_of_the_axes_and_the_points(cloud):
    template = np.arange(600) % 4
    study = study_with(cloud + 9 * template[:, None] * [1, 0, 0, 0, 0, 1], template=template)
    assert follows(build_scene(study, View("layer")), template) > 0.9
    cleaned = build_scene(study, View("layer", axes=Axes(without=("template",))))
    assert follows(cleaned, template) < 0.01 and follows(cleaned, cloud[:, 0]) > 0.98


def test_standardising_ignores_a_units_scale(cloud):
    cloud[:, 4] = cloud[:, 3]
    view = View("layer", axes=Axes(standardised=True))
    assert follows(build_scene(study_with(cloud), view), cloud[:, 3]) > 0.95


def test_a_component_that_is_not_there_is_refused(cloud):
    with pytest.raises(InputError, match="fewer than 9"):
        build_scene(study_with(cloud), View("layer", axes=Axes(components=(1, 2, 9))))


def test_a_search_dims_the_rest_and_moves_nothing(fold):
    whole = build_scene(fold, View("hidden2", "country"))
    found = build_scene(fold, View("hidden2", "country", filter=Filter("Peru")))
    assert np.array_equal(found.points, whole.points[found.rows])
    assert 0 < len(found.rows) < 500 < len(found.ghost.points)


def test_a_refit_follows_a_search():
    rng = np.random.default_rng(0)
    layer = rng.standard_normal((2000, 20)) * np.linspace(3, 1, 20)
    angles = np.arange(12) * np.pi / 6
    layer[:12] = 0
    layer[:12, -2:] = np.column_stack([np.cos(angles), np.sin(angles)])
    texts = [f"{'month' if row < 12 else 'word'} {row}" for row in range(2000)]
    study = foldviz.from_arrays({"a": layer}, {"text": texts}, text="text")
    scene = build_scene(study, View("a", axes=Axes(refit=True), filter=Filter(search="month")))
    assert np.linalg.norm(scene.points, axis=1) == pytest.approx(np.ones(12), abs=0.05)
