"""Where each token lies in the text that it came from."""

from typing import Any

import numpy as np

from foldviz.core.errors import InputError
from foldviz.core.values import Array


def ids_and_offsets(tokenizer: Any, text: str, **options: Any) -> tuple[list[int], Array]:
    """The offsets are (tokens, 2). A start or end mark has an empty range."""
    if tokenizer.is_fast:
        encoded = tokenizer(text, return_offsets_mapping=True, verbose=False, **options)
        return encoded["input_ids"], np.array(encoded["offset_mapping"], int).reshape(-1, 2)
    encoded = tokenizer(text, return_special_tokens_mask=True, verbose=False, **options)
    ids = encoded["input_ids"]
    return ids, _spelt_out(tokenizer, text, ids, encoded["special_tokens_mask"])


def _spelt_out(tokenizer: Any, text: str, ids: list[int], are_marks: list[int]) -> Array:
    """A tokenizer written in Python gives no offsets, but its tokens may spell the text."""
    offsets = np.zeros((len(ids), 2), int)
    end = 0
    for at, token in enumerate(ids):
        if are_marks[at]:
            continue
        letters = tokenizer.decode([token]).strip()
        start = text.find(letters, end)
        if start < 0 or text[end:start].strip():
            raise InputError(
                f"This model's {type(tokenizer).__name__} does not say where its tokens lie, and "
                f"they do not spell {text[:40]!r}. So a token cannot be marked or labelled: use "
                "--pooling mean, first or last."
            )
        end = start + len(letters)
        offsets[at] = start, end
    return offsets
