"""A variable's shape, small enough for a cell of the grid."""

from dataclasses import dataclass, replace

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPolygonF

from foldviz.core.values import Array
from foldviz.find.manifolds.curve import wave
from foldviz.find.manifolds.names import HELIX, NOT_FOUND
from foldviz.find.manifolds.result import Geometry

_MOST_DOTS = 16  # clusters drawn; more would run together in a cell of the grid
_MOST_BENDS = 6  # smooth terms of a curve; finer ones would only thicken its line
_MOST_TURNS = 3  # enough to look like a helix, and few enough to stay apart in a cell
_FEWEST_TURNS = 2  # with fewer, a coil looks like a loop with two tails
_POINTS_A_TURN = 24  # enough for a circle of this size to look round
_COIL_DEPTH = 0.33  # of the step between turns: how far each swings back, as if seen aslant
_FILLED = 0.36  # of a cell's side, each way from its middle
_MOST_STRETCH = 2.5  # of a coil's length over its width, in a long cell


@dataclass(frozen=True)
class Thumbnail:
    """Lines, or single points, within ±1. A coil is stretched along its cell's longer side."""

    lines: list[QPolygonF]
    is_coil: bool = False


def thumbnail(geometry: Geometry) -> Thumbnail:
    if geometry.kind == HELIX:
        return Thumbnail([_polygon(_coil(geometry))], is_coil=True)
    lines = [np.pad(line, ((0, 0), (0, 2)))[:, :2] for line in _lines(geometry)]
    if not lines:
        return Thumbnail([])
    points = np.vstack(lines)
    middle = (points.max(0) + points.min(0)) / 2
    reach = np.ptp(points, axis=0).max() / 2 or 1
    return Thumbnail([_polygon((line - middle) / reach) for line in lines])


def _lines(geometry: Geometry) -> list[Array]:
    if geometry.hidden and geometry.hidden.space:
        return geometry.hidden.curves()
    if geometry.curve is None:
        return [] if geometry.kind == NOT_FOUND else list(geometry.points[:_MOST_DOTS, None])
    curve = geometry.curve
    if geometry.winds_again:  # with the other periods, its turns would fill the cell
        curve = curve.nearest(periods=geometry.periods[:1], smooth=0)
    elif not geometry.is_sheet:
        slow = curve.slow_periods(np.ptp(geometry.places))
        periods = curve.terms.periods if curve.terms.period else slow
        curve = curve.nearest(periods=periods, smooth=min(curve.terms.smooth, _MOST_BENDS))
    return replace(geometry, curve=curve).lines()


def _coil(helix: Geometry) -> Array:
    """The trend and a few turns of the named period, from the side: end on, it would be a loop."""
    turns = np.clip(round(np.ptp(helix.places) / helix.periods[0]), _FEWEST_TURNS, _MOST_TURNS)
    along = np.linspace(0, turns, turns * _POINTS_A_TURN + 1)
    cosine, sine = wave(along, 1).T
    return np.column_stack([2 * (along + _COIL_DEPTH * sine) / turns - 1, -cosine])


def _polygon(line: Array) -> QPolygonF:
    return QPolygonF([QPointF(x, -y) for x, y in line.tolist()])


def paint_thumbnail(painter: QPainter, box: QRectF, sketch: Thumbnail) -> None:
    lines = sketch.lines
    pen = painter.pen()
    pen.setCosmetic(True)
    if lines and lines[0].size() == 1:  # dots
        pen.setWidthF(2)
    else:  # many lines are drawn thinner than one, so that they do not merge
        pen.setWidthF(1.1 if len(lines) == 1 else 0.6)
    painter.setPen(pen)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.translate(box.center())
    shorter, longer = sorted((_FILLED * box.width(), _FILLED * box.height()))
    if sketch.is_coil and box.height() > box.width():
        painter.rotate(-90)
    painter.scale(min(longer, _MOST_STRETCH * shorter) if sketch.is_coil else shorter, shorter)
    for line in lines:
        if line.size() == 1:
            painter.drawPoints(line)
        else:
            painter.drawPolyline(line)
