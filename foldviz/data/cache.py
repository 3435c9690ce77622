"""The activation cache: captured layers on disk, filled in batches and memory-mapped."""

import json
import os
import shutil
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from filelock import FileLock, Timeout

from foldviz.data.arrays import check_layer
from foldviz.data.limits import check_size
from foldviz.errors import InputError
from foldviz.locations import cache_folder, entry_folder, replacing
from foldviz.progress import report
from foldviz.values import Array

DEFAULT_CAP_GB = 20.0
_SECONDS_BETWEEN_MARKS = 5.0


@dataclass(frozen=True)
class Plan:
    """A capture: the rows of each batch, how to run one, and facts to keep with the result."""

    batches: Sequence[Array]
    run: Callable[[Array], Mapping[str, Array]]
    facts: Mapping[str, Any]
    message: str


@dataclass(frozen=True)
class Entry:
    """The layers of one model on one set of rows."""

    folder: Path

    @classmethod
    def for_key(cls, key: str) -> "Entry":
        return cls(entry_folder(key))

    def facts(self) -> dict[str, Any]:
        return self._index()["facts"]

    def layer(self, name: str) -> Array:
        names = self._index().get("layers")
        if names is None:
            raise InputError("The cache was cleared while this model was open. Open it again.")
        return np.load(self.folder / f"{names.index(name)}.npy", mmap_mode="r")

    def fill(self, plan: Callable[[], Plan]) -> "Entry":
        """Capture whatever is missing. `plan` is called only if something is."""
        try:
            self.folder.parent.mkdir(parents=True, exist_ok=True)
            with ExitStack() as held:
                while not _try_lock(self.folder, held, timeout=0.2):
                    report("Waiting for another process that is capturing the same rows")
                if not self._is_whole():
                    self._capture(plan(), held)
                os.utime(self.folder)
        except OSError as error:
            if error.errno is None:
                raise
            raise InputError(
                f"The cache at {cache_folder()} cannot be written: {error.strerror}. Free some "
                "space or set FOLDVIZ_CACHE; capture then resumes where it stopped."
            ) from error
        return self

    def _index(self) -> dict[str, Any]:
        with suppress(FileNotFoundError):
            return json.loads((self.folder / "index.json").read_text(encoding="utf-8"))
        return {}

    def _is_whole(self) -> bool:
        index = self._index()
        sizes = [file.stat().st_size for file in self.folder.glob("*.npy")]
        if sum(sizes) != index.get("bytes"):  # never started, or damaged since
            shutil.rmtree(self.folder, ignore_errors=True)
            return False
        return index["done"] == index["batches"]

    def _capture(self, plan: Plan, held: ExitStack) -> None:
        total = sum(map(len, plan.batches))
        index = self._index()
        done = index.get("done", 0)
        files: list[tuple[BinaryIO, int]] = []
        marked = time.monotonic()

        def mark() -> None:
            for file, _ in files:
                os.fsync(file.fileno())
            with replacing(self.folder / "index.json") as scratch:
                scratch.write_text(json.dumps(index | {"done": done}), encoding="utf-8")

        rows_done = sum(map(len, plan.batches[:done]))
        try:
            for rows in plan.batches[done:]:
                report(plan.message, rows_done, total)
                layers = plan.run(rows)
                if not index:
                    index = self._allocate(layers, total, plan)
                if list(layers) != index["layers"]:
                    raise InputError("The model ran different layers for different batches.")
                files = files or [self._open(at, held) for at in range(len(layers))]
                for (file, offset), (name, layer) in zip(files, layers.items(), strict=True):
                    _write_rows(file, offset, name, rows, layer)
                done, rows_done = done + 1, rows_done + len(rows)
                if time.monotonic() - marked > _SECONDS_BETWEEN_MARKS:
                    mark()
                    marked = time.monotonic()
        finally:
            if index:
                mark()

    def _allocate(self, layers: Mapping[str, Array], total: int, plan: Plan) -> dict[str, Any]:
        for name, layer in layers.items():
            check_size(f"Layer {name!r}", total, layer.shape[1])
        _make_room(4 * total * sum(layer.shape[1] for layer in layers.values()))
        self.folder.mkdir()
        for at, layer in enumerate(layers.values()):
            shape = (total, layer.shape[1])
            np.lib.format.open_memmap(self.folder / f"{at}.npy", "w+", np.float32, shape)
        size = folder_size(self.folder)
        return dict(layers=list(layers), batches=len(plan.batches), bytes=size, facts=plan.facts)

    def _open(self, at: int, held: ExitStack) -> tuple[BinaryIO, int]:
        path = self.folder / f"{at}.npy"
        return held.enter_context(path.open("rb+", buffering=0)), np.load(path, "r").offset


def _write_rows(file: BinaryIO, offset: int, name: str, rows: Array, layer: Array) -> None:
    # Plain writes, since a write through a memory map kills the process when the disk is full.
    breaks = np.flatnonzero(np.diff(rows) != 1) + 1
    layer = np.ascontiguousarray(layer, np.float32)
    finite = np.isfinite(layer).all()
    for run, block in zip(np.split(rows, breaks), np.split(layer, breaks), strict=True):
        if not finite:
            check_layer(name, block, int(run[0]))
        file.seek(offset + int(run[0]) * block[0].nbytes)
        unwritten = block.data.cast("B")
        while len(unwritten):
            unwritten = unwritten[file.write(unwritten) :]


def _try_lock(folder: Path, held: ExitStack, timeout: float = 0) -> bool:
    try:
        held.enter_context(FileLock(folder.with_suffix(".lock"), timeout=timeout))
    except Timeout:
        return False
    return True


def folder_size(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


def cap_bytes() -> int:
    return int(float(os.environ.get("FOLDVIZ_CACHE_GB") or DEFAULT_CAP_GB) * 1e9)


def _make_room(needed: int) -> None:
    if needed > cap_bytes():
        raise InputError(
            f"These activations need {needed / 1e9:.2f} GB, above the cache's cap of "
            f"{cap_bytes() / 1e9:g} GB. Use fewer rows, or raise FOLDVIZ_CACHE_GB."
        )
    trim_cache(cap_bytes() - needed)


def trim_cache(allowed: int) -> None:
    """Remove the least recently used entries, but none being filled, down to `allowed` bytes."""
    entries = [path for path in cache_folder().glob("entries/*") if path.is_dir()]
    sizes = {entry: folder_size(entry) for entry in entries}
    for entry in sorted(entries, key=lambda path: path.stat().st_mtime):
        if sum(sizes.values()) <= allowed:
            break
        with ExitStack() as held:
            if _try_lock(entry, held):
                shutil.rmtree(entry, ignore_errors=True)
                del sizes[entry]
