"""What every way of writing a quantity can do."""

import math
import re
from abc import ABC, abstractmethod
from collections import Counter
from typing import ClassVar, Self

from foldviz.core.quantities.numbers import read_number
from foldviz.core.quantities.time_spans import SECONDS_IN, read_seconds

_BARE_M = re.compile(r"[-+−]?[\d.]+\s?m", re.IGNORECASE)


class Ambiguous(Exception):
    """A column can be read in two ways. The message follows the column's name."""


class Unit(ABC):
    """Turns a written value into a number, and back.

    A cell that may be of this kind matches `pattern`.
    """

    pattern: ClassVar[re.Pattern[str]]
    takes_bare_numbers: ClassVar[bool] = True  # as a value to steer to

    @classmethod
    def of(cls, cells: Counter[str]) -> Self | None:
        """The unit in which these cells, which all match `pattern`, are written."""
        return cls()

    @property
    @abstractmethod
    def kind(self) -> str:
        """What the values are, as in "dates"."""

    @property
    def counts(self) -> str:
        """What its numbers count, as in "hours", unless that goes without saying."""
        return ""

    @property
    def description(self) -> str:
        return f"{self.kind}, in {self.counts}" if self.counts else self.kind

    @property
    def seconds(self) -> float | None:
        """The length of one, if it measures time."""
        return None

    @property
    def period(self) -> float | None:
        """After how much the values come round again, if the user says that they do."""
        return None

    @abstractmethod
    def read(self, text: str) -> float | None:
        """None if the text is not a value in this unit."""

    @abstractmethod
    def spelt(self, number: float) -> str:
        """As the user would write it."""

    def read_step(self, text: str) -> float | None:
        """A difference between two values: a bare number, or a length of time if that applies."""
        if not self.seconds or (length := read_seconds(text)) is None:
            return self.read_bare(text)
        may_mean_months = self.seconds >= SECONDS_IN["day"] and _BARE_M.fullmatch(text.strip())
        return None if may_mean_months else length / self.seconds

    def read_bare(self, text: str) -> float | None:
        """A number with no sign of the unit."""
        return read_number(text)

    def spelt_step(self, step: float) -> str:
        return f"{step:+z.4g}"


def commonest[T](counts: Counter[T]) -> T:
    """Ties are settled by spelling, so that the order of the rows has no say."""
    return min(counts, key=lambda item: (-counts[item], str(item)))


def rounded(number: float, span: float) -> float:
    """With no more digits than matter on a scale as long as `span`."""
    return round(number, 1 - math.floor(math.log10(span))) if span > 0 else number
