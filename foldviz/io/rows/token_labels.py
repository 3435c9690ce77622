"""Labels for tokens, from labels for each text, token, word or character, or for spans."""

import ast
import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from foldviz.core.errors import InputError, reading
from foldviz.core.values import Array
from foldviz.io.classes import IGNORED_LABEL, MAX_CLASSES
from foldviz.io.notes import WithNotes, notes_of
from foldviz.io.rows.spans import span_labels
from foldviz.io.rows.tokenised import (
    CHARACTERS,
    REAL_TOKENS,
    TOKENS,
    WORDS,
    WORDS_AND_PUNCTUATION,
    Tokenised,
)
from foldviz.io.tables.cells import as_texts, keeping_lists, typed_columns
from foldviz.io.tables.grids import CountError

_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")
_MOST_LIKE_TAGS = 0.8  # of the rows; the rest are then refused by name


def token_columns(labels: Mapping[str, Any], inputs: Sequence[Tokenised]) -> WithNotes[Array]:
    """Each label for every token of every input, in order. A label is a column with a cell for
    each input, or a function of an input's text, if it has one, and its tokens."""
    table: WithNotes[Array] = WithNotes(notes=notes_of(labels))
    counts = [len(tokens.real) for tokens in inputs]
    for name, column in labels.items():
        if callable(column):
            column = [_call_on(column, tokens) for tokens in inputs]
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
        if is_spans:
            values = span_labels(name, lists, inputs)
            unit = "spans"
        else:
            values, unit = _by_unit(name, lists, inputs)
        table[name] = _as_column(values)
        if unit != TOKENS:
            table.notes.append(f"{name} is read as one label for each of a text's {unit}.")
    return table


def _call_on(labeller: Callable[..., Any], tokens: Tokenised) -> Any:
    names = list(tokens.names)
    return labeller(names) if tokens.text is None else labeller(tokens.text, names)


def as_list(cell: Any) -> list[Any] | None:
    """The list in a cell, as JSON, Python or NumPy writes one; None if it holds no list."""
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


def as_words(cell: str) -> list[str] | None:
    """A list of words. "[CLS] a sentence [SEP]" is none: its words have no quotes."""
    items = as_list(cell)
    is_quoted = items is not None and not _QUOTED.sub("", cell).strip("[], \n")
    return items if is_quoted else None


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
    return tags if _are_tags([(cells[at].split(), inputs[at]) for at in filled]) else None


def _are_tags(rows: list[tuple[list[str], Tokenised]]) -> bool:
    """Whether cells such as "O B-PER O" hold one tag a word, and not a class name of several
    words or a second text. Tags are about as many as the words. Unless the counts match exactly,
    they must also be of far fewer kinds than words would be."""
    if rows[0][1].text is None or np.mean([len(tags) > 1 for tags, _ in rows]) <= 0.5:
        return False
    if all(len(tags) == text.count(WORDS) for tags, text in rows):
        return True

    def is_about_as_many(tags: list[str], text: Tokenised) -> bool:
        most = max(text.count(WORDS_AND_PUNCTUATION), len(text.real))
        return text.count(WORDS) <= len(tags) <= most

    every = [tag for tags, _ in rows for tag in tags]
    are_few_kinds = len(set(every)) <= max(2 * MAX_CLASSES, 2 * len(every) ** 0.5)
    if not are_few_kinds:
        return False
    return bool(np.mean([is_about_as_many(*row) for row in rows]) > _MOST_LIKE_TAGS)


def _by_unit(name: str, lists: list[Any], inputs: Sequence[Tokenised]) -> tuple[list[Any], str]:
    """A label for each token, and what the lists count: tokens, words or characters. One unit
    must fit every row, so that a chance match of lengths decides nothing."""
    units = [TOKENS, REAL_TOKENS]
    if inputs[0].text is not None:
        units += [WORDS, CHARACTERS, WORDS_AND_PUNCTUATION]
    if inputs[0].words is not None:
        units.insert(0, units.pop(units.index(WORDS)))
    labelled = [at for at, items in enumerate(lists) if items is not None]
    labelled.sort(key=lambda at: inputs[at].cut is not None)  # the quick checks first

    def misfits(unit: str) -> Iterator[int]:
        return (at for at in labelled if inputs[at].owners(unit, len(lists[at])) is None)

    for unit in units:
        if next(misfits(unit), None) is None:
            by_input = map(partial(_own_labels, unit), lists, inputs, strict=True)
            return list(chain.from_iterable(by_input)), unit
    fewest = min((list(misfits(unit)) for unit in units), key=len)
    at = min(fewest)
    has = ", ".join(f"{inputs[at].count(unit)} {unit}" for unit in units)
    raise InputError(
        f"The labels {name!r} do not line up in row {at} (counting from 0): it has "
        f"{len(lists[at])} of them, for {has}. Every row must follow the same one of these."
    )


def _own_labels(unit: str, items: list[Any] | None, tokens: Tokenised) -> list[Any]:
    owners = tokens.owners(unit, len(items)) if items else None
    if not items or owners is None:
        return [None] * len(tokens.real)
    return [items[at] if at >= 0 else None for at in owners.tolist()]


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
