"""The activation cache: captured layers on disk, checked on opening and memory-mapped."""

import os
import weakref
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from foldviz.core.errors import InputError
from foldviz.core.locations import cache_folder, entry_folder
from foldviz.core.progress import report, tracked
from foldviz.core.values import Array
from foldviz.io.arrays.stored import FileArray
from foldviz.io.cache.capture import Plan, capture
from foldviz.io.cache.index import Index, LayerFile, read_index
from foldviz.io.cache.space import cap_bytes, keep_in_use, try_lock

__all__ = ["Entry", "Plan"]


class Entry:
    """The layers of one model on one set of rows. Once filled, it is not evicted while this
    object, or a copy of it in another process, is alive."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._index: Index | None = None
        self._checked: dict[str, tuple[int, int]] = {}  # each file's size and time, when whole

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._keep_in_use()

    @classmethod
    def for_key(cls, key: str) -> Entry:
        return cls(entry_folder(key))

    def facts(self) -> dict[str, Any]:
        return self._filled().facts

    def layer(self, name: str) -> Array:
        file = self._filled().layers[name]
        if not self._is_intact(file):
            raise InputError(
                f"The cached layer {name!r} was deleted or damaged while this model was open. "
                "Open the model again to capture it afresh."
            )
        return file.mapped(self.folder)

    def stored(self, name: str) -> FileArray:
        """A layer to load later."""
        return _CachedLayer(self.folder / self._filled().layers[name].name, name, entry=self)

    def fill(self, plan: Callable[[], Plan]) -> Entry:
        """Capture whatever is missing or damaged. `plan` is called only if something is."""
        cap_bytes()  # a bad setting is refused before any model is loaded
        self._checked = {}
        try:
            with ExitStack() as held:
                obstacle = self._lock(held)
                if not self._adopt_if_whole():
                    if obstacle is not None:
                        raise obstacle
                    self._index = capture(self.folder, plan())
                    files = self._index.layers.values()
                    self._checked = {file.name: self._stamp(file) for file in files}
                self._keep_in_use()
        except OSError as error:
            if error.errno is None:
                raise
            raise InputError(
                f"The cache at {cache_folder()} cannot be written: {error.strerror}. Make room "
                "there, or set FOLDVIZ_CACHE to a folder that you can write to. An unfinished "
                "capture resumes where it stopped."
            ) from error
        with suppress(OSError):
            os.utime(self.folder)
        return self

    def _lock(self, held: ExitStack) -> OSError | None:
        """Returns why the cache cannot be written, if so; a whole entry is still of use then."""
        try:
            self.folder.parent.mkdir(parents=True, exist_ok=True)
            while not try_lock(self.folder, held, timeout=0.2):
                report("Waiting for another process that is capturing the same rows")
        except OSError as error:
            return error
        return None

    def _adopt_if_whole(self) -> bool:
        index = read_index(self.folder)
        if index is None or not index.is_finished:
            return False
        if not all(map(self._is_intact, tracked([*index.layers.values()], "Checking the cache"))):
            return False
        self._index = index
        return True

    def _is_intact(self, file: LayerFile) -> bool:
        """Every byte is checked once an opening, and again if the file has been touched since."""
        try:
            stamp = self._stamp(file)
            if self._checked.get(file.name) != stamp:
                if file.whole_checksum(self.folder) != file.checksum:
                    return False
                self._checked[file.name] = stamp
        except OSError:
            return False
        return True

    def _stamp(self, file: LayerFile) -> tuple[int, int]:
        status = (self.folder / file.name).stat()
        return status.st_size, status.st_mtime_ns

    def _filled(self) -> Index:
        assert self._index is not None, "An entry is filled before it is read."
        return self._index

    def _keep_in_use(self) -> None:
        if self.folder.is_dir():
            weakref.finalize(self, keep_in_use(self.folder).release)


@dataclass(frozen=True)
class _CachedLayer(FileArray):
    entry: Entry = field(kw_only=True)

    def load(self) -> Array:
        return self.entry.layer(str(self.member))
