"""Heads, neurons and positions, against plain hooks on the library's own model."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

import foldviz
from foldviz import InputError
from foldviz.core.site import Site
from foldviz.models.hooks import HookPoint, visiting
from tests import tiny

ROW = np.array([1])
LAST_LINEAR_LAYERS = {
    "LlamaForCausalLM": ("model.layers.1.self_attn.o_proj", "model.layers.1.mlp.down_proj"),
    "GPT2LMHeadModel": ("transformer.h.1.attn.c_proj", "transformer.h.1.mlp.c_proj"),
    "GPTNeoXForCausalLM": (
        "gpt_neox.layers.1.attention.dense",
        "gpt_neox.layers.1.mlp.dense_4h_to_h",
    ),
}


def nothing(x):
    return 0 * x[None]


@pytest.mark.parametrize("name", LAST_LINEAR_LAYERS)
@pytest.mark.parametrize(
    ("inner", "part", "units"), [("head2", 0, (16, 24)), ("neuron5", 1, (5, 6))]
)
def test_one_position_of_a_head_or_neuron_is_read_and_switched_off(
    tmp_path, name, inner, part, units
):
    model = tiny.make(name)
    study = tiny.study_of(tiny.save(model, tmp_path / "model"))
    site = Site.named(f"{study.layers[2]}.{inner}").at(2)
    later = Site(study.layers[3]).at(-1)
    seen = []

    def switch_off(_, inputs):
        states = inputs[0].clone()
        seen.append(states[0, 2, slice(*units)].clone())
        states[0, 2, slice(*units)] = 0
        return states

    plain = study.network.run(ROW, {}, [site, later])
    edited = study.network.run(ROW, {site: nothing}, [later])
    model.get_submodule(LAST_LINEAR_LAYERS[name][part]).register_forward_pre_hook(switch_off)
    logits = tiny.run(model, tiny.TEXTS[1]).logits[0, -1]
    assert plain.states[site][0] == pytest.approx(seen[0].numpy(), abs=1e-4)
    assert edited.outputs[0] == pytest.approx(study.network.tracked(logits.numpy()), abs=1e-3)
    assert not np.allclose(edited.states[later], plain.states[later], atol=1e-6)


def test_a_head_is_a_layer_like_any_other(tmp_path):
    folder = tiny.save(tiny.make("LlamaForCausalLM"), tmp_path / "model")
    study = tiny.study_of(folder, layers=["block1.head3", "block1.neuron7"])
    assert study.description.layers == {"block1.head3": 8, "block1.neuron7": 1}
    with pytest.raises(InputError, match="heads 0 to 3"):
        tiny.study_of(folder, layers=["block1.head4"])
    with pytest.raises(InputError, match="no position 40"):
        study.network.run(ROW, {}, [Site("block1").at(40)])


def test_a_small_head_has_neurons_and_no_heads():
    network = foldviz.open("adder").network
    layer = list(network.description.layers)[1]
    run = network.run(ROW, {Site(layer, neuron=3): nothing}, [Site(layer)])
    expected = torch.tensor(network.activations(layer)[ROW]).index_fill(1, torch.tensor(3), 0)
    assert run.states[Site(layer)] == pytest.approx(expected.numpy(), abs=1e-5)
    with pytest.raises(InputError, match="no heads"):
        network.run(ROW, {}, [Site(layer, head=0)])


def test_a_pass_in_another_thread_is_left_alone():
    model = torch.nn.Linear(2, 2)
    x = torch.ones(1, 2)
    plain = model(x)
    with visiting({"out": HookPoint(model)}, lambda _, states: 0 * states):
        with ThreadPoolExecutor(1) as other:
            assert other.submit(model, x).result().equal(plain)
        assert not model(x).any()
