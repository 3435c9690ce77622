"""What the bars and the small chart say of a patch or a steer."""

import numpy as np
import pytest

import foldviz
from foldviz.figures.steering_charts import steering_chart
from foldviz.scene.readout import readout
from foldviz.view import FEATURE, GEOMETRY, SELECTED, Axes, Patch, View


@pytest.fixture(scope="module")
def adder():
    return foldviz.open("adder")


def steer_of_a(**patch):
    return View("input", axes=Axes(GEOMETRY, ("a",)), patch=Patch(**patch), selection=(100,))


def test_rows_with_answers_of_their_own_are_listed_one_by_one(adder):
    bars = readout(adder, steer_of_a(kind="by", setting=(5,))).bars
    assert len(bars) > 4
    for bar in bars:
        _, row, before, _, after = bar.name.replace(":", "").split()
        assert int(before) == adder.rows.column("sum")[int(row)]
        assert int(after) == (int(before) + 5) % 59 and bar.before < 0.1 < 0.5 < bar.after


def test_one_row_says_its_answer_before_and_after(adder):
    total = int(adder.rows.column("sum")[100])
    said = readout(adder, steer_of_a(kind="by", setting=(5,), scope=SELECTED))
    assert said.change == f"Answer: {total} → {(total + 5) % 59}"


def test_the_chart_gives_each_row_its_answer_against_tau(adder):
    table = steering_chart(adder, steer_of_a(setting=(3,))).table
    sums = (table["tau"] + adder.rows.column("b")[table["row"]]) % 59
    assert len(set(table["row"])) == 3 and np.mean(np.array(table["answer"], int) == sums) > 0.9


@pytest.mark.parametrize(("tau", "is_outside"), [(1.0, False), (3.0, True)])
def test_a_patch_says_what_else_it_flips_and_when_it_leaves_the_data(tau, is_outside):
    view = View("hidden2", "country", Axes(FEATURE), patch=Patch(setting=(tau,)))
    said = readout(foldviz.open("fold"), view)
    assert "also flips person" in said.heading and said.change.startswith("Says country: 50% → ")
    assert ("outside the data" in said.heading) == is_outside


def test_the_probe_of_a_number_is_shown_in_that_number_s_unit(tmp_path):
    words = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
    rows = [
        f"{opening} {word} {thing},{count},{int(thing == 'cats')}"
        for count, word in enumerate(words, 1)
        for opening in ("I saw", "We fed", "They have", "She drew", "He lost")
        for thing in ("cats", "dogs", "hens", "goats")
    ]
    (tmp_path / "rows.csv").write_text("\n".join(["text,count,is_cat", *rows]))
    model = "hf:sentence-transformers/all-MiniLM-L6-v2"
    options = {"features": ["count", "is_cat"], "numeric": ["count"]}
    study = foldviz.open(model, data=tmp_path / "rows.csv", **options)
    view = View(study.layers[-1], "count", patch=Patch(scope=SELECTED), selection=(170,))
    said = readout(study, view)
    assert said.columns == ("output", "says")
    assert float(said.bars[0].figures[0]) == pytest.approx(9, abs=1.5)
