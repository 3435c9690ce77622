"""Times of day, and lengths of time."""

import re
from abc import abstractmethod
from collections import Counter
from datetime import datetime, timedelta
from typing import Self

from foldviz.core.quantities.time_spans import (
    ISO_SPAN,
    SECONDS_IN,
    TIME_SPAN,
    longest_whole_unit,
    named_parts,
    read_seconds,
)
from foldviz.core.quantities.unit import Unit
from foldviz.core.values import value

_NAMED_HOURS = {"midnight": 0.0, "noon": 12.0, "midday": 12.0, "24:00": 24.0, "24:00:00": 24.0}
_MIDNIGHT = datetime(2000, 1, 1)  # any day will do: the parser needs one to put a time on
_HALF = re.compile(r"(?<=\d)\s?[ap]\.?m\.?$", re.IGNORECASE)
_ONE_LETTER = re.compile(r"[-+−]?[\d.]+\s?([a-z])", re.IGNORECASE)


class TimeUnit(Unit):
    """A unit that counts one of the lengths in `SECONDS_IN`."""

    @property
    @abstractmethod
    def length(self) -> str:
        """Its name there."""

    @property
    def counts(self) -> str:
        return f"{self.length}s"

    @property
    def seconds(self) -> float:
        return SECONDS_IN[self.length]

    def spelt_step(self, step: float) -> str:
        return f"{step:+z.4g} {self.length if abs(step) == 1 else self.counts}"


@value("clock")
class Clock(TimeUnit):
    """`am` is how the morning is marked, as in "am" or " AM"; it is empty on a 24-hour clock."""

    pattern = re.compile(
        r"([01]?\d|2[0-4]):\d\d(:\d\d(\.\d+)?)?|\d\d?([:.]\d\d){0,2}\s?[ap]\.?m\.?"
        r"|midnight|noon|midday",
        re.IGNORECASE,
    )
    am: str = ""
    shows_minutes: bool = True

    @classmethod
    def of(cls, cells: Counter[str]) -> Self:
        marks = sorted({match[0] for cell in cells if (match := _HALF.search(cell))})
        am = marks[0].replace("p", "a").replace("P", "A") if marks else ""
        return cls(am, not am or all(":" in cell for cell in cells if cell[0].isdigit()))

    @property
    def kind(self) -> str:
        return "times of day"

    @property
    def length(self) -> str:
        return "hour"

    @property
    def period(self) -> float:
        return 24.0

    def read(self, text: str) -> float | None:
        from dateutil.parser import parse

        text = text.strip().lower()
        if text in _NAMED_HOURS or not self.pattern.fullmatch(text):
            return _NAMED_HOURS.get(text)
        if _HALF.search(text):
            text = re.sub(r"(?<=\d)\.(?=\d)", ":", text)  # as in 3.30pm
        try:
            return (parse(text, default=_MIDNIGHT) - _MIDNIGHT) / timedelta(hours=1)
        except ValueError:
            return None

    def spelt(self, number: float) -> str:
        moment = _MIDNIGHT + timedelta(seconds=round(number % 24 * 3600))
        past = f":{moment:%M:%S}".removesuffix(":00")
        if not self.am:
            return f"{moment:%H}{past}"
        if past == ":00" and not self.shows_minutes:
            past = ""
        half = self.am if moment.hour < 12 else self.am.replace("a", "p").replace("A", "P")
        return f"{(moment.hour - 1) % 12 + 1}{past}{half}"


@value("duration")
class Duration(TimeUnit):
    """It counts the shortest `unit` that the column names. With colons alone, that is hours."""

    pattern = re.compile(rf"(?i:{TIME_SPAN.pattern})|{ISO_SPAN.pattern}")
    unit: str = "hour"

    @classmethod
    def of(cls, cells: Counter[str]) -> Self | None:
        letters = {match and match[1] for match in map(_ONE_LETTER.fullmatch, cells)}
        if len(letters) == 1 and letters <= {"s", "m", "M", "d", "D", "W"}:
            return None  # 1990s, 5m, 3D and 60W are as likely something else
        names = {name for cell in cells for _, name in named_parts(cell)}
        if names and any(":" in cell for cell in cells):  # as Python and pandas write them
            names.add(longest_whole_unit([read_seconds(cell) or 0 for cell in cells]))
        return cls(min(names, key=SECONDS_IN.__getitem__, default="hour"))

    @property
    def kind(self) -> str:
        return "lengths of time"

    @property
    def length(self) -> str:
        return self.unit

    def read(self, text: str) -> float | None:
        seconds = read_seconds(text)
        # Rounded, so that "1 year" and "12 months" are one value.
        return None if seconds is None else float(f"{seconds / self.seconds:.12g}")

    def spelt(self, number: float) -> str:
        return f"{number:z.6g} {self.unit if abs(number) == 1 else self.counts}"
