import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import foldviz
from foldviz import InputError
from foldviz.intervene.coordinates import KINDS, CoordinateMove
from foldviz.numerics.frames import make_subspace, project
from tests.planting import planted, study_of

CELL = ("hidden2", "country")


@given(st.sampled_from(list(KINDS)), st.floats(0.1, 2), st.integers(0, 100))
def test_an_edit_sets_exactly_what_it_measures(kind, tau, seed):
    rng = np.random.default_rng(seed)
    x = (rng.standard_normal((200, 6)) @ rng.standard_normal((6, 6))).astype(np.float32)
    space = make_subspace(x, rng.standard_normal((6, 2)), 0.3)
    move = CoordinateMove(kind, space, project(x, space), space.write, lambda: x)
    edited = x + move.changes(np.arange(len(x)), [(tau,)])[0]
    assert KINDS[kind].measure(project(edited, space), space) == pytest.approx(tau, abs=0.01)


def test_a_fold_is_even_in_tau_and_its_magnitude_spares_the_rest(fold):
    sweep = fold.patch(*CELL)
    share = dict(zip(sweep.tau, sweep.positive_share["country"], strict=True))
    assert share[0] >= 0.9 and max(share[-2], share[2]) <= 0.02 and sweep.evenness > 0.9
    assert sweep.on_data[[0, -1]].max() == 0
    kept = fold.patch(*CELL, "magnitude", tau=[0.3, 1.4])
    assert kept.positive_share["country"] == pytest.approx([1, 0], abs=0.05)
    assert (
        max(flips.max() for name, flips in kept.changed_share.items() if name != "country") < 0.05
    )


def test_a_linear_feature_is_odd_in_tau_and_beats_random_directions(fold):
    sweep = fold.patch("hidden1", "food")
    assert (
        sweep.positive_share["food"][[0, -1]] == pytest.approx([0, 1], abs=0.01)
        and sweep.evenness < 0.1
    )
    assert sweep.curve[-1] > sweep.band[1, -1] and sweep.curve[0] < sweep.band[0, 0]


def test_switching_off_a_group_of_units_loses_its_wall(fold):
    circuit = fold.circuit(*CELL)
    assert circuit.logit[-1] < 0 < circuit.without_plus[-1] and circuit.without_plus[0] < 0
    assert circuit.logit[0] < 0 < circuit.without_minus[0] and circuit.without_minus[-1] < 0


def test_turning_a_ring_flips_the_verdict_twice_a_harmonic():
    share = foldviz.open("ring").patch(*CELL).positive_share["country"]
    assert np.count_nonzero(np.diff(share > 0.5)) == 8


@pytest.mark.parametrize("storage", ["clusters", "continuous", "fold"])
@pytest.mark.parametrize("correlation", [0, 0.5, 0.8])
def test_a_stored_but_ignored_feature_is_never_called_used(storage, correlation):
    rng = np.random.default_rng(0)
    latent = rng.multivariate_normal(
        [0, 0], [[1, np.sin(correlation * np.pi / 2)], [np.sin(correlation * np.pi / 2), 1]], 5000
    )
    read, ignored = (latent > 0).T
    x = 0.3 * rng.standard_normal((5000, 12))
    x[:, :2] += latent if storage == "continuous" else np.sign(latent)
    if storage == "fold":
        x[:, 1] = np.where(ignored, 0, 2) * rng.choice([-1, 1], 5000) + 0.3 * rng.standard_normal(
            5000
        )
    model = torch.nn.Linear(12, 1, bias=False)
    model.weight.data = 4 * torch.eye(1, 12)
    study = foldviz.from_module(
        model, torch.tensor(x, dtype=torch.float32), {"read": read, "ignored": ignored}
    )
    duplicates = (
        storage == "continuous" and correlation == 0.8
    )  # their directions correlate at 0.95
    assert study.use("input", "read").verdict in ["used"] + ["confounded"] * duplicates
    allowed = ["merely decodable", "confounded"] if correlation else ["not followed"]
    assert study.use("input", "ignored").verdict in allowed


def test_stored_activations_say_why_they_cannot_be_patched():
    with pytest.raises(InputError, match="no model to run"):
        study_of(*planted("linear", 0, 4, 200)).patch("layer", "y")


def test_an_ignored_fold_whose_axis_follows_a_used_feature_is_not_called_used():
    rng = np.random.default_rng(0)
    x = rng.standard_normal((4000, 8)).astype(np.float32)
    x[:, 1] = 0.9 * x[:, 0] + 0.44 * x[:, 1]
    model = torch.nn.Linear(8, 1, bias=False)
    model.weight.data = 4 * torch.eye(1, 8)
    study = foldviz.from_module(model, x, {"read": x[:, 0] > 0, "ignored": np.abs(x[:, 1]) < 0.67})
    assert study.use("input", "ignored").verdict == "not followed"


def test_a_task_that_passes_through_a_layer_is_never_merely_decodable_there():
    use = foldviz.open("ring").use("hidden1", "country")
    assert use.verdict == "read another way" and use.effect < 0.15 < 1.5 < use.whole_effect


@pytest.mark.parametrize(("label", "verdict"), [("spurious", "confounded"), ("coin", "not found")])
def test_a_zero_weight_is_not_called_used_when_the_real_cause_has_no_label(label, verdict):
    rng = np.random.default_rng(0)
    x = rng.standard_normal((3000, 20)).astype(np.float32)
    x[:, 1] = 0.6 * x[:, 0] + 0.8 * x[:, 1]
    model = torch.nn.Linear(20, 1, bias=False)
    model.weight.data = 4 * torch.eye(1, 20)
    labels = {"spurious": x[:, 1] > 0, "coin": rng.random(3000) < 0.5}
    assert foldviz.from_module(model, x, labels).use("input", label).verdict == verdict


@pytest.mark.parametrize("agreement", [0.8, 0.95])
@pytest.mark.parametrize(("weights", "verdict"), [((0, 4), "confounded"), ((4, 2), "used")])
def test_a_model_that_reads_only_a_shortcut_does_not_use_the_feature(agreement, weights, verdict):
    rng = np.random.default_rng(0)
    labels, x = rng.random(3000) < 0.5, rng.standard_normal((3000, 32)).astype(np.float32)
    shortcut = labels ^ (rng.random(3000) > agreement)
    x[:, :2] = 2 * np.column_stack([labels, shortcut]) - 1 + 0.2 * x[:, :2]
    model = torch.nn.Linear(32, 1, bias=False)
    model.weight.data = torch.tensor([[*weights, *[0.0] * 30]])
    assert foldviz.from_module(model, x, {"y": labels}).use("input", "y").verdict == verdict


def test_a_many_class_model_is_judged_by_its_whole_answer():
    class Shifter(torch.nn.Module):
        """Answers a + 7 where the first bit is set, and a otherwise."""

        def forward(self, x):
            gate = x[:, :1].clamp(0, 1)
            return torch.log_softmax(8 * ((1 - gate) * x[:, 2:] + gate * x[:, 2:].roll(7, 1)), 1)

    rng = np.random.default_rng(0)
    bits, a = rng.integers(2, size=(3000, 2)), rng.integers(59, size=3000)
    x = np.column_stack([bits, np.eye(59)[a]]) + 0.03 * rng.standard_normal((3000, 61))
    labels = {"shifts": bits[:, 0], "idle": bits[:, 1]}
    study = foldviz.from_module(torch.nn.Sequential(Shifter()), x.astype(np.float32), labels)
    assert [study.use("input", name).verdict for name in labels] == ["used", "not followed"]
