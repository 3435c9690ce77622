"""Running a transformer's own forward pass, from the start or from any block.

Batches hold texts of one length only, so there is no padding to get wrong or to pay for.
"""

import copy
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from inspect import signature
from typing import Any

import torch
from torch import Tensor

from foldviz.networks.pretrained import CAUSAL, ENCODER, SENTENCE, Pretrained


@dataclass(frozen=True)
class Pass:
    """`states[0]` enters the first block and `states[i + 1]` leaves block i."""

    states: list[Tensor]
    output: Tensor
    cache: Any
    tupled: bool


def forward(
    loaded: Pretrained, ids: Tensor, cache: Any = None, keep: bool = False
) -> tuple[Tensor, Any]:
    """The model's answer for each text: logits, its embedding, or its mean last state."""
    if loaded.kind == SENTENCE:
        features = {"input_ids": ids, "attention_mask": torch.ones_like(ids)}
        return loaded.model(features)["sentence_embedding"], None
    if loaded.kind == CAUSAL:
        # transformers is renaming this argument within version 5.
        name = (
            "cache" if "cache" in signature(loaded.model.forward).parameters else "past_key_values"
        )
        result = loaded.model(
            ids, use_cache=keep or cache is not None, logits_to_keep=1, **{name: cache}
        )
        return result.logits[:, -1], result.get(name)
    options = {"use_cache": False} if hasattr(loaded.model, "score") else {}
    result = loaded.model(ids, **options)
    return result.last_hidden_state.mean(1) if loaded.kind == ENCODER else result.logits, None


def whole_pass(loaded: Pretrained, ids: Tensor, keep_cache: bool = False) -> Pass:
    results: list[Any] = []

    def entering(_: Any, args: tuple[Any, ...], named: dict[str, Any]) -> None:
        results.append(args[0] if args else named["hidden_states"])

    with ExitStack() as hooks, torch.no_grad():
        hooks.enter_context(loaded.blocks[0].register_forward_pre_hook(entering, with_kwargs=True))
        for block in loaded.blocks:
            hooks.enter_context(block.register_forward_hook(lambda _, __, out: results.append(out)))
        output, cache = forward(loaded, ids, keep=keep_cache)
    states = [result[0] if isinstance(result, tuple) else result for result in results]
    return Pass(states, output, cache, isinstance(results[-1], tuple))


@contextmanager
def starting_from(loaded: Pretrained, depth: int, states: Tensor, tupled: bool) -> Iterator[None]:
    """Within this, the blocks before `depth` do no work and the next is given `states`."""

    def replace_input(_: Any, args: tuple[Any, ...], named: dict[str, Any]) -> Any:
        return ((states, *args[1:]), named) if args else (args, named | {"hidden_states": states})

    with ExitStack() as undo:
        for block in loaded.blocks[:depth]:
            block.forward = lambda *_, **__: (states, None) if tupled else states
            undo.callback(delattr, block, "forward")
        if not depth:
            undo.enter_context(
                loaded.blocks[0].register_forward_pre_hook(replace_input, with_kwargs=True)
            )
        yield


@contextmanager
def only_tokens(loaded: Pretrained, tokens: list[int] | None) -> Iterator[None]:
    """Within this, a language model gives the logits of `tokens` alone, or of all if that is None.

    The whole vocabulary costs more than the last few blocks together.
    """
    if loaded.kind != CAUSAL:
        yield
        return
    head, chosen = loaded.model.get_output_embeddings(), slice(None) if tokens is None else tokens
    weight, bias = head.weight[chosen], 0 if head.bias is None else head.bias[chosen]

    def read(states: Tensor) -> Tensor:
        # On a CPU this order is faster, and a lone row is given only one thread.
        rows = states.flatten(0, -2)
        logits = (weight @ (rows.repeat(2, 1) if len(rows) == 1 else rows).T).T[: len(rows)]
        return (logits + bias).unflatten(0, states.shape[:-1])

    head.forward = read
    try:
        yield
    finally:
        del head.forward


def is_plain_cache(cache: Any) -> bool:
    layers = getattr(cache, "layers", ())
    return bool(layers) and all(type(layer).__name__ == "DynamicLayer" for layer in layers)


def prefix_cache(cache: Any, depth: int, copies: int) -> Any:
    """Keys and values of all tokens but the last, repeated for the blocks that will run."""
    repeated = copy.copy(cache)
    repeated.layers = [copy.copy(layer) for layer in cache.layers]
    for at, layer in enumerate(repeated.layers):
        for name in ("keys", "values"):
            before = getattr(layer, name)[:, :, :-1]
            setattr(
                layer,
                name,
                before if at < depth else before.expand(copies, *before.shape).flatten(0, 1),
            )
    return repeated
