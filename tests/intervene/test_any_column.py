"""Any column can be patched, steered and tested for use, and one cell has one story."""

import numpy as np
import pytest
import torch

import foldviz
from foldviz import InputError
from foldviz.core.intervention import Intervention
from foldviz.questions.answers import answer_sweep, steer_from

CELL = ("hidden2", "country")


def says(study, steered, name):
    return steered.patched.after[:, study.description.outputs.index(name)] > 0


@pytest.mark.parametrize("model", ["fold", "ring", "link"])
def test_a_hidden_bit_is_set_to_0_and_to_1_and_the_others_stay(model):
    study = foldviz.open(model)
    cell = study.audit().hidden[0]
    for bit in (0, 1):
        steered = study.steer(cell.layer, cell.feature, to=bit)
        assert np.mean(says(study, steered, cell.feature) == bit) > 0.95
        flipped = (steered.patched.after > 0) != (steered.patched.before > 0)
        others = np.delete(flipped, study.description.outputs.index(cell.feature), axis=1)
        assert others.mean() < 0.05
    assert study.geometry(cell.layer, cell.feature).kind == cell.shape.name
    assert study.shape_use(cell.layer, cell.feature).verdict == "used"


def test_the_best_line_does_not_steer_a_fold(fold):
    rates = fold.shape_use(*CELL).rates
    assert rates["the whole shape"].value > 0.5 > rates["the best line"].value


def test_the_chart_of_a_bit_that_is_set_leads_with_its_own_output(fold):
    sweep = answer_sweep(fold, steer_from(fold, Intervention(*CELL), to=1).unset)
    assert sweep.row is None and sweep.names[np.ptp(sweep.strengths, axis=0).argmax()] == "country"


def test_a_bit_takes_any_word_for_yes_and_no_step(fold):
    spellings = [fold.steer(*CELL, to=word).target[0] for word in (1, True, "yes", "country", 0)]
    assert spellings == ["country"] * 4 + ["no country"]
    for bad in (dict(to=0.5), dict(by=1)):
        with pytest.raises(InputError):
            fold.steer(*CELL, **bad)


def test_a_linear_bit_and_a_typed_text_are_steered_too(fold):
    assert says(fold, fold.steer("hidden2", "person", to=1), "person").mean() > 0.9
    text = "The owner showed the jury a yellow crate at a court trial in Australia."
    steered = fold.steer(*CELL, to=0, text=text)
    assert steered.own == ("country",) and not says(fold, steered, "country").any()


def test_a_variable_is_patched_in_its_own_units():
    adder = foldviz.open("adder")
    a, b = (int(adder.rows.variable(name).values[7]) for name in "ab")
    sweep = adder.patch("input", "a", rows=[7], tau=[a, a + 1, 30])
    answers = np.array(list(sweep.mean_logit.values())).argmax(0)
    assert answers.tolist() == [(value + b) % 59 for value in (a, a + 1, 30)]
    assert adder.use("input", "a") == adder.shape_use("input", "a")
    with pytest.raises(InputError, match="no axis"):
        adder.patch("input", "a", "radius")


class Absolute(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Identity()

    def forward(self, x):
        return self.layer(x)[:, :1].abs()


def test_a_number_on_a_fold_is_a_fold_and_is_steered_along_it():
    x = torch.randn(3000, 6, generator=torch.Generator().manual_seed(0))
    study = foldviz.from_module(Absolute(), x, {"size": x[:, 0].abs().numpy()}, layers=["layer"])
    assert str(study.audit().cells[0].shape) == study.geometry("layer", "size").kind == "fold"
    assert study.steer("layer", "size", to=1.5).patched.after == pytest.approx(1.5, abs=0.25)
    moved = study.steer("layer", "size", by=0.5).patched
    assert np.median(moved.after - moved.before) == pytest.approx(0.5, abs=0.1)


def passed_through(x, labels, **options):
    model = torch.nn.Sequential(torch.nn.Identity(), torch.nn.Identity())
    return foldviz.from_module(model, torch.tensor(x).float(), labels, layers=["0"], **options)


def test_steering_a_number_with_few_rows_a_value_moves_nothing_else():
    x = np.random.default_rng(1).uniform(-2, 2, (900, 2))
    study = passed_through(x, {"u": x[:, 0]})
    sweep = study.patch("0", "u", "to", tau=np.linspace(-1.5, 1.5, 61), rows=[0])
    along, across = sweep.mean_logit.values()
    assert np.ptp(along) > 2.8 and np.abs(across - x[0, 1]).max() < 0.3


def test_a_shapes_points_are_given_for_values_as_they_are_written():
    days = np.arange(600) % 60
    x = np.column_stack([days / 10, np.random.default_rng(0).normal(0, 0.01, 600)])
    dates = np.datetime64("2024-01-01") + days.astype("timedelta64[D]")
    shape = passed_through(x, {"day": dates.astype(str)}).geometry("0", "day")
    for written in (["2024-01-31"], dates[[30]], shape.places[[30]]):
        assert shape.at(written)[0] == pytest.approx([3, 0], abs=0.02)
    with pytest.raises(InputError, match="only from 2024-01-01 to 2024-02-29"):
        shape.at(["2024-06-01"])


def test_folded_classes_point_to_the_audit():
    x = np.random.default_rng(0).uniform(-1, 1, (3000, 3))
    study = passed_through(x, {"m": (6 * np.abs(x[:, 0])).astype(int)})
    assert "try the audit" in study.geometry("0", "m").notes[-1]
    study.audit("0")
    assert "--numeric m" in study.geometry("0", "m").notes[-1]
    with pytest.raises(InputError, match="features are hidden"):
        study.steer("0", "m", to=2)


def test_both_use_tests_agree_on_a_linear_bit_and_its_own_output_leads(fold):
    for layer in ("hidden3", "logits"):
        assert fold.shape_use(layer, "country").verdict == fold.use(layer, "country").verdict
    assert fold.steer("input", "country", to=1).likeliest[0].name == "country"


def test_classes_in_no_order_are_steered_to_one_another():
    codes = np.random.default_rng(0).integers(4, size=600)
    noise = 0.05 * torch.randn(600, 4, generator=torch.Generator().manual_seed(0))
    names = ["ant", "bee", "cat", "dog"]
    model = torch.nn.Sequential(torch.nn.Identity(), torch.nn.Identity())
    study = foldviz.from_module(
        model, 5 * torch.eye(4)[codes] + noise, {"animal": np.take(names, codes)}, layers=["0"]
    )
    assert set(study.steer("0", "animal", to="cat").top) == {"animal=cat"}
    assert study.use("0", "animal").verdict == "used"


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("steer fold --layer hidden2 --feature country --to 1", "uses the shape of country"),
        ("patch adder --layer input --feature a --tau 3,4", "values of a"),
        ("patch fold --layer hidden2 --feature country --kind to", "values of country"),
        ("geometry fold --layer hidden2 --feature country", "hidden in a fold"),
    ],
)
def test_from_the_command_line(run, words, said):
    status, printed, _ = run(*words.split())
    assert status == 0 and said in printed


@pytest.mark.parametrize("kind", ["view", "patch", "effects", "steering", "shape-use", "geometry"])
@pytest.mark.parametrize(
    "place",
    ["fold --layer hidden2 --feature country --to 1", "adder --layer input --feature a --to 3"],
)
def test_every_chart_of_an_intervention_takes_any_column(run, tmp_path, place, kind):
    status, _, said = run("figure", *place.split(), "--kind", kind, "-o", tmp_path / "a.svg")
    assert (status, said) == (0, "")


def test_a_point_takes_no_sweep(run):
    status, _, said = run(
        *[
            "patch",
            "fold",
            "--layer",
            "hidden2",
            "--feature",
            "country",
            "--point",
            "1",
            "--tau",
            "2",
        ]
    )
    assert status == 2 and "leave out --tau" in said
