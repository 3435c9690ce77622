"""No output replaces an input."""

import os
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
import torch
import transformers

import foldviz
from foldviz import InputError
from foldviz.io.cache.entry import Entry
from foldviz.models.encoder import DEFAULT_ENCODER
from foldviz.models.pretrained.hub import locate

X = np.random.default_rng(0).standard_normal((300, 6)).astype(np.float32)
TABLE = pd.DataFrame({"text": [f"film number {at}" for at in range(300)], "y": X[:, 0] > 0})
REFUSAL = "is one of the inputs|holds the input"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("x.npy", X)
    TABLE.to_csv("mine.csv", index=False)
    TABLE.assign(vector=list(X)).to_parquet("acts.parquet")
    TABLE.assign(vector=list(-X)).to_parquet("other.parquet")
    Path("parts").mkdir()
    TABLE[:200].to_csv("parts/train.csv", index=False)
    TABLE[200:].to_csv("parts/test.csv", index=False)


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def refuses(run, command):
    before = contents()
    status, out, err = run(*command.split())
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert any(words in err for words in REFUSAL.split("|")), err
    assert contents() == before


@pytest.mark.parametrize(
    "command",
    [
        "rows acts.parquet --held-out -o acts.parquet",
        "rows x.npy --data mine.csv -o parts/../mine.csv",
        "rows x.npy --data parts -o parts/test.csv",
        "figure x.npy --data mine.csv --kind grid -o mine.csv",
        "zoo x.npy --data mine.csv -o mine.csv",
    ],
)
def test_commands_refuse_their_inputs(run, command):
    refuses(run, command)


@pytest.mark.parametrize("link", [os.link, os.symlink])
@pytest.mark.parametrize(
    "command",
    [
        "rows acts.parquet -o alias.csv",
        "report acts.parquet -o alias.html",
        "save acts.parquet -o alias.foldviz",
        "figure other.parquet --kind compare --against acts.parquet -o alias.png",
    ],
)
def test_a_link_is_the_same_file(run, link, command):
    link("acts.parquet", command.split()[-1])
    refuses(run, command)


def test_a_label_file_that_was_only_found_is_an_input(run):
    np.savetxt("vectors.tsv", X, delimiter="\t")
    TABLE.to_csv("metadata.tsv", sep="\t", index=False)
    os.link("metadata.tsv", "rows.csv")
    refuses(run, "rows vectors.tsv -o rows.csv")


def test_a_models_whole_folder_counts_before_capture_and_from_the_cache(run, monkeypatch, capsys):
    small = dict(hidden_size=8, num_hidden_layers=1, num_attention_heads=1, intermediate_size=8)
    for name in ("bert", "second"):
        transformers.BertModel(transformers.BertConfig(**small)).save_pretrained(name)
        transformers.AutoTokenizer.from_pretrained(locate(DEFAULT_ENCODER)).save_pretrained(name)
        Path(name, "eval").mkdir()
        Path(name, "eval/scores.csv").write_text("mine")
    capsys.readouterr()
    with monkeypatch.context() as patched:
        patched.setattr(Entry, "fill", None)
        for command in (
            "rows bert --data mine.csv -o mine.csv",
            "rows bert --data mine.csv -o bert/eval/scores.csv",
            "rows bert --adapter second --data mine.csv -o second/eval/scores.csv",
            "figure bert --data mine.csv --against second -o second/eval/scores.csv",
        ):
            refuses(run, command)
    for _ in range(2):
        study = foldviz.open("bert", data="mine.csv")
        with pytest.raises(InputError, match=REFUSAL):
            foldviz.export_rows(study, [0], "bert/eval/scores.csv")
        foldviz.figure(study, "bert/grid.svg", "grid")  # a figure is no input, so it is remade
    downloaded = foldviz.open(f"hf:{DEFAULT_ENCODER}", data="mine.csv")
    assert "tokenizer.json" in {file.name for file in downloaded.inputs}


@pytest.mark.parametrize(
    "opener",
    [
        lambda: foldviz.open("x.npy", data="mine.csv"),
        lambda: foldviz.open("x.npy", data="mine.csv").with_feature("some", range(100)),
        lambda: foldviz.from_arrays(X, "mine.csv"),
        lambda: foldviz.from_arrays(X, Path("mine.csv"), group=np.arange(300) // 3),
        lambda: foldviz.from_module(torch.nn.Linear(6, 1), torch.tensor(X), "mine.csv"),
    ],
)
def test_python_refuses_after_a_change_of_folder(opener, monkeypatch):
    study, before = opener(), Path("mine.csv").read_bytes()
    monkeypatch.chdir("parts")
    for suffix in ("html", "foldviz"):
        os.link("../mine.csv", f"alias.{suffix}")
    for write in (
        lambda: foldviz.export_rows(study, [0], "../mine.csv"),
        lambda: foldviz.figure(study, "../mine.csv"),
        lambda: foldviz.figure(foldviz.from_arrays(X, TABLE), "../mine.csv", against=study),
        lambda: foldviz.report(study, "alias.html"),
        lambda: foldviz.save(study, "alias.foldviz"),
    ):
        with pytest.raises(InputError, match=REFUSAL):
            write()
    assert Path("../mine.csv").read_bytes() == before
    for _ in range(2):  # the same name here is another file
        foldviz.export_rows(study, [0], "mine.csv")


def test_a_memory_mapped_array_is_an_input():
    study = foldviz.from_arrays({"layer": np.asarray(np.load("x.npy", "r"))[:, :4]}, TABLE)
    os.link("x.npy", "rows.csv")
    with pytest.raises(InputError, match=REFUSAL):
        foldviz.export_rows(study, [0], "rows.csv")


def test_a_study_is_saved_back_to_its_own_file_without_its_inputs(run, tmp_path):
    assert run("save", "x.npy", "--data", "mine.csv", "-o", "s.foldviz")[0] == 0
    assert run("save", "s.foldviz", "-o", "s.foldviz")[0] == 0
    foldviz.save(foldviz.open("s.foldviz").with_feature("some", range(100)), "s.foldviz")
    assert foldviz.open("s.foldviz").features == ["y", "some"]
    manifest = ZipFile("s.foldviz").read("manifest.json").decode()
    assert "mine.csv" not in manifest and tmp_path.name not in manifest
    os.link("s.foldviz", "rows.csv")
    refuses(run, "rows s.foldviz -o rows.csv")


def test_training_and_sweeps_spare_their_data(run):
    train = "train plain --steps 20 -o model --overwrite --data"
    for _ in range(2):
        assert run(*train.split(), "acts.parquet")[0] == 0
    refuses(run, f"{train} model")
    os.rename("other.parquet", "model/kept.parquet")
    refuses(run, f"{train} model/kept.parquet")
    os.link("model/data/train.jsonl", "linked.jsonl")
    refuses(run, f"{train} linked.jsonl")
    os.link("linked.jsonl", "parts/evasion.json")
    refuses(run, "sweep evasion --steps 20 -o parts --data parts/evasion.json")
