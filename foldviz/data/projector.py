"""TensorBoard Projector's files: vectors as TSV or raw bytes, and the configs that name them."""

import json
import re
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from foldviz.data.arrays import Stored
from foldviz.data.delimited import is_blank, is_number, read_grid
from foldviz.errors import InputError, reading
from foldviz.values import Array


def is_config(path: Path) -> bool:
    with reading(path, "a table"), path.open("rb") as file:
        return path.suffix == ".pbtxt" or (
            path.suffix == ".json" and b'"tensorPath"' in file.read(100_000)
        )


def holds_only_numbers(path: Path) -> bool:
    """Whether a delimited file starts with a row of numbers, where a table has its header."""
    with reading(path, "a table"), path.open(encoding="utf-8-sig") as file:
        lines = [re.split(r"[\t,;]", line.strip()) for line in islice(file, 10) if line.strip()]
    first = next((cells for cells in lines if len(cells) > 1), lines[0] if lines else [""])
    return sum(is_number(cell.strip('"')) for cell in first) > len(first) / 2


def read_vectors(path: Path) -> Array:
    with reading(path, "vectors"):
        rows = [cells for cells in read_grid(path) if not is_blank(cells)]
    if all(not cells[-1] for cells in rows):  # a trailing separator
        rows = [cells[:-1] for cells in rows]
    indexed = not rows[0][0]
    if len(rows[0]) > 1 and rows[0][indexed:] == list(map(str, range(len(rows[0]) - indexed))):
        rows = [cells[indexed:] for cells in rows[1:]]  # the header and index that pandas writes
    vectors = np.empty((len(rows), len(rows[0]) if rows else 0), np.float32)
    for at, cells in enumerate(rows):
        try:
            vectors[at] = cells
        except ValueError as error:
            raise InputError(f"{path}, row {at + 1}: {error}.") from error
    return vectors


def metadata_beside(vectors: Path) -> Path | None:
    """The label file that Projector's conventions pair with a file of vectors."""
    stem = vectors.stem
    renamed = re.sub(r"tensors?|vectors?|vecs?|embeddings?", "{}", stem, count=1)
    stems = [renamed.replace("{}", word) for word in ("metadata", "meta", "labels")]
    for candidate in (*stems, f"{stem}_metadata", "metadata"):
        path = vectors.with_name(f"{candidate}.tsv")
        if path != vectors and path.is_file():
            return path
    return None


def read_config(path: Path) -> tuple[dict[str, Stored], Path | None]:
    """The layers that a JSON or pbtxt config names, and their shared label file."""
    with reading(path, "a Projector config"):
        text = path.read_text(encoding="utf-8-sig")
        entries = json.loads(text)["embeddings"] if path.suffix == ".json" else _pbtxt(text)
        labels = {entry.get("metadataPath") for entry in entries}
        layers: dict[str, Stored] = {}
        for entry in entries:
            if not entry.get("tensorPath") or "://" in entry["tensorPath"]:
                raise InputError(f"{path} must name local files of vectors in tensorPath.")
            file = path.parent / entry["tensorPath"]
            name = entry.get("tensorName") or file.stem
            if file.suffix != ".bytes":
                layers[name] = read_vectors(file)
                continue
            numbers, shape = np.fromfile(file, "<f4"), tuple(entry["tensorShape"])
            if numbers.size != np.prod(shape):
                raise InputError(f"{file} holds {numbers.size} numbers, not {shape} as promised.")
            layers[name] = numbers.reshape(shape)
        if len({(path.parent / name).read_bytes() for name in labels if name}) > 1:
            raise InputError(f"The tensors in {path} have different labels; open one's TSV file.")
    name = next(filter(None, labels), None)
    return layers, path.parent / name if name else None


def _pbtxt(text: str) -> list[dict[str, Any]]:
    entries: list[dict[str, Any]] = []
    for block in re.split(r"^\s*embeddings\s*:?\s*\{", text, flags=re.MULTILINE)[1:]:
        fields = re.findall(r'(tensor|metadata)_(name|path)\s*:\s*"([^"]*)"', block)
        shape = [int(size) for size in re.findall(r"tensor_shape\s*:\s*(\d+)", block)]
        named = {owner + kind.title(): content for owner, kind, content in fields}
        entries.append(named | {"tensorShape": shape})
    return entries
