"""One input's tokens, and which token, word or character of the whole input each belongs to."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np

from foldviz.core.values import Array

TOKENS = "tokens"
REAL_TOKENS = "tokens without padding or marks"
CHARACTERS = "characters"
WORDS = "words"
WORDS_AND_PUNCTUATION = "words and punctuation marks"
_PIECES = {WORDS: re.compile(r"\S+"), WORDS_AND_PUNCTUATION: re.compile(r"\w+|[^\w\s]")}


@dataclass(frozen=True)
class Cut:
    """A text had more tokens than the model reads. Counting them all is slow, and seldom needed."""

    at_the_start: bool
    count_tokens: Callable[[], int]

    @cached_property
    def whole_count(self) -> int:
        """Without start and end marks."""
        return self.count_tokens()


@dataclass(frozen=True)
class Tokenised:
    """One input's tokens. Those that are `real` are neither padding nor a start or end mark.
    `spans` (tokens, 2) lie in the `text`, all of which is here even if its tokens were `cut`.
    If the text was given as a list of `words`, those are its words, spaces in them or not."""

    names: Sequence[Any] | Array
    real: Array
    text: str | None = None
    spans: Array | None = None
    cut: Cut | None = None
    words: Sequence[str] | None = None

    @property
    def positions(self) -> Array:
        """Padding on the left is not counted. Texts have none: what is not real there is a mark."""
        first = self.real.argmax() if self.text is None and len(self.real) else 0
        return np.arange(len(self.real), dtype=float) - first

    def count(self, unit: str) -> int:
        """How many of the `unit` the whole input has."""
        if unit in (TOKENS, REAL_TOKENS):
            return self._kept_count(unit) + self._dropped_count
        assert self.text is not None
        return len(self.text if unit == CHARACTERS else self._pieces(unit))

    def owners(self, unit: str, count: int) -> Array | None:
        """For each token, which of `count` labels is its own, or −1; None if the count is wrong."""
        if unit in (TOKENS, REAL_TOKENS):
            return self._token_owners(unit, count)
        if count != self.count(unit):
            return None
        assert self.text is not None and self.spans is not None
        if unit == CHARACTERS:
            return np.where(self.real, self.spans[:, 1] - 1, -1)
        piece_at = np.full(len(self.text) + 1, -1)
        for at, (start, end) in enumerate(self._pieces(unit)):
            piece_at[start:end] = at
        return np.array([piece_at[start:end].max(initial=-1) for start, end in self.spans])

    def _pieces(self, unit: str) -> list[tuple[int, int]]:
        if unit == WORDS and self.words is not None:
            starts = accumulate((len(word) + 1 for word in self.words), initial=0)
            return [(at, at + len(word)) for at, word in zip(starts, self.words, strict=False)]
        return [piece.span() for piece in _PIECES[unit].finditer(self.text or "")]

    def _token_owners(self, unit: str, count: int) -> Array | None:
        """The labels may be for the tokens that are read, or for those of the whole text."""
        counted = np.ones(len(self.real), bool) if unit == TOKENS else self.real
        owners = np.where(counted, np.cumsum(counted) - 1, -1)
        if count == self._kept_count(unit):
            return owners
        if self.cut is None or count < self._kept_count(unit) or count != self.count(unit):
            return None
        real = np.flatnonzero(self.real)
        gap = real[0] if self.cut.at_the_start else real[-1] + 1
        return np.where(
            counted & (np.arange(len(owners)) >= gap), owners + self._dropped_count, owners
        )

    def _kept_count(self, unit: str) -> int:
        return len(self.real) if unit == TOKENS else int(self.real.sum())

    @property
    def _dropped_count(self) -> int:
        return self.cut.whole_count - int(self.real.sum()) if self.cut else 0
