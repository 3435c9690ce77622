"""A model is the one named, or it is refused."""

import json
import shutil
from types import SimpleNamespace

import huggingface_hub
import numpy as np
import pytest
from safetensors.torch import load_file, save_file

import foldviz
from foldviz import InputError
from tests import tiny


@pytest.fixture
def bert(tmp_path):
    return tiny.save(tiny.make("BertForSequenceClassification"), tmp_path / "bert")


def rewrite_weights(folder, change):
    path = folder / "model.safetensors"
    weights = {name: one.clone() for name, one in load_file(path).items()}
    save_file(change(weights), path, {"format": "pt"})


def rewrite_config(folder, **settings):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | settings))


@pytest.mark.parametrize("prefix", ["_orig_mod.", "module.", "module._orig_mod."])
@pytest.mark.parametrize("name", ["BertForSequenceClassification", "GPT2LMHeadModel", "BertModel"])
def test_prefixes_left_by_wrappers_load_the_real_weights(tmp_path, name, prefix):
    clean = tiny.save(tiny.make(name), tmp_path / "clean")
    wrapped = shutil.copytree(clean, tmp_path / "wrapped")
    rewrite_weights(wrapped, lambda weights: {prefix + key: one for key, one in weights.items()})
    found = tiny.study_of(wrapped)
    expected = tiny.study_of(clean)
    assert found.network.outputs() == pytest.approx(expected.network.outputs(), abs=1e-5)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda w: {key: one for key, one in w.items() if "layer.1." not in key}, "layer.1"),
        (lambda w: {key: one for key, one in w.items() if "classifier" not in key}, "classifier"),
        (lambda w: {f"backbone.{key}": one for key, one in w.items()}, "backbone"),
        (lambda w: w | {"classifier.weight": w["classifier.weight"][:, :8].clone()}, "classifier"),
    ],
)
def test_weights_that_would_be_random_are_named(bert, change, named):
    rewrite_weights(bert, change)
    with pytest.raises(InputError, match=f"would be random.*{named}"):
        tiny.study_of(bert)


def test_blocks_that_the_config_leaves_out_are_named(bert):
    rewrite_config(bert, num_hidden_layers=2)
    with pytest.raises(InputError, match="no place.*layer.2"):
        tiny.study_of(bert)


def test_a_config_that_wants_its_own_code_is_refused(bert):
    rewrite_config(bert, auto_map={"AutoModel": "mine.MyBert"})
    (bert / "mine.py").write_text("raise SystemExit")
    with pytest.raises(InputError, match="never runs"):
        tiny.study_of(bert)


@pytest.mark.parametrize("name", ["GPT2LMHeadModel", "BertModel", "LlamaForCausalLM"])
def test_a_model_opens_only_once_it_has_its_tokenizer(tmp_path, name):
    tiny.make(name).save_pretrained(tmp_path / "model")
    with pytest.raises(InputError, match="no tokenizer files"):
        tiny.study_of(tmp_path / "model")
    tiny.tokenizer().save_pretrained(tmp_path / "model")
    states = tiny.study_of(tmp_path / "model").activations("block1")
    assert len(np.unique(states, axis=0)) == len(tiny.TEXTS)


def test_changed_weights_are_captured_again(bert):
    before = np.array(tiny.study_of(bert).network.outputs())
    rewrite_weights(bert, lambda w: w | {"classifier.bias": w["classifier.bias"] + 1})
    assert tiny.study_of(bert).network.outputs() == pytest.approx(before + 1, abs=1e-5)


@pytest.fixture
def hub(tmp_path, bert, monkeypatch):
    """A stand-in for the hub that serves `bert`, with a cache that holds only its weights."""
    snapshot = tmp_path / "snapshots" / "c0ffee"
    shutil.copytree(bert, snapshot, ignore=shutil.ignore_patterns("tokenizer*"))

    def cached(_, file, revision=None):
        return str(snapshot / file) if (snapshot / file).exists() else None

    def download(_, file, **__):
        return shutil.copy(bert / file, snapshot / file)

    files = [SimpleNamespace(rfilename=file.name) for file in bert.iterdir()]
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", cached)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    monkeypatch.setattr(
        huggingface_hub, "model_info", lambda *_, **__: SimpleNamespace(siblings=files)
    )
    tiny.study_of(bert)
    return snapshot


def failing(error):
    def ask(*_, **__):
        raise error

    return ask


def test_a_half_filled_download_is_finished(hub, bert):
    found = foldviz.open("hf:lab/half", data=bert.with_suffix(".csv"))
    assert found.network.outputs() == pytest.approx(tiny.study_of(bert).network.outputs(), abs=1e-5)


def test_a_half_filled_download_is_refused_offline(hub, bert, monkeypatch, run):
    monkeypatch.setattr(huggingface_hub, "model_info", failing(ConnectionError("offline")))
    status, _, err = run("audit", "hf:lab/offline", "--data", bert.with_suffix(".csv"))
    assert status == 2 and "no tokenizer files" in err


def test_a_gated_model_names_its_licence_and_the_login(hub, bert, monkeypatch, run):
    shutil.rmtree(hub)
    refusal = SimpleNamespace(status_code=403, headers={}, request=None)
    error = huggingface_hub.errors.GatedRepoError("gated", response=refusal)
    monkeypatch.setattr(huggingface_hub, "model_info", failing(error))
    status, _, err = run("audit", "hf:lab/gated", "--data", bert.with_suffix(".csv"))
    assert status == 2 and "licence" in err and "hf auth login" in err


def test_a_second_set_of_weights_and_broken_ones_are_named(bert):
    (bert / "pytorch_model.bin").touch()
    assert any("pytorch_model.bin" in note for note in tiny.study_of(bert).notes)
    rewrite_weights(bert, lambda w: w | {"classifier.bias": w["classifier.bias"] * np.nan})
    with pytest.raises(InputError, match="weights are broken"):
        tiny.study_of(bert)
