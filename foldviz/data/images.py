"""Pictures as inputs: a table or a folder of them, and each one as a person would see it."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from foldviz.data.arrays import natural_order
from foldviz.data.cells import as_texts
from foldviz.data.folders import tables_in
from foldviz.data.noted import Noted, left_out
from foldviz.data.roles import find_column
from foldviz.data.splits import PART_NAMES
from foldviz.data.tables import read_columns
from foldviz.errors import InputError, reading
from foldviz.values import Array

IMAGE_SUFFIXES = (
    ".png",
    ".jpg",
    ".jpeg",
    ".webp",
    ".bmp",
    ".gif",
    ".tif",
    ".tiff",
    ".avif",
    ".ppm",
    ".pgm",
)
THUMBNAIL_SIDE = 48


def is_image(name: str | Path) -> bool:
    return os.path.splitext(name)[1].lower() in IMAGE_SUFFIXES


def read_image_table(data: Path, column: str | None) -> tuple[Noted[Array], str, Path]:
    """The table, its column of paths, and the folder that those start from."""
    data = data.expanduser()
    tables = [one for one in tables_in(data) if one.parent == data] if data.is_dir() else [data]
    if not tables:
        return _folder_table(data), "image", data.resolve()
    table = read_columns(data, None, "label")
    pictured = (
        name
        for name, cells in table.items()
        if cells.dtype == object and np.mean([is_image(one.strip()) for one in cells[:1000]]) > 0.5
    )
    column = find_column(table, column) if column else next(pictured, None)
    if column is None or table[column].dtype != object:
        raise InputError(
            f"{tables[0]} has no column of paths to images. Name one with --text. For a "
            "folder of images, move that file out of it."
        )
    table[column] = as_texts([one.strip().replace("\\", "/") for one in table[column]])
    return table, column, tables[0].parent.resolve()


def _folder_table(folder: Path) -> Noted[Array]:
    """One sub-folder a class, perhaps inside train and test."""
    names = (one.relative_to(folder).as_posix() for one in _files_under(folder))
    visible = natural_order({name: name for name in names if "/." not in f"/{name}"})
    images = [name for name in visible if is_image(name)]
    if not images:
        raise InputError(f"{folder} holds no images, and no table of them.")
    ways = [name.split("/")[:-1] for name in images]
    table = Noted(
        {"image": as_texts(images)},
        left_out([one for one in visible if not is_image(one)], "not an image"),
    )
    if all(way and way[0].casefold() in PART_NAMES for way in ways):
        table["split"] = as_texts([way.pop(0) for way in ways])
    if any(ways):
        table["class"] = as_texts([way[0] if way else "" for way in ways])
    return table


def image_stamps(paths: Sequence[Path]) -> list[tuple[int, int]]:
    """They change when an image does. A missing one is refused here, before any model runs."""
    stamps = []
    for row, path in enumerate(paths):
        with _reading_image(path, row):
            status = path.stat()
        stamps.append((status.st_size, status.st_mtime_ns))
    return stamps


def open_image(path: Path, row: int | None = None) -> Any:
    """Upright and in RGB, with white behind any transparency."""
    from PIL import Image, ImageOps

    with _reading_image(path, row), Image.open(path) as stored:
        image = ImageOps.exif_transpose(stored)
        if image.mode.startswith(("I", "F")):  # converting would clip these at 255
            image = Image.fromarray(_as_bytes(np.asarray(image)))
        return Image.alpha_composite(
            Image.new("RGBA", image.size, "white"), image.convert("RGBA")
        ).convert("RGB")


def _as_bytes(levels: Array) -> Array:
    top = levels.max()
    white = (1 if top <= 1 else 255) if levels.dtype.kind == "f" else 65535
    if top > 1.1 * white or (levels.dtype.kind != "f" and 0 < top < 4096):
        raise ValueError(f"its levels reach {top:g}, so white is unclear. Save it with 8 bits")
    return (levels / white * 255).round().clip(0, 255).astype(np.uint8)


def _files_under(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Linked folders count too, unless they lead back up."""
    if (real := folder.resolve()) not in above:
        for one in folder.iterdir():
            yield from _files_under(one, (*above, real)) if one.is_dir() else [one]


@contextmanager
def _reading_image(path: Path, row: int | None) -> Iterator[None]:
    try:
        with reading(path, "an image"):
            yield
    except InputError as error:
        raise InputError(
            f"Row {row} (counting from 0): {error}" if row is not None else str(error)
        ) from error


def packed_thumbnail(image: Any) -> Array:
    """One number a pixel, which float32 holds exactly, so that it is kept like a layer."""
    from PIL import ImageOps

    pixels = np.asarray(ImageOps.pad(image, (THUMBNAIL_SIDE, THUMBNAIL_SIDE), color="white"))
    return (pixels @ [1 << 16, 1 << 8, 1]).astype(np.float32).ravel()


def unpacked_thumbnails(packed: Array) -> Array:
    """(rows, side, side, 3) bytes."""
    numbers = np.asarray(packed).astype(np.int32).reshape(-1, THUMBNAIL_SIDE, THUMBNAIL_SIDE, 1)
    return (numbers >> [16, 8, 0]).astype(np.uint8)
