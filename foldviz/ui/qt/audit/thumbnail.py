"""A variable's shape, small enough for a cell of the grid."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPolygonF

from foldviz.find.manifolds.result import CLUSTERS, HELIX, Geometry

type Thumbnail = list[QPolygonF]
_MOST_DOTS, _HELIX_TURNS = 16, 4


def thumbnail(found: Geometry) -> Thumbnail:
    """Lines, or single points, within ±1."""
    lines = found.lines(found.frame, _HELIX_TURNS)
    if found.kind == CLUSTERS:
        lines = list(found.points[:_MOST_DOTS, None])
    if found.hidden and found.hidden.space:
        lines = found.hidden.curves()
    if not lines:
        return []
    lines = [np.pad(line, ((0, 0), (0, 3))) for line in lines]
    if found.kind == HELIX:  # from the side
        (line,) = lines
        x, y = (line[:, :2] / np.abs(line[:, :2]).max()).T
        lines = [np.column_stack([np.linspace(-1.1, 1.1, len(x)) + 0.3 * x, y])]
    every = np.vstack(lines)[:, :2]
    middle, reach = (every.max(0) + every.min(0)) / 2, np.ptp(every, axis=0).max() / 2 or 1
    return [
        QPolygonF([QPointF(x, -y) for x, y in ((line[:, :2] - middle) / reach).tolist()])
        for line in lines
    ]


def paint_thumbnail(painter: QPainter, box: QRectF, lines: Thumbnail) -> None:
    pen, reach = painter.pen(), min(box.width(), box.height()) * 0.36
    pen.setCosmetic(True)
    pen.setWidthF(2 if lines and lines[0].size() == 1 else 1.1 if len(lines) == 1 else 0.6)
    painter.setPen(pen)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.translate(box.center())
    painter.scale(reach, reach)
    for line in lines:
        (painter.drawPoints if line.size() == 1 else painter.drawPolyline)(line)
