"""Finding a Hugging Face model on this machine, or fetching it, without running its code."""

import fnmatch
import json
import re
from pathlib import Path
from typing import Any

from foldviz.errors import InputError, reading
from foldviz.inputs import note_model
from foldviz.progress import report
from foldviz.values import digest

_SETTINGS = ("*.json", "*.txt", "*.model", "*.jinja")


def locate(name: str) -> Path:
    """The model's folder: a local one, the cached download, or a new download."""
    if Path(name).is_dir():
        return Path(name)
    from huggingface_hub import try_to_load_from_cache

    with reading(name, "the name of a model"):
        for config in ("config.json", "adapter_config.json"):
            cached = try_to_load_from_cache(name, config)
            if isinstance(cached, str) and _has_weights(Path(cached).parent):
                return Path(cached).parent
    return _download(name)


def revision(name: str) -> str:
    """A download's commit, or a hash of a local folder's files."""
    folder = locate(name)
    note_model(folder)
    if not Path(name).is_dir():
        return folder.name
    files = sorted(file for file in folder.rglob("*") if file.is_file())
    kept = [file for file in files if file.suffix in (".json", ".safetensors", ".bin", ".jinja")]
    return digest([(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in kept])


def settings(folder: Path, name: str) -> Any:
    """One of a model's JSON files, or an empty dict."""
    with reading(folder / name, "JSON"):
        return json.loads((folder / name).read_bytes()) if (folder / name).is_file() else {}


def refuse_custom_code(folder: Path) -> None:
    """A model's settings can name Python classes, or kernels to fetch; allow only built-in ones."""
    config = json.dumps(settings(folder, "config.json"))
    foreign = bool(re.search(r'_implementation\w*": ("[^"]*/|\{[^}]*/)', config))
    for module in settings(folder, "modules.json"):
        part = settings(folder / module["path"], "config.json") if module.get("path") else {}
        foreign |= not module["type"].startswith("sentence_transformers.")
        foreign |= not part.get("activation_function", "torch.nn.").startswith("torch.nn.")
    if foreign:
        raise InputError(
            f"{folder} needs code of its own, which foldviz never runs. Load it yourself and use "
            "foldviz.from_module."
        )


def _has_weights(folder: Path) -> bool:
    shards = settings(folder, "model.safetensors.index.json").get("weight_map", {}).values()
    present = any(folder.glob("*.safetensors")) or any(folder.glob("*.bin"))
    return present and all((folder / shard).exists() for shard in shards)


def _download(name: str) -> Path:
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
    try:
        listed = [file.rfilename for file in model_info(name, timeout=15).siblings or ()]
        # Numbered folders hold a sentence encoder's parts; the others hold exports.
        own = [file for file in listed if "/" not in file or file[0].isdigit()]
        weights = fnmatch.filter(own, "*model*.safetensors") or fnmatch.filter(own, "*_model*.bin")
        # The top-level weights come last: once they are there, the download counts as whole.
        files = [file for kind in _SETTINGS for file in fnmatch.filter(own, kind)]
        files += sorted(weights, key=lambda file: "/" not in file)
        paths = [hf_hub_download(name, file, tqdm_class=Reporter) for file in files]
        return min((Path(path).parent for path in paths), key=lambda folder: len(folder.parts))
    except Exception as error:
        raise InputError(
            f"The model {name} is not on this machine and could not be downloaded "
            f"({type(error).__name__}). Check its name and the network connection."
        ) from error
