from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import foldviz
from foldviz.questions.base_study import target_logit
from foldviz.scene.aligning import aligned, build_scenes
from foldviz.scene.build import build_scene
from foldviz.scene.opening import view_from_text, view_of, view_to_text
from foldviz.scene.picking import inside, subsample_by_class
from foldviz.scene.selecting import filtered_rows
from foldviz.view import Axes, Camera, Colour, Filter, Patch, SecondPicture, View
from tests.planting import planted, study_of


def test_the_opening_view_shows_a_core_between_two_walls(fold):
    view = view_of(fold)
    assert view.overlay == "surface"
    scene = build_scene(fold, view)
    across = scene.points[:, 0]
    present = scene.classes == 1
    low, high = np.quantile(across[present], [0.02, 0.98])
    assert (view.layer, view.feature) == ("hidden2", "country")
    assert min(np.mean(across[~present] < low), np.mean(across[~present] > high)) > 0.4


def test_a_patch_moves_only_its_rows_and_recolours_them(fold):
    view = replace(view_of(fold), selection=(4, 9), colour=Colour("prediction"))
    base, some, everyone = (
        build_scene(fold, replace(view, patch=patch))
        for patch in (Patch(), Patch(None, (2.0,), "selected"), Patch(None, (2.0,)))
    )
    assert np.flatnonzero((base.points != some.points).any(1)).tolist() == [4, 9]
    assert (
        everyone.box.coordinates(everyone.points)[:, 0] == pytest.approx(2, abs=0.01)
        and everyone.classes.mean() < 0.02
    )


def test_the_surface_is_the_models_read_out_and_flattens(fold):
    view = replace(view_of(fold), overlay="surface")
    folded = build_scene(fold, view)
    flat = build_scene(fold, replace(view, relief=0))
    logits = target_logit(fold, "country").score(fold.network.outputs())
    assert folded.box.coordinates(folded.points)[:, 1] == pytest.approx(logits, abs=0.01)
    assert np.ptp(flat.meshes[1].vertices[:, 1]) == 0 < np.ptp(folded.meshes[0].vertices[:, 1])


def test_a_mirrored_layer_is_aligned_so_the_view_does_not_flip():
    layer = np.random.default_rng(0).standard_normal((500, 3)) * [3, 2, 1]
    study = foldviz.from_arrays({"a": layer, "b": layer * [-0.6, 1.1, 1]})
    first = build_scene(study, View("a"))
    second = build_scene(study, aligned(study, View("b"), first))
    assert np.diag(np.corrcoef(first.points.T, second.points.T), 3).min() > 0.9


def test_twins_share_one_colour_range(fold):
    left, right = build_scenes(
        fold,
        View(
            "hidden1",
            "food",
            colour=Colour("logit"),
            twin=SecondPicture("hidden3", Colour("logit", "question")),
        ),
    )
    assert left.legend.limits == right.legend.limits and left.legend.title != right.legend.title


def test_axes_fitted_to_few_rows_show_held_out_rows():
    study = study_of(*planted("noise", 0, 300, 200))
    assert (
        build_scene(study, View("layer", "y", Axes("feature"))).rows.tolist()
        == study.rows.split.test.tolist()
    )
    assert len(build_scene(study, View("layer", "y")).rows) == 200


@pytest.mark.parametrize(
    "axes",
    [
        Axes("pca"),
        Axes("feature"),
        Axes("units", units=(0, 1, 9)),
        Axes("probes", ("y",)),
        Axes("link"),
        Axes("tsne"),
        Axes("difference", sides=((0,), (1,))),
    ],
)
@pytest.mark.parametrize("live", [0, 1])
def test_degenerate_layers_are_drawn_with_the_axes_that_exist(axes, live):
    layer = np.zeros((300, 4))
    labels = np.arange(300) % 2
    layer[:, 0] = live * (labels + np.linspace(0, 0.1, 300))
    scene = build_scene(study_of(layer, labels), View("layer", "y", axes, overlay="loops"))
    assert scene.points.shape == (300, 3) and np.isfinite(scene.points).all()


def test_three_hundred_classes_can_be_coloured():
    study = foldviz.from_arrays(
        np.random.default_rng(0).random((900, 3)), {"city": [f"c{at % 300}" for at in range(900)]}
    )
    scene = build_scene(study, View("layer", colour=Colour("column", "city")))
    assert (
        len(np.unique(scene.colours, axis=0)) > 280
        and scene.legend.entries[-1][0] == "and 288 more"
    )


def test_filters_combine(fold):
    rows = filtered_rows(
        fold,
        View(
            "hidden2", "food", filter=Filter(r"^did .* apples", True, ("country", 1), "right", True)
        ),
    )
    assert len(rows) and set(rows) <= set(fold.rows.split.test)
    assert all(text.startswith("Did") and "apples" in text for text in fold.rows.texts[rows])


def test_lasso_and_thinning():
    points = np.random.default_rng(0).uniform(-1, 1, (200_000, 3))
    chosen = inside(points, np.array([[0, 0], [1, 0], [0, 1.0]]))
    assert len(chosen) == pytest.approx(25_000, rel=0.03) and points[chosen, :2].min() >= 0
    kept = subsample_by_class((np.arange(200_000) > 199_949).astype(int))
    assert 30_000 <= len(kept) < 33_000 and np.sum(kept > 199_949) == 50


@given(st.text(), st.floats(-3, 3), st.lists(st.integers(0, 99)))
def test_a_view_survives_the_command_line(text, tau, rows):
    view = View(
        text,
        None,
        Axes("difference", sides=((1,), (2,))),
        patch=Patch(None, (tau,)),
        camera=Camera(pan=(tau, 1)),
        selection=tuple(rows),
        twin=SecondPicture(colour=Colour()),
    )
    assert view_from_text(view_to_text(view)) == view
