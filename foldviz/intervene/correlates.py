"""The part of a steer that is the variable's own, when the table may not name its correlates.

Whatever goes with a variable shifts with its mean, so it is part of the fitted shape. What gives it
away is that it also varies widely among rows of one value.
"""

import numpy as np

from foldviz.core.values import Array
from foldviz.numerics.probes.basis import principal_axes

_STEADIEST = 0.25  # of what the axes tell of the variable: correlates may tell all the rest
_SMALLEST = 0.02  # of the shape's variance: a model need not read a fainter code, however clean
_LOOSE = 4  # times the noise on those axes; sampling alone spreads equal variances about this far
_FIXED = 0.02  # of an axis's variance between values: with less within them, it is a plain copy
_ROUNDING = 1e-4  # of the shape's variance


def steady_part(changes: Array, noise: Array, fitted: Array, misses: Array) -> Array:
    """The `changes` (rows, units) without the axes along which rows of one value vary widely, and
    enlarged to their former size. Unless that is the better code of the variable, they stay whole.

    `noise` holds training rows less the shape. Held-out rows are their `fitted` points on the shape
    plus their `misses`.
    """
    fitted = fitted - fitted.mean(0)
    axes = _loose_axes(noise - noise.mean(0), fitted)
    loose = fitted @ axes @ axes.T
    if not axes.size or _error(fitted - loose, misses) >= _error(loose, misses):
        return changes
    steady = changes - changes @ axes @ axes.T
    return steady * np.linalg.norm(changes) / (np.linalg.norm(steady) or 1)


def _error(points: Array, misses: Array) -> float:
    """How far rows miss along these points, as a share of the points' own size."""
    size = float(np.sum(points**2))
    return float(np.linalg.norm(np.sum(points * misses, axis=1))) / size if size else np.inf


def _loose_axes(noise: Array, fitted: Array) -> Array:
    """(units, axes). The standard is the noise on the quietest axes that tell the variable. Axes
    count by how well they tell it, and not by size, so that a loud correlate cannot set it."""
    within, axes = principal_axes(noise)
    between = (fitted @ axes).var(0)
    total = fitted.var(0).sum()
    # Squared, or the slight R² that every axis has by chance would add up in a wide layer.
    telling = np.square(between / (between + within))
    # A part of the shape with no noise at all counts as one more axis.
    has_silent_part = between.sum() < (1 - _ROUNDING) * total
    telling = np.append(telling, float(has_silent_part))
    is_steadiest = np.cumsum(telling) >= (1 - _STEADIEST) * telling.sum()
    is_steadiest[:-1] |= np.cumsum(between) > (1 - _SMALLEST) * total
    standard = np.append(within, 0)[is_steadiest].max()
    return axes[:, (within > _LOOSE * standard) & (within > _FIXED * between)]
