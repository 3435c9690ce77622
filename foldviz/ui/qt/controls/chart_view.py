"""A chart as an image, drawn away from the UI thread."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QPointF, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QWidget

from foldviz.core.palette import LIGHT, Theme
from foldviz.core.values import Array

if TYPE_CHECKING:
    from foldviz.figures.canvas import Canvas

_RESIZE_PAUSE_MS = 120  # a chart is drawn again once a resize pauses, not at each of its steps

_POINTER = ((0, 0), (-6, -8), (6, -8))  # pixels: a triangle that points down at an axis


@dataclass(frozen=True)
class Rendered:
    """`to_pixels` is the affine map from the first panel's data to the image, from bottom left."""

    image: QImage
    to_pixels: Array

    def to_widget(self, place: tuple[float, float]) -> QPointF:
        x, y, _ = self.to_pixels @ (*place, 1)
        return QPointF(x, self.image.deviceIndependentSize().height() - y)


def as_image(pixels: Array, ratio: float) -> QImage:
    """An image of (height, width, 3) bytes, for a screen with `ratio` pixels to Qt's one."""
    rgb = np.ascontiguousarray(pixels)
    height, width, _ = pixels.shape
    image = QImage(rgb.data, width, height, 3 * width, QImage.Format.Format_RGB888)
    image = image.convertToFormat(QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(ratio)
    return image


@dataclass(frozen=True)
class ChartRenderer:
    """What drawing needs to know of the widget, read on the UI thread."""

    width: int
    height: int
    ratio: float
    theme: Theme

    def render(
        self, draw: Callable[[Canvas], None], title: str | None = None, font_size: float = 9
    ) -> Rendered:
        from foldviz.figures.canvas import canvas

        pixels = round(self.width * self.ratio), round(self.height * self.ratio)
        with canvas(pixels, 96 * self.ratio, font_size, self.theme) as drawn:
            draw(drawn)
            drawn.finish(title, None)
            drawn.figure.canvas.draw()
            image = as_image(np.asarray(drawn.figure.canvas.buffer_rgba())[..., :3], self.ratio)
            to_device = drawn.figure.axes[0].transData.get_affine().get_matrix()
            return Rendered(image, to_device / self.ratio)


class ChartView(QWidget):
    resized = Signal()
    clicked = Signal(float)  # along the first panel's x axis

    def __init__(self, least_height: int) -> None:
        super().__init__()
        self.rendered: Rendered | None = None
        self.message = ""
        self.theme = LIGHT
        self.marker: tuple[float, float] | None = None
        self.is_marker_on_axis = False
        self._settled = QTimer(self, singleShot=True, interval=_RESIZE_PAUSE_MS)
        self._settled.timeout.connect(self.resized)
        self.setMinimumSize(120, least_height)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)

    def renderer(self, theme: Theme) -> ChartRenderer:
        self.theme = theme
        return ChartRenderer(self.width(), self.height(), self.devicePixelRatioF(), theme)

    def show_chart(self, rendered: Rendered | None, message: str = "") -> None:
        self.rendered = rendered
        self.message = message
        self.update()

    def set_marker(self, place: tuple[float, float] | None) -> None:
        for old_or_new in (self.marker, place):
            if old_or_new is not None and self.rendered is not None:
                centre = self.rendered.to_widget(old_or_new).toPoint()
                self.update(centre.x() - 9, centre.y() - 9, 18, 18)
        self.marker = place

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.rendered is not None:
            scale, _, offset = self.rendered.to_pixels[0]
            self.clicked.emit(float((event.position().x() - offset) / scale))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._settled.start()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(self.theme.background))
            if self.rendered is None:
                painter.setPen(QColor(self.theme.muted))
                painter.drawText(
                    self.rect().adjusted(16, 4, -16, -4),
                    Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap,
                    self.message,
                )
                return
            spare = self.size().toSizeF() - self.rendered.image.deviceIndependentSize()
            painter.drawImage(int(spare.width() / 2), int(spare.height() / 2), self.rendered.image)
            if self.marker is not None:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(QPen(QColor(self.theme.background), 1.5))
                painter.setBrush(QColor(self.theme.ink))
                place = self.rendered.to_widget(self.marker)
                if self.is_marker_on_axis:  # a dot there would read as a value
                    painter.drawPolygon([place + QPointF(*corner) for corner in _POINTER])
                else:
                    painter.drawEllipse(place, 5.5, 5.5)
