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
from foldviz.models.pretrained.hub import local_name, model_files

NOT_THERE = "The model's folder was not found"
_MOST_STEPS_UP = 2


class ModelPlaces:
    """A folder is saved as `./WAY|MARK`, where the mark tells apart folders of the same name.
    Any other name is one on the hub."""

    def __init__(self, study: Path, moved: Sequence[str] = ()) -> None:
        self._folder, self._missing = study.resolve().parent, list[str]()
        self._moved = [local_name(name) for name in moved]
        self._unused = set(self._moved)

    def saved(self, name: str | None) -> str | None:
        if name is None or not Path(name := local_name(name)).is_absolute():
            return name
        model, way = Path(name), Path(name).name
        with suppress(ValueError):  # on another drive
            shared = Path(os.path.commonpath([model, self._folder]))
            near = len(self._folder.relative_to(shared).parts) <= _MOST_STEPS_UP
            if near and shared != shared.parent and shared not in Path.home().parents:
                way = Path(os.path.relpath(model, self._folder)).as_posix()
        if not model.is_dir():  # it was not found, and is looked for by its name
            return f"./{way}|"
        write_cached(_memo(mark := _mark(model)), name)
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
        places = [
            self._folder / way,
            self._folder / written.name,
            *[Path(elsewhere or "")] * bool(elsewhere),
        ]
        present = [place for place in places if os.path.isdir(place)]
        same = [place for place in present if _mark(place) == mark]
        if not present:
            self._missing.append(written.name)
        place = Path(os.path.realpath([*same, *present, places[0]][0]))
        note_model(place)
        return str(place)

    def was_given(self, name: str) -> bool:
        return name in self._moved

    def images(self, saved: str) -> str:
        """Their folder. If it is gone, only patching misses it, and then names an image."""
        return ModelPlaces(self._folder / "study").found(saved) or ""

    def notes(self) -> list[str]:
        """Once every name has been looked for."""
        for name in self._unused:
            raise InputError(f"This study does not run a model or an adapter such as {name}.")
        return [
            f"{NOT_THERE}: {name}. To patch or to type a sentence, say where it is with --model, "
            "or with File ▸ Locate the model."
            for name in dict.fromkeys(self._missing)
        ]


def _mark(model: Path) -> str:
    """The same for a copy of the folder, and unlike that of another model."""
    parts = []
    for file in model_files(model):
        with file.open("rb") as content:
            content.seek(max(0, file.stat().st_size - 65536) // 2)
            parts.append((file.name, content.read(65536)))
    return digest(*parts) if parts else digest(sorted(os.listdir(model)))  # as for images


def _memo(mark: str) -> Path:
    return cache_folder() / "models" / digest(mark)
