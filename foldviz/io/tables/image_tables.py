"""Data sets of images: a table of paths, a folder of classes, or a table that holds the images."""

import hashlib
import io
import posixpath
import re
from collections.abc import Iterator, Mapping
from functools import cache, partial
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from foldviz.core.errors import InputError
from foldviz.core.locations import entry_folder
from foldviz.core.progress import tracked
from foldviz.core.values import Array, digest
from foldviz.io.arrays.stored import natural_order
from foldviz.io.cache.space import keep_in_use
from foldviz.io.notes import WithNotes, left_out
from foldviz.io.splits import PART_NAMES
from foldviz.io.tables.cells import as_texts, unpacking_images
from foldviz.io.tables.folders import tables_in
from foldviz.io.tables.given import GivenTable, read_data
from foldviz.io.tables.images import is_image
from foldviz.io.tables.joining import joined
from foldviz.io.tables.table import find_column, read_columns

_METADATA = ("metadata.jsonl", "metadata.csv", "metadata.parquet")  # as Hugging Face names them


def read_image_table(data: str | Path, column: str | None) -> tuple[WithNotes[Array], str, Path]:
    """The table, its column of paths, and the folder that those start from."""
    if isinstance(data, GivenTable):
        return *_with_image_column(read_data(data), column, data), Path.cwd()
    data = Path(data).expanduser()
    if not data.is_dir():
        return *_listed_images(data, column), data.parent.resolve()
    files = _visible_files(data)
    metadata = [name for name in files if PurePosixPath(name).name in _METADATA]
    has_images = any(map(is_image, files))
    tables = [file for file in tables_in(data) if file.parent == data or not has_images]
    if metadata and not any("/" not in name for name in metadata):
        return *_noting_others(*_described_folders(data, metadata, column), files), data.resolve()
    if tables:
        try:
            return *_noting_others(*_listed_images(data, column), files), data.resolve()
        except _NoImageColumn:  # such as a list of the classes, which the notes then name
            if not has_images or column:
                raise
    return _folder_table(data, files), "image", data.resolve()


def is_image_folder(data: Path) -> bool:
    """Rather than a folder of tables, as far as that shows without reading any."""
    return data.is_dir() and all(file.name in _METADATA for file in tables_in(data))


class _NoImageColumn(InputError):
    pass


def _listed_images(path: Path, column: str | None) -> tuple[WithNotes[Array], str]:
    with unpacking_images(partial(_unpacked, path)):
        table = read_columns(path, None, "label")
    return _with_image_column(table, column, str(path))


def _with_image_column(
    table: WithNotes[Array], column: str | None, source: str
) -> tuple[WithNotes[Array], str]:
    pictured = (name for name, cells in table.items() if _mostly_names_images(cells))
    column = find_column(table, column) if column else next(pictured, None)
    if column is None or table[column].dtype != object:
        raise _NoImageColumn(f"{source} has no column of paths to images. Name one with --text.")
    table[column] = as_texts([cell.strip().replace("\\", "/") for cell in table[column]])
    return table, column


def _mostly_names_images(cells: Array) -> bool:
    if cells.dtype != object:
        return False
    return bool(np.mean([is_image(cell.strip()) for cell in cells[:1000]]) > 0.5)


def _noting_others(
    table: WithNotes[Array], column: str, files: list[str]
) -> tuple[WithNotes[Array], str]:
    listed = set(map(posixpath.normpath, table[column]))
    others = [name for name in files if is_image(name) and name not in listed]
    table.notes += left_out(others, "no table lists these images")
    return table, column


def _described_folders(
    data: Path, metadata: list[str], column: str | None
) -> tuple[WithNotes[Array], str]:
    """Each folder has a table of its own, whose paths start from there."""
    parts = []
    for name in metadata:
        table, column = _listed_images(data / name, column)
        folder = PurePosixPath(name).parent
        table[column] = as_texts([str(folder / path) for path in table[column]])
        named = (part for part in map(str.casefold, folder.parts) if part in PART_NAMES)
        parts.append((next(named, ""), name, table))
    assert column is not None
    return joined(parts), column


def _folder_table(folder: Path, files: list[str]) -> WithNotes[Array]:
    """One sub-folder a class, perhaps inside train and test."""
    folders_of = {name: name.split("/")[:-1] for name in files if is_image(name)}
    if not folders_of:
        raise InputError(f"{folder} holds no images, and no table of them.")
    notes = left_out([name for name in files if name not in folders_of], "not an image")
    columns = {}
    if parts := _parts_of(folders_of):
        outside = ("/".join(folders_of[name]) or name for name in folders_of if name not in parts)
        notes += left_out(dict.fromkeys(outside), "outside the train, validation and test folders")
        columns["split"] = as_texts([part for _, part in parts.values()])
        # The classes lie inside the parts, or else the parts inside the classes.
        folders_of = {
            name: folders_of[name][at + 1 :] or folders_of[name][:at]
            for name, (at, _) in parts.items()
        }
    while len({folders[0] for folders in folders_of.values() if folders}) == 1 and any(
        folders[1:] for folders in folders_of.values()
    ):
        folders_of = {
            name: folders[1:] for name, folders in folders_of.items()
        }  # a folder that wraps them all
    if any(folders_of.values()):
        columns["class"] = as_texts(
            [folders[0] if folders else "" for folders in folders_of.values()]
        )
    return WithNotes({"image": as_texts(list(folders_of))} | columns, notes)


def _parts_of(folders_of: dict[str, list[str]]) -> dict[str, tuple[int, str]]:
    """For each image in a part of the split: which of its folders that is, and the part.

    Names such as seg_train count only if they have folders of their own, unlike bullet_train. One
    part alone counts only if no other folder is built like it: "train" may be a class of vehicles.
    """
    parts = {}
    for name, folders in folders_of.items():
        for at, folder in reversed(list(enumerate(map(str.casefold, folders)))):
            words = [folder, *re.split(r"[-_. ]", folder)] if folders[at + 1 :] else [folder]
            if part := next((word for word in words if word in PART_NAMES), None):
                parts[name] = at, part
    if len({PART_NAMES[part] for _, part in parts.values()}) > 1:
        return parts
    depth = min((len(folders_of[name]) for name in parts), default=0)
    return (
        parts
        if all(len(folders_of[name]) < depth for name in folders_of if name not in parts)
        else {}
    )


def _visible_files(folder: Path) -> list[str]:
    names = (file.relative_to(folder).as_posix() for file in _files_under(folder))
    return natural_order({name: name for name in names if "/." not in f"/{name}"})


def _files_under(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Linked folders count too, unless they lead back up."""
    if (real := folder.resolve()) not in above:
        for entry in folder.iterdir():
            yield from _files_under(entry, (*above, real)) if entry.is_dir() else [entry]


def _unpacked(source: Path, first: Any, cells: Any) -> list[str] | None:
    """Images that a table holds as bytes, or as {"bytes", "path"}, become files in the cache."""
    is_described = isinstance(first, Mapping) and set(first) == {"bytes", "path"}
    if is_described and first["bytes"] is None:
        return [cell["path"] if cell else "" for cell in cells]
    suffix = _image_suffix(first["bytes"] if is_described else first)
    if suffix is None:
        return None
    folder = entry_folder(digest("images", str(source.resolve())))
    paths = []
    folder.mkdir(parents=True, exist_ok=True)
    _claimed(folder)
    for row, cell in enumerate(tracked(cells, "Unpacking images")):
        content = cell["bytes"] if is_described and cell else cell
        if not content:
            raise InputError(f"Row {row} (counting from 0) of {source.name} has no image.")
        stem = PurePosixPath(cell["path"] or "").stem if is_described else ""
        safe_stem = re.sub(r"[^\w-]", "_", stem)[:60]
        checksum = hashlib.sha256(content).hexdigest()[:16]
        name = f"{safe_stem}-{checksum}"
        path = folder / f"{name.lstrip('-')}{suffix}"
        if not path.is_file() or path.stat().st_size != len(content):
            path.write_bytes(content)
        paths.append(str(path))
    return paths


@cache
def _claimed(folder: Path) -> object:
    """Claim a folder of the cache, so that it is not evicted while this process runs."""
    return keep_in_use(folder)


def _image_suffix(content: Any) -> str | None:
    from PIL import Image, UnidentifiedImageError

    if not isinstance(content, bytes):
        return None
    try:
        with Image.open(io.BytesIO(content)) as image:
            suffix = f".{image.format}".lower()
    except UnidentifiedImageError:
        return None
    return suffix if is_image(f"image{suffix}") else ".jpg"  # Pillow goes by content alone
