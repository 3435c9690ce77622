"""Charts of the evidence behind one cell."""

from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any

import numpy as np

from foldviz.audit import sentences
from foldviz.audit.evidence import Evidence
from foldviz.core import palette
from foldviz.core.errors import InputError
from foldviz.core.values import Array
from foldviz.figures.canvas import Canvas, Chart
from foldviz.numerics.probes.complexity import TARGET_AUC, Complexity
from foldviz.numerics.probes.ladder import LINEAR_RUNGS
from foldviz.questions.views import cell_of
from foldviz.study import Study
from foldviz.view import View

_MOST_GATES = 20  # labels in the chart, one a row; more would crowd their names


def dot_plot(
    canvas: Canvas,
    names: Sequence[str],
    values: Sequence[float],
    kinds: Sequence[tuple[str, int]],
    spans: Any = None,
) -> Any:
    """A row for each name, with a dot at its value. `kinds` gives each dot's legend label and
    series, and `spans` the ends of its interval."""
    (axes,) = canvas.panels()
    for at, (score, (label, series)) in enumerate(zip(values, kinds, strict=True)):
        if np.isnan(score):
            axes.text(
                0.51,
                at,
                "does not apply",
                va="center",
                color=canvas.theme.muted,
                size=0.85 * canvas.font_size,
            )
            continue
        canvas.line(axes, [score], [at], label, series, ls="")
        axes.annotate(
            f"{score:z.2f}",
            (1, at),
            (4, 0),
            xycoords=("axes fraction", "data"),
            textcoords="offset points",
            va="center",
        )
        if spans is not None:
            axes.hlines(at, *spans[at], color=canvas.series_colour(series))
    canvas.level(axes, 0.5, "chance", across=False)
    axes.set_yticks(range(len(names)), [palette.shortened(name, 28) for name in names])
    axes.set(
        xlim=(min(0.4, axes.get_xlim()[0]), 1.02),
        ylim=(len(names) - 0.4, -0.6),
        xlabel="held-out AUC",
    )
    axes.grid(axis="y", color=canvas.theme.rule, lw=0.4)
    return axes


def _rung_kind(name: str) -> tuple[str, int]:
    if name == "bag of words":
        return "control", 2
    return ("linear", 0) if name in LINEAR_RUNGS else ("non-linear", 1)


def _rung_plot(canvas: Canvas, rungs: list[str], scores: Array, spans: Array) -> Any:
    """A probe that does not apply has no score, and no row."""
    has_score = ~np.isnan(scores)
    names = list(compress(rungs, has_score))
    kinds = list(map(_rung_kind, names))
    return dot_plot(canvas, names, scores[has_score].tolist(), kinds, spans[has_score])


def ladder_chart(study: Study, view: View) -> Chart:
    return chart_of_ladder(study.evidence(*cell_of(view), view.deep), *cell_of(view))


def chart_of_ladder(evidence: Evidence, layer: str, feature: str) -> Chart:
    rungs = dict(evidence.ladder)
    if evidence.bag_of_words:
        rungs["bag of words"] = evidence.bag_of_words
    values, low, high = (
        [getattr(interval, part, np.nan) for interval in rungs.values()]
        for part in ("value", "low", "high")
    )

    def draw(canvas: Canvas) -> None:
        axes = _rung_plot(canvas, list(rungs), np.array(values), np.column_stack([low, high]))
        axes.set_xlabel("held-out AUC, with 95% bootstrap interval")

    said = " ".join(sentences.evidence_sentences(evidence))
    return Chart(
        f"The probe ladder: {feature} at {layer}",
        said,
        draw,
        {"probe": list(rungs), "auc": values, "low": low, "high": high},
    )


def folds_chart(study: Study, view: View) -> Chart:
    return chart_of_folds(study.cross_validate(*cell_of(view)), *cell_of(view))


def chart_of_folds(folds: Mapping[str, Array], layer: str, feature: str) -> Chart:
    table = np.ma.masked_invalid(list(folds.values()))
    means = table.mean(1).filled(np.nan)
    spans = np.column_stack([table.min(1).filled(np.nan), table.max(1).filled(np.nan)])

    def draw(canvas: Canvas) -> None:
        axes = _rung_plot(canvas, list(folds), means, spans)
        axes.set_xlabel("AUC: mean and range of five folds")

    columns = {f"fold{at + 1}": column for at, column in enumerate(table.filled(np.nan).T)}
    return Chart(
        f"Five-fold cross-validation: {feature} at {layer}",
        "Every row is held out once, and groups stay together.",
        draw,
        {"probe": list(folds), **columns},
    )


def gating_chart(study: Study, view: View) -> Chart:
    evidence = study.evidence(*cell_of(view), view.deep)
    gates = dict(list(evidence.gates.items())[:_MOST_GATES])
    if not gates:
        raise InputError("Gating needs another label with enough rows on both sides.")

    def draw(canvas: Canvas) -> None:
        kinds = [
            ("makes it linear", 1) if name in evidence.gated_by else ("does not", 0)
            for name in gates
        ]
        axes = dot_plot(canvas, list(gates), list(gates.values()), kinds)
        axes.set_xlabel("linear AUC with this label held fixed")

    return Chart(
        f"{view.feature} at {view.layer}, with another label held fixed",
        sentences.evidence_sentences(evidence)[-1],
        draw,
        {"held_fixed": list(gates), "linear_auc": list(gates.values())},
    )


def draw_complexities(canvas: Canvas, axes: Any, curves: Mapping[str, Mapping[int, float]]) -> None:
    lines = [
        axes.plot(
            list(aucs),
            list(aucs.values()),
            color=canvas.series_colour(at),
            marker=".",
            dashes=(4, at % 3),
        )[0]
        for at, aucs in enumerate(curves.values())
    ]
    names = [palette.shortened(name, 20) for name in curves]
    axes.legend(lines, names, loc="lower right", fontsize=0.85 * canvas.font_size, labelspacing=0.2)
    canvas.level(axes, TARGET_AUC)
    axes.annotate(
        "target",
        (1, TARGET_AUC),
        (0, -0.3 * canvas.font_size),
        xycoords=("axes fraction", "data"),
        textcoords="offset points",
        ha="right",
        va="top",
        color=canvas.theme.muted,
        size=0.85 * canvas.font_size,
    )
    counts = sorted({count for aucs in curves.values() for count in aucs})
    axes.set(
        xscale="log",
        xlabel="ReLU units in the probe",
        ylabel="held-out AUC",
        ylim=(0.45, 1.02),
    )
    if canvas.columns <= 80:  # a narrow figure has room to label only the powers of two
        counts = [count for count in counts if count.bit_count() == 1]
    axes.set_xticks(counts, map(str, counts))
    axes.minorticks_off()


def complexity_chart(study: Study, view: View) -> Chart:
    return chart_of_complexity(study.complexity(*cell_of(view), view.deep), *cell_of(view))


def chart_of_complexity(complexity: Complexity, layer: str, feature: str) -> Chart:
    def draw(canvas: Canvas) -> None:
        draw_complexities(canvas, canvas.panels()[0], {"best of 8 restarts": complexity.aucs})

    table = {"units": list(complexity.aucs), "auc": list(complexity.aucs.values())}
    return Chart(
        f"Decoding complexity: {feature} at {layer}",
        sentences.complexity_sentence(complexity),
        draw,
        table,
    )
