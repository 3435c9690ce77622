"""Writing layers into the cache batch by batch, so that a capture can stop and resume."""

import json
import os
import time
import zlib
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import chain, count
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from foldviz.core.errors import InputError
from foldviz.core.locations import cache_folder
from foldviz.core.progress import announce, report, tracked
from foldviz.core.values import Array, digest
from foldviz.io.arrays.stored import check_layer
from foldviz.io.cache.index import DTYPE, Index, LayerFile, read_index, write_index
from foldviz.io.cache.space import make_room, remove_entry
from foldviz.io.limits import check_size

_SECONDS_BETWEEN_MARKS = 5.0  # trades the work that a crash loses against time spent syncing
_WORTH_SAYING = 1e9  # bytes; the user is told before a capture takes this much disk
_WORTH_SHOWING = 1e8  # bytes; a smaller size would show as 0.0 or 0.1 GB beside the progress
_READERS = 4  # threads, so that one file's checksum overlaps with reading the others


@dataclass(frozen=True)
class Plan:
    """A capture: the rows of each batch, how to run one, and facts to keep with the result."""

    batches: Sequence[Array]
    run: Callable[[Array], Mapping[str, Array]]
    facts: Mapping[str, Any]
    message: str

    @property
    def rows(self) -> int:
        return sum(map(len, self.batches))

    @property
    def key(self) -> str:
        return digest(*map(np.asarray, self.batches), json.dumps(dict(self.facts)))


def capture(folder: Path, plan: Plan) -> Index:
    """Fill the entry, which the caller has locked, keeping any sound start on the same plan."""
    index = _resumable(folder, plan)
    if index is None:
        remove_entry(folder)
    index = _run_batches(folder, plan, index)
    readers = ThreadPoolExecutor(_READERS)
    try:
        sums = [
            (layer, readers.submit(layer.whole_checksum, folder)) for layer in index.layers.values()
        ]
        for file, checksum in tracked(sums, "Checking the cache"):
            file.checksum = checksum.result()
    finally:
        readers.shutdown(cancel_futures=True)
    index.is_finished = True
    write_index(folder, index)
    return index


def _resumable(folder: Path, plan: Plan) -> Index | None:
    index = read_index(folder)
    if index is None or index.is_finished or index.plan != plan.key:
        return None
    files = tracked([*index.layers.values()], "Checking the cache")
    return index if all(file.holds(folder, plan.batches[: index.done]) for file in files) else None


def _run_batches(folder: Path, plan: Plan, index: Index | None) -> Index:
    done = index.done if index else 0
    total = plan.rows
    rows_done = sum(map(len, plan.batches[:done]))
    marked = time.monotonic()
    streams: list[BinaryIO] = []

    def mark(written: Index | None) -> None:
        """Sync the layers, then record how far they go, so that a capture can resume there."""
        for stream in streams:
            os.fsync(stream.fileno())
        if written is not None:
            write_index(folder, written)

    # Each batch is written while the next one runs, so that a GPU need not wait for the disk.
    writing: Future[Index] | None = None
    with ExitStack() as held, ThreadPoolExecutor(1) as writer, ThreadPoolExecutor(1) as marker:
        marking = marker.submit(mark, None)
        try:
            for rows in plan.batches[done:]:
                size = sum(file.size for file in index.layers.values()) if index else 0
                size_text = f" ({size / 1e9:.1f} GB)" if size > _WORTH_SHOWING else ""
                report(plan.message + size_text, rows_done, total)
                layers = plan.run(rows)
                index = writing.result() if writing else index or _allocate(folder, layers, plan)
                streams = streams or [
                    held.enter_context((folder / file.name).open("rb+", buffering=0))
                    for file in index.layers.values()
                ]
                if time.monotonic() - marked > _SECONDS_BETWEEN_MARKS and marking.done():
                    marking.result()
                    marking = marker.submit(mark, index)
                    marked = time.monotonic()
                writing = writer.submit(_with_batch, index, streams, rows, layers)
                rows_done += len(rows)
            index = writing.result() if writing else index
            marking.result()
        except BaseException:
            if writing is not None and writing.exception() is None:
                index = writing.result()
            marker.submit(mark, index).result()
            raise
    assert index is not None, "A plan has at least one batch."
    write_index(folder, index)  # unsynced, since the checksums show whatever the disk loses
    return index


def _allocate(folder: Path, layers: Mapping[str, Array], plan: Plan) -> Index:
    total = plan.rows
    for name, layer in layers.items():
        check_size(f"Layer {name!r}", total, layer.shape[1])
    needed = DTYPE.itemsize * total * sum(layer.shape[1] for layer in layers.values())
    make_room(needed)
    if needed > _WORTH_SAYING:
        announce(
            f"Capturing {total:,} rows needs {needed / 1e9:.1f} GB of disk in {cache_folder()}."
        )
    folder.mkdir(exist_ok=True)
    files = {}
    for at, (name, layer) in enumerate(layers.items()):
        # Windows cannot delete a file that is still mapped, so an old one may be in the way.
        names = chain([f"{at}.npy"], (f"{at}-{again}.npy" for again in count(1)))
        free = next(candidate for candidate in names if not (folder / candidate).exists())
        file = files[name] = LayerFile(free, total, layer.shape[1])
        with (folder / free).open("xb") as stream:
            stream.write(file.header)
            stream.truncate(file.size)
    # Through JSON, so that the first opening sees the facts just as later ones do.
    return Index(files, json.loads(json.dumps(dict(plan.facts))), plan.key)


def _with_batch(
    index: Index, streams: Sequence[BinaryIO], rows: Array, layers: Mapping[str, Array]
) -> Index:
    """A new index once all of the batch is written, so a failure leaves the old one true."""
    shapes = [(name, (len(rows), file.units)) for name, file in index.layers.items()]
    if [(name, layer.shape) for name, layer in layers.items()] != shapes:
        raise InputError("The model ran different layers for different batches.")
    files = {}
    for stream, (name, file) in zip(streams, index.layers.items(), strict=True):
        layer = np.ascontiguousarray(layers[name], DTYPE)
        _write_rows(stream, len(file.header), name, rows, layer)
        files[name] = replace(file, checksum=zlib.crc32(layer.data, file.checksum))
    return replace(index, layers=files, done=index.done + 1)


def _write_rows(file: BinaryIO, offset: int, name: str, rows: Array, layer: Array) -> None:
    # Plain writes, since a write through a memory map kills the process when the disk is full.
    breaks = np.flatnonzero(np.diff(rows) != 1) + 1
    finite = np.isfinite(layer).all()
    for run, block in zip(np.split(rows, breaks), np.split(layer, breaks), strict=True):
        if not finite:
            check_layer(name, block, int(run[0]))
        file.seek(offset + int(run[0]) * block[0].nbytes)
        unwritten = block.data.cast("B")
        while len(unwritten):
            unwritten = unwritten[file.write(unwritten) :]
