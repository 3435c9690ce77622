"""A study's results, remembered by question: in memory, and on disk between runs."""

import inspect
import json
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any, TypeVar, cast

from foldviz.data.archive import code_version, kept, recalled
from foldviz.locations import entry_folder
from foldviz.values import digest, encode

# Raise this when a method changes what it returns, so that saved results can be told apart.
METHOD_VERSION = 2
_MOST_PASSING = 24
_MISSING = object()
_reordering = threading.Lock()
_deferring = ContextVar("deferring", default=False)
Method = TypeVar("Method", bound=Callable[..., Any])


class Pending(BaseException):
    """A result is not known yet, and this thread may not stop to work it out."""

    def __init__(
        self,
        study: Any,
        method: Callable[..., Any],
        arguments: dict[str, Any],
        key: str,
        lasting: bool,
    ) -> None:
        self.study, self.method, self.arguments = study, method, arguments
        self.key, self.lasting = key, lasting


@contextmanager
def deferring() -> Iterator[None]:
    """Within this, asking for a costly result that is not yet known raises `Pending`."""
    token = _deferring.set(True)
    try:
        yield
    finally:
        _deferring.reset(token)


class Memory:
    """`lasting` results are saved with a study; passing ones are only the most recent few."""

    def __init__(self, disk_key: str | None = None) -> None:
        self.lasting: dict[str, Any] = {}
        self._passing: OrderedDict[str, Any] = OrderedDict()
        self._folder = entry_folder(digest(disk_key, code_version())) if disk_key else None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_passing": OrderedDict(), "lasting": dict(self.lasting)}

    def knows(self, key: str) -> bool:
        return key in self.lasting or key in self._passing

    def recall(self, key: str, lasting: bool) -> Any:
        if not lasting:
            found = self._passing.get(key, _MISSING)
            return found if found is _MISSING else self.keep(key, found, False)
        if key not in self.lasting and self._folder is not None:
            found = recalled(self._folder / digest(key), _MISSING)
            return found if found is _MISSING else self.lasting.setdefault(key, found)
        return self.lasting.get(key, _MISSING)

    def keep(self, key: str, result: Any, lasting: bool) -> Any:
        if not lasting:
            with _reordering:
                self._passing[key] = result
                self._passing.move_to_end(key)
                if len(self._passing) > _MOST_PASSING:
                    self._passing.popitem(last=False)
            return result
        self.lasting[key] = result
        return result if self._folder is None else kept(self._folder / digest(key), result)


def remembered(
    lasting: bool = True, costly: bool | Callable[..., bool] = True
) -> Callable[[Method], Method]:
    """For methods of a `Study`, or functions of one. Names and arguments key the saved results.

    The window sends `costly` work to a worker; a function there decides for each question.
    """

    def decorate(method: Method) -> Method:
        signature = inspect.signature(method)

        @wraps(method)
        def recall(study: Any, *args: Any, **named: Any) -> Any:
            bound = signature.bind(study, *args, **named)
            bound.apply_defaults()
            arguments = dict(list(bound.arguments.items())[1:])
            key = json.dumps(
                [method.__name__, encode(list(arguments.values()), digest)],
                default=lambda other: other.key,
            )
            found = study.memory.recall(key, lasting)
            if found is not _MISSING:
                return found
            if _deferring.get() and (costly(study, **arguments) if callable(costly) else costly):
                raise Pending(study, recall, arguments, key, lasting)
            with study.working():
                return study.memory.keep(key, method(study, **arguments), lasting)

        return cast(Method, recall)

    return decorate
