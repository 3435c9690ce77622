import numpy as np
import pytest

import foldviz
from foldviz.core.errors import InputError
from foldviz.io.rows.meanings import cyclic_variable
from foldviz.io.rows.readings import read_column

TABLE = {
    "flag": ["no", "yes"] * 30,
    "animal": ["cat", "dog", "fish"] * 20,
    "stars": [1, 2, 3, 4, 5] * 12,
    "month": ["Mar", "Jan", "Dec", "Feb"] * 15,
    "hour": np.arange(60) % 24,
    "north": np.linspace(-60, 60, 60),
    "east": np.linspace(0, 300, 60) % 170,
}


@pytest.fixture(scope="module")
def rows():
    layer = np.random.default_rng(0).standard_normal((60, 3))
    return foldviz.from_arrays(layer, TABLE, cyclic={"hour": 24}, pair=("north", "east")).rows


@pytest.mark.parametrize(
    ("name", "kind", "width", "first"),
    [
        ("flag", "binary", 1, "no flag"),
        ("animal", "categorical", 3, "cat"),
        ("stars", "ordered", 5, "1"),
        ("month", "cyclic", 2, "Mar"),
        ("hour", "cyclic", 2, "0"),
        ("north", "numeric", 1, "-60"),
        ("north,east", "pair", 2, "-60, 0"),
    ],
)
def test_each_kind_encodes_spells_and_colours_itself(rows, name, kind, width, first):
    found = rows.variable(name)
    assert (found.kind, found.spelt(found.values[0])) == (kind, first)
    assert found.encoding(found.values).shape == (60, width)
    assert len(np.unique(found.colouring(np.arange(60)).colours, axis=0)) > 1


def test_a_cycle_ends_beside_its_start(rows):
    hour, month = rows.variable("hour"), rows.variable("month")
    assert month.levels == ("Jan", "Feb", "Mar", "Dec") and month.period == 12
    midnight, noon, late = hour.colouring(np.array([0, 12, 23])).colours.astype(int)
    assert np.abs(midnight - late).sum() < np.abs(midnight - noon).sum() / 3
    assert {"cos hour", "sin hour"} < {feature.name for feature in rows.features}


@pytest.mark.parametrize(
    ("values", "period"),
    [
        (np.arange(59), 59),
        (np.arange(0, 361, 10), 360),
        (np.random.default_rng(0).random(500) * 6.283, 2 * np.pi),
    ],
)
def test_an_evident_period(values, period):
    assert cyclic_variable("a", read_column("a", values * 1.0), None).period == pytest.approx(
        period
    )


@pytest.mark.parametrize(
    ("roles", "said"),
    [
        (dict(cyclic="east"), "period of east is unclear"),
        (dict(cyclic="hour=x"), "positive number"),
        (dict(pair="north"), "two columns"),
        (dict(pair="north,animal"), "animal"),
    ],
)
def test_a_role_that_does_not_fit_is_refused(roles, said):
    with pytest.raises(InputError, match=said):
        foldviz.from_arrays(np.eye(60), TABLE, **roles)
