"""A variable's shape from outside the package, in one file."""

import numpy as np
import pytest
import torch

import foldviz
from foldviz.find.manifolds.manifold import MANIFOLDS, Form, Manifold
from foldviz.find.manifolds.sentences import geometry_headline


def recognise_spiral(ordered):
    """A flat curve that turns more than once, ever farther from its middle."""
    across, up = ordered.means.components[:, :2].T
    turns = np.ptp(np.unwrap(np.arctan2(up, across))) / (2 * np.pi)
    widens = np.corrcoef(np.hypot(across, up), ordered.means.places)[0, 1] > 0.8
    return Form(ordered.open_fit) if turns > 1.5 and widens else None


SPIRAL = Manifold(
    "spiral",
    phrase="a spiral",
    predicate="winds outward on a spiral",
    meaning="Its values circle ever farther from the middle.",
    interest=8,
    recognise=recognise_spiral,
)


@pytest.fixture
def with_spirals():
    MANIFOLDS.insert(0, SPIRAL)
    yield
    MANIFOLDS.remove(SPIRAL)


def point_at(values):
    return (10 + values[:, None]) / 30 * np.column_stack([np.cos(values / 4), np.sin(values / 4)])


def spiral_study():
    values = np.arange(1200) % 60
    x = 0.02 * np.random.default_rng(0).standard_normal((1200, 6))
    x[:, :2] += point_at(values)
    model = torch.nn.Sequential(torch.nn.Identity(), torch.nn.Identity())
    return foldviz.from_module(model, torch.tensor(x).float(), {"size": values}, layers=["0"])


def test_it_is_named_steered_saved_and_exported(with_spirals, tmp_path):
    study = spiral_study()
    assert geometry_headline(study.geometry("0", "size")).endswith("winds outward on a spiral.")
    moved = study.steer("0", "size", to=40).patched.after[:, :2]
    assert moved.mean(0) == pytest.approx(point_at(np.array([40]))[0], abs=0.1)
    assert study.use("0", "size").verdict == "used"

    foldviz.save(study, tmp_path / "a.foldviz")
    again = foldviz.open(tmp_path / "a.foldviz")
    assert again.geometry("0", "size").kind == "spiral"
    foldviz.report(again, tmp_path / "a.html")
    assert "winds outward on a spiral" in (tmp_path / "a.html").read_text()


def test_without_it_the_spiral_has_another_name():
    assert spiral_study().geometry("0", "size").kind in ("curve", "helix")
