"""A transformer in memory: what kind it is, and where its blocks are."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch

from foldviz.core.devices import torch_device
from foldviz.core.errors import InputError, needing, reading
from foldviz.models.hooks import HookPoint
from foldviz.models.pretrained import loading
from foldviz.models.pretrained.checkpoint import (
    USE_A_MODULE,
    Checkpoint,
    has_tokenizer,
    refuse_custom_code,
)
from foldviz.models.pretrained.head import Head
from foldviz.models.pretrained.hub import settings
from foldviz.models.pretrained.kinds import CAUSAL, CLASSIFIER, ENCODER, SENTENCE
from foldviz.models.pretrained.placing import placement
from foldviz.models.pretrained.poolings import FIRST, LAST, MEAN
from foldviz.models.pretrained.stack import Stack, find_image_stack, find_stack
from foldviz.models.room import Room

_MOST_TOKENS = 8192  # of a text, whatever the model allows, to bound the memory of one pass


@dataclass(frozen=True)
class Pretrained:
    """`model` gives the answer, and `core` is the transformer in it: for all but a sentence
    encoder, the same. `shortcuts` remembers which quicker ways to run it have proved exact."""

    title: str
    kind: str
    model: Any
    core: Any
    stack: Stack
    tokenizer: Any
    limit: int
    default_pooling: str
    notes: list[str]
    head: Head | None = None
    processor: Any = None  # a model of images has this, and no tokenizer
    shortcuts: dict[Any, bool] = field(default_factory=dict)
    parts: dict[bool, list[dict[str, HookPoint]]] = field(default_factory=dict)
    last_linears: list[dict[str, HookPoint]] = field(default_factory=list)
    widths: dict[Any, int] = field(default_factory=dict)
    room: Room = field(default_factory=Room)


def load_pretrained(checkpoint: Checkpoint) -> Pretrained:
    folders = checkpoint.folders()
    for folder in folders:
        refuse_custom_code(folder)
    if checkpoint.adapter:
        with needing("peft", "An adapter"):
            import peft  # noqa: F401
    loading.silence_libraries()
    with reading(checkpoint.name, "a transformer"):
        if checkpoint.takes_images():
            return _image_model(checkpoint)
        is_sentence = any(_is_sentence_encoder(checkpoint.title, folder) for folder in folders)
        return (_sentence_encoder if is_sentence else _transformer)(checkpoint)


def made_ready(model: Any, device: str) -> Any:
    devices = {weights.device for weights in model.parameters()} - {torch.device("cpu")}
    if len(devices) < 2:  # else it is spread over several GPUs
        model.to(next(iter(devices), torch_device(device)))
    model.eval().requires_grad_(False)
    for weights in model.parameters():
        if weights.data_ptr() % 8:  # mapped from a file at an odd offset, they multiply slowly
            weights.data = weights.data.clone()
    return model


def _is_sentence_encoder(title: str, folder: Path) -> bool:
    modules = settings(folder, "modules.json")
    kind = settings(folder, "config_sentence_transformers.json").get("model_type")
    if kind in (None, "SentenceTransformer"):
        return bool(modules)
    if kind == "CrossEncoder" and len(modules) <= 1:  # a plain sequence classifier
        return False
    raise InputError(f"{title} is a {kind}, with parts that foldviz cannot run. {USE_A_MODULE}")


def _sentence_encoder(checkpoint: Checkpoint) -> Pretrained:
    from foldviz.models.pretrained import sentence

    model, notes = sentence.load_sentence_model(checkpoint)
    return as_sentence_encoder(checkpoint.title, made_ready(model, checkpoint.device), notes)


def as_sentence_encoder(title: str, model: Any, notes: list[str]) -> Pretrained:
    """From an encoder that is ready to run."""
    from foldviz.models.pretrained import sentence

    core = sentence.transformer_of(title, model)
    limit = model.max_seq_length = min(model.max_seq_length, _MOST_TOKENS)
    pooling, pooling_notes = sentence.own_pooling(model)
    if prompt := sentence.default_prompt(model):
        pooling_notes.append(f"Each text follows the encoder's default prompt, {prompt!r}.")
    stack = find_stack(title, core, limit)
    return Pretrained(
        title,
        SENTENCE,
        model,
        core,
        stack,
        model.tokenizer,
        limit,
        pooling,
        notes + pooling_notes,
    )


def _transformer(checkpoint: Checkpoint) -> Pretrained:
    title = checkpoint.title
    folders = checkpoint.folders()
    loader = loading.model_class(folders[-1])
    if settings(folders[-1], "config.json").get("is_encoder_decoder"):
        raise InputError(f"{title} is an encoder and a decoder, not one stack. {USE_A_MODULE}")
    if getattr(loader, "main_input_name", "input_ids") != "input_ids":
        raise InputError(
            f"{title} is not a model of text, and has no preprocessor_config.json for "
            f"images. {USE_A_MODULE}"
        )
    tokenizer_folder = next(filter(has_tokenizer, folders), folders[-1])
    tokenizer = loading.load_tokenizer(title, tokenizer_folder)
    options = placement(checkpoint, folders[-1])
    if checkpoint.adapter:
        from foldviz.models.pretrained.adapters import load_adapted

        weights = load_adapted(title, loader, folders[-1], folders[0], **options)
    else:
        weights = loading.load_weights(loader, folders[-1], **options)
    whole = weights.model
    notes = loading.code_note(folders[-1])
    kind = kind_of(whole)
    if checkpoint.adapter and kind != ENCODER and (lacking := weights.missing_from(whole)):
        # A head that was random when the adapter was trained, and was not saved, is gone for good.
        kind = ENCODER
        notes.append(
            f"Neither the adapter nor its base model holds {loading.listed(lacking)}, so the "
            "model's own outputs cannot be computed."
        )
    model = whole.base_model if kind == ENCODER else whole
    if checkpoint.untrained:
        model = loading.untrained(model)
    else:
        notes += loading.account_for(title, weights, model, kind == ENCODER)
    if model is not whole and not checkpoint.untrained and not notes:
        notes.append(headless_note(whole))
    del weights, whole  # an untrained model has no more use for them
    return as_text_model(title, kind, made_ready(model, checkpoint.device), tokenizer, notes)


def headless_note(whole: Any) -> str:
    return f"Only the layers of this {type(whole).__name__} are used, not its head."


def as_text_model(
    title: str, kind: str, model: Any, tokenizer: Any, notes: list[str]
) -> Pretrained:
    """From a transformer that is ready to run."""
    for config in (model.config, model.config.get_text_config()):
        if getattr(config, "pad_token_id", None) is None:
            config.pad_token_id = -1  # batches are never padded, but classifiers ask
    limit = min(tokenizer.model_max_length, loading.position_limit(model), _MOST_TOKENS)
    stack = find_stack(title, model, limit)
    reads_last = stack.is_causal or getattr(model.config, "summary_type", None) == LAST
    if kind == ENCODER:
        pooling = MEAN
    elif kind == CAUSAL or reads_last:
        pooling = LAST
    else:
        pooling = FIRST
    head = Head(model, stack.trial) if kind == CAUSAL else None
    return Pretrained(title, kind, model, model, stack, tokenizer, limit, pooling, notes, head)


def _image_model(checkpoint: Checkpoint) -> Pretrained:
    from PIL import Image

    title = checkpoint.title
    folder = checkpoint.folders()[-1]
    if checkpoint.adapter:
        raise InputError(f"Adapters are applied to models of text only. {USE_A_MODULE}")
    weights = loading.load_weights(
        loading.model_class(folder), folder, **placement(checkpoint, folder)
    )
    whole = weights.model
    notes = loading.code_note(folder)
    kind = CLASSIFIER if type(whole).__name__.endswith("ForImageClassification") else ENCODER
    model = whole if kind == CLASSIFIER else getattr(whole, "vision_model", whole.base_model)
    if any("pooler." in name for name in weights.missing_from(model)):
        model.pooler = None
    if checkpoint.untrained:
        model = loading.untrained(model)
    else:
        notes += loading.account_for(title, weights, model, kind == ENCODER)
    del weights, whole  # an untrained model has no more use for them
    if getattr(model.config, "mask_ratio", 0):
        model.config.mask_ratio = 0.0
        notes.append(
            "The model sees every patch, though in its training most were hidden at random."
        )
    processor = loading.load_image_processor(folder)
    noise = np.random.default_rng(0).integers(256, size=(2, 64, 64, 3), dtype=np.uint8)
    images = [Image.fromarray(pixels) for pixels in noise]
    trial = processor(images, return_tensors="pt")["pixel_values"]
    stack = find_image_stack(
        title, made_ready(model, checkpoint.device), trial.to(model.device, model.dtype)
    )
    return Pretrained(title, kind, model, model, stack, None, 0, MEAN, notes, processor=processor)


def kind_of(model: Any) -> str:
    if type(model).__name__.endswith("SequenceClassification"):
        return CLASSIFIER
    # XLNet generates too, but by masks of its own: its last logits are no next token.
    predicts = model.can_generate() and getattr(model.config, "attn_type", None) != "bi"
    return CAUSAL if predicts and model.get_output_embeddings() is not None else ENCODER
