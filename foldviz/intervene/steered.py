"""What a steer gives."""

from dataclasses import dataclass, field
from typing import Any

from foldviz.core.results import Result
from foldviz.core.values import Array, named_fields
from foldviz.intervene.answers import Likely
from foldviz.intervene.changed_words import changes_between
from foldviz.intervene.single import Patched
from foldviz.intervene.value_axis import IN_THE_TABLE


@dataclass(frozen=True)
class Steered(Result):
    """For each of `rows`: its `own` value and its `target`, and its likeliest answer before
    (`top_before`) and after (`top`). `reach` says whether the targets are values of the table.
    `likeliest` holds probabilities if the outputs `compete`, and otherwise their values."""

    layer: str
    feature: str
    rows: Array
    own: tuple[str, ...]
    target: tuple[str, ...]
    top_before: tuple[str, ...]
    top: tuple[str, ...]
    reach: str
    likeliest: tuple[Likely, ...]
    compete: bool
    patched: Patched = field(repr=False)
    own_is_estimate: bool = False  # the text spells no value, so the nearest on the shape is taken
    continuation: tuple[str, str] | None = None  # unsteered, steered
    found_word: str | None = None  # the word that was steered, if the text did not mark one

    @property
    def changed_words(self) -> tuple[tuple[str, str], ...]:
        """Each run of words that differs between the continuations: unsteered, steered."""
        before, after = self.continuation or ("", "")
        changes = changes_between(before, after)
        return tuple((before[change.before], after[change.after]) for change in changes)

    def to_json(self) -> dict[str, Any]:
        fields = {name: part for name, part in named_fields(self).items() if name != "patched"}
        return fields | {"changed_words": self.changed_words}


def steered_sentence(found: Steered) -> str:
    marked = "" if found.reach == IN_THE_TABLE else f" ({found.reach})"
    own = f"{found.own[0]} (the nearest on its shape)" if found.own_is_estimate else found.own[0]
    if not found.compete:
        most = found.likeliest[0]
        mean = " on average" if len(found.rows) > 1 else ""
        return (
            f"With {found.feature} steered at {found.layer}{marked}, the output {most.name!r} goes "
            f"from {most.before:z.4g} to {most.after:z.4g}{mean}."
        )
    if len(found.rows) == 1:
        return (
            f"With {found.feature} moved from {own} to {found.target[0]}{marked} at "
            f"{found.layer}, the likeliest answer goes from {found.top_before[0]!r} to "
            f"{found.top[0]!r}."
        )
    changed = sum(old != new for old, new in zip(found.top_before, found.top, strict=True))
    return (
        f"With {found.feature} steered at {found.layer}{marked}, the likeliest answer changes in "
        f"{changed:,} of {len(found.rows):,} rows."
    )
