"""Whether two tables list the same rows in the same order, going by their ids."""

from typing import Any

import numpy as np

from foldviz.core.errors import InputError
from foldviz.core.values import Array
from foldviz.io.classes import classes_of, is_id
from foldviz.io.notes import WithNotes
from foldviz.io.tables.cells import as_texts
from foldviz.io.tables.grids import INDEX
from foldviz.io.tables.table import Table


def lined_up(labels: WithNotes[Array], vectors: Table) -> WithNotes[Array]:
    """The labels in the order of the vectors, whose own columns are `vectors`."""
    for name in labels:
        if name != INDEX and (order := _order(name, labels, vectors)) is not None:
            note = f"The labels are matched to the vectors by {name}, since their orders differ."
            return WithNotes(
                {key: column[order] for key, column in labels.items()}, [*labels.notes, note]
            )
    check_same_order(labels, vectors)
    if INDEX in labels and INDEX not in vectors and _is_shuffled_count(labels[INDEX]):
        labels.notes.append(
            "The labels' index is out of order. They are matched to the vectors by position, so "
            "sort them by it if the vectors were made before the shuffle."
        )
    return labels


def check_same_order(first: Table, second: Table) -> None:
    """Refuse tables whose ids are in different orders. They are not reordered, because an index
    may have been made afresh after a shuffle."""
    for name in first:
        if _order(name, first, second) is not None:
            raise InputError(
                f"Two of the tables have the same {name} in different orders, so their rows do "
                "not line up. Sort each by it."
            )


def frame_index(frame: Any) -> Table:
    """A pandas index as a column, unless it only counts the rows."""
    index: Any = getattr(frame, "index", None)
    is_informative = hasattr(index, "to_numpy") and not np.array_equal(index, np.arange(len(frame)))
    return {INDEX: as_texts(frame.index.tolist())} if is_informative else {}


def _order(name: str, table: Table, reference: Table) -> Array | None:
    """The rows of `table` in the reference's order, if a column of ids shows that they differ."""
    if not is_id(name) or name not in reference or table[name].shape != reference[name].shape:
        return None
    ids = classes_of(as_texts(table[name]))
    wanted = classes_of(as_texts(reference[name]))
    identifies = ids.levels == wanted.levels and len(ids.levels) == len(ids.codes)
    differs = identifies and not np.array_equal(ids.codes, wanted.codes)
    return np.argsort(ids.codes)[wanted.codes] if differs else None


def _is_shuffled_count(index: Array) -> bool:
    classes = classes_of(index)
    counts_rows = classes.numbers is not None and np.array_equal(
        classes.numbers, np.arange(len(index))
    )
    return counts_rows and bool(np.any(np.diff(classes.codes) < 0))
