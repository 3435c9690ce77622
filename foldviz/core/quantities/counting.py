"""Whole numbers with a spelling of their own: 21st, third, 100 BC."""

import re
from collections import Counter
from typing import Self

from foldviz.core.quantities.time_spans import SECONDS_IN
from foldviz.core.quantities.unit import Unit, commonest
from foldviz.core.values import value

_WORDS = [
    "zeroth",
    "first",
    "second",
    "third",
    "fourth",
    "fifth",
    "sixth",
    "seventh",
    "eighth",
    "ninth",
    "tenth",
    "eleventh",
    "twelfth",
    "thirteenth",
    "fourteenth",
    "fifteenth",
    "sixteenth",
    "seventeenth",
    "eighteenth",
    "nineteenth",
    "twentieth",
]
_ENDINGS = {1: "st", 2: "nd", 3: "rd"}


@value("ordinal")
class Ordinal(Unit):
    """`noun` follows the number, as in "5th century"."""

    pattern = re.compile(rf"(?:(\d+)(?:st|nd|rd|th)|({'|'.join(_WORDS)}))( \w+|)", re.IGNORECASE)
    noun: str = ""

    @classmethod
    def of(cls, cells: Counter[str]) -> Self:
        nouns = Counter("".join(cell.lower().partition(" ")[1:]) for cell in cells)
        return cls(commonest(nouns))

    @property
    def kind(self) -> str:
        return "ordinal numbers"

    def read(self, text: str) -> float | None:
        match = self.pattern.fullmatch(text.strip().lower())
        if match is None or match[3] not in ("", self.noun):
            return None
        return float(match[1] or _WORDS.index(match[2]))

    def spelt(self, number: float) -> str:
        if number < 0 or number != round(number):
            return f"{number:.6g}"
        is_teen = 11 <= number % 100 <= 13
        ending = "th" if is_teen else _ENDINGS.get(round(number) % 10, "th")
        return f"{number:.0f}{ending}{self.noun}"


@value("era")
class Era(Unit):
    """Years on both sides of AD 1. There was no year 0, so 1 BC counts as 0, as in astronomy."""

    pattern = re.compile(
        r"(?:A\.?D\.?\s?)?(\d+)\s?(?:(B\.?C\.?(?:E\.?)?)|A\.?D\.?|C\.?E\.?|)", re.IGNORECASE
    )
    is_common_era: bool = False

    @classmethod
    def of(cls, cells: Counter[str]) -> Self | None:
        named = [cell.upper() for cell in cells if not cell.isdecimal()]
        return cls(any("E" in cell for cell in named)) if named else None

    @property
    def kind(self) -> str:
        return "years"

    def read(self, text: str) -> float | None:
        match = self.pattern.fullmatch(text.strip())
        if match is None:
            return None
        return 1 - float(match[1]) if match[2] else float(match[1])

    def spelt(self, number: float) -> str:
        before, after = ("BCE", "CE") if self.is_common_era else ("BC", "AD")
        return f"{1 - number:.6g} {before}" if number < 1 else f"{number:.6g} {after}"

    @property
    def seconds(self) -> float:
        return SECONDS_IN["year"]
