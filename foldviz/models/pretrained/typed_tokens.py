"""The tokens of a new text, in a study whose rows are tokens."""

import numpy as np

from foldviz.core.errors import InputError
from foldviz.core.values import Array
from foldviz.io.arrays.stored import as_array
from foldviz.models.pretrained import passes
from foldviz.models.pretrained.feeds import TextFeed, every_token
from foldviz.models.pretrained.model import Pretrained
from foldviz.models.pretrained.observation import Observation
from foldviz.models.pretrained.poolings import marked_range, without_mark
from foldviz.models.pretrained.tokens import tokenize, tokens_within


def chosen_token(loaded: Pretrained, text: str, how: Observation) -> tuple[str, int]:
    """The text without its mark, and the position of its marked token, or else of its last."""
    plain = without_mark(text)
    (spans,) = tokenize(loaded, [plain], how).spans
    inside = tokens_within(spans, *marked_range(text) or (0, len(plain)))
    if not len(inside) or inside[-1] < first_row_token(loaded):
        raise InputError("A decoder's first token stays out, so put a word before this one.")
    return plain, int(inside[-1])


def first_row_token(loaded: Pretrained) -> int:
    return int(loaded.stack.is_causal)


def token_path(
    loaded: Pretrained, text: str, how: Observation
) -> tuple[list[str], list[str], dict[str, Array]]:
    plain = without_mark(text)
    first = first_row_token(loaded)
    feed = TextFeed(loaded, tokenize(loaded, [plain], how), how)
    layers, _ = passes.capture(loaded, every_token(feed.batch(np.zeros(1, int)), first))
    spans = feed.tokens.spans[0][first:]
    real = np.flatnonzero(spans[:, 1] > spans[:, 0])
    names = []
    marked = []
    for start, end in spans[real].tolist():
        start = end - len(plain[start:end].lstrip() or plain[start:end])
        names.append(plain[start:end])
        marked.append(f"{plain[:start]}[[{plain[start:end]}]]{plain[end:]}")
    return names, marked, {name: as_array(states)[real] for name, states in layers.items()}
