"""Which weights to load. Nothing here imports a model library, so a cached study opens at once."""

import json
import re
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from foldviz.core.devices import torch_device
from foldviz.core.errors import InputError, MissingModel
from foldviz.core.inputs import note_model
from foldviz.core.values import digest
from foldviz.models.pretrained.hub import (
    is_here,
    is_known_whole,
    local_name,
    locate,
    model_files,
    settings,
    unused_weights,
)

USE_A_MODULE = "Load it yourself and use foldviz.from_module."
# The relative error allowed in a deep model's states. bfloat16 keeps fewer digits than float16.
_ROUNDING = {"bfloat16": 0.08, "float16": 0.02}
_LIBRARIES = ("torch", "transformers", "tokenizers", "sentence-transformers", "peft")


@dataclass(frozen=True)
class Checkpoint:
    """`name` and `adapter` are full paths or names on the hub. `version` changes with any of
    their files, and with the libraries that run them. It runs in `dtype`; a saved study's
    activations may have been `captured_in` another. If it `is_kept_local`, it is never fetched."""

    name: str
    adapter: str | None = None
    untrained: bool = False
    device: str = "cpu"
    version: str = ""
    dtype: str = "float32"
    captured_in: str = "float32"
    is_kept_local: bool = False

    def hold(self, seat: object) -> None:
        """Keep its loaded model alive for as long as this object is, in this process."""
        vars(self)["_seat"] = seat

    def __getstate__(self) -> dict[str, object]:
        return {name: part for name, part in vars(self).items() if name != "_seat"}

    @property
    def title(self) -> str:
        name = self.adapter or self.name
        return Path(name).name if Path(name).is_absolute() else name

    def folders(self) -> list[Path]:
        """The adapter's, whose settings come first, and then the model's."""
        if self.is_kept_local and not is_here(self.name):
            raise MissingModel(
                f"{self.title} is not on this machine, and is too large to fetch unasked. To run "
                f"it, open this study with --model hf:{self.name}."
            )
        try:
            return [locate(name) for name in (self.adapter, self.name) if name]
        except InputError as error:
            raise MissingModel(str(error)) from error

    @property
    def rounding(self) -> float:
        """The relative error that half precision may leave in a deep model's states."""
        return max(_ROUNDING.get(dtype, 0) for dtype in (self.dtype, self.captured_in))

    def notes(self) -> list[str]:
        local = [Path(name) for name in (self.adapter, self.name) if name and Path(name).is_dir()]
        notes = self._dtype_notes()
        for folder in local:
            notes += unused_weights(folder)
        for name in (self.adapter, self.name):
            if name and not is_known_whole(name, locate(name)):
                notes.append(
                    f"The hub could not be asked whether all of {name} is on this machine; the "
                    "files that are here were used."
                )
        return notes

    def _dtype_notes(self) -> list[str]:
        return [] if self.dtype == "float32" else [f"The model runs in {self.dtype}."]

    def takes_images(self) -> bool:
        """A model of both images and texts takes images if it is like CLIP or SigLIP, and texts
        otherwise."""
        folder = self.folders()[-1]
        config = settings(folder, "config.json")
        is_paired = config.get("model_type", "").startswith(("clip", "siglip"))
        processors = ("preprocessor_config.json", "processor_config.json")
        is_for_images = any(
            re.search('image|size": ', json.dumps(settings(folder, name))) for name in processors
        )
        return is_for_images and (is_paired or not has_tokenizer(folder))

    def prints_the_date(self, chat: bool) -> bool:
        """Whether a chat template that asks for today's date is used. A sentence encoder uses its
        own even without `chat`."""
        is_templated = chat or any(settings(folder, "modules.json") for folder in self.folders())
        return is_templated and any(
            b"strftime_now" in file.read_bytes()
            for folder in self.folders()
            for file in (*folder.glob("chat_template.*"), *folder.glob("tokenizer_config.json"))
        )


def find_checkpoint(
    name: str,
    adapter: str | None = None,
    untrained: bool = False,
    device: str = "cpu",
    dtype: str = "float32",
) -> Checkpoint:
    """`name` may be an adapter, which names its own base model."""
    name = local_name(name)
    adapter = adapter and local_name(adapter)
    if adapter:
        name = _at_its_revision(name, settings(locate(adapter), "adapter_config.json"))
    folder = locate(name)
    own_adapter = settings(folder, "adapter_config.json")
    if own_adapter and adapter:
        raise InputError(f"{name} is itself an adapter. Name its base model, or drop --adapter.")
    if own_adapter:
        adapter = name
        name = _base_model(folder, own_adapter.get("base_model_name_or_path"))
        name = _at_its_revision(name, own_adapter)
    if adapter and not settings(locate(adapter), "adapter_config.json"):
        raise InputError(f"{adapter} is not an adapter: it has no adapter_config.json.")
    if adapter and untrained:
        raise InputError("--untrained would discard the adapter. Give the base model alone.")
    folders = [locate(part) for part in (name, adapter) if part]
    for folder in folders:
        note_model(folder)
    files = [_stamps(folder) for folder in folders]
    if dtype == "auto":
        stored = stored_dtype(folders[0])
        dtype = stored if stored in _ROUNDING and torch_device(device) != "cpu" else "float32"
    return Checkpoint(
        name,
        adapter,
        untrained,
        device,
        digest(files, untrained, _libraries(), dtype),
        dtype,
        dtype,
    )


def has_tokenizer(folder: Path) -> bool:
    return any(folder.glob("tokenizer*")) or any(folder.glob("vocab.*"))


def stored_dtype(folder: Path) -> str:
    config = settings(folder, "config.json")
    return config.get("dtype") or config.get("torch_dtype") or "float32"


def refuse_custom_code(folder: Path) -> None:
    """A model's settings can name Python classes, or kernels to fetch; allow only built-in ones."""
    config = json.dumps(settings(folder, "config.json"))
    foreign = bool(re.search(r'_implementation\w*": ("[^"]*/|\{[^}]*/)', config))
    for module in settings(folder, "modules.json"):
        part = settings(folder / module["path"], "config.json") if module.get("path") else {}
        foreign |= not module["type"].startswith("sentence_transformers.")
        foreign |= not part.get("activation_function", "torch.nn.").startswith("torch.nn.")
    if foreign:
        raise needs_own_code(folder)


def needs_own_code(folder: Path) -> InputError:
    return InputError(f"{folder} needs code of its own, which foldviz never runs. {USE_A_MODULE}")


def _base_model(adapter: Path, base: str | None) -> str:
    """A base model that was a folder may have moved together with the adapter."""
    if any(adapter.glob("model*.safetensors")) or any(adapter.glob("pytorch_model*.bin")):
        raise InputError(
            f"{adapter} holds both a model's weights and an adapter, which may or may not be "
            "merged into them. Move the adapter's two files to a folder of their own."
        )
    if base:
        for path in (Path(base), adapter.parent / base, adapter.parent / Path(base).name):
            if path.is_dir() and path != adapter and (path / "config.json").is_file():
                # A folder that shares only its last name with a model on the hub is another model.
                if Path(base).is_absolute() or path.match(base):
                    return local_name(str(path))
        if not Path(base).is_absolute():
            return base
    raise InputError(
        f"The base model of the adapter {adapter.name} ({base or 'unnamed'}) was not found. "
        "Open the base model, with --adapter."
    )


def _at_its_revision(base: str, adapter: dict[str, Any]) -> str:
    """An adapter may name the revision of the hub's model that it was trained on."""
    is_its_base = base == adapter.get("base_model_name_or_path") and not Path(base).is_dir()
    return f"{base}@{adapter['revision']}" if is_its_base and adapter.get("revision") else base


def _stamps(folder: Path) -> list[tuple[object, ...]]:
    # The time of the last change (ctime) moves even when a copy keeps its size and its date.
    return [
        (file.relative_to(folder).as_posix(), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
        for file in model_files(folder)
        for stat in [file.stat()]
    ]


@cache
def _libraries() -> list[str]:
    return [version(name) for name in _LIBRARIES]
