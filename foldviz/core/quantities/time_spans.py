"""Lengths of time as people and programs write them: 2 days, 1h 30m, 1:30:00 or PT90M."""

import re
from collections.abc import Collection

_DAY = 86400.0  # seconds; a length of time ignores changes of the clocks
_YEAR = 365.2425 * _DAY  # the calendar's average, so that twelve months make one year
SECONDS_IN = {
    "nanosecond": 1e-9,
    "microsecond": 1e-6,
    "millisecond": 1e-3,
    "second": 1.0,
    "minute": 60.0,
    "hour": 3600.0,
    "day": _DAY,
    "week": 7 * _DAY,
    "month": _YEAR / 12,
    "year": _YEAR,
}
_SHORT_NAMES = {
    "nanosecond": "ns",
    "microsecond": "us µs",
    "millisecond": "ms",
    "second": "s sec secs",
    "minute": "m min mins",
    "hour": "h hr hrs",
    "day": "d",
    "week": "w wk wks",
    "month": "mo mos",
    "year": "y yr yrs",
}
_CLOCK_FIELDS = ("hour", "minute", "second")
_NAMES = {
    word: name
    for name, short in _SHORT_NAMES.items()
    for word in (name, f"{name}s", *short.split())
}
_WORDS = "|".join(sorted(_NAMES, key=len, reverse=True))
_PART = re.compile(rf"(\d+(?:\.\d+)?)\s*({_WORDS})(?![a-z])\.?,?\s*(?:and\s+)?", re.IGNORECASE)
TIME_SPAN = re.compile(
    rf"(?=.*\d)(?P<sign>[-+−]?)(?P<parts>(?:{_PART.pattern})*)"
    r"(?:\+?(?P<hours>\d+):(?P<minutes>[0-5]\d)(?::(?P<seconds>[0-5]\d(?:\.\d+)?))?)?",
    re.IGNORECASE,
)
ISO_SPAN = re.compile(r"P(?=.*\d)((?:[\d.]+[YMWD])*)(?:T((?:[\d.]+[HMS])+))?")


def named_parts(text: str) -> list[tuple[float, str]]:
    """Each amount in a span, with the full name of its unit."""
    return [(float(amount), _NAMES[word.lower()]) for amount, word in _PART.findall(_plain(text))]


def read_seconds(text: str) -> float | None:
    span = TIME_SPAN.fullmatch(_plain(text))
    if span is None:
        return None
    named = sum(amount * SECONDS_IN[name] for amount, name in named_parts(text))
    clock = sum(float(span[f"{name}s"] or 0) * SECONDS_IN[name] for name in _CLOCK_FIELDS)
    if span["sign"] in ("", "+"):
        return named + clock
    # Python and pandas write minus one hour as "-1 day, 23:00:00".
    return clock - named if span["parts"] else -clock


def longest_whole_unit(seconds: Collection[float]) -> str:
    """The longest of a day, an hour and a minute that goes into each; or else a second."""
    for name in ("day", "hour", "minute"):
        if not any(length % SECONDS_IN[name] for length in seconds):
            return name
    return "second"


def _plain(text: str) -> str:
    """In ISO 8601, M means months before the T and minutes after it."""
    iso = ISO_SPAN.fullmatch(text.strip())
    return iso[1].replace("M", "mo") + (iso[2] or "") if iso else text.strip()
