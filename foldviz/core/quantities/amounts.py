"""Numbers with or without a sign of their unit: 12, $12.50, 45%, 15°, 3 kg, 48.9°N."""

import re
from collections import Counter
from typing import Self

from foldviz.core.quantities.numbers import (
    is_number,
    read_number,
    read_numbers,
    two_meanings,
    why_not_numbers,
)
from foldviz.core.quantities.unit import Ambiguous, Unit, commonest
from foldviz.core.values import value

_CURRENCY = r"[A-Z]{0,3}[$¢£¥฿₠-₿]"
_DIGITS = r"(?:\d[\d.,\s'’]*\d|\d\.?|[.,]\d+)(?:[eE][-+]?\d+)?"
_WORD = r"[^\W\d_]{1,12}"
_DEGREES = ("°", "º", "deg", "degree")
_SWAPPED_MARKS = str.maketrans(".,", ",.")


@value("amount")
class Amount(Unit):
    """Only a currency may come before the number: "class3" and "B2" are names.

    `decimals` is how many places every cell shows, if they agree.
    """

    pattern = re.compile(
        rf"(?P<sign>[-+−(]?)(?P<prefix>{_CURRENCY}\s?|(?:USD|EUR|GBP|JPY|CHF|CNY|CAD|AUD|INR)\s?|)"
        rf"(?P<digits>[-+−]?{_DIGITS})"
        rf"(?P<suffix>\s?(?:[%‰]|[°º]\s?[CF]?|{_CURRENCY}|{_WORD}(?:/{_WORD})?)|)\)?"
    )
    prefix: str = ""
    suffix: str = ""
    decimal_mark: str = "."
    has_thousands: bool = False
    decimals: int | None = None

    @classmethod
    def of(cls, cells: Counter[str]) -> Self:
        affixes: Counter[tuple[str, str]] = Counter()
        matches = [match for cell in cells if (match := cls.pattern.fullmatch(cell))]
        for match in matches:
            affixes[match["prefix"], match["suffix"]] += cells[match.string]
        prefix, suffix = commonest(affixes)
        digits = [match["digits"] for match in matches if _sign(match) == _key(prefix + suffix)]
        mark = _decimal_mark(digits, prefix, suffix)
        if not prefix + suffix:
            return cls(decimal_mark=mark)
        decimal_counts = {len(text.partition(mark)[2]) for text in digits}
        decimals = decimal_counts.pop() if len(decimal_counts) == 1 else None
        has_thousands = any(mark.translate(_SWAPPED_MARKS) in text for text in digits)
        return cls(prefix, suffix, mark, has_thousands, decimals)

    @property
    def kind(self) -> str:
        return "numbers"

    @property
    def counts(self) -> str:
        return (self.prefix + self.suffix).strip()

    @property
    def period(self) -> float | None:
        return 360.0 if _key(self.suffix) in _DEGREES else None

    def read(self, text: str) -> float | None:
        match = self.pattern.fullmatch(text.strip())
        if match is None or (match["sign"] == "(") != match[0].endswith(")"):
            return None
        number = read_number(match["digits"], self.decimal_mark)
        # A bare 0.45 among percentages could mean two things, but a bare 0 could not.
        is_bare_zero = number == 0 and not _sign(match)
        if number is None or (_sign(match) != _key(self.counts) and not is_bare_zero):
            return None
        if match["sign"] == "(" and not self.prefix:  # only accounts write a loss as ($5)
            return None
        return number if match["sign"] in ("", "+") else -number

    def spelt(self, number: float) -> str:
        if not self.counts:
            return f"{number:.6g}"
        size = float(f"{abs(number):.8g}")
        thousands = "," if self.has_thousands else ""
        keeps_places = self.decimals and round(size, self.decimals) == size
        digits = format(
            size, f"{thousands}.{self.decimals}f" if keeps_places else f"{thousands}.15g"
        )
        if self.decimal_mark == ",":
            digits = digits.translate(_SWAPPED_MARKS)
        return f"{'-' if number < 0 else ''}{self.prefix}{digits}{self.suffix}"

    def read_step(self, text: str) -> float | None:
        step = self.read(text)
        return self.read_bare(text) if step is None else step

    def read_bare(self, text: str) -> float | None:
        """With a decimal point, whatever the column has; or else as the column writes it."""
        return read_number(text, "." if is_number(text) else self.decimal_mark)

    def spelt_step(self, step: float) -> str:
        if not self.counts:
            return super().spelt_step(step)
        return f"{'' if step < 0 else '+'}{self.spelt(float(f'{step:.4g}'))}"


PLAIN = Amount()


@value("coordinate")
class Coordinate(Unit):
    """A latitude or a longitude. `sides` are the letters of its positive and its negative side."""

    pattern = re.compile(r"(\d+(?:\.\d+)?)\s?[°º]\s?([NSEW]?)")
    sides: str = "NS"

    @classmethod
    def of(cls, cells: Counter[str]) -> Self | None:
        letters = {cell[-1] for cell in cells}
        sides = [pair for pair in ("NS", "EW") if letters & set(pair)]
        return cls(sides[0]) if len(sides) == 1 else None

    @property
    def kind(self) -> str:
        return "latitudes" if self.sides == "NS" else "longitudes"

    @property
    def counts(self) -> str:
        return f"°{self.sides[0]}"

    @property
    def period(self) -> float:
        return 360.0

    def read(self, text: str) -> float | None:
        match = self.pattern.fullmatch(text.strip().upper())
        if match is None or match[2] not in self.sides:
            return None
        return -float(match[1]) if match[2] == self.sides[1] else float(match[1])

    def spelt(self, number: float) -> str:
        return f"{abs(number):.6g}°{self.sides[int(number < 0)]}"

    def read_step(self, text: str) -> float | None:
        return Amount(suffix="°").read_step(text)


def _sign(match: re.Match[str]) -> str:
    return _key(match["prefix"] + match["suffix"])


def _key(affix: str) -> str:
    """The same for "1 star" and "2 Stars". The case of a symbol matters, as in mW and MW."""
    sign = "".join(affix.split()).replace("º", "°")
    return sign.casefold().removesuffix("s") if len(sign) > 3 else sign


def _decimal_mark(digits: list[str], prefix: str, suffix: str) -> str:
    """The one that more of the cells can be read with."""
    with_point = [text for text in digits if read_number(text, ".") is not None]
    with_comma = [text for text in digits if read_number(text, ",") is not None]
    if len(with_comma) > len(with_point):
        return ","
    is_price = bool(prefix or re.search(_CURRENCY, suffix))
    marked = [text for text in digits if read_number(text, ".") != read_number(text, ",")]
    if is_price and marked and len(with_comma) == len(with_point):
        # Money seldom has three decimals, though fuel does: $1,200 is clear, and so is a column
        # of nothing but $3.459. 1.200 € is not.
        has_points = ["." in text for text in digits]
        if prefix and (all(has_points) or not any(has_points)):
            return "."
        raise Ambiguous(two_meanings(marked[0]))
    if read_numbers(with_point) is None:
        raise Ambiguous(why_not_numbers(with_point))
    return "."
