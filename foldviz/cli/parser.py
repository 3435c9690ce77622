"""The commands and their arguments. Nothing heavy is imported here, so `--help` is instant."""

import shlex
from argparse import ArgumentParser, ArgumentTypeError, Namespace, RawDescriptionHelpFormatter
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any, NoReturn

from foldviz import __version__
from foldviz.errors import InputError
from foldviz.figures.names import ANIMATED, KINDS
from foldviz.figures.page import PRESETS, Page
from foldviz.locations import bundled_models
from foldviz.options import Options

# Each command's module and summary.
COMMANDS = {
    "audit": ("analyses", "verdicts and shapes; with --layer and --feature, the evidence too"),
    "patch": ("analyses", "sweep τ and watch the outputs"),
    "link": ("analyses", "the linking number of a feature's two classes"),
    "cycle": ("analyses", "whether a column's class means lie on a ring"),
    "compare": ("analyses", "two models on the same rows, cell by cell"),
    "figure": ("exports", "a figure or an animation, or its numbers"),
    "report": ("exports", "one self-contained HTML file"),
    "rows": ("exports", "search, filter and export rows, or find neighbours"),
    "save": ("exports", "audit, and write a .foldviz file"),
    "train": ("lab", "train a head from a recipe"),
    "sweep": ("lab", "the emergence or the evasion experiment"),
    "zoo": ("lab", "models side by side"),
    "cache": ("exports", "show or clear the cache"),
}
_DATA_OPTIONS = ("data", "text", "features", "group", "split", "encoder", "device")


class Parser(ArgumentParser):
    def __init__(self, prog: str, usage: str | None = None, description: str | None = None) -> None:
        super().__init__(
            prog,
            usage,
            description,
            formatter_class=RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See {self.prog} --help.")


def listing(
    kind: Callable[[str], Any], separator: str = ",", count: int | None = None
) -> Callable[[str], tuple[Any, ...]]:
    def values(text: str) -> tuple[Any, ...]:
        found = tuple(kind(part.strip()) for part in text.split(separator))
        if count not in (None, len(found)):
            raise ArgumentTypeError(f"give {count} values separated by {separator!r}")
        return found

    return values


def parse(words: list[str]) -> Namespace:
    command = words[0] if words and words[0] in COMMANDS else None
    asks = any(word.startswith(("--layer", "--feature", "-h", "--help")) for word in words)
    if command == "link" and not asks and all(word.startswith("-") for word in words[1:2]):
        command = None  # the bundled model of that name
    if command is None:
        listed = "\n".join(f"  {name:9} {summary}" for name, (_, summary) in COMMANDS.items())
        parser = Parser(
            "foldviz",
            "foldviz [SOURCE] [options]\n       foldviz COMMAND ...",
            f"With no command, opens the window.\n\ncommands:\n{listed}",
        )
        parser.add_argument("--version", action="version", version=__version__)
        _source(parser, nargs="?", default="fold")
    else:
        parser = Parser(f"foldviz {command}", description=COMMANDS[command][1])
        _ARGUMENTS[command](parser)
    return parser.parse_args(words[bool(command) :], Namespace(command=command))


def options_from(
    arguments: Namespace, source: str | None = None, only: tuple[str, ...] | None = None
) -> Options:
    names = [option.name for option in fields(Options)[1:] if only is None or option.name in only]
    given = {name: getattr(arguments, name, None) for name in names}
    return Options.given(arguments.source if source is None else source, given)


def second_options(arguments: Namespace) -> Options:
    """`--against` is a source with any options of its own; the rows are the first model's."""
    words = (
        [arguments.against] if Path(arguments.against).exists() else shlex.split(arguments.against)
    )
    parser = Parser("foldviz compare")
    _source(parser)
    shared = (*_DATA_OPTIONS[:5], "numeric", "seed", "device")
    return options_from(
        parser.parse_args(words, Namespace(**{name: getattr(arguments, name) for name in shared}))
    )


def data_options(arguments: Namespace, source: str = "") -> Options:
    return options_from(arguments, source, _DATA_OPTIONS)


def _options(parser: Parser, only: tuple[str, ...] | None = None) -> None:
    group = parser.add_argument_group("opening the source")
    kinds: dict[str, dict[str, Any]] = {
        "features": {"type": listing(str)},
        "numeric": {"type": listing(str)},
        "seed": {"type": int},
        "pin": {"action": "append"},
    }
    for option in fields(Options)[1:]:
        if only is None or option.name in only:
            kind = (
                {"action": "store_true"} if option.default is False else kinds.get(option.name, {})
            )
            group.add_argument(
                "--" + option.name.replace("_", "-"), help=option.metadata["help"], **kind
            )


def _source(parser: Parser, **how: Any) -> None:
    names = ", ".join(bundled_models())
    parser.add_argument(
        "source",
        metavar="SOURCE",
        help=f"{names}; a folder, weights, activations, hf:NAME or a .foldviz file",
        **how,
    )
    _options(parser)


def _json(parser: Parser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def _out(parser: Parser, what: str, required: bool = True) -> None:
    parser.add_argument("-o", "--out", type=Path, required=required, help=what)


def _cell(parser: Parser, required: bool = False) -> None:
    _source(parser)
    parser.add_argument("--layer", required=required)
    parser.add_argument("--feature", required=required)
    parser.add_argument(
        "--output",
        action="append",
        help="the output or token to follow; give it twice for one minus the other",
    )


def _spread(parser: Parser) -> None:
    parser.add_argument("--jobs", type=int, default=1, help="local processes to use")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="a Dask scheduler to use")


def _audit(parser: Parser) -> None:
    _cell(parser)
    _json(parser)
    _spread(parser)
    parser.add_argument(
        "--deep", action="store_true", help="search wide layers for rings and links too"
    )
    parser.add_argument(
        "--cv", action="store_true", help="for one cell: five-fold cross-validation"
    )
    parser.add_argument(
        "--power", action="store_true", help="for one cell: which planted shapes would be found"
    )
    parser.add_argument(
        "--fail-on",
        type=listing(str),
        default=(),
        metavar="VERDICTS",
        help="exit 1 on these; 'hidden' includes 'partly hidden'",
    )


def _patch(parser: Parser) -> None:
    _cell(parser, True)
    _json(parser)
    parser.add_argument("--kind", help="axis, raw, magnitude, angle or radius (default: by shape)")
    parser.add_argument("--tau", type=listing(float), help="the values to try, as in --tau=-2,0,2")
    parser.add_argument("--point", type=listing(float), help="instead, one point in the subspace")
    parser.add_argument("--rows", type=listing(int), help="patch these rows, not the held-out ones")
    parser.add_argument("--sentence", help="patch this text instead")


def _link(parser: Parser) -> None:
    _cell(parser, True)
    _json(parser)


def _cycle(parser: Parser) -> None:
    _source(parser)
    _json(parser)
    parser.add_argument("--layer")
    parser.add_argument("--column", help="default: every column of five classes or more")


def _compare(parser: Parser) -> None:
    _source(parser)
    _json(parser)
    parser.add_argument(
        "--against",
        required=True,
        help="the second SOURCE, with any options of its own inside the same quotes",
    )


def _filters(parser: Parser) -> None:
    parser.add_argument("--search", default="", help="keep rows whose text contains this")
    parser.add_argument(
        "--regex", action="store_true", help="read --search as a regular expression"
    )
    parser.add_argument("--having", metavar="FEATURE", help="keep rows with this feature")
    parser.add_argument("--lacking", metavar="FEATURE", help="keep rows without it")
    parser.add_argument(
        "--outcome", help="predicted, 'not predicted', wrong or right, for --feature"
    )
    parser.add_argument("--held-out", action="store_true", help="keep held-out rows")


def _figure(parser: Parser) -> None:
    _cell(parser)
    _out(parser, "a .png, .svg, .pdf, .gif, .mp4 or .csv file")
    _filters(parser)
    moving = {name: f" (GIF or MP4: {motion})" for name, motion in ANIMATED.items()}
    parser.epilog = "kinds:\n" + "\n".join(
        f"  {name:11} {title}{moving.get(name, '')}" for name, title in KINDS.items()
    )
    parser.add_argument("--kind", default="view", help="see below")
    parser.add_argument(
        "--axes", help="feature, pca, link, tsne, units:1,2,3, probes:A,B,C or classes:COLUMN"
    )
    parser.add_argument(
        "--colour",
        "--color",
        help="a feature or column; prediction, error or logit; or logit:OUTPUT",
    )
    parser.add_argument("--tau", type=float, help="show the view patched to this τ")
    parser.add_argument("--camera", type=listing(float, count=2), metavar="AZIMUTH,ELEVATION")
    parser.add_argument("--sentence", help="place this text in the view")
    parser.add_argument("--beside", metavar="LAYER", help="show this layer too, side by side")
    parser.add_argument("--against", help="a second SOURCE, side by side or for --kind compare")
    parser.add_argument("--bookmark", help="start from a saved study's bookmark")
    parser.add_argument("--view", help="start from the JSON that the window's Copy command gives")
    parser.add_argument("--preset", choices=PRESETS, default=Page.preset)
    parser.add_argument(
        "--size", type=listing(int, "x", 2), metavar="WIDTHxHEIGHT", help="in pixels"
    )
    parser.add_argument("--dpi", type=int, default=Page.dpi)
    parser.add_argument("--transparent", action="store_true")
    parser.add_argument("--no-caption", dest="caption", action="store_false")


def _rows(parser: Parser) -> None:
    _cell(parser)
    _filters(parser)
    _json(parser)
    _out(parser, "a .csv, .jsonl or .parquet file", False)
    parser.add_argument(
        "--near", help="the 20 nearest neighbours, at --layer, of a row number or a text"
    )


def _written(what: str) -> Callable[[Parser], None]:
    def arguments(parser: Parser) -> None:
        _source(parser)
        _spread(parser)
        _out(parser, what)

    return arguments


def _train(parser: Parser) -> None:
    parser.add_argument(
        "recipe",
        metavar="RECIPE",
        help="fold, ring, superposition, link, unlinked, xor, shell or plain",
    )
    _out(parser, "the folder to write")
    _json(parser)
    _options(parser, _DATA_OPTIONS)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--feature", help="the feature to shape; for superposition, two")
    parser.add_argument("--layer", help="default: hidden2")
    parser.add_argument(
        "--harmonic",
        "--winding",
        dest="turns",
        type=int,
        help="a ring's harmonic, or a link's winding number",
    )
    for name, kind in (("steps", int), ("width", int), ("weight-decay", float), ("rate", float)):
        parser.add_argument(f"--{name}", type=kind)
    parser.add_argument(
        "--overwrite", action="store_true", help="replace a model that is already in the folder"
    )


def _sweep(parser: Parser) -> None:
    parser.add_argument("kind", choices=("emergence", "evasion"))
    _out(parser, "the folder that keeps the runs (default: ./foldviz-KIND)", False)
    _json(parser)
    _spread(parser)
    _options(parser, _DATA_OPTIONS)
    for name, kind in (
        ("strengths", float),
        ("seeds", int),
        ("steps", int),
        ("widths", int),
        ("weight-decays", float),
        ("adversaries", str),
    ):
        parser.add_argument(f"--{name}", type=listing(kind), help="separated by commas")
    parser.add_argument("--refit-every", type=int, help="steps between refits of the adversary")
    parser.add_argument("--feature")
    parser.add_argument("--layer")


def _zoo(parser: Parser) -> None:
    parser.add_argument("sources", metavar="SOURCE", nargs="*", help="default: the bundled models")
    _out(parser, "also write the figure", False)
    _json(parser)
    _options(parser, _DATA_OPTIONS)
    parser.add_argument("--layer")
    parser.add_argument("--feature")


def _cache(parser: Parser) -> None:
    parser.add_argument("--clear", action="store_true")
    _json(parser)


_ARGUMENTS = {
    "audit": _audit,
    "patch": _patch,
    "link": _link,
    "cycle": _cycle,
    "compare": _compare,
    "figure": _figure,
    "report": _written("an .html file"),
    "rows": _rows,
    "save": _written("a .foldviz file"),
    "train": _train,
    "sweep": _sweep,
    "zoo": _zoo,
    "cache": _cache,
}
