"""Finding points under the cursor or inside a lasso, and thinning them while the view moves."""

import numpy as np

from foldviz.core.values import Array

SUBSAMPLE_SIZE = 30_000  # points drawn while the view moves; more look fuller, but move less freely
_REACH = 3  # in radii, how far a click may miss a point and still pick it
_LASSO_SIDE = 1024  # pixels of the bitmap that a lasso is drawn in: about as fine as the screen


def point_at(picture: Array, place: Array, radius: float) -> int | None:
    """The point drawn at `place`: the front one that covers it, or else the closest nearby."""
    near = np.flatnonzero(np.abs(picture[:, 0] - place[0]) < _REACH * radius)
    apart = np.hypot(*(picture[near, :2] - place).T)
    covering = near[apart <= radius]
    if len(covering):
        return int(covering[picture[covering, 2].argmax()])
    return int(near[apart.argmin()]) if len(near) and apart.min() < _REACH * radius else None


def inside(picture: Array, outline: Array) -> Array:
    """Indices of the points within a closed outline, looked up in a drawing of it."""
    from PIL import Image, ImageDraw

    low = outline.min(0)
    scale = (_LASSO_SIDE - 1) / np.maximum(np.ptp(outline, axis=0), 1e-9)
    mask = Image.new("1", (_LASSO_SIDE, _LASSO_SIDE))
    ImageDraw.Draw(mask).polygon(((outline - low) * scale).ravel().tolist(), fill=1)
    x, y = ((picture[:, axis] - low[axis]) * scale[axis] for axis in (0, 1))
    boxed = np.flatnonzero((x >= 0) & (x < _LASSO_SIDE) & (y >= 0) & (y < _LASSO_SIDE))
    return boxed[np.asarray(mask)[y[boxed].astype(int), x[boxed].astype(int)]]


def subsample_by_class(classes: Array) -> Array | None:
    """Indices of a little over `SUBSAMPLE_SIZE` points, among which rare classes stay whole. None
    if there are too few points for a sample to save much."""
    if len(classes) <= 1.2 * SUBSAMPLE_SIZE:
        return None
    codes = classes - classes.min()
    counts = np.maximum(np.bincount(codes), 1)
    usual_chance = 1.025 * SUBSAMPLE_SIZE / len(codes)  # a little over, as the draw is random
    fewest_per_class = min(500, 5000 / len(counts))
    chances = np.maximum(usual_chance, fewest_per_class / counts)
    return np.flatnonzero(np.random.default_rng(0).random(len(codes), np.float32) < chances[codes])
