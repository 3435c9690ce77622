import numpy as np
import pandas as pd
import pytest
import torch
import transformers

import foldviz
from foldviz import InputError
from foldviz.networks.encoder import DEFAULT_ENCODER
from foldviz.networks.pretrained.hub import locate
from foldviz.networks.pretrained.network import load

GPT2, SST2 = "openai-community/gpt2", "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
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


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    folder = tmp_path_factory.mktemp("llama")
    torch.manual_seed(0)
    config = transformers.LlamaConfig(
        vocab_size=50257,
        hidden_size=32,
        intermediate_size=64,
        num_hidden_layers=3,
        num_attention_heads=4,
        num_key_value_heads=2,
        max_position_embeddings=16,
        initializer_range=0.2,
    )
    transformers.LlamaForCausalLM(config).save_pretrained(folder)
    tokenizer = transformers.AutoTokenizer.from_pretrained(locate(GPT2))
    tokenizer.chat_template = "Q: {{ messages[0].content }} A:"
    tokenizer.save_pretrained(folder)
    return str(folder)


@pytest.mark.parametrize(
    ("name", "pooling"),
    [
        (GPT2, None),
        (SST2, None),
        (SST2, "mean"),
        (DEFAULT_ENCODER, None),
        ("llama", None),
        ("llama", "mean"),
        ("llama", "first"),
    ],
)
def test_capture_and_patches_equal_the_models_own_forward_pass(table, llama, name, pooling):
    network = foldviz.open(
        f"hf:{llama if name == 'llama' else name}", data=table, pooling=pooling
    ).network
    loaded, layers = load(network.checkpoint), list(network.description.layers)
    sentence = loaded.kind == "sentence encoder"
    core = loaded.model[0].auto_model if sentence else loaded.model
    ids = loaded.tokenize(TEXTS, network.pooling, False).ids
    lengths = torch.tensor([len(row) for row in ids])
    mask = (torch.arange(lengths.max()) < lengths[:, None]).long()
    padded = {
        "input_ids": torch.nn.utils.rnn.pad_sequence([torch.tensor(row) for row in ids], True),
        "attention_mask": mask,
    }
    chosen = (
        mask
        if network.pooling == "mean"
        else torch.nn.functional.one_hot((lengths - 1) * (network.pooling == "last"), mask.shape[1])
    )
    chosen = chosen[:, :, None].float()

    def answer():
        if sentence:
            return loaded.model(dict(padded))["sentence_embedding"]
        logits = core(**padded).logits
        return (
            logits if network.tokens is None else logits[range(4), lengths - 1][:, network.tokens]
        )

    for layer, states in zip(
        layers[:-1], core(**padded, output_hidden_states=True).hidden_states, strict=False
    ):
        assert network.activations(layer) == pytest.approx(
            ((states * chosen).sum(1) / chosen.sum(1)).numpy(), abs=2e-4, rel=1e-4
        )
    assert network.outputs() == pytest.approx(answer().numpy(), abs=1e-3)
    for depth in (0, 2, len(layers) - 1):
        change = (
            torch.randn(
                2,
                4,
                network.description.layers[layers[depth]],
                generator=torch.Generator().manual_seed(0),
            )
            * 0.3
        )
        found = network.resume(
            layers[depth], np.arange(4), lambda x, change=change: x + change.numpy()
        )
        added = change[1][:, None] * chosen
        if depth:
            hook = loaded.blocks[depth - 1].register_forward_hook(
                lambda _, __, out, added=added: out + added
            )
        else:
            hook = loaded.blocks[0].register_forward_pre_hook(
                lambda _, args, added=added: (args[0] + added, *args[1:])
            )
        with hook:
            assert found[1] == pytest.approx(answer().numpy(), abs=2e-3)
    weights, step = np.ones_like(network.outputs()), 0.01 * change[:1].numpy()
    moved = network.resume(
        layers[1], np.arange(4), lambda x: x + np.concatenate([step, -step])
    ).sum(-1)
    slopes = (network.gradients(layers[1], np.arange(4), weights) * step[0]).sum(1)
    assert slopes == pytest.approx((moved[0] - moved[1]) / 2, abs=2e-3, rel=0.1)
    assert network.on_texts(TEXTS[1:2]).outputs()[0] == pytest.approx(
        network.outputs()[1], abs=1e-3
    )


def test_long_texts_are_counted_and_a_second_opening_loads_no_model(table, llama):
    foldviz.open(llama, data=table)
    load.cache_clear()
    assert (
        "1 texts are longer than 16 tokens and were cut." in foldviz.open(llama, data=table).notes
    )
    assert load.cache_info().misses == 0


def test_marked_words_chat_templates_and_pins(tmp_path, llama):
    def last_block(text, **options):
        pd.DataFrame({"text": [text]}).to_csv(tmp_path / "one.csv", index=False)
        return np.array(
            foldviz.open(llama, data=tmp_path / "one.csv", **options).activations("block2")
        )

    assert last_block("See you on [[Monday]] at noon", pooling="marked") == pytest.approx(
        last_block("See you on Monday"), abs=1e-4
    )
    assert last_block("Why?", chat=True) == pytest.approx(last_block("Q: Why? A:"), abs=1e-4)
    assert (
        foldviz.open(llama, data=tmp_path / "one.csv", pin=[" cat"]).description.outputs[0]
        == " cat"
    )
    with pytest.raises(InputError, match="no marked word"):
        last_block("no mark", pooling="marked")
    with pytest.raises(InputError, match="not one token"):
        last_block("a", pin=["antidisestablishment"])


def test_adapters_and_random_weights_change_the_layers(tmp_path, table, llama):
    import peft

    config = peft.LoraConfig(
        target_modules=["v_proj"], init_lora_weights=False, task_type="CAUSAL_LM"
    )
    tuned = peft.get_peft_model(
        transformers.AutoModelForCausalLM.from_pretrained(llama), config
    ).eval()
    tuned.save_pretrained(tmp_path)
    base, adapted, untrained = (
        foldviz.open(source, data=table, **options)
        for source, options in [(llama, {}), (tmp_path, {}), (f"hf:{SST2}", {"untrained": True})]
    )
    expected = tuned(torch.tensor([[17250]]), output_hidden_states=True).hidden_states[2][0, 0]
    assert adapted.activations("block1")[0] == pytest.approx(expected.detach().numpy(), abs=1e-4)
    assert not np.allclose(base.activations("block1"), adapted.activations("block1"), atol=0.01)
    assert (
        np.abs(untrained.network.outputs()).max()
        < 1
        < np.abs(foldviz.open(f"hf:{SST2}", data=table).network.outputs()).max()
    )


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
    assert fold.typed(fold.rows.texts[0]).outputs()[0] == pytest.approx(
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
