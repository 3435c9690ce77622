"""Whether what foldviz captures is what the library itself gives for the same input.

This catches architectures that we have not met.
"""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from foldviz.core.errors import InputError
from foldviz.core.progress import report
from foldviz.core.values import Array
from foldviz.io.arrays.stored import as_array
from foldviz.models.agreement import agree, tolerance_for
from foldviz.models.pretrained.checkpoint import USE_A_MODULE
from foldviz.models.pretrained.feeds import Feed
from foldviz.models.pretrained.kinds import CAUSAL, CLASSIFIER, SENTENCE
from foldviz.models.pretrained.model import Pretrained
from foldviz.models.pretrained.observation import Observation
from foldviz.models.pretrained.passes import (
    Batch,
    capture,
    final_vector,
    logits_from,
    make_batch,
    rows_by_length,
)
from foldviz.models.pretrained.tokens import Tokens, unmarked

_LONGEST_CHECKED = 512  # tokens; the library's pass keeps the logits of every one


def check_texts(loaded: Pretrained, texts: Sequence[str], tokens: Tokens, how: Observation) -> None:
    """Compare our capture with the library's pass on a short, a middling and a long text."""
    batches = rows_by_length(tokens)
    short = [rows for rows in batches if len(tokens.ids[rows[0]]) <= _LONGEST_CHECKED]
    batches = short or batches[:1]
    for at in sorted({0, len(batches) // 2, len(batches) - 1}):
        rows = batches[at][:2]
        as_encoded = not how.chat and rows[0] not in tokens.prefixed
        text = unmarked(texts[rows[0]], how) if as_encoded else None
        _check(loaded, lambda some: make_batch(loaded, tokens, some, how), rows, text)


def check_images(loaded: Pretrained, feed: Feed) -> None:
    _check(loaded, feed.batch, feed.batches[0][:2], None)


def _check(
    loaded: Pretrained, batch_of: Callable[[Array], Batch], rows: Array, text: str | None
) -> None:
    """The first of `rows` is captured in a batch, and then run alone by the library, twice."""
    report(f"Checking {loaded.title}")
    row = int(rows[0])
    room = loaded.room
    tolerance = tolerance_for(loaded.core)
    layers, answers = room.fit(lambda: capture(loaded, batch_of(room.split(rows)[0])))
    if not torch.isfinite(answers).all():
        raise InputError(
            f"{loaded.title} gives NaN or infinity for row {row}: its weights are broken."
        )
    ours = logits_from(loaded, as_array(answers), None) if loaded.kind == CAUSAL else answers
    alone = batch_of(rows[:1])
    states, expected = room.fit(lambda: _by_the_library(loaded, alone, text))
    _, again = room.fit(lambda: _by_the_library(loaded, alone, text))
    if expected is not None and not agree(again, expected, tolerance):
        raise InputError(
            f"{loaded.title} gives other numbers each time that it runs on row {row}, so its "
            "layers would be partly noise."
        )
    if expected is not None and not agree(ours[0], expected, tolerance):
        raise _differing(loaded, "outputs", row)
    for name in _listed_layers(loaded, states) & set(layers):
        if not any(agree(layers[name][0], theirs, tolerance) for theirs in states):
            raise _differing(loaded, f"states at {name}", row)


def _listed_layers(loaded: Pretrained, states: list[Tensor]) -> set[str]:
    """The library's list may lack the embeddings, and has a norm applied to its last entry. A
    model of images may list other places than ours, such as stages that hold several blocks."""
    names = list(loaded.stack.sites)
    if loaded.processor is not None and len(states) != len(names):
        return set()
    return set(names[1:-1])


def _by_the_library(
    loaded: Pretrained, batch: Batch, text: str | None
) -> tuple[list[Tensor], Tensor | np.ndarray | None]:
    """One input's pooled states and its answer, with none of our hooks in place."""
    mask = {} if loaded.processor else {"attention_mask": torch.ones_like(batch.ids)}
    with torch.no_grad():
        result = loaded.core(**batch.inputs, **mask, output_hidden_states=True, return_dict=True)
    units_axis = loaded.stack.sites["embeddings"].units_axis
    listed = [layer for layer in result.get("hidden_states") or () if layer is not None]
    states = [batch.pooling.read(layer.movedim(units_axis, -1))[0] for layer in listed]
    if loaded.kind == SENTENCE:
        return states, loaded.model.encode([text], show_progress_bar=False)[0] if text else None
    if loaded.kind in (CAUSAL, CLASSIFIER):
        return states, result.logits[0, -1] if loaded.kind == CAUSAL else result.logits[0]
    return states, final_vector(loaded, result, batch.skipped)[0]


def _differing(loaded: Pretrained, what: str, row: int) -> InputError:
    return InputError(
        f"For row {row}, the {what} that foldviz captures from {loaded.title} differ from those of "
        f"the library's own forward pass, so its {type(loaded.core).__name__} is not "
        f"supported. {USE_A_MODULE}"
    )
