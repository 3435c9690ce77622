"""A steer around the user's own calls of the model."""

import numpy as np
import pandas as pd
import pytest
import torch

import foldviz
from foldviz import InputError
from foldviz.core.intervention import Intervention
from foldviz.models.hooks import forward_parameters
from foldviz.questions import answers
from foldviz.questions.base_study import patch_point
from foldviz.questions.moves import value_move
from tests import tiny

DAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
THINGS = ["train", "ship", "play", "seats", "rain", "long play", "hard train", "dull ship"]
TEMPLATES = ["the {} left on [[{}]] was dull", "we all thought the {} on [[{}]]", "the {} [[{}]]"]
TABLE = pd.DataFrame(
    {"text": template.format(thing, day), "day": day}
    for template in TEMPLATES
    for thing in THINGS
    for day in DAYS
)
SHORT = "the ship left on monday and"
LONG = "we all thought the train left on thursday and the seats were"
GREEDY = dict(max_new_tokens=5, do_sample=False, return_dict_in_generate=True, output_logits=True)


@pytest.fixture(scope="module")
def model():
    return tiny.make("LlamaForCausalLM")


@pytest.fixture(scope="module")
def study(model):
    return foldviz.open(model, tokenizer=tiny.tokenizer(), data=TABLE, pooling="marked")


@pytest.fixture(autouse=True)
def no_hook_is_left(model):
    def hooks():
        return [(len(m._forward_hooks), len(m._forward_pre_hooks)) for m in model.modules()]

    before = hooks()
    with torch.no_grad():
        yield
    assert hooks() == before
    assert "generate" not in vars(model)


def encoded(*texts, side="left"):
    words = tiny.tokenizer(padding_side=side)
    return words(list(texts), return_tensors="pt", padding=True, return_token_type_ids=False)


def steered_logits(study, text, layer="block0", **setting):
    steer = answers.steer_from(study, Intervention(layer, "day", text=text), **setting)
    before, after = answers._logits(study, steer)
    assert np.abs(after - before).max() > 0.01
    return after[0]


@pytest.mark.parametrize("at", [None, 4, -2, "monday", "on [[monday]]", [4], {"day": 4}])
def test_it_gives_the_logits_of_steer(study, model, at):
    with study.steering("block0", day="friday", at=at) as given:
        logits = model(**encoded(SHORT)).logits
    assert given is model
    np.testing.assert_allclose(logits[0, -1], steered_logits(study, SHORT, to="friday"), atol=1e-4)


@pytest.mark.parametrize("side", ["left", "right"])
def test_padding_changes_nothing(study, model, side):
    inputs = encoded(SHORT, LONG, side=side)
    with study.steering("block0", day="friday"):
        logits = model(**inputs).logits
    for row, text in enumerate((SHORT, LONG)):
        last = logits[row][inputs.attention_mask[row] == 1][-1]
        np.testing.assert_allclose(last, steered_logits(study, text, to="friday"), atol=1e-4)


@pytest.mark.parametrize("pooling", ["last", "mean"])
def test_it_acts_where_the_study_reads(model, pooling):
    table = TABLE.assign(text=TABLE.text.str.replace(r"\[\[(.*)\]\].*", r"\1", regex=True))
    study = foldviz.open(model, tokenizer=tiny.tokenizer(), data=table, pooling=pooling)
    text = "the ship left on monday"
    with study.steering("block0", day="friday"):
        logits = model(**encoded(text, LONG)).logits
    np.testing.assert_allclose(logits[0, -1], steered_logits(study, text, to="friday"), atol=1e-4)


@pytest.mark.parametrize("at", [None, -2])
def test_generation_steers_the_prompt_with_or_without_a_cache(study, model, at):
    inputs = encoded(SHORT, "we all thought the train left on thursday and")
    with study.steering("block0", day="friday", at=at):
        cached, uncached = (
            model.generate(**inputs, **GREEDY, use_cache=on) for on in (True, False)
        )
        model.generate(**inputs, **GREEDY, num_beams=2)
    torch.testing.assert_close(cached.logits, uncached.logits, atol=1e-4, rtol=0)
    expected = study.steer("block0", "day", to="friday", text=SHORT, generate=5).continuation[1]
    assert tiny.tokenizer().decode(cached.sequences[0, -5:], skip_special_tokens=True) == expected


def test_a_cache_is_continued_only_if_it_was_steered(study, model):
    ids = encoded(SHORT).input_ids
    name = "cache" if "cache" in forward_parameters(model) else "past_key_values"  # by version
    stale = model(ids[:, :-1])[1]
    with study.steering("block0", day="friday"):
        cache = model(ids[:, :-1])[1]
        logits = model(ids[:, -1:], **{name: cache}).logits
        with pytest.raises(InputError, match="key-value cache"):
            model(ids[:, -1:], **{name: stale})
    np.testing.assert_allclose(logits[0, -1], steered_logits(study, SHORT, to="friday"), atol=1e-4)


def test_steers_of_two_layers_nest_in_either_order(study, model):
    def logits(*layers):
        with study.steering(layers[0], day="friday"), study.steering(layers[1], day="sunday"):
            return model.generate(**encoded(SHORT), **GREEDY).logits[0]

    with study.steering("block1", day="sunday"), study.steering("block0", day="friday"):
        swapped = model(**encoded(SHORT)).logits[:, -1]
    torch.testing.assert_close(logits("block0", "block1"), swapped, atol=1e-4, rtol=0)
    assert not np.allclose(swapped[0], steered_logits(study, SHORT, to="friday"), atol=1e-3)


@pytest.mark.parametrize(
    ("text", "at", "said"),
    [
        ("the ship left", None, "No value of day"),
        ("on monday and on friday", None, "2 values of day"),
        ("the ship left on [[monday]]", None, "brackets"),
        (SHORT, 9, "no token 9"),
        (SHORT, "train", "occurs 0 times"),
        (SHORT, [1, 2], "lists 2 entries"),
        (SHORT, 1.5, "index or a word"),
        (SHORT, {"month": 1}, "not being steered"),
        ("monday was dull", None, "first token"),
    ],
)
def test_it_refuses_when_it_cannot_tell_where(study, model, text, at, said):
    with pytest.raises(InputError, match=said), study.steering("block0", day="friday", at=at):
        model(**encoded(text))


def test_an_interrupt_leaves_no_hook(study, model):
    def interrupt(*_):
        raise KeyboardInterrupt

    with (
        model.model.layers[2].register_forward_hook(interrupt),
        pytest.raises(KeyboardInterrupt),
        study.steering("block0", day="friday"),
    ):
        model.generate(**encoded(SHORT), **GREEDY)


def test_another_model_is_not_silently_left_unsteered(study, fold):
    with pytest.raises(InputError, match="Nothing was"), study.steering("block0", day="friday"):
        tiny.make("LlamaForCausalLM")(**encoded(SHORT))
    with pytest.raises(InputError, match="call yourself"), fold.steering(fold.layers[1], x=1):
        pass


def test_a_module_takes_several_variables_and_its_study_is_not_steered():
    random = np.random.default_rng(0)
    labels = {"size": random.integers(8, size=800), "weight": random.integers(8, size=800)}
    clean = np.column_stack(list(labels.values()))
    inputs = torch.tensor(clean + 0.01 * random.normal(size=clean.shape)).float()
    torch.manual_seed(0)
    module = torch.nn.Sequential(torch.nn.Linear(2, 8), torch.nn.Linear(8, 3))
    study = foldviz.from_module(module, inputs, labels, numeric=list(labels))
    with study.steering("0", size=5, by={"weight": 1}, own={"size": [1, 7]}):
        outputs = module(torch.tensor([[1.0, 2.0], [7.0, 4.0]]))
        inside = study.network.run(np.arange(4), {}).outputs
    wanted = module(torch.tensor([[5.0, 3.0], [5.0, 5.0]]))
    torch.testing.assert_close(outputs, wanted, atol=0.05, rtol=0)
    np.testing.assert_allclose(inside, study.network.outputs()[:4], atol=1e-5)


def test_a_module_of_tokens_generates(model):
    inputs = encoded(*TABLE.text.str.replace(r"\[\[(.*)\]\].*", r"\1", regex=True), side="right")
    layer = "model.layers.0"
    study = foldviz.from_module(model, dict(inputs), {"day": TABLE.day}, layers=[layer])
    plain = model.generate(**encoded(SHORT, LONG), **GREEDY)
    for at in (None, 4):
        with study.steering(layer, day="sunday", at=at):
            cached, uncached = (
                model.generate(**encoded(SHORT, LONG), **GREEDY, use_cache=on)
                for on in (True, False)
            )
        torch.testing.assert_close(cached.logits, uncached.logits, atol=1e-4, rtol=0)
        assert not torch.allclose(cached.logits[0], plain.logits[0], atol=1e-3)


def test_a_study_of_tokens_needs_to_be_told_where(model):
    study = foldviz.open(model, tokenizer=tiny.tokenizer(), data=TABLE[["text"]], pooling="tokens")
    with pytest.raises(InputError, match="Say which"), study.steering("block0", position=2):
        pass


@pytest.mark.parametrize("layer", ["embeddings", "block1.mlp"])
def test_a_classifier_opened_by_name_is_given_to_the_block(tmp_path, layer):
    words = tiny.tokenizer(framed=True)
    folder = tiny.save(tiny.make("BertForSequenceClassification"), tmp_path / "bert", words)
    study = foldviz.open(folder, data=TABLE, pooling="marked", parts=["mlp"])
    with study.steering(layer, day="friday") as model:
        logits = model(**words([SHORT, LONG], padding=True, return_tensors="pt")).logits
    expected = study.steer(layer, "day", to="friday", text=SHORT).patched
    assert not np.allclose(expected.before, expected.after, atol=1e-3)
    np.testing.assert_allclose(logits[:1], expected.after, atol=1e-4)


def test_a_module_that_is_read_at_one_token_is_told_which(model):
    texts = TABLE.text.str.replace(r"\[\[(.*)\]\].*", r"\1", regex=True)
    inputs = dict(encoded(*texts, side="right"))
    layer = "model.layers.0"
    study = foldviz.from_module(model, inputs, {"day": TABLE.day}, layers=[layer], pooling="last")
    with study.steering(layer, day="friday", at=-1, own={"day": TABLE.day[0]}):
        logits = model(**encoded(texts[0], LONG)).logits
    # With no row left out of the fit; study.steer would leave out the row that it moves.
    steer = answers.steer_from(study, Intervention(layer, "day", rows=()), to="friday")
    point = patch_point(study, layer)
    (expected,) = value_move(study, steer).outputs(point, np.arange(1), [steer.setting])
    np.testing.assert_allclose(logits[:1, -1], expected, atol=1e-4)
    assert not np.allclose(study.network.outputs()[:1], expected, atol=0.1)
    with pytest.raises(InputError, match="Say which"), study.steering(layer, day="friday"):
        model(**encoded(SHORT))
