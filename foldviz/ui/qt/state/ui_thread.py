"""Calls made from any thread, and run on the UI thread."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal


class UiThread(QObject):
    _posted = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.closed = False
        self._posted.connect(self._run, Qt.ConnectionType.QueuedConnection)

    def post(self, call: Callable[..., None], *arguments: Any) -> None:
        self._posted.emit(partial(call, *arguments))

    def _run(self, call: Callable[[], None]) -> None:
        if not self.closed:
            call()
