"""Precision, running out of memory, and when a model is freed."""

import gc
import weakref

import numpy as np
import pytest
import torch

import foldviz
from foldviz import InputError
from foldviz.models.pretrained import placing
from foldviz.models.pretrained.checkpoint import find_checkpoint
from foldviz.models.pretrained.in_memory import load, seat_of
from tests import tiny

WORDS = np.random.default_rng(0).choice(["left", "on", "was", "dull", "all"], (24, 7))
TEXTS = [" ".join(["rain", *words]) for words in WORDS]
ROWS = np.arange(len(TEXTS))
ERRORS = [torch.OutOfMemoryError("CUDA"), RuntimeError("MPS backend out of memory")]


def cramp(module, most, error):
    """The module now fails on more than `most` rows or tokens at once."""

    def refuse(_, arguments):
        if arguments[0].shape[:-1].numel() > most:
            raise error

    module.register_forward_pre_hook(refuse)


def everything(study):
    network = study.network
    changes = np.ones((6, 3, len(ROWS), 32), np.float32)
    positions, _ = network.by_position(ROWS)
    return [
        study.activations("block1"),
        network.resume("block0", ROWS, lambda x: np.stack([x, 2 * x, 3 * x])),
        network.gradients("block0", ROWS, np.ones_like(network.outputs())),
        positions.states("block0"),
        positions.answers("block0", ROWS, changes),
    ]


@pytest.mark.parametrize("error", ERRORS)
def test_with_room_for_one_text_every_path_gives_the_same(tmp_path, error):
    model = tiny.make("LlamaForCausalLM")
    expected = everything(tiny.study_of(tiny.save(model, tmp_path / "a"), TEXTS))
    source = find_checkpoint(str(tiny.save(model, tmp_path / "b")), device="auto")
    cramp(load(source).stack.blocks[-1], 14, error)
    study = tiny.study_of(tmp_path / "b", TEXTS)
    assert load(source).room.is_cramped
    for found, wanted in zip(everything(study), expected, strict=True):
        assert found == pytest.approx(wanted, abs=2e-3)
    cramp(load(source).stack.blocks[-1], 0, error)
    with pytest.raises(InputError, match="too little memory"):
        study.network.resume("block0", ROWS, lambda x: x[None])


def test_a_live_module_has_its_batches_halved_too():
    model = torch.nn.Sequential(torch.nn.Linear(4, 8), torch.nn.ReLU(), torch.nn.Linear(8, 1))
    inputs = torch.randn(200, 4)
    expected = foldviz.from_module(model, inputs, inputs[:, 0] > 0).patch("0", "label").curve
    cramp(model[2], 9, ERRORS[0])
    found = foldviz.from_module(model, inputs, inputs[:, 0] > 0).patch("0", "label").curve
    assert found == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("ending", ["closed", "dropped"])
def test_a_study_frees_its_model(tmp_path, ending):
    study = tiny.study_of(tiny.save(tiny.make("LlamaForCausalLM"), tmp_path / "m"), TEXTS)
    before = study.network.resume("block0", ROWS, lambda x: 2 * x[None])
    model = weakref.ref(seat_of(study.network.checkpoint).model.model)
    if ending == "dropped":
        del study
        gc.collect()
        assert model() is None
        return
    study.close()
    assert model() is None
    assert study.network.resume("block0", ROWS, lambda x: 2 * x[None]) == pytest.approx(before)


def test_another_model_gives_way_when_there_is_no_room_for_both(tmp_path, monkeypatch):
    first = tiny.study_of(tiny.save(tiny.make("LlamaForCausalLM"), tmp_path / "a"), TEXTS)
    seat = seat_of(first.network.checkpoint)
    monkeypatch.setattr(placing, "_free_memory", lambda _: [10 if seat.model else 10**9])
    assert tiny.study_of(tiny.save(tiny.make("GPT2LMHeadModel"), tmp_path / "b"), TEXTS).layers
    assert seat.model is None


@pytest.mark.parametrize("name", ["LlamaForCausalLM", "LlamaForSequenceClassification"])
def test_answers_are_not_rounded_to_half_precision(tmp_path, name):
    network = tiny.study_of(
        tiny.save(tiny.make(name), tmp_path / "m"), TEXTS, dtype="bfloat16"
    ).network
    logits = torch.as_tensor(network.whole_answers("block0", ROWS, lambda x: x[None]))
    assert (logits.bfloat16().float() != logits).float().mean() > 0.9


def test_generation_stops_where_the_librarys_does(tmp_path):
    model = tiny.make("LlamaForCausalLM")
    ids = tiny.tokenizer()(TEXTS[0], return_tensors="pt").input_ids
    end_of_turn = int(model.generate(ids, max_new_tokens=3, do_sample=False)[0, -1])
    model.generation_config.eos_token_id = [2, end_of_turn]
    network = tiny.study_of(tiny.save(model, tmp_path / "m"), TEXTS).network
    expected = model.generate(ids, max_new_tokens=10, do_sample=False)[0, ids.shape[1] :].tolist()
    assert list(network.continued("block1", 0, np.zeros(32, "f"), (), 10)[0]) == expected
    assert len(expected) < 10
