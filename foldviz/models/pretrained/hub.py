"""Finding a Hugging Face model on this machine, or fetching it."""

import fnmatch
import json
import time
from pathlib import Path
from typing import Any

from foldviz.core.errors import InputError, reading
from foldviz.core.locations import entry_folder
from foldviz.core.progress import report
from foldviz.core.values import digest
from foldviz.io.cache.archive import read_cached, write_cached
from foldviz.io.notes import left_out

CONFIGS = ("config.json", "adapter_config.json", "modules.json")
_SETTINGS = ("*.json", "*.txt", "*.model", "*.jinja", "*.codes", "*.spm", "*.tiktoken")
_WEIGHTS = ("*model*.safetensors", "*_model*.bin")
_SECONDS_BETWEEN_TRIES = 60  # when offline, so that not every look-up waits for a timeout
_LOOK_UP_SECONDS = 15  # to wait for the hub, when there is nothing to fall back on
_CHECK_SECONDS = 5  # less for a model that is here already, and may well be whole
_failed_at: dict[str, float] = {}


def locate(name: str) -> Path:
    """The model's folder: a local one, or its download, with any missing files fetched."""
    if Path(name).is_dir():
        return Path(name)
    if Path(name).is_absolute():
        raise InputError(
            f"The model's folder, {Path(name).name}, was not found in {Path(name).parent}. Say "
            "where it is with --model, or with File ▸ Locate the model."
        )
    cached = _cached(name)
    if cached is None or not _has_weights(cached):
        return _download(name, cached)
    waited = time.monotonic() - _failed_at.get(name, -_SECONDS_BETWEEN_TRIES)
    if is_known_whole(name, cached) or waited < _SECONDS_BETWEEN_TRIES:
        return cached
    try:
        return _download(name, cached)
    except InputError:  # offline; loading will refuse it if a part is missing
        _failed_at[name] = time.monotonic()
        return cached


def is_here(name: str) -> bool:
    cached = None if Path(name).is_absolute() else _cached(name)
    return Path(name).is_absolute() or (cached is not None and _has_weights(cached))


def _repository(name: str) -> tuple[str, str | None]:
    """NAME@REVISION names a branch, a tag or a commit."""
    repository, mark, revision = name.partition("@")
    if mark and not revision:
        raise InputError(f"{name} names no revision after its @.")
    return repository, revision or None


def is_known_whole(name: str, folder: Path) -> bool:
    """Other programs fetch only the files that they need, so a download is checked against the
    hub's list of files, which is kept."""
    if Path(name).is_dir():
        return True
    files = read_cached(_listing(name, folder))
    return bool(files) and all((folder / file).exists() for file in files)


def local_name(name: str) -> str:
    """A folder's full path, which outlasts a change of directory, or else the hub's name."""
    name = name.removeprefix("hf:")
    path = Path(name).expanduser()
    return str(path.resolve()) if path.is_dir() else name


def model_files(folder: Path) -> list[Path]:
    """Every file that loading may read. Numbered folders hold a sentence encoder's parts."""
    files = [*folder.glob("*"), *folder.glob("[0-9]*/**/*")]
    kinds = (*_SETTINGS, "*.safetensors", "*.bin")
    return sorted(
        file for file in files if file.is_file() and any(file.match(kind) for kind in kinds)
    )


def unused_weights(folder: Path) -> list[str]:
    """A note on a second set of weights, which may be the newer one."""
    for_each_format = (
        sorted(folder.glob(f"*model*.{kind}")) for kind in ("safetensors", "bin", "pt", "pth")
    )
    used, *others = [files for files in for_each_format if files] or [[]]
    names = [file.name for files in others for file in files]
    return left_out(names, f"the weights are read from {used[0].name}") if names else []


def settings(folder: Path, name: str) -> Any:
    """One of a model's JSON files, or an empty dict."""
    with reading(folder / name, "JSON"):
        return json.loads((folder / name).read_bytes()) if (folder / name).is_file() else {}


def _listing(name: str, folder: Path) -> Path:
    return entry_folder(digest("hub files", name, folder.name)) / "files"


def _cached(name: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    with reading(name, "the name of a model"):
        repository, revision = _repository(name)
        for config in CONFIGS:
            path = try_to_load_from_cache(repository, config, revision=revision)
            if isinstance(path, str):
                return Path(path).parent
    return None


def _has_weights(folder: Path) -> bool:
    shards = settings(folder, "model.safetensors.index.json").get("weight_map", {}).values()
    present = any(file.suffix in (".safetensors", ".bin") for file in model_files(folder))
    return present and all((folder / shard).exists() for shard in shards)


def _download(name: str, begun: Path | None) -> Path:
    """A download that is `begun` is finished at its own commit."""
    from huggingface_hub import hf_hub_download, model_info
    from tqdm import tqdm

    class Reporter(tqdm):
        def __init__(self, total: int | None = None, initial: int = 0, **_: Any) -> None:
            super().__init__(total=total, initial=initial, disable=True)

        def update(self, n: float | None = 1) -> None:
            self.n += int(n or 0)
            size = int(self.total or 0)
            report(f"Downloading {name} ({size / 1e6:,.1f} MB)", self.n >> 10, size >> 10)

    report(f"Looking up {name}")
    repository, revision = _repository(name)
    commit = begun.name if begun else revision
    timeout = _CHECK_SECONDS if begun else _LOOK_UP_SECONDS
    try:
        info = model_info(repository, revision=commit, timeout=timeout)
        files = _wanted([file.rfilename for file in info.siblings or ()], begun)
        paths = [
            Path(hf_hub_download(repository, file, revision=commit, tqdm_class=Reporter))
            for file in files
        ]
    except Exception as error:
        raise InputError(_cause(name, error)) from error
    if not paths:
        raise InputError(f"{name} holds no model that transformers can load.")
    folder = paths[0].parents[files[0].count("/")]
    write_cached(_listing(name, folder), files)
    return folder


def _wanted(listed: list[str], begun: Path | None) -> list[str]:
    """Settings, and one format of weights. Folders that are not numbered hold exports."""
    usable = [file for file in listed if "/" not in file or file[0].isdigit()]
    files = [file for kind in _SETTINGS for file in fnmatch.filter(usable, kind)]
    for part in dict.fromkeys(Path(file).parent for file in usable):
        inside = [file for file in usable if Path(file).parent == part]
        formats = [matches for kind in _WEIGHTS if (matches := fnmatch.filter(inside, kind))]
        present = [
            weights
            for weights in formats
            if begun and all((begun / file).exists() for file in weights)
        ]
        files += next(iter(present + formats), [])
    return files


def _cause(name: str, error: Exception) -> str:
    from huggingface_hub.errors import (
        GatedRepoError,
        RepositoryNotFoundError,
        RevisionNotFoundError,
    )

    if isinstance(error, RevisionNotFoundError):
        return "{} has no revision {!r}.".format(*_repository(name))
    if isinstance(error, GatedRepoError):
        return (
            f"{name} is gated. Accept its licence at https://huggingface.co/"
            f"{_repository(name)[0]}, then log in with: hf auth login"
        )
    if isinstance(error, RepositoryNotFoundError):
        return (
            f"There is no folder {name}, and the hub has no such model. Check the name; for a "
            "private model, log in with: hf auth login"
        )
    if isinstance(error, OSError) and error.strerror and error.filename:
        return f"{name} could not be saved to {error.filename}: {error.strerror}."
    return (
        f"The model {name} is not on this machine and could not be downloaded "
        f"({type(error).__name__}). Check its name, any @revision, and the network connection; "
        "or copy its folder from another machine, and open that."
    )
