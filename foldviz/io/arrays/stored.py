"""Arrays in memory or in a file, which are loaded when they are asked for."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any
from zipfile import ZipFile

import numpy as np

from foldviz.core.errors import InputError, reading
from foldviz.core.values import Array
from foldviz.io.arrays import hdf5
from foldviz.io.files import HDF5_SUFFIXES, is_gzipped, opened, suffix_of
from foldviz.io.limits import check_size

_BLOCK = 8192  # rows at a time, so that checking a memory-mapped layer takes little memory
_LONGEST_HEADER = 100_000_000  # bytes; a safetensors file that claims more is taken as damaged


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
            if self.member is None and is_gzipped(self.path):
                with opened(self.path) as file:
                    return np.lib.format.read_array(file, allow_pickle=False)
            if self.member is None:
                return np.load(self.path, mmap_mode="r", allow_pickle=False)
            if suffix_of(self.path) == ".safetensors":
                return load_tensor(self.path, self.member)
            if suffix_of(self.path) in HDF5_SUFFIXES:
                return hdf5.load_dataset(self.path, self.member)
            with np.load(self.path, allow_pickle=False) as archive:
                return archive[self.member]

    def shape(self) -> tuple[int, ...]:
        """From the header alone, so that a size past a limit costs no memory."""
        with reading(self.path, "stored activations"):
            if self.member is None:
                with opened(self.path) as file:
                    return self._npy_shape(file)
            if suffix_of(self.path) == ".safetensors":
                return safetensors_shapes(self.path)[self.member]
            if suffix_of(self.path) in HDF5_SUFFIXES:
                return hdf5.dataset_shape(self.path, self.member)
            with ZipFile(self.path) as archive, archive.open(f"{self.member}.npy") as file:
                return self._npy_shape(file)

    def _npy_shape(self, file: IO[bytes]) -> tuple[int, ...]:
        npy = np.lib.format
        is_version_1 = npy.read_magic(file) == (1, 0)
        read_header = npy.read_array_header_1_0 if is_version_1 else npy.read_array_header_2_0
        shape, _, dtype = read_header(file)
        if dtype.hasobject:
            where = f" in {self.member!r}" if self.member else ""
            raise InputError(
                f"{self.path} holds pickled Python objects{where}, which could run code, so it is "
                "not opened. Save texts with .astype(str), and several arrays with np.savez."
            )
        return shape


type Stored = Array | FileArray


def loaded(stored: Stored) -> Array:
    return stored.load() if isinstance(stored, FileArray) else stored


def shape_of(stored: Stored) -> tuple[int, ...]:
    return stored.shape() if isinstance(stored, FileArray) else stored.shape


def natural_order(names: Iterable[str]) -> list[str]:
    """Sorted with `layers.10` after `layers.2`."""
    return sorted(names, key=lambda name: re.sub(r"\d+", lambda m: m[0].zfill(12), name))


def safetensors_shapes(path: Path) -> dict[str, tuple[int, ...]]:
    """Each tensor's shape, from the header. The library would map the whole file even to list
    it, which a cap on memory can forbid."""
    with path.open("rb") as file:
        length = int.from_bytes(file.read(8), "little")
        if not 0 < length < min(path.stat().st_size, _LONGEST_HEADER):
            raise InputError(f"{path} cannot be read as safetensors: it is damaged.")
        header = json.loads(file.read(length))
    return {name: tuple(entry["shape"]) for name, entry in header.items() if name != "__metadata__"}


def load_tensor(path: Path, name: str) -> Array:
    from safetensors import safe_open

    with safe_open(path, "np") as file:
        if not file.get_slice(name).get_dtype().startswith(("BF16", "F8")):
            return file.get_tensor(name)
    with safe_open(path, "pt") as file:  # NumPy has no bfloat16 or float8
        return as_array(file.get_tensor(name))


def as_array(tensor: Any) -> Array:
    """A NumPy array from an array, a nested list, a sparse matrix or a tensor on any device."""
    if hasattr(tensor, "detach"):
        tensor = tensor.detach().cpu()
        tensor = tensor.dequantize() if tensor.is_quantized else tensor.to_dense()
        is_narrow = tensor.is_floating_point() and tensor.element_size() < 4
        return (tensor.float() if is_narrow else tensor).numpy()
    array = np.asarray(tensor.toarray() if hasattr(tensor, "toarray") else tensor)
    return array.astype(np.float32) if array.dtype.name.startswith(("bfloat", "float8")) else array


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
