"""Analyses run in float32. This keeps what float32 would round away in wider numbers."""

import numpy as np

from foldviz.core.values import Array

_FARTHEST = 1000  # spreads from zero; float32 then still has four digits for the spread itself
_SMALLEST = 1e-12  # the least spread whose square is safely above float32's underflow
_LARGEST = 1e12  # the greatest spread whose squares can be summed in float32 without overflow
_BLOCK = 8192  # rows at a time, so that no second float64 copy of the layer is made


def narrowed(layer: Array) -> Array:
    """In float32, unless that would lose something."""
    return layer if _correction(layer) else layer.astype(np.float32)


def within_float32(name: str, layer: Array) -> tuple[Array, list[str]]:
    """The layer itself, or a copy moved to the origin or rescaled, with a note that says so."""
    correction = _correction(layer)
    if correction is None:
        return layer, []
    offset, scale = correction
    moved = np.empty(layer.shape, np.float32)
    for start in range(0, len(layer), _BLOCK):
        moved[start : start + _BLOCK] = (layer[start : start + _BLOCK] - offset) / scale
    changes = []
    if offset.any():
        changes.append(f"{np.count_nonzero(offset):,} unit(s) far from zero are centred")
    if scale != 1:
        changes.append(f"every unit is divided by {scale:g}")
    return moved, [f"{name}: {' and '.join(changes)}, to keep their precision."]


def _correction(layer: Array) -> tuple[Array, float] | None:
    if layer.dtype.itemsize <= (4 if layer.dtype.kind == "f" else 2):
        return None
    some = np.asarray(layer[:: 1 + len(layer) // 500], np.float64)
    with np.errstate(all="ignore"):
        spread = np.ptp(some, axis=0)
        middle = some[len(some) // 2]
    if not np.isfinite(spread).all():
        return None  # refused later, with its row
    far = np.abs(middle) > np.where(spread > 0, _FARTHEST * spread, _LARGEST)
    widest = float(spread.max(initial=0))
    scale = 1.0 if not widest or _SMALLEST < widest < _LARGEST else 10.0 ** round(np.log10(widest))
    if not far.any() and scale == 1:
        return None
    return np.where(far, some.mean(0), 0), scale
