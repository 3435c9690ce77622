"""Named parts of an input, which carry what the user must be told about how they were read."""

from collections.abc import Iterable, Mapping
from typing import Any

_MOST_NAMED = 20  # names in one note; the rest are only counted, so that it stays readable


class WithNotes[T](dict[str, T]):
    """Columns or arrays by name. Their `notes` end up in the study's."""

    def __init__(self, parts: Mapping[str, T] | None = None, notes: Iterable[str] = ()) -> None:
        super().__init__(parts or {})
        self.notes = list(notes)

    def absorb(self, other: Mapping[str, T]) -> None:
        """Take its parts and notes. A name that is taken gets a number, so nothing is replaced."""
        for name, part in other.items():
            free = name
            number = 1
            while free in self:
                number += 1
                free = f"{name} ({number})"
            self[free] = part
        self.notes += notes_of(other)


def notes_of(parts: Any) -> list[str]:
    return parts.notes if isinstance(parts, WithNotes) else []


def named(names: Iterable[str]) -> str:
    listed = list(names)
    more = len(listed) - _MOST_NAMED
    shown = ", ".join(listed[:_MOST_NAMED])
    return f"{shown} and {more:,} more" if more > 0 else shown


def left_out(names: Iterable[str], reason: str) -> list[str]:
    """A note on parts of the input that are not used, unless there are none."""
    listed = named(names)
    return [f"Not used: {listed} ({reason})."] if listed else []
