"""Data as people really have it, on which a confident verdict would be wrong."""

import numpy as np
import pytest
import torch

import foldviz
from foldviz.audit.sentences import headline
from foldviz.audit.transfer import transfer_sentence
from foldviz.core.errors import InputError
from foldviz.models.description import Description
from foldviz.models.mlp import Mlp, MlpNetwork
from foldviz.study import Study
from tests.planting import cell_of, planted, study_of


def entities(seed, count=100, width=32, rows=3000):
    rng = np.random.default_rng(seed)
    who = rng.integers(count, size=rows)
    vectors = rng.standard_normal((count, width))
    return vectors[who] + 0.4 * rng.standard_normal((rows, width)), who, vectors


@pytest.mark.parametrize("width", [32, 256])
def test_coin_flips_on_repeated_entities_are_not_found(width):
    layer, who, _ = entities(0, width=width)
    cell = cell_of(layer, who % 2)
    assert cell.verdict == "not found" and "about 100 clumps" in cell.note


def test_a_real_feature_of_repeated_entities_is_still_found():
    layer, who, vectors = entities(1, 400, 8)
    layer[:, 0] = vectors[who, 0]
    assert cell_of(layer, np.abs(vectors[who, 0]) < 0.67).shape.name == "fold"


def test_random_clusters_are_no_fold_but_a_fold_beside_another_feature_is():
    rng = np.random.default_rng(0)
    members = rng.integers(12, size=3000)
    noise = rng.standard_normal((3000, 10))
    said = []
    for _ in range(4):
        layer = np.column_stack(
            [rng.standard_normal((12, 3))[members] + 0.05 * noise[:, :3], noise[:, 3:]]
        )
        said.append(cell_of(layer, members % 2).shape)
    assert {shape.name for shape in said if shape} == {"clusters"}
    grid = (
        np.column_stack([np.array([-1, 0, 0, 1])[members % 4], members // 4]) + 0.05 * noise[:, :2]
    )
    assert (
        cell_of(np.column_stack([grid, noise[:, 2:]]), np.isin(members % 4, (1, 2))).shape.name
        == "fold"
    )


def test_a_gap_that_may_be_wide_is_inconclusive_until_there_are_enough_groups():
    def cell(items):
        rng = np.random.default_rng(2)
        who = np.repeat(np.arange(items), 15)
        rating = rng.integers(1, 6, items)[who]
        layer = rng.standard_normal((len(who), 8))
        layer[:, 0] = rating + 0.15 * layer[:, 0]
        return cell_of(layer, rating == 2, group=who)

    few = cell(100)
    assert (few.verdict, few.needed.unit) == ("inconclusive", "groups")
    assert cell(2 * few.needed.count).is_hidden


def head_study(model, x, labels):
    weights, biases = (
        [one.detach().numpy() for one in list(model.parameters())[at::2]] for at in (0, 1)
    )
    mlp = Mlp(tuple(weights), tuple(biases))
    network = MlpNetwork(Description(mlp.key, "", mlp.layers, ("y",), chain=True), mlp, x.numpy())
    return Study("", network, study_of(x.numpy(), labels.numpy()).rows)


def test_a_model_is_no_witness_on_rows_that_it_has_learned():
    torch.manual_seed(0)
    x = torch.randn(1000, 64)
    labels = torch.rand(1000) < 0.5
    model = torch.nn.Sequential(torch.nn.Linear(64, 128), torch.nn.ReLU(), torch.nn.Linear(128, 1))
    adam = torch.optim.Adam(model.parameters(), 5e-3)
    for _ in range(150):
        adam.zero_grad()
        torch.nn.functional.binary_cross_entropy_with_logits(
            model(x)[:, 0], labels * 1.0
        ).backward()
        adam.step()
    study = head_study(model, x, labels)
    assert study.accuracies["y"] > 0.95 and not study.audit("input").hidden


def test_a_linear_model_hides_nothing():
    torch.manual_seed(0)
    x = torch.randn(800, 384)
    model = torch.nn.Linear(384, 1)
    assert head_study(model, x, model(x)[:, 0] > 0).diagnose("input", "y").verdict == "linear"


def test_an_xor_with_noisy_labels_is_no_fold():
    for seed in range(4):
        layer, labels = planted("parity", seed, 8, 2000, turns=2)
        assert (
            cell_of(layer, labels ^ (np.random.default_rng(9).random(2000) < 0.15)).shape.name
            == "xor"
        )


def test_a_ring_with_little_variance_in_a_wide_real_layer(fold):
    from benchmarks.calibration.audits import planted_in
    from tests.planting import planted_points

    rng = np.random.default_rng(0)
    points, labels = planted_points("ring", rng, 6000)
    layer = planted_in(np.asarray(fold.activations("input")[:6000], np.float32), points, rng, 0.01)
    assert str(cell_of(layer, labels).shape) == "ring, harmonic 4"


def test_a_ring_among_256_dimensions_given_enough_rows_and_a_note_otherwise():
    assert str(cell_of(*planted("ring", 0, 256, 50_000)).shape) == "ring, harmonic 4"
    audit = study_of(*planted("ring", 0, 256, 2000)).audit()
    assert not audit.hidden and "sought only in the widest" in audit.notes[-1]


def test_power_plants_by_group():
    rng = np.random.default_rng(0)
    who = np.repeat(np.arange(60), 25)
    layer = rng.standard_normal((60, 32))[who] + 0.1 * rng.standard_normal((1500, 32))
    by_row, by_group = (
        study_of(*arguments, **options).power("layer", "y")["xor"]
        for arguments, options in (
            (planted("noise", 0, 32, 1500), {}),
            ((layer, who % 2), {"group": who}),
        )
    )
    assert (str(by_row), by_group.found) == ("3 of 3", 0)


def statements():
    rng = np.random.default_rng(0)
    truth, negated, plain_feature = rng.integers(2, size=(3, 1200))
    layer = rng.standard_normal((1200, 16))
    layer[:, :3] += 3 * np.column_stack([truth ^ negated, negated, plain_feature])
    return layer, {
        "truth": truth,
        "negated": np.array(["no", "yes"])[negated],
        "plain": plain_feature,
    }


def test_transfer_finds_a_reversal_and_only_there(tmp_path, run):
    layer, labels = statements()
    study = foldviz.from_arrays(layer, labels)
    reversed_one, plain_one = (
        study.transfer("layer", name, "negated") for name in ("truth", "plain")
    )
    assert reversed_one.auc["no", "yes"] < 0.05 and reversed_one.angle["no", "yes"] > 160
    assert plain_one.auc["no", "yes"] > 0.95 and not plain_one.reversals
    assert "transfers across" in transfer_sentence(plain_one)
    np.savez(tmp_path / "a.npz", h=layer, **labels)
    _, said, _ = run(
        "transfer", tmp_path / "a.npz", "--layer=h", "--feature=truth", "--across=negated"
    )
    assert "truth reverses across negated" in said
    with pytest.raises(InputError, match="within which truth varies"):
        study.transfer("layer", "truth", "truth")


def test_a_reversal_between_the_parts_of_a_given_split_is_the_finding():
    layer, labels = statements()
    study = foldviz.from_arrays(
        layer, labels, split=np.where(labels["negated"] == "no", "train", "test")
    )
    assert "truth is reversed" in headline(study.audit().most_striking)
    assert study.transfer("layer", "truth", "negated").reversals


def test_orthogonal_codes_are_no_reversal():
    lowest = 1
    for seed in range(8):
        rng = np.random.default_rng(seed)
        kind, y = rng.integers(2, size=(2, 1500))
        layer = 0.15 * rng.standard_normal((1500, 32))
        layer[np.arange(1500), kind] += y
        study = foldviz.from_arrays(layer, {"y": y, "kind": np.array(["a", "b"])[kind]})
        transfer = study.transfer("layer", "y", "kind")
        assert not transfer.reversals and "does not" in transfer_sentence(transfer)
        lowest = min(lowest, *transfer.auc.values())
    assert lowest < 0.4


def test_a_search_of_every_direction_of_a_wide_layer_says_that_it_can_miss():
    audit = study_of(*planted("noise", 0, 136, 8000)).audit()
    assert "sought in every direction of layer" in audit.notes[-1]
