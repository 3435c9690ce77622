"""The one thread on which a session's state changes, and on which its answers are shown."""

from collections.abc import Callable
from typing import Any, Protocol


class EventLoop(Protocol):
    """asyncio's loop is one as it stands. The window has one over Qt's."""

    def call_soon_threadsafe(
        self, callback: Callable[..., object], /, *arguments: Any
    ) -> object: ...

    def call_later(
        self, seconds: float, callback: Callable[..., object], /, *arguments: Any
    ) -> object: ...


class Mailbox:
    """Calls made from any thread, and run on the loop's, until it is closed."""

    def __init__(self, loop: EventLoop) -> None:
        self._loop = loop
        self.is_closed = False

    def post(self, call: Callable[..., None], *arguments: Any) -> None:
        if not self.is_closed:
            self._loop.call_soon_threadsafe(self._deliver, call, arguments)

    def post_later(self, seconds: float, call: Callable[..., None], *arguments: Any) -> None:
        """From the loop's own thread only."""
        self._loop.call_later(seconds, self._deliver, call, arguments)

    def _deliver(self, call: Callable[..., None], arguments: tuple[Any, ...]) -> None:
        if not self.is_closed:
            call(*arguments)
