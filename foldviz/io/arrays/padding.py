"""Which positions of padded rows hold real tokens."""

import re
from typing import Any

_MASK = re.compile(r"(?i)(.*\.)?((attention|attn|(\w+_)?padding|pad)_)?mask")


def is_padding_mask(name: str) -> bool:
    return bool(_MASK.fullmatch(name))


def real_tokens(name: str, mask: Any, example: Any = None) -> Any:
    """From an array or tensor of (rows, tokens). Hugging Face marks real tokens with 1, and torch
    marks padding. Under other names, real is what every row starts with, or else ends with.
    That is read from the `example`, if given, so that it is the same for every batch."""
    example = mask if example is None else example
    edges = [edge for edge in (example[:, 0], example[:, -1]) if (edge == edge[0]).all()]
    is_usual = name.casefold().endswith("attention_mask") and (mask * 1).min() >= 0
    return mask != 0 if is_usual or not edges else mask == edges[0][0]
