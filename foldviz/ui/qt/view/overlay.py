"""The viewport's text and marks. Qt draws them, so every script shows and no text is markup."""

from functools import reduce
from typing import Protocol

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QLinearGradient, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QWidget

from foldviz.core.palette import TEAL, Theme
from foldviz.core.values import Array
from foldviz.core.variables.colouring import Legend
from foldviz.scene.camera import axis_labels, to_picture
from foldviz.scene.labels import Labelling, label_scene
from foldviz.scene.lighting import MOST_RINGED
from foldviz.scene.scene import REFERENCE_SIDE, Scene
from foldviz.scene.sight import Sight
from foldviz.ui.qt.controls.chart_view import as_image
from foldviz.ui.qt.view.mark_painting import NAME_HEIGHT, MarkPainter, paint_backing
from foldviz.view import Camera

LABEL_HEIGHT = 12  # pixels: about the height of a label's text, by which labels are spaced
NOTICE_HEIGHT = 36  # pixels kept free below the picture, for about two lines of notice
_RAMP_WIDTH = 130  # pixels of colour scale, with room for a number under each end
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
    is_stale: bool
    unit: float

    @property
    def is_moving(self) -> bool: ...

    def to_widget(self, place: Array) -> QPointF: ...

    def from_widget(self, point: QPointF) -> Array: ...


class Overlay(QWidget):
    def __init__(self, parent: QWidget, viewport: Overlaid) -> None:
        super().__init__(parent)
        self._viewport = viewport
        self._chosen = Labelling()  # for the scene `_named`, as it was last `_seen` at rest
        self._named: Scene | None = None
        self._seen: object = None
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)

    def entry_boxes(self, legend: Legend) -> list[QRectF]:
        metrics = self.fontMetrics()
        step = metrics.height() + 3
        return [
            QRectF(8, 8 + step * at, 26 + metrics.horizontalAdvance(text), step)
            for at, (text, _) in enumerate(legend.entries, 1)
        ]

    def class_at(self, point: QPointF) -> int | None:
        """The class whose entry in the legend lies there."""
        scene = self._viewport.scene
        entries = (
            zip(scene.legend.codes, self.entry_boxes(scene.legend), strict=False) if scene else ()
        )
        return next((code for code, box in entries if box.contains(point)), None)

    def paintEvent(self, event: QPaintEvent) -> None:
        port = self._viewport
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if port.scene is not None:
                self._axes(painter, port.scene)
                self._thumbnails(painter, port.scene)
                self._marks(painter, port.scene)
                self._legend(painter, port.scene.legend)
                if port.is_stale:
                    self._back(painter, QRectF(self.rect()))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            if port.has_key_focus:
                painter.setPen(QPen(QColor(TEAL), 2))
                painter.drawRect(self.rect())
            if port.lasso:
                painter.setPen(QPen(QColor(TEAL), 1.5, Qt.PenStyle.DashLine))
                painter.drawPolygon(QPolygonF(port.lasso))
            painter.setPen(QColor(port.theme.muted))
            area = self.rect().adjusted(12, 8, -12, -6)
            corner = Qt.AlignmentFlag.AlignTop | Qt.AlignmentFlag.AlignRight
            painter.drawText(area, corner, port.title)
            place = _CENTRED if port.scene is None else Qt.AlignmentFlag.AlignBottom
            said = port.message or (port.scene.notice if port.scene else "")
            if said and port.scene is not None:
                written = painter.boundingRect(area, place | Qt.TextFlag.TextWordWrap, said)
                self._back(painter, QRectF(written).adjusted(-3, 0, 3, 0))
            painter.setPen(QColor(port.theme.ink if port.message else port.theme.muted))
            painter.drawText(area, place | Qt.TextFlag.TextWordWrap, said)

    def _axes(self, painter: QPainter, scene: Scene) -> None:
        port = self._viewport
        for label in axis_labels(scene.box, port.camera):
            painter.save()
            offset = label.outward * [1, -1] * label.gap * LABEL_HEIGHT  # Qt's y runs downward
            painter.translate(port.to_widget(label.place) + QPointF(*offset))
            painter.rotate(-label.angle)
            if label.is_title:
                width = painter.fontMetrics().horizontalAdvance(label.text)
                self._back(painter, QRectF(-width / 2, -8, width, 16))
            painter.setPen(QColor(port.theme.ink if label.is_title else port.theme.muted))
            painter.drawText(QRectF(-200, -12, 400, 24), _CENTRED, label.text)
            painter.restore()

    def _thumbnails(self, painter: QPainter, scene: Scene) -> None:
        if scene.thumbnails is None:
            return
        side = scene.thumbnail_size * min(self.width(), self.height()) / REFERENCE_SIDE
        port = self._viewport
        box = QRectF(0, 0, side, side)
        projected = to_picture(scene.points[scene.thumbnails.at], port.camera, scene.box)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        for at in projected[:, 2].argsort():  # from back to front
            box.moveCenter(port.to_widget(projected[at]))
            painter.drawImage(box, as_image(scene.thumbnails.pixels[at], 1))

    def _marks(self, painter: QPainter, scene: Scene) -> None:
        port = self._viewport
        ink = QColor(port.theme.ink)
        paper = QColor(port.theme.background)
        if len(scene.selected) <= MOST_RINGED:
            diameter = scene.point_size * min(self.width(), self.height()) / REFERENCE_SIDE
            radius = 3 + diameter / 2
            for place in to_picture(scene.points[scene.selected], port.camera, scene.box):
                for pen in (QPen(paper, 4), QPen(ink, 1.8)):
                    painter.setPen(pen)
                    painter.drawEllipse(port.to_widget(place), radius, radius)
        radius = max(2.0, scene.named_size * min(self.width(), self.height()) / REFERENCE_SIDE / 2)
        labelling = self._labelling(scene, radius)
        MarkPainter(painter, port.theme, port.to_widget, port.unit).paint(labelling, radius)

    def _labelling(self, scene: Scene, radius: float) -> Labelling:
        """While the picture moves, only the names already chosen are placed."""
        if not scene.marks and not scene.names:
            return Labelling()
        port = self._viewport
        low = port.from_widget(QPointF(2, self.height() - NOTICE_HEIGHT))
        high = port.from_widget(QPointF(self.width() - 2, 2))
        legend = self._legend_box(scene.legend)
        half = np.array(legend.size().toTuple()) / 2 / port.unit
        blocked = [np.append(port.from_widget(legend.center()), half)]
        sight = Sight(port.camera, low, high, NAME_HEIGHT / port.unit, radius / port.unit, blocked)
        is_same_layout = self._named is not None and self._named.box.middle is scene.box.middle
        if port.is_moving and is_same_layout:
            return label_scene(scene, sight, self._chosen.names if scene.names else ())
        seen = port.camera, self.size(), port.unit
        if scene is not self._named or seen != self._seen:
            self._chosen = label_scene(scene, sight)
            self._named = scene
            self._seen = seen
        return self._chosen

    def _legend_box(self, legend: Legend) -> QRectF:
        step = self.fontMetrics().height() + 3
        box = QRectF(8, 8, 1.15 * self.fontMetrics().horizontalAdvance(legend.title), step)
        if legend.limits:
            box = box.united(QRectF(8, 8, _RAMP_WIDTH + 8, 15 + 2 * step))
        return reduce(QRectF.united, self.entry_boxes(legend), box)

    def _back(self, painter: QPainter, box: QRectF) -> None:
        paint_backing(painter, box, self._viewport.theme)

    def _legend(self, painter: QPainter, legend: Legend) -> None:
        theme = self._viewport.theme
        step = painter.fontMetrics().height() + 3
        font = painter.font()
        painter.save()
        font.setBold(True)
        painter.setFont(font)
        heading = QRectF(8, 8, painter.fontMetrics().horizontalAdvance(legend.title) + 8, step)
        self._back(painter, heading)
        painter.drawText(heading, _CENTRED, legend.title)
        painter.restore()
        for at, box in enumerate(self.entry_boxes(legend)):
            text, colour = legend.entries[at]
            is_hidden = bool(set(legend.codes[at : at + 1]) & set(legend.hidden))
            self._back(painter, box)
            painter.setPen(QColor(theme.muted if is_hidden else theme.ink))
            painter.drawText(box.adjusted(20, 0, 0, 0), Qt.AlignmentFlag.AlignVCenter, text)
            if colour:
                painter.setPen(QPen(QColor(colour), 1.5))
                painter.setBrush(QColor(theme.background if is_hidden else colour))
                painter.drawEllipse(QPointF(17, box.center().y()), 4.5, 4.5)
        if legend.limits:
            ramp = QLinearGradient(12, 0, 12 + _RAMP_WIDTH, 0)
            for at, colour in enumerate(legend.ramp):
                ramp.setColorAt(at / (len(legend.ramp) - 1), QColor(colour))
            painter.fillRect(QRectF(12, 12 + step, _RAMP_WIDTH, 8), ramp)
            painter.setPen(QColor(theme.ink))
            sides = Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight
            for text, side in zip(legend.limit_texts, sides, strict=True):
                painter.drawText(QRectF(12, 23 + step, _RAMP_WIDTH, step), side, text)
