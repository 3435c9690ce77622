"""Whether what foldviz captures is what the library itself gives for the same text.

This catches architectures that we have not met.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from foldviz.data.arrays import as_array
from foldviz.errors import InputError
from foldviz.networks.agreement import agree, tolerance_for
from foldviz.networks.pretrained.checkpoint import USE_A_MODULE
from foldviz.networks.pretrained.kinds import CAUSAL, CLASSIFIER, SENTENCE
from foldviz.networks.pretrained.model import Pretrained
from foldviz.networks.pretrained.observation import Observation
from foldviz.networks.pretrained.passes import (
    Batch,
    capture,
    logits_from,
    make_batch,
    rows_by_length,
)
from foldviz.networks.pretrained.tokens import Tokens, unmarked
from foldviz.progress import report

_LONGEST_CHECKED = 512  # the library's pass keeps every token's logits


def check_against_library(
    loaded: Pretrained, texts: Sequence[str], tokens: Tokens, how: Observation
) -> None:
    """On a short, a middling and a long text: each is captured in a batch, and run alone."""
    report(f"Checking {loaded.title}")
    batches, tolerance = rows_by_length(tokens), tolerance_for(loaded.core.dtype)
    short = [rows for rows in batches if len(tokens.ids[rows[0]]) <= _LONGEST_CHECKED]
    batches = short or batches[:1]
    for at in sorted({0, len(batches) // 2, len(batches) - 1}):
        rows = batches[at][:2]
        layers, answers = capture(loaded, make_batch(loaded, tokens, rows, how))
        found = logits_from(loaded, as_array(answers), None) if loaded.kind == CAUSAL else answers
        if not torch.isfinite(answers).all():
            raise InputError(
                f"{loaded.title} gives NaN or infinity for row {rows[0]}: its weights are broken."
            )
        as_encoded = not how.chat and rows[0] not in tokens.prefixed
        text = unmarked(texts[rows[0]], how) if as_encoded else None
        states, expected = _by_the_library(loaded, make_batch(loaded, tokens, rows[:1], how), text)
        if expected is not None and not agree(found[0], expected, tolerance):
            raise _differing(loaded, "outputs", int(rows[0]))
        # The library's list may lack the embeddings, and has a norm applied to its last entry.
        for name in set(layers) & set(list(loaded.stack.sites)[1:-1]):
            if not any(agree(layers[name][0], one, tolerance) for one in states):
                raise _differing(loaded, f"states at {name}", int(rows[0]))


def _by_the_library(
    loaded: Pretrained, batch: Batch, text: str | None
) -> tuple[list[Tensor], Tensor | np.ndarray | None]:
    """One text's pooled states and its answer, with none of our hooks in place."""
    mask = torch.ones_like(batch.ids)
    with torch.no_grad():
        result = loaded.core(
            **batch.inputs, attention_mask=mask, output_hidden_states=True, return_dict=True
        )
    listed = result.get("hidden_states") or ()
    states = [batch.pooling.read(one)[0] for one in listed if one is not None]
    if loaded.kind == SENTENCE:
        return states, loaded.model.encode([text], show_progress_bar=False)[0] if text else None
    if loaded.kind in (CAUSAL, CLASSIFIER):
        return states, result.logits[0, -1] if loaded.kind == CAUSAL else result.logits[0]
    return states, result.last_hidden_state[0, batch.skipped :].mean(0)


def _differing(loaded: Pretrained, what: str, row: int) -> InputError:
    return InputError(
        f"For row {row}, the {what} that foldviz captures from {loaded.title} differ from those of "
        f"the library's own forward pass, so its {type(loaded.core).__name__} is not "
        f"supported. {USE_A_MODULE}"
    )
