"""Names that have an order: weekdays, months, or any that the user has listed."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any, Self

from foldviz.core.quantities.times import TimeUnit
from foldviz.core.quantities.unit import Ambiguous, Unit
from foldviz.core.values import value

_ENGLISH = {
    "day": "Monday Tuesday Wednesday Thursday Friday Saturday Sunday",
    "month": "January February March April May June July August September October November "
    "December",
}
_SHORTEST = 3  # letters; with two, language codes such as fr and th would be weekdays


def name_key(cell: str) -> str:
    """The same for spellings that differ only in case, outer spaces or a final full stop."""
    key = unicodedata.normalize("NFKC", cell).strip().casefold()
    return key.removesuffix(".") or key


@value("listed")
class Listed(Unit):
    """The first of `names` counts as 0, the next as 1, and so on."""

    pattern = re.compile(r".*", re.DOTALL)
    takes_bare_numbers = False
    names: tuple[str, ...] = ()

    @property
    def kind(self) -> str:
        return "values in the order given"

    def read(self, text: str) -> float | None:
        return _numbers_by_name(self.names).get(name_key(text))

    def spelt(self, number: float) -> str:
        is_listed = number == round(number) and 0 <= number < len(self.names)
        return self.names[round(number)] if is_listed else f"{number:.6g}"


@value("calendar")
class Calendar(TimeUnit):
    """Weekdays from Monday or months from January, counted from 1. `places` has every spelling."""

    pattern = re.compile(r"\D{1,20}|\d\d?\s?[月월]")
    unit: str
    names: tuple[str, ...]
    places: dict[str, float]

    @classmethod
    def of(cls, cells: Counter[str]) -> Self | None:
        """English names, whole or cut short."""
        calendars = []
        for unit, listed in _ENGLISH.items():
            names = tuple(listed.split())
            calendars.append(cls(unit, names, dict(_english_spellings(names))))
        return _best(calendars, cells)

    @classmethod
    def in_any_language(cls, cells: Counter[str]) -> Self | None:
        """Weekday or month names in any language that Babel knows. This takes a second, and
        short words match by chance, so it is tried only on columns that the user has called
        cyclic."""
        from babel import Locale, localedata

        calendars = []
        for code in sorted(localedata.locale_identifiers()):
            if "_" not in code and code != "root":
                language = Locale(code)
                calendars.append(cls._from_tables("day", language.days))
                calendars.append(cls._from_tables("month", language.months))
        return _best(calendars, cells)

    @classmethod
    def _from_tables(cls, unit: str, tables: Mapping[str, Any]) -> Self:
        """Babel numbers weekdays from 0 and months from 1."""
        lists = [
            [name for _, name in sorted(tables[context][width].items())]
            for context in ("stand-alone", "format")
            for width in ("wide", "abbreviated")
        ]
        numbers: dict[str, float] = {}
        for names in lists:
            numbers |= {name_key(name): float(at) for at, name in enumerate(names, 1)}
        return cls(unit, tuple(lists[0]), numbers)

    @property
    def kind(self) -> str:
        return "weekdays" if self.unit == "day" else "months"

    @property
    def length(self) -> str:
        return self.unit

    @property
    def period(self) -> float:
        return float(len(self.names))

    def read(self, text: str) -> float | None:
        return self.places.get(name_key(text))

    def spelt(self, number: float) -> str:
        if number != round(number):
            return f"{number:.6g}"
        return self.names[(round(number) - 1) % len(self.names)]


@cache
def _numbers_by_name(names: tuple[str, ...]) -> dict[str, float]:
    return {name_key(name): float(at) for at, name in enumerate(names)}


def _english_spellings(names: Sequence[str]) -> Iterator[tuple[str, float]]:
    for number, name in enumerate(map(str.casefold, names), 1):
        for length in range(_SHORTEST, len(name) + 1):
            yield name[:length], float(number)
        if name.endswith("day"):
            yield f"{name}s", float(number)
    if "Wednesday" in names:
        yield "weds", 3.0


def _best[C: Calendar](calendars: list[C], cells: Counter[str]) -> C | None:
    """The calendar that names the most rows, unless another names as many in another order."""
    keys: Counter[str] = Counter()
    for cell, count in cells.items():
        keys[name_key(cell)] += count
    named = [sum(keys[key] for key in calendar.places) for calendar in calendars]
    best = [
        calendar
        for calendar, count in zip(calendars, named, strict=True)
        if count == max(named) > 0
    ]
    readings = {tuple(map(calendar.places.get, keys)) for calendar in best}
    if len(readings) > 1 and 2 * max(named) > cells.total():
        raise Ambiguous(
            "holds calendar names that have one order in one language, and another in another"
        )
    return best[0] if best else None
