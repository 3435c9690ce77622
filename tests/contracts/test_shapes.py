"""What every shape must do, whichever finder gave it."""

import numpy as np
import pytest

import foldviz
from foldviz.find.hidden.sought import SHAPES
from foldviz.find.manifolds.manifold import MANIFOLDS
from tests.planting import planted, study_of

TURN = 2 * np.pi * np.arange(24) / 24
PATHS = {
    "line": np.column_stack([TURN]),
    "curve": np.column_stack([np.cos(0.6 * TURN), np.sin(0.6 * TURN)]),
    "loop": np.column_stack([np.cos(TURN), np.sin(TURN)]),
    "helix": np.column_stack([np.cos(4 * TURN), np.sin(4 * TURN), TURN / 2]),
}
HIDDEN = {"fold": 0, "xor": 0, "ring": 3, "shell": 0, "link": 0, "masked": 0, "clusters": 0}


def _planted_study(name):
    rng = np.random.default_rng(0)
    if name == "masked":
        labels = rng.integers(2, size=6000)
        layer = rng.standard_normal((6000, 8))
        is_thrown = rng.random(6000) < 0.04
        layer[:, 0] = (2 * labels - 1) * np.where(is_thrown, -24, 1) + 0.3 * layer[:, 0]
        return study_of(layer, labels), "y"
    if name == "clusters":
        centres = 3 * rng.standard_normal((12, 8))
        centres[6:] += centres[:6].mean(0) - centres[6:].mean(0)
        codes = rng.integers(12, size=3000)
        return study_of(centres[codes] + 0.3 * rng.standard_normal((3000, 8)), codes < 6), "y"
    if name in HIDDEN:
        return study_of(*planted(name, 0, 8, 3000, HIDDEN[name])), "y"
    if name == "sheet":
        points = rng.integers(8, size=(1200, 2))
        labels = {"u": points[:, 0], "v": points[:, 1]}
    else:
        labels = {"y": np.arange(1200) % 24}
        points = PATHS[name][labels["y"]]
    layer = 0.01 * rng.standard_normal((1200, 8))
    layer[:, : points.shape[1]] += points
    pair = {"pair": ("u", "v")} if name == "sheet" else {}
    return foldviz.from_arrays(layer, labels, **pair), ",".join(labels)


def test_every_kind_is_here():
    assert {shape.name for shape in SHAPES} == set(HIDDEN)
    without_a_fit_of_their_own = {"clusters", "not found", "steps", "repeats"}
    assert {kind.name for kind in MANIFOLDS} - without_a_fit_of_their_own == {*PATHS, "sheet"}


@pytest.mark.parametrize("name", [*HIDDEN, *PATHS, "sheet"])
def test_it_is_described_read_moved_along_drawn_and_saved(name, tmp_path):
    study, column = _planted_study(name)
    shape = study.geometry("layer", column)
    assert shape.name == name and shape.phrase

    x = np.asarray(study.activations("layer")[:40], np.float32)
    coordinates = shape.read(x)
    assert coordinates.ndim == 2 and len(coordinates) == 40
    assert shape.read(x[::-1])[::-1] == pytest.approx(coordinates, abs=1e-3)
    assert shape.written(x, coordinates) == pytest.approx(x, abs=1e-3)
    others = np.roll(coordinates, 7, axis=0)
    assert shape.read(shape.written(x, others)) == pytest.approx(others, abs=1e-2, rel=1e-3)

    def in_three_dimensions(points):
        return np.pad(points, ((0, 0), (0, 3)))[:, :3]

    assert all(np.isfinite(mesh.vertices).all() for mesh in shape.meshes(in_three_dimensions))
    foldviz.save(study, tmp_path / "a.foldviz")
    again = foldviz.open(tmp_path / "a.foldviz")
    assert np.array_equal(again.geometry("layer", column).read(x), coordinates)
    foldviz.figure(again, tmp_path / "a.svg", "view", "layer", column)
    assert (tmp_path / "a.svg").stat().st_size
