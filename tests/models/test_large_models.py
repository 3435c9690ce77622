"""Half precision, models that do not fit, and studies that travel without their model."""

from functools import partial

import accelerate
import numpy as np
import pytest
import torch

import foldviz
from foldviz.audit.sentences import NO_MODEL
from foldviz.core.errors import InputError
from foldviz.intervene.answers import whole_logits
from foldviz.intervene.point import PatchPoint
from foldviz.models.agreement import agree
from foldviz.models.pretrained import passes, placing
from foldviz.models.pretrained.checkpoint import find_checkpoint
from foldviz.models.pretrained.hub import locate
from foldviz.models.pretrained.in_memory import load
from foldviz.ui.cli.main import main
from tests import tiny
from tests.models.test_token_rows import TEXTS

REVIEWS = "hf:distilbert/distilgpt2", "example:reviews"


@pytest.mark.parametrize(
    "name", ["LlamaForCausalLM", "GPT2LMHeadModel", "BertForSequenceClassification"]
)
@pytest.mark.parametrize("dtype", ["bfloat16", "float16"])
def test_half_precision_patches_alike_and_is_still_the_same_model(tmp_path, name, dtype):
    folder = tiny.save(tiny.make(name), tmp_path / "m")
    whole, half = (tiny.study_of(folder, TEXTS, dtype=one) for one in ("auto", dtype))
    assert load(half.network.checkpoint).core.dtype == getattr(torch, dtype)
    foldviz.save(half, tmp_path / "s.foldviz")
    point = PatchPoint(foldviz.open(tmp_path / "s.foldviz").network, "block0")
    rows = np.arange(9)
    change = np.random.default_rng(0).standard_normal((1, 9, 32), np.float32)
    expected = whole_logits(PatchPoint(whole.network, "block0"), rows, change)
    assert agree(whole_logits(point, rows, change), expected, 0.1)


def test_half_precision_gives_a_real_models_verdicts():
    options = dict(data=REVIEWS[1], layers="block1,block4", sample=300)
    model = "hf:sentence-transformers/all-MiniLM-L6-v2"
    whole, half = (foldviz.open(model, dtype=one, **options) for one in ("float32", "bfloat16"))
    assert [one.verdict for one in half.audit().cells] == [
        one.verdict for one in whole.audit().cells
    ]
    assert len(half.rows) == 300


def test_a_model_that_cannot_fit_is_refused_with_the_sizes(tmp_path, monkeypatch):
    monkeypatch.setattr(placing, "_free_memory", lambda _: [10_000])
    with pytest.raises(InputError, match=r"needs 0.0 GB .* float32, and 0.0 GB are free"):
        tiny.study_of(tiny.save(tiny.make("LlamaForCausalLM"), tmp_path / "m"))


@pytest.mark.parametrize(
    ("free", "where"), [([10**9, 2 * 10**9], "cuda:1"), ([150_000] * 2, "balanced")]
)
def test_weights_go_to_one_gpu_or_else_to_several(tmp_path, monkeypatch, free, where):
    folder = tiny.save(tiny.make("LlamaForCausalLM"), tmp_path / "m")
    monkeypatch.setattr(placing, "_free_memory", lambda _: free)
    monkeypatch.setattr(placing, "torch_device", lambda _: "cuda")
    assert placing.placement(find_checkpoint(str(folder)), folder)["device_map"] == where


def test_accelerates_hooks_outlast_a_patch(tmp_path):
    network = tiny.study_of(tiny.save(tiny.make("LlamaForCausalLM"), tmp_path / "m")).network
    loaded = load(network.checkpoint)
    patched = partial(network.resume, "block1", np.arange(5), lambda x: 2 * x[None])
    expected = patched()
    parts = [*loaded.stack.blocks, loaded.model.lm_head]
    for part in parts:
        accelerate.hooks.add_hook_to_module(part, accelerate.hooks.AlignDevicesHook("cpu"))
    own = [part.forward for part in parts]
    assert patched() == pytest.approx(expected) and [part.forward for part in parts] == own


@pytest.mark.parametrize("pooling", ["last", "tokens"])
def test_out_of_memory_the_batch_shrinks(tmp_path, monkeypatch, pooling):
    model = tiny.make("LlamaForCausalLM")
    capture = passes.capture
    expected = tiny.study_of(tiny.save(model, tmp_path / "a"), TEXTS, pooling=pooling)

    def cramped(loaded, batch):
        if len(batch.ids) > 3:
            raise torch.OutOfMemoryError
        return capture(loaded, batch)

    monkeypatch.setattr(passes, "capture", cramped)
    found = tiny.study_of(tiny.save(model, tmp_path / "b"), TEXTS, pooling=pooling)
    assert found.activations("block1") == pytest.approx(expected.activations("block1"), abs=2e-4)


def test_a_revision_opens_its_own_commit():
    commit = locate("distilbert/distilgpt2").name
    assert locate(f"distilbert/distilgpt2@{commit}").name == commit
    assert foldviz.open(f"{REVIEWS[0]}@main", table="positions").name == "distilgpt2@main positions"


def test_a_saved_study_does_not_fetch_a_large_model_unasked(tmp_path, monkeypatch):
    study = foldviz.open(REVIEWS[0], data=REVIEWS[1], layers="block1,block4", sample=300)
    foldviz.save(study, tmp_path / "s.foldviz")
    monkeypatch.setattr("foldviz.models.pretrained.reference._WIDEST_FETCHED", 768)
    monkeypatch.setattr("foldviz.models.pretrained.checkpoint.is_here", lambda _: False)
    again = foldviz.open(tmp_path / "s.foldviz")
    assert again.audit().cells
    with pytest.raises(InputError, match="--model hf:distilbert/distilgpt2"):
        again.patch("block1", "sentiment")


def test_a_study_gives_its_pages_and_evidence_without_its_model(tmp_path, monkeypatch, capsys):
    study = foldviz.open(REVIEWS[0], data=REVIEWS[1], layers="block4", sample=300)
    foldviz.save(study, saved := tmp_path / "s.foldviz")
    monkeypatch.setattr("foldviz.models.pretrained.reference._WIDEST_FETCHED", 768)
    monkeypatch.setattr("foldviz.models.pretrained.checkpoint.is_here", lambda _: False)
    foldviz.report(foldviz.open(saved), tmp_path / "report.html")
    assert NO_MODEL in (tmp_path / "report.html").read_text()
    foldviz.figure(foldviz.open(saved), tmp_path / "view.html")
    assert (tmp_path / "view.html").stat().st_size > 10_000
    assert main(["audit", str(saved), "--layer", "block4", "--feature", "sentiment"]) == 0
    assert "Its use was not tested" in capsys.readouterr().out


def test_an_empty_revision_is_refused():
    with pytest.raises(InputError, match="no revision"):
        locate("distilbert/distilgpt2@")
