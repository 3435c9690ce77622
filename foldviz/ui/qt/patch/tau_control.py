"""The control of τ: a slider for an axis or a curve, a dial for a loop, a pad for a sheet."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSignalBlocker, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QAbstractSlider, QLayout, QWidget

from foldviz.core.errors import InputError
from foldviz.core.intervention import BY
from foldviz.core.palette import GREY, TEAL, number_text
from foldviz.core.values import Array
from foldviz.intervene.move import TauScale
from foldviz.intervene.value_axis import ValueAxis
from foldviz.intervene.value_move import ValueTau
from foldviz.session.session import Session
from foldviz.ui.qt.controls.widgets import Slider, TextBox, column, label, row

_SIZE = 84  # pixels, the height of the dial and the pad; more would take room from the bars
_RADIUS = 34  # pixels, which leaves the dial's handle just inside that height
_ROOM_FOR_A_NAME = 122  # pixels of text box for a variable's value, which may be a word or a date
_ROOM_FOR_A_NUMBER = 58  # pixels for a plain τ, which leaves more of the row to the slider
_STOPS_PER_KEY = 5  # a tenth of a standard deviation
_PAGES = 12  # presses of Page Up that cross the slider, where the arrow keys would take too long
_RIGHT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight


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
    """A slider whose range runs once round a circle, clockwise from the top. `names` label its
    four quarters."""

    def __init__(self) -> None:
        super().__init__()
        self.names: list[str] = []
        self.is_on = False
        self.top = 0  # the value at twelve o'clock
        self.setFixedSize(_SIZE + 24, _SIZE)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def place_of(self, value: float) -> QPointF:
        angle = 2 * np.pi * (value - self.top) / max(1, self.maximum() - self.minimum())
        return QRectF(self.rect()).center() + QPointF(np.sin(angle), -np.cos(angle)) * _RADIUS

    def mousePressEvent(self, event: QMouseEvent) -> None:
        away = event.position() - QRectF(self.rect()).center()
        span = max(1, self.maximum() - self.minimum())
        turns = np.arctan2(away.x(), -away.y()) / 2 / np.pi
        stop = self.top + round(turns * span)
        with QSignalBlocker(self):
            self.setValue(self.minimum() + (stop - self.minimum()) % span)
        self.valueChanged.emit(self.value())  # even if it was there already, while τ was off

    mouseMoveEvent = mousePressEvent

    def paintEvent(self, event: QPaintEvent) -> None:
        centre = QRectF(self.rect()).center()
        span = self.maximum() - self.minimum()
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
    """`buttons` go under the value, which beside a dial or a pad takes no more room."""

    def __init__(
        self, chosen: Callable[[tuple[float, ...]], None], session: Session, buttons: QLayout
    ) -> None:
        super().__init__()
        self._chosen = chosen
        self._step = 1.0
        self._tau: TauScale | None = None
        self.value = TextBox(placeholderText="off")
        self.value.setToolTip("Type a value, and press Enter")
        self.value.returnPressed.connect(lambda: self._typed(session))
        self.slider = Slider()
        self.dial = Dial()
        self.slider.setToolTip("Drag τ: the layer is changed, and the rest of the network runs")
        self.slider.sliderPressed.connect(lambda: self._stop_chosen(self.slider.value()))
        self.pad = Pad(self._pad_moved)
        for control in (self.slider, self.dial):
            control.valueChanged.connect(self._stop_chosen)
        for widget in (self.slider, self.dial, self.pad):
            widget.setAccessibleName("τ")
        name = label("τ", wrap=False)
        name.setAlignment(_RIGHT)
        name.setToolTip("τ is the value that the layer is given, in place of each row's own")
        setting = row((self.slider, 1), name, self.value)
        self.setLayout(row(self.dial, self.pad, (column(setting, buttons), 1)))
        self.set_scale(None)

    def set_movable(self, is_movable: bool) -> None:
        for control in (self.slider, self.dial, self.pad, self.value):
            control.setEnabled(is_movable)

    def set_scale(self, tau: TauScale | None) -> None:
        self._tau = tau
        is_pair = bool(tau and tau.limits[0].ndim)
        is_loop = bool(tau and tau.is_loop)
        self.pad.setVisible(is_pair)
        self.dial.setVisible(is_loop)
        self.slider.setVisible(not is_pair and not is_loop)
        is_named = isinstance(tau, ValueTau)
        self.value.setFixedWidth(_ROOM_FOR_A_NAME if is_named else _ROOM_FOR_A_NUMBER)
        if tau is None or is_pair:
            return
        low, high = map(float, tau.limits)
        self._step = tau.step
        first, last = round(low / self._step), round(high / self._step)
        for control in (self.slider, self.dial):
            with QSignalBlocker(control):
                control.setRange(first, last)
        self.slider.setSingleStep(1 if is_named else _STOPS_PER_KEY)
        self.slider.setPageStep(max(1, (last - first) // _PAGES))
        if isinstance(tau, ValueTau) and is_loop:
            self._name_quarters(tau, low, high)

    def show_setting(self, setting: tuple[float, ...]) -> None:
        tau = self._tau
        if tau is None or len(setting) != tau.limits[0].size:
            self.pad.place = None
            self.value.clear()
        else:
            self.value.setText(tau.spelt(setting))
            self.value.setCursorPosition(0)
            low, high = tau.limits
            self.pad.place = (np.reshape(setting, low.shape) - low) / (high - low)
        for control in (self.slider, self.dial):
            with QSignalBlocker(control):
                control.setValue(round(setting[0] / self._step) if setting else 0)
        self.dial.is_on = bool(setting)
        self.pad.update()
        self.dial.update()

    def _name_quarters(self, tau: ValueTau, low: float, high: float) -> None:
        if tau.kind == BY:
            self.dial.top = 0
            self.dial.names = ["0", "+", "", "−"]
            return
        quarters = np.linspace(low, high, 4, endpoint=False).tolist()
        self.dial.top = self.dial.minimum()
        self.dial.names = [_short_name(tau.value_axis, place, high - low) for place in quarters]

    def _stop_chosen(self, stop: int) -> None:
        self._chosen((round(stop * self._step, 9),))

    def _typed(self, session: Session) -> None:
        text = self.value.text().strip()
        try:
            self._chosen(self._tau.parsed(text) if self._tau and text else ())
        except InputError as error:
            session.complain(error)

    def _pad_moved(self, shares: Array) -> None:
        if self._tau is not None:
            low, high = self._tau.limits
            self._chosen(tuple(float(f"{part:.4g}") for part in low + shares * (high - low)))


def _short_name(value_axis: ValueAxis, place: float, span: float) -> str:
    """Words are cut to fit beside the dial. A quantity such as 06:00 would lose its meaning."""
    if not value_axis.names:
        return number_text(place, 10 * span)
    name = value_axis.spelt(place).split(" + ")[0]
    return name if any(map(str.isdigit, name)) and len(name) <= 5 else name[:3]
