"""Finding points under the cursor or inside a lasso, and thinning them while the view moves."""

import numpy as np

from foldviz.core.values import Array

SUBSAMPLE_SIZE = 30_000


def point_at(picture: Array, place: Array, radius: float) -> int | None:
    """The point drawn at `place`: the front one that covers it, or else the closest nearby."""
    near = np.flatnonzero(np.abs(picture[:, 0] - place[0]) < 3 * radius)
    apart = np.hypot(*(picture[near, :2] - place).T)
    covering = near[apart <= radius]
    if len(covering):
        return int(covering[picture[covering, 2].argmax()])
    return int(near[apart.argmin()]) if len(near) and apart.min() < 3 * radius else None


def inside(picture: Array, outline: Array) -> Array:
    """Indices of the points within a closed outline, looked up in a drawing of it."""
    from PIL import Image, ImageDraw

    size, low = 1024, outline.min(0)
    scale = (size - 1) / np.maximum(np.ptp(outline, axis=0), 1e-9)
    mask = Image.new("1", (size, size))
    ImageDraw.Draw(mask).polygon(((outline - low) * scale).ravel().tolist(), fill=1)
    x, y = ((picture[:, axis] - low[axis]) * scale[axis] for axis in (0, 1))
    boxed = np.flatnonzero((x >= 0) & (x < size) & (y >= 0) & (y < size))
    return boxed[np.asarray(mask)[y[boxed].astype(int), x[boxed].astype(int)]]


def subsample_by_class(classes: Array) -> Array | None:
    """Indices of about `SUBSAMPLE_SIZE` points, at least, in which rare classes stay whole."""
    if len(classes) <= 1.2 * SUBSAMPLE_SIZE:
        return None
    codes = classes - classes.min()
    counts = np.maximum(np.bincount(codes), 1)
    chances = np.maximum(1.025 * SUBSAMPLE_SIZE / len(codes), min(500, 5000 / len(counts)) / counts)
    return np.flatnonzero(np.random.default_rng(0).random(len(codes), np.float32) < chances[codes])
