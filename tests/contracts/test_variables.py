"""What every kind of variable must do."""

from dataclasses import replace

import numpy as np
import pytest
import torch

import foldviz
from foldviz.core.variables.variable import Variable
from tests.contracts.kinds import descendants

COUNT = 720
_DRAWS = np.random.default_rng(0)
TABLE = {
    "flag": _DRAWS.choice(["no", "yes"], COUNT),
    "animal": _DRAWS.choice(["cat", "dog", "fish"], COUNT),
    "stars": _DRAWS.integers(1, 7, COUNT),
    "month": _DRAWS.choice(["Jan", "Mar", "May", "Jul", "Aug", "Sep", "Nov"], COUNT),
    "hour": _DRAWS.integers(24, size=COUNT),
    "price": [f"${amount:.2f}" for amount in _DRAWS.uniform(1, 90, COUNT)],
    "north": _DRAWS.uniform(-60, 60, COUNT),
    "east": _DRAWS.uniform(0, 170, COUNT),
}
ROLES = dict(cyclic={"hour": 24}, pair=("north", "east"))
NAMES = [*list(TABLE)[:6], "north,east"]


@pytest.fixture(scope="module")
def rows():
    return foldviz.from_arrays(_DRAWS.standard_normal((COUNT, 2)), TABLE, **ROLES).rows


def test_every_kind_is_here(rows):
    kinds = {getattr(kind, "kind", None) for kind in descendants(Variable)} - {None}
    assert kinds == {rows.variable(name).kind for name in NAMES}


@pytest.mark.parametrize("name", NAMES)
def test_it_encodes_spells_and_colours_each_row_whatever_their_order(rows, name):
    variable = rows.variable(name)
    encoded = variable.encoding(variable.values)
    assert encoded.ndim == 2 and len(encoded) == COUNT and np.isfinite(encoded).all()
    turned = replace(variable, values=variable.values[::-1])
    assert turned.encoding(turned.values)[::-1] == pytest.approx(encoded)
    assert len({variable.spelt(value) for value in variable.values[:50]}) > 1
    colours = variable.colouring(np.arange(COUNT)).colours
    assert len(colours) == COUNT and len(np.unique(colours, axis=0)) > 1
    assert all(len(feature.targets) == COUNT for feature in variable.features())


@pytest.mark.parametrize("name", NAMES)
def test_a_row_is_steered_to_a_value_as_it_is_spelt(rows, name, tmp_path):
    variable = rows.variable(name)
    encoded = variable.encoding(variable.values).astype(np.float32)
    noise = np.random.default_rng(1).standard_normal((COUNT, encoded.shape[1] + 2), np.float32)
    x = np.pad(encoded, ((0, 0), (0, 2))) + 0.01 * noise
    model = torch.nn.Sequential(torch.nn.Identity(), torch.nn.Identity())
    study = foldviz.from_module(model, torch.tensor(x), TABLE, layers=["0"], **ROLES)

    middling = np.abs(encoded).max(1).argmin()
    start = np.linalg.norm(encoded - encoded[middling], axis=1).argmax()
    target = variable.spelt(variable.values[middling])
    moved = study.steer("0", name, to=target, rows=[start]).patched.after[0]
    assert np.linalg.norm(moved - x[middling]) < 0.2 * np.linalg.norm(x[start] - x[middling])

    foldviz.save(study, tmp_path / "a.foldviz")
    again = foldviz.open(tmp_path / "a.foldviz").rows.variable(name)
    assert again.kind == variable.kind and np.array_equal(again.values, variable.values)
