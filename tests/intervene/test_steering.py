"""Steering in a variable's own units."""

import calendar

import numpy as np
import pytest
import torch

import foldviz
from foldviz.core.errors import InputError
from tests.find.manifolds.test_geometry import circle, layer_of

MONTHS = calendar.month_name[1:]


@pytest.fixture(scope="module")
def adder():
    return foldviz.open("adder")


@pytest.mark.parametrize(("layer", "name"), [("input", "a"), ("input", "b"), ("hidden0", "sum")])
def test_the_adder_adds_the_step(adder, layer, name):
    found = adder.steer(layer, name, by=7)
    right = np.array(found.top, int) == (adder.rows.column("sum")[found.rows] + 7) % 59
    assert right.mean() > 0.95 and not set(found.rows) & set(adder.rows.split.train)
    assert adder.shape_use(layer, name).verdict == "used"


def test_a_zero_step_changes_nothing_and_one_circle_is_not_enough(adder):
    still = adder.steer("input", "a", by=0).patched
    assert np.array_equal(still.before, still.after)
    use, strongest = adder.shape_use("input", "a"), adder.geometry("input", "a").frequencies[0]
    assert use.verdict == "used" and use.rates[f"only frequency {strongest}"].high < 0.5
    assert use.rates["the best line"].high < 0.1 > use.rates["a random shape"].high


class Ignoring(torch.nn.Module):
    """Its `side` layer holds a circle, but its answer comes from other inputs, or from none."""

    def __init__(self, gain):
        super().__init__()
        self.side, self.gain = torch.nn.Linear(64, 32), gain

    def forward(self, x):
        return self.gain * x[:, 64:] + 1e-4 * self.side(x[:, :64])[:, :12] + torch.eye(12)[0] / 100


@pytest.mark.parametrize(("gain", "verdict"), [(5, "inconclusive"), (0, "not followed")])
def test_a_shape_that_the_model_ignores_is_not_called_used(gain, verdict):
    codes = np.arange(1200) % 12
    x = np.hstack([layer_of(circle(np.arange(12) / 12), codes), np.eye(12)[codes]])
    study = foldviz.from_module(Ignoring(gain), x.astype("f"), {"v": codes}, layers=["side"])
    assert study.geometry("side", "v").kind == "loop"
    assert study.shape_use("side", "v").verdict == verdict


@pytest.mark.parametrize("count", [24, 1])
def test_a_classifier_of_many_hours_and_a_regression_both_use_their_shape(count):
    codes = np.arange(1200) % 24
    points = circle(np.arange(24) / 24) if count > 1 else np.arange(24.0)[:, None]
    x = layer_of(points, codes, 0.01)
    model, wanted = torch.nn.Linear(64, count, bias=False), 9 * points[codes] @ points[-count:].T
    model.weight.data = torch.tensor(np.linalg.lstsq(x, wanted)[0].T, dtype=torch.float32)
    study = foldviz.from_module(model, x.astype("f"), {"v": codes})
    assert study.description.exclusive == (count > 1)
    assert study.shape_use("input", "v").rates["the whole shape"].value > 0.9
    found = study.steer("input", "v", to=2)
    expected = pytest.approx(9 * 2 * 23, rel=0.1) if count == 1 else pytest.approx(0.3, abs=0.1)
    assert found.likeliest[0].after == expected and found.compete == (count > 1)


def test_a_live_module_is_steered_as_a_plain_hook_would():
    codes = np.arange(900) % 30
    x = torch.tensor(layer_of(np.arange(30.0)[:, None], codes, 0.01), dtype=torch.float32)
    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Linear(64, 16), torch.nn.Tanh(), torch.nn.Linear(16, 30))
    found = foldviz.from_module(model, x, {"v": codes}).steer("input", "v", to=40, rows=[3])
    expected = model(x[3] + 37 * (x[codes == 20].mean(0) - x[codes == 10].mean(0)) / 10)
    assert found.patched.after[0] == pytest.approx(expected.detach().numpy(), abs=0.02)
    assert found.reach == "beyond the table"


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a", {"to": "ten"}, "give a number"),
        ("a", {"to": 1, "by": 1}, "either"),
        ("a", {"by": 1, "path": "round"}, "path"),
        ("a", {"by": 1, "generate": 3}, "language model"),
        ("a", {"by": 1, "frequencies": [100]}, "from 1 to 29"),
        ("a", {"by": 1, "frequencies": ["x"]}, "numbers"),
        ("sum", {"by": 1}, "no shape to steer along"),
    ],
)
def test_what_cannot_be_steered_says_why(adder, name, options, message):
    with pytest.raises(InputError, match=message):
        adder.steer("input", name, **options)


def test_the_command_and_the_film(run, tmp_path):
    status, out, _ = run("steer", "adder", "--layer=hidden0", "--feature=sum", "--to=5", "--json")
    assert status == 0 and out["top"].count("5") > 950
    film = (
        f"figure adder --layer input --feature a --kind steering --size 320x200 -o {tmp_path}/a.gif"
    )
    assert run(*film.split())[0] == 0 and (tmp_path / "a.gif").stat().st_size > 10_000


def test_gpt2_says_the_month_after_the_one_it_was_steered_to():
    study = foldviz.open("hf:openai-community/gpt2", data="example:month-spans", pooling="marked")
    frame = "We stayed through [[{}]] and into"
    for at, step in enumerate((3, 6, 9)):
        found = study.steer("block3", "month", by=step, text=frame.format(MONTHS[at]), generate=3)
        assert found.top == (f" {MONTHS[(at + step + 1) % 12]}",)
        assert found.continuation[0].startswith(f" {MONTHS[at + 1]}")
        assert found.continuation[1].startswith(found.top[0])
    use = study.shape_use("block3", "month")
    assert use.verdict == "used" and use.effect > 0.9
    with pytest.raises(InputError, match="Smarch"):
        study.steer("block3", "month", to="Smarch")
    with pytest.raises(InputError, match="marked word"):
        study.steer("block3", "month", by=1, text="No mark here")
