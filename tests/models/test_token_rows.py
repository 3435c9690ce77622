"""Tokens as rows, and tables of embeddings."""

import shutil

import numpy as np
import pandas as pd
import pytest
import torch

import foldviz
from foldviz.core.errors import InputError
from foldviz.scene.build import build_scene
from foldviz.view import View
from tests import tiny

WORDS = ["the", "train", "ship", "left", "on", "monday", "friday", "was", "dull", "play"]
TEXTS = [
    " ".join(["the", *np.random.default_rng(at).choice(WORDS, 3 + at % 5)]) for at in range(120)
]


def opened(tmp_path, name="LlamaForCausalLM", columns=None, **options):
    model = tiny.make(name)
    pd.DataFrame({"text": TEXTS} | (columns or {})).to_json(
        tmp_path / "t.jsonl", orient="records", lines=True
    )
    return model, foldviz.open(
        tiny.save(model, tmp_path / "m"), data=tmp_path / "t.jsonl", pooling="tokens", **options
    )


@pytest.mark.parametrize(("name", "first"), [("LlamaForCausalLM", 1), ("BertModel", 0)])
def test_states_are_the_models_own_and_a_text_keeps_to_one_side(tmp_path, name, first):
    days = [[word.endswith("day") for word in text.split()] for text in TEXTS]
    model, study = opened(tmp_path, name, {"day": days, "long": [len(one) > 30 for one in TEXTS]})
    expected = torch.cat([tiny.run(model, text).hidden_states[2][0, first:] for text in TEXTS])
    assert study.activations("block1") == pytest.approx(expected.numpy(), abs=2e-4)
    rows = study.rows
    assert rows.columns["position"].min() == first and study.features == ["day", "long"]
    assert not set(rows.inputs[rows.split.train]) & set(rows.inputs[rows.split.test])
    assert list(rows.by_token) == ["day"] and "token alone explains day" in " ".join(study.notes)
    assert all(
        ("day]]" in text) == day
        for text, day in zip(rows.texts, rows.feature("day").values, strict=True)
    )
    foldviz.save(study, tmp_path / "s.foldviz")
    again = foldviz.open(tmp_path / "s.foldviz")
    assert again.patch("block1", "day", tau=[1], rows=[5]).curve == pytest.approx(
        study.patch("block1", "day", tau=[1], rows=[5]).curve
    )


def test_one_token_is_patched_and_a_typed_one_answers_at_the_end(tmp_path):
    model, study = opened(
        tmp_path, labels={"size": lambda text, tokens: [len(one) for one in tokens]}
    )
    change = np.random.default_rng(0).standard_normal(32).astype("f")
    network = study.network
    typed = network.on_texts(["the [[train]] left on monday"])

    def hooked(text, at):
        def add(_, __, states):
            return states + torch.tensor(change) * (torch.arange(states.shape[1]) == at)[:, None]

        with model.model.layers[0].register_forward_hook(add):
            return tiny.run(model, text).logits[0][:, network.tokens].numpy()

    found = network.resume("block0", np.array([1]), lambda x: x[None] + change)
    assert found[0, 0] == pytest.approx(hooked(TEXTS[0], 2)[2], abs=5e-4)
    found = typed.resume("block0", np.array([0]), lambda x: x[None] + change)
    assert found[0, 0] == pytest.approx(hooked("the train left on monday", 1)[-1], abs=5e-4)
    scene = build_scene(study, View("block0", text="the train left"))
    assert [one.text for one in scene.marks[1:]] == ["the [[train]] left", "the train [[left]]"]


class Tagger(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = torch.nn.Embedding(9, 8)
        self.mix = torch.nn.GRU(8, 8, batch_first=True)
        self.head = torch.nn.Linear(8, 3)

    def forward(self, ids, attention_mask):
        return self.head(self.mix(self.embed(ids))[0])


def test_a_modules_and_an_arrays_rows_run_input_by_input_without_padding():
    torch.manual_seed(0)
    model = Tagger()
    ids = torch.randint(9, (200, 7))
    real = torch.arange(7) < torch.randint(4, 8, (200, 1))
    labels = {"odd": ids % 2, "first": ids[:, 0] % 2}
    study = foldviz.from_module(model, (ids, real.long()), labels, pooling="tokens")
    states = model.mix(model.embed(ids))[0].detach()
    assert study.activations("mix") == pytest.approx(states[real].numpy(), abs=1e-5)
    assert np.array_equal(study.rows.columns["token"], ids[real]) and "odd" in study.rows.by_token
    moved = study.network.resume("mix", np.array([3, 50]), lambda x: x[None] + 1)[0]
    assert moved == pytest.approx(model.head(states[real][[3, 50]] + 1).detach().numpy(), abs=1e-5)
    stored = foldviz.from_arrays(states * real[..., None], labels, pooling="tokens")
    assert np.array_equal(stored.rows.columns["odd"], study.rows.columns["odd"])
    found = study.positions("first")
    read = dict(zip(found.layers, found.read, strict=True))["embed"]
    assert read[0] > 0.5 > 0.1 > np.nanmax(read[1:]) and not stored.positions("first").steered


def test_a_table_of_tokens_takes_labels_and_a_sentence_runs_through_it(tmp_path):
    model = tiny.make("GPT2LMHeadModel")
    folder = tiny.save(model, tmp_path / "m")
    (tmp_path / "w.csv").write_text("token,day\nmonday,1\nfriday,1\ntrain,0\nzebras,0\n")
    study = foldviz.open(folder, table="tokens", data=tmp_path / "w.csv")
    at = study.rows.texts.tolist().index(" friday")
    assert study.rows.feature("day").values[at] == 1 and "zebras" in " ".join(study.notes)
    assert np.array_equal(study.activations("table")[at], model.transformer.wte.weight[at].detach())
    foldviz.save(study, tmp_path / "s.foldviz")
    assert foldviz.open(tmp_path / "s.foldviz").neighbours("table", "on [[friday]] we")[0][0] == at
    assert len(foldviz.open(folder, table="positions").rows) == 64
    with pytest.raises(InputError, match="no table of positions"):
        foldviz.open(tiny.save(tiny.make("LlamaForCausalLM"), tmp_path / "l"), table="positions")


def test_gpt2s_table_is_steered_in_a_sentence(tmp_path):
    years = pd.DataFrame({"token": range(1900, 2000), "year": range(1900, 2000)})
    years.to_csv(tmp_path / "y.csv", index=False)
    study = foldviz.open("hf:openai-community/gpt2", table="tokens", data=tmp_path / "y.csv")
    found = study.steer("table", "year", to=1939, text="The war lasted from [[1914]] to")
    assert (found.own, found.top) == (("1914",), (" 1945",))


def test_a_capture_that_the_disk_cannot_hold_is_refused(tmp_path, monkeypatch):
    usage = shutil.disk_usage(tmp_path)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=100_000))
    with pytest.raises(InputError, match="GB free"):
        opened(tmp_path)
