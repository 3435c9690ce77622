"""A value on disk: a zip of `manifest.json` and NumPy arrays, written atomically."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np

from foldviz.core.errors import InputError
from foldviz.core.locations import replacing
from foldviz.core.values import Array, Builder, build_value, decode, digest, encode
from foldviz.version import __version__

MANIFEST = "manifest.json"
_LIBRARIES = ("numpy", "scipy", "sklearn", "torch", "transformers", "sentence_transformers", "peft")


def write_value(
    path: Path,
    item: Any,
    header: Mapping[str, Any] | None = None,
    extra: Iterable[tuple[str, Array]] = (),
) -> None:
    """`extra` arrays are written one at a time, and can be read back singly by name."""
    with replacing(path) as scratch, ZipFile(scratch, "w") as archive:

        def store(array: Array, name: str | None = None) -> str:
            name = name or f"arrays/{len(archive.filelist)}"
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.asarray(array), allow_pickle=False)
            return name

        archive.writestr(MANIFEST, json.dumps({**(header or {}), "value": encode(item, store)}))
        for name, array in extra:
            store(array, name)


def read_value(path: Path, build: Builder = build_value) -> Any:
    with np.load(path, allow_pickle=False) as archive:
        return decode(json.loads(archive[MANIFEST])["value"], archive.__getitem__, build)


def read_cached(path: Path, otherwise: Any = None) -> Any:
    """The cached value, or `otherwise` if its file is missing, damaged or out of date. That is
    no error, since the value can be computed again."""
    with suppress(Exception), ZipFile(path) as archive:
        # NumPy skips the checksum of an array whose damaged header makes it stop short.
        if json.loads(archive.read(MANIFEST))["seal"] == _seal(path) and not archive.testzip():
            return read_value(path)
    return otherwise


def write_cached(path: Path, item: Any) -> Any:
    """Cache `item` if the disk allows it, and return it either way."""
    with suppress(OSError, InputError):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_value(path, item, {"seal": _seal(path)})
    return item


@cache
def code_version() -> str:
    """Values in the cache last only as long as the code and the libraries that made them."""
    files = sorted(Path(__file__).parents[2].rglob("*.py"))
    # A library's own file changes with each install, and is far quicker to find than its version.
    specs = filter(None, map(find_spec, _LIBRARIES))
    files += [Path(spec.origin) for spec in specs if spec.origin]
    marks = [(str(file), file.stat().st_mtime_ns) for file in files if file.exists()]
    return digest(__version__, np.__version__, marks)


def _seal(path: Path) -> str:
    """A hash of a file's name in the cache and of the code's version, so that a file that was
    moved or is out of date is not trusted."""
    return digest(path.parent.name, path.name, code_version())
