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
_SMALLEST_TEXT = 0.45  # of the font size; a cell that needs smaller text shows only its colour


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
    lines = looks[0][1].count("\n") + 1
    letters = max(len(line) for _, text, _ in looks for line in text.split("\n"))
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


def grid_chart(study: Study, view: View) -> Chart:
    cells = _cells(study)

    def draw(canvas: Canvas) -> None:
        from matplotlib.patches import Patch

        between = " / " if canvas.columns > 15 * len(study.layers) else "\n"
        texts = [
            f"{cell.linear.value:z.2f}{between}{cell.nonlinear.value:z.2f}"
            if cell.linear and cell.nonlinear
            else f"–{between}–"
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


def _paired(cells: Sequence[Cell], along: str, title: str, sentence: str) -> Chart:
    """The cells' linear and non-linear scores. `along` is the x axis: "layer" or "feature"."""
    table = cell_table(cells)

    def draw(canvas: Canvas) -> None:
        (axes,) = canvas.panels()
        for series, (name, label) in enumerate(
            (("linear", "linear probe"), ("nonlinear", "best non-linear read-out"))
        ):
            x = np.arange(len(cells)) + (0 if along == "layer" else 0.2 * series - 0.1)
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
        if not all(cell.numeric for cell in cells):
            canvas.level(axes, 0.5, "chance")
        axes.set(
            ylabel=f"held-out {' or '.join(dict.fromkeys(table['metric']))}, with 95% interval",
            ylim=(min(0.4, axes.get_ylim()[0]), 1.02),
        )
        canvas.name_ticks(axes, table[along])

    return Chart(title, sentence, draw, table)


def layers_chart(study: Study, view: View) -> Chart:
    cells = _cells(study, feature=view.feature)
    hidden = sentences.listed(cell.layer for cell in cells if cell.is_hidden)
    return _paired(
        cells,
        "layer",
        f"{view.feature}, layer by layer",
        (
            f"A linear probe misses {view.feature} at "
            f"{hidden or 'no layer where another read-out finds it'}."
        ),
    )


def features_chart(study: Study, view: View) -> Chart:
    cells = _cells(study, view.layer)
    hidden = sentences.listed(cell.feature for cell in cells if cell.is_hidden)
    return _paired(
        cells,
        "feature",
        f"Every feature at {view.layer}",
        f"Hidden at {view.layer}: {hidden or 'none'}.",
    )


@recent()
def _compared(study: Study, other: Study) -> tuple[Difference, ...]:
    return study.compare(other)


def comparison_chart(study: Study, view: View, other: Study) -> Chart:
    differences = _compared(study, other)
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

        looks = [
            (
                keys[sign][0],
                f"{change.linear.value:+z.2f}\n{change.nonlinear.value:+z.2f}",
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
    return Chart(f"{other.name} minus {study.name}: linear, then non-linear", sentence, draw, table)
