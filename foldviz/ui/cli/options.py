"""The options that open a source, which every command shares."""

import os
import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace, RawDescriptionHelpFormatter
from collections.abc import Callable
from dataclasses import fields
from typing import Any, NoReturn

from foldviz.core.errors import InputError
from foldviz.core.locations import bundled_models
from foldviz.options import DATA_OPTIONS, REPEATED, Options

# A quotation opens at the start of a word or of an option's value, or right after another.
_QUOTED = re.compile(r"""(?<![^\s='"])(?:'([^']*)'|"([^"]*)")(?![^\s'"])|\\( )""")
_WORD = re.compile(rf"(?:{_QUOTED.pattern}|\S)+")


class Parser(ArgumentParser):
    def __init__(self, prog: str, **settings: Any) -> None:
        super().__init__(
            prog, formatter_class=RawDescriptionHelpFormatter, allow_abbrev=False, **settings
        )

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See {self.prog} --help.")


def listing(
    kind: Callable[[str], Any], separator: str = ",", count: int | None = None
) -> Callable[[str], tuple[Any, ...]]:
    """An argument type that reads several values from one word, as in `--rows 3,4,5`."""

    def values(text: str) -> tuple[Any, ...]:
        parsed = tuple(kind(part.strip()) for part in text.split(separator))
        if count not in (None, len(parsed)):
            raise ArgumentTypeError(f"give {count} values separated by {separator!r}")
        return parsed

    return values


def options_from(
    arguments: Namespace, source: str | None = None, only: tuple[str, ...] | None = None
) -> Options:
    names = [option.name for option in fields(Options)[1:] if only is None or option.name in only]
    given = {name: getattr(arguments, name, None) for name in names}
    return Options.given(arguments.source if source is None else source, given)


def split_words(line: str) -> list[str]:
    """Split a line as a shell would, but keep the backslashes of a Windows path and an apostrophe
    inside a word."""
    words = (word[0] for word in _WORD.finditer(line))
    return [_QUOTED.sub(lambda part: part[1] or part[2] or part[3] or "", word) for word in words]


def second_options(arguments: Namespace) -> Options:
    """`--against` is a source with any options of its own; the rows are the first model's."""
    given = arguments.against
    words = [given] if os.path.exists(given) else split_words(given)
    parser = Parser("foldviz compare")
    add_source(parser)
    shared = (*DATA_OPTIONS[:5], "numeric", "cyclic", "order", "pair", "seed", "device", "sample")
    inherited = Namespace(**{name: getattr(arguments, name) for name in shared})
    return options_from(parser.parse_args(words, inherited))


def data_options(arguments: Namespace, source: str = "") -> Options:
    return options_from(arguments, source, DATA_OPTIONS)


def add_options(parser: Parser, only: tuple[str, ...] | None = None) -> None:
    group = parser.add_argument_group("opening the source")
    kinds: dict[str, dict[str, Any]] = {
        **{name: {"type": listing(str)} for name in ("features", "numeric", "parts", "layers")},
        **{name: {"type": int} for name in ("seed", "sample")},
        **{name: {"action": "append"} for name in REPEATED},
    }
    for option in fields(Options)[1:]:
        if only is None or option.name in only:
            kind = (
                {"action": "store_true"} if option.default is False else kinds.get(option.name, {})
            )
            group.add_argument(
                "--" + option.name.replace("_", "-"), help=option.metadata["help"], **kind
            )


def add_source(parser: Parser, **how: Any) -> None:
    names = ", ".join(bundled_models())
    parser.add_argument(
        "source",
        metavar="SOURCE",
        help=f"{names}; a folder, weights, activations, hf:NAME or a .foldviz file",
        **how,
    )
    add_options(parser)
