"""Stored activations: one 2-D array a layer, loaded when it is asked for."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from foldviz.data.archive import kept, recalled
from foldviz.data.limits import check_size
from foldviz.errors import InputError, reading
from foldviz.locations import entry_folder
from foldviz.values import Array, digest

ARRAY_SUFFIXES = (".npy", ".npz")
_BLOCK = 8192
_MOST_COPIED = 50_000_000  # bytes


@dataclass(frozen=True)
class FileArray:
    """An array in a file, which is reopened on each load, so this pickles small."""

    path: Path
    member: str | None = None

    def __post_init__(self) -> None:
        # After a change of working folder, a relative path could lead to another file.
        object.__setattr__(self, "path", self.path.absolute())

    def load(self) -> Array:
        with reading(self.path, "stored activations"):
            if self.member is None:
                return np.load(self.path, mmap_mode="r", allow_pickle=False)
            if self.path.suffix == ".safetensors":
                return load_tensor(self.path, self.member)
            with np.load(self.path, allow_pickle=False) as archive:
                return archive[self.member]


Stored = Array | FileArray


def loaded(stored: Stored) -> Array:
    return stored.load() if isinstance(stored, FileArray) else stored


def natural_order(names: Iterable[str]) -> list[str]:
    """Sorted with `layers.10` after `layers.2`."""
    return sorted(names, key=lambda name: re.sub(r"\d+", lambda m: m[0].zfill(12), name))


def list_arrays(path: Path) -> dict[str, Stored]:
    """The named arrays in a NumPy, safetensors or torch file."""
    with reading(path, "a file of arrays"):
        if path.suffix == ".npy":
            return {path.stem: FileArray(path)}
        if path.suffix == ".npz":
            with np.load(path, allow_pickle=False) as archive:
                return {name: FileArray(path, name) for name in archive.files}
        if path.suffix == ".safetensors":
            from safetensors import safe_open

            with safe_open(path, "np") as file:
                return {name: FileArray(path, name) for name in natural_order(file.keys())}
        return dict(_load_torch(path)) if path.stat().st_size > _MOST_COPIED else _copy_of(path)


def load_tensor(path: Path, name: str) -> Array:
    from safetensors import safe_open

    with safe_open(path, "np") as file:
        if file.get_slice(name).get_dtype() != "BF16":
            return file.get_tensor(name)
    with safe_open(path, "pt") as file:  # NumPy has no bfloat16
        return as_array(file.get_tensor(name))


def as_array(tensor: Any) -> Array:
    """A NumPy array from an array, a nested list or a torch tensor on any device."""
    if hasattr(tensor, "detach"):
        tensor = tensor.detach().cpu()
        return (tensor.float() if tensor.is_floating_point() else tensor).numpy()
    return np.asarray(tensor)


def check_layer(name: str, layer: Array, first_row: int = 0) -> None:
    if layer.ndim != 2 or layer.dtype.kind not in "biuf":
        raise InputError(
            f"Layer {name!r} holds {layer.dtype} of shape {layer.shape}; it must be numbers of "
            "shape (rows, units). Pool any token or image axes first."
        )
    check_size(f"Layer {name!r}", *layer.shape)
    for start in range(0, len(layer), _BLOCK):
        block = layer[start : start + _BLOCK]
        bad = np.flatnonzero(~np.isfinite(block).all(axis=1))
        if len(bad):
            what = "NaN" if np.isnan(block[bad[0]]).any() else "infinity"
            row = first_row + start + bad[0]
            raise InputError(f"Layer {name!r} holds {what} in row {row} (counting from 0).")


def _copy_of(path: Path) -> dict[str, Stored]:
    """A torch file's arrays by way of the cache, since importing torch takes over a second."""
    copy = entry_folder(digest("tensors", path.stem, np.fromfile(path, np.uint8))) / "arrays"
    return recalled(copy) or kept(copy, dict(_load_torch(path)))


def _load_torch(path: Path) -> Iterable[tuple[str, Array]]:
    import pickle

    import torch

    try:
        content = torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        if "GLOBAL" not in str(error):
            raise InputError(f"{path} is damaged, or is not a file of tensors.") from error
        raise InputError(
            f"{path} holds pickled Python objects, which could run code, so it is not opened. "
            'Save the weights alone: torch.save(model.state_dict(), "model.pt")'
        ) from error
    if isinstance(content, torch.Tensor):
        content = {path.stem: content}
    for wrapper in ("state_dict", "model_state_dict", "model_state", "model", "net", "weights"):
        if isinstance(content.get(wrapper), Mapping):
            content = content[wrapper]
    for name, tensor in content.items():
        if isinstance(tensor, torch.Tensor):
            yield str(name), as_array(tensor)
