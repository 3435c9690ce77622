"""Charts of a feature's shape: what was ruled out, harmonics, linking, and rings of classes."""

import numpy as np

from foldviz.audit import sentences
from foldviz.audit.links import LinkReport
from foldviz.audit.power import Tally
from foldviz.audit.results import Diagnosis
from foldviz.core import palette
from foldviz.core.errors import InputError
from foldviz.figures.canvas import Canvas, Chart
from foldviz.figures.evidence_charts import dot_plot
from foldviz.find.hidden.sectors import HARMONICS
from foldviz.find.manifolds.ring import ClassRing
from foldviz.numerics.linking import BIN_COUNTS
from foldviz.questions.axes import coordinates
from foldviz.questions.views import cell_of, diagnosis_of
from foldviz.study import Study
from foldviz.view import CLASS_MEANS, View

_MOST_SCATTERED = 3000  # rows in a ring's plane; more would only cover one another
_MOST_NAMED = 40  # class means with a label; more labels would overlap around the ring


def candidates_chart(study: Study, view: View) -> Chart:
    return chart_of_candidates(diagnosis_of(study, view))


def chart_of_candidates(diagnosis: Diagnosis) -> Chart:
    cell = diagnosis.cell
    tried = diagnosis.candidates

    def draw(canvas: Canvas) -> None:
        kinds = [
            ("ruled out", 0) if candidate.ruled_out_by else ("chosen", 1) for candidate in tried
        ]
        axes = dot_plot(
            canvas,
            [candidate.name for candidate in tried],
            [candidate.auc for candidate in tried],
            kinds,
        )
        axes.set_xlabel("held-out AUC of each shape's own read-out")
        for at, candidate in enumerate(tried):
            note = palette.shortened(candidate.ruled_out_by or "", int(0.85 * canvas.columns))
            axes.text(
                0.01,
                at + 0.36,
                note,
                transform=axes.get_yaxis_transform(),
                va="center",
                color=canvas.theme.muted,
                size=0.85 * canvas.font_size,
            )

    said = f"{sentences.headline(diagnosis.cell)} The subspace was sought from {diagnosis.search}."
    table = {
        "shape": [candidate.name for candidate in tried],
        "auc": [candidate.auc for candidate in tried],
        "ruled_out_by": [candidate.ruled_out_by or "" for candidate in tried],
    }
    return Chart(f"Candidate shapes: {cell.feature} at {cell.layer}", said, draw, table)


def harmonics_chart(study: Study, view: View) -> Chart:
    layer, feature = cell_of(view)
    diagnosis = diagnosis_of(study, view)
    harmonics = diagnosis.harmonics
    space = diagnosis.subspace
    assert harmonics is not None and space is not None
    shown = [feature, *list(diagnosis.shares_plane_with or {})[:1]]
    _, _, held_out = study.rows.probed
    rows = held_out[:_MOST_SCATTERED]
    plane = coordinates(study, layer, space)[rows]

    def draw(canvas: Canvas) -> None:
        planes = list(range(len(shown)))
        mosaic = [[*planes, -1]] if canvas.columns > 90 else [planes, [-1] * len(shown)]
        panels = canvas.figure.subplot_mosaic(mosaic)
        for at, name in enumerate(shown):
            labels = study.rows.feature(name)
            axes = panels[at]
            for side, marker in enumerate("os"):
                axes.scatter(
                    *plane[labels.classes[rows] == side, :2].T,
                    s=canvas.font_size**2 / 25,
                    marker=marker,
                    c=palette.CATEGORIES[side],
                    linewidths=0,
                )
                canvas.line(
                    axes,
                    [],
                    [],
                    ("absent", "present")[side],
                    side,
                    ls="",
                    color=palette.CATEGORIES[side],
                )
            axes.set(
                title=palette.shortened(name),
                aspect="equal",
                xlabel="plane axis 1",
                ylabel="plane axis 2",
                xticks=[],
                yticks=[],
            )
        curves = panels[-1]
        for name, aucs in harmonics.items():
            if name in shown:
                canvas.line(curves, HARMONICS, aucs, name, 1 + shown.index(name))
            else:
                canvas.key(
                    curves.plot(HARMONICS, aucs, color=palette.GREY, lw=0.7, zorder=1)[0],
                    "other features",
                )
        curves.set(
            xlabel="angular harmonic",
            ylabel="held-out AUC",
            xticks=HARMONICS[1::2],
            ylim=(0.4, 1.02),
        )

    about_the_plane = [line for line in sentences.finding(diagnosis) if "plane" in line]
    said = " ".join([sentences.headline(diagnosis.cell), *about_the_plane])
    return Chart(
        f"The plane and its harmonics: {feature} at {layer}",
        said,
        draw,
        {"harmonic": HARMONICS, **{f"auc:{name}": aucs for name, aucs in harmonics.items()}},
    )


def link_chart(study: Study, view: View) -> Chart:
    return chart_of_link(study.link(*cell_of(view)), *cell_of(view))


def chart_of_link(link: LinkReport, layer: str, feature: str) -> Chart:
    if link.shuffled is None:
        raise InputError(sentences.link_sentence(link))
    groups: dict[str, dict[str, int | None]] = {
        "bin counts": dict(zip(map(str, BIN_COUNTS), link.linking.by_bins, strict=True)),
        "resamples": {f"#{at + 1}": number for at, number in enumerate(link.linking.by_resample)},
        "control": {"shuffled": link.shuffled.number},
    }
    trials = [
        (group, name, number)
        for group, numbers in groups.items()
        for name, number in numbers.items()
    ]

    def draw(canvas: Canvas) -> None:
        (axes,) = canvas.panels()
        for at, (group, _, number) in enumerate(trials):
            if number is None:
                axes.text(
                    at,
                    0,
                    "declined",
                    rotation=90,
                    ha="center",
                    va="bottom",
                    color=canvas.theme.muted,
                )
            else:
                canvas.line(axes, [at], [number], group, list(groups).index(group), ls="")
        top = (link.linking_number or 0) + 1
        axes.set(
            ylabel="linking number",
            yticks=range(top + 1),
            ylim=(-0.3, top + 0.2),
            xlim=(-0.6, len(trials) - 0.4),
        )
        axes.grid(axis="y", color=canvas.theme.rule, lw=0.4)
        canvas.name_ticks(axes, [name for _, name, _ in trials])

    table = dict(zip(("check", "trial", "linking_number"), zip(*trials, strict=True), strict=True))
    return Chart(
        f"Linking number: {feature} at {layer}",
        sentences.link_sentence(link),
        draw,
        table,
    )


def class_column(study: Study, view: View) -> str:
    return (
        view.axes.names[0]
        if view.axes.kind == CLASS_MEANS and view.axes.names
        else study.rows.feature(cell_of(view)[1]).column
    )


def cycle_chart(study: Study, view: View) -> Chart:
    column = class_column(study, view)
    return chart_of_ring(study.class_ring(view.layer, column), view.layer, column)


def chart_of_ring(ring: ClassRing, layer: str, column: str) -> Chart:
    def draw(canvas: Canvas) -> None:
        (axes,) = canvas.panels()
        x, y = ring.means[:, :2].T
        if ring.is_ring:
            canvas.key(
                axes.plot([*x, x[0]], [*y, y[0]], color=palette.GREY)[0], "order around the ring"
            )
        canvas.line(axes, x, y, "class means of held-out rows", 0, ls="")
        for name, place in list(zip(ring.order, ring.means[:, :2], strict=True))[:_MOST_NAMED]:
            outward = place / (np.linalg.norm(place) + 1e-12)
            axes.annotate(
                palette.shortened(name, 16),
                place,
                outward * 0.9 * canvas.font_size,
                textcoords="offset points",
                va="center",
                ha="left" if outward[0] > 0 else "right",
            )
        axes.margins(0.25, 0.12)
        axes.set(xlabel="class means, PC1", ylabel="class means, PC2")
        axes.set_aspect("equal", "datalim")

    table = {"class": ring.order, "pc1": ring.means[:, 0], "pc2": ring.means[:, 1]}
    return Chart(
        f"The classes of {column} at {layer}",
        sentences.class_ring_sentence(column, ring),
        draw,
        table,
    )


def power_chart(study: Study, view: View) -> Chart:
    return chart_of_power(study.power(*cell_of(view)), view.layer)


def chart_of_power(power: dict[str, Tally], layer: str) -> Chart:
    def draw(canvas: Canvas) -> None:
        (axes,) = canvas.panels()
        shares = [tally.found / tally.trials for tally in power.values()]
        canvas.key(axes.bar(range(len(power)), shares, 0.6, color=palette.TEAL), "named rightly")
        for at, (share, tally) in enumerate(zip(shares, power.values(), strict=True)):
            axes.annotate(str(tally), (at, share), (0, 3), textcoords="offset points", ha="center")
        axes.set(ylim=(0, 1.12), xlabel="planted shape", ylabel="share of trials")
        canvas.name_ticks(axes, list(power))

    return Chart(
        f"What the audit would find at {layer}",
        sentences.power_sentence(power),
        draw,
        {
            "shape": list(power),
            "found": [tally.found for tally in power.values()],
            "trials": [tally.trials for tally in power.values()],
        },
    )
