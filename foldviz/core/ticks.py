"""Round numbers to mark along a scale."""

import numpy as np

from foldviz.core.values import Array


def ticks(low: float, high: float, most: int) -> Array:
    # matplotlib's locator would add 0.12 s to the window's launch.
    steps = 10 ** np.floor(np.log10((high - low) / most)) * np.array([1, 2, 5, 10, 20])
    step = steps[(high - low) / steps <= most][0]
    margin = 0.02 * (high - low)
    first, last = np.ceil((low + margin) / step), np.floor((high - margin) / step)
    return np.arange(first, last + 1) * step + 0.0  # adding zero turns -0.0 into 0.0
