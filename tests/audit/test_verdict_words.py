"""The verdicts that lie between a plain yes and a plain no, each on a case that deserves it."""

import numpy as np
import pytest
import torch

import foldviz
from tests.planting import cell_of

COUNT = 6000


@pytest.fixture
def rng():
    return np.random.default_rng(0)


class Reading(torch.nn.Module):
    """A layer, and outputs that are any function of it and of inputs that go round it."""

    def __init__(self, answer, width):
        super().__init__()
        self.layer = torch.nn.Identity()
        self.answer = answer
        self.width = width

    def forward(self, x):
        return self.answer(self.layer(x[:, : self.width]), x[:, self.width :])


def study_of(answer, layer, bypass, values):
    x = torch.tensor(np.column_stack([layer, bypass])).float()
    return foldviz.from_module(Reading(answer, layer.shape[1]), x, {"y": values}, layers=["layer"])


def test_a_faint_linear_signal_is_weak(rng):
    labels = rng.integers(2, size=COUNT)
    layer = rng.standard_normal((COUNT, 4))
    layer[:, 0] += 0.5 * labels
    assert cell_of(layer, labels).verdict == "weak"


def test_a_lopsided_fold_is_partly_hidden(rng):
    labels = rng.integers(2, size=COUNT)
    layer = rng.standard_normal((COUNT, 4))
    layer[:, 0] = 0.2 * layer[:, 0] + 2 * labels * rng.choice([-1, 1], COUNT, p=[0.22, 0.78])
    assert cell_of(layer, labels).verdict == "partly hidden"


@pytest.mark.parametrize(
    ("weight", "verdict"), [(0, "not reached"), (0.14, "unclear"), (1, "used")]
)
def test_a_bit_that_the_output_also_gets_another_way(rng, weight, verdict):
    labels = rng.integers(2, size=COUNT)
    layer = 0.1 * rng.standard_normal((COUNT, 4))
    layer[:, 0] += labels

    def answer(seen, bypass):
        return weight * seen[:, :1] + (1 - weight) * bypass

    assert study_of(answer, layer, labels, labels).use("layer", "y").verdict == verdict


def test_a_line_that_is_read_on_a_third_of_the_rows_is_partly_used(rng):
    values = rng.integers(20, size=COUNT)
    is_read = rng.random(COUNT) < 1 / 3
    layer = 0.1 * rng.standard_normal((COUNT, 4))
    layer[:, 0] += values

    def answer(seen, bypass):
        return torch.where(bypass[:, 1:] > 0, seen[:, :1], bypass[:, :1])

    study = study_of(answer, layer, np.column_stack([values, is_read]), values)
    assert study.shape_use("layer", "y").verdict == "partly used"


def test_a_circle_with_a_small_gap_passes_through_doubt_on_its_way_to_open(rng):
    values = np.arange(480) % 12
    noise = 0.3 * rng.standard_normal((480, 16))
    kinds = []
    for share in np.linspace(1, 0.8, 21):
        angle = 2 * np.pi * share * values / 12
        layer = noise + np.pad(np.column_stack([np.cos(angle), np.sin(angle)]), ((0, 0), (0, 14)))
        kinds.append(foldviz.from_arrays(layer, {"y": values}).geometry("layer", "y").kind)
    assert list(dict.fromkeys(kinds)) == ["loop", "curve or loop", "curve"]


@pytest.mark.parametrize(("unit", "verdict"), [(0, "used"), (1, "confounded")])
def test_a_steered_bit_is_told_from_its_correlate_in_a_narrow_layer(rng, unit, verdict):
    labels = rng.integers(2, size=1500)
    layer = 0.15 * rng.standard_normal((1500, 8))
    layer[:, 0] += labels
    layer[:, 1] += np.where(rng.random(1500) < 0.9, labels, 1 - labels)
    study = study_of(lambda seen, _: 5 * seen[:, [unit]] - 2.5, layer, labels, labels)
    assert study.shape_use("layer", "y").verdict == verdict
