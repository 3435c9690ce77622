"""HDF5 files. Whatever points outside the file is named, and never followed."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from foldviz.core.errors import InputError, needing
from foldviz.core.values import Array
from foldviz.io.notes import left_out


def list_datasets(path: Path) -> tuple[list[str], list[str]]:
    """The names of its own arrays, and a note on the rest."""
    with _opened(path) as file:
        is_internal = dict(_members(path, file, "", {file.id}))
    links = [name for name, is_inside in is_internal.items() if not is_inside]
    return [name for name in is_internal if is_internal[name]], left_out(
        links, "a link to data elsewhere"
    )


def dataset_shape(path: Path, name: str) -> tuple[int, ...]:
    with _opened(path) as file:
        return file[name].shape or ()


def load_dataset(path: Path, name: str) -> Array:
    with _opened(path) as file:
        return file[name][...]


def _opened(path: Path) -> Any:
    with needing("h5py", "HDF5"):
        import h5py

    return h5py.File(path, "r")


def _members(path: Path, group: Any, prefix: str, seen: set[Any]) -> Iterator[tuple[str, bool]]:
    """Each array's name, and whether its data is in this file."""
    with needing("h5py", "HDF5"):
        import h5py

    if "pandas_type" in group.attrs:
        raise InputError(f"{path} is in pandas' own format. Save it with to_parquet instead.")
    for name in group:
        # Even a soft link can lead through an external one.
        if not isinstance(group.get(name, getlink=True), h5py.HardLink):
            yield prefix + name, False
        elif isinstance(member := group[name], h5py.Dataset):
            yield prefix + name, not (member.is_virtual or member.external)
        elif isinstance(member, h5py.Group) and member.id not in seen:
            yield from _members(path, member, f"{prefix}{name}/", seen | {member.id})
