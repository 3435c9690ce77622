"""A model that the user has loaded is a source like its name, and is left as it was."""

import copy
import gc
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import torch

import foldviz
from foldviz import InputError
from foldviz.core.site import Site
from foldviz.questions.base_study import can_be_sent
from tests import tiny

ROWS = np.arange(4)
FRAME = pd.DataFrame(
    [
        {"text": f"the {thing} {number} left on [[{day}]]", "day": day}
        for number in range(30)
        for thing in ("train", "ship")
        for day in ("monday", "friday")
    ]
)


@pytest.fixture
def model():
    return tiny.make("LlamaForCausalLM", pad_token_id=None)


def opened(model, **options):
    return foldviz.open(model, **{"tokenizer": tiny.tokenizer(), "data": FRAME} | options)


def doubled(x):
    return np.stack([2 * x])


def steered(study, layer="block1"):
    return study.network.resume(layer, ROWS, doubled)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("GPT2LMHeadModel", {"parts": "attention,mlp"}),
        ("LlamaForCausalLM", {"pooling": "tokens", "sample": 20}),
        ("BertForSequenceClassification", {"pooling": "mean"}),
        ("BertForMaskedLM", {}),
    ],
)
def test_a_loaded_model_and_its_name_give_the_same(name, options, tmp_path):
    model = tiny.make(name)
    FRAME.to_csv(tmp_path / "rows.csv", index=False)
    folder = tiny.save(model, tmp_path / "model")
    named = foldviz.open(folder, data=tmp_path / "rows.csv", **options)
    loaded = opened(model.train(), **options)
    assert loaded.description.outputs == named.description.outputs
    assert (loaded.layers, loaded.features) == (named.layers, named.features)
    assert loaded.notes == named.notes
    for layer in named.layers:
        np.testing.assert_allclose(loaded.activations(layer), named.activations(layer), atol=1e-5)
    np.testing.assert_allclose(steered(loaded), steered(named), atol=1e-4)
    assert not can_be_sent(loaded)


def test_heads_typed_texts_and_generation_are_those_of_its_name(model, tmp_path):
    def answers(network):
        head = network.run(ROWS, {Site.named("block1.head2"): doubled}).outputs
        typed = network.on_texts(["rain on [[friday]]"]).outputs()
        tokens, _ = network.continued("block0", 0, np.ones(32, np.float32), (), 4)
        return np.concatenate([head.ravel(), typed.ravel(), tokens])

    named = foldviz.open(tiny.save(model, tmp_path / "model"), data=FRAME)
    np.testing.assert_allclose(answers(opened(model).network), answers(named.network), atol=1e-4)


def state_of(model, words):
    modules = [
        (
            module.training,
            sorted(vars(module)),
            module._forward_hooks | module._forward_pre_hooks,
        )
        for module in model.modules()
    ]
    weights = [
        (part.data_ptr(), part.dtype, part.requires_grad, part.grad, part._version)
        for part in model.parameters()
    ]
    settings = (model.config.to_dict(), model.config._attn_implementation)
    return modules, weights, settings, words.padding_side, words.backend_tokenizer.to_str()


def test_the_model_and_tokenizer_are_left_as_they_were_even_after_an_error(model):
    words = tiny.tokenizer(padding_side="left")
    model.train().to(torch.bfloat16).model.layers[0].eval().requires_grad_(False)
    before = state_of(model, words)
    study = opened(model, tokenizer=words, parts="mlp")
    steered(study)
    study.network.gradients("block0", ROWS, np.ones((4, 8), np.float32))
    with pytest.raises(InputError, match="no marked word"):
        opened(model, tokenizer=words, data={"text": tiny.TEXTS}, pooling="marked")
    study.close()
    assert state_of(model, words) == before


def test_the_weights_are_shared_and_are_freed_with_the_study():
    model = tiny.make("GPT2LMHeadModel")
    study = opened(model)
    ours = study.network.checkpoint.loan.loaded.model
    assert [part.data_ptr() for part in ours.parameters()] == [
        part.data_ptr() for part in model.parameters()
    ]
    alive = [weakref.ref(model), weakref.ref(ours)]
    del model, ours, study
    gc.collect()
    assert [reference() for reference in alive] == [None, None]


def test_a_call_in_the_middle_of_our_pass_meets_none_of_our_hooks(model):
    study = opened(model)
    expected = tiny.run(model, "rain").logits
    seen = []

    def edit(x):
        seen.append(tiny.run(model, "rain").logits)
        return doubled(x)

    study.network.run(ROWS, {Site("block1"): edit})
    assert seen and all(torch.equal(logits, expected) for logits in seen)


def test_two_threads_can_steer_one_study(model):
    study = opened(model)
    layers = ["block0", "block1", "block2"] * 6
    expected = [steered(study, layer) for layer in layers]
    with ThreadPoolExecutor(3) as threads:
        together = list(threads.map(lambda layer: steered(study, layer), layers))
    np.testing.assert_allclose(together, expected, atol=1e-5)


def test_the_users_hooks_are_left_out_with_a_note(model):
    tiny.run(model, "rain")  # transformers now has hooks of its own on it
    assert not any("hooks" in note for note in opened(model).notes)
    calls = []
    model.model.layers[0].register_forward_hook(lambda *_: calls.append(1))
    assert any("hooks that you put on the model (1)" in note for note in opened(model).notes)
    assert not calls


def test_a_model_trained_further_is_captured_afresh(model):
    tuned = tiny.shaken(copy.deepcopy(model))
    assert not np.allclose(opened(model).activations("block2"), opened(tuned).activations("block2"))


@pytest.mark.parametrize(
    "change",
    [
        lambda linear: linear.weight[3, 17].add_(1),
        lambda linear: linear.weight.data[5].zero_(),
        lambda linear: linear.weight.data[:, 41].zero_(),
        lambda linear: setattr(linear, "weight", torch.nn.Parameter(2 * linear.weight)),
        lambda linear: linear.half(),
    ],
)
def test_weights_that_changed_after_opening_are_refused(model, change):
    study = opened(model)
    steered(study)
    with torch.no_grad():
        change(model.model.layers[2].mlp.down_proj)
    with pytest.raises(InputError, match="Call foldviz.open again"):
        steered(study)


def test_weights_that_were_put_back_are_accepted(model):
    study = opened(model)
    before = steered(study)
    weights = copy.deepcopy(model.state_dict())
    tiny.shaken(model).load_state_dict(weights)
    np.testing.assert_array_equal(steered(study), before)


def test_an_adapter_in_its_wrapper_takes_part(model):
    from peft import LoraConfig, get_peft_model

    plain = opened(model).activations("block2")
    adapted = tiny.shaken(get_peft_model(model, LoraConfig(target_modules=["v_proj"])))
    states = opened(adapted).activations("block1")[0]
    expected = tiny.run(adapted, "the train 0 left on monday").hidden_states[2][0, -1]
    np.testing.assert_allclose(states, expected, atol=1e-4)
    assert not np.allclose(plain[0], states)


def test_a_sentence_encoder_brings_its_tokenizer(tmp_path):
    from sentence_transformers import SentenceTransformer

    encoder = SentenceTransformer(str(tiny.save(tiny.make("BertModel"), tmp_path)), device="cpu")
    study = foldviz.open(encoder, data={"text": tiny.TEXTS})
    np.testing.assert_allclose(study.network.outputs(), encoder.encode(tiny.TEXTS), atol=1e-4)


@pytest.mark.parametrize("name", ["GPT2LMHeadModel", "BertModel"])
def test_a_saved_study_says_what_it_can_do_without_the_model(name, tmp_path):
    study = opened(tiny.make(name))
    foldviz.save(study, tmp_path / "study.foldviz")
    again = foldviz.open(tmp_path / "study.foldviz")
    np.testing.assert_array_equal(again.activations("block1"), study.activations("block1"))
    assert again.diagnose("block1", again.features[0])
    assert sum("not saved with it" in note for note in again.notes) == 1
    with pytest.raises(InputError, match="give the model to foldviz.open again"):
        again.patch("block1", again.features[0])
    foldviz.save(again, tmp_path / "again.foldviz")
    assert foldviz.open(tmp_path / "again.foldviz").notes == again.notes


def test_its_table_of_embeddings_opens(model):
    study = opened(model, data={"token": ["rain"], "wet": [1]}, table="tokens")
    assert study.options is None and not can_be_sent(study)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tokenizer": None}, "needs its tokenizer"),
        ({"tokenizer": "gpt2"}, "takes a loaded tokenizer"),
        ({"data": None}, "Give data= a data frame"),
        ({"data": tiny.TEXTS}, "For a list of texts"),
        ({"data": {"text": tiny.TEXTS, "wet": [1]}}, "'wet' has 1 rows"),
        ({"dtype": "float16"}, "dtype= does not apply"),
    ],
)
def test_what_is_missing_is_said_in_one_line(model, options, message):
    with pytest.raises(InputError, match=message) as refusal:
        opened(model, **options)
    assert "\n" not in str(refusal.value)


def test_other_modules_are_sent_to_from_module():
    with pytest.raises(InputError, match="from_module"):
        foldviz.open(torch.nn.Linear(2, 2), data=FRAME)
