"""Progress reports from long work to whoever is listening.

A listener cancels the work by raising `Cancelled`. Listeners are per thread.
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Progress:
    """`done` of `total` steps (0 if unknown), and any `partial` result worth showing early."""

    message: str
    done: int = 0
    total: int = 0
    partial: Any = None
    is_notice: bool = False  # to be told even where no progress is shown


def _print_notices(progress: Progress | None) -> None:
    if progress is not None and progress.is_notice:
        print(f"foldviz: {progress.message}", file=sys.stderr, flush=True)


type Listener = Callable[[Progress | None], None]
_listener: ContextVar[Listener] = ContextVar("listener", default=_print_notices)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Send reports to `listener`; `None` is a checkpoint with nothing to say."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def report(message: str, done: int = 0, total: int = 0, partial: Any = None) -> None:
    _listener.get()(Progress(message, done, total, partial))


def announce(message: str) -> None:
    _listener.get()(Progress(message, is_notice=True))


def checkpoint() -> None:
    """Give the listener a chance to cancel."""
    _listener.get()(None)


def tracked[T](items: Sequence[T], message: str) -> Iterator[T]:
    for done, item in enumerate(items):
        report(message, done, len(items))
        yield item
