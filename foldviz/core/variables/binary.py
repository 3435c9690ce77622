"""A variable that is present or absent."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from foldviz.core import palette
from foldviz.core.scoring.metrics import AUC
from foldviz.core.values import Array, value
from foldviz.core.variables.colouring import Colouring, by_class
from foldviz.core.variables.variable import Feature

YES = ("1", "true", "yes", "y", "t", "positive", "pos", "present", "on")
NO = ("0", "-1", "false", "no", "n", "f", "negative", "neg", "absent", "off", "none")
_BITS = (("0", "1"), ("false", "true"))


@value("binary")
class Binary(Feature):
    """`values` holds 1 for `present` and 0 for `absent`."""

    kind = "binary"
    metric = AUC
    present: str = "1"
    absent: str = "0"

    @classmethod
    def of_levels(cls, name: str, levels: Sequence[str], codes: Array) -> Binary:
        """The second of the two levels counts as present, unless their words say otherwise."""
        first, second = (level.casefold() for level in levels)
        negates_first = second.startswith(("no ", "not", "non")) and second.endswith(first)
        # "ja" is not listed in YES, since it would then match in a column of language codes.
        negates_first |= first == "ja" and second in ("nee", "nei", "nein", "nej")
        first_means_yes = second not in YES and (first in YES or second in NO)
        at = 0 if negates_first or first_means_yes else 1
        return cls(name, indicator(codes, at), name, levels[at], levels[1 - at])

    def encoding(self, values: Array) -> Array:
        return np.asarray(values, np.float32)[:, None]

    def spelt(self, value: Any) -> str:
        return self.class_names[int(value)]

    def bit_named(self, word: str) -> int | None:
        """From one of the column's own two labels, or from any word for yes or no."""
        labels = [self.absent.casefold(), self.present.casefold()]
        if word in labels:
            return labels.index(word)
        word = word.removesuffix(".0")
        return 1 if word in YES else 0 if word in NO else None

    def colouring(self, rows: Array, limits: tuple[float, float] | None = None) -> Colouring:
        codes = np.nan_to_num(self.values[rows], nan=-1).astype(int)
        return by_class(self.name, codes, self.class_names, palette.categories(2))

    def assumptions(self) -> list[str]:
        said = f"{self.name}: {self.present!r} counts as present."
        return [] if self.present in ("1", "True") else [said]

    @property
    def class_names(self) -> tuple[str, str]:
        if self.present.casefold() in YES and self.name == self.column:
            return f"no {self.name}", self.name
        return self.absent, self.present

    @property
    def aliases(self) -> tuple[str, ...]:
        return (self.present,)

    @property
    def exported_name(self) -> str:
        """Only the user's own values go under a column's own name."""
        is_bit = (self.absent.casefold(), self.present.casefold()) in _BITS
        return self.name if is_bit or self.name != self.column else f"{self.name}={self.present}"


def indicator(codes: Array, level: int) -> Array:
    """Whether each code is `level`; NaN where it is −1."""
    return np.where(codes < 0, np.nan, codes == level).astype(np.float32)
