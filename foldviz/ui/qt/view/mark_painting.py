"""Painting a scene's marks and names where `scene/labels.py` has placed them."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from foldviz.core.palette import Theme
from foldviz.core.values import Array
from foldviz.scene.labels import RING, TICK, Labelling, PlacedMark, arrowhead

NAME_HEIGHT = 13  # pixels: the size of a name's letters
_RADII = {"handle": 11.0, "token": 4.0, TICK: 4.0}  # pixels; the handle is large, to be grabbed
_DIAMOND = ((0, -9), (9, 0), (0, 9), (-9, 0))  # pixels, for a typed text
_BACKING_ALPHA = 205  # of 255: text reads over the points, and they still show through


def paint_backing(painter: QPainter, box: QRectF, theme: Theme) -> None:
    """Leaves the painter with the pen for the text."""
    backing = QColor(theme.background)
    backing.setAlpha(_BACKING_ALPHA)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(backing)
    painter.drawRoundedRect(box, 3, 3)
    painter.setPen(QColor(theme.ink))


class MarkPainter:
    """`to_widget` takes a place in the picture, whose `unit` is so many pixels."""

    def __init__(
        self, painter: QPainter, theme: Theme, to_widget: Callable[[Array], QPointF], unit: float
    ) -> None:
        self._painter = painter
        self._theme = theme
        self._to_widget = to_widget
        self._unit = unit
        self._ink = QColor(theme.ink)
        self._paper = QColor(theme.background)

    def paint(self, labelling: Labelling, point_radius: float) -> None:
        painter = self._painter
        painter.save()
        font = painter.font()
        font.setPixelSize(NAME_HEIGHT)
        painter.setFont(font)
        for name in labelling.names:
            if name.pin == RING:
                painter.setPen(QPen(self._ink, 1.2))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawEllipse(self._to_widget(name.place), point_radius, point_radius)
            elif name.pin == TICK:
                painter.setPen(QPen(self._paper, 1.2))
                painter.setBrush(self._ink)
                painter.drawEllipse(self._to_widget(name.place), _RADII[TICK], _RADII[TICK])
            self._text(name.text, name.place, name.offset)
        for placed in labelling.marks:
            if placed.trail is not None:
                self._trail(placed.trail, has_head=placed.mark.kind == "typed")
        for placed in reversed(labelling.marks):
            self._marker(placed)
            if placed.offset is not None:
                self._text(placed.text, placed.place, placed.offset)
        painter.restore()

    def _text(self, text: str, place: Array, offset: Array) -> None:
        painter = self._painter
        box = QRectF(0, 0, painter.fontMetrics().horizontalAdvance(text) + 4, NAME_HEIGHT + 3)
        box.moveCenter(self._to_widget(place + offset * NAME_HEIGHT / self._unit))
        paint_backing(painter, box, self._theme)
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip, text)

    def _trail(self, places: Array, has_head: bool) -> None:
        painter = self._painter
        line = QPolygonF([self._to_widget(place) for place in places])
        painter.setPen(QPen(self._ink, 2.2 if has_head else 1))
        painter.drawPolyline(line)
        head = arrowhead(places, NAME_HEIGHT / self._unit) if has_head else np.zeros((0, 2))
        painter.setBrush(self._ink)
        painter.drawPolygon([self._to_widget(corner) for corner in head])

    def _marker(self, placed: PlacedMark) -> None:
        painter = self._painter
        kind = placed.mark.kind
        centre = self._to_widget(placed.place)
        is_hollow = kind in ("origin", "handle", "token")
        painter.setPen(QPen(self._ink, 1.8) if is_hollow else QPen(self._paper, 1.5))
        painter.setBrush(self._paper if is_hollow else self._ink)
        if kind == "handle":
            painter.setBrush(Qt.BrushStyle.NoBrush)
        if kind in _RADII:
            painter.drawEllipse(centre, _RADII[kind], _RADII[kind])
        else:
            painter.drawPolygon([centre + QPointF(*corner) for corner in _DIAMOND])
