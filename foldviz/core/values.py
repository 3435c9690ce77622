"""Frozen values, and their conversion to and from JSON plus arrays. No pickle is involved."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any, dataclass_transform

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]
_LONG_LIST = 100  # items; a longer list of integers is taken for a selection of rows
_HASHED_ROWS = 4096  # at a time, so that a memory-mapped array is never copied whole
_TYPES: dict[str, type] = {}
_TAGS: dict[type, str] = {}
type Builder = Callable[[str, dict[str, Any]], Any]


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def value[T](tag: str) -> Callable[[type[T]], type[T]]:
    """A frozen dataclass that may be saved. Its `tag` and field names are part of the format."""

    def declare(cls: type[T]) -> type[T]:
        _TYPES[tag] = dataclass(frozen=True)(cls)
        _TAGS[cls] = tag
        return cls

    return declare


def encode(item: Any, store: Callable[[Array], Any], rows: Callable[[Any], Any] = list) -> Any:
    """A JSON tree for `item`; `store` takes each array and returns a reference to it, and `rows`
    does so for a long list of row numbers."""
    if isinstance(item, np.ndarray):
        if item.dtype == object:
            return {"texts": item.tolist()}
        return {"array": store(item)}
    if is_dataclass(item):
        content = {name: encode(part, store, rows) for name, part in named_fields(item).items()}
        return {"type": _TAGS.get(type(item), type(item).__name__), "fields": content}
    if isinstance(item, dict):
        return {"items": [[key, encode(entry, store, rows)] for key, entry in item.items()]}
    if isinstance(item, tuple | list):
        if len(item) > _LONG_LIST and type(item[0]) is int:
            return rows(item)
        return [encode(entry, store, rows) for entry in item]
    return item.item() if isinstance(item, np.generic) else item


def build_value(tag: str, content: dict[str, Any]) -> Any:
    """Only types that were declared with `value` can be built."""
    if tag not in _TYPES:
        raise LookupError(f"it holds a {tag!r}; import the module that defines that first")
    return _TYPES[tag](**content)


def decode(tree: Any, load: Callable[[Any], Array], build: Builder = build_value) -> Any:
    """The inverse of `encode`."""
    match tree:
        case list():
            return tuple(decode(entry, load, build) for entry in tree)
        case {"array": reference}:
            return load(reference)
        case {"texts": texts}:
            return np.array(texts, dtype=object)
        case {"items": items}:
            return {key: decode(entry, load, build) for key, entry in items}
        case dict():
            content = {name: decode(entry, load, build) for name, entry in tree["fields"].items()}
            return build(tree["type"], content)
        case _:
            return tree


def plain(item: Any) -> Any:
    """`item` as ordinary JSON for other programs: no type tags, and null for NaN."""
    if is_dataclass(item):
        return plain(item.to_json() if hasattr(item, "to_json") else named_fields(item))
    if isinstance(item, dict):
        return {str(key): plain(entry) for key, entry in item.items()}
    if isinstance(item, np.ndarray | np.generic):
        array: Array = np.asarray(item)
        is_finite = array.dtype.kind == "f" and np.isfinite(array).all()
        is_plain = is_finite or array.dtype.kind in "biu"
        return item.tolist() if is_plain else plain(item.tolist())
    if isinstance(item, tuple | list):
        return [plain(entry) for entry in item]
    return None if isinstance(item, float) and not np.isfinite(item) else item


def named_fields(item: Any) -> dict[str, Any]:
    return {member.name: getattr(item, member.name) for member in fields(item)}


def digest(*parts: Any) -> str:
    """A short hash of arrays, texts and plain values."""
    hashed = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray) and part.dtype != object:
            hashed.update(f"{part.dtype}{part.shape}".encode())
            for start in range(0, len(part), _HASHED_ROWS):
                hashed.update(np.ascontiguousarray(part[start : start + _HASHED_ROWS]).data)
        else:
            hashed.update(ascii(part.tolist() if isinstance(part, np.ndarray) else part).encode())
    return hashed.hexdigest()[:24]
