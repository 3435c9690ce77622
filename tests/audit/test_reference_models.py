"""The essay's classifier and five heads trained elsewhere, told nothing about what to expect."""

import numpy as np
import pytest
import torch

import foldviz

CELL = ("hidden2", "country")


@pytest.fixture(scope="module")
def puzzle(shared):
    return foldviz.open(shared / "puzzle")


def test_the_one_hidden_cell(puzzle):
    (cell,) = puzzle.audit().hidden
    assert (cell.layer, cell.feature, cell.verdict, str(cell.shape)) == (*CELL, "hidden", "fold")
    assert cell.linear_auc == pytest.approx(0.49, abs=0.02) and cell.nonlinear_auc >= 0.98
    assert puzzle.diagnose(*CELL).side[0] == "food"


def test_the_evidence_matches_the_reference_values(puzzle):
    evidence = puzzle.evidence(*CELL)
    expected = {
        "LDA": 0.516,
        "RBF SVM": 0.992,
        "squared activations": 0.935,
        "norm": 0.459,
        "radial": 0.82,
    }
    assert {name: evidence.ladder[name].value for name in expected} == pytest.approx(
        expected, abs=0.02
    )
    assert evidence.centroid_distance == pytest.approx(0.0134, abs=0.001)
    assert evidence.raw.eigenvalues[:3] == pytest.approx([1.243, 0.189, 0.084], abs=0.005)
    assert evidence.raw.variance_ratio == pytest.approx(4.2, abs=0.2)
    assert (evidence.raw.magnitude_auc, evidence.whitened.magnitude_auc) == pytest.approx(
        (0.77, 0.97), abs=0.02
    )
    assert (evidence.gated_by[0], puzzle.complexity(*CELL).fewest_units) == ("food", 2)


def test_the_patch_and_the_opposing_units(puzzle):
    low, middle, high = puzzle.patch(*CELL, tau=[-2, 0, 2]).positive_share["country"]
    assert middle >= 0.9 and max(low, high) <= 0.02
    circuit = puzzle.circuit(*CELL)
    groups = sorted(map(set, (circuit.plus_units, circuit.minus_units)), key=min)
    assert groups[0] >= {0, 15, 56, 60} and groups[1] >= {5, 9, 11, 61}


@pytest.mark.parametrize("disguised", [False, True])
@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("ring", "ring, harmonic 4"),
        ("superposition", "ring, harmonic 6"),
        ("link", "link, linking number 3"),
        ("unlinked", "link, linking number 0"),
        ("masked", "masked"),
    ],
)
def test_trained_heads_are_named(shared, tmp_path, name, shape, disguised):
    path = shared / "trained" / f"{name}.pt"
    if disguised:  # the same function, with hidden2 shuffled and rescaled among 512 units
        weights = list(torch.load(path).values())
        rng = np.random.default_rng(0)
        wide = torch.tensor(rng.standard_normal((448, 64)), dtype=torch.float32) * weights[4].std()
        order = rng.permutation(512)
        scale = torch.tensor(rng.uniform(0.2, 5, 512), dtype=torch.float32)
        weights[4] = (
            torch.cat([weights[4], 0.2 * wide[:, :1] * weights[4][-1:].expand(448, -1)])[order]
            * scale[:, None]
        )
        weights[5] = torch.cat([weights[5], wide[:, 1]])[order] * scale
        weights[6] = torch.cat([weights[6], torch.zeros(64, 448)], 1)[:, order] / scale
        path = tmp_path / "head.pt"
        torch.save(
            {
                f"{at // 2}.{'bias' if at % 2 else 'weight'}": part
                for at, part in enumerate(weights)
            },
            path,
        )
    assert str(foldviz.open(path, data=shared / "puzzle").audit(*CELL).cells[0].shape) == shape
