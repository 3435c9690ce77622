"""Arrays with more axes than (rows, units): which axis is which, and the layers that they hold."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from foldviz.core.errors import InputError
from foldviz.core.values import Array
from foldviz.io.arrays.padding import real_tokens
from foldviz.io.arrays.stored import Stored, loaded, shape_of
from foldviz.io.limits import check_size
from foldviz.io.notes import WithNotes

ROWS = "rows"
LAYERS = "layers"
TOKENS = "tokens"
UNITS = "units"
AXES = (ROWS, LAYERS, TOKENS, UNITS)
POOLINGS = ("mean", "first", "last", TOKENS)
type Layout = tuple[str, ...]
_PLAIN = (ROWS, UNITS)
_LAYERS_FIRST = (LAYERS, ROWS, UNITS)
_NUMBERS_PER_BLOCK = 10_000_000  # 40 MB of float32, so that pooling never loads a whole stack


def parse_layout(text: str | None) -> Layout:
    if text is None:
        return ()
    words = text.strip("() ").casefold().replace(",", " ").split()
    layout = tuple(word.removesuffix("s") + "s" for word in words)
    counts = layout.count(ROWS), layout.count(UNITS), max(1, layout.count(LAYERS))
    if not set(layout) <= set(AXES) or counts != (1, 1, 1):
        raise InputError(
            f"--layout {text} must name each axis in order: rows and units once each, and any "
            "others as layers or tokens. For example: rows,layers,units"
        )
    return layout


def unnamed_axes(name: str, shape: tuple[int, ...]) -> InputError:
    middle = ",tokens" * (len(shape) - 3)
    return InputError(
        f"{name!r} has shape {shape}, and foldviz cannot tell its axes apart. Name them with "
        "--layout (layout= in Python, Layout in the Open dialog): "
        f"rows,layers{middle},units or layers,rows{middle},units; or rows,tokens{middle},units "
        f"with --pooling {', '.join(POOLINGS[:-1])} or {POOLINGS[-1]}."
    )


def layout_of(name: str, shape: tuple[int, ...], given: Layout, has_labels: bool) -> Layout:
    """Axes of length 1 need no name. Nor does (layers, rows, units), if labels can confirm it."""
    if len(given) == len(shape):
        return given
    long = tuple(size for size in shape[:-1] if size != 1)
    if len(long) <= 1:
        return _PLAIN
    if len(given) == len(long) + 1:
        return given
    if len(long) == 2 and long[0] < long[1] and has_labels:
        return _LAYERS_FIRST
    raise unnamed_axes(name, shape)


def sizes_of(name: str, shape: tuple[int, ...], layout: Layout) -> dict[str, int]:
    """The length of each axis, checked against the limits."""
    sizes = dict(zip(layout, _fitted(shape, layout), strict=True))
    check_size(f"Layer {name!r}", sizes[ROWS], sizes[UNITS])
    return sizes


def layers_in(
    name: str, stored: Stored, layout: Layout, pooling: str | None, masks: Mapping[str, Stored]
) -> WithNotes[Stored]:
    """One (rows, units) array a layer. A mask of shape (rows, tokens) marks padding."""
    shape = shape_of(stored)
    if layout == _PLAIN and len(shape) == 2:
        return WithNotes({name: stored})
    wanted = (LAYERS, ROWS, TOKENS, UNITS)
    order = sorted(range(len(layout)), key=lambda at: wanted.index(layout[at]))
    stack = loaded(stored).reshape(_fitted(shape, layout)).transpose(order)
    layers: WithNotes[Stored] = WithNotes()
    if LAYERS in layout:
        layers.notes.append(f"{name} {shape} is read as ({', '.join(layout)}).")
    if pooling == TOKENS:
        leading = stack.shape[:2] if LAYERS in layout else stack.shape[:1]
        stack = stack.reshape(*leading, -1, stack.shape[-1])
    fitting = (key for key, candidate in masks.items() if shape_of(candidate) == stack.shape[-3:-1])
    mask = next((real_tokens(key, loaded(masks[key])) for key in fitting), None)
    for at, layer in enumerate(stack) if LAYERS in layout else [(None, stack)]:
        if TOKENS in layout and pooling != TOKENS:
            layer = _pooled(name, layer, pooling, mask)
        layers[name if at is None else f"{name}.{at}"] = layer
    if TOKENS in layout and pooling != TOKENS:
        padding = "vectors of zeros" if mask is None else "those that the attention mask hides"
        layers.notes.append(f"{name}: tokens are pooled by {pooling!r}, leaving out {padding}.")
    return layers


def _fitted(shape: tuple[int, ...], layout: Layout) -> tuple[int, ...]:
    """Without the axes of length 1 that the layout does not name."""
    if len(shape) == len(layout):
        return shape
    return (*([size for size in shape[:-1] if size != 1] or [1]), shape[-1])


def _pooled(name: str, states: Array, pooling: str | None, mask: Array | None) -> Array:
    """From (rows, tokens…, units)."""
    pooled = []
    step = max(1, _NUMBERS_PER_BLOCK // max(1, states[0].size))
    for start in range(0, len(states), step):
        block = states[start : start + step]
        block = block.reshape(len(block), -1, block.shape[-1])
        real: Any = block.any(axis=2) if mask is None else mask[start : start + step]
        if mask is not None and not real.any(axis=1).all():
            raise InputError(f"The attention mask hides every token of a row of {name!r}.")
        if pooling == "mean":
            total = np.sum(block, axis=1, where=real[..., None], dtype=np.float64)
            mean = total / np.maximum(1, real.sum(axis=1, keepdims=True))
            pooled.append(mean.astype(np.result_type(block.dtype, np.float32)))
        else:
            last = real.shape[1] - 1 - real[:, ::-1].argmax(axis=1)
            token = real.argmax(axis=1) if pooling == "first" else last
            pooled.append(block[np.arange(len(block)), token])
    return np.concatenate(pooled)
