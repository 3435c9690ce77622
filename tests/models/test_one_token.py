"""A live module that is read at one token of each input."""

import numpy as np
import pytest
import torch

import foldviz
from foldviz import InputError
from tests import tiny

LAYER = "model.layers.1"


def study_of(side="right", **options):
    inputs = tiny.tokenizer(padding_side=side)(tiny.TEXTS, padding=True, return_tensors="pt")
    model = tiny.make("LlamaForCausalLM")
    return model, foldviz.from_module(model, dict(inputs), layers=[LAYER], **options)


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize(
    ("options", "positions"),
    [
        ({"pooling": "last"}, [-1] * 5),
        ({"pooling": "first"}, [0] * 5),
        ({"position": torch.tensor([0, 2, -2, 7, 1])}, [0, 2, -2, 7, 1]),
    ],
)
def test_the_chosen_token_is_read_and_the_answer_is_the_last(side, options, positions):
    model, study = study_of(side, **options)
    for row, (text, position) in enumerate(zip(tiny.TEXTS, positions, strict=True)):
        alone = tiny.run(model, text)
        states = alone.hidden_states[2][0, position]
        np.testing.assert_allclose(study.activations(LAYER)[row], states, atol=1e-4)
        np.testing.assert_allclose(study.network.outputs()[row], alone.logits[0, -1], atol=1e-4)


def test_a_patch_changes_that_token_alone():
    model, study = study_of(position=[0, 2, 2, 2, 2])
    patched = study.network.resume(LAYER, np.array([1]), lambda x: np.stack([x + 1]))

    def shift(_, __, states):
        states[:, 2] += 1

    with model.model.layers[1].register_forward_hook(shift):
        expected = tiny.run(model, tiny.TEXTS[1]).logits[0, -1]
    np.testing.assert_allclose(patched[0, 0], expected, atol=1e-4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"position": 3}, "Input 0 has 1 tokens, so it has no position 3"),
        ({"position": [0, 0]}, "one for each of the 5 inputs"),
        ({"position": 0.5}, "a whole number"),
        ({"position": 0, "pooling": "mean"}, "Give only one"),
    ],
)
def test_a_position_that_cannot_be_read_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        study_of(**options)
