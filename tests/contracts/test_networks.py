"""What every kind of network must do."""

import pickle

import numpy as np
import pandas as pd
import pytest
import torch

import foldviz
from foldviz import InputError
from foldviz.core.site import Site
from foldviz.models.network import Ability, Network
from tests import tiny
from tests.contracts.kinds import descendants

ROWS = np.array([3, 0, 2])


def _transformer(folder, name="LlamaForCausalLM", **options):
    return tiny.study_of(tiny.save(tiny.make(name), folder / "model"), **options)


def _headed(folder):
    encoder = tiny.save(tiny.make("BertModel"), folder / "encoder", tiny.tokenizer(framed=True))
    head = torch.nn.Sequential(torch.nn.Linear(32, 8), torch.nn.ReLU(), torch.nn.Linear(8, 2))
    torch.save(head.state_dict(), folder / "head.pt")
    pd.DataFrame({"text": tiny.TEXTS}).to_csv(folder / "texts.csv", index=False)
    return foldviz.open(
        folder / "head.pt", data=folder / "texts.csv", encoder=str(encoder), encoder_layers=True
    )


def _loaded(_):
    model = tiny.make("LlamaForCausalLM")
    return foldviz.open(model, tokenizer=tiny.tokenizer(), data={"text": tiny.TEXTS})


def _module(shape, **options):
    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Linear(4, 6), torch.nn.Tanh(), torch.nn.Linear(6, 3))
    return foldviz.from_module(model, torch.randn(*shape, 4), layers=["0", "1"], **options)


STUDIES = {
    "small head": lambda _: foldviz.open("adder"),
    "language model": _transformer,
    "rows of tokens": lambda folder: _transformer(folder, pooling="tokens"),
    "classifier": lambda folder: _transformer(folder, "BertForSequenceClassification"),
    "encoder and head": _headed,
    "live module": lambda _: _module([20]),
    "live tokens": lambda _: _module([20, 5], pooling="tokens"),
    "one live token": lambda _: _module([20, 5], pooling="last"),
    "loaded model": _loaded,
    "table": lambda folder: foldviz.open(
        tiny.save(tiny.make("LlamaForCausalLM"), folder / "model"), table="tokens"
    ),
    "arrays": lambda _: foldviz.from_arrays(np.eye(20), {"y": np.arange(20) % 2}),
}


@pytest.fixture(scope="module")
def studies(tmp_path_factory):
    return {name: make(tmp_path_factory.mktemp("network")) for name, make in STUDIES.items()}


@pytest.fixture(params=STUDIES)
def study(request, studies):
    return studies[request.param]


def close(expected):
    return pytest.approx(np.asarray(expected), abs=2e-3, rel=1e-3)


def test_every_kind_is_here(studies):
    kinds = {kind for kind in descendants(Network) if kind.__module__.startswith("foldviz.")}
    concrete = {kind for kind in kinds if not kind.__abstractmethods__}
    assert concrete == {type(study.network) for study in studies.values()}


def test_its_description_fits_its_arrays(study):
    network = study.network
    for layer, width in study.description.layers.items():
        assert network.activations(layer).shape == (len(study.rows), width)
    assert network.outputs().shape == (len(study.rows), len(study.description.outputs))
    assert all(isinstance(network.can(ability), bool) for ability in Ability)


def test_a_run_with_no_edit_gives_what_was_captured_or_is_refused(study):
    network = study.network
    sites = [Site(layer) for layer in study.layers]
    if not study.description.is_runnable:
        with pytest.raises(InputError):
            network.run(ROWS, {}, sites)
        return
    run = network.run(ROWS, {}, sites)
    assert run.outputs == close(network.outputs()[ROWS])
    for site in sites:
        assert run.states[site] == close(network.activations(site.layer)[ROWS])


def test_resuming_is_running_with_one_edit_and_it_has_those_gradients(study):
    if not study.description.is_runnable:
        pytest.skip("it has no model to run")
    network = study.network
    rng = np.random.default_rng(0)
    before = network.outputs()[ROWS]
    for layer in study.layers[:2]:
        own = network.activations(layer)[ROWS]
        change = (0.02 * own.std() * rng.standard_normal((1, *own.shape))).astype(np.float32)
        run = network.run(ROWS, {Site(layer): change.__add__}, [Site(layer)])
        assert run.states[Site(layer)] == close(own + change[0])
        assert not np.allclose(run.outputs, before, atol=1e-5)

        up, down = network.resume(layer, ROWS, np.concatenate([change, -change]).__add__)
        assert up == close(run.outputs)
        weights = rng.standard_normal(before.shape).astype(np.float32)
        slope = np.sum(network.gradients(layer, ROWS, weights) * change[0])
        assert slope == pytest.approx(np.sum(weights * (up - down)) / 2, rel=0.1, abs=1e-3)
    assert np.array_equal(network.outputs()[ROWS], before), "an edit must leave no trace"


def test_it_comes_back_from_a_file_and_from_another_process(study, tmp_path):
    foldviz.save(study, tmp_path / "a.foldviz")
    copies = [foldviz.open(tmp_path / "a.foldviz").network]
    if study.network.is_portable():
        copies.append(pickle.loads(pickle.dumps(study.network)))
    for copy in copies:
        assert np.array_equal(copy.outputs(), study.network.outputs())
        for layer in study.layers:
            assert np.array_equal(copy.activations(layer), study.activations(layer))
