"""A language model's next tokens: which to track, their logits and their names."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import softmax

from foldviz.core.errors import InputError
from foldviz.core.values import Array
from foldviz.io.cache.capture import Plan
from foldviz.models.pretrained.model import Pretrained
from foldviz.models.pretrained.passes import logits_from

TRACKED_TOKENS = 8  # the likeliest next tokens; each is an output that is stored and listed
_ROWS_SAMPLED = 128  # to find those; few, since each gives logits for the whole vocabulary
_ROWS_AT_ONCE = 1024  # many, since only the head runs, and only for the tracked tokens
_PIECE_OF_A_CHARACTER = "\N{REPLACEMENT CHARACTER}"


def plan_logits(loaded: Pretrained, layer: str, last_states: Array, pins: Sequence[str]) -> Plan:
    """The logits of the pinned tokens and of the likeliest ones, as a layer of that name."""
    some = last_states[np.linspace(0, len(last_states) - 1, _ROWS_SAMPLED).astype(int)]
    chances = softmax(logits_from(loaded, some, None), axis=-1).mean(0)
    typed = _pinned(loaded.tokenizer, pins)
    tokens = list(dict.fromkeys([*typed, *np.argsort(-chances)[:TRACKED_TOKENS].tolist()]))
    return Plan(
        np.array_split(np.arange(len(last_states)), math.ceil(len(last_states) / _ROWS_AT_ONCE)),
        lambda rows: {layer: logits_from(loaded, last_states[rows], tokens)},
        {"names": token_names(loaded.tokenizer, tokens, typed), "tokens": tokens},
        "Reading next tokens",
    )


def token_names(
    tokenizer: Any, tokens: list[int], typed: dict[int, str] | None = None
) -> list[str]:
    """A pinned token keeps the name that was `typed`. Tokens that would look alike get their
    leading space if they have one, and else their number, as does a piece of a character."""
    typed = typed or {}
    plain = {token: typed.get(token) or tokenizer.decode([token]) for token in tokens}
    counts = Counter(plain.values())
    names = {
        token: written(tokenizer, token) if counts[name] > 1 and token not in typed else name
        for token, name in plain.items()
    }
    counts = Counter(names.values())

    def told_apart(token: int) -> str:
        name = names[token]
        is_unclear = token not in typed and (counts[name] > 1 or _PIECE_OF_A_CHARACTER in name)
        return (f"{name}#{token}" if is_unclear else name).replace("\n", "\\n")

    return [told_apart(token) for token in tokens]


def written(tokenizer: Any, token: int) -> str:
    """A token's text, with the leading space that SentencePiece drops at the start of a text."""
    text = tokenizer.decode([token])
    is_spaced = (tokenizer.convert_ids_to_tokens(token) or "").startswith("▁")
    return " " + text if is_spaced and not text.startswith(" ") else text


def _pinned(tokenizer: Any, pins: Sequence[str]) -> dict[int, str]:
    typed: dict[int, str] = {}
    # A pin with a leading space has the first claim on the token that has one.
    for pin in sorted(dict.fromkeys(pins), key=lambda pin: not pin.startswith(" ")):
        text = pin.replace("\\n", "\n")  # a newline may be typed as it is shown
        spellings = _spellings(tokenizer, text)
        # A tokenizer may drop the letters that it lacks, or give its token for the unknown.
        single = [
            ids[0]
            for ids in spellings
            if len(ids) == 1 and tokenizer.decode(ids).strip().casefold() == text.strip().casefold()
        ]
        if not single:
            pieces = token_names(tokenizer, spellings[0])
            raise InputError(f"{pin!r} is not one token but {pieces}. Mind any leading space.")
        free = [token for token in single if token not in typed]
        if not free:
            raise InputError(f"{pin!r} and {typed[single[0]]!r} are the same token. Pin one.")
        typed[free[0]] = pin
    return dict(sorted(typed.items(), key=lambda entry: list(pins).index(entry[1])))


def _spellings(tokenizer: Any, text: str) -> list[list[int]]:
    """Its tokens alone, and in the middle of a text: SentencePiece puts a space before a text, so
    that a digit alone is two tokens."""
    lead, alone, inside = (
        tokenizer.encode(written_as, add_special_tokens=False)
        for written_as in ("\n", text, f"\n{text}")
    )
    if inside[: len(lead)] != lead:  # the text has merged with the newline before it
        return [alone]
    return [alone, inside[len(lead) :]]
