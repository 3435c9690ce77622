"""The part of a long text that a model reads, so that the rest is never tokenised."""

from typing import Any

from foldviz.core.progress import checkpoint

_CHARACTERS_PER_TOKEN = 6  # a first guess, above English's 4.5; it doubles where it falls short
# Cutting a text can change the tokens of its last word, and WordPiece allows a word 100 pieces.
_SPARE_TOKENS = 128


def excerpt(tokenizer: Any, text: str, limit: int, from_the_end: bool = False) -> slice:
    """All of the text, or enough to give the same `limit` tokens and show that more follow."""
    needed = limit + _SPARE_TOKENS
    size = needed * _CHARACTERS_PER_TOKEN
    while size < len(text):
        checkpoint()
        part = slice(len(text) - size, len(text)) if from_the_end else slice(0, size)
        if token_count(tokenizer, text[part]) >= needed:
            return part
        size *= 2
    return slice(0, len(text))


def cuts_the_start(tokenizer: Any) -> bool:
    return tokenizer.truncation_side == "left"


def token_count(tokenizer: Any, text: str) -> int:
    """How many tokens the text has, without start and end marks."""
    return len(tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"])
