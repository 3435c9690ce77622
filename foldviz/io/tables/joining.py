"""One table from the tables of a split's parts."""

from collections.abc import Sequence

import numpy as np

from foldviz.core.errors import InputError
from foldviz.core.values import Array
from foldviz.io.notes import WithNotes

_UNLABELLED = (-1, "-1")


def joined(parts: Sequence[tuple[str, str, WithNotes[Array]]]) -> WithNotes[Array]:
    """`parts` holds (part of the split, source's name, table). The parts become a `split`
    column."""
    _, first_source, first = parts[0]
    if len(parts) == 1:
        return first
    tables = [table for _, _, table in parts]
    distinct_notes = dict.fromkeys(note for table in tables for note in table.notes)
    whole: WithNotes[Array] = WithNotes(notes=distinct_notes)
    for _, source, table in parts:
        if odd := set(table) ^ set(first):
            raise InputError(
                f"{source} and {first_source} have different columns: {', '.join(sorted(odd))}."
            )
    for name in first:
        columns = [table[name] for table in tables]
        if len({column.shape[1:] for column in columns}) > 1:
            raise InputError(f"The vectors in {name!r} differ in width from one file to another.")
        if hidden := _withheld(columns):
            columns = [
                np.full(len(column), "", object) if at in hidden else column
                for at, column in enumerate(columns)
            ]
            whole.notes.append(f"{name} is -1 throughout {parts[hidden[0]][1]}: that is no label.")
        if len({column.dtype == object for column in columns}) > 1:
            columns = [_spelt(column) for column in columns]
        whole[name] = np.concatenate(columns)
    if len({part for part, _, _ in parts}) > 1:
        counts = [len(next(iter(table.values()))) for table in tables]
        split = np.repeat(np.array([part for part, _, _ in parts], dtype=object), counts)
        if "split" in whole and not np.array_equal(whole["split"], split):
            whole["split (own)"] = whole["split"]
            whole.notes.append("The files set the split. Their column of it is 'split (own)'.")
        whole["split"] = split
    return whole


def _withheld(columns: list[Array]) -> list[int]:
    """The parts whose labels are all -1, which no other part uses: a benchmark's test set."""
    if columns[0].ndim > 1 or not any(column[0] in _UNLABELLED for column in columns):
        return []
    levels = [set(column.tolist()) for column in columns]
    hidden = [at for at, labels in enumerate(levels) if labels <= set(_UNLABELLED)]
    others = set().union(*(labels for at, labels in enumerate(levels) if at not in hidden))
    return hidden if len(others) > 1 and not others & set(_UNLABELLED) else []


def _spelt(column: Array) -> Array:
    if column.dtype == object:
        return column
    return np.array(["" if np.isnan(number) else f"{number:.17g}" for number in column], object)
