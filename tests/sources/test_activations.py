import gzip
import io
import subprocess
import sys

import h5py
import numpy as np
import pandas as pd
import pytest
import safetensors.torch
import torch

import foldviz
from foldviz import InputError
from tests.samples import FRAME, ROWS, X, Y, features, said

T, TY = torch.tensor(X), torch.tensor(Y)
STACK = np.stack([X, 2 * X, 3 * X])
CONTENTS = {
    "pair": ((T, TY), 1),
    "column of labels": ((T, TY[:, None].float()), 1),
    "matrix of labels": ([T, torch.stack([TY, 1 - TY], 1)], 1),
    "list of layers": (([T, 2 * T, 3 * T], TY), 3),
    "nested": ({"embed": T, "layers": {0: 2 * T, 1: 3 * T}, "y": Y.tolist(), "step": 3}, 3),
    "one tensor a row": ({"acts": list(T), "y": list(TY)}, 1),
    "one batch a row": ({"acts": list(T[:, None]), "y": TY}, 1),
    "records": ([{"act": x, "y": int(y)} for x, y in zip(T, Y, strict=True)], 1),
    "layers first": ({"h": torch.tensor(STACK), "y": TY}, 3),
    "one token": ({"h": T[:, None], "y": TY}, 1),
    "sample weights": ({"h": T, "y": TY, "weight": torch.ones(ROWS)}, 1),
}


def check(study, count):
    layers = [study.activations(name) for name in study.layers]
    assert np.array_equal(layers, STACK[:count])
    assert np.array_equal(study.rows.features[0].values, Y)


@pytest.mark.parametrize("name", CONTENTS)
def test_tensors_however_they_are_nested(tmp_path, name):
    content, count = CONTENTS[name]
    torch.save(content, tmp_path / "a.pt")
    first, cached = foldviz.open(tmp_path / "a.pt"), foldviz.open(tmp_path / "a.pt")
    for study in (first, cached, foldviz.from_arrays(content)):
        check(study, count)
        assert ("Not used: step" in said(study)) == (name == "nested")


@pytest.mark.parametrize("labels", ["y.npy", "labels.csv"])
def test_a_folder_of_layers(tmp_path, labels):
    np.save(tmp_path / "layer2.npy", X)
    torch.save(2 * T, tmp_path / "layer10.pt")
    np.save(packed := io.BytesIO(), 3 * X)
    (tmp_path / "layer11.npy.gz").write_bytes(gzip.compress(packed.getvalue()))
    (tmp_path / "notes.txt").write_text("Captured on Monday")
    np.save(tmp_path / labels, Y) if labels == "y.npy" else FRAME.good.to_csv(tmp_path / labels)
    check(study := foldviz.open(tmp_path), 3)
    assert study.layers == ["layer2", "layer10", "layer11"] and "notes.txt" in said(study)


def test_labels_in_an_array_file_stand_in_for_those_inside(tmp_path):
    np.savez(tmp_path / "x.npz", h=X, other=1 - Y)
    np.save(tmp_path / "y.npy", np.array([b"no", b"yes"])[Y])
    check(study := foldviz.open(tmp_path / "x.npz", data=tmp_path / "y.npy"), 1)
    assert "Not used: other" in said(study)
    np.save(tmp_path / "y.npy", Y[1:])
    with pytest.raises(InputError, match="60 vectors, but 59"):
        foldviz.open(tmp_path / "x.npz", data=tmp_path / "y.npy")


@pytest.mark.parametrize("rows", [ROWS, 2])
def test_ambiguous_axes_must_be_named(tmp_path, run, rows):
    np.savez(path := tmp_path / "a.npz", h=STACK.swapaxes(0, 1)[:rows], y=Y[:rows])
    status, _, message = run("audit", path)
    assert status == 2 and "--layout" in message and "rows,layers,units" in message
    assert run("rows", path, "--layout", "rows,layers,units")[0] == 0


@pytest.mark.parametrize("order", [(0, 1, 2), (1, 0, 2), (1, 2, 0), (2, 1, 0)])
def test_named_axes_in_any_order(order):
    layout = [("layers", "rows", "units")[at] for at in order]
    check(foldviz.from_arrays(STACK.transpose(order), Y, layout=layout), 3)


@pytest.mark.parametrize(("pooling", "factor"), [("mean", 1.5), ("first", 1), ("last", 2)])
@pytest.mark.parametrize("masked", [True, False])
def test_padding_is_never_pooled(pooling, factor, masked):
    padding = np.full_like(X, 9 * masked)
    arrays = {"h": np.stack([padding, X, 2 * X, padding], 1), "labels": np.ones((ROWS, 4), int)}
    arrays |= {"attention_mask": np.tile([0, 1, 1, 0], (ROWS, 1))} if masked else {}
    with pytest.raises(InputError, match="--pooling"):
        foldviz.from_arrays(arrays, Y, layout="rows,tokens,units")
    study = foldviz.from_arrays(arrays, Y, layout="rows,tokens,units", pooling=pooling)
    assert study.activations("h") == pytest.approx(factor * X)
    assert "Not used: labels (a value for each token" in said(study)


def test_hdf5_is_read_and_its_links_are_not_followed(tmp_path):
    with h5py.File(tmp_path / "other.h5", "w") as file:
        file["h"] = X
    X.tofile(tmp_path / "raw")
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["layers/2"], file["layers/10"], file["y"] = X, 2 * X, Y
        file["text"] = FRAME.text.tolist()
        file["link"], file["soft"] = h5py.ExternalLink("other.h5", "/"), h5py.SoftLink("/link/h")
        file["layers/loop"] = file["layers"]
        file.create_dataset("stored", X.shape, "f4", external=[(tmp_path / "raw", 0, X.nbytes)])
        virtual = h5py.VirtualLayout(X.shape, "f4")
        virtual[:] = h5py.VirtualSource("other.h5", "h", X.shape)
        file.create_virtual_dataset("virtual", virtual)
    check(study := foldviz.open(tmp_path / "a.h5"), 2)
    assert study.rows.texts.tolist() == FRAME.text.tolist()
    assert "Not used: link, soft, stored, virtual" in said(study)


@pytest.mark.parametrize("save", [torch.save, safetensors.torch.save_file])
def test_float8(tmp_path, save):
    narrow = T.to(torch.float8_e4m3fn)
    path = tmp_path / ("a.pt" if save is torch.save else "a.safetensors")
    save({"h": narrow}, path)
    assert np.array_equal(foldviz.open(path).activations("h"), narrow.float())


@pytest.mark.parametrize("form", ["npz", "pt", "csv", "parquet"])
@pytest.mark.parametrize(("scale", "offset"), [(1, 1e9), (1e60, 0), (1e-60, 0)])
def test_float64_keeps_its_precision(tmp_path, form, scale, offset):
    wide, path = X.astype(float) * scale + offset, tmp_path / f"h.{form}"
    {
        "npz": lambda: np.savez(path, h=wide),
        "pt": lambda: torch.save(torch.tensor(wide), path),
        "csv": lambda: np.savetxt(path, wide, delimiter=","),
        "parquet": lambda: pd.DataFrame({"h": list(wide)}).to_parquet(path),
    }[form]()
    study = foldviz.open(path)
    layer = study.activations("h").astype(np.float32)
    assert np.corrcoef(layer[:, 0], X[:, 0])[0, 1] > 0.9999 and "precision" in said(study)


@pytest.mark.parametrize("more", [{}, {"features": "good"}])
def test_numeric_is_kept_in_python(more):
    labels = {"good": Y, "size": np.arange(ROWS) % 30}
    for study in (
        foldviz.from_arrays(X, labels, numeric="size", **more),
        foldviz.from_module(torch.nn.Linear(6, 1), T, labels, numeric=["size"], **more),
    ):
        assert list(features(study.rows)) == ["good", "size"]
        assert study.rows.feature("size").kind == "numeric"


def test_more_shards_than_may_be_open_at_once(tmp_path):
    for at in range(300):
        np.save(tmp_path / f"batch_{at}.npy", np.random.default_rng(at).standard_normal((3, 4)))
    np.save(tmp_path / "labels.npy", np.arange(900) % 2)
    script = (
        "import resource, sys, foldviz; resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256)); "
        "print(len(foldviz.open(sys.argv[1]).rows))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path]).strip() == b"900"
