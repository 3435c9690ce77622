"""Labels for tokens, from labels for each text, token, word or character, or for spans."""

import ast
import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from foldviz.data.cells import as_texts, keeping_lists, typed_columns
from foldviz.data.grids import CountError
from foldviz.data.labels import IGNORED_LABEL, MAX_CLASSES
from foldviz.data.noted import Noted, notes_of
from foldviz.errors import InputError, reading
from foldviz.values import Array

_WORD, _NO_SPAN = re.compile(r"\S+"), "none"
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")
_SPAN_LABELS = ("label", "entity", "entity_group", "type", "tag")


@dataclass(frozen=True)
class Tokenised:
    """One input's tokens. Those that are `real` are neither padding nor a start or end mark.
    `spans` (tokens, 2) lie in the `text`, and `is_cut` says that the text went on past them."""

    names: Sequence[Any] | Array
    real: Array
    text: str | None = None
    spans: Array | None = None
    is_cut: bool = False

    @property
    def positions(self) -> Array:
        """Padding on the left is not counted. Texts have none: what is not real there is a mark."""
        first = self.real.argmax() if self.text is None and len(self.real) else 0
        return np.arange(len(self.real), dtype=float) - first

    def owners(self, unit: str) -> tuple[Array, int]:
        """For each token, which of the input's `unit`s it belongs to, or −1; and their number."""
        if unit == "tokens":
            return np.arange(len(self.real)), len(self.real)
        if unit == "tokens without padding or marks":
            return np.where(self.real, np.cumsum(self.real) - 1, -1), int(self.real.sum())
        assert self.text is not None and self.spans is not None
        last = np.where(self.real, self.spans[:, 1] - 1, -1)
        if unit == "characters":
            return last, len(self.text)
        word_at, count = np.full(len(self.text) + 1, -1), 0
        for count, word in enumerate(_WORD.finditer(self.text), 1):
            word_at[word.start() : word.end()] = count - 1
        return np.array([word_at[start:end].max(initial=-1) for start, end in self.spans]), count


def token_columns(labels: Mapping[str, Any], inputs: Sequence[Tokenised]) -> Noted[Array]:
    """Each label for every token of every input, in order. A label is a column with a cell for
    each input, or a function of an input's text, if it has one, and its tokens."""
    table: Noted[Array] = Noted(notes=notes_of(labels))
    counts = [len(one.real) for one in inputs]
    for name, column in labels.items():
        if callable(column):
            given = ((one.text, list(one.names))[one.text is None :] for one in inputs)
            column = [column(*parts) for parts in given]
        with keeping_lists(), reading(f"The labels {name!r}", "a column"):
            (cells,) = typed_columns(name, column).values()
        if len(cells) != len(inputs):
            raise CountError(f"There are {len(inputs)} inputs, but {len(cells)} labels ({name!r}).")
        lists = _lists_in(cells, inputs)
        if lists is None:
            table[name] = cells.repeat(counts)
            continue
        is_spans = any(
            isinstance(item, list | tuple | dict) for items in lists for item in items or ()
        )
        values, unit = (_by_span if is_spans else _by_unit)(name, lists, inputs)
        table[name] = _as_column(values)
        table.notes += [f"{name} is read as one label for each of a text's {unit}."] * (
            unit != "tokens"
        )
    return table


def as_list(cell: Any) -> list[Any] | None:
    """As JSON, Python or NumPy writes one."""
    if not isinstance(cell, str) or not (cell := cell.strip()).startswith("[") or cell[-1] != "]":
        return None
    with suppress(ValueError, RecursionError):
        return json.loads(cell)
    with suppress(ValueError, SyntaxError):  # NumPy puts no commas between its texts
        if not _QUOTED.sub("", cell[1:-1]).strip():
            return [ast.literal_eval(item) for item in _QUOTED.findall(cell)]
    if "," not in cell:
        return [item.strip("'") for item in cell[1:-1].split()]
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return list(ast.literal_eval(cell))
    return [item.strip() for item in cell[1:-1].split(",")]


def _lists_in(cells: Array, inputs: Sequence[Tokenised]) -> list[list[Any] | None] | None:
    """None if there is one label an input. An empty cell gives no labels."""
    if cells.dtype != object or not (filled := np.flatnonzero(cells != "").tolist()):
        return None
    lists = [as_list(cell) for cell in cells]
    if np.mean([lists[at] is not None for at in filled]) > 0.5:
        return [
            [cell] if items is None and cell else items
            for cell, items in zip(cells, lists, strict=True)
        ]
    tags = [cell.split() or None for cell in cells]  # as in "O B-PER O"
    fits = [1 < len(cells[at].split()) == len((inputs[at].text or "").split()) for at in filled]
    kinds = set(chain.from_iterable(filter(None, tags)))
    return tags if np.mean(fits) > 0.8 and len(kinds) <= 2 * MAX_CLASSES else None


def _by_unit(name: str, lists: list[Any], inputs: Sequence[Tokenised]) -> tuple[list[Any], str]:
    """One reading must fit every row, so that a chance match of lengths decides nothing."""
    units = ["tokens", "tokens without padding or marks"] + ["words", "characters"] * (
        inputs[0].text is not None
    )
    misfits = []
    for unit in units:
        owned = [one.owners(unit) for one in inputs]
        wrong = [
            at
            for at, (items, (_, count)) in enumerate(zip(lists, owned, strict=True))
            if items is not None
            and len(items) != count
            and not (inputs[at].is_cut and unit.startswith("tokens") and len(items) > count)
        ]
        if not wrong:
            pairs = zip(lists, owned, strict=True)
            return [
                items[at] if items and at >= 0 else None
                for items, (own, _) in pairs
                for at in own.tolist()
            ], unit
        misfits.append(wrong)
    at = min(misfits, key=len)[0]
    has = ", ".join(f"{inputs[at].owners(unit)[1]} {unit}" for unit in units)
    raise InputError(
        f"The labels {name!r} do not line up in row {at} (counting from 0): it has "
        f"{len(lists[at])} of them, for {has}. Every row must follow the same one of these."
    )


def _by_span(name: str, lists: list[Any], inputs: Sequence[Tokenised]) -> tuple[list[Any], str]:
    """A token takes the label of a span that it overlaps."""
    values: list[Any] = []
    for at, (items, one) in enumerate(zip(lists, inputs, strict=True)):
        where = f"{name!r}, row {at} (counting from 0)"
        if one.text is None or one.spans is None:
            raise InputError(f"{where}, holds a list for each position, where one label is needed.")
        own = np.array(
            [_NO_SPAN if real and items is not None else None for real in one.real], object
        )
        for item in items or ():
            with reading(f"The labels {where},", "spans: [start, end] or [start, end, label]"):
                if isinstance(item, dict):
                    item = (
                        item["start"],
                        item["end"],
                        *(item[key] for key in _SPAN_LABELS if key in item),
                    )
                start, end, label = int(item[0]), int(item[1]), (*item, "yes")[2]
            if not 0 <= start < end <= len(one.text):
                raise InputError(
                    f"In {where}, the span {start} to {end} is not within its "
                    f"{len(one.text)} characters."
                )
            stop = end - len(one.text[start:end]) + len(one.text[start:end].rstrip())
            inside = (one.spans[:, 0] < stop) & (one.spans[:, 1] > start)
            if set(own[inside]) - {_NO_SPAN, label}:
                raise InputError(f"In {where}, spans with different labels share a token.")
            own[inside] = label
        values += own.tolist()
    labels = set(values) - {None, _NO_SPAN}
    if labels == {"yes"} or all(isinstance(label, int | float) for label in labels):
        outside = "no" if labels == {"yes"} else 0 if labels == {1} else None
        values = [outside if value == _NO_SPAN else value for value in values]
    return values, "spans"


def _as_column(values: list[Any]) -> Array:
    if all(value is None or isinstance(value, int | float) for value in set(values)):
        numbers = np.array(values, float)
        # torch's mark for no label, unless it is one of many negative numbers
        return (
            np.where(numbers == IGNORED_LABEL, np.nan, numbers)
            if set(numbers[numbers < 0]) == {IGNORED_LABEL}
            else numbers
        )
    return as_texts(values)
