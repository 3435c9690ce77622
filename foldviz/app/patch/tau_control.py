"""τ in a variable's own units: a slider for a curve, a dial for a loop, a pad for a sheet."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QPointF, QSignalBlocker, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QDial, QSlider, QWidget

from foldviz.app.controls.widgets import label, row
from foldviz.palette import BLUE, GREY, shortened
from foldviz.questions.steering import tau_range, tau_step
from foldviz.steering.results import BY, TO
from foldviz.steering.scale import Scale
from foldviz.values import Array

_PAD_SIZE = 84


class Pad(QWidget):
    """Two numbers at once, each from 0 to 1. The first runs upward, as latitude does."""

    def __init__(self, moved: Callable[[Array], None]) -> None:
        super().__init__()
        self._moved = moved
        self.place: Array | None = None
        self.setFixedSize(2 * _PAD_SIZE, _PAD_SIZE)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        at = event.position()
        self._moved(np.clip([1 - at.y() / self.height(), at.x() / self.width()], 0, 1))

    mouseMoveEvent = mousePressEvent

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(GREY))
            painter.drawRoundedRect(self.rect().adjusted(1, 1, -1, -1), 4, 4)
            if self.place is not None:
                up, across = self.place
                painter.setBrush(QColor(BLUE))
                painter.drawEllipse(QPointF(across * self.width(), (1 - up) * self.height()), 5, 5)


class TauControl(QWidget):
    def __init__(self, chosen: Callable[[tuple[float, ...]], None]) -> None:
        super().__init__()
        self._chosen, self._kind, self._step = chosen, TO, 1.0
        self._scale: Scale | None = None
        self.value = label(wrap=False)
        self.value.setFixedSize(150, 22)  # so that a new τ does not lay the whole window out again
        self.slider, self.dial = QSlider(Qt.Orientation.Horizontal), QDial(wrapping=True)
        self.dial.setFixedSize(56, 56)
        self.pad = Pad(self._pad_moved)
        for one in (self.slider, self.dial):
            one.valueChanged.connect(lambda stop: chosen((round(stop * self._step, 9),)))
        for control in (self.slider, self.dial, self.pad):
            control.setAccessibleName("τ")
        self.setLayout(row((self.slider, 1), self.dial, self.pad, self.value))
        self.set_scale(None, TO)

    def set_scale(self, scale: Scale | None, kind: str) -> None:
        self._scale, self._kind = scale, kind
        is_pair, is_loop = bool(scale and scale.is_pair), bool(scale and scale.period)
        self.setEnabled(scale is not None)
        self.pad.setVisible(is_pair)
        self.dial.setVisible(is_loop)
        self.slider.setVisible(not is_pair and not is_loop)
        if scale is None or is_pair:
            return
        low, high = map(float, tau_range(scale, kind))
        self._step = tau_step(scale, kind)
        for one in (self.slider, self.dial):
            with QSignalBlocker(one):
                one.setRange(round(low / self._step), round(high / self._step))

    def show_setting(self, setting: tuple[float, ...]) -> None:
        scale = self._scale
        if scale is None or len(setting) != scale.low.size:
            self.pad.place = None
            self.value.setText("τ: off")
        else:
            place = np.reshape(setting, scale.low.shape)
            step = ", ".join(f"{one:+.4g}" for one in setting)
            self.value.setText(
                f"τ = {shortened(step if self._kind == BY else scale.spelt(place), 18)}"
            )
            low, high = tau_range(scale, self._kind)
            self.pad.place = (place - low) / (high - low)
        for one in (self.slider, self.dial):
            with QSignalBlocker(one):
                one.setValue(round(setting[0] / self._step) if setting else 0)
        self.pad.update()

    def _pad_moved(self, shares: Array) -> None:
        if self._scale is not None:
            low, high = tau_range(self._scale, self._kind)
            self._chosen(tuple(float(f"{one:.4g}") for one in low + shares * (high - low)))
