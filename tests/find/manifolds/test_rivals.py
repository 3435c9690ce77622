"""A name must beat its nearest rival, among all the table's cells, and as the variable's own."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import foldviz
from benchmarks.calibration.geometry import SHAPES
from foldviz.find.manifolds.names import tie_of, tied_in
from foldviz.find.manifolds.sentences import geometry_headline
from foldviz.questions.geometry import geometry_finding
from foldviz.ui.cli.main import main
from tests.find.manifolds.test_geometry import MONTHS, circle, geometry, layer_of


def standard(values):
    return (values - values.mean()) / values.std()


def test_the_parts_have_their_planted_shares_within_their_intervals():
    numbers, rng = np.arange(100), np.random.default_rng(0)
    offsets = rng.standard_normal((100, 50)) * (0.2 / 50) ** 0.5
    points = np.column_stack(
        [0.5**0.5 * standard(numbers), 0.3**0.5 * circle(numbers / 10), offsets]
    )
    codes = np.arange(1000) % 100
    found = geometry(layer_of(points, codes), codes)
    assert (found.kind, list(found.parts)) == ("helix", ["trend", "period 10", "offsets"])
    for part, planted in zip(found.parts.values(), (0.5, 0.3, 0.2), strict=True):
        assert part.low - 0.01 < planted < part.high + 0.01 and part.high - part.low < 0.1


def test_three_remainders_cannot_tell_a_circle_from_a_table():
    codes = np.arange(900) % 45
    points = np.column_stack([2 * standard(np.arange(45)), circle(np.arange(45) / 3)])
    study = foldviz.from_arrays(layer_of(points, codes), {"v": codes})
    found = study.geometry("layer", "v")
    assert found.kind == "curve or helix"
    assert "It is a tie" in " ".join(geometry_finding(study, found))


@given(st.lists(st.sampled_from(["line", "curve", "loop", "steps", "spiral"]), min_size=1))
def test_a_tie_has_one_spelling(kinds):
    assert tie_of(*kinds) == tie_of(*reversed(kinds))
    assert set(tied_in(tie_of(*kinds))) == set(kinds)


def test_a_table_of_noise_shows_nothing_though_a_cell_of_it_would_alone():
    rng = np.random.default_rng(0)
    labels = {f"v{at}": rng.integers(24, size=400) for at in range(8)}
    study = foldviz.from_arrays(
        {f"block{at}": rng.standard_normal((400, 16)) for at in range(25)}, labels, features="v0"
    )
    found = [study.geometry(layer, name) for layer in study.layers for name in list(labels)[1:]]
    assert {one.kind for one in found} == {"not found"}
    assert min(one.p for one in found) < 0.01


def test_seven_values_keep_their_order_in_many_layers_that_are_alike():
    rng, codes = np.random.default_rng(0), np.arange(140) % 7
    points = np.hstack([circle(np.arange(7) / 7), 0.25 * rng.standard_normal((7, 20))])
    layers = {f"block{at}": layer_of(points, codes, 0.05, at) for at in range(30)}
    assert "loop" in foldviz.from_arrays(layers, {"v": codes}).geometry("block3", "v").kind


@settings(max_examples=10)
@given(st.integers(0, 10**6), st.sampled_from([3.0, 100.0]))
def test_a_loud_direction_hides_no_loop(seed, loudness):
    rng, codes = np.random.default_rng(seed), np.arange(240) % 12
    layer = layer_of(circle(np.arange(12) / 12), codes, 0.1, seed)
    layer += loudness * np.outer(rng.standard_normal(240), rng.standard_normal(64) / 8)
    assert geometry(layer, MONTHS[codes]).kind == "loop"


def test_a_short_period_survives_thousands_of_values():
    numbers = np.arange(3000)
    layer = layer_of(np.column_stack([circle(numbers / 10), standard(numbers)]), numbers, 0.05)
    found = geometry(layer, numbers)
    assert (found.kind, found.periods) == ("helix", (10,))


def test_a_line_survives_many_zeros():
    rng = np.random.default_rng(0)
    values = (rng.random(600) > 0.6) * rng.exponential(10, 600)
    assert geometry(layer_of(standard(values)[:, None], np.arange(600)), values).kind == "line"


@pytest.mark.parametrize("is_whole", [True, False])
def test_a_sum_neither_takes_a_terms_line_nor_lends_it_one(is_whole):
    a, b = np.random.default_rng(0).uniform(0, 40, (2, 2000)).round(0 if is_whole else 6)
    layer = layer_of(standard(b)[:, None], np.arange(2000))
    study = foldviz.from_arrays(layer, {"a": a, "b": b, "sum": a + b, "log": np.log1p(b)})
    kinds = [study.geometry("layer", name).kind for name in ("a", "b", "sum")]
    assert kinds == ["not found", "line", "line"]
    assert "cannot be told apart" in study.geometry("layer", "sum").notes[-1]


def test_a_loop_that_turns_between_templates_is_said_to():
    codes, template = np.arange(288) % 12, np.arange(288) // 12 % 2
    layer = layer_of(circle(codes / 12 + template / 2), np.arange(288), 0.1)
    labels = {"month": MONTHS[codes], "template": np.array(["a", "b"])[template]}
    found = foldviz.from_arrays(layer, labels).geometry("layer", "month")
    assert geometry_headline(found) == "At layer, month has a shape that differs with template."
    assert "it forms a loop" in found.notes[0]


def test_a_selection_is_not_taken_out():
    codes = np.arange(480) % 12
    layer = layer_of(circle(np.arange(12) / 12), codes)
    study = foldviz.from_arrays(layer, {"v": codes})
    marked = study.with_feature("picked", np.flatnonzero(layer[:, 0] > 0))
    assert marked.geometry("layer", "v").fitted_with == ()


def test_repeats_are_listed_saved_and_drawn(tmp_path, capsys):
    codes = np.arange(800) % 80
    layer = layer_of(np.random.default_rng(0).standard_normal((10, 30)), codes % 10)
    foldviz.save(foldviz.from_arrays(layer, {"v": codes}), tmp_path / "a.foldviz")
    main(["geometry", str(tmp_path / "a.foldviz"), "--json"])
    (listed,) = json.loads(capsys.readouterr().out)["geometry"]
    assert (listed["kind"], listed["periods"], listed["repeats_every"]) == ("repeats", [10], 10)
    assert listed["parts"]["period 5"]["low"] > 0.1
    foldviz.report(foldviz.open(tmp_path / "a.foldviz"), tmp_path / "a.html")
    assert "v repeats, as in a lookup table" in (tmp_path / "a.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("seed", range(3))
def test_books_that_span_a_few_years_give_the_years_no_order_but_hide_none(seed):
    rng, books = np.random.default_rng(seed), np.arange(1200) % 60
    years = 1900 + books + rng.integers(-1, 2, 1200)
    layer = layer_of(rng.standard_normal((60, 40)) / 6, books)
    labels = {"year": years, "book": [f"book {book}" for book in books]}
    assert not foldviz.from_arrays(layer, labels).geometry("layer", "year").has_order
    layer[:, 0] += standard(years)
    assert foldviz.from_arrays(layer, labels).geometry("layer", "year").kind == "line"


def test_offsets_that_shrink_along_the_values_are_no_order():
    codes = np.arange(1000) % 50
    for seed in range(10):
        points = np.random.default_rng(seed).standard_normal((50, 30)) / np.arange(2, 52)[:, None]
        assert geometry(layer_of(3 * points, codes, 0.05), codes).kind == "clusters"


@settings(max_examples=60)
@given(
    st.integers(0, 10**6),
    st.sampled_from(list(SHAPES)),
    st.sampled_from([1, 2, 9]),
    st.sampled_from([1, 3, 40]),
    st.sampled_from([0, 0.02, 1]),
)
def test_any_table_gets_a_finding_whose_shares_are_shares(seed, name, repeats, width, noise):
    rng = np.random.default_rng(seed)
    count = rng.choice(SHAPES[name].counts)
    points = SHAPES[name].points(np.arange(count) / count, rng)
    codes = np.tile(np.arange(count), max(repeats, 2 if count < 24 else 1))
    layer = points[codes] @ rng.standard_normal((points.shape[1], width))
    layer += noise * rng.standard_normal(layer.shape)
    labels = {"v": codes, "near": codes + rng.integers(5, size=len(codes)), "odd": codes % 2}
    options = {"cyclic": {"v": count}} if seed % 3 == 0 else {}
    study = foldviz.from_arrays(layer, labels, features="odd", **options)
    found = study.geometry("layer", "v")
    assert "nan" not in " ".join(geometry_finding(study, found))
    assert all(0 <= one.low <= one.value <= one.high <= 1 for one in found.parts.values())
    assert 0 <= found.share <= 1 + 1e-9


def test_a_shape_saved_with_other_pools_of_values_is_still_drawn(tmp_path, monkeypatch):
    values = np.random.default_rng(0).uniform(0, 40, 1500)
    layer = layer_of(np.column_stack([values / 10, circle(values / 8)]), np.arange(1500))
    with monkeypatch.context() as earlier:
        earlier.setattr("foldviz.find.manifolds.pooling._POOLED_VALUES", 200)
        study = foldviz.from_arrays(layer, {"v": values})
        assert len(study.geometry("layer", "v").places) == 200
        foldviz.save(study, tmp_path / "a.foldviz")
    for kind in ("planes", "distances"):
        path = tmp_path / f"{kind}.svg"
        foldviz.figure(foldviz.open(tmp_path / "a.foldviz"), path, kind, "layer", "v")
        assert path.stat().st_size


@pytest.mark.parametrize("period", [4, 6, 10, 12])
@pytest.mark.parametrize("seed", range(5))
def test_a_table_repeats_after_its_whole_length_and_not_after_a_part(period, seed):
    rng = np.random.default_rng(seed)
    numbers = np.arange(900) % 300
    layer = rng.standard_normal((period, 48))[numbers % period] + rng.normal(0, 0.5, (900, 48))
    study = foldviz.from_arrays({"layer": layer.astype(np.float32)}, {"number": numbers})
    assert study.geometry("layer", "number").repeats_every == period
