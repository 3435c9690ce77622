"""Which files a study was read from, so that no output replaces one."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import wraps
from pathlib import Path
from typing import Any, Protocol

from foldviz.core.errors import InputError, note_input, watching_inputs

SAVED_STUDY = ".foldviz"
# No model or table is read from these, so a figure kept beside its model can be made again.
_PRODUCTS = (".png", ".svg", ".pdf", ".gif", ".mp4", ".html", ".htm", SAVED_STUDY)
_MODEL_DEPTH = 3  # bounds the search where a model lies in a home folder, or links form a loop


class HasInputs(Protocol):
    inputs: frozenset[Path]


def recording_inputs[**Arguments, Opened: HasInputs](
    opener: Callable[Arguments, Opened],
) -> Callable[Arguments, Opened]:
    """Give the study that `opener` returns every file that was read on the way."""

    @wraps(opener)
    def record(*arguments: Arguments.args, **named: Arguments.kwargs) -> Opened:
        files: set[Path] = set()
        with watching_inputs(lambda path: files.update(input_files(path))):
            study = opener(*arguments, **named)
        study.inputs = frozenset(files)
        return study

    return record


def note_model(path: Path) -> None:
    """All of a model's folder counts: libraries read it unseen, or the cache spares the reading."""
    for file in input_files(path, _MODEL_DEPTH):
        note_input(file)


def note_given(*given: Any) -> None:
    """The files behind a Python caller's arguments: paths, and memory-mapped arrays."""
    for argument in given:
        if isinstance(argument, str | os.PathLike):
            note_input(os.fspath(argument))
        else:
            _note_mapped(argument)


def input_files(path: Path, depth: int = 1) -> list[Path]:
    """A file, or the files of a folder, by paths that outlast a change of working folder."""
    path = Path(os.path.expanduser(path))
    if os.path.isdir(path):
        inside = _files_in(path.resolve(), depth)
        return [file for file in inside if file.suffix.lower() not in _PRODUCTS]
    return [path.parent.resolve() / path.name] if os.path.isfile(path) else []


def check_output(output: Path, inputs: Iterable[Path], resaving: bool = False) -> None:
    """Refuse a file that is one of `inputs` under any name, or a folder that holds one.

    When `resaving`, a study may replace the saved study that it was opened from.
    """
    _refuse(output, _occupants(output), inputs, resaving)


@contextmanager
def sparing_inputs(output: Path | None, resaving: bool = False) -> Iterator[None]:
    """`check_output` on each input as it is met, and so before any long work on it."""
    if output is None or not (occupants := _occupants(output)):
        yield
        return
    with watching_inputs(lambda path: _refuse(output, occupants, input_files(path), resaving)):
        yield


def _refuse(
    output: Path, occupants: Collection[object], inputs: Iterable[Path], resaving: bool
) -> None:
    place = output.resolve() if occupants else None
    for file in sorted(inputs) if occupants else ():
        clashes = _identity(file) in occupants or place in file.parents
        if not clashes or (resaving and file.suffix.lower() == SAVED_STUDY):
            continue
        if output.is_dir():
            raise InputError(
                f"{output} holds the input {file}, so nothing is written there. Choose another "
                "folder for the output."
            )
        alias = "" if file == output.absolute() else f" ({file})"
        raise InputError(
            f"{output} is one of the inputs{alias}, so it is not replaced. Choose another name "
            "for the output."
        )


def _occupants(output: Path) -> set[object]:
    """The files that writing to `output` could replace."""
    files = _files_in(output, _MODEL_DEPTH) if os.path.isdir(output) else [output]
    return set(map(_identity, files)) - {None}


def _identity(file: Path) -> object:
    """The same for every spelling of a file and every link to it; None if there is no such file."""
    try:
        status = file.stat()
    except OSError, ValueError:
        return None
    # Some network drives number no files.
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.normcase(file.resolve())


def _files_in(folder: Path, depth: int) -> Iterator[Path]:
    with suppress(OSError):
        for path in folder.iterdir():
            if os.path.isfile(path):
                yield path
            elif depth > 1 and not path.name.startswith("."):
                yield from _files_in(path, depth - 1)


def _note_mapped(item: Any) -> None:
    import numpy as np

    is_nested = isinstance(item, list | tuple) and item and not np.isscalar(item[0])
    if is_nested or isinstance(item, Mapping):
        for part in item if is_nested else item.values():
            _note_mapped(part)
    while isinstance(item, np.ndarray):  # a view keeps the array that it came from as its base
        if isinstance(item, np.memmap) and item.filename:
            note_input(item.filename)
        item = item.base
