"""What an entry of the cache holds, with the checksums that show whether it still does."""

import io
import json
import zlib
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from foldviz.core.locations import replacing
from foldviz.core.progress import checkpoint
from foldviz.core.values import Array, digest

INDEX = "index.json"
DTYPE = np.dtype("<f4")
_CHUNK_BYTES = 1 << 20  # read at a time, so that checking a large file can be cancelled


@dataclass
class LayerFile:
    """One layer, as a `.npy` file. `checksum` is a CRC-32: during a capture, of the rows so far in
    the order of their batches; afterwards, of the whole file."""

    name: str
    rows: int
    units: int
    checksum: int = 0

    @property
    def header(self) -> bytes:
        """The file's own header is never parsed, so damage to it cannot reshape the layer."""
        written = io.BytesIO()
        fields = {"descr": DTYPE.str, "fortran_order": False, "shape": (self.rows, self.units)}
        np.lib.format.write_array_header_1_0(written, fields)
        return written.getvalue()

    @property
    def size(self) -> int:
        return len(self.header) + DTYPE.itemsize * self.rows * self.units

    def mapped(self, folder: Path) -> Array:
        return np.memmap(folder / self.name, DTYPE, "r", len(self.header), (self.rows, self.units))

    def whole_checksum(self, folder: Path) -> int:
        checksum = 0
        with (folder / self.name).open("rb", buffering=0) as file:
            while chunk := file.read(_CHUNK_BYTES):
                checkpoint()
                checksum = zlib.crc32(chunk, checksum)
        return checksum

    def holds(self, folder: Path, batches: Iterable[Array]) -> bool:
        """Whether an unfinished file still has these batches as they were written."""
        try:
            with (folder / self.name).open("rb") as file:
                if file.read(len(self.header)) != self.header or file.seek(0, 2) != self.size:
                    return False
        except OSError:
            return False
        layer = self.mapped(folder)
        checksum = 0
        for rows in batches:
            checkpoint()
            checksum = zlib.crc32(layer[rows].data, checksum)
        return checksum == self.checksum


@dataclass
class Index:
    """`plan` is a hash of the capture's batches and facts, and `done` counts batches on disk."""

    layers: dict[str, LayerFile]
    facts: dict[str, Any]
    plan: str
    done: int = 0
    is_finished: bool = False


def write_index(folder: Path, index: Index) -> None:
    content = asdict(index)
    with replacing(folder / INDEX) as scratch:
        scratch.write_text(json.dumps(content | {"seal": _seal(folder, content)}), encoding="utf-8")


def read_index(folder: Path) -> Index | None:
    """None unless the index is exactly as it was written, and for this entry."""
    try:
        content = json.loads((folder / INDEX).read_bytes())
        if content.pop("seal") != _seal(folder, content):
            return None
        layers = {name: LayerFile(**file) for name, file in content["layers"].items()}
        return Index(**content | {"layers": layers})
    except OSError, ValueError, KeyError, TypeError, AttributeError:
        return None


def _seal(folder: Path, content: dict[str, Any]) -> str:
    return digest(folder.name, json.dumps(content))
