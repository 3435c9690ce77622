import numpy as np
import peft
import pytest
from safetensors.torch import load_file, save_file
from sentence_transformers import CrossEncoder, SentenceTransformer
from sentence_transformers.sentence_transformer import modules

from foldviz import InputError
from foldviz.models.encoder import encode
from tests import tiny


def encoder(folder, mode="mean", name="BertModel", words=None, **settings):
    base = tiny.save(tiny.make(name), folder / "base", words or tiny.tokenizer(framed=True))
    parts = [modules.Transformer(str(base)), modules.Pooling(32, mode), modules.Dense(32, 16)]
    return SentenceTransformer(modules=[*parts, modules.Normalize()], device="cpu", **settings)


def check(model, folder):
    model.eval().save(str(folder / "encoder"))
    expected = model.encode(tiny.TEXTS)
    network = tiny.study_of(folder / "encoder").network
    assert network.outputs() == pytest.approx(expected, abs=1e-4)
    assert encode(str(folder / "encoder"), tiny.TEXTS, "cpu") == pytest.approx(expected, abs=1e-4)
    unpatched = network.resume("block1", np.arange(5), lambda states: states[None])[0]
    assert unpatched == pytest.approx(expected, abs=1e-4)
    return network


@pytest.mark.parametrize("mode", ["mean", "cls", "max", "weightedmean", "lasttoken"])
def test_the_last_block_is_pooled_as_the_encoder_pools_it(tmp_path, mode):
    model = encoder(tmp_path, mode)
    pooled = SentenceTransformer(modules=list(model)[:2], device="cpu").encode(tiny.TEXTS)
    assert check(model, tmp_path).activations("block2") == pytest.approx(pooled, abs=1e-4)


@pytest.mark.parametrize(
    "settings", [dict(prompts={"q": "the play "}, default_prompt_name="q"), dict(truncate_dim=8)]
)
def test_an_encoders_settings_apply(tmp_path, settings):
    check(encoder(tmp_path, **settings), tmp_path)


def test_a_chat_template_applies(tmp_path):
    words = tiny.tokenizer(
        chat_template="{% for m in messages %}<u>{{ m.content }}</u>{% endfor %}"
    )
    check(encoder(tmp_path, "lasttoken", "LlamaModel", words), tmp_path)


def test_a_dated_chat_template_applies(tmp_path):
    words = tiny.tokenizer(chat_template="{{ strftime_now('%Y') }} {{ messages[0].content }}")
    check(encoder(tmp_path, "lasttoken", "LlamaModel", words), tmp_path)


def test_an_encoder_with_an_adapter(tmp_path):
    model = encoder(tmp_path)
    plain = model.encode(tiny.TEXTS)
    model.add_adapter(peft.LoraConfig(r=4, init_lora_weights=False, target_modules=["value"]))
    assert not np.allclose(check(model, tmp_path).outputs(), plain, atol=1e-3)


def test_a_dense_part_without_its_weights_is_refused(tmp_path):
    encoder(tmp_path).save(str(tmp_path / "encoder"))
    path = tmp_path / "encoder" / "2_Dense" / "model.safetensors"
    save_file({f"module.{name}": one.clone() for name, one in load_file(path).items()}, path)
    with pytest.raises(InputError, match="linear.weight"):
        tiny.study_of(tmp_path / "encoder")


def test_a_cross_encoder_gives_its_score(tmp_path):
    model = tiny.make("BertForSequenceClassification", num_labels=1)
    CrossEncoder(str(tiny.save(model, tmp_path / "base"))).save(str(tmp_path / "cross"))
    expected = np.stack([tiny.run(model, text).logits[0] for text in tiny.TEXTS])
    assert tiny.study_of(tmp_path / "cross").network.outputs() == pytest.approx(expected, abs=1e-4)
