"""The folder that a trained model is written to."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from safetensors.numpy import save_file

from foldviz.core.claims import scratch_folder
from foldviz.core.errors import InputError, reading
from foldviz.core.values import Array
from foldviz.models.mlp import Mlp
from foldviz.sources.heads import CARD


def check_training(seed: int, out: Path, overwrite: bool) -> None:
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        if not overwrite:
            raise InputError(f"{out} already exists. Choose another folder, or give --overwrite.")
        if not (out / CARD).is_file():
            raise InputError(
                f"{out} is not a model that foldviz trained, so it is not overwritten."
            )
    if seed < 0:
        raise InputError("The seed must not be negative.")


@contextmanager
def new_folder(out: Path) -> Iterator[Path]:
    """Yields a folder to fill, which appears at `out` only once it is whole."""
    with reading(out, "a folder to write to"):
        out.parent.mkdir(parents=True, exist_ok=True)
        with scratch_folder(out.parent) as scratch:
            folder = scratch / "model"
            folder.mkdir()
            yield folder
            if out.exists():  # the user's own files in it stay
                shutil.copytree(folder, out, dirs_exist_ok=True)
            else:
                folder.rename(out)


def write_head(folder: Path, mlp: Mlp, card: dict[str, Any]) -> None:
    tensors: dict[str, Array] = {}
    for at, (weight, bias) in enumerate(zip(mlp.weights, mlp.biases, strict=True)):
        tensors |= {f"layers.{at}.weight": weight, f"layers.{at}.bias": bias}
    save_file(tensors, folder / "model.safetensors")
    (folder / CARD).write_text(json.dumps(card, indent=2) + "\n", encoding="utf-8")
