import numpy as np
import pytest

import foldviz
from tests.planting import cell_of, planted, study_of


@pytest.mark.parametrize(
    ("name", "turns", "width", "shape"),
    [
        ("fold", 0, 64, "fold"),
        ("xor", 0, 64, "xor"),
        ("shell", 0, 64, "shell"),
        ("ring", 3, 64, "ring, harmonic 3"),
        ("ring", 6, 64, "ring, harmonic 6"),
        ("link", 1, 64, "link, linking number 1"),
        ("link", 3, 64, "link, linking number 3"),
        ("stripes", 0, 64, "unnamed"),
        ("spiral", 0, 16, "unnamed"),
        ("vee", 0, 32, "fold"),
        ("parity", 3, 32, "clusters"),
        ("parity", 4, 16, "clusters"),
        ("xor", 0, 256, "xor"),
        ("shell", 0, 256, "shell"),
        ("fold", 0, 768, "fold"),
        ("linear", 0, 64, "None"),
        ("noise", 0, 64, "None"),
    ],
)
def test_planted_shapes_are_named_from_activations_alone(name, turns, width, shape):
    assert str(cell_of(*planted(name, 7, width, turns=turns)).shape) == shape


def test_a_ring_in_a_wide_layer_has_one_verdict():
    study = study_of(*planted("ring", 7, 112))
    assert study.audit().cells[0] == study.diagnose("layer", "y").cell
    assert str(study.diagnose("layer", "y").shape) == "ring, harmonic 4"


def test_outliers_that_blind_a_probe_are_shown_as_such():
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=6000)
    far = rng.random(6000) < 0.04
    layer = rng.standard_normal((6000, 16))
    layer[:, 0] = (2 * labels - 1) * np.where(far, -24, 1) + 0.3 * layer[:, 0]
    diagnosis = study_of(layer, labels).diagnose("layer", "y")
    assert str(diagnosis.shape) == "masked" and far[diagnosis.shape.outliers].mean() > 0.95


@pytest.mark.parametrize("left_share", [0.15, 0.3])
def test_a_lopsided_fold_is_not_taken_for_masking(left_share):
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=6000)
    layer = rng.standard_normal((6000, 16))
    wall = np.where(rng.random(6000) < left_share, -(1 - left_share) / left_share, 1)
    layer[:, 0] = np.where(labels == 1, 0, wall) + 0.2 * layer[:, 0]
    assert str(cell_of(layer, labels).shape) == "fold"


@pytest.mark.parametrize("layout", ["ring", "arc", "line", "scattered"])
def test_class_means_on_a_ring_and_off_it(layout):
    rng = np.random.default_rng(0)
    codes = rng.integers(9, size=900)
    angles = np.arange(9) * {"ring": 2 * np.pi / 9, "arc": np.pi / 8}.get(layout, 0)
    means = np.pad(np.column_stack([np.cos(angles), np.sin(angles)]), ((0, 0), (0, 14)))
    means = {
        "line": np.outer(range(9), np.ones(16)),
        "scattered": rng.standard_normal((9, 16)),
    }.get(layout, means)
    names = np.array(list("cafbidgeh"))
    ring = foldviz.from_arrays(
        means[codes] + 0.1 * rng.standard_normal((900, 16)), {"kind": names[codes]}
    ).class_ring("layer", "kind")
    assert ring.is_ring == (layout == "ring")
    assert layout != "ring" or "".join(ring.order) in "cafbidgeh" * 2 + " " + "hegdibfac" * 2


def test_an_open_parabola_is_no_shell():
    layer = np.random.default_rng(0).standard_normal((3000, 8))
    assert str(cell_of(layer, layer[:, 1] > 2 * layer[:, 0] ** 2 - 1).shape) == "unnamed"


@pytest.mark.parametrize("width", [16, 256])
def test_a_few_rows_of_one_class_thrown_far_out_are_no_wall_of_a_fold(width):
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=7000)
    layer = rng.standard_normal((7000, width))
    thrown = (rng.random(7000) < 0.05) & (labels == 1)
    layer[:, 0] = np.where(thrown, -39, 2 * labels - 1) + 0.3 * layer[:, 0]
    assert str(cell_of(layer, labels).shape) == "masked"


def test_only_a_fold_with_slanted_walls_gets_a_second_axis():
    upright, slanted = (
        study_of(*planted(name, 0, 16)).diagnose("layer", "y") for name in ("fold", "vee")
    )
    assert upright.shape.name == slanted.shape.name and (
        upright.subspace.size,
        slanted.subspace.size,
    ) == (
        1,
        2,
    )
