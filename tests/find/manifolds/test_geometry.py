"""The shape of a variable: each kind, the cases that must get none, and awkward columns."""

import calendar
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import foldviz
from benchmarks.calibration.geometry import SHAPES
from foldviz.core.errors import InputError
from foldviz.ui.cli.main import main

MONTHS = np.array(calendar.month_name[1:])


def layer_of(points, codes, noise=0.2, seed=0):
    rng = np.random.default_rng(seed)
    axes = np.linalg.qr(rng.standard_normal((64, points.shape[1])))[0]
    return points[codes] @ axes.T + noise * rng.standard_normal((len(codes), 64))


def circle(turns):
    return np.column_stack([np.cos(2 * np.pi * turns), np.sin(2 * np.pi * turns)])


def geometry(layer, values, **options):
    return foldviz.from_arrays(layer, {"v": values}, **options).geometry("layer", "v")


@pytest.mark.parametrize("name", SHAPES)
def test_each_planted_shape_gets_its_kind_and_loses_it_when_shuffled(name):
    planted, rng = SHAPES[name], np.random.default_rng(1)
    count = 24 if 24 in planted.counts else planted.counts[-1]
    codes = np.arange(1200) % count
    points = planted.points(np.arange(count) / count, rng)
    layer = layer_of(points / points.var(0).sum() ** 0.5, codes)
    assert geometry(layer, codes).kind == planted.kind
    shuffled = geometry(layer, rng.permutation(count)[codes])
    assert (shuffled.kind, shuffled.share, shuffled.periods) == ("clusters", 0, ())
    assert geometry(layer, rng.permutation(codes)).kind == "not found"


@settings(max_examples=10)
@given(st.sampled_from([0.01, 1, 7.5]), st.integers(-2000, 2000), st.sampled_from([4, 7, 10]))
def test_periods_are_in_the_variables_own_units_with_one_row_a_value(unit, start, period):
    numbers = np.arange(95)
    layer = layer_of(np.column_stack([circle(numbers / period), numbers / 30]), numbers, 0.05)
    found = geometry(layer, start + unit * numbers)
    assert found.kind == "helix" and found.periods == pytest.approx([unit * period], rel=0.01)


@pytest.mark.parametrize(("arc", "kind"), [(1, "loop"), (0.75, "curve")])
def test_closure_is_tested_even_for_months(arc, kind):
    codes = np.arange(480) % 12
    found = geometry(layer_of(circle(arc * np.arange(12) / 12), codes), MONTHS[codes])
    assert (found.kind, found.order) == (kind, tuple(MONTHS))


def test_a_cycle_that_breaks_in_its_middle_is_open_there():
    codes = np.arange(480) % 12
    found = geometry(layer_of(circle(0.7 * ((np.arange(12) - 5) % 12) / 12), codes), MONTHS[codes])
    assert (found.kind, found.order[0], found.order[-1]) == ("curve", "June", "May")


def test_a_path_that_comes_back_the_way_it_went_is_no_loop():
    codes = np.arange(900) % 30
    found = geometry(layer_of(circle(np.abs(np.arange(30) - 14.5) / 40), codes), codes)
    assert found.kind == "curve" and "doubles back" in found.notes[0]


def test_values_that_double_each_time_invent_no_period():
    codes = np.arange(600) % 12
    found = geometry(layer_of(np.arange(12.0)[:, None], codes), 2**codes)
    assert (found.kind, found.periods) == ("line", ())


def test_a_flat_circle_gone_round_many_times_is_no_helix():
    codes = np.arange(1000) % 100
    found = geometry(layer_of(circle(np.arange(100) / 7), codes), codes)
    assert (found.kind, found.periods) == ("loop", (7,))


def test_months_that_only_share_a_season_are_steps_that_it_explains():
    codes = np.arange(480) % 12
    labels = {"month": MONTHS[codes], "season": np.array(list("abcd"))[codes // 3]}
    found = foldviz.from_arrays(layer_of(np.eye(4), codes // 3), labels).geometry("layer", "month")
    assert (found.kind, found.explained_by) == ("steps", ("season",))
    assert "start at January, April, July, October" in found.notes[0]


def test_the_order_of_names_is_found_and_not_invented():
    codes, names = np.arange(900) % 9, np.array(list("cafbidgeh"))
    found = geometry(layer_of(circle(0.6 * np.arange(9) / 9), codes), names[codes])
    assert found.kind == "curve" and "".join(found.order) in ("cafbidgeh", "hegdibfac")
    for seed in range(10):
        scattered = np.random.default_rng(seed).standard_normal((9, 2 + seed))
        assert geometry(layer_of(scattered, codes), names[codes]).order == ()


def test_gaps_and_missing_values_leave_a_helix_a_helix():
    rng, numbers = np.random.default_rng(0), np.arange(150)
    codes = rng.choice(np.setdiff1d(numbers, range(60, 75)), 3000)
    layer = layer_of(np.column_stack([circle(numbers / 10), numbers / 40]), codes)
    found = geometry(layer, np.where(rng.random(3000) < 0.2, np.nan, codes))
    assert (found.kind, found.periods) == ("helix", (10,))


def test_a_continuous_angle_closes():
    angles = np.random.default_rng(0).uniform(0, 360, 3000)
    layer = layer_of(np.hstack([0.4 * circle(angles / 360), circle(angles / 180)]), np.arange(3000))
    for options in ({}, {"cyclic": {"v": 360}}):
        found = geometry(layer, angles, **options)
        assert (found.kind, found.frequencies) == ("loop", (2, 1))


def test_a_pair_is_a_sheet_only_if_both_numbers_show():
    rng = np.random.default_rng(0)
    places = rng.uniform(-1, 1, (200, 2))
    labels = {"lat": places[:, 0], "lon": places[:, 1], "other": rng.random(200)}
    study = foldviz.from_arrays(layer_of(places, np.arange(200)), labels)
    assert study.geometry("layer", "lat,lon").kind == "sheet"
    assert study.geometry("layer", "lat,other").notes == ("Only lat shows by itself.",)


def test_a_shape_that_only_the_template_makes_goes_with_it():
    rng = np.random.default_rng(0)
    numbers = rng.integers(30, size=3000)
    template = (numbers / 30 + rng.normal(0, 0.3, 3000) > 0.5).astype(int)
    labels = {"v": numbers, "template": template, "copy": numbers}
    study = foldviz.from_arrays(layer_of(3 * np.eye(2), template), labels)
    own = study.geometry("layer", "v")
    assert (own.kind, own.explained_by) == ("not found", ("template",))
    assert study.geometry("layer", "v", without="nothing").kind == "line"
    assert study.geometry("layer", "v", without="template").kind == "not found"
    with pytest.raises(InputError, match="cannot be taken out"):
        study.geometry("layer", "v", without="copy")


def test_templates_that_every_value_shares_do_not_inflate_the_share():
    rng, codes = np.random.default_rng(0), np.arange(180) % 60
    points = np.hstack([circle(np.arange(60) / 60), rng.standard_normal((60, 40)) / 40**0.5])
    layer = layer_of(points, codes, 0.01) + rng.standard_normal((3, 64))[np.arange(180) // 60]
    assert 0.4 < geometry(layer, codes).share < 0.6


def test_a_constant_column_two_values_and_a_constant_layer_each_say_why():
    codes = np.arange(200) % 10
    layer = layer_of(np.eye(2), codes % 2)
    with pytest.raises(InputError, match="one value"):
        geometry(layer, np.ones(200))
    two = geometry(layer, codes % 2)
    assert two.kind == "clusters" and "only 2 values" in two.notes[0]
    assert geometry(np.ones((200, 8)), codes).notes == ("Every value has the same mean.",)


def test_the_adder_counts_on_circles_from_every_interface(tmp_path, capsys):
    study = foldviz.open("adder")
    found = study.geometry("hidden0", "sum")
    assert found.kind == "loop" and len(found.frequencies) >= 3
    assert {study.geometry("input", name).kind for name in "ab"} == {"loop"}
    assert study.geometry("input", "sum").kind == "not found"
    foldviz.save(study, tmp_path / "a.foldviz")
    assert foldviz.open(tmp_path / "a.foldviz").geometry("hidden0", "sum") == found
    main(["geometry", "adder", "--layer", "hidden0", "--feature", "sum", "--json"])
    (listed,) = json.loads(capsys.readouterr().out)["geometry"]
    assert listed["frequencies"] == list(found.frequencies)
    foldviz.report(study, tmp_path / "a.html")
    assert "sum lies on a loop" in (tmp_path / "a.html").read_text(encoding="utf-8")
