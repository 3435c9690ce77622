"""Fading an old answer while the new one is worked out, so that it cannot pass for that."""

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QWidget

_GRACE_MS = 150  # an answer that comes sooner would only make the widget flicker
_COVER = 0.72  # the veil's opacity: what is under it is plainly not current, yet still legible


class Dimmer(QWidget):
    """A veil over a widget. Qt's own opacity effect would leave the text of a text box bright."""

    def __init__(self, widget: QWidget) -> None:
        super().__init__(widget)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.hide()
        widget.installEventFilter(self)
        self._grace = QTimer(self, singleShot=True, interval=_GRACE_MS)
        self._grace.timeout.connect(self._cover)

    @property
    def is_dim(self) -> bool:
        return not self.isHidden()

    def wait(self) -> None:
        """A new answer has been asked for."""
        if not self._grace.isActive():
            self._grace.start()

    def answered(self, is_current: bool = True) -> None:
        """Answers that are a step behind a dragged slider stay bright while they keep coming."""
        if is_current:
            self._grace.stop()
            self.hide()
        else:
            self._grace.start()

    def _cover(self) -> None:
        self.raise_()
        self.show()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QResizeEvent):
            self.resize(event.size())
        return False

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setOpacity(_COVER)
            painter.fillRect(self.rect(), self.palette().window())
