import json
import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import foldviz
from foldviz import InputError
from foldviz.core.errors import Cancelled
from foldviz.core.locations import CORPUS, MODELS
from foldviz.core.progress import listening
from foldviz.lab import sweeps
from foldviz.lab.corpus import generate_corpus
from foldviz.lab.recipes import RECIPES, shaped
from foldviz.lab.scores import measure_feature
from foldviz.lab.sweeps import Run, SweepResult


def test_the_shipped_corpus_is_the_generated_one_and_is_balanced(fold):
    rows = [row for part in generate_corpus().values() for row in part]
    assert [row["text"] for row in rows] == fold.rows.texts.tolist()
    assert len(set(fold.rows.texts)) == len(rows) >= 8000
    assert len(set(Counter(row["labels"] for row in rows).values())) == 1
    assert not any(re.search(r"\ba [aeiou]|\ban [^aeiou]|[{}/]", row["text"]) for row in rows)
    lists = [
        words
        for sides in json.loads((CORPUS / "words.json").read_text()).values()
        for words in sides.values()
    ]
    assert sum(map(len, lists)) == len({word for words in lists for word in words})


@pytest.mark.parametrize(
    ("name", "feature", "shape"),
    [
        ("fold", "country", ("fold", None, None)),
        ("ring", "country", ("ring", 4, None)),
        ("superposition", "country", ("ring", 6, None)),
        ("superposition", "food", ("ring", 3, None)),
        ("link", "country", ("link", None, 3)),
        ("unlinked", "country", ("link", None, 0)),
    ],
)
def test_bundled_models_are_what_their_cards_say(name, feature, shape):
    study = foldviz.open(name)
    scores = measure_feature(study, "hidden2", feature)
    card = json.loads((MODELS / name / "card.json").read_text())
    assert tuple(scores["shape"].values()) == shape and min(study.accuracies.values()) > 0.95
    assert (
        scores["linear"] <= 0.56
        and scores["deep"] >= 0.98
        and scores["accuracy_with_subspace_shuffled"] < 0.56
    )
    assert scores["one_axis_magnitude"] >= 0.9 if name == "fold" else scores["quadratic"] <= 0.65
    assert scores["linear"] == pytest.approx(card["scores"][feature]["linear"], abs=0.01)


def test_a_users_own_shape_on_their_own_vectors(tmp_path):
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=(3000, 2))
    vectors = np.hstack([2.0 * labels, np.zeros((3000, 6))]) + 0.3 * rng.standard_normal((3000, 8))
    pd.DataFrame({"vector": vectors.tolist(), "a": labels[:, 0], "b": labels[:, 1]}).to_parquet(
        tmp_path / "rows.parquet"
    )

    def walls(labels, nuisance):
        return (1 - labels) * (3.0 * nuisance.slot(2)[:, None] - 1.5)

    study = foldviz.train(
        replace(shaped("walls", walls), steps=2400),
        tmp_path / "model",
        data=tmp_path / "rows.parquet",
    )
    (tmp_path / "rows.parquet").unlink()
    assert foldviz.open(tmp_path / "model").accuracies == study.accuracies
    assert study.accuracies["b"] > 0.95 and study.diagnose("hidden2", "a").shape.name == "fold"


def test_nothing_is_overwritten_unasked_and_a_diverged_run_saves_nothing(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for overwrite in (False, True):
        with pytest.raises(InputError, match="exists|not overwritten"):
            foldviz.train("plain", tmp_path, overwrite=overwrite)
    with pytest.raises(InputError, match="diverged"):
        foldviz.train(replace(RECIPES["plain"], rate=1e30, steps=50), tmp_path / "model")
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_a_sweep_resumes_and_the_audit_catches_an_evader(tmp_path, monkeypatch):
    plan = {"strengths": (0.1,), "seeds": (3,), "adversaries": ("linear",)}
    first = foldviz.sweep("evasion", tmp_path, **plan)
    (run,) = first.runs
    assert run.kept and "linear" in run.escaped and run.caught
    assert first.to_frame()["seed"].tolist() == [3] and "<img" in first._repr_html_()
    monkeypatch.setattr(sweeps, "train_model", None)
    assert (
        foldviz.sweep("evasion", tmp_path, **plan)
        == first
        == sweeps.read_sweep("evasion", tmp_path)
    )


def test_a_sweep_broken_off_in_its_second_run_keeps_the_first(tmp_path):
    plan = {"strengths": (0.001,), "seeds": (0, 1), "steps": (100,)}
    messages = []

    def break_off(progress):
        messages.append(progress and progress.message)
        if "Finished run 1 of 2" in messages and messages[-1] == "Training emergence":
            raise Cancelled

    with listening(break_off), pytest.raises(Cancelled):
        foldviz.sweep("emergence", tmp_path, **plan)
    (finished,) = tmp_path.iterdir()
    written = (finished / "model.safetensors").stat().st_mtime_ns
    assert len(foldviz.sweep("emergence", tmp_path, **plan).runs) == 2
    assert (finished / "model.safetensors").stat().st_mtime_ns == written


@pytest.mark.parametrize(
    ("accuracy", "shape", "said"),
    [
        (0.95, "ring", "There is a window"),
        (0.95, "masked", "only by outlier masking"),
        (0.5, "ring", "No window"),
    ],
)
def test_a_window_is_claimed_only_from_the_numbers(accuracy, shape, said):
    scores = {
        "accuracy": accuracy,
        "linear": 0.5,
        "trimmed": None,
        "quadratic": 0.55,
        "deep": 0.97,
        "verdict": "hidden",
        "shape": {"name": shape},
    }
    assert said in SweepResult("emergence", (Run("", "", 0.01, 0, scores),)).conclusion
