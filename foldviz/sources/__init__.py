"""From whatever the user names to a `Study`."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from foldviz.core.devices import torch_device
from foldviz.core.errors import InputError, note_input
from foldviz.core.inputs import note_model, recording_inputs
from foldviz.core.locations import MODELS, bundled_models
from foldviz.io.files import ARRAY_SUFFIXES, TABLE_SUFFIXES, TORCH_SUFFIXES, stem_of, suffix_of
from foldviz.io.tables.containers import list_arrays
from foldviz.io.tables.given import GivenTable
from foldviz.models.description import TOKENS
from foldviz.models.pretrained.hub import CONFIGS
from foldviz.models.pretrained.poolings import EVERY_TOKEN
from foldviz.models.weights import holds_weights
from foldviz.options import ROW_OPTIONS, Options
from foldviz.sources.activations import STORED_OPTIONS, stored_study
from foldviz.sources.columns import with_own_orders
from foldviz.sources.heads import open_head, weights_in
from foldviz.sources.stored_files import Contents, array_contents, folder_contents, table_contents
from foldviz.sources.transformers import open_checkpoint, open_pretrained
from foldviz.storage.saved import SUFFIX, load_study
from foldviz.study import Study, prepared

_ENCODER_OPTIONS = ("pooling", "chat", "adapter", "untrained")
_LOADED_OPTIONS = ("pooling", "chat", "pin", "parts", "layers", "table", "sample")
_HEAD_OPTIONS = ("encoder", "encoder_layers", "activation")


def source_path(source: str) -> Path:
    """A path that exists wins over a bundled model of the same name, if it holds a model."""
    path = Path(source).expanduser()
    if source in bundled_models() and not (path.is_dir() and weights_in(path)):
        return MODELS / source
    return path


def is_transformer(source: str) -> bool:
    configs = (source_path(source) / name for name in CONFIGS)
    return source.startswith("hf:") or any(config.is_file() for config in configs)


def model_options(source: str, encoder_layers: bool = False, layout: str = "") -> tuple[str, ...]:
    """Which of the options that describe a model can apply to a source, going by its name."""
    path = source_path(source)
    if is_transformer(source):
        return (*_ENCODER_OPTIONS, "pin", "parts", "layers", "table", "dtype", "sample")
    if weights_in(path):
        return _head_options(encoder_layers)
    stored = STORED_OPTIONS if "token" in layout.casefold() else ("layout",)
    if suffix_of(path) in (*TORCH_SUFFIXES, ".safetensors", ".npz"):  # weights or activations
        return (*_head_options(encoder_layers), *stored)
    return () if suffix_of(path) == SUFFIX else stored


def _head_options(encoder_layers: bool) -> tuple[str, ...]:
    return (*_HEAD_OPTIONS, *_ENCODER_OPTIONS) if encoder_layers else _HEAD_OPTIONS


def check_options(options: Options) -> None:
    """Whatever can be refused without reading anything."""
    options.check()
    if not options.source.startswith("hf:") and not source_path(options.source).exists():
        raise InputError(
            f"{options.source} does not exist. Give a file, a folder, hf:NAME, or a bundled model: "
            f"{', '.join(bundled_models())}."
        )


def note_source(options: Options) -> None:
    """The inputs that the options name. Those that these lead to are noted as they are read."""
    note_model(source_path(options.source.removeprefix("hf:")))
    for model in filter(None, (options.model, options.adapter, options.encoder)):
        note_model(Path(model))
    if options.data:
        note_input(options.data)


@recording_inputs
def open_source(options: Options, followed: Sequence[str] = (), labels: Any = None) -> Study:
    """`followed` names outputs; a language model pins those tokens. `labels` are for a
    transformer's tokens."""
    check_options(options)
    _check_labels(labels, options, is_transformer(options.source))
    note_source(options)
    if options.device != "auto":
        torch_device(options.device)
    path = source_path(options.source)
    if is_transformer(options.source):
        return _open_transformer(options, followed, labels)
    if suffix_of(path) == SUFFIX and not path.is_dir():
        options.refuse_all_but(
            ("device", "model", "adapter"), "a saved study, which has its own rows and model"
        )
        return load_study(replace(options, source=str(path)))
    contents = stored_contents(path, options)
    if contents is not None:
        options.refuse_all_but(("data", *ROW_OPTIONS, *STORED_OPTIONS), "stored activations")
        name = path.resolve().name if path.is_dir() else stem_of(path)
        table = options.data.frame if isinstance(options.data, GivenTable) else options.data
        return stored_study(name, contents, table, options)
    applying = ("data", *ROW_OPTIONS, *_head_options(options.encoder_layers))
    options.refuse_all_but((*applying, *_ENCODER_OPTIONS), "an MLP's weights")
    options.refuse_all_but(applying, "an MLP's weights without --encoder-layers")
    path = weights_in(path) or path
    return open_head(path, list_arrays(path), options)


def open_given(source: Any, tokenizer: Any, labels: Any, given: Mapping[str, Any]) -> Study:
    """For a Python caller, whose model and table may already be in memory."""
    is_named = isinstance(source, str | os.PathLike)
    options = Options.given(os.fspath(source) if is_named else "", given)
    if not isinstance(options.data, str | None):
        options = replace(with_own_orders(options.data, options), data=GivenTable(options.data))
    if not is_named:
        return _open_loaded(source, tokenizer, options, labels)
    if tokenizer is not None:
        raise InputError(f"tokenizer= goes with a loaded model, not with {source}. Leave it out.")
    study = open_source(options, labels=labels)
    if isinstance(options.data, GivenTable):
        study.options = None  # no command line could open it again
    return study


@recording_inputs
def _open_loaded(model: Any, tokenizer: Any, options: Options, labels: Any) -> Study:
    from foldviz.models.pretrained.borrowing import borrow

    options.check()
    applying = ("data", *ROW_OPTIONS, *_LOADED_OPTIONS)
    options.refuse_all_but(applying, "a model that is already loaded", in_python=True)
    _check_labels(labels, options, has_tokens=True)
    if options.device != "auto":
        torch_device(options.device)
    checkpoint = borrow(model, tokenizer)
    if options.data is None and not options.table:
        raise InputError(
            f"{checkpoint.title} needs texts to run on. Give data= a data frame, a dict of columns "
            "or a table's path."
        )
    return _with_pins_checked(
        open_checkpoint(checkpoint.title, checkpoint, options, labels), options
    )


def _check_labels(labels: Any, options: Options, has_tokens: bool) -> None:
    if labels is not None and not (has_tokens and options.pooling == EVERY_TOKEN):
        raise InputError(
            'labels= goes with a transformer and pooling="tokens". Otherwise use data=.'
        )


def stored_contents(path: Path, options: Options) -> Contents | None:
    """The activations in a file or folder, or None if it holds an MLP's weights instead."""
    if path.is_dir():
        if weights_in(path):
            return None
        config = next(path.glob("*projector_config.*"), None)
        contents = (
            table_contents(config, options.roles)
            if config
            else folder_contents(path, options.roles)
        )
        if not contents.layers:
            raise InputError(
                f"{path} holds no model (model.pt, model.safetensors or config.json) and no "
                "activations. If it holds texts and labels, give it with --data."
            )
        return contents
    if suffix_of(path) in ARRAY_SUFFIXES:
        arrays = list_arrays(path)
        return None if holds_weights(arrays) else array_contents(arrays)
    if suffix_of(path) not in (*TABLE_SUFFIXES, ".pbtxt"):
        raise InputError(f"foldviz cannot open {suffix_of(path) or 'such'} files ({path}).")
    contents = table_contents(path, options.roles)
    if not contents.layers:
        raise InputError(
            f"{path} has no column of vectors, and no numbered columns of units such as u0, u1. "
            "To run a model on its texts, name the model first: foldviz "
            f"hf:sentence-transformers/all-MiniLM-L6-v2 --data {path.name}"
        )
    return contents


def _open_transformer(options: Options, followed: Sequence[str], labels: Any) -> Study:
    source = options.source
    options.refuse_all_but(("data", *ROW_OPTIONS, *model_options(source)), "a transformer")
    is_local = not source.startswith("hf:")
    name = str(source_path(source).resolve()) if is_local else source.removeprefix("hf:")
    study = open_pretrained(name, replace(options, pin=(*options.pin, *followed)), labels)
    return _with_pins_checked(study, options)


def _with_pins_checked(study: Study, options: Options) -> Study:
    if study.description.output_kind != TOKENS:
        Options("", pin=options.pin).refuse_all_but((), "a model that predicts no next token")
    return study


def open_prepared(options: Options) -> Study:
    return prepared(open_source(options))
