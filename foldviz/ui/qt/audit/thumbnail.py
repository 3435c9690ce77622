"""A variable's shape, small enough for a cell of the grid."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPolygonF

from foldviz.find.manifolds.names import HELIX, NOT_FOUND
from foldviz.find.manifolds.result import Geometry

type Thumbnail = list[QPolygonF]
_MOST_DOTS = 16  # clusters drawn; more would run together in a cell of the grid
_HELIX_TURNS = 4  # enough turns to look like a helix, and few enough to stay apart in a cell


def thumbnail(geometry: Geometry) -> Thumbnail:
    """The shape as lines, or as single points, scaled to lie within ±1."""
    lines = geometry.lines(geometry.frame, _HELIX_TURNS)
    if geometry.curve is None and geometry.kind != NOT_FOUND:
        lines = list(geometry.points[:_MOST_DOTS, None])
    if geometry.hidden and geometry.hidden.space:
        lines = geometry.hidden.curves()
    if not lines:
        return []
    lines = [np.pad(line, ((0, 0), (0, 3))) for line in lines]
    if geometry.kind == HELIX:  # seen from the side, since end on it would look like a loop
        (line,) = lines
        x, y = (line[:, :2] / np.abs(line[:, :2]).max()).T
        lines = [np.column_stack([np.linspace(-1.1, 1.1, len(x)) + 0.3 * x, y])]
    points = np.vstack(lines)[:, :2]
    middle = (points.max(0) + points.min(0)) / 2
    reach = np.ptp(points, axis=0).max() / 2 or 1
    return [
        QPolygonF([QPointF(x, -y) for x, y in ((line[:, :2] - middle) / reach).tolist()])
        for line in lines
    ]


def paint_thumbnail(painter: QPainter, box: QRectF, lines: Thumbnail) -> None:
    pen = painter.pen()
    reach = min(box.width(), box.height()) * 0.36
    pen.setCosmetic(True)
    if lines and lines[0].size() == 1:  # dots
        pen.setWidthF(2)
    else:  # many lines are drawn thinner than one, so that they do not merge
        pen.setWidthF(1.1 if len(lines) == 1 else 0.6)
    painter.setPen(pen)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.translate(box.center())
    painter.scale(reach, reach)
    for line in lines:
        if line.size() == 1:
            painter.drawPoints(line)
        else:
            painter.drawPolyline(line)
