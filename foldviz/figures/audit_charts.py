"""Charts of the audit: the grid, the V, the features side by side, and two models compared."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from foldviz.audit import sentences
from foldviz.audit.comparison import Difference
from foldviz.audit.results import Audit, Cell
from foldviz.audit.verdicts import VERDICT_COLOURS
from foldviz.core import palette
from foldviz.figures.canvas import Canvas, Chart
from foldviz.questions.store import recent
from foldviz.study import Study
from foldviz.view import View

_LEAST_CHANGE = 0.01  # in score; a smaller difference between models may be real but matters little
_NUDGE = 0.1  # of a column, to either side, so that two equal scores do not cover each other
_SMALLEST_TEXT = 0.45  # of the font size; a cell that needs smaller text shows only its colour
_LETTERS_FOR_TWO_SCORES = 15  # of a cell's width: "+0.17 / +0.01", and a margin


def cell_table(cells: Sequence[Cell]) -> dict[str, list[Any]]:
    table: dict[str, list[Any]] = {
        name: [getattr(cell, name) for cell in cells]
        for name in ("layer", "feature", "verdict", "metric")
    }
    for name in ("linear", "nonlinear"):
        for part, suffix in (("value", ""), ("low", "_low"), ("high", "_high")):
            table[name + suffix] = [getattr(getattr(cell, name), part, np.nan) for cell in cells]
    return table | {"shape": [str(cell.shape or "") for cell in cells]}


def _cells(study: Study, layer: str | None = None, feature: str | None = None) -> list[Cell]:
    return list(study.audit(layer, feature).cells)


def _heat_map(
    canvas: Canvas, axes: Any, cells: Sequence[Cell], looks: Sequence[tuple[str, str, bool]]
) -> None:
    """`looks` holds each cell's colour, text, and whether it is outlined."""
    from matplotlib.patches import Rectangle

    layers = list(dict.fromkeys(cell.layer for cell in cells))
    features = list(dict.fromkeys(cell.feature for cell in cells))
    # Roughly the room for text in one cell, in points.
    cell_height = 0.5 * canvas.figure.get_figheight() * 72 / len(features)
    cell_width = 0.75 * canvas.figure.get_figwidth() * 72 / len(layers)
    lines = max(text.count("\n") for _, text, _ in looks) + 1
    letters = max(len(line) or 1 for _, text, _ in looks for line in text.split("\n"))
    size = min(0.9 * canvas.font_size, cell_height / lines, cell_width / (0.68 * letters))
    for cell, (colour, text, outlined) in zip(cells, looks, strict=True):
        x, y = layers.index(cell.layer), features.index(cell.feature)
        axes.add_patch(
            Rectangle(
                (x - 0.47, y - 0.45),
                0.94,
                0.9,
                fc=colour,
                ec=canvas.theme.ink if outlined else canvas.theme.rule,
                lw=1.2 if outlined else 0.4,
            )
        )
        if size > _SMALLEST_TEXT * canvas.font_size:
            axes.text(
                x,
                y,
                text,
                ha="center",
                va="center",
                size=size,
                color=palette.LIGHT.ink,
                weight="bold" if outlined else None,
            )
    axes.set(xlim=(-0.5, len(layers) - 0.5), ylim=(len(features) - 0.5, -0.5), frame_on=False)
    axes.set_yticks(
        range(len(features)),
        [palette.shortened(name, 22) for name in features],
        size=min(canvas.font_size, 1.1 * cell_height),
    )
    canvas.name_ticks(axes, layers)
    axes.tick_params(length=0)


def _between_scores(canvas: Canvas, layers: int) -> str:
    """A cell's two scores stand side by side where there is room."""
    return " / " if canvas.columns > _LETTERS_FOR_TWO_SCORES * layers else "\n"


def grid_chart(study: Study, view: View) -> Chart:
    return chart_of_cells(_cells(study))


def chart_of_cells(cells: Sequence[Cell]) -> Chart:
    def draw(canvas: Canvas) -> None:
        from matplotlib.patches import Patch

        between = _between_scores(canvas, len({cell.layer for cell in cells}))
        texts = [
            f"{cell.linear.value:z.2f}{between}{cell.nonlinear.value:z.2f}"
            if cell.linear and cell.nonlinear
            else ""
            for cell in cells
        ]
        looks = [
            (VERDICT_COLOURS[cell.verdict], text, cell.is_hidden)
            for cell, text in zip(cells, texts, strict=True)
        ]
        _heat_map(canvas, canvas.panels()[0], cells, looks)
        shown = [name for name in VERDICT_COLOURS if any(cell.verdict == name for cell in cells)]
        for verdict in shown:
            canvas.key(
                Patch(
                    fc=VERDICT_COLOURS[verdict],
                    ec=canvas.theme.ink if "hidden" in verdict else canvas.theme.rule,
                ),
                verdict,
            )

    return Chart(
        "Held-out score: linear, then non-linear",
        sentences.summary(Audit(tuple(cells))),
        draw,
        cell_table(cells),
    )


def _without_shared_column(names: list[str]) -> tuple[str, list[str]]:
    """Features such as month=May and month=June are named once, as month, May and June."""
    parts = [name.partition("=") for name in names]
    if len({column for column, _, _ in parts}) > 1 or not all(value for _, _, value in parts):
        return "", names
    return parts[0][0], [value for _, _, value in parts]


def _paired(cells: Sequence[Cell], along: str, title: str, sentence: str) -> Chart:
    """The cells' linear and non-linear scores. `along` is the x axis: "layer" or "feature"."""
    table = cell_table(cells)

    def draw(canvas: Canvas) -> None:
        (axes,) = canvas.panels()
        for series, (name, label) in enumerate(
            (("linear", "linear probe"), ("nonlinear", "best non-linear read-out"))
        ):
            x = np.arange(len(cells)) + (0 if along == "layer" else _NUDGE * (2 * series - 1))
            canvas.line(
                axes,
                x,
                table[name],
                label,
                series,
                ls=("-", "--")[series] if along == "layer" else "",
            )
            axes.vlines(
                x, table[f"{name}_low"], table[f"{name}_high"], color=canvas.series_colour(series)
            )
        if along == "feature":  # so that the eye pairs the two scores, and sees their gap
            places = np.arange(len(cells))
            ends = [places - _NUDGE, places + _NUDGE], [table["linear"], table["nonlinear"]]
            axes.plot(*ends, color=canvas.theme.rule, zorder=1)
        if not all(cell.numeric for cell in cells):
            canvas.level(axes, 0.5, "chance")
        axes.set(
            ylabel=f"held-out {' or '.join(dict.fromkeys(table['metric']))}, with 95% interval",
            ylim=(min(0.4, axes.get_ylim()[0]), 1.02),
        )
        column, names = _without_shared_column(table[along])
        axes.set_xlabel(column)
        canvas.name_ticks(axes, names)

    return Chart(title, sentence, draw, table)


def layers_chart(study: Study, view: View) -> Chart:
    cells = _cells(study, feature=view.feature)
    said = f"At no layer is {view.feature} hidden from a linear probe."
    if hidden := sentences.listed(cell.layer for cell in cells if cell.is_hidden):
        said = f"A linear probe misses {view.feature} at {hidden}."
    return _paired(cells, "layer", f"{view.feature}, layer by layer", said)


def features_chart(study: Study, view: View) -> Chart:
    cells = _cells(study, view.layer)
    said = f"No feature is hidden from a linear probe at {view.layer}."
    if hidden := sentences.listed(cell.feature for cell in cells if cell.is_hidden):
        said = f"At {view.layer}, a linear probe misses {hidden}."
    return _paired(cells, "feature", f"Every feature at {view.layer}", said)


@recent()
def _compared(study: Study, other: Study) -> tuple[Difference, ...]:
    return study.compare(other)


def _signed(change: float) -> str:
    """A change that rounds to nothing is a bare 0, so that the others stand out."""
    return f"{change:+.2f}".replace("-", "−") if round(change, 2) else "0"


def comparison_chart(study: Study, view: View, other: Study) -> Chart:
    return chart_of_differences(_compared(study, other), study.name, other.name)


def chart_of_differences(differences: Sequence[Difference], first: str, second: str) -> Chart:
    cells = [change.first for change in differences]
    table: dict[str, Any] = {
        "layer": [cell.layer for cell in cells],
        "feature": [cell.feature for cell in cells],
    }
    table |= {
        "first_verdict": [cell.verdict for cell in cells],
        "second_verdict": [change.second.verdict for change in differences],
    }
    for name in ("linear", "nonlinear"):
        table |= {
            f"{name}_change{suffix}": [
                getattr(getattr(change, name), part) for change in differences
            ]
            for part, suffix in (("value", ""), ("low", "_low"), ("high", "_high"))
        }
    signs = [
        int(change.linear.low > _LEAST_CHANGE) - int(change.linear.high < -_LEAST_CHANGE)
        for change in differences
    ]
    # Indexed by the sign, so -1 takes the last.
    keys = (
        ("#f1f2f4", f"within {_LEAST_CHANGE}, or unclear"),
        ("#aab2bc", "more linear"),
        ("#dcb8ea", "less linear"),
    )

    def draw(canvas: Canvas) -> None:
        from matplotlib.patches import Patch

        between = _between_scores(canvas, len({cell.layer for cell in cells}))
        looks = [
            (
                keys[sign][0],
                between.join(_signed(score.value) for score in (change.linear, change.nonlinear)),
                bool(sign),
            )
            for change, sign in zip(differences, signs, strict=True)
        ]
        _heat_map(canvas, canvas.panels()[0], cells, looks)
        for colour, label in keys:
            canvas.key(Patch(fc=colour), label)

    sentence = (
        f"The linear score differs by over {_LEAST_CHANGE} in {np.count_nonzero(signs)} of "
        f"{len(cells)} cells, by paired 95% bootstrap intervals."
    )
    return Chart(f"Score of {second} minus {first}: linear, then non-linear", sentence, draw, table)
