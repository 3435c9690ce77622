"""The viewport's text and marks. Qt draws them, so every script shows and no text is markup."""

from typing import Protocol

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QLinearGradient, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QWidget

from foldviz.palette import BLUE, Theme
from foldviz.scene.camera import axis_labels, to_picture
from foldviz.scene.scene import Scene
from foldviz.values import Array
from foldviz.variables.colouring import Legend
from foldviz.view import Camera

MOST_RINGED, LABEL_HEIGHT = 200, 12
_CENTRED = Qt.AlignmentFlag.AlignCenter


class Overlaid(Protocol):
    """What the overlay reads of the viewport beneath it."""

    scene: Scene | None
    camera: Camera
    theme: Theme
    message: str
    title: str
    lasso: list[QPointF]
    has_key_focus: bool

    def to_widget(self, place: Array) -> QPointF: ...


class Overlay(QWidget):
    def __init__(self, parent: QWidget, viewport: Overlaid) -> None:
        super().__init__(parent)
        self._viewport = viewport
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)

    def paintEvent(self, event: QPaintEvent) -> None:
        port = self._viewport
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if port.scene is not None:
                self._axes(painter, port.scene)
                self._marks(painter, port.scene)
                self._legend(painter, port.scene.legend)
            if port.has_key_focus:
                painter.setPen(QPen(QColor(BLUE), 2))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawRect(self.rect())
            if port.lasso:
                painter.setPen(QPen(QColor(port.theme.ink), 1.5, Qt.PenStyle.DashLine))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawPolygon(QPolygonF(port.lasso))
            painter.setPen(QColor(port.theme.muted))
            area = self.rect().adjusted(10, 8, -10, -6)
            painter.drawText(
                area, Qt.AlignmentFlag.AlignTop | Qt.AlignmentFlag.AlignRight, port.title
            )
            place = _CENTRED if port.scene is None else Qt.AlignmentFlag.AlignBottom
            painter.setPen(QColor(port.theme.ink))
            painter.drawText(area, place | Qt.TextFlag.TextWordWrap, port.message)

    def _axes(self, painter: QPainter, scene: Scene) -> None:
        port = self._viewport
        for label in axis_labels(scene.box, port.camera):
            painter.save()
            painter.translate(
                port.to_widget(label.place)
                + QPointF(*(label.outward * [1, -1] * label.gap * LABEL_HEIGHT))
            )
            painter.rotate(-label.angle)
            painter.setPen(QColor(port.theme.ink if label.is_title else port.theme.muted))
            painter.drawText(QRectF(-200, -12, 400, 24), _CENTRED, label.text)
            painter.restore()

    def _marks(self, painter: QPainter, scene: Scene) -> None:
        port = self._viewport
        ink, backing = QColor(port.theme.ink), QColor(port.theme.background)
        painter.setPen(QPen(ink, 1.6))
        if len(scene.selected) <= MOST_RINGED:
            for place in to_picture(scene.points[scene.selected], port.camera, scene.box):
                painter.drawEllipse(port.to_widget(place), 6, 6)
        for mark in scene.marks:
            centre = port.to_widget(to_picture(mark.point, port.camera, scene.box))
            painter.setPen(QPen(backing, 2))
            painter.setBrush(ink)
            if mark.kind == "typed":
                painter.drawPolygon(
                    [centre + QPointF(*corner) for corner in ((0, -9), (9, 0), (0, 9), (-9, 0))]
                )
            else:
                painter.drawEllipse(centre, *np.full(2, 10.0 if mark.kind == "handle" else 5.0))
            box = QRectF(painter.fontMetrics().boundingRect(mark.label)).adjusted(-5, -2, 5, 2)
            box.moveCenter(centre - QPointF(0, 22))
            box.moveLeft(max(2, min(box.left(), self.width() - box.width() - 2)))
            backing.setAlpha(215)
            painter.fillRect(box, backing)
            painter.setPen(ink)
            painter.drawText(box, _CENTRED, mark.label)

    def _legend(self, painter: QPainter, legend: Legend) -> None:
        theme, step = self._viewport.theme, painter.fontMetrics().height() + 2
        width = (
            max(
                [painter.fontMetrics().horizontalAdvance(text) for text, _ in legend.entries]
                + [120]
            )
            + 34
        )
        backing = QColor(theme.background)
        backing.setAlpha(200)
        painter.fillRect(QRectF(4, 4, width, 8 + step * (1 + (len(legend.entries) or 2))), backing)
        font = painter.font()
        font.setBold(True)
        painter.save()
        painter.setFont(font)
        painter.setPen(QColor(theme.ink))
        painter.drawText(10, 4 + step, legend.title)
        painter.restore()
        for at, (text, colour) in enumerate(legend.entries, 2):
            if colour:
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(QColor(colour))
                painter.drawEllipse(QPointF(16, step * at), 5, 5)
            painter.setPen(QColor(theme.ink))
            painter.drawText(28, 4 + step * at, text)
        if legend.limits:
            ramp = QLinearGradient(10, 0, 140, 0)
            for at, colour in enumerate(legend.ramp):
                ramp.setColorAt(at / (len(legend.ramp) - 1), QColor(colour))
            painter.fillRect(QRectF(10, 12 + step, 130, 10), ramp)
            painter.setPen(QColor(theme.ink))
            for limit, side in zip(
                legend.limits,
                (Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight),
                strict=True,
            ):
                painter.drawText(QRectF(10, 24 + step, 130, step), side, f"{limit:.3g}")
