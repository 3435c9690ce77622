"""The listing of commands, and their parser. Nothing heavy is imported from here, so `--help` is
instant."""

from argparse import Namespace
from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, Any

from foldviz.ui.cli import arguments
from foldviz.ui.cli.options import Parser, add_source
from foldviz.version import __version__

if TYPE_CHECKING:
    from foldviz.ui.cli.output import Answer

type AddOptions = Callable[[Parser], None]


class Command:
    """The function called `name` in the module `foldviz.ui.cli.<module>`. It takes the parsed
    arguments and returns an `Answer`. `add_options` may be shared with other commands."""

    def __init__(self, name: str, module: str, add_options: AddOptions, summary: str) -> None:
        self.name = name
        self.module = module
        self.add_options = add_options
        self.summary = summary

    def load(self) -> Callable[[Namespace], Answer]:
        module = import_module(f"foldviz.ui.cli.{self.module}")
        run: Callable[[Namespace], Answer] = getattr(module, self.name)
        return run


COMMANDS = (
    Command(
        "audit",
        "audit",
        arguments.audit,
        "verdicts and shapes; with --layer and --feature, the evidence too",
    ),
    Command(
        "geometry",
        "analyses",
        arguments.geometry,
        "the shape of each variable: line, curve, helix, loop or sheet",
    ),
    Command("patch", "analyses", arguments.patch, "sweep τ and watch the outputs"),
    Command(
        "steer",
        "steering",
        arguments.steer,
        "set a variable to a value, or add a step, and see the answer",
    ),
    Command(
        "positions",
        "steering",
        arguments.positions,
        "by layer and position: where a variable is read, and steered",
    ),
    Command("link", "analyses", arguments.link, "the linking number of a feature's two classes"),
    Command(
        "transfer",
        "analyses",
        arguments.transfer,
        "fit a probe on one kind of row, and test it on another",
    ),
    Command("cycle", "analyses", arguments.cycle, "whether a column's class means lie on a ring"),
    Command("compare", "analyses", arguments.compare, "two models on the same rows, cell by cell"),
    Command("figure", "exports", arguments.figure, "a figure or an animation, or its numbers"),
    Command("report", "exports", arguments.report, "one self-contained HTML file"),
    Command(
        "rows", "exports", arguments.rows, "search, filter and export rows, or find neighbours"
    ),
    Command(
        "inspect",
        "inspection",
        arguments.inspect,
        "a row's labels and neighbours, or what sets a group apart",
    ),
    Command("save", "exports", arguments.save, "audit, and write a .foldviz file"),
    Command("train", "lab", arguments.train, "train a head from a recipe"),
    Command("sweep", "lab", arguments.sweep, "the emergence or the evasion experiment"),
    Command("zoo", "lab", arguments.zoo, "models side by side"),
    Command("cache", "exports", arguments.cache, "show or clear the cache"),
)
_WINDOW = "(window)"  # argparse has no default subcommand, so this is put before the user's words


def parse(words: list[str]) -> Namespace:
    """The result's `command` is one of `COMMANDS`, or None to open the window."""
    parser = Parser("foldviz", add_help=False)
    subparsers = parser.add_subparsers(prog="foldviz", parser_class=_Subparser)
    for command in COMMANDS:
        subparsers.add_parser(
            command.name, description=command.summary, add_options=command.add_options
        ).set_defaults(command=command)
    subparsers.add_parser(_WINDOW, prog="foldviz", add_options=_window).set_defaults(command=None)
    if not _starts_with_a_command(words):
        words = [_WINDOW, *words]
    return parser.parse_args(_with_signed_values(words))


class _Subparser(Parser):
    """Adds its options only once it is chosen. Adding every command's would slow the start."""

    def __init__(self, prog: str, add_options: AddOptions, **settings: Any) -> None:
        super().__init__(prog, **settings)
        self._add_options = add_options

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> tuple[Any, list[str]]:
        self._add_options(self)
        parsed, unrecognised = super().parse_known_args(args, namespace)
        if unrecognised:  # refused here, so that the message points to this command's --help
            self.error(f"unrecognized arguments: {' '.join(unrecognised)}")
        return parsed, []


def _window(parser: Parser) -> None:
    listed = "\n".join(f"  {command.name:9} {command.summary}" for command in COMMANDS)
    parser.usage = "foldviz [SOURCE] [options]\n       foldviz COMMAND ..."
    parser.description = f"With no command, opens the window.\n\ncommands:\n{listed}"
    parser.add_argument("--version", action="version", version=__version__)
    add_source(parser, nargs="?", default="fold")


def _starts_with_a_command(words: list[str]) -> bool:
    """`link` is also a bundled model, which `foldviz link` opens in the window. It is the command
    only when a source follows it, or when a cell or help is asked for."""
    if words[:1] == ["link"]:
        has_source = len(words) > 1 and not words[1].startswith("-")
        asks = any(word.startswith(("--layer", "--feature", "-h", "--help")) for word in words)
        return has_source or asks
    return bool(words) and any(words[0] == command.name for command in COMMANDS)


def _with_signed_values(words: list[str]) -> list[str]:
    """argparse would take the -$2 in `--by -$2` for an option."""
    joined: list[str] = []
    for word in words:
        if joined[-1:] in (["--to"], ["--by"]) and word[:1] == "-" and word[:2] != "--":
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return joined
