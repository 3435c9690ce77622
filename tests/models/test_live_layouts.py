"""Live modules whose axes, outputs or state are easy to misread."""

import numpy as np
import peft
import pytest
import torch
import transformers
from torch import nn
from torch.utils.data import DataLoader

import foldviz
from foldviz import InputError
from tests import tiny

VISION = dict(hidden_size=24, intermediate_size=48, num_hidden_layers=2, num_attention_heads=2)
VISION |= dict(image_size=32, patch_size=8)


def study_of(model, inputs, count=33, **options):
    return foldviz.from_module(model, inputs, {"y": np.arange(count) % 2}, **options)


def token_ids(count=33):
    return torch.randint(5, 100, (count, 7), generator=torch.Generator().manual_seed(0))


class Apply(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, states):
        return self.function(states)


def test_channels_last_layers_keep_their_units():
    model = nn.Sequential(
        nn.Conv2d(3, 8, 4, 4),
        Apply(lambda states: states.permute(0, 2, 3, 1)),
        nn.Linear(8, 50),
        nn.GELU(),
        Apply(lambda states: states.mean((1, 2))),
    )
    images = torch.randn(33, 3, 32, 32)  # 8 channels by 8 by 8: the sizes alone cannot tell
    study = study_of(model, images)
    with torch.no_grad():
        assert study.activations("1") == pytest.approx(model[0](images).mean((2, 3)), abs=1e-5)
        assert study.activations("3") == pytest.approx(model(images), abs=1e-5)


def test_a_norm_after_a_transposed_convolution():
    stem = nn.Conv1d(3, 20, 1), Apply(lambda states: states.transpose(1, 2))
    model = nn.Sequential(*stem, nn.RMSNorm(20), nn.GELU(), nn.Linear(20, 2))
    widths = study_of(model, torch.randn(33, 3, 9)).description.layers
    assert [widths[name] for name in "0123"] == [20] * 4


def test_convnext_has_its_channels_as_units():
    config = transformers.ConvNextConfig(num_stages=2, hidden_sizes=[20, 40], depths=[1, 1])
    study = study_of(
        transformers.ConvNextForImageClassification(config), torch.randn(33, 3, 32, 32)
    )
    assert set(study.description.layers.values()) <= {20, 40, 80, 160, 2}


def test_an_unclear_axis_is_asked_for():
    model = nn.Sequential(Apply(lambda states: states * 2), nn.Flatten(), nn.Linear(30, 2))
    series = torch.randn(33, 5, 6)
    with pytest.raises(InputError, match="units="):
        study_of(model, series, layers=["0"])
    study = study_of(model, series, layers=["0"], units={"0": 1})
    assert study.activations("0") == pytest.approx(2 * series.mean(2), abs=1e-5)


@pytest.mark.parametrize("batched", [False, True])
def test_a_language_model_answers_at_its_last_token(batched):
    model = tiny.make("GPT2LMHeadModel")
    ids = token_ids()
    inputs = DataLoader(ids, 16) if batched else ids  # the last batch has one row
    study = study_of(model, inputs, layers=["transformer.h.0"])
    with torch.no_grad():
        result = model(ids, output_hidden_states=True)
    assert study.network.outputs() == pytest.approx(result.logits[:, -1], abs=1e-4)
    later = result.hidden_states[1][:, 1:].mean(1)
    assert study.activations("transformer.h.0") == pytest.approx(later, abs=1e-4)


def test_logits_for_each_position_are_not_averaged():
    model = tiny.make("BertForMaskedLM")
    ids = token_ids()
    with pytest.raises(InputError, match="read_output="):
        study_of(model, ids)
    study = study_of(model, ids, read_output=lambda result: result.logits[:, 2])
    assert study.network.outputs() == pytest.approx(model(ids).logits[:, 2].detach(), abs=1e-4)


def test_clip_is_asked_for_an_output_that_belongs_to_one_row():
    config = transformers.CLIPConfig(text_config=tiny.SIZE, vision_config=VISION)
    model = transformers.CLIPModel(config).eval()
    inputs = dict(input_ids=token_ids(), pixel_values=torch.randn(33, 3, 32, 32))
    with pytest.raises(InputError, match="read_output=.*image_embeds"):
        study_of(model, inputs)
    study = study_of(model, inputs, read_output=lambda result: result.image_embeds)
    assert study.network.outputs() == pytest.approx(model(**inputs).image_embeds.detach(), abs=1e-4)


def test_a_module_is_put_back_through_its_own_train():
    class Merging(nn.Linear):
        def train(self, mode=True):
            self.merged = not mode
            return super().train(mode)

    model = nn.Sequential(Merging(4, 4), nn.Linear(4, 1)).train()
    study_of(model, torch.randn(33, 4))
    assert model[0].training and not model[0].merged


def test_a_module_that_has_changed_since_capture_is_not_patched():
    config = peft.LoraConfig(target_modules=["2"], init_lora_weights=False)
    model = peft.get_peft_model(nn.Sequential(nn.Linear(4, 8), nn.ReLU(), nn.Linear(8, 1)), config)
    network = study_of(model, torch.randn(33, 4)).network
    with model.disable_adapter(), pytest.raises(InputError, match="have changed"):
        network.resume("input", np.arange(33), lambda states: states[None])
    same = network.resume("input", np.arange(33), lambda states: states[None])[0]
    assert same == pytest.approx(network.outputs(), abs=1e-5)


def test_a_random_module_can_be_probed_but_not_patched():
    model = nn.Sequential(nn.Linear(4, 4), Apply(lambda states: states + torch.randn_like(states)))
    assert "from run to run" in study_of(model, torch.randn(33, 4)).description.cannot_run


def test_a_padding_mask_counts_however_it_is_passed():
    class Masked(nn.Sequential):
        def forward(self, ids, padding_mask):
            return self[0](ids)[:, 0]

    ids = token_ids()
    real = torch.arange(7) <= torch.arange(33)[:, None] % 7
    bert = tiny.make("BertModel")
    own = Masked(nn.Embedding(100, 4))
    for model, inputs, layer, states in (
        (bert, (ids, real * 1), "encoder.layer.2", bert(ids, real * 1).last_hidden_state),
        (own, (ids, ~real), "0", own[0](ids)),
    ):
        expected = ((states * real[..., None]).sum(1) / real.sum(1, keepdim=True)).detach()
        found = study_of(model, inputs, layers=[layer]).activations(layer)
        assert found == pytest.approx(expected, abs=1e-4)
