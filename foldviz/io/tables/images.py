"""A picture as an input, as a person would see it."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from foldviz.core.errors import InputError, reading
from foldviz.core.values import Array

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
THUMBNAIL_SIDE = 48  # pixels; one is cached for every row, so this trades detail against disk
_LEAST_WHITE = 4096  # 16-bit levels that all stay under this are probably of 12 bits or fewer
_BELOW_BLACK = 0.1  # of the top level; resizing overshoots by about this much
_ABOVE_WHITE = 1.1  # times white, to allow the same overshoot at the top


def is_image(name: str | Path) -> bool:
    return os.path.splitext(name)[1].lower() in IMAGE_SUFFIXES


def image_stamps(paths: Sequence[Path]) -> list[tuple[int, int]]:
    """Each file's size and time, which change when the image does. A missing image is refused
    here, before any model runs."""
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
        # Pillow reads 16-bit colour as its upper 8 bits, and says so only before it has loaded.
        is_deep = stored.mode in ("RGB", "RGBA") and any(
            ";16" in str(tile.args) for tile in stored.tile
        )
        image = ImageOps.exif_transpose(stored)
        if is_deep and np.asarray(image)[..., :3].max() < _LEAST_WHITE // 256:
            raise _unclear_white(f"all its 16-bit levels are under {_LEAST_WHITE:,}")
        if image.mode.startswith(("I", "F")):  # converting would clip these at 255
            image = Image.fromarray(_as_bytes(np.asarray(image)))
        return Image.alpha_composite(
            Image.new("RGBA", image.size, "white"), image.convert("RGBA")
        ).convert("RGB")


def _as_bytes(levels: Array) -> Array:
    top = levels.max()
    if not levels.min() >= -_BELOW_BLACK * abs(top):
        raise _unclear_white(f"its levels go down to {levels.min():g}")
    white = (1 if top <= 1 else 255) if levels.dtype.kind == "f" else 65535
    if top > _ABOVE_WHITE * white or (levels.dtype.kind != "f" and 0 < top < _LEAST_WHITE):
        raise _unclear_white(f"its levels reach {top:g}")
    return (levels / white * 255).round().clip(0, 255).astype(np.uint8)


def _unclear_white(reason: str) -> ValueError:
    return ValueError(f"{reason}, so its scale from black to white is unclear. Save it with 8 bits")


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
    """A thumbnail as one 24-bit number a pixel. float32 holds those exactly, so thumbnails can
    be cached like a layer."""
    from PIL import ImageOps

    pixels = np.asarray(ImageOps.pad(image, (THUMBNAIL_SIDE, THUMBNAIL_SIDE), color="white"))
    return (pixels @ [1 << 16, 1 << 8, 1]).astype(np.float32).ravel()


def unpacked_thumbnails(packed: Array) -> Array:
    """(rows, side, side, 3) bytes."""
    numbers = np.asarray(packed).astype(np.int32).reshape(-1, THUMBNAIL_SIDE, THUMBNAIL_SIDE, 1)
    return (numbers >> [16, 8, 0]).astype(np.uint8)
