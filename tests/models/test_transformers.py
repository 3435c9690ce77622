import numpy as np
import pandas as pd
import pytest
import torch

import foldviz
from foldviz import InputError
from foldviz.models.encoder import DEFAULT_ENCODER
from foldviz.models.pretrained.in_memory import load, seat_of
from foldviz.questions.axes import typed

GPT2 = "openai-community/gpt2"
SST2 = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
TEXTS = [
    "Hi",
    "A fine film.",
    "A dull film.",
    "It went on and on, and nobody in the room could say why it had begun.",
]


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    path = tmp_path_factory.mktemp("texts") / "texts.csv"
    pd.DataFrame({"text": TEXTS}).to_csv(path, index=False)
    return path


@pytest.mark.parametrize("name", [GPT2, SST2, DEFAULT_ENCODER])
def test_patches_of_real_models_equal_their_own_forward_pass(table, name):
    network = foldviz.open(f"hf:{name}", data=table).network
    loaded = load(network.checkpoint)
    rows = np.arange(len(TEXTS))

    def answer(text):
        if name == DEFAULT_ENCODER:
            return loaded.model.encode(text)
        logits = loaded.model(**loaded.tokenizer(text, return_tensors="pt")).logits[0]
        return logits[-1, network.tokens] if name == GPT2 else logits

    assert network.outputs() == pytest.approx(np.stack([answer(one) for one in TEXTS]), abs=1e-3)
    change = np.random.default_rng(0).normal(0, 0.3, network.description.layers["block1"])
    where = {GPT2: -1, SST2: 0, DEFAULT_ENCODER: slice(None)}[name]

    def add(_, __, states):
        states[:, where] += torch.as_tensor(change, dtype=torch.float32)

    found = network.resume("block1", rows, lambda x: (x + change)[None])[0]
    with loaded.stack.blocks[1].register_forward_hook(add):
        assert found == pytest.approx(np.stack([answer(one) for one in TEXTS]), abs=2e-3)
    ahead, behind = network.resume(
        "block1", rows, lambda x: np.stack([x + 0.01 * change, x - 0.01 * change])
    ).sum(-1)
    slopes = network.gradients("block1", rows, np.ones_like(network.outputs())) @ (0.01 * change)
    assert slopes == pytest.approx((ahead - behind) / 2, abs=2e-3, rel=0.1)


def test_a_second_opening_loads_no_model(table):
    foldviz.open(f"hf:{SST2}", data=table).close()
    again = foldviz.open(f"hf:{SST2}", data=table)
    assert again.activations("block0").any()
    assert seat_of(again.network.checkpoint).model is None


def test_an_untrained_model_has_random_weights(table):
    untrained, trained = (
        np.abs(foldviz.open(f"hf:{SST2}", data=table, untrained=random).network.outputs()).max()
        for random in (True, False)
    )
    assert untrained < 1 < trained


def test_an_encoder_shows_probes_and_its_layers_can_precede_a_head(fold):
    study = foldviz.open(f"hf:{DEFAULT_ENCODER}", data="example:reviews")
    assert study.patch("block5", "sentiment", tau=[-2, 2]).positive_share[
        "sentiment (probe)"
    ].tolist() == [0, 1]
    alone, stacked = (
        foldviz.open("fold", data="example:reviews", encoder_layers=both) for both in (False, True)
    )
    assert stacked.layers == [*study.layers, *alone.layers]
    assert stacked.network.resume("block3", np.arange(3), lambda x: x[None])[0] == pytest.approx(
        alone.network.outputs()[:3], abs=1e-2
    )
    assert typed(fold, fold.rows.texts[0]).outputs()[0] == pytest.approx(
        fold.network.outputs()[0], abs=0.1
    )


@pytest.mark.parametrize(
    ("config", "modules"),
    [
        ("{}", '[{"type": "mine.Module", "path": ""}]'),
        ('{"_attn_implementation": "someone/kernel"}', "[]"),
    ],
)
def test_code_named_by_a_model_is_never_run(tmp_path, table, config, modules):
    (tmp_path / "config.json").write_text(config)
    (tmp_path / "modules.json").write_text(modules)
    with pytest.raises(InputError, match="never runs"):
        foldviz.open(tmp_path, data=table)
