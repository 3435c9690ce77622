"""TensorBoard Projector's files: vectors as TSV or raw bytes, and the configs that name them."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np

from foldviz.core.errors import InputError, reading
from foldviz.io.arrays.stored import Stored
from foldviz.io.files import opened, read_text, stem_of
from foldviz.io.limits import check_size
from foldviz.io.notes import WithNotes, left_out
from foldviz.io.tables.table import read_columns
from foldviz.io.tables.vector_columns import split_layers


def is_config(path: Path) -> bool:
    if path.suffix != ".json":
        return path.suffix == ".pbtxt"
    with reading(path, "a table"), opened(path) as file:
        return b'"tensorPath"' in file.read(100_000).replace(b"\0", b"")


def metadata_beside(vectors: Path) -> Path | None:
    """The label file that Projector's conventions pair with a file of vectors."""
    stem = stem_of(vectors)
    renamed = re.sub(r"tensors?|vectors?|vecs?|embeddings?", "{}", stem, count=1)
    stems = [renamed.replace("{}", word) for word in ("metadata", "meta", "labels")]
    for candidate in (*stems, f"{stem}_metadata", "metadata"):
        path = vectors.with_name(f"{candidate}.tsv")
        if path != vectors and path.is_file():
            return path
    return None


def read_config(path: Path) -> tuple[WithNotes[Stored], Path | None]:
    """The layers that a JSON or pbtxt config names, and their shared label file."""
    with reading(path, "a Projector config"):
        text, _ = read_text(path)
        entries = json.loads(text)["embeddings"] if path.suffix == ".json" else _pbtxt(text)
        layers: WithNotes[Stored] = WithNotes()
        for entry in entries:
            if not entry.get("tensorPath") or "://" in entry["tensorPath"]:
                raise InputError(f"{path} must name local files of vectors in tensorPath.")
            file = path.parent / entry["tensorPath"]
            layers.absorb(_vectors(file, entry.get("tensorName") or file.stem, entry))
        label_names = [entry.get("metadataPath") for entry in entries]
        labels = [path.parent / name for name in label_names if name]
    if len(set(labels)) > 1 and len(set(map(_content, labels))) > 1:
        raise InputError(f"The tensors in {path} have different labels; open one's TSV file.")
    return layers, next(iter(labels), None)


def _content(path: Path) -> bytes:
    with reading(path, "labels"):
        return path.read_bytes()


def _vectors(file: Path, name: str, entry: dict[str, Any]) -> WithNotes[Stored]:
    if file.suffix != ".bytes":
        layers, rest = split_layers(read_columns(file, None, ""), name)
        return WithNotes(layers, [*rest.notes, *left_out(rest, f"no units of {file.name}")])
    shape = tuple(entry["tensorShape"])
    with reading(file, "vectors"):
        check_size(str(file), *shape)
        if (size := file.stat().st_size // 4) != np.prod(shape):
            raise InputError(f"{file} holds {size} numbers, not {shape} as promised.")
        return WithNotes({name: np.fromfile(file, "<f4").reshape(shape)})


def _pbtxt(text: str) -> list[dict[str, Any]]:
    entries: list[dict[str, Any]] = []
    for block in re.split(r"^\s*embeddings\s*:?\s*\{", text, flags=re.MULTILINE)[1:]:
        fields = re.findall(r'(tensor|metadata)_(name|path)\s*:\s*"([^"]*)"', block)
        shape = [int(size) for size in re.findall(r"tensor_shape\s*:\s*(\d+)", block)]
        named = {owner + kind.title(): content for owner, kind, content in fields}
        entries.append(named | {"tensorShape": shape})
    return entries
