"""A transformer's own forward pass on a batch of texts.

Batches hold texts of one length only, so there is no padding to get wrong or to pay for.
"""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from foldviz.core.values import Array
from foldviz.io.arrays.stored import as_array
from foldviz.models.hooks import visiting
from foldviz.models.pooling import Pooling, Unpooled
from foldviz.models.pretrained.head import run
from foldviz.models.pretrained.kinds import CLASSIFIER, ENCODER, SENTENCE
from foldviz.models.pretrained.model import Pretrained
from foldviz.models.pretrained.observation import Observation
from foldviz.models.pretrained.places import Place, watched_places
from foldviz.models.pretrained.poolings import EVERY_TOKEN, MAX, token_weights
from foldviz.models.pretrained.tokens import Tokens
from foldviz.models.pretrained.widening import in_float32

TOKENS_PER_BATCH = 1024  # on a CPU; more would take more memory and be slower to cancel
_ROWS_PER_BATCH = 128  # on a CPU, however short the texts are
_GPU_SCALE = 8  # times as many of both on a GPU, which small batches would leave idle


@dataclass(frozen=True)
class Batch:
    """`skipped` tokens stay out of the mean that is an encoder's answer; if rows are tokens,
    that is the token's own last state instead. `watched` are the layers to capture."""

    inputs: dict[str, Tensor]
    pooling: Pooling
    watched: dict[str, Place] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    skipped: int = 0
    rows_are_tokens: bool = False

    @property
    def ids(self) -> Tensor:
        return self.inputs["input_ids"]

    def repeated(self, copies: int) -> Batch:
        inputs = {name: torch.cat([part] * copies) for name, part in self.inputs.items()}
        return replace(self, inputs=inputs, pooling=self.pooling.repeated(copies))


def rows_by_length(tokens: Tokens, is_on_gpu: bool = False) -> list[Array]:
    lengths = np.array([len(ids) for ids in tokens.ids])
    batches = []
    for length in np.unique(lengths):
        rows = np.flatnonzero(lengths == length)
        scale = _GPU_SCALE if is_on_gpu else 1
        size = int(np.clip(scale * TOKENS_PER_BATCH // length, 1, scale * _ROWS_PER_BATCH))
        batches += np.array_split(rows, math.ceil(len(rows) / size))
    return batches


def make_batch(loaded: Pretrained, tokens: Tokens, rows: Array, how: Observation) -> Batch:
    device = loaded.core.device
    length = len(tokens.ids[rows[0]])
    inputs = {
        name: torch.tensor([parts[row] for row in rows], device=device)
        for name, parts in (("input_ids", tokens.ids), ("token_type_ids", tokens.types))
        if parts
    }
    weights = torch.as_tensor(
        token_weights(how.pooling, length, tokens.starts[rows]), device=device
    )
    skipped = int(loaded.stack.is_causal and not how.counts_first and length > 1)
    pooling = Pooling(weights, how.pooling == MAX)
    watched = watched_places(loaded, how)
    return Batch(inputs, pooling, watched, tokens.settings, skipped, how.pooling == EVERY_TOKEN)


def answer(
    loaded: Pretrained, batch: Batch, tokens: list[int] | None = None, cache: Any = None
) -> Tensor:
    """What the model answers for each text. For a language model, that is the logits of `tokens`
    as the next one, or of all; its pass then fills or continues any `cache`."""
    if batch.rows_are_tokens and loaded.kind in (SENTENCE, ENCODER):
        return batch.pooling.read(run(loaded.core, batch.inputs).last_hidden_state)
    if loaded.kind == SENTENCE:
        features = batch.inputs | batch.settings | {"attention_mask": torch.ones_like(batch.ids)}
        return loaded.model(features)["sentence_embedding"][:, : loaded.model.truncate_dim]
    if loaded.head:
        logits = loaded.head.logits(batch.inputs, lambda _, states: states[:, -1:], tokens, cache)
        return logits[:, -1]
    if loaded.kind == CLASSIFIER:
        with in_float32(_class_layer(loaded.model)):
            return run(loaded.model, batch.inputs).logits
    return final_vector(loaded, run(loaded.model, batch.inputs), batch.skipped)


def final_vector(loaded: Pretrained, result: Any, skipped: int = 0) -> Tensor:
    """An encoder's answer, from the library's `result`."""
    if loaded.processor is None:
        return result.last_hidden_state[:, skipped:].float().mean(1)
    if (pooled := result.get("pooler_output")) is not None:
        return pooled.flatten(1).float()
    states = result.last_hidden_state.float()
    return states.mean((2, 3)) if states.ndim == 4 else states[:, 0]


def _class_layer(model: Any) -> nn.Linear | None:
    """The linear layer that gives a classifier's logits."""
    head = getattr(model, "classifier", None) or getattr(model, "score", None)
    layers = [part for part in head.modules() if type(part) is nn.Linear] if head else []
    return layers[-1] if layers and layers[-1].out_features == model.config.num_labels else None


def capture(loaded: Pretrained, batch: Batch) -> tuple[dict[str, Tensor], Tensor]:
    """Each site's pooled states, and the answer. A language model's answer is the state that its
    head would read, from which `logits_from` gives any token's logit."""
    layers: dict[str, Tensor] = {}
    read: list[Tensor] = []
    is_whole = isinstance(batch.pooling, Unpooled)

    def pool(name: str, states: Tensor) -> None:
        layers[name] = batch.pooling.read(states)

    def keep_last(_: str, states: Tensor) -> Tensor:
        read.append(batch.pooling.read(states) if is_whole else states[:, -1])
        return states[:1, -1:]

    sites = {name: place.site for name, place in batch.watched.items()}
    with visiting(sites, pool), torch.no_grad():
        if not loaded.head:
            answers = answer(loaded, batch)
            # Where rows are tokens, a classifier's answer for a text is repeated for each of them.
            row_count = len(next(iter(layers.values())))
            return layers, answers.repeat_interleave(row_count // len(answers), 0)
        loaded.head.logits(batch.inputs, keep_last, [0])
    return layers, read[0]


def logits_from(loaded: Pretrained, states: Array, tokens: list[int] | None) -> Array:
    """Through the model's own head, with whatever scaling or capping it adds."""
    assert loaded.head
    head = loaded.head
    inputs = {"input_ids": loaded.stack.trial[:1, :1]}

    def read(rows: Array) -> Array:
        given = torch.tensor(states[rows], device=loaded.core.device, dtype=loaded.core.dtype)[None]
        with torch.no_grad():
            return as_array(head.logits(inputs, lambda _, __: given, tokens)[0])

    every = np.arange(len(states))
    return loaded.room.fit(
        lambda: np.concatenate([read(rows) for rows in loaded.room.split(every)])
    )
