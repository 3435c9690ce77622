"""Which tokens stand for a text."""

import re

import numpy as np

from foldviz.core.values import Array

MEAN = "mean"
FIRST = "first"
LAST = "last"
MARKED = "marked"
EVERY_TOKEN = "tokens"
POOLINGS = (MEAN, FIRST, LAST, MARKED, EVERY_TOKEN)
# These arise only as a sentence encoder's own.
MAX = "max"
WEIGHTED = "weighted"
ROOT = "root"
DESCRIPTIONS = {
    MEAN: "mean of tokens",
    FIRST: "first token",
    LAST: "last token",
    MARKED: "marked token",
    EVERY_TOKEN: "every token",
    MAX: "maximum over tokens",
    WEIGHTED: "mean of tokens, weighted by position",
    ROOT: "sum of tokens over the root of their number",
}
MARK = re.compile(r"\[\[(.+?)\]\]")
OVER_ALL_TOKENS = (MEAN, MAX, WEIGHTED, ROOT)


def token_weights(pooling: str, length: int, starts: Array) -> Array:
    """(texts, length). `starts` holds each text's one token, or the first of all that count."""
    positions = np.arange(length)
    starts = starts[:, None]
    if pooling not in OVER_ALL_TOKENS:
        return (positions == starts).astype(np.float32)
    weights = (positions >= starts) * (positions + 1 if pooling == WEIGHTED else 1)
    total = weights.sum(1, keepdims=True)
    return (weights / (np.sqrt(total) if pooling == ROOT else total)).astype(np.float32)


def without_mark(text: str) -> str:
    return MARK.sub(r"\1", text, count=1)


def marked_range(text: str) -> tuple[int, int] | None:
    """Where the marked word lies once its brackets are gone."""
    mark = MARK.search(text)
    return (mark.start(), mark.start() + len(mark[1])) if mark else None
