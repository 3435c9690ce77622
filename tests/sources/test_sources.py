import json
import os
import shutil
import subprocess
import sys
from functools import cache

import numpy as np
import pandas as pd
import pytest
import safetensors.torch
import torch
from torch import nn

import foldviz
from foldviz import InputError
from foldviz.core.locations import MODELS
from foldviz.models import encoder

torch.manual_seed(0)
X = torch.randn(400, 5)


def saved(tmp_path, model, state=None, name="head.pt"):
    labels = (model(X) > 0).int().numpy()
    pd.DataFrame({"vector": X.tolist(), "a": labels[:, 0], "b": labels[:, 1]}).to_parquet(
        tmp_path / "rows.parquet"
    )
    save = safetensors.torch.save_file if name.endswith("safetensors") else torch.save
    save(model.state_dict() if state is None else state, tmp_path / name)
    return lambda **options: foldviz.open(
        tmp_path / name, data=tmp_path / "rows.parquet", **options
    )


def head(activation=nn.ReLU, depth=7):
    torch.manual_seed(1)
    widths = [5, *[16] * (depth - 1), 2]
    model = nn.Sequential(
        *(
            part
            for pair in zip(widths, widths[1:], strict=False)
            for part in (nn.Linear(*pair), activation())
        )
    )[:-1]
    with torch.no_grad():
        for layer in model[::2]:
            layer.weight *= 3
        model[-1].bias -= model(X).median(0).values
    return model


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
@pytest.mark.parametrize("form", ["wrapped", "safetensors"])
def test_weights_load_in_order_however_they_were_saved(tmp_path, dtype, form):
    model = head().to(dtype).float()
    state = {f"module.{name}": part.to(dtype) for name, part in sorted(model.state_dict().items())}
    opened = (
        saved(tmp_path, model, {"state_dict": state, "epoch": 3})
        if form == "wrapped"
        else saved(tmp_path, model, state, "head.safetensors")
    )
    study = opened()
    assert study.network.outputs() == pytest.approx(model(X).detach().numpy(), abs=1e-3)
    assert study.description.outputs == ("a", "b") and "ReLU is assumed" in study.notes[0]


def test_a_wrong_activation_is_caught_and_the_right_one_named(tmp_path):
    opened = saved(tmp_path, head(nn.Tanh, 3))
    with pytest.raises(InputError, match="--activation tanh"):
        opened()
    assert min(opened(activation="tanh").accuracies.values()) > 0.98


def test_pickled_models_and_side_branches_are_refused(tmp_path):
    model = head(depth=2)
    with pytest.raises(InputError, match=r"torch.save\(model.state_dict\(\)"):
        saved(tmp_path, model, model)()
    with pytest.raises(InputError, match="from_module"):
        saved(tmp_path, model, model.state_dict() | {"side.weight": torch.zeros(3, 7)})()


def test_opening_a_file_never_runs_its_code(tmp_path):
    class Payload:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save({"weight": Payload()}, tmp_path / "a.pt")
    np.save(tmp_path / "b.npy", np.array([Payload()]))
    for name in ("a.pt", "b.npy"):
        with pytest.raises(InputError):
            foldviz.open(tmp_path / name)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("damage", "said"),
    [("truncate", "cannot be read"), ("names", "3 names"), ("missing", "holds no model")],
)
def test_a_damaged_folder_gets_a_message(tmp_path, damage, said):
    folder = shutil.copytree(MODELS / "fold", tmp_path / "model")
    weights = folder / "model.safetensors"
    if damage == "truncate":
        weights.write_bytes(weights.read_bytes()[:5000])
    elif damage == "names":
        (folder / "feature_names.json").write_text('["a", "b", "c"]')
    else:
        weights.unlink()
    with pytest.raises(InputError, match=said):
        foldviz.open(folder)


@pytest.mark.parametrize("form", ["npz", "npy", "safetensors", "pt", "json", "pbtxt"])
def test_stored_activations(tmp_path, form):
    layer, labels = X.numpy(), tmp_path / "labels.tsv"
    labels.write_text("\n".join(str(int(value > 0)) for value in layer[:, 0]))
    path = tmp_path / f"resid.{form}"
    layer.tofile(tmp_path / "raw.bytes")
    entry = {
        "tensorName": "resid",
        "tensorShape": [400, 5],
        "tensorPath": "raw.bytes",
        "metadataPath": "labels.tsv",
    }
    {
        "npz": lambda: np.savez_compressed(path, resid=layer),
        "npy": lambda: np.save(path, layer),
        "safetensors": lambda: safetensors.torch.save_file({"resid": X}, path),
        "pt": lambda: torch.save(X, path),
        "json": lambda: path.write_text(json.dumps({"embeddings": [entry]})),
        "pbtxt": lambda: path.write_text(
            'embeddings {\n tensor_name: "resid"\n tensor_path: "raw.bytes"\n metadata_path: '
            '"labels.tsv"\n tensor_shape: 400\n tensor_shape: 5\n}'
        ),
    }[form]()
    study = foldviz.open(path, data=None if form in ("json", "pbtxt") else labels)
    assert (
        np.array_equal(study.activations("resid"), layer)
        and study.audit().cells[0].verdict == "linear"
    )


def test_input_past_a_limit_is_refused(tmp_path):
    with pytest.raises(InputError, match="limit is 65,536"):
        foldviz.from_arrays(np.zeros((2, 70_000)))
    (tmp_path / "long.csv").write_text("text,y\n" + "a" * 200_000 + ",1\n")
    with pytest.raises(InputError, match="limit is 100,000"):
        foldviz.open("fold", data=tmp_path / "long.csv")


def test_a_second_opening_encodes_nothing(monkeypatch):
    first = foldviz.open("fold", data="example:reviews").network.outputs()
    monkeypatch.setattr(encoder, "_encoder", cache(lambda _: pytest.fail("it was loaded again")))
    assert np.array_equal(foldviz.open("fold", data="example:reviews").network.outputs(), first)


def test_offline_the_bundled_model_opens_and_typing_says_what_is_missing(tmp_path):
    script = (
        "import foldviz, sys; s = foldviz.open('fold'); print(s.accuracies, 'torch' in "
        "sys.modules); s.neighbours('input', 'x')"
    )
    offline = os.environ | {"HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    done = subprocess.run(
        [sys.executable, "-c", script], env=offline, capture_output=True, text=True
    )
    assert "country" in done.stdout and "False" in done.stdout
    assert "all-MiniLM-L6-v2 is not on this machine" in done.stderr
