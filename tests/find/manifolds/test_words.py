"""The words for a shape: its periods, its headline, and which variable leads."""

from dataclasses import replace

import numpy as np
import pytest

import foldviz
from foldviz.core.quantities.amounts import Amount
from foldviz.find.manifolds.period_words import in_unit, period_phrase, respelt, spelt_length
from foldviz.find.manifolds.result import most_striking
from foldviz.find.manifolds.sentences import geometry_details, geometry_headline, geometry_meaning
from foldviz.io.rows.readings import read_column
from tests.find.manifolds.test_geometry import circle, geometry, layer_of


@pytest.fixture(scope="module")
def helix():
    values = np.arange(60)
    codes = np.arange(1200) % 60
    return geometry(layer_of(np.column_stack([circle(values / 10), values / 15]), codes), codes)


@pytest.fixture(scope="module")
def adder():
    return foldviz.open("adder")


def unit_of(*cells):
    return read_column("v", np.array(cells, object)).unit


def test_a_helix_names_its_period(helix):
    assert geometry_headline(helix) == "At layer, v winds on a helix of period 10."


@pytest.mark.parametrize(
    ("period", "said"),
    [
        (3.336, "10/3"),
        (100 / 3, "100/3"),
        (3.4, "3.4"),
        (2.5, "2.5"),
        (23.7, "23.7"),
        (560.139, "560"),
        (1024, "1,024"),
        (3.107e7, "31,070,000"),
        (1.5e-5, "0.000015"),
    ],
)
def test_a_plain_period(helix, period, said):
    assert period_phrase(helix, period) == f"period {said}"


def test_a_period_in_its_unit(helix):
    dates = in_unit(helix, unit_of("2024-01-01", "2024-01-02", "2024-03-05"))
    assert [spelt_length(dates, days) for days in (7, 365.1, 0.5)] == [
        "7 days",
        "1 year",
        "12 hours",
    ]
    seconds = in_unit(helix, unit_of("1m 5s", "2s", "1h 35s"))
    assert spelt_length(seconds, 3.107e7) == "360 days"
    assert spelt_length(in_unit(helix, Amount(prefix="$")), 5.001) == "$5"
    assert dates.frame.names == ("cos, period 10 days", "sin, period 10 days", "trend")
    assert "in period 10 days" in " ".join(geometry_details(dates))
    assert respelt(dates, dates.frame.names[0]) == dates.frame.names[0]


def test_a_loop_counts_its_turns_and_says_why_it_looks_scrambled(adder):
    loop = adder.geometry("hidden0", "sum")
    assert geometry_headline(loop) == "At hidden0, sum lies on a loop, with 24 turns for 59 sums."
    assert "146°" in geometry_meaning(loop) and "scrambled" in geometry_meaning(loop)
    assert "period" not in " ".join(geometry_details(loop))
    assert respelt(loop, "cos, period 2.458") == "cos, 24 turns for 59 sums"
    assert period_phrase(adder.geometry("input", "a"), 59) == "1 turn for 59 values"


def test_a_loop_that_winds_twice_is_not_scrambled():
    codes = np.arange(1200) % 60
    loop = geometry(layer_of(circle(np.arange(60) / 30), codes), 6 * codes, cyclic={"v": 360})
    assert geometry_headline(loop).endswith("with 2 turns per cycle of 360.")
    assert "values 180 apart lie close together" in geometry_meaning(loop)


def test_only_a_sheet_that_predicts_new_places_is_like_a_map(helix):
    sheet = replace(helix, kind="sheet", share=1.0)
    assert "as on a map" in geometry_meaning(replace(sheet, unseen=0.9))
    assert "as on a map" not in geometry_meaning(replace(sheet, unseen=0.11))


def test_a_tokens_position_leads_only_if_no_column_shows_plainly(helix):
    position = replace(helix, feature="position")
    column = replace(helix, feature="column", kind="curve", unseen=0.3)
    assert most_striking([position, column]) is column
    assert most_striking([position, replace(column, unseen=0.01)]) is position


def test_a_tie_does_not_lead_a_settled_shape_that_predicts_better(helix):
    loop = replace(helix, kind="loop", unseen=0.82)
    assert most_striking([replace(helix, kind="helix or loop", unseen=0.76), loop]) is loop


def test_a_study_says_a_period_in_its_columns_unit():
    days = np.arange(60)
    codes = np.arange(1200) % 60
    layer = layer_of(np.column_stack([circle(days / 7), days / 15]), codes)
    helix = geometry(layer, (np.datetime64("2024-01-01") + codes.astype("m8[D]")).astype(str))
    assert geometry_headline(helix).endswith("helix of period 7 days.")
    assert helix.frame.names[0] == "cos, period 7 days"
