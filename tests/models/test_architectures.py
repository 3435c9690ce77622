"""Each architecture gives the library's own states and answers, patched or not, or is refused."""

# ruff: noqa: B023  Each function made in a loop is used within that turn of it.

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch
import transformers
from packaging.version import Version

from foldviz import InputError
from foldviz.models.pretrained import checking
from foldviz.models.pretrained.in_memory import load
from tests import tiny

IS_OLDER_LIBRARY = Version(transformers.__version__) < Version("5.27")  # as under `make floors`

# Settings that shrink each architecture to a tiny model, but keep what is special about it.
GROUPED = dict(num_key_value_heads=2)
HEADS = GROUPED | dict(head_dim=8)
EXPERTS = dict(num_local_experts=4, num_experts_per_tok=2)
WINDOW = dict(sliding_window=4)
VISION = dict(hidden_size=16, intermediate_size=16, num_hidden_layers=3, num_attention_heads=2)
PICTURES = VISION | dict(image_size=28, patch_size=14)
DELTA_NET = HEADS | dict(
    num_hidden_layers=4,
    linear_key_head_dim=8,
    linear_value_head_dim=8,
    linear_num_key_heads=2,
    linear_num_value_heads=4,
)
SHARED_KEYS = (
    HEADS
    | WINDOW
    | dict(
        num_hidden_layers=4,
        vocab_size_per_layer_input=384,
        hidden_size_per_layer_input=4,
        num_kv_shared_layers=2,
        layer_types=["sliding_attention", "full_attention"] * 2,
    )
)
RELATIVE = dict(relative_attention=True, position_buckets=8, pos_att_type=["p2c", "c2p"])
T5 = dict(d_model=32, d_kv=8, d_ff=48, num_layers=3, num_heads=4)
XLNET = dict(vocab_size=384, d_model=32, n_layer=3, n_head=4, d_inner=48)
SMALL = {
    "GPT2LMHeadModel": {},
    "GPT2ForSequenceClassification": {},
    "GPTNeoXForCausalLM": {},
    "GPTNeoForCausalLM": dict(
        num_layers=4, num_hidden_layers=4, attention_types=[[["global", "local"], 2]], window_size=4
    ),
    "GPTJForCausalLM": dict(rotary_dim=4),
    "LlamaForCausalLM": GROUPED,
    "LlamaModel": GROUPED,
    "LlamaForSequenceClassification": GROUPED,
    "MistralForCausalLM": HEADS | WINDOW,
    "Qwen2ForCausalLM": GROUPED,
    "Qwen3ForCausalLM": HEADS,
    "Qwen3_5ForCausalLM": DELTA_NET,
    "GemmaForCausalLM": HEADS,
    "Gemma2ForCausalLM": HEADS
    | WINDOW
    | dict(final_logit_softcapping=2.0, attn_logit_softcapping=1.0, query_pre_attn_scalar=8),
    "Gemma3ForCausalLM": HEADS | WINDOW,
    "Gemma4ForCausalLM": SHARED_KEYS | dict(global_head_dim=8),
    "PhiForCausalLM": GROUPED,
    "Phi3ForCausalLM": GROUPED,
    "Olmo2ForCausalLM": GROUPED,
    "OPTForCausalLM": dict(ffn_dim=48, word_embed_proj_dim=16, do_layer_norm_before=False),
    "BloomForCausalLM": {},
    "FalconForCausalLM": {},
    "FalconForCausalLM alibi": dict(alibi=True, multi_query=False, parallel_attn=False, bias=True),
    "GraniteForCausalLM": GROUPED | dict(logits_scaling=4.0, residual_multiplier=0.5),
    "CohereForCausalLM": GROUPED | dict(logit_scale=0.25),
    "MixtralForCausalLM": GROUPED | EXPERTS,
    "Qwen3MoeForCausalLM": HEADS
    | dict(num_experts=4, num_experts_per_tok=2, moe_intermediate_size=16),
    "GptOssForCausalLM": HEADS | EXPERTS | WINDOW,
    "MambaForCausalLM": dict(state_size=4),
    "Mamba2ForCausalLM": dict(state_size=4, num_heads=8, head_dim=8, n_groups=1, chunk_size=8),
    "RwkvForCausalLM": dict(num_hidden_layers=4, rescale_every=2, attention_hidden_size=32),
    "BertForMaskedLM": {},
    "BertForSequenceClassification": {},
    "ModernBertForMaskedLM": dict(local_attention=4, cls_token_id=1, sep_token_id=2),
    "DebertaV2Model": RELATIVE,
    "DebertaV2Model conv": RELATIVE | dict(conv_kernel_size=3, conv_act="gelu"),
    "RobertaForMaskedLM": {},
    "MPNetModel": {},
    "LongformerModel": dict(attention_window=16),
    "DPRContextEncoder": {},
    "T5EncoderModel": T5,
    "CLIPTextModel": {},
    "T5ForConditionalGeneration": T5,
    "AlbertModel": dict(embedding_size=16),
    "Gemma3nForCausalLM": SHARED_KEYS | dict(laurel_rank=4, activation_sparsity_pattern=[0.0] * 4),
}
WHOLE = {
    "Gemma3ForConditionalGeneration": dict(
        text_config=tiny.SIZE | HEADS | WINDOW, vision_config=PICTURES, mm_tokens_per_image=4
    ),
    "Qwen3_5ForConditionalGeneration": dict(
        text_config=tiny.SIZE | DELTA_NET,
        vision_config=dict(depth=4, hidden_size=16, num_heads=2, out_hidden_size=32),
    ),
    "XLNetLMHeadModel": XLNET,
    "XLNetForSequenceClassification": XLNET,
    "CLIPModel": dict(text_config=tiny.SIZE, vision_config=PICTURES),
    "ViTForImageClassification": PICTURES,
}
REFUSED = {
    "T5ForConditionalGeneration": "an encoder and a decoder",
    "AlbertModel": "not one stack",
    "Gemma3nForCausalLM": "one vector for each token",
    "CLIPModel": "text alone",
    "ViTForImageClassification": "not a model of text",
}


def saved(name, folder):
    model_class = getattr(transformers, name.split()[0])
    if name in SMALL:
        model = tiny.make(name.split()[0], **SMALL[name])
    else:
        model = tiny.shaken(model_class(model_class.config_class(**WHOLE[name])))
    # An older Falcon's eager attention adds ALiBi twice: by itself, and again in its mask.
    attention = "sdpa" if IS_OLDER_LIBRARY and name == "FalconForCausalLM alibi" else "eager"
    tiny.save(model, folder)
    return model_class.from_pretrained(folder, attn_implementation=attention).eval()


@pytest.mark.parametrize("name", [name for name in SMALL | WHOLE if name not in REFUSED])
def test_states_answers_and_patches_are_the_librarys(tmp_path, name):
    model = saved(name, tmp_path / "model")
    texts = tiny.TEXTS[1:]
    for pooling in ("last", "mean"):
        network = tiny.study_of(tmp_path / "model", texts, pooling=pooling).network
        loaded = load(network.checkpoint)
        layers = list(network.description.layers)
        decoder = any(part in name for part in ("Causal", "GPT2", "Llama", "Generation", "CLIP"))
        assert loaded.stack.is_causal == decoder
        own = model.base_model if loaded.kind == "encoder" else model
        path = next(at for at, part in loaded.core.named_modules() if part is loaded.stack.blocks)
        blocks = own.get_submodule(path)

        def counted(text):
            length = len(text.split())
            return slice(length - 1 if pooling == "last" else decoder, length)

        def answers():
            results = [tiny.run(own, text) for text in texts]
            if loaded.kind == "encoder":
                return np.stack(
                    [one.last_hidden_state[0, int(decoder) :].mean(0) for one in results]
                )
            logits = [one.logits[0] for one in results]
            return np.stack([one[-1, network.tokens] if one.ndim > 1 else one for one in logits])

        assert network.outputs() == pytest.approx(answers(), abs=2e-4)
        listed = [tiny.run(own, text).hidden_states for text in texts]
        offset = name.startswith(("MambaFor", "Rwkv"))  # their lists lack the embeddings
        offset |= IS_OLDER_LIBRARY and name.startswith("Mamba2For")
        for depth, layer in list(enumerate(layers))[offset:-1]:
            expected = [
                states[depth - offset][0, counted(text)].mean(0)
                for states, text in zip(listed, texts, strict=True)
            ]
            assert network.activations(layer) == pytest.approx(np.stack(expected), abs=2e-4)

        change = torch.randn(32, generator=torch.Generator().manual_seed(0))
        for depth, layer in enumerate(layers):
            waiting = iter(texts)

            def add(parts):
                states = (parts[0] if isinstance(parts, tuple | list) else parts).clone()
                (states.transpose(0, 1) if "XLNet" in name else states)[
                    :, counted(next(waiting))
                ] += change
                return (states, *parts[1:]) if isinstance(parts, tuple | list) else states

            found = network.resume(layer, np.arange(4), lambda x: np.stack([x, x + change.numpy()]))
            with (
                blocks[depth].register_forward_pre_hook(lambda _, args: add(args))
                if depth < len(blocks)
                else blocks[-1].register_forward_hook(lambda _, __, result: add(result))
            ):
                assert found[1] == pytest.approx(answers(), abs=5e-4), layer
            assert found[0] == pytest.approx(network.outputs(), abs=2e-4), layer
        weights = np.ones_like(network.outputs())
        step = 0.003 * change.numpy()
        moved = network.resume(
            layers[-2], np.arange(4), lambda x: np.stack([x + step, x - step])
        ).sum(-1)
        slopes = network.gradients(layers[-2], np.arange(4), weights) @ step
        assert slopes == pytest.approx((moved[0] - moved[1]) / 2, abs=1e-3, rel=0.1)


@pytest.mark.parametrize("name", REFUSED)
def test_other_architectures_get_one_clear_message(tmp_path, name):
    saved(name, tmp_path / "model")
    with pytest.raises(InputError, match=f"{REFUSED[name]}.*from_module"):
        tiny.study_of(tmp_path / "model")


def test_common_decoders_take_the_shortcuts_and_shared_keys_do_not(tmp_path):
    for name, exact in (("LlamaForCausalLM", True), ("Gemma4ForCausalLM", False)):
        saved(name, tmp_path / name)
        network = tiny.study_of(tmp_path / name).network
        network.resume("block1", np.arange(5), lambda x: x[None])
        assert load(network.checkpoint).shortcuts["block1", "last token"] == exact


@pytest.mark.parametrize("fault", ["states", "outputs"])
def test_a_capture_that_differs_from_the_library_is_refused(tmp_path, monkeypatch, fault):
    capture = checking.capture

    def faulty(*arguments):
        layers, answers = capture(*arguments)
        if fault == "states":
            return layers | {"block1": layers["block1"].roll(1, 1)}, answers
        return layers, 1.1 * answers

    monkeypatch.setattr(checking, "capture", faulty)
    saved("LlamaForCausalLM", tmp_path / "model")
    with pytest.raises(InputError, match=f"the {fault} .*differ"):
        tiny.study_of(tmp_path / "model")


WITHOUT_ATTENTION = ("MambaFor", "Mamba2")
# These also norm or scale the stream itself, or add a third thing to it.
DO_MORE = (
    "Bert",
    "Deberta",
    "Roberta",
    "MPNet",
    "Longformer",
    "DPR",
    "XLNet",
    "OPT",
    "Gemma4",
    "Rwkv",
)


@pytest.mark.parametrize("name", [name for name in SMALL | WHOLE if name not in REFUSED])
def test_parts_are_what_a_block_adds_and_are_patched_as_a_hook_would(tmp_path, name):
    saved(name, tmp_path / "model")
    opened = partial(
        tiny.study_of, tmp_path / "model", tiny.TEXTS[1:3], parts="attention,mlp", pooling="last"
    )
    if name.startswith(WITHOUT_ATTENTION):
        with pytest.raises(InputError, match="no part"):
            opened()
        return
    network = opened().network
    loaded = load(network.checkpoint)
    rows = np.arange(2)
    before, attention, mlp, after = (
        network.activations(f"block{one}") for one in ("0", "1.attention", "1.mlp", "1")
    )
    if not name.startswith(DO_MORE):
        assert before + attention + mlp == pytest.approx(after, abs=2e-4)
    for part in ("block1.attention", "block1.mlp"):
        change = np.random.default_rng(0).standard_normal(32).astype("f")
        found = network.resume(part, rows, lambda x: np.stack([x, x + change]))
        assert found[0] == pytest.approx(network.outputs(), abs=2e-4) != found[1]
        loaded.shortcuts.update(dict.fromkeys(loaded.shortcuts, False))
        plainly = replace(network).resume(part, rows, lambda x: x[None] + change)
        assert found[1] == pytest.approx(plainly[0], abs=5e-4)


MAMBA = GROUPED | dict(mamba_d_state=4, mamba_chunk_size=8)
TWO_BRANCHES = {
    "Gemma4ForCausalLM": SMALL["Gemma4ForCausalLM"]
    | dict(enable_moe_block=True, num_experts=4, top_k_experts=2, moe_intermediate_size=16),
    "GraniteMoeHybridForCausalLM": MAMBA
    | EXPERTS
    | dict(
        shared_intermediate_size=16, mamba_n_heads=8, layer_types=["mamba", "attention", "mamba"]
    ),
}


@pytest.mark.parametrize("name", TWO_BRANCHES)
def test_one_of_two_branches_does_not_pass_for_the_mlp(tmp_path, name):
    folder = tiny.save(tiny.make(name, **TWO_BRANCHES[name]), tmp_path / "m")
    with pytest.raises(InputError, match="no part"):
        tiny.study_of(folder, parts="mlp")


def test_a_parts_own_multiplier_counts(tmp_path):
    settings = dict(head_dim=8, mamba_d_ssm=32, mamba_n_heads=4, mlp_multipliers=[1.0, 0.1])
    model = tiny.make("FalconH1ForCausalLM", **MAMBA | settings)
    added = []
    study = tiny.study_of(tiny.save(model, tmp_path / "m"), tiny.TEXTS[1:3], parts="mlp")
    model.model.layers[1].feed_forward.register_forward_hook(lambda *call: added.append(call[2]))
    tiny.run(model, tiny.TEXTS[1])
    assert study.activations("block1.mlp")[0] == pytest.approx(added[0][0, -1].numpy(), abs=1e-5)


@pytest.mark.parametrize(
    "name", ["LlamaForCausalLM", "Gemma2ForCausalLM", "GPTNeoXForCausalLM", "GraniteForCausalLM"]
)
def test_parts_are_found_in_half_precision(tmp_path, name):
    saved(name, tmp_path / "m")
    study = tiny.study_of(tmp_path / "m", tiny.TEXTS[1:3], parts="attention,mlp", dtype="bfloat16")
    *terms, after = (study.activations(f"block{one}") for one in ("0", "1.attention", "1.mlp", "1"))
    assert np.linalg.norm(sum(terms) - after) < 0.02 * np.linalg.norm(after)


def test_a_short_text_does_not_switch_off_sparse_attention_for_the_next(tmp_path):
    sparse = dict(block_size=2, num_random_blocks=1, attention_type="block_sparse", sep_token_id=2)
    model = tiny.make("BigBirdModel", **sparse)
    long = " ".join([tiny.TEXTS[3]] * 4)
    study = tiny.study_of(tiny.save(model, tmp_path / "m"), ["rain", long])
    count = len(tiny.tokenizer().encode(long))  # the library pads its list of states
    expected = tiny.run(model, long).hidden_states[2][0, :count].mean(0)
    assert study.activations("block1")[1] == pytest.approx(expected.numpy(), abs=2e-4)
