"""The net that shows a sheet: lines along which one of its two numbers is round."""

from collections.abc import Iterator

import numpy as np

from foldviz.core.ticks import ticks
from foldviz.core.values import Array
from foldviz.numerics.probes.distances import distances

_MOST_LINES = 10  # each way across the sheet
_STEPS = 48  # along a line
_REACH = 0.08  # of the sheet's side: farther from every value, the fit is a guess


def net_on(pairs: Array) -> Iterator[tuple[int, float, Array]]:
    """For each strand: which number it holds fixed, at what level, and the pairs along it. A line
    breaks off wherever no value lies near."""
    low, high = pairs.min(0), pairs.max(0)
    known = (pairs - low) / (high - low)
    spacing = np.median(np.sort(distances(known, known), axis=1)[:, 1])
    for which in (0, 1):
        for level in ticks(low[which], high[which], _MOST_LINES).round(12).tolist():
            line = np.linspace(low, high, _STEPS)
            line[:, which] = level
            apart = distances((line - low) / (high - low), known).min(1)
            is_near = apart < max(_REACH, spacing)
            breaks = np.flatnonzero(np.diff(is_near)) + 1
            for strand, near in zip(np.split(line, breaks), np.split(is_near, breaks), strict=True):
                if near.sum() > 2:
                    yield which, level, strand
