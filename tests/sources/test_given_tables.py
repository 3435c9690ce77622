"""`data=` takes a table in memory, for every source that takes a table's path."""

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from PIL import Image

import foldviz
from tests import tiny

VECTORS = np.random.default_rng(0).standard_normal((120, 6)).astype(np.float32)
LABELS = {"positive": (VECTORS[:, 0] > 0).astype(int)}


@pytest.mark.parametrize("as_table", [dict, pd.DataFrame])
def test_stored_activations_take_their_labels(as_table, tmp_path):
    np.save(tmp_path / "layer.npy", VECTORS)
    study = foldviz.open(tmp_path / "layer.npy", data=as_table(LABELS))
    assert study.features == ["positive"]
    assert study.options is None


@pytest.mark.parametrize("as_table", [dict, pd.DataFrame])
def test_an_mlp_takes_its_input_vectors(as_table, tmp_path):
    torch.save(torch.nn.Sequential(torch.nn.Linear(6, 1)).state_dict(), tmp_path / "head.pt")
    table = as_table({"vector": list(VECTORS), **LABELS})
    study = foldviz.open(tmp_path / "head.pt", data=table, activation="relu")
    np.testing.assert_allclose(study.activations("input"), VECTORS)


def test_an_ordered_categorical_brings_its_order(tmp_path):
    sizes = pd.Categorical(["small", "huge", "big"] * 40, ["small", "big", "huge"], ordered=True)
    frame = pd.DataFrame({"text": [f"rain {at}" for at in range(120)], "size": sizes})
    study = foldviz.open(tiny.save(tiny.make("GPT2LMHeadModel"), tmp_path / "model"), data=frame)
    stored = foldviz.from_arrays(VECTORS, frame)
    assert type(study.rows.variable("size")) is type(stored.rows.variable("size"))
    np.testing.assert_array_equal(*(each.rows.variable("size").values for each in (study, stored)))


def test_images_are_found_from_the_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tiny.make("ViTModel", image_size=16, patch_size=8).save_pretrained("model")
    transformers.ViTImageProcessorPil(size={"height": 16, "width": 16}).save_pretrained("model")
    for colour in ("red", "blue"):
        Image.new("RGB", (16, 16), colour).save(f"{colour}.png")
    assert len(foldviz.open("model", data={"image": ["red.png", "blue.png"]}).rows) == 2
