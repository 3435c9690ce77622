"""A GPU gives the CPU's answers. Without one, its code runs on a simulation."""

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers

import foldviz
from benchmarks.wide import wide_layer
from foldviz.core.devices import DeviceMatrix
from foldviz.questions.axes import typed
from foldviz.questions.base_study import layer_sample
from tests.planting import planted
from tests.simulated_gpu import simulate_gpu

PRESENT = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
WORDS = list("abcdefgh")


@pytest.fixture(params=PRESENT)
def gpu(request):
    if not PRESENT[request.param]:
        pytest.skip(f"needs a {request.param} device")
    return request.param


def test_probes_and_shapes(gpu):
    layer, labels = planted("fold", 0, 256)
    here, there = (
        foldviz.from_arrays(layer, labels, device=device).audit().cells[0]
        for device in ("cpu", gpu)
    )
    assert there.shape == here.shape is not None
    assert there.linear_auc == pytest.approx(here.linear_auc, abs=0.005)
    assert there.nonlinear_auc == pytest.approx(here.nonlinear_auc, abs=0.005)


def test_a_live_module_stays_where_it_is(gpu):
    layer, labels = planted("linear", 0, 16, 1000)
    model = torch.nn.Sequential(torch.nn.Linear(16, 8), torch.nn.ReLU(), torch.nn.Linear(8, 1))
    here, there = (
        foldviz.from_module(model.to(device), torch.tensor(layer), labels).patch("0", "label").curve
        for device in ("cpu", gpu)
    )
    assert there == pytest.approx(here, abs=1e-3) and model[0].weight.device.type == gpu


def test_a_language_model(gpu, tmp_path, monkeypatch):
    words = Tokenizer(models.WordLevel({word: at for at, word in enumerate(WORDS)}, "a"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    transformers.PreTrainedTokenizerFast(tokenizer_object=words).save_pretrained(tmp_path / "model")
    sizes = dict(hidden_size=32, intermediate_size=64, num_hidden_layers=3, num_attention_heads=4)
    config = transformers.LlamaConfig(vocab_size=8, initializer_range=0.2, **sizes)
    transformers.LlamaForCausalLM(config).save_pretrained(tmp_path / "model")
    rng = np.random.default_rng(0)
    texts = [" ".join(rng.choice(WORDS, rng.integers(3, 9))) for _ in range(600)]
    table = pd.DataFrame({"text": texts, "early": [text[-1] < "e" for text in texts]})
    table.to_json(tmp_path / "rows.jsonl", orient="records", lines=True)

    def answers(device):
        monkeypatch.setenv("FOLDVIZ_CACHE", str(tmp_path / device))
        study = foldviz.open(tmp_path / "model", data=tmp_path / "rows.jsonl", device=device)
        curve = study.patch("block1", "early", output="a", tau=[-1, 1]).curve
        pull = study.network.gradients("block1", np.arange(3), np.ones((3, 8), np.float32))
        whole = study.network.whole_answers("block1", np.arange(3), lambda x: 2 * x[None])[0]
        return study.activations("block2"), curve, pull, whole, typed(study, "a b").outputs()

    for here, there in zip(answers("cpu"), answers(gpu), strict=True):
        assert np.allclose(here, there, atol=1e-3)


def test_training(gpu, tmp_path):
    study = foldviz.train("fold", tmp_path / "fold", device=gpu)
    assert study.accuracies["country"] > 0.9 and study.diagnose("hidden2", "country").cell.is_hidden


@pytest.fixture
def switch_to_a_simulated_gpu(monkeypatch, tmp_path):
    monkeypatch.setenv("FOLDVIZ_CACHE", str(tmp_path / "cache"))  # so that nothing is known yet
    return lambda: simulate_gpu(monkeypatch)


@pytest.mark.parametrize("kind", ["fold", "ring", "link", "shell", "noise"])
def test_the_torch_path_gives_numpys_verdicts(switch_to_a_simulated_gpu, kind):
    layer, labels = planted(kind, 0, 32)
    here = foldviz.from_arrays(layer, labels).audit().cells[0]
    switch_to_a_simulated_gpu()
    study = foldviz.from_arrays(layer, labels)
    there = study.audit().cells[0]
    assert (there.verdict, there.shape) == (here.verdict, here.shape)
    assert there.linear_auc == pytest.approx(here.linear_auc, abs=0.005)
    assert isinstance(layer_sample(study, "layer").whitened.z, DeviceMatrix)
    assert study.evidence("layer", "label").rank == 32


def test_the_torch_path_gives_numpys_geometry(switch_to_a_simulated_gpu):
    adder = foldviz.open("adder")
    arguments = adder.activations("input"), {"a": adder.rows.column("a")}
    here = foldviz.from_arrays(*arguments).geometry("layer", "a")
    switch_to_a_simulated_gpu()
    there = foldviz.from_arrays(*arguments).geometry("layer", "a")
    assert (there.kind, there.frequencies) == (here.kind, here.frequencies)


@pytest.mark.parametrize("is_torch", [False, True])
def test_a_fold_past_the_widest_directions_is_found_and_noise_is_not(
    switch_to_a_simulated_gpu, monkeypatch, is_torch
):
    monkeypatch.setattr("foldviz.numerics.whitened.MOST_DIMENSIONS", 96)
    if is_torch:
        switch_to_a_simulated_gpu()
    layer, labels = wide_layer(5000, 400, 250)
    labels = {"folded": labels["folded"], "coin": np.random.default_rng(1).integers(2, size=5000)}
    folded, coin = foldviz.from_arrays(layer, labels).audit().cells
    assert (folded.verdict, str(folded.shape), coin.verdict) == ("hidden", "fold", "not found")


def test_every_question_and_a_saved_study_work_on_the_device(switch_to_a_simulated_gpu, tmp_path):
    switch_to_a_simulated_gpu()
    foldviz.save(foldviz.open("adder", features="a"), tmp_path / "adder.foldviz")
    fold = foldviz.open("fold", features="country,person")
    cell = "hidden2", "country"
    assert fold.diagnose(*cell).shape.name == "fold" and fold.use(*cell).verdict == "used"
    assert fold.link(*cell).linking_number is None and fold.complexity(*cell).fewest_units == 2
    assert min(fold.transfer("input", "country", across="person").auc.values()) > 0.9
    foldviz.report(fold, tmp_path / "report.html")
    foldviz.save(fold, tmp_path / "fold.foldviz")
    assert foldviz.open(tmp_path / "fold.foldviz").audit().cells == fold.audit().cells
