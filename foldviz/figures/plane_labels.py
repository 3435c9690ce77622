"""The digits or values that are written round the plane of one period."""

from typing import Any

import numpy as np

from foldviz.core import palette
from foldviz.core.quantities.amounts import PLAIN
from foldviz.core.values import Array
from foldviz.figures.canvas import Canvas
from foldviz.find.manifolds.result import Geometry
from foldviz.scene.naming import value_steps
from foldviz.scene.room import Room

_MOST_REMAINDERS = 12  # as on a clock face
_SAME_ANGLE = 0.01  # turns, by which values may differ and still count as one place
_INSIDE = 0.8  # of the circle's radius; a name in there would be hard to match to its point
_POINT_RADIUS = 0.3  # of the font's size


def remainder_base(geometry: Geometry, period: float) -> int | None:
    """For whole numbers on an open shape: the fewest steps after which they come back to the same
    angle, such as 10 for a period of 10/3. None if that takes too many to name."""
    is_closed = geometry.curve is not None and geometry.curve.terms.period
    if is_closed or geometry.unit != PLAIN or (geometry.places % 1).any():
        return None
    for base in range(2, _MOST_REMAINDERS + 1):
        turns = base / period
        if round(turns) and abs(turns - round(turns)) < _SAME_ANGLE:
            return base
    return None


def label_plane(
    canvas: Canvas, axes: Any, geometry: Geometry, period: float, means: Array, side: float
) -> None:
    """Write each remainder on its cluster of `means`, or else name as many values as have room.
    The means span about `side` points of the page."""
    if base := remainder_base(geometry, period):
        _write_remainders(axes, geometry.places.astype(int) % base, means)
        return
    places = (means - means.mean(0)) * side / canvas.font_size / (np.ptp(means, 0).max() or 1)
    room = Room(np.full(2, -np.inf), np.full(2, np.inf), avoided=places)
    room.block(_INSIDE * places, _POINT_RADIUS)
    names = palette.abbreviated(geometry.names)
    for at in np.flatnonzero(value_steps(geometry, geometry.places) == 0):
        shift = room.take(names[at], places[at], _POINT_RADIUS, toward=places[at])
        if shift is None:
            continue
        axes.plot(*means[at], ".", color=canvas.theme.ink, ms=canvas.font_size / 2.5)
        offset = tuple(shift * canvas.font_size)
        axes.annotate(
            names[at], means[at], offset, textcoords="offset points", ha="center", va="center"
        )


def _write_remainders(axes: Any, remainders: Array, means: Array) -> None:
    backing = {"boxstyle": "circle,pad=0.15", "fc": axes.figure.get_facecolor(), "lw": 0}
    for remainder in np.unique(remainders):
        x, y = means[remainders == remainder].mean(0)
        axes.text(x, y, str(remainder), ha="center", va="center", weight="bold", bbox=backing)
