"""The commands. Nothing heavy is imported from here, so `--help` is instant."""

from argparse import Namespace

from foldviz.ui.cli.arguments import ARGUMENTS
from foldviz.ui.cli.options import Parser, add_source
from foldviz.version import __version__

# Each command's module and summary.
COMMANDS = {
    "audit": ("audit", "verdicts and shapes; with --layer and --feature, the evidence too"),
    "geometry": ("analyses", "the shape of each variable: line, curve, helix, loop or sheet"),
    "patch": ("analyses", "sweep τ and watch the outputs"),
    "steer": ("steering", "set a variable to a value, or add a step, and see the answer"),
    "positions": ("steering", "by layer and position: where a variable is read, and steered"),
    "link": ("analyses", "the linking number of a feature's two classes"),
    "transfer": ("analyses", "fit a probe on one kind of row, and test it on another"),
    "cycle": ("analyses", "whether a column's class means lie on a ring"),
    "compare": ("analyses", "two models on the same rows, cell by cell"),
    "figure": ("exports", "a figure or an animation, or its numbers"),
    "report": ("exports", "one self-contained HTML file"),
    "rows": ("exports", "search, filter and export rows, or find neighbours"),
    "inspect": ("inspection", "a row's labels and neighbours, or what sets a group apart"),
    "save": ("exports", "audit, and write a .foldviz file"),
    "train": ("lab", "train a head from a recipe"),
    "sweep": ("lab", "the emergence or the evasion experiment"),
    "zoo": ("lab", "models side by side"),
    "cache": ("exports", "show or clear the cache"),
}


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
        add_source(parser, nargs="?", default="fold")
    else:
        parser = Parser(f"foldviz {command}", description=COMMANDS[command][1])
        ARGUMENTS[command](parser)
    return parser.parse_args(
        _with_signed_values(words[bool(command) :]), Namespace(command=command)
    )


def _with_signed_values(words: list[str]) -> list[str]:
    """argparse would take the -$2 in `--by -$2` for an option."""
    joined: list[str] = []
    for word in words:
        if joined[-1:] in (["--to"], ["--by"]) and word[:1] == "-" and word[:2] != "--":
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return joined
