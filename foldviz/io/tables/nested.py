"""Named arrays from tensors, lists, tuples and dicts within each other."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from foldviz.core.values import Array
from foldviz.io.arrays.stored import as_array
from foldviz.io.limits import check_size
from foldviz.io.notes import WithNotes, left_out
from foldviz.io.tables.records import columns_of

_SEQUENCES = (list, tuple)
_LONGEST_TUPLE = 8  # a longer list has one item a row, or one a layer


def flattened(content: Any, name: str) -> WithNotes[Array]:
    """Nested names are joined by dots. `name` is for content that has none of its own."""
    if _holds_examples(content):
        content = tuple(map(list, zip(*content, strict=True)))
    if isinstance(content, _SEQUENCES) and _holds_parts(content):
        content = _named_parts(content)
    is_named = isinstance(content, Mapping) or _holds_records(content)
    arrays: WithNotes[Array] = WithNotes()
    others = []
    for key, leaf in _leaves(content, "" if is_named else name):
        if leaf is None:
            others.append(key)
        else:
            arrays.absorb({key: leaf})
    arrays.notes += left_out(others, "not an array with one value or vector for each row")
    return arrays


def _axes(item: Any) -> int:
    if isinstance(item, _SEQUENCES):
        return 1 + (_axes(item[0]) if item else 0)
    return len(getattr(item, "shape", ()))


def _length(item: Any) -> int:
    return item.shape[0] if hasattr(item, "shape") else len(item)


def _holds_examples(items: Any) -> bool:
    """Whether the items are (vector, label) pairs, one a row, as a torch dataset lists them."""
    return (
        isinstance(items, _SEQUENCES)
        and len(items) > _LONGEST_TUPLE
        and all(isinstance(item, tuple) and list(map(_axes, item)) == [1, 0] for item in items)
    )


def _holds_records(items: Any) -> bool:
    return (
        isinstance(items, _SEQUENCES)
        and len(items) > _LONGEST_TUPLE
        and all(isinstance(item, Mapping) for item in items)
    )


def _holds_parts(items: Any) -> bool:
    """Whether the items are whole layers or columns, and not one row each."""
    if _holds_records(items):
        return False
    is_a_row = (
        not isinstance(item, Mapping) and (_axes(item) < 2 or _length(item) == 1) for item in items
    )
    return not all(is_a_row)


def _named_parts(items: Any) -> dict[str, Any]:
    """Names for (X, y), or for a list of layers."""
    kinds = ["layer" if _axes(item) > 1 or isinstance(item, Mapping) else "label" for item in items]
    if len(items) == 2 and _axes(items[1]) == 2 and hasattr(items[1], "shape"):
        if not _is_binary(items[0]) and _is_binary(items[1]):
            return {"layer": items[0], "labels": items[1]}
    parts = {}
    for at, (kind, item) in enumerate(zip(kinds, items, strict=True)):
        number = kinds[:at].count(kind)
        name = f"{kind}{number}" if kinds.count(kind) > 1 else kind
        parts[name] = item
    return parts


def _is_binary(item: Any) -> bool:
    return hasattr(item, "shape") and bool(np.isin(as_array(item[:1000]), (0, 1)).all())


def _leaves(item: Any, name: str) -> Iterator[tuple[str, Array | None]]:
    if _holds_records(item):
        item = columns_of(list(item))
    elif isinstance(item, _SEQUENCES) and _holds_parts(item):
        item = dict(enumerate(item))
    if isinstance(item, Mapping):
        for key, part in item.items():
            yield from _leaves(part, f"{name}.{key}" if name else str(key))
    elif isinstance(item, _SEQUENCES):
        yield name, _stacked(name, item)
    elif hasattr(item, "shape") or hasattr(item, "__array__"):
        if _axes(item) == 2:  # before a sparse or narrow one grows on conversion
            check_size(f"The array {name!r}", *(max(1, size) for size in item.shape))
        yield name, as_array(item)
    else:
        yield name, None


def _stacked(name: str, items: Any) -> Array | None:
    """One array from one item a row, unless their shapes differ."""
    check_size(f"The list {name!r}", len(items) or 1)
    rows = [as_array(item) if hasattr(item, "shape") else item for item in items]
    if any(isinstance(row, str) for row in rows):
        return np.array([None if row is None else str(row) for row in rows], dtype=object)
    try:
        array = np.array([np.nan if row is None else row for row in rows])
    except ValueError:
        lengths = [len(row) for row in rows if np.ndim(row) == 1]
        are_batches = len(lengths) == len(rows) and set(lengths[:-1]) == {max(lengths)}
        return np.concatenate(rows) if are_batches else None
    return array if len(array) and array.dtype != object else None
