"""The layers in a table: columns of vectors, or numbered columns that hold one unit each."""

import re
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress

import numpy as np

from foldviz.core.errors import InputError
from foldviz.core.quantities.numbers import (
    is_no_number,
    read_numbers,
    why_not_numbers,
    with_decimal_commas,
)
from foldviz.core.values import Array
from foldviz.io.arrays.precision import narrowed
from foldviz.io.classes import MAX_CLASSES, is_id
from foldviz.io.limits import check_size
from foldviz.io.notes import WithNotes, notes_of
from foldviz.io.tables.cells import is_label_list, is_whole
from foldviz.io.tables.grids import INDEX
from foldviz.io.tables.table import Table

_NUMBERED = re.compile(r"(.*?)[-_.:\[ ]*(\d+)\]?")
_FEWEST_ROWS_OF_AN_INDEX = 10  # with fewer rows, a unit could look like an index by chance
_MOST_EDGE_COLUMNS = 10  # allowed over the width limit, as they may be an index and labels


def split_layers(
    table: Table, name: str, reserved: Collection[str] = ()
) -> tuple[WithNotes[Array], WithNotes[Array]]:
    """The layers, and the other columns. Columns that are only numbered make the layer `name`.
    Those `reserved` for a role are no units."""
    layers = WithNotes({key: column for key, column in table.items() if column.ndim == 2})
    rest = WithNotes({key: table[key] for key in table if key not in layers}, notes_of(table))
    groups: dict[str, list[str]] = defaultdict(list)
    for key, column in rest.items():
        match = _NUMBERED.fullmatch(key)
        if match and key not in reserved and not is_label_list(match[1]) and not is_id(match[1]):
            if _holds_numbers(column):
                groups[match[1]].append(key)
    matrices = {
        stem: _matrix(rest, keys) for stem, keys in groups.items() if len(keys) > 1 or not stem
    }
    # Beside real activations, numbered columns of whole numbers are labels, such as q1 and q2.
    fractional = {stem: matrix for stem, matrix in matrices.items() if not is_whole(matrix[:1000])}
    for stem, matrix in (fractional if fractional or layers else matrices).items():
        keys = groups[stem]
        for key in keys:
            del rest[key]
        if not stem:
            matrix, keys = _without_index_and_labels(matrix, keys, rest)
        else:
            rest.notes.append(f"The columns {keys[0]} to {keys[-1]} are the units of {stem!r}.")
        layers.absorb({stem or name: narrowed(matrix)})
    return layers, rest


def _holds_numbers(column: Array) -> bool:
    """Whether most of the first cells are numbers. A column with one bad cell then still counts
    as a unit, so that the cell is refused instead of the unit being dropped."""
    if column.dtype != object:
        return True
    some = [cell for cell in column[:15] if not is_no_number(cell)]
    numbers = [
        cell for cell in some if read_numbers([cell]) or read_numbers([cell.replace(",", "0")])
    ]
    return 2 * len(numbers) >= len(some)


def _matrix(table: Table, keys: list[str]) -> Array:
    check_size(
        f"The layer in columns {keys[0]} to {keys[-1]}", 1, max(1, len(keys) - _MOST_EDGE_COLUMNS)
    )
    cells = np.stack([table[key] for key in keys], axis=1)
    with suppress(ValueError):
        return np.ascontiguousarray(cells).astype(np.float64)
    if (plain := with_decimal_commas(cells)) is not None:
        return plain
    spelt = {cell for cell in cells.flat if isinstance(cell, str) and not is_no_number(cell)}
    numbers = read_numbers(spelt)
    if numbers is None:
        raise InputError(f"A unit in columns {keys[0]} to {keys[-1]} {why_not_numbers(spelt)}.")
    read = [numbers.get(cell, np.nan) if isinstance(cell, str) else cell for cell in cells.flat]
    return np.reshape(read, cells.shape)


def _without_index_and_labels(
    matrix: Array, keys: list[str], rest: WithNotes[Array]
) -> tuple[Array, list[str]]:
    """With no names to go by, a column at either edge may be an index or a label. These move to
    `rest`, since as a unit either would give the labels away."""
    while matrix.shape[1] > 1:
        for edge, others in ((0, np.s_[1:]), (-1, np.s_[:-1])):
            column = matrix[:, edge]
            inner = matrix[:1000, others]
            kind = _kind_of_edge(column, inner, edge == 0)
            if kind is not None:
                rest.absorb({kind: column})
                rest.notes.append(f"Column {keys[edge]} is taken as the rows' {kind}, not a unit.")
                matrix = matrix[:, others]
                keys = keys[others]
                break
        else:
            break
    return matrix, keys


def _kind_of_edge(column: Array, others: Array, is_first: bool) -> str | None:
    if len(column) < _FEWEST_ROWS_OF_AN_INDEX or not is_whole(column):
        return None
    distinct = np.unique(column)
    beside_fractions = not is_whole(others)
    # A filtered frame keeps gaps in its index, and joined frames repeat theirs.
    if is_first and len(distinct) > MAX_CLASSES and beside_fractions:
        return INDEX
    if len(distinct) == len(column) and distinct[0] in (0, 1):
        return INDEX if distinct[-1] - distinct[0] == len(column) - 1 else None
    return "label" if beside_fractions and 2 <= len(distinct) <= MAX_CLASSES else None
