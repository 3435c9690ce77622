"""A study's answers, each under the question that it answers.

Measurements are saved with the study. A copy in the cache only spares measuring again.
"""

import inspect
import json
import threading
from collections import OrderedDict
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass
from functools import wraps
from typing import Any, cast

from foldviz.core.devices import blas_threads, using_device
from foldviz.core.intervention import Intervention
from foldviz.core.locations import entry_folder
from foldviz.core.values import digest, encode, value
from foldviz.io.cache.archive import code_version, read_cached, write_cached

MISSING = object()
_MOST_RECENT = 24  # all that one view's panels ask for, so that redrawing computes nothing
_reordering = threading.Lock()
_deferring = ContextVar("deferring", default=False)
type Costly = bool | Callable[..., bool]


@dataclass(frozen=True)
class Question:
    """`tag` and the order of its arguments are part of the saved format. `version` rises when its
    method changes. If it `reads_all_labels`, its answers lapse when a feature is added."""

    tag: str
    version: int = 1
    reads_all_labels: bool = False

    def key(self, *arguments: Any) -> str:
        # A selection of a million rows is asked about in every frame.
        parts = encode(arguments, digest, lambda rows: f"{len(rows)} rows {hash(tuple(rows))}")
        return json.dumps([self.tag, *parts], default=lambda study: study.key)


@value("Measurement")
class Measurement:
    """A result, with what its question declared when it was made."""

    tag: str
    version: int
    reads_all_labels: bool
    result: Any


QUESTIONS: dict[str, Question] = {}


class Store:
    def __init__(self, cache_key: str | None = None) -> None:
        self.measurements: dict[str, Measurement] = {}
        self._recent: OrderedDict[str, Any] = OrderedDict()
        self._cache = entry_folder(digest(cache_key, code_version())) if cache_key else None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_recent": OrderedDict(), "measurements": dict(self.measurements)}

    def holds(self, key: str) -> bool:
        return key in self.measurements or key in self._recent

    def asked(self, question: Question) -> list[tuple[list[Any], Any]]:
        """The arguments and results of each measurement of it in this study, the cache aside."""
        return [
            (json.loads(key)[1:], one.result)
            for key, one in list(self.measurements.items())
            if one.tag == question.tag
        ]

    def beyond(self, known: Collection[str]) -> dict[str, Measurement]:
        """What another copy of the store, which has the keys `known`, still lacks."""
        return {key: one for key, one in list(self.measurements.items()) if key not in known}

    def apart_from_labels(self) -> dict[str, Measurement]:
        """The measurements that still hold once a feature is added."""
        return {
            key: one for key, one in list(self.measurements.items()) if not one.reads_all_labels
        }

    def recall(self, key: str) -> Any:
        if key not in self.measurements and self._cache is not None:
            if cached := read_cached(self._cache / digest(key)):
                self.measurements[key] = cached
        return self.measurements[key].result if key in self.measurements else MISSING

    def keep(self, question: Question, key: str, result: Any) -> Any:
        made = Measurement(question.tag, question.version, question.reads_all_labels, result)
        self.measurements[key] = made
        if self._cache is not None:
            write_cached(self._cache / digest(key), made)
        return result

    def recall_recent(self, key: str) -> Any:
        found = self._recent.get(key, MISSING)
        return found if found is MISSING else self.keep_recent(key, found)

    def keep_recent(self, key: str, result: Any) -> Any:
        with _reordering:
            self._recent[key] = result
            self._recent.move_to_end(key)
            if len(self._recent) > _MOST_RECENT:
                self._recent.popitem(last=False)
        return result

    def has_older_methods(self) -> bool:
        """Whether any measurement was saved by a release that made it another way."""
        return any(
            one.tag in QUESTIONS and one.version < QUESTIONS[one.tag].version
            for one in list(self.measurements.values())
        )


@dataclass(frozen=True)
class TypedText:
    """As an argument of a question: a new text, which the model has to read."""

    text: str


@dataclass(frozen=True)
class Request:
    """One question, put to one study. `answer(study, *arguments)` works it out, in any process,
    and `key` finds it in the study's store. If it `reads_text`, a model has to read a typed one."""

    study: Any
    key: str
    answer: Callable[..., Any]
    arguments: tuple[Any, ...]
    reads_text: bool


class Pending(BaseException):
    """An answer is not known yet, and this thread may not stop to work it out."""

    def __init__(self, request: Request) -> None:
        self.request = request


@contextmanager
def deferring() -> Iterator[None]:
    """Within this, asking for a costly answer that is not yet known raises `Pending`."""
    token = _deferring.set(True)
    try:
        yield
    finally:
        _deferring.reset(token)


def if_known[Result](ask: Callable[..., Result], study: Any, *arguments: Any) -> Result | None:
    """The answer to a costly question, or None if it would have to be worked out."""
    try:
        with deferring():
            return ask(study, *arguments)
    except Pending:
        return None


def _reads_text(arguments: tuple[Any, ...]) -> bool:
    texts = (part.text for part in arguments if isinstance(part, Intervention | TypedText))
    return any(text is not None for text in texts)


def measured[Function: Callable[..., Any]](
    question: Question, costly: Costly = True
) -> Callable[[Function], Function]:
    """For a function of a study whose result is saved with it. The window sends `costly` work to
    a worker; a function there decides for each call."""
    QUESTIONS[question.tag] = question
    return lambda function: _answering(function, question, costly, is_saved=True)


def recent[Function: Callable[..., Any]](costly: Costly = True) -> Callable[[Function], Function]:
    """For a function of a study whose latest few results are kept, and never saved."""
    return lambda function: _answering(
        function, Question(f"{function.__module__}.{function.__name__}"), costly, is_saved=False
    )


def _answering[Function: Callable[..., Any]](
    function: Function, question: Question, costly: Costly, is_saved: bool
) -> Function:
    signature = inspect.signature(function)

    @wraps(function)
    def ask(study: Any, *given: Any, **named: Any) -> Any:
        bound = signature.bind(study, *given, **named)
        bound.apply_defaults()
        arguments = dict(list(bound.arguments.items())[1:])
        store = study.store
        key = question.key(*arguments.values())
        found = store.recall(key) if is_saved else store.recall_recent(key)
        if found is not MISSING:
            return found
        if _deferring.get() and (costly(study, **arguments) if callable(costly) else costly):
            given = tuple(arguments.values())
            raise Pending(Request(study, key, ask, given, _reads_text(given)))
        size = len(study.rows), max(study.description.layers.values())
        with using_device(study.device), blas_threads(*size) if is_saved else nullcontext():
            found = function(study, **arguments)
        return store.keep(question, key, found) if is_saved else store.keep_recent(key, found)

    return cast(Function, ask)
