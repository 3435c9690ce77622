"""TransformerLens's bridge and its cache. `make floors` installs the library and runs these."""

import numpy as np
import pytest
import torch

import foldviz
from foldviz.core.site import Site
from tests import tiny

pytestmark = pytest.mark.filterwarnings("ignore:::transformer_lens")
bridges = pytest.importorskip("transformer_lens.model_bridge")

ROWS = np.arange(len(tiny.TEXTS))
LABELS = {"number": ROWS}


@pytest.fixture(params=["GPT2LMHeadModel", "LlamaForCausalLM", "GPTNeoXForCausalLM"])
def folder(request, tmp_path):
    return tiny.save(tiny.make(request.param), tmp_path / "model")


@pytest.fixture
def bridge(folder):
    return bridges.TransformerBridge.boot_transformers(str(folder), device="cpu")


def doubled(x):
    return np.stack([2 * x])


def test_a_bridge_gives_what_its_name_gives(bridge, folder):
    options = dict(data={"text": tiny.TEXTS}, parts="attention,mlp")
    before = bridge(tiny.TEXTS[1])
    study = foldviz.open(bridge, tokenizer=tiny.tokenizer(), **options)
    named = foldviz.open(folder, **options)
    assert (study.layers, study.notes) == (named.layers, named.notes)
    for layer in named.layers:
        np.testing.assert_allclose(study.activations(layer), named.activations(layer), atol=1e-4)
        ours, theirs = (each.network.resume(layer, ROWS, doubled) for each in (study, named))
        np.testing.assert_allclose(ours, theirs, atol=1e-3)
    for site in map(Site.named, ("block1.head2", "block1.neuron5")):
        ours, theirs = (each.network.run(ROWS, {site: doubled}) for each in (study, named))
        np.testing.assert_allclose(ours.outputs, theirs.outputs, atol=1e-3)
    assert torch.equal(bridge(tiny.TEXTS[1]), before)


@pytest.mark.parametrize("is_processed", [False, True])
def test_a_bridge_and_its_padded_cache_agree(bridge, is_processed):
    if is_processed:
        bridge.enable_compatibility_mode(disable_warnings=True)
    study = foldviz.open(bridge, data={"text": tiny.TEXTS})
    cached = foldviz.from_arrays(bridge.run_with_cache(tiny.TEXTS)[1], LABELS)
    assert cached.layers == ["blocks.0.hook_in", *(f"blocks.{at}.hook_out" for at in range(3))]
    for ours, theirs in zip(study.layers, cached.layers, strict=True):
        np.testing.assert_allclose(study.activations(ours), cached.activations(theirs), atol=1e-4)


def test_a_filtered_cache_keeps_its_hooks_and_its_tokens_can_be_rows(bridge):
    names = ["blocks.1.mlp.hook_out", "blocks.1.attn.hook_pattern"]
    _, without_ids = bridge.run_with_cache(tiny.TEXTS, names_filter=names)
    with pytest.raises(foldviz.InputError, match="to_tokens"):
        foldviz.from_arrays(without_ids, LABELS)
    _, cache = bridge.run_with_cache(bridge.to_tokens(tiny.TEXTS), names_filter=names)
    study = foldviz.from_arrays(cache, LABELS, pooling="tokens")
    assert study.layers == names[:1]
    assert any(names[1] in note for note in study.notes)
    assert len(study.rows) == sum(map(len, tiny.tokenizer()(tiny.TEXTS).input_ids))
