"""Results as data frames and as HTML, a shape's vectors, and figures to edit."""

import gc
import io
import pickle
import sys
import weakref

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image

import foldviz
from foldviz.core.values import plain

MONTHS = "January February March April May June July August September October November December"
MARKUP = "<b>$x_$</b>"


@pytest.fixture(scope="module")
def months():
    random = np.random.default_rng(0)
    month = np.arange(360) % 12
    angle = 2 * np.pi * month / 12
    circle = np.column_stack([np.cos(angle), np.sin(angle)]) @ random.normal(size=(2, 8))
    layers = {name: 5 + circle + 0.1 * random.normal(size=(360, 8)) for name in ("a", "b")}
    labels = {"month": np.take(MONTHS.split(), month), MARKUP: random.integers(2, size=360)}
    return foldviz.from_arrays(layers, labels, text=[MARKUP + str(row) for row in range(360)])


@pytest.fixture(scope="module")
def cell(fold):
    hidden = fold.audit().most_striking
    return hidden.layer, hidden.feature


QUESTIONS = {
    "audit": lambda study, cell: study.audit(),
    "cell": lambda study, cell: study.audit().cell(*cell),
    "accuracies": lambda study, cell: study.accuracies,
    "compare": lambda study, cell: study.compare(study),
    "neighbours": lambda study, cell: study.neighbours(cell[0], 3),
    "inspect a row": lambda study, cell: study.inspect(cell[0], 3),
    "inspect rows": lambda study, cell: study.inspect(
        cell[0], np.flatnonzero(study.rows.feature(cell[1]).values)
    ),
    "steer": lambda study, cell: study.steer(*cell, to=1),
    **{
        name: lambda study, cell, name=name: getattr(study, name)(*cell)
        for name in [
            "diagnose",
            "evidence",
            "complexity",
            "cross_validate",
            "patch",
            "use",
            "shape_use",
            "circuit",
            "geometry",
        ]
    },
}


@pytest.mark.parametrize("question", QUESTIONS)
def test_a_result_is_a_table_and_shows_itself_without_measuring(fold, cell, question):
    result = QUESTIONS[question](fold, cell)
    measured = set(fold.store.measurements)
    frame = result.to_frame()
    html = result._repr_html_()
    assert len(frame) and "<p" in html and ("<img" in html or "<table" in html)
    assert set(fold.store.measurements) == measured
    assert pickle.loads(pickle.dumps(result)).to_frame().equals(frame)


def test_tuples_and_dicts_still_are(fold, cell):
    rows, distances = fold.neighbours(cell[0], 3, 5)
    assert len(rows) == len(distances) == 5
    assert fold.accuracies == dict(fold.accuracies) == plain(fold.accuracies)
    assert isinstance(fold.compare(fold), tuple)


def test_the_users_text_stays_text(months):
    for shown in (months, months.inspect("a", 0), months.audit("a", MARKUP).cells[0]):
        html = shown._repr_html_()
        assert "&lt;b&gt;$x_$" in html and "<b>" not in html
    assert "<b>" not in months.audit("a", MARKUP)._repr_html_()


def test_a_study_shows_itself_without_measuring():
    study = foldviz.from_arrays(np.random.default_rng(0).normal(size=(50, 4)))
    assert "50 rows" in study._repr_html_()
    assert not study.store.measurements
    assert study.audit().to_frame().empty


def test_without_pandas_one_line_says_what_to_install(months, monkeypatch):
    shape = months.geometry("a", "month")
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(foldviz.InputError, match=r'^[^\n]*pip install "?pandas"?$'):
        shape.to_frame()
    assert "<img" in shape._repr_html_()


def test_geometry_gives_every_layer_and_variable(months):
    shapes = months.geometry()
    assert shapes == (months.geometry("a", "month"), months.geometry("b", "month"))
    assert shapes == months.geometry(feature="month")
    assert months.geometry("b") == shapes[1:]
    assert shapes.to_frame()["kind"].tolist() == ["loop", "loop"]
    assert "<table" in shapes._repr_html_()
    assert "<img" in months.class_ring("a", "month")._repr_html_()


def test_a_shape_gives_vectors_of_the_layer(months):
    shape = months.geometry("a", "month")
    column = months.rows.columns["month"]
    means = [months.activations("a")[column == name].mean(0) for name in shape.names]
    np.testing.assert_allclose(shape.means, means, atol=0.05)
    np.testing.assert_allclose(shape.at(shape.names), means, atol=0.15)
    placed = (shape.means - shape.centre) @ shape.directions.T
    np.testing.assert_allclose(placed, shape.points, atol=0.05)
    assert shape.to_frame()["month"].tolist() == list(shape.names)


@pytest.mark.parametrize("kind", ["geometry", "strength", "grid"])
def test_a_figure_without_a_path_saves_as_the_export_does(months, kind, tmp_path):
    asked = dict(kind=kind, layer="a", feature="month", dark=True, dpi=60)
    assert foldviz.figure(months, tmp_path / "export.png", **asked) is None
    figure = foldviz.figure(months, **asked)
    assert isinstance(figure, Figure)
    with matplotlib.rc_context({"font.size": 30, "savefig.bbox": "tight"}):
        shown, _ = figure._repr_mimebundle_()
    exported = np.array(Image.open(tmp_path / "export.png"))
    assert np.array_equal(Image.open(io.BytesIO(shown["image/png"])), exported)
    figure.axes[0].set_title("My own title")
    figure.savefig(tmp_path / "edited.svg")
    assert ">My own title</text>" in (tmp_path / "edited.svg").read_text(encoding="utf-8")


def test_a_result_does_not_keep_its_study_alive():
    x = np.random.default_rng(0).normal(size=(200, 4))
    study = foldviz.from_arrays({"a": x}, {"sign": x[:, 0] > 0, "other": x[:, 1] > 0})
    results = [
        study.audit(),
        study.link("a", "sign"),
        study.transfer("a", "sign", "other"),
        study.evidence("a", "sign"),
    ]
    reference = weakref.ref(study)
    del study
    gc.collect()
    assert reference() is None
    assert all("<p" in result._repr_html_() for result in results)
    assert len(results[2].to_frame()) == 4


def test_a_loop_that_winds_many_times_has_its_picture():
    study = foldviz.open("adder")
    shape = study.geometry("hidden0", "a")
    measured = set(study.store.measurements)
    assert "<img" in shape._repr_html_()
    assert set(study.store.measurements) == measured
