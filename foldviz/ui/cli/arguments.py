"""The options of each command. They are declared apart from the commands themselves, so that
`--help` need not import the analysis."""

from pathlib import Path

from foldviz.figures.kinds import ANIMATED, FIGURES
from foldviz.figures.page import FILM_DPI, PRESETS, STILL_DPI, Page
from foldviz.options import DATA_OPTIONS
from foldviz.ui.cli.options import Parser, add_options, add_source, listing


def _json(parser: Parser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def _out(parser: Parser, what: str, required: bool = True) -> None:
    parser.add_argument("-o", "--out", type=Path, required=required, help=what)


def _cell(parser: Parser, required: bool = False) -> None:
    add_source(parser)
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


def audit(parser: Parser) -> None:
    _cell(parser)
    _json(parser)
    _spread(parser)
    parser.add_argument(
        "--deep",
        action="store_true",
        help="search more directions of wide layers for rings and links",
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


def patch(parser: Parser) -> None:
    _cell(parser, required=True)
    _json(parser)
    parser.add_argument(
        "--kind", help="axis, raw, magnitude, angle, radius, to or by (default: by shape)"
    )
    parser.add_argument("--tau", type=listing(str), help="the values to try, as in --tau=-2,0,2")
    parser.add_argument("--point", type=listing(float), help="instead, one point in the subspace")
    parser.add_argument("--rows", type=listing(int), help="patch these rows, not the held-out ones")
    parser.add_argument("--sentence", help="patch this text instead")


def link(parser: Parser) -> None:
    _cell(parser, required=True)
    _json(parser)


def transfer(parser: Parser) -> None:
    add_source(parser)
    _json(parser)
    parser.add_argument("--layer", required=True)
    parser.add_argument("--feature", required=True)
    parser.add_argument(
        "--across", required=True, metavar="COLUMN", help="what tells the kinds apart"
    )


def geometry(parser: Parser) -> None:
    add_source(parser)
    _json(parser)
    parser.add_argument("--layer")
    parser.add_argument("--feature", help="a column, or a pair as A,B; default: all that suit")
    _without(parser)


def steer(parser: Parser) -> None:
    add_source(parser)
    _json(parser)
    parser.add_argument("--layer", required=True)
    parser.add_argument("--feature", required=True, help="a column, or a pair as A,B")
    _steering(parser)
    parser.add_argument("--rows", type=listing(int), help="steer these rows, not the held-out ones")
    parser.add_argument("--sentence", help="steer this text instead")
    parser.add_argument("--generate", type=int, metavar="N", help="continue it by N tokens")
    parser.add_argument("--path", default="curve", help="curve, or straight for the best line")
    parser.add_argument(
        "--frequencies",
        type=listing(float),
        help="move only along these turns per loop, or these periods of an open shape",
    )
    _without(parser)


def positions(parser: Parser) -> None:
    add_source(parser)
    _json(parser)
    parser.add_argument("--feature", required=True)


def _steering(parser: Parser) -> None:
    parser.add_argument(
        "--to", metavar="VALUE", help="set the variable to this, as in March or 3pm"
    )
    parser.add_argument("--by", metavar="STEP", help="or add this, as in 5 or '2 days'")


def _without(parser: Parser) -> None:
    parser.add_argument(
        "--without",
        action="append",
        default=[],
        metavar="COLUMN",
        help="fit it with this column, not with all the others; 'nothing' fits it alone",
    )


def cycle(parser: Parser) -> None:
    add_source(parser)
    _json(parser)
    parser.add_argument("--layer")
    parser.add_argument("--column", help="default: every column of five classes or more")


def compare(parser: Parser) -> None:
    add_source(parser)
    _json(parser)
    parser.add_argument(
        "--against",
        required=True,
        help="the second SOURCE, with any options of its own inside the same quotes",
    )


def _filters(parser: Parser) -> None:
    parser.add_argument(
        "--search", default="", help="keep rows whose text contains this; a picture dims the rest"
    )
    parser.add_argument(
        "--regex", action="store_true", help="read --search as a regular expression"
    )
    parser.add_argument("--having", metavar="FEATURE", help="keep rows with this feature")
    parser.add_argument("--lacking", metavar="FEATURE", help="keep rows without it")
    parser.add_argument(
        "--outcome", help="predicted, 'not predicted', wrong or right, for --feature"
    )
    parser.add_argument("--held-out", action="store_true", help="keep held-out rows")


def figure(parser: Parser) -> None:
    _cell(parser)
    _out(parser, "a .png, .svg, .pdf, .gif, .mp4, .html or .csv file")
    _filters(parser)
    moving = {name: f" (GIF or MP4: {motion})" for name, motion in ANIMATED.items()}
    parser.epilog = "kinds:\n" + "\n".join(
        f"  {name:11} {kind.title}{moving.get(name, '')}" for name, kind in FIGURES.items()
    )
    parser.add_argument("--kind", default="view", help="see below")
    parser.add_argument(
        "--axes",
        help="feature, pca, pca:2,3,4, link, tsne, units:1,2,3, probes:A,B,C or classes:COLUMN",
    )
    parser.add_argument(
        "--colour",
        "--color",
        help="a feature or column; prediction, error or logit; or logit:OUTPUT",
    )
    parser.add_argument("--tau", type=float, help="show the view patched to this τ")
    parser.add_argument("--camera", type=listing(float, count=2), metavar="AZIMUTH,ELEVATION")
    parser.add_argument("--flat", action="store_true", help="a 2-D picture of the first two axes")
    parser.add_argument(
        "--standardise", "--standardize", action="store_true", help="units, for pca"
    )
    parser.add_argument("--refit", action="store_true", help="fit pca to the rows that are kept")
    parser.add_argument("--across", metavar="COLUMN", help="for --kind transfer")
    parser.add_argument("--period", type=float, help="show a variable on this period's plane")
    parser.add_argument(
        "--range", nargs=2, metavar=("FIRST", "LAST"), help="show only these values of a variable"
    )
    _steering(parser)
    _without(parser)
    parser.add_argument("--sentence", help="place this text in the view")
    parser.add_argument("--beside", metavar="LAYER", help="show this layer too, side by side")
    parser.add_argument("--against", help="a second SOURCE, side by side or for --kind compare")
    parser.add_argument("--bookmark", help="start from a saved study's bookmark")
    parser.add_argument("--view", help="start from the JSON that the window's Copy command gives")
    parser.add_argument("--preset", choices=PRESETS, default=Page.preset)
    parser.add_argument(
        "--size", type=listing(int, "x", 2), metavar="WIDTHxHEIGHT", help="in pixels"
    )
    parser.add_argument("--dpi", type=int, help=f"default: {STILL_DPI}, or {FILM_DPI} for a film")
    parser.add_argument("--title")
    parser.add_argument("--caption", default=True, help="in place of the figure's own")
    parser.add_argument("--axis-names", type=listing(str), metavar="X,Y,Z")
    parser.add_argument("--colours", "--colors", type=listing(str), help="for the legend, in order")
    parser.add_argument("--point-size", type=float, metavar="FACTOR")
    parser.add_argument("--opacity", type=float, help="of the points, up to 1")
    parser.add_argument("--text-scale", type=float, default=1.0, metavar="FACTOR")
    for flag, look, hint in (
        ("--no-images", "images", "dots only"),
        ("--no-box", "box", "leave out the box, its floor and its axes"),
        ("--no-legend", "legend", "leave out the legend"),
        ("--no-names", "names", "leave the points unnamed"),
        ("--solid-rows", "faint_rows", "draw the rows in full, not faintly behind a shape"),
    ):
        parser.add_argument(flag, dest=look, action="store_const", const=False, help=hint)
    parser.add_argument("--dark", action="store_true")
    parser.add_argument("--transparent", action="store_true")
    parser.add_argument("--no-caption", dest="caption", action="store_false")


def rows(parser: Parser) -> None:
    _cell(parser)
    _filters(parser)
    _json(parser)
    _out(parser, "a .csv, .jsonl or .parquet file", required=False)
    parser.add_argument(
        "--near", help="the 20 nearest neighbours, at --layer, of a row number or a text"
    )


def inspect(parser: Parser) -> None:
    add_source(parser)
    _json(parser)
    parser.add_argument("--layer", required=True)
    chosen = parser.add_mutually_exclusive_group(required=True)
    chosen.add_argument("--rows", type=listing(int), help="one row, or a group of them")
    chosen.add_argument("--sentence", help="a new text instead")


def report(parser: Parser) -> None:
    add_source(parser)
    _spread(parser)
    _out(parser, "an .html file")


def save(parser: Parser) -> None:
    add_source(parser)
    _spread(parser)
    _out(parser, "a .foldviz file")


def train(parser: Parser) -> None:
    parser.add_argument(
        "recipe",
        metavar="RECIPE",
        help="fold, ring, superposition, link, unlinked, xor, shell or plain; or adder",
    )
    _out(parser, "the folder to write")
    _json(parser)
    add_options(parser, DATA_OPTIONS)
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


def sweep(parser: Parser) -> None:
    parser.add_argument("kind", choices=("emergence", "evasion"))
    _out(parser, "the folder that keeps the runs (default: ./foldviz-KIND)", required=False)
    _json(parser)
    _spread(parser)
    add_options(parser, DATA_OPTIONS)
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


def zoo(parser: Parser) -> None:
    parser.add_argument("sources", metavar="SOURCE", nargs="*", help="default: the bundled models")
    _out(parser, "also write the figure", required=False)
    _json(parser)
    add_options(parser, DATA_OPTIONS)
    parser.add_argument("--layer")
    parser.add_argument("--feature")


def cache(parser: Parser) -> None:
    parser.add_argument("--clear", action="store_true")
    _json(parser)
