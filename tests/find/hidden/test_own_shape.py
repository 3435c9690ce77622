"""A shape from outside the package, in one file."""

from dataclasses import replace

import numpy as np
import pytest
import torch

import foldviz
from foldviz.audit.sentences import headline
from foldviz.core.values import value
from foldviz.find.hidden.fits import FormulaShape, tuned
from foldviz.find.hidden.sought import SHAPES, SoughtShape
from foldviz.scene.build import build_scene
from foldviz.scene.opening import view_of


@value("test stripes")
class Stripes(FormulaShape, SoughtShape):
    name = "set of stripes"
    precedence = 7
    frequency: float

    def formula(self, s):
        return np.sin(self.frequency * s[0]), self.frequency * np.cos(self.frequency * s)

    @classmethod
    def fit(cls, sample, proposals):
        (axis,) = proposals.leading(1, 1)
        along = sample.x[sample.train] @ axis[:, 0]
        labels = sample.y[sample.train]
        frequency = max(
            np.arange(3, 9, 0.1), key=lambda one: abs(np.sin(one * along) @ (labels - 0.5))
        )
        return [tuned(cls(float(frequency)), sample, axis)]

    def curves(self):
        borders = np.arange(-2, 3) * np.pi / self.frequency / self.scale
        return [np.array([[border, -2], [border, 2]]) for border in borders]


@pytest.fixture
def with_stripes():
    SHAPES.append(Stripes)
    yield
    SHAPES.remove(Stripes)


class Striped(torch.nn.Module):
    def forward(self, x):
        return 5 * torch.sin(x[:, :1] * torch.pi / 0.6)


def striped_study():
    x = torch.randn(4000, 6, generator=torch.Generator().manual_seed(0))
    x[:, 0] = torch.linspace(-1.8, 1.8, 4000)
    return foldviz.from_module(torch.nn.Sequential(Striped()), x, {"y": Striped()(x)[:, 0] > 0})


def test_it_is_named_drawn_patched_saved_and_exported(with_stripes, tmp_path):
    study = striped_study()
    cell = study.audit().cell("input", "y")
    assert headline(cell).endswith("hidden at input: a set of stripes.")
    view = replace(view_of(study, "input", "y"), overlay="shape")
    assert len(build_scene(study, view).meshes) == 5
    assert np.count_nonzero(np.diff(study.patch("input", "y").curve > 0)) >= 5

    x = np.asarray(study.activations("input")[:9])
    assert cell.shape.read(cell.shape.written(x, np.ones((9, 1)))) == pytest.approx(1, abs=1e-4)
    foldviz.save(study, tmp_path / "a.foldviz")
    again = foldviz.open(tmp_path / "a.foldviz")
    shape = again.audit().cell("input", "y").shape
    assert shape == cell.shape and np.array_equal(shape.predict(x), cell.shape.predict(x))

    foldviz.figure(again, tmp_path / "a.svg", "shape", "input", "y")
    foldviz.report(again, tmp_path / "a.html")
    assert "y set of stripes axis" in (tmp_path / "a.svg").read_text()
    assert "a set of stripes" in (tmp_path / "a.html").read_text()


def test_without_it_the_stripes_have_no_name():
    assert striped_study().audit().cell("input", "y").shape.name == "unnamed"
