"""The matrix of probes fitted on one kind of row and tested on another."""

import numpy as np

from foldviz.audit.transfer import Transfer, transfer_sentence
from foldviz.core import palette
from foldviz.figures.canvas import Canvas, Chart
from foldviz.questions.evidence import columns_to_cross
from foldviz.questions.views import cell_of
from foldviz.study import Study
from foldviz.view import View

_MOST_WITH_SCORES = 12  # values; the cells of a larger matrix are too small for any text
_MOST_WITH_INTERVALS = 4  # values; only so few leave a cell room for three lines


def transfer_chart(study: Study, view: View) -> Chart:
    across = view.across or columns_to_cross(study, view.feature)[0]
    return chart_of_transfer(study.transfer(*cell_of(view), across))


def chart_of_transfer(transfer: Transfer) -> Chart:
    count = len(transfer.values)
    cells = transfer.intervals

    def draw(canvas: Canvas) -> None:
        from matplotlib.colors import LinearSegmentedColormap
        from matplotlib.patches import Patch

        (axes,) = canvas.panels()
        shades = LinearSegmentedColormap.from_list("", ("#e8876a", "#f4f5f7", "#9aa4b0"))
        skills = transfer.metric.skill(np.reshape(list(transfer.auc.values()), (count, count)))
        axes.pcolormesh(
            *[np.arange(count)] * 2,
            skills,
            cmap=shades,
            vmin=-1,
            vmax=1,
            ec=canvas.theme.background,
        )
        for at, (pair, score) in enumerate(cells.items() if count <= _MOST_WITH_SCORES else ()):
            text = f"{score.value:z.2f}"
            if count <= _MOST_WITH_INTERVALS:
                text += f"\n[{score.low:z.2f}, {score.high:z.2f}]"
                if pair[0] != pair[1]:
                    text += f"\n{transfer.angle[pair]:z.0f}° apart"
            size = canvas.font_size * min(1, 6 / count)
            axes.text(
                at % count,
                at // count,
                text,
                ha="center",
                va="center",
                size=size,
                color=palette.LIGHT.ink,
            )
        axes.set_yticks(range(count), [palette.shortened(value, 16) for value in transfer.values])
        canvas.name_ticks(axes, list(transfer.values))
        name = palette.shortened(transfer.across, 20)
        axes.set(
            xlabel=f"tested where {name} is",
            ylabel=f"fitted where {name} is",
            ylim=(count - 0.5, -0.5),
            frame_on=False,
        )
        for shade, label in ((1.0, "reads it"), (0.5, "chance"), (0.0, "reversed")):
            canvas.key(Patch(fc=shades(shade), ec=canvas.theme.rule), label)

    rows = transfer.to_json()["transfer"]
    title = f"Transfer of {transfer.feature} at {transfer.layer}: held-out {transfer.metric.name}"
    return Chart(
        title,
        transfer_sentence(transfer),
        draw,
        {key: [row[key] for row in rows] for key in rows[0]},
    )
