"""The sentence encoder in front of an MLP head. No set of texts is encoded twice."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from foldviz.data.arrays import FileArray
from foldviz.data.cache import Entry, Plan
from foldviz.devices import torch_device
from foldviz.errors import reading
from foldviz.locations import CORPUS
from foldviz.networks.hub import locate, refuse_custom_code, revision, settings
from foldviz.progress import report
from foldviz.values import Array, digest

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
DEFAULT_WIDTH = 384
_BATCH = 64


def silence_libraries() -> None:
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()


def load_sentence_model(name: str, device: str) -> Any:
    folder = locate(name)
    refuse_custom_code(folder)
    report(f"Loading {name}")
    from sentence_transformers import SentenceTransformer

    silence_libraries()
    with reading(name, "a sentence encoder"):
        return SentenceTransformer(str(folder), device=torch_device(device)).float().eval()


@lru_cache(maxsize=1)
def _encoder(name: str, version: str, device: str) -> Any:
    return load_sentence_model(name, device)


def encode(name: str, texts: Sequence[str], device: str) -> Array:
    model = _encoder(name, revision(name), device)
    return model.encode(list(texts), batch_size=_BATCH, show_progress_bar=False)


def embeddings(name: str, texts: Array, device: str) -> tuple[FileArray, str, tuple[str, ...]]:
    """The texts' embeddings on disk, a key for them, and any note on cut texts."""
    content = digest(texts)
    if settings(CORPUS, "embeddings.json") == {"encoder": name, "texts": content}:
        return FileArray(CORPUS / "embeddings.npy"), content, ()

    def plan() -> Plan:
        model = _encoder(name, revision(name), device)
        tokens = model.tokenizer(texts.tolist(), verbose=False)["input_ids"]
        lengths = np.array([len(ids) for ids in tokens])
        return Plan(
            np.array_split(np.argsort(lengths, kind="stable"), -(-len(texts) // _BATCH)),
            lambda rows: {"input": encode(name, texts[rows].tolist(), device)},
            {"notes": cut_note(int(np.sum(lengths > model.max_seq_length)), model.max_seq_length)},
            "Encoding texts",
        )

    key = digest("embeddings", revision(name), content)
    entry = Entry.for_key(key).fill(plan)
    return entry.stored("input"), key, tuple(entry.facts()["notes"])


def cut_note(count: int, limit: int) -> list[str]:
    return [f"{count:,} texts are longer than {limit} tokens and were cut."] if count else []
