"""From a column's cells, of any type, to text, numbers or vectors."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import datetime, timedelta
from typing import Any

import numpy as np

from foldviz.core.errors import InputError
from foldviz.core.values import Array
from foldviz.io.arrays.precision import narrowed
from foldviz.io.arrays.stored import as_array
from foldviz.io.classes import IGNORED_LABEL, LARGEST_EXACT
from foldviz.io.files import decoded
from foldviz.io.limits import check_size
from foldviz.io.notes import WithNotes, left_out
from foldviz.io.tables.records import columns_of
from foldviz.io.tables.stored_times import written_times

_LABEL_LIST = re.compile(r"(.*\.)?(labels?|y|targets?)", re.IGNORECASE)
_PER_TOKEN = re.compile(r"(.*[._])?(ids|mask|tokens|tags|offsets|offset_mapping)", re.IGNORECASE)
_VECTOR = re.compile(r"\s*\[[-+\d.eE,\s]*\d[-+\d.eE,\s…]*\]\s*")
_TIME_TYPES = (datetime, timedelta, np.datetime64, np.timedelta64)
_MOST_LISTED_CLASSES = 100  # each becomes a feature; more are likelier the words of texts
PER_TOKEN = "a value for each token, where foldviz needs one for each row"

# From a column's first filled cell and all of them to paths, or to None if they are no images.
type ImageUnpacker = Callable[[Any, Any], list[str] | None]
_image_unpacker: ContextVar[ImageUnpacker | None] = ContextVar("image unpacker", default=None)
_keeps_lists = ContextVar("keeps lists", default=False)


@contextmanager
def keeping_lists() -> Iterator[None]:
    """Within this, a list in a cell becomes its JSON, and not vectors or several columns."""
    token = _keeps_lists.set(True)
    try:
        yield
    finally:
        _keeps_lists.reset(token)


@contextmanager
def unpacking_images(unpack: ImageUnpacker) -> Iterator[None]:
    """Within this, a column that holds images becomes their paths."""
    token = _image_unpacker.set(unpack)
    try:
        yield
    finally:
        _image_unpacker.reset(token)


def is_keeping_lists() -> bool:
    return _keeps_lists.get()


def is_label_list(name: str) -> bool:
    return bool(_LABEL_LIST.fullmatch(name))


def is_named_per_token(name: str) -> bool:
    return bool(_PER_TOKEN.fullmatch(name))


def is_whole(numbers: Array) -> bool:
    return numbers.dtype.kind in "biu" or not np.any(
        numbers != np.round(numbers), where=numbers == numbers
    )


def typed_columns(name: str, cells: Any, label_names: list[str] | None = None) -> WithNotes[Array]:
    """One column; several for a list or mapping of labels in each row; or none, with a note."""
    if hasattr(cells, "detach"):
        cells = as_array(cells)
        cells = cells.astype(np.float64) if cells.dtype == bool else cells
    elif isinstance(cells, np.ma.MaskedArray):
        cells = cells.tolist()
    elif hasattr(cells, "isna") and not (
        isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "iuf"
    ):
        pairs = zip(cells.astype(object), cells.isna(), strict=True)
        cells = [None if is_missing else cell for cell, is_missing in pairs]
    elif hasattr(cells, "__array__"):
        cells = np.asarray(cells)
    if isinstance(cells, np.ndarray):
        if cells.dtype.names:
            return _fields(name, {field: cells[field] for field in cells.dtype.names})
        if cells.ndim > 1 and cells.size == len(cells):
            cells = cells.reshape(-1)
        if cells.ndim > 1 and not is_keeping_lists():
            return _matrix(name, cells, label_names)
        is_numeric = cells.ndim == 1 and cells.dtype.kind in "iuf"
        if is_numeric and not np.any(np.abs(cells) > LARGEST_EXACT):
            return WithNotes({name: cells.astype(np.float64)})
    first = next((cell for cell in cells if not _is_empty(cell)), "")
    if (unpack := _image_unpacker.get()) and (paths := unpack(first, cells)) is not None:
        return WithNotes({name: as_texts(paths)})
    if is_keeping_lists() and not isinstance(first, bytes | Mapping):
        written = [_as_json(cell) if _is_list(cell) else cell for cell in cells]
        return WithNotes({name: as_texts(written)})
    if isinstance(first, bytes):
        return _from_bytes(name, cells)
    if isinstance(first, Mapping):
        records = [cell if isinstance(cell, Mapping) else None for cell in cells]
        return _fields(name, columns_of(records))
    if hasattr(first, "detach"):
        return typed_columns(name, [as_array(cell).tolist() for cell in cells], label_names)
    if isinstance(first, list | tuple | np.ndarray) or _are_written_vectors(first, cells):
        return _from_lists(name, cells, label_names)
    return WithNotes({name: as_texts(cells)})


def as_texts(cells: Any) -> Array:
    kinds = set(map(type, cells))
    if kinds == {str}:
        return np.asarray(cells, dtype=object)
    if any(issubclass(kind, _TIME_TYPES) for kind in kinds):
        cells = written_times(list(cells))
    return np.array(["" if _is_empty(cell) else str(cell) for cell in cells], dtype=object)


def _are_written_vectors(first: Any, cells: Any) -> bool:
    """Whether the cells are lists of numbers as text, such as "[0.1, 0.2]", or else empty."""
    if not isinstance(first, str) or not _VECTOR.fullmatch(first):
        return False
    return all(str(cell).lstrip()[:1] in ("[", "") for cell in cells)


def _is_list(cell: Any) -> bool:
    return isinstance(cell, list | tuple) or getattr(cell, "ndim", 0) > 0


def _as_json(cell: Any) -> str:
    return json.dumps(cell, default=lambda part: part.tolist())


def _is_empty(cell: Any) -> bool:
    return cell is None or (isinstance(cell, float | str) and (cell != cell or cell == ""))


def _fields(name: str, fields: Mapping[str, Any]) -> WithNotes[Array]:
    table: WithNotes[Array] = WithNotes()
    for field, cells in fields.items():
        table.absorb(typed_columns(f"{name}.{field}", cells))
    return table


def _from_bytes(name: str, cells: Any) -> WithNotes[Array]:
    distinct = [cell for cell in dict.fromkeys(cells) if cell]
    joined = b"\n".join(distinct)
    if b"\0" in joined or (match := decoded(joined)) is None:
        return WithNotes(notes=left_out([name], "bytes that are not text"))
    texts = {cell: cell.decode(match.encoding) for cell in distinct}
    return WithNotes({name: as_texts([texts.get(cell) for cell in cells])})


def _from_lists(name: str, cells: Any, label_names: list[str] | None) -> WithNotes[Array]:
    lists = [_items(cell) for cell in cells]
    lengths = np.array([len(items) for items in lists])
    first = next((items[0] for items in lists if len(items) and items[0] is not None), None)
    is_text = any(isinstance(cell, str) for cell in cells[:10])
    if lengths.max() <= 1 and isinstance(first, str) and not is_text:
        return typed_columns(name, [items[0] if len(items) else None for items in lists])
    if isinstance(first, str) and not is_text and not is_named_per_token(name):
        if (classes := _from_class_lists(name, lists, label_names)) is not None:
            return classes
    if first is None or (isinstance(first, str | Mapping) and not is_text):
        return WithNotes(
            notes=left_out([name], "a list in each row, where foldviz needs one value")
        )
    if isinstance(first, list | np.ndarray) and lengths.max() > 1:
        return WithNotes(notes=left_out([name], PER_TOKEN))
    rows = []
    for number, items in enumerate(lists, 1):
        try:
            rows.append(np.asarray(items, dtype=np.float64).ravel())
        except ValueError as error:
            raise InputError(
                f"Column {name!r}, row {number}: the vector is shortened or is not all numbers."
            ) from error
        check_size(f"Column {name!r}", 1, max(1, len(rows[-1])))
    lengths = np.array([len(row) for row in rows])
    width = int(np.bincount(lengths[lengths > 0]).argmax())
    if is_label_list(name) and set(lengths) == {0, width} and label_names:
        rows = [row if len(row) else np.full(width, np.nan) for row in rows]
    elif (lengths != width).any():
        if label_names is None or not is_label_list(name):
            if all(map(is_whole, rows)):
                return WithNotes(
                    notes=left_out([name], f"lists of differing lengths, such as {PER_TOKEN}")
                )
        odd = int(np.argmax(lengths != width))
        raise InputError(
            f"Column {name!r}, row {odd + 1}: {lengths[odd]} numbers where the others have {width}."
        )
    return _matrix(name, np.concatenate(rows).reshape(len(rows), width), label_names, narrow=True)


def _from_class_lists(
    name: str, lists: list[Any], label_names: list[str] | None
) -> WithNotes[Array] | None:
    """Each row lists the classes that it belongs to, which become a column each; or it has one
    answer for each of several labels. None for anything else, such as the words of a text."""
    sets = [set(items) - {None} for items in lists]
    names = sorted(set().union(*sets), key=str)
    if len(names) > min(_MOST_LISTED_CLASSES, len(lists) / 2):
        return None
    if any(len(distinct) < len(items) for distinct, items in zip(sets, lists, strict=True)):
        is_matrix = is_label_list(name) and len(set(map(len, lists))) == 1
        return _matrix(name, np.array(lists, object), label_names) if is_matrix else None
    indicators = {
        f"{name}.{label}": np.array([float(label in listed) for listed in sets]) for label in names
    }
    return WithNotes(indicators)


def _items(cell: Any) -> Any:
    if isinstance(cell, str):
        return cell.strip("[] \n").replace(",", " ").split()
    if _is_empty(cell):
        return ()
    return cell if hasattr(cell, "__len__") else [cell]


def _matrix(
    name: str, matrix: Array, label_names: list[str] | None, narrow: bool = False
) -> WithNotes[Array]:
    is_numeric = matrix.dtype.kind in "biuf"
    if matrix.ndim > 2 or (
        (is_named_per_token(name) and (not is_numeric or is_whole(matrix)))
        or (is_label_list(name) and is_numeric and np.any(matrix == IGNORED_LABEL))
    ):
        return WithNotes(notes=left_out([name], PER_TOKEN))
    if is_numeric and not is_label_list(name):
        return WithNotes({name: narrowed(matrix) if narrow else matrix})
    width = matrix.shape[1]
    if label_names is not None and len(label_names) != width:
        raise InputError(
            f"feature_names.json lists {len(label_names)} names, but each row has {width} labels."
        )
    stem = "label" if name.lower() == "labels" else name
    table: WithNotes[Array] = WithNotes()
    for at, column in enumerate(matrix.T):
        column_name = label_names[at] if label_names else f"{stem}{at + 1}"
        table.absorb(
            typed_columns(column_name, column.astype(np.float64) if is_numeric else column)
        )
    return table
