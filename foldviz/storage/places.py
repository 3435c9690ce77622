"""How a saved study names a model that lies in a folder, and finds it again.

The file holds no absolute path, which would tell its reader about the machine that wrote it. It
holds the way from the study to the model where they lie close together, and otherwise only the
folder's name. The machine itself remembers where that was.
"""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath, PureWindowsPath

from foldviz.core.errors import InputError
from foldviz.core.inputs import note_model
from foldviz.core.locations import cache_folder
from foldviz.core.values import digest
from foldviz.io.cache.archive import read_cached, write_cached
from foldviz.models.pretrained.hub import CONFIGS, local_name, model_files

NOT_THERE = "The model's folder was not found"
_MOST_STEPS_UP = 2  # folders; a longer way would reveal more of this machine's layout
_BYTES_MARKED = 65536  # from the middle of each file, since hashing whole weights would be slow


class ModelPlaces:
    """A folder is saved as `./WAY|MARK`, where the mark tells apart folders of the same name.
    Any other name is one on the hub."""

    def __init__(self, study: Path, moved: Sequence[str] = ()) -> None:
        self._folder = study.resolve().parent
        self._missing: list[str] = []
        self._moved = [local_name(name) for name in moved]
        self._unused = set(self._moved)
        for folder in filter(Path.is_dir, map(Path, self._moved)):
            if not any((folder / name).is_file() for name in CONFIGS):
                raise InputError(f"{folder} holds no model: it has no {CONFIGS[0]}.")

    def saved(self, name: str | None) -> str | None:
        if name is None or not Path(name := local_name(name)).is_absolute():
            return name
        model = Path(name)
        way = Path(name).name
        with suppress(ValueError):  # on another drive
            shared = Path(os.path.commonpath([model, self._folder]))
            near = len(self._folder.relative_to(shared).parts) <= _MOST_STEPS_UP
            if near and shared != shared.parent and shared not in Path.home().parents:
                way = Path(os.path.relpath(model, self._folder)).as_posix()
        if not model.is_dir():  # it was not found, and is looked for by its name
            return f"./{way}|"
        mark = _mark(model)
        write_cached(_memo(mark), name)
        return f"./{way}|{mark}"

    def found(self, saved: str | None, is_adapter: bool = False) -> str | None:
        if saved is None:
            return None
        for name in self._moved:
            if Path(name, "adapter_config.json").is_file() == is_adapter:
                self._unused.discard(name)
                return name
        way, bar, mark = saved.rpartition("|") if "|" in saved else (saved, "", "")
        written = PureWindowsPath(way) if "\\" in way else PurePosixPath(way)
        if not bar and not written.is_absolute() and not way.startswith("."):
            return local_name(saved)
        # Studies saved by 0.2.0 hold the path as it was typed.
        elsewhere = read_cached(_memo(mark)) if bar else way
        candidates = [self._folder / way, self._folder / written.name]
        if elsewhere:
            candidates.append(Path(elsewhere))
        present = [place for place in candidates if os.path.isdir(place)]
        same = [place for place in present if _mark(place) == mark]
        if not present:
            self._missing.append(written.name)
        best = (same or present or candidates)[0]
        place = Path(os.path.realpath(best))
        note_model(place)
        return str(place)

    def was_given(self, name: str) -> bool:
        return name in self._moved

    def images(self, saved: str) -> str:
        """The folder of a study's images. If it is gone there is no note, since only patching
        needs it, and then says which image is missing."""
        return ModelPlaces(self._folder / "study").found(saved) or ""

    def notes(self) -> list[str]:
        """On the folders that were not found. Call it once every name has been looked for."""
        for name in self._unused:
            raise InputError(f"This study does not run a model or an adapter such as {name}.")
        return [
            f"{NOT_THERE}: {name}. To patch or to type a sentence, say where it is with --model, "
            "or with File ▸ Locate the model."
            for name in dict.fromkeys(self._missing)
        ]


def _mark(model: Path) -> str:
    """A hash that is the same for a copy of the folder, and differs for another model."""
    parts = []
    for file in model_files(model):
        with file.open("rb") as content:
            content.seek(max(0, file.stat().st_size - _BYTES_MARKED) // 2)
            parts.append((file.name, content.read(_BYTES_MARKED)))
    return digest(*parts) if parts else digest(sorted(os.listdir(model)))  # as for images


def _memo(mark: str) -> Path:
    return cache_folder() / "models" / digest(mark)
