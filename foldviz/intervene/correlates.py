"""The part of a steer that is the variable's own, when the table may not name its correlates.

Whatever goes with a variable shifts with its mean, so it is part of the fitted shape. What gives it
away is that it also varies widely among rows of one value.
"""

import numpy as np

from foldviz.core.values import Array
from foldviz.numerics.probes.basis import principal_axes

_STEADIEST = 0.1  # of the steer sets the standard of noise, so a correlate may hold all the rest
_LOOSE = 4  # times that variance; sampling alone spreads equal variances about this far
_FIXED = 0.02  # of an axis's variance between values: with less within them, it is a plain copy


def steady_part(changes: Array, remainder: Array) -> Array:
    """The `changes` (rows, units) without the axes along which rows of one value vary widely, and
    enlarged to their former size. `remainder` holds rows of the layer, less the shape."""
    within, axes = principal_axes(remainder - remainder.mean(0))
    along = changes @ axes
    # A change is the difference of two points, so it has twice their variance.
    between = np.mean(along**2, axis=0) / 2
    total = np.sum(changes**2) / len(changes) / 2
    is_steadiest = np.cumsum(between) > (1 - _STEADIEST) * total
    standard = within[is_steadiest].max(initial=0)
    is_loose = (within > _LOOSE * standard) & (within > _FIXED * between)
    steady = changes - along[:, is_loose] @ axes[:, is_loose].T
    return steady * np.linalg.norm(changes) / (np.linalg.norm(steady) or 1)
