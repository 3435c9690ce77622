"""The sentence encoder in front of an MLP head. No set of texts is encoded twice."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from foldviz.core.errors import reading
from foldviz.core.locations import CORPUS
from foldviz.core.progress import report
from foldviz.core.values import Array, digest
from foldviz.io.arrays.stored import FileArray
from foldviz.io.cache.capture import Plan
from foldviz.io.cache.entry import Entry
from foldviz.models.pretrained.checkpoint import Checkpoint, find_checkpoint, refuse_custom_code
from foldviz.models.pretrained.excerpts import cuts_the_start, excerpt
from foldviz.models.pretrained.hub import settings
from foldviz.models.pretrained.observation import cut_note

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
DEFAULT_WIDTH = 384  # units of that encoder, so that a head can be checked without loading it
_BATCH = 64  # texts; more would take more memory and report progress less often


@lru_cache(maxsize=1)
def _encoder(source: Checkpoint) -> tuple[Any, list[str]]:
    """The encoder, and notes on it."""
    for folder in source.folders():
        refuse_custom_code(folder)
    report(f"Loading {source.title}")
    from foldviz.models.pretrained.loading import silence_libraries
    from foldviz.models.pretrained.model import made_ready
    from foldviz.models.pretrained.sentence import load_sentence_model

    silence_libraries()
    with reading(source.name, "a sentence encoder"):
        model, notes = load_sentence_model(source)
    return made_ready(model, source.device), notes


def encode(name: str, texts: Sequence[str], device: str) -> Array:
    return _encoded(find_checkpoint(name, device=device), texts)


def _encoded(source: Checkpoint, texts: Sequence[str]) -> Array:
    return _encoder(source)[0].encode(list(texts), batch_size=_BATCH, show_progress_bar=False)


def embeddings(name: str, texts: Array, device: str) -> tuple[FileArray, str, tuple[str, ...]]:
    """The texts' embeddings on disk, a key for them, and any note on cut texts."""
    content = digest(texts)
    if settings(CORPUS, "embeddings.json") == {"encoder": name, "texts": content}:
        return FileArray(CORPUS / "embeddings.npy"), content, ()

    source = find_checkpoint(name, device=device)

    def plan() -> Plan:
        model, notes = _encoder(source)
        limit = model.max_seq_length
        from_the_end = cuts_the_start(model.tokenizer)
        excerpts = [text[excerpt(model.tokenizer, text, limit, from_the_end)] for text in texts]
        lengths = np.array(
            [len(ids) for ids in model.tokenizer(excerpts, verbose=False)["input_ids"]]
        )
        cut = cut_note(int(np.sum(lengths > limit)), limit)
        by_length = np.argsort(lengths, kind="stable")  # so that a batch needs little padding
        return Plan(
            np.array_split(by_length, math.ceil(len(texts) / _BATCH)),
            lambda rows: {"input": _encoded(source, [excerpts[row] for row in rows])},
            {"notes": notes + cut},
            "Encoding texts",
        )

    key = digest("embeddings", source.version, content)
    entry = Entry.for_key(key).fill(plan)
    _encoder.cache_clear()  # in the window, typed text loads it in another process
    return entry.stored("input"), key, (*entry.facts()["notes"], *source.notes())
