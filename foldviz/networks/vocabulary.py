"""A language model's next tokens: which to track, their logits and their names."""

from collections.abc import Sequence

import numpy as np

from foldviz.data.cache import Plan
from foldviz.errors import InputError
from foldviz.networks.pretrained import Pretrained
from foldviz.progress import tracked
from foldviz.values import Array

ANSWER = "answer"  # the outputs; for a language model, the state that they are read from
TRACKED_TOKENS = 8


def token_logits(loaded: Pretrained, last_states: Array, tokens: list[int] | None) -> Array:
    """Through the model's own final norm and head, with every block skipped."""
    import torch

    from foldviz.networks import blocks

    states = torch.tensor(last_states, device=loaded.model.device)[:, None]
    ids = torch.zeros(states.shape[:2], dtype=torch.long, device=states.device)
    tupled = blocks.whole_pass(loaded, ids[:1]).tupled
    with (
        torch.no_grad(),
        blocks.starting_from(loaded, len(loaded.blocks), states, tupled),
        blocks.only_tokens(loaded, tokens),
    ):
        return blocks.forward(loaded, ids)[0].cpu().numpy()


def plan_logits(loaded: Pretrained, last_states: Array, pins: Sequence[str]) -> Plan:
    some = last_states[np.linspace(0, len(last_states) - 1, 128).astype(int)]
    chances = probabilities(token_logits(loaded, some, None)).mean(0)
    pinned = []
    for pin in tracked(pins, "Pinning tokens"):
        ids = loaded.tokenizer.encode(pin, add_special_tokens=False)
        if len(ids) != 1:
            pieces = token_names(loaded, ids)
            raise InputError(f"{pin!r} is not one token but {pieces}. Mind any leading space.")
        pinned += ids
    tokens = list(dict.fromkeys(pinned + np.argsort(-chances)[:TRACKED_TOKENS].tolist()))
    typed = dict(zip(pinned, pins, strict=True))
    names = [
        typed.get(token, name)
        for token, name in zip(tokens, token_names(loaded, tokens), strict=True)
    ]
    return Plan(
        np.array_split(np.arange(len(last_states)), -(-len(last_states) // 256)),
        lambda rows: {ANSWER: token_logits(loaded, last_states[rows], tokens)},
        {"names": names, "tokens": tokens},
        "Reading next tokens",
    )


def token_names(loaded: Pretrained, tokens: list[int]) -> list[str]:
    names = [loaded.tokenizer.decode([token]).replace("\n", "\\n") for token in tokens]
    return [
        f"{name}#{token}" if names.count(name) > 1 else name
        for name, token in zip(names, tokens, strict=True)
    ]


def probabilities(logits: Array) -> Array:
    weights = np.exp(logits - logits.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)
