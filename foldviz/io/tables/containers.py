"""The named arrays in a NumPy, safetensors, torch or HDF5 file. No code in a file is ever run."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np

from foldviz.core.errors import InputError, reading
from foldviz.core.locations import entry_folder
from foldviz.core.values import digest
from foldviz.io.arrays.hdf5 import list_datasets
from foldviz.io.arrays.stored import FileArray, Stored, natural_order, safetensors_shapes
from foldviz.io.cache.archive import read_cached, write_cached
from foldviz.io.files import HDF5_SUFFIXES, is_gzipped, stem_of, suffix_of
from foldviz.io.limits import check_size
from foldviz.io.notes import WithNotes, left_out
from foldviz.io.tables.nested import flattened

_MOST_COPIED = 50_000_000  # bytes; a cached copy spares importing torch, but takes disk space
_WRAPPERS = ("state_dict", "model_state_dict", "model_state", "model", "net", "weights")


def list_arrays(path: Path) -> WithNotes[Stored]:
    suffix = suffix_of(path)
    with reading(path, "a file of arrays"):
        if suffix == ".npy":
            return WithNotes({stem_of(path): FileArray(path)})
        if is_gzipped(path):
            raise InputError(f"{path} must be unpacked first, as with gunzip.")
        if suffix == ".npz":
            with ZipFile(path) as archive:
                members = archive.namelist()
            names = [name.removesuffix(".npy") for name in members if name.endswith(".npy")]
            notes = left_out((name for name in members if not name.endswith(".npy")), "no array")
        elif suffix == ".safetensors":
            names = natural_order(safetensors_shapes(path))
            notes = []
        elif suffix in HDF5_SUFFIXES:
            names, notes = list_datasets(path)
            names = natural_order(names)
        else:
            return WithNotes(*_torch_contents(path))
    return WithNotes({name.replace("/", "."): FileArray(path, name) for name in names}, notes)


def weight_names(names: Iterable[Any]) -> list[Any]:
    return [name for name in names if str(name).split(".")[-1] == "weight"]


def _torch_contents(path: Path) -> tuple[dict[str, Stored], list[str]]:
    if path.stat().st_size > _MOST_COPIED:
        _check_sizes(path.name, _load_torch(path, "meta"))
        return _arrays_in(_load_torch(path, "cpu"), path)
    # A small file's arrays are copied to the cache, since importing torch takes over a second.
    copy = entry_folder(digest("contents", path.name, np.fromfile(path, np.uint8))) / "arrays"
    return read_cached(copy) or write_cached(copy, _arrays_in(_load_torch(path, "cpu"), path))


def _load_torch(path: Path, device: str) -> Any:
    """On the `meta` device, only the shapes are read."""
    import pickle

    import torch

    try:
        return torch.load(path, map_location=device, weights_only=True)
    except pickle.UnpicklingError as error:
        if "GLOBAL" not in str(error):
            raise InputError(f"{path} is damaged, or is not a file of tensors.") from error
        advice = (
            "Save NumPy arrays with np.savez, or turn them into tensors."
            if "numpy" in str(error)
            else 'Save the weights alone: torch.save(model.state_dict(), "model.pt")'
        )
        raise InputError(
            f"{path} holds pickled Python objects, which could run code, so it is not opened. "
            + advice
        ) from error


def _check_sizes(name: str, content: Any) -> None:
    if isinstance(content, Mapping | list | tuple):
        for part in content.values() if isinstance(content, Mapping) else content:
            _check_sizes(name, part)
    elif shape := getattr(content, "shape", None):
        *others, width = shape if len(shape) > 1 else (*shape, 1)
        check_size(f"An array in {name}", max(1, *others), max(1, width))


def _arrays_in(content: Any, path: Path) -> tuple[dict[str, Stored], list[str]]:
    """A checkpoint gives its weights alone; anything else gives all that it holds."""
    others: list[str] = []
    if isinstance(content, Mapping):
        for wrapper in _WRAPPERS:
            if _has_weights(content.get(wrapper)):
                others += [str(name) for name in content if name != wrapper]
                content = content[wrapper]
        if _has_weights(content, nested=False):
            others += [str(name) for name, part in content.items() if not hasattr(part, "shape")]
            content = {name: part for name, part in content.items() if hasattr(part, "shape")}
    arrays = flattened(content, stem_of(path))
    return dict(arrays), [*left_out(others, f"beside the weights in {path.name}"), *arrays.notes]


def _has_weights(content: Any, nested: bool = True) -> bool:
    return isinstance(content, Mapping) and (
        any(getattr(content[name], "ndim", 0) > 1 for name in weight_names(content))
        or (nested and any(map(_has_weights, content.values())))
    )
