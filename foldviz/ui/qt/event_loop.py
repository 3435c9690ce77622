"""Qt's event loop, with the two methods that a session needs."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Qt, QTimer, Signal


class QtLoop(QObject):
    _posted = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._posted.connect(self._run, Qt.ConnectionType.QueuedConnection)

    def call_soon_threadsafe(self, callback: Callable[..., object], /, *arguments: Any) -> None:
        self._posted.emit(partial(callback, *arguments))

    def call_later(
        self, seconds: float, callback: Callable[..., object], /, *arguments: Any
    ) -> None:
        QTimer.singleShot(round(1000 * seconds), self, partial(callback, *arguments))

    def _run(self, call: Callable[[], object]) -> None:
        call()
