"""Labels belong to their own vectors, however the two were cut up or reordered."""

import json

import numpy as np
import pandas as pd
import pytest
import torch

import foldviz
from foldviz import InputError

X = np.random.default_rng(0).standard_normal((120, 4)).astype(np.float32)
Y, SHUFFLE = (X[:, 0] > 0) * 1, np.random.default_rng(1).permutation(120)
IDS = np.array([f"s{at}" for at in range(120)])


def is_whole(study):
    (layer,), (feature,) = study.layers, study.rows.features
    return np.allclose(study.activations(layer), X) and np.array_equal(feature.values, Y)


def test_labels_are_matched_by_an_id_that_both_files_have(tmp_path):
    np.savez(tmp_path / "x.npz", h=X, id=IDS)
    pd.DataFrame({"id": IDS, "y": Y}).iloc[SHUFFLE].to_csv(tmp_path / "y.csv", index=False)
    assert is_whole(foldviz.open(tmp_path / "x.npz", data=tmp_path / "y.csv"))


def test_row_numbers_sorted_as_text(tmp_path):
    (tmp_path / "y.json").write_text(
        json.dumps({"y": {str(at): int(y) for at, y in enumerate(Y)}}, sort_keys=True)
    )
    assert is_whole(foldviz.from_arrays(X, tmp_path / "y.json"))


def test_indexes_that_disagree(tmp_path):
    vectors, labels = pd.DataFrame(X, index=IDS), pd.DataFrame({"y": Y}, index=IDS)
    assert is_whole(foldviz.from_arrays(vectors, labels))
    with pytest.raises(InputError, match="different orders"):
        foldviz.from_arrays(vectors, labels.iloc[SHUFFLE])
    shuffled = foldviz.from_arrays(X, pd.DataFrame({"y": Y}).iloc[SHUFFLE])
    assert any("by position" in note for note in shuffled.notes)
    for name, rows in (("layer0", np.arange(120)), ("layer1", SHUFFLE)):
        pd.DataFrame(X).iloc[rows].to_csv(tmp_path / f"{name}.csv")
    with pytest.raises(InputError, match="different orders"):
        foldviz.open(tmp_path)


@pytest.mark.parametrize(
    "cut",
    [
        lambda x, y: list(zip(x.split(40), y.split(40), strict=True)),
        lambda x, y: {"h": list(x.split(50)), "y": list(y.split(50))},
        lambda x, y: {"h": list(x.split(40)), "y": y},
        lambda x, y: {"h": list(x.split(40)), "y": list(y.split(40))},
        lambda x, y: {"X_train": x[:60], "y_train": y[:60], "X_test": x[60:], "y_test": y[60:]},
        lambda x, y: [(row, int(label)) for row, label in zip(x, y, strict=True)],
    ],
)
def test_batches_are_no_layers(tmp_path, cut):
    torch.save(cut(torch.tensor(X), torch.tensor(Y)), tmp_path / "a.pt")
    assert is_whole(foldviz.open(tmp_path / "a.pt"))


def test_shards_are_joined_and_layers_are_not(tmp_path):
    for kind, rows in (("shard", np.arange(120).reshape(3, 40)), ("layer", [np.arange(120)] * 3)):
        (tmp_path / kind).mkdir()
        for at, some in enumerate(rows):
            np.savez(tmp_path / kind / f"{kind}_{at}.npz", h=X[some], y=Y[some])
    assert is_whole(foldviz.open(tmp_path / "shard"))
    assert len(foldviz.open(tmp_path / "layer").layers) == 3


def test_an_export_does_not_displace_the_labels(tmp_path):
    np.save(tmp_path / "h.npy", X)
    pd.DataFrame({"y": Y}).to_csv(tmp_path / "animals.csv", index=False)
    foldviz.export_rows(foldviz.open(tmp_path), range(10), tmp_path / "rows.csv")
    assert is_whole(foldviz.open(tmp_path))


def test_minus_100_is_no_label():
    (feature,) = foldviz.from_arrays(X, {"y": np.where(SHUFFLE < 9, -100, Y)}).rows.features
    assert np.array_equal(np.isnan(feature.values), SHUFFLE < 9)
