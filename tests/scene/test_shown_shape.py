"""Someone who sees only the picture can tell the kind of shape, and read off its order."""

import calendar
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import foldviz
from foldviz.core.errors import InputError
from foldviz.scene.build import build_scene
from foldviz.scene.opening import variable_view, view_of, with_span
from foldviz.scene.shown_shape import shown_shape
from foldviz.view import Colour, Filter, Look


def planted(patterns, columns, noise=0.5, **options):
    rng = np.random.default_rng(0)
    layer = patterns @ rng.standard_normal((patterns.shape[1], 48))
    layer += noise * rng.standard_normal(layer.shape)
    study = foldviz.from_arrays({"layer": layer.astype(np.float32)}, columns, **options)
    return study, variable_view(study.geometry("layer", ",".join(columns)))


def circle(values, period):
    return np.column_stack(
        [np.cos(2 * np.pi * values / period), np.sin(2 * np.pi * values / period)]
    )


@pytest.fixture(scope="module")
def months():
    codes = np.arange(360) % 12
    return planted(circle(codes, 12), {"month": [calendar.month_name[at + 1] for at in codes]})


@pytest.fixture(scope="module")
def helix():
    numbers = np.arange(1200) % 300
    return planted(np.column_stack([numbers / 80, circle(numbers, 10)]), {"number": numbers})


def test_a_loop_runs_clockwise_from_the_top_like_the_dial(months):
    scene = build_scene(*months)
    right, up, _ = scene.beads.points.T
    degrees = np.degrees(np.arctan2(right, up))
    assert np.abs((degrees - 30 * np.arange(12) + 180) % 360 - 180).max() < 20
    assert list(scene.names[0].texts) == list(calendar.month_name[1:])


def test_the_rows_are_faint_unless_they_are_what_was_asked_for(months):
    study, view = months
    assert build_scene(study, view).row_opacity < 0.5
    assert build_scene(study, replace(view, look=Look(faint_rows=False))).row_opacity == 1
    assert build_scene(study, replace(view, filter=Filter(search="May"))).row_opacity == 1


def test_a_legend_that_only_repeats_the_names_is_dropped(months):
    study, view = months
    assert not build_scene(study, view).legend.entries
    assert len(build_scene(study, replace(view, look=Look(names=False))).legend.entries) == 12
    assert build_scene(study, replace(view, colour=Colour("feature", "month=May"))).legend.entries


def test_a_long_helix_opens_on_three_turns_from_left_to_right(helix):
    study, view = helix
    shape = shown_shape(study, view)
    (line,) = shape.lines()
    turns = np.ptp(np.unwrap(np.arctan2(*(line[:, 1:] - line[:, 1:].mean(0)).T))) / (2 * np.pi)
    assert shape.ends == ("0", "30") and turns == pytest.approx(3, abs=0.2)
    assert line[-1, 0] > line[0, 0]
    scene = build_scene(study, view)
    assert set(scene.rows % 300) == set(range(31)) and "Only 0 to 30 are shown" in scene.notice


def test_a_range_is_given_in_the_variables_own_words(months, helix):
    winter = with_span(*months, ["October", "March"])
    assert shown_shape(months[0], winter).ends == ("October", "March")
    assert len(build_scene(months[0], winter).rows) == 180
    assert shown_shape(helix[0], with_span(*helix, [150, 100])).ends == ("100", "150")
    assert shown_shape(helix[0], with_span(*helix, [0, 299])).span is None
    for ends, reason in ((["3", "4"], "holds 2"), (["x", "9"], "give a number"), ([1], "two")):
        with pytest.raises(InputError, match=reason):
            with_span(*helix, ends)


def test_far_ends_do_not_squeeze_the_rest_and_the_picture_says_so():
    numbers = np.arange(800) % 80
    bend = np.column_stack([numbers / 40, np.sin(numbers / 25), 9 * np.exp(-numbers / 1.5)])
    study, view = planted(bend, {"number": numbers})
    scene = build_scene(study, view)
    assert "to 79 are shown" in scene.notice and np.ptp(scene.beads.points[5:, 0]) > 1.2
    assert np.corrcoef(scene.beads.points[:, 0], np.arange(len(scene.beads.points)))[0, 1] > 0.8


def test_repeats_get_no_wire_and_are_named_by_remainder():
    numbers = np.arange(900) % 300
    study, view = planted(np.eye(10)[numbers % 10], {"number": numbers})
    scene = build_scene(study, view)
    assert not scene.meshes and scene.legend.title == "number mod 10"
    assert list(scene.names[0].texts) == [f"{digit}, {digit + 10}, …" for digit in range(10)]


def test_a_sheets_net_stays_near_its_values():
    rng = np.random.default_rng(1)
    corners = np.array([[-1, -1], [-1, 1], [1, -1], [1, 1]])[rng.integers(4, size=1200)]
    pairs = (corners + 0.1 * rng.standard_normal((1200, 2))).round(2)
    columns = {"lat": 40 * pairs[:, 0], "lon": 90 * pairs[:, 1]}
    study, view = planted(pairs, columns, pair="lat,lon")
    shape = shown_shape(study, view)
    net = np.vstack(shape.lines())
    assert np.linalg.norm(net, axis=1).min() > 0.4 * np.linalg.norm(shape.means, axis=1).mean()
    assert np.corrcoef(shape.means[:, 0], shape.places[:, 1])[0, 1] > 0.9


def test_the_box_and_the_legend_can_be_left_out(helix, tmp_path, run):
    foldviz.save(helix[0], saved := tmp_path / "helix.foldviz")
    full, bare = tmp_path / "full.svg", tmp_path / "bare.svg"
    assert run("figure", saved, "-o", full, "--range", 100, 130)[0] == 0
    assert run("figure", saved, "-o", bare, "--no-box", "--no-legend", "--no-caption")[0] == 0
    assert all(word in full.read_text() for word in (">trend<", ">number<", "Only 100 to 130"))
    assert not any(word in bare.read_text() for word in (">trend<", ">number<"))
    foldviz.figure(helix[0], png := tmp_path / "a.png", range=(100, 130), box=False, legend=False)
    assert np.ptp(np.array(Image.open(png).convert("L"))) > 100


def test_a_patch_that_pushes_rows_out_of_the_box_says_so(fold):
    view = view_of(fold)
    assert "outside the box" not in build_scene(fold, view.with_patch(setting=(0.5,))).notice
    assert "Most rows now lie" in build_scene(fold, view.with_patch(setting=(3.0,))).notice


def test_a_flattened_surface_has_no_scale_of_heights(fold):
    scene = build_scene(fold, replace(view_of(fold), relief=0.0))
    assert scene.box.names[1] == "" and "Height" not in scene.notice


def test_a_shape_is_drawn_and_steered_with_no_row_in_view(tmp_path):
    study = foldviz.open("adder")
    view = view_of(study)
    held_out = set(study.rows.split.test.tolist())
    trained_on = next(row for row in range(100) if row not in held_out)
    empty = replace(
        view, filter=Filter(held_out=True, hidden=tuple(range(9)), hidden_by=view.colour)
    )
    unseen = replace(view, selection=(trained_on,), filter=Filter(held_out=True))
    assert not len(build_scene(study, empty).rows)
    for shown in (
        empty,
        empty.with_patch(setting=(3.0,)),
        unseen.with_patch(setting=(3.0,), scope="selected"),
    ):
        assert 0 < build_scene(study, shown).row_opacity <= 1
        foldviz.figure(study, tmp_path / "a.png", view=shown)
