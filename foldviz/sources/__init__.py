"""From whatever the user names to a `Study`."""

from dataclasses import replace
from pathlib import Path

from foldviz.data.arrays import ARRAY_SUFFIXES, list_arrays
from foldviz.data.tables import TABLE_SUFFIXES
from foldviz.devices import DEVICES, torch_device
from foldviz.errors import InputError, note_input, unknown
from foldviz.inputs import note_model, recording_inputs
from foldviz.locations import MODELS, bundled_models
from foldviz.networks.weights import holds_weights
from foldviz.options import Options
from foldviz.sources.activations import open_arrays, open_text_file
from foldviz.sources.heads import open_head, weights_in
from foldviz.sources.transformers import open_pretrained
from foldviz.storage.saved import SUFFIX, load_study
from foldviz.study import Study

_WEIGHT_SUFFIXES = (".pt", ".pth", ".bin", ".ckpt", ".safetensors")


def source_path(source: str) -> Path:
    """A path that exists wins over a bundled model of the same name, if it holds a model."""
    path = Path(source).expanduser()
    if source in bundled_models() and not (path.is_dir() and weights_in(path)):
        return MODELS / source
    return path


def _holds_transformer(folder: Path) -> bool:
    return (folder / "config.json").is_file() or (folder / "adapter_config.json").is_file()


def model_options(source: str) -> tuple[str, ...]:
    """Which of the options that describe a model can apply to a source, going by its name."""
    path = source_path(source)
    if source.startswith("hf:") or _holds_transformer(path):
        return ("pooling", "chat", "adapter", "untrained")
    is_head = weights_in(path) or path.suffix.lower() in _WEIGHT_SUFFIXES
    return ("encoder", "encoder_layers", "activation") if is_head else ()


def check_options(options: Options) -> None:
    """Whatever can be refused without reading anything."""
    if options.device not in DEVICES:
        raise unknown("device", options.device, DEVICES)
    if options.seed < 0:
        raise InputError("The seed must not be negative.")
    if not options.source.startswith("hf:") and not source_path(options.source).exists():
        raise InputError(
            f"{options.source} does not exist. Give a file, a folder, hf:NAME, or a bundled model: "
            f"{', '.join(bundled_models())}."
        )


def note_source(options: Options) -> None:
    """The inputs that the options name. Those that these lead to are noted as they are read."""
    note_model(source_path(options.source.removeprefix("hf:")))
    for model in filter(None, (options.adapter, options.encoder)):
        note_model(Path(model))
    if options.data:
        note_input(options.data)


@recording_inputs
def open_source(options: Options) -> Study:
    check_options(options)
    note_source(options)
    if options.device != "auto":
        torch_device(options.device)
    path = source_path(options.source)
    if options.source.startswith("hf:"):
        return open_pretrained(options.source.removeprefix("hf:"), options)
    if path.is_dir():
        if _holds_transformer(path):
            return open_pretrained(str(path.resolve()), options)
        found = weights_in(path) or next(path.glob("*projector_config.*"), None)
        if found is None:
            raise InputError(
                f"{path} holds no model: no model.pt, model.safetensors or config.json."
            )
        path = found
    suffix = path.suffix.lower()
    if suffix == SUFFIX:
        if replace(options, device="auto", pin=()) != Options(options.source):
            raise InputError("A saved study has its own rows and model; open it without options.")
        return load_study(path, options.device)
    if suffix in (*_WEIGHT_SUFFIXES, *ARRAY_SUFFIXES):
        tensors = list_arrays(path)
        return (open_head if holds_weights(tensors) else open_arrays)(path, tensors, options)
    if suffix in (*TABLE_SUFFIXES, ".pbtxt"):
        return open_text_file(path, options)
    raise InputError(f"foldviz cannot open {suffix or 'such'} files ({path}).")


def open_prepared(options: Options) -> Study:
    study = open_source(options)
    study.prepare()
    return study
