"""Dates, with or without a time of day."""

import re
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Self

from foldviz.core.quantities.times import TimeUnit
from foldviz.core.quantities.unit import Ambiguous
from foldviz.core.values import value

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}\.?,? )?"
_TIME = r"(?:(?:T|,? |,? at )\d\d?(?::\d\d|\s?[ap]m)[\w:.+\- ]*)?"
_YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d+)")
_SHORT_YEAR = re.compile(
    rf"\d\d?([-/])\d\d?\1\d\d\b|\d\d?-{_MONTH}-\d\d\b|\d\d(\.\d\d){{2}}\b", re.I
)
_DAY_AND_MONTH = rf"(?:{_DAY}(?: of |[ -]){_MONTH}|{_MONTH}[ -]{_DAY})"
_MONTH_AND_YEAR = re.compile(rf"\d{{4}}[-/]\d\d|\d\d?/\d{{4}}|{_MONTH},?[ -]\d{{4}}", re.I)
_NO_YEAR = re.compile(_DAY_AND_MONTH, re.IGNORECASE)
_DAY_OR_YEAR = re.compile(rf"{_MONTH}[ -]\d\d|\d\d-{_MONTH}", re.I)  # Excel writes Jan-21
_LEAP_YEAR = datetime(2000, 1, 1)  # so that 29 February is a date even without its year
_ADVICE = "Write dates as 2024-03-31"
# In CLDR's notation. A column is shown in the one that spells most of its cells as they are.
_DAY_STYLES = (
    *("yyyy-MM-dd", "yyyy/MM/dd", "d MMMM yyyy", "d MMM yyyy", "MMMM d, yyyy", "MMM d, yyyy"),
    *("d/M/yyyy", "dd/MM/yyyy", "M/d/yyyy", "MM/dd/yyyy", "d.M.yyyy", "dd.MM.yyyy", "dd-MM-yyyy"),
)
_MONTH_STYLES = ("yyyy-MM", "MMMM yyyy", "MMM yyyy", "MM/yyyy")
_YEARLESS_STYLES = ("d MMMM", "d MMM", "MMMM d", "MMM d")
_CELLS_FOR_STYLE = 30  # a sample will do, since each cell is formatted in every style


@value("date")
class Date(TimeUnit):
    """It counts days from `origin`, or months if no cell names a day.

    Counting from the column's first date keeps the numbers small enough for float32.
    """

    pattern = re.compile(
        rf"{_WEEKDAY}(?:\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{{4}}"
        rf"|{_SHORT_YEAR.pattern}|{_DAY_AND_MONTH},?[ -]\d{{4}}){_TIME}"
        rf"|{_MONTH_AND_YEAR.pattern}|{_DAY_AND_MONTH}",
        re.IGNORECASE,
    )
    takes_bare_numbers = False  # 2024 would be taken for a count of days
    origin: str = _LEAP_YEAR.isoformat()
    style: str = _DAY_STYLES[0]
    is_day_first: bool | None = None
    has_times: bool = False
    is_utc: bool = False

    @classmethod
    def of(cls, cells: Counter[str]) -> Self | None:
        short = [cell for cell in cells if _SHORT_YEAR.match(cell)]
        if 2 * len(short) > len(cells):
            raise Ambiguous(f"holds {min(short)!r}, a date whose year has two digits. {_ADVICE}")
        if all(map(_DAY_OR_YEAR.fullmatch, cells)):
            raise Ambiguous(f"holds {min(cells)!r}, whose number may be a day or a year. {_ADVICE}")
        styles = _usual_styles(cells)
        is_day_first = _is_day_first(cells)
        moments = {cell: _parsed(cell, is_day_first) for cell in cells if _styles(cell) is styles}
        known = {cell: moment for cell, moment in moments.items() if moment is not None}
        if not known:
            return None
        zoned = [cell for cell, moment in known.items() if moment.tzinfo]
        if 0 < len(zoned) < len(known):
            raise Ambiguous(f"gives a time zone in {min(zoned)!r}, but not in every row")
        plain = {cell: _without_zone(moment) for cell, moment in known.items()}
        first = _LEAP_YEAR if styles is _YEARLESS_STYLES else min(plain.values())
        origin = datetime(first.year, first.month, first.day)
        has_times = any(moment.time() != origin.time() for moment in plain.values())
        style = _closest_style(styles, plain)
        return cls(origin.isoformat(), style, is_day_first, has_times, bool(zoned))

    @property
    def kind(self) -> str:
        return "dates"

    @property
    def description(self) -> str:
        return f"dates, in {self.counts} since {self.spelt(0)}{' UTC' if self.is_utc else ''}"

    @property
    def length(self) -> str:
        return "month" if self.style in _MONTH_STYLES else "day"

    @property
    def period(self) -> float | None:
        return 366.0 if self.style in _YEARLESS_STYLES else None

    def read(self, text: str) -> float | None:
        text = text.strip()
        if not self.pattern.fullmatch(text) or self.style not in _styles(text):
            return None
        if (moment := _parsed(text, self.is_day_first)) is None:
            return None
        origin = datetime.fromisoformat(self.origin)
        if self.length == "month":
            return 12.0 * (moment.year - origin.year) + moment.month - origin.month
        return (_without_zone(moment) - origin) / timedelta(days=1)

    def spelt(self, number: float) -> str:
        from dateutil.relativedelta import relativedelta

        origin = datetime.fromisoformat(self.origin)
        try:
            if self.length == "month":
                return _formatted(origin + relativedelta(months=round(number)), self.style)
            if not self.has_times:
                return _formatted(origin + timedelta(days=round(number)), self.style)
            moment = origin + timedelta(seconds=round(number * self.seconds))
        except OverflowError, ValueError:  # outside the years 1 to 9999
            return f"{self.spelt(0)} {self.spelt_step(number)}"
        return f"{_formatted(moment, self.style)} {moment:%H:%M:%S}".removesuffix(":00")


def _styles(cell: str) -> tuple[str, ...]:
    if _MONTH_AND_YEAR.fullmatch(cell):
        return _MONTH_STYLES
    return _YEARLESS_STYLES if _NO_YEAR.fullmatch(cell) else _DAY_STYLES


def _usual_styles(cells: Counter[str]) -> tuple[str, ...]:
    counts = Counter(map(_styles, cells))
    return max((_DAY_STYLES, _MONTH_STYLES, _YEARLESS_STYLES), key=counts.__getitem__)


def _is_day_first(cells: Counter[str]) -> bool | None:
    """Whether dates such as 03/04/2024 have the day first, which only a number above 12 can
    settle. None if the column has no such dates, or only a few."""
    dates = [match for cell in cells if (match := _YEAR_LAST.match(cell))]
    day_first = sum(int(date[1]) > 12 >= int(date[2]) for date in dates)
    month_first = sum(int(date[2]) > 12 >= int(date[1]) for date in dates)
    if day_first and month_first:
        raise Ambiguous(f"has the day first in some dates, and the month in others. {_ADVICE}")
    if day_first or month_first or not dates:
        return bool(day_first) if dates else None
    if 2 * len(dates) < len(cells):  # a few among dates of another form are left out
        return None
    example = max(dates, key=lambda date: (date[1] != date[2], date[0]))[0]
    raise Ambiguous(f"holds {example!r}, which may have the day or the month first. {_ADVICE}")


def _parsed(text: str, is_day_first: bool | None) -> datetime | None:
    moment = _as_written(text, is_day_first)
    try:
        return moment.astimezone(UTC) if moment and moment.tzinfo else moment
    except OverflowError:  # the earliest date that there is, which some programs write for none
        return None


def _as_written(text: str, is_day_first: bool | None) -> datetime | None:
    with suppress(ValueError):
        return datetime.fromisoformat(text)  # a hundred times as fast as the general parser
    from dateutil.parser import parse

    year_last = _YEAR_LAST.search(text) if not text[:4].isdecimal() else None
    if _SHORT_YEAR.match(text) or (year_last and is_day_first is None):
        return None
    try:
        day_first = bool(year_last and is_day_first)
        moment = parse(text, default=_LEAP_YEAR, dayfirst=day_first, tzinfos=_offset)
    except ValueError, OverflowError:
        return None
    # The parser swaps day and month to make a date valid, which would hide a typo.
    is_swapped = year_last and moment.day != int(year_last[1 if is_day_first else 2])
    return None if is_swapped else moment


def _offset(name: str | None, seconds: int | None) -> int | None:
    if name and seconds is None:
        raise ValueError(f"{name} is the name of several time zones")
    return seconds


def _without_zone(moment: datetime) -> datetime:
    return moment.replace(tzinfo=None)


def _closest_style(styles: tuple[str, ...], moments: dict[str, datetime]) -> str:
    cells = sorted(moments)[:: 1 + len(moments) // _CELLS_FOR_STYLE]

    def matches(style: str) -> int:
        return sum(cell.startswith(_formatted(moments[cell], style)) for cell in cells)

    return max(styles, key=matches)


def _formatted(moment: datetime, style: str) -> str:
    """In English. strftime would follow the locale, which Qt sets and the command line does not."""
    from babel.dates import format_date

    return format_date(moment, style, locale="en")
