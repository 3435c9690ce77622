"""The errors that a user is meant to read, and the wrapper around every read of a file."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

_MOST_CHOICES = 30  # listed in one message; more would bury its first sentence

type Watcher = Callable[[Path], None]
_watchers: ContextVar[tuple[Watcher, ...]] = ContextVar("watchers", default=())


class InputError(ValueError):
    """Something the user gave cannot be used; the message says what, and what to do."""


class MissingModel(InputError):
    """A study's model cannot be found or fetched. What needs only its activations can go on."""


class TooLarge(InputError):
    """A model's weights do not fit in the memory that is free."""


class Cancelled(BaseException):
    """The user stopped a job. Not an `Exception`, so no handler on the way swallows it."""


@contextmanager
def watching_inputs(watcher: Watcher) -> Iterator[None]:
    """Within this, `watcher` hears of each input before this thread reads it."""
    token = _watchers.set((*_watchers.get(), watcher))
    try:
        yield
    finally:
        _watchers.reset(token)


def note_input(path: Path | str) -> None:
    for watcher in _watchers.get():
        watcher(Path(path))


@contextmanager
def reading(path: Path | str, expected: str) -> Iterator[None]:
    """Turn whatever a parser raises on a bad file into one message that names the file.

    The file also becomes an input, which no output may replace.
    """
    note_input(path)
    try:
        yield
    except InputError:
        raise
    except FileNotFoundError as error:
        raise InputError(f"{error.filename or path} does not exist.") from error
    except UnicodeDecodeError as error:
        raise InputError(
            f"{path} is not in the UTF-8 encoding (byte {error.start}). Save it as UTF-8."
        ) from error
    except Exception as error:
        raise InputError(f"{path} cannot be read as {expected}: {cause_of(error)}") from error


def cause_of(error: BaseException) -> str:
    """The first line of a library's message, with the next if the first only introduces it."""
    lines = re.sub(r":\s*\n\s*", ": ", str(error).strip(), count=1).splitlines()
    return (lines or [type(error).__name__])[0][:200]


@contextmanager
def needing(package: str, purpose: str) -> Iterator[None]:
    """Around the import of a package that only an extra installs."""
    try:
        yield
    except ImportError as error:
        raise InputError(f'{purpose} needs one more package: pip install "{package}"') from error


def unknown(kind: str, name: object, choices: Iterable[object]) -> InputError:
    """The error for a name that is not among `choices`."""
    names = [str(choice) for choice in choices]
    listed = ", ".join(names[:_MOST_CHOICES]) + (", …" if len(names) > _MOST_CHOICES else "")
    return InputError(f"There is no {kind} {name!r}. Choose from: {listed or 'none'}.")
