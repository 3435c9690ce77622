"""τ in a variable's own units: a slider for a curve, a dial for a loop, a pad for a sheet."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSignalBlocker, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QAbstractSlider, QWidget

from foldviz.core.errors import InputError
from foldviz.core.palette import GREY, TEAL, number_text
from foldviz.core.values import Array
from foldviz.intervene.scale import Scale
from foldviz.intervene.steered import BY, TO
from foldviz.questions.steering import tau_range, tau_step
from foldviz.ui.qt.controls.widgets import Slider, TextBox, label, row
from foldviz.ui.qt.state.session import Session

_SIZE, _RADIUS = 84, 34


class Pad(QWidget):
    """Two numbers at once, each from 0 to 1. The first runs upward, as latitude does."""

    def __init__(self, moved: Callable[[Array], None]) -> None:
        super().__init__()
        self._moved = moved
        self.place: Array | None = None
        self.setFixedSize(_SIZE + 36, _SIZE)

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
                painter.setBrush(QColor(TEAL))
                painter.drawEllipse(QPointF(across * self.width(), (1 - up) * self.height()), 5, 5)


class Dial(QAbstractSlider):
    """Once round, clockwise from the top. `names` stand at its quarters."""

    def __init__(self) -> None:
        super().__init__()
        self.names: list[str] = []
        self.is_on, self.top = False, 0  # `top` is the value that stands there
        self.setFixedSize(_SIZE + 24, _SIZE)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def place_of(self, value: float) -> QPointF:
        angle = 2 * np.pi * (value - self.top) / max(1, self.maximum() - self.minimum())
        return QRectF(self.rect()).center() + QPointF(np.sin(angle), -np.cos(angle)) * _RADIUS

    def mousePressEvent(self, event: QMouseEvent) -> None:
        away, span = (
            event.position() - QRectF(self.rect()).center(),
            max(1, self.maximum() - self.minimum()),
        )
        stop = self.top + round(np.arctan2(away.x(), -away.y()) / 2 / np.pi * span)
        with QSignalBlocker(self):
            self.setValue(self.minimum() + (stop - self.minimum()) % span)
        self.valueChanged.emit(self.value())  # even if it was there already, while τ was off

    mouseMoveEvent = mousePressEvent

    def paintEvent(self, event: QPaintEvent) -> None:
        centre, span = QRectF(self.rect()).center(), self.maximum() - self.minimum()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            font = painter.font()
            font.setPixelSize(9)
            painter.setFont(font)
            for quarter, name in enumerate(self.names):
                middle = centre + (self.place_of(self.top + quarter * span / 4) - centre) * 0.56
                painter.drawText(
                    QRectF(middle.x() - 20, middle.y() - 8, 40, 16),
                    Qt.AlignmentFlag.AlignCenter,
                    name,
                )
            painter.setPen(QPen(QColor(TEAL if self.hasFocus() else GREY), 2))
            painter.drawEllipse(centre, _RADIUS, _RADIUS)
            painter.setPen(QPen(QColor(TEAL), 2))
            painter.setBrush(QColor(TEAL) if self.is_on else self.palette().base())
            painter.drawEllipse(self.place_of(self.value()), 6, 6)


class TauControl(QWidget):
    def __init__(self, chosen: Callable[[tuple[float, ...]], None], session: Session) -> None:
        super().__init__()
        self._chosen, self._kind, self._step = chosen, TO, 1.0
        self._scale: Scale | None = None
        self.value = TextBox(placeholderText="off")
        self.value.setToolTip("Type a value, and press Enter")
        self.value.setFixedWidth(122)
        self.value.returnPressed.connect(lambda: self._typed(session))
        self.slider, self.dial = Slider(), Dial()
        self.pad = Pad(self._pad_moved)
        for one in (self.slider, self.dial):
            one.valueChanged.connect(lambda stop: chosen((round(stop * self._step, 9),)))
        for control in (self.slider, self.dial, self.pad):
            control.setAccessibleName("τ")
        self.setLayout(
            row((self.slider, 1), self.dial, self.pad, label("τ", wrap=False), self.value)
        )
        self.setFixedHeight(_SIZE)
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
        self.dial.top, quarters = (
            0 if kind == BY else self.dial.minimum(),
            np.arange(4) / 4 * (high - low),
        )
        names = [_short_name(scale, low + quarter, high - low) for quarter in quarters]
        self.dial.names = ["0", "+", "", "−"] if kind == BY else names

    def show_setting(self, setting: tuple[float, ...]) -> None:
        scale = self._scale
        if scale is None or len(setting) != scale.low.size:
            self.pad.place = None
            self.value.clear()
        else:
            place = np.reshape(setting, scale.low.shape)
            self.value.setText(scale.spelt_step(place) if self._kind == BY else scale.spelt(place))
            self.value.setCursorPosition(0)
            low, high = tau_range(scale, self._kind)
            self.pad.place = (place - low) / (high - low)
        for one in (self.slider, self.dial):
            with QSignalBlocker(one):
                one.setValue(round(setting[0] / self._step) if setting else 0)
        self.dial.is_on = bool(setting)
        self.pad.update()
        self.dial.update()

    def _typed(self, session: Session) -> None:
        scale, text = self._scale, self.value.text().strip()
        try:
            read = scale and text and (scale.step if self._kind == BY else scale.place)
            self._chosen(tuple(np.ravel(read(text)).tolist()) if callable(read) else ())
        except InputError as error:
            session.complain(error)

    def _pad_moved(self, shares: Array) -> None:
        if self._scale is not None:
            low, high = tau_range(self._scale, self._kind)
            self._chosen(tuple(float(f"{one:.4g}") for one in low + shares * (high - low)))


def _short_name(scale: Scale, place: float, span: float) -> str:
    """Words are cut to fit beside the dial. A quantity such as 06:00 would lose its meaning."""
    if not scale.names:
        return number_text(place, 10 * span)
    name = scale.spelt(place).split(" + ")[0]
    return name if any(map(str.isdigit, name)) and len(name) <= 5 else name[:3]
