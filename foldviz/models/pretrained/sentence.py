"""Sentence encoders, which sentence-transformers loads and runs."""

from pathlib import Path
from typing import Any

import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Pooling, Transformer

from foldviz.core.errors import InputError
from foldviz.models.pretrained import loading
from foldviz.models.pretrained.checkpoint import USE_A_MODULE, Checkpoint, has_tokenizer
from foldviz.models.pretrained.hub import settings
from foldviz.models.pretrained.placing import placement
from foldviz.models.pretrained.poolings import FIRST, LAST, MAX, MEAN, ROOT, WEIGHTED

_POOLINGS = {
    "mean": MEAN,
    "cls": FIRST,
    "lasttoken": LAST,
    "max": MAX,
    "weightedmean": WEIGHTED,
    "mean_sqrt_len_tokens": ROOT,
}


def load_sentence_model(checkpoint: Checkpoint) -> tuple[Any, list[str]]:
    """The encoder, and notes on it. Any other transformer gets the library's default pooling."""
    folders = checkpoint.folders()
    title = checkpoint.title
    folder = next(
        (candidate for candidate in folders if settings(candidate, "modules.json")), folders[-1]
    )
    base = _transformer_in(folders[-1])
    if settings(base, "config.json").get("model_type"):
        loading.model_class(base)  # refuses custom code in our words, not the library's
    options = placement(checkpoint, base)
    model = SentenceTransformer(
        str(folder),
        device="cpu",
        local_files_only=True,
        model_kwargs=loading.LOADING | {"dtype": options["dtype"]},
    )
    first = model[0]
    if not isinstance(first, Transformer):
        return model, []
    if len(folders) > 1 and folders[0] != folder and has_tokenizer(folders[0]):
        limit = first.max_seq_length
        first.processor = loading.load_tokenizer(title, folders[0])
        first.max_seq_length = limit
    loading.check_tokenizer(title, first.tokenizer)
    # The library does not tell what failed to load, so its transformer is loaded once more.
    loader = type(first.model)
    options |= {"config": first.model.config}
    first.model = None  # so that two copies are never in memory
    model.to(getattr(torch, checkpoint.dtype))
    if checkpoint.adapter:
        from foldviz.models.pretrained.adapters import load_adapted

        weights = load_adapted(title, loader, base, folders[0], **options)
    else:
        weights = loading.load_weights(loader, base, **options)
    first.model = weights.model
    first.max_seq_length = min(first.max_seq_length, loading.position_limit(weights.model))
    if checkpoint.untrained:
        first.model = loading.untrained(weights.model)
        return model, []
    return model, loading.account_for(title, weights, weights.model, True) + loading.code_note(base)


def transformer_of(title: str, model: Any) -> Any:
    if not isinstance(model[0], Transformer):
        raise InputError(f"{title} does not start with a transformer. {USE_A_MODULE}")
    return model[0].model


def own_pooling(model: Any) -> tuple[str, list[str]]:
    """How the encoder pools its last block, which then serves for every block; and any note."""
    module = next((part for part in model if isinstance(part, Pooling)), None)
    if module is None:
        return MEAN, ["The encoder has no pooling module, so its layers are pooled by the mean."]
    first, *rest = (
        [module.pooling_mode] if isinstance(module.pooling_mode, str) else module.pooling_mode
    )
    note = f"The encoder joins several poolings; its layers are shown under the first, {first}."
    return _POOLINGS[first], [note] if rest else []


def pools_its_prompt(model: Any) -> bool:
    return all(part.include_prompt for part in model if isinstance(part, Pooling))


def default_prompt(model: Any) -> str:
    return model.prompts.get(model.default_prompt_name) or ""


def _transformer_in(folder: Path) -> Path:
    modules = settings(folder, "modules.json")
    return folder / modules[0].get("path", "") if modules else folder
