"""Charts of the lab: a head in training, the sweeps, and the zoo."""

import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from foldviz.audit.sentences import listed
from foldviz.core import palette
from foldviz.core.errors import InputError, reading
from foldviz.core.variables.colouring import Legend
from foldviz.figures.canvas import Canvas, Chart
from foldviz.figures.evidence_charts import draw_complexities
from foldviz.figures.scene_drawing import draw_scene
from foldviz.io.cache.archive import read_value
from foldviz.lab.history import HISTORY, Snapshot
from foldviz.lab.sweeps import EMERGENCE, PROBES, SweepResult
from foldviz.lab.zoo import Exhibit, zoo_around
from foldviz.numerics.probes.complexity import Complexity
from foldviz.scene.scene import Box, Scene
from foldviz.sources import source_path
from foldviz.study import Study
from foldviz.view import Camera, View

_MEASURES = {**{probe: f"{probe} probe" for probe in PROBES}, "accuracy": "model's accuracy"}


def training_chart(history: Sequence[Snapshot], steps: int | None = None) -> Chart:
    latest = history[-1]
    table = {
        name: [getattr(snapshot, name) for snapshot in history]
        for name in ("step", "linear", "nonlinear", "accuracy")
    }
    box = Box(
        ("gradient axis 1", "gradient axis 2", "gradient axis 3"),
        np.zeros(3),
        np.full(3, 0.4),
        np.ones(3),
    )
    points = box.place(latest.points.astype(np.float32))
    labels = latest.labels
    rows = np.arange(len(labels))
    scene = Scene(
        rows,
        points,
        points,
        palette.rgb(palette.categories(2))[labels],
        labels,
        Legend(""),
        box,
        rows[:0],
        "",
    )

    def draw(canvas: Canvas) -> None:
        cloud, curves = canvas.figure.subplots(1, 2, width_ratios=(5, 4))
        draw_scene(canvas, cloud, scene, Camera(), 2)
        for side, label in enumerate((f"no {latest.feature}", latest.feature)):
            canvas.line(
                curves, [], [], label, side, ls="", marker="o", color=palette.CATEGORIES[side]
            )
        for series, (name, label) in enumerate(
            (("linear", "linear AUC"), ("nonlinear", "MLP probe AUC"), ("accuracy", "accuracy"))
        ):
            canvas.line(curves, table["step"], table[name], label, series, marked=False)
        canvas.level(curves, 0.5, "chance")
        curves.set(
            xlabel="training step",
            ylabel="score on validation rows",
            ylim=(0.4, 1.02),
            xlim=(0, steps or latest.step),
        )

    said = (
        f"At step {latest.step:,} the model is right on {latest.accuracy:.0%} of rows, and a "
        f"linear probe reads {latest.linear:z.2f}."
    )
    return Chart(f"{latest.feature} during training", said, draw, table)


def sweep_chart(result: SweepResult) -> Chart:
    runs = result.runs
    table: dict[str, Any] = {
        name: [getattr(run, name) for run in runs]
        for name in ("series", "strength", "seed", "outcome", "folder")
    }
    table |= {
        name: np.array([(run.scores or {}).get(name) for run in runs], float) for name in _MEASURES
    }
    series = list(dict.fromkeys(table["series"]))

    def draw(canvas: Canvas) -> None:
        strengths = sorted(set(table["strength"]))
        columns = np.array([strengths.index(strength) for strength in table["strength"]])
        for axes, name in zip(canvas.panels(len(series), sharey=True), series, strict=True):
            in_series = np.array(table["series"]) == name
            for index, (measure, label) in enumerate(_MEASURES.items()):
                scores = np.ma.masked_invalid(table[measure])
                nudge = 0.05 * (index - 2)  # so that the measures do not cover one another
                by_strength = (scores[in_series & (columns == at)] for at in range(len(strengths)))
                means = [seeds.mean() if seeds.count() else np.nan for seeds in by_strength]
                canvas.line(
                    axes,
                    np.arange(len(strengths)) + nudge,
                    means,
                    label,
                    index,
                    ls="--" if measure == "accuracy" else "-",
                )
                axes.plot(
                    columns[in_series] + nudge,
                    scores[in_series],
                    ".",
                    color=canvas.series_colour(index),
                    alpha=0.5,
                )
            canvas.level(axes, 0.5)
            what = "penalty" if result.kind == EMERGENCE else "adversary"
            axes.set(
                title=textwrap.fill(name, max(20, int(0.8 * canvas.columns / len(series)))),
                xlabel=f"strength of the {what}",
                ylabel="held-out AUC or accuracy",
                ylim=(0.4, 1.02),
            )
            canvas.name_ticks(axes, [f"{strength:g}" for strength in strengths])

    return Chart(
        f"{result.kind.capitalize()}: means over seeds, and each run",
        result.conclusion,
        draw,
        table,
    )


def zoo_chart(exhibits: Sequence[Exhibit]) -> Chart:
    table: dict[str, Any] = {
        name: [getattr(exhibit, name) for exhibit in exhibits]
        for name in ("name", "pressure", "layer", "feature")
    }
    table |= {
        name: np.array([exhibit.scores[name] for exhibit in exhibits], float) for name in _MEASURES
    }
    table["fewest_units"] = [exhibit.complexity.fewest_units for exhibit in exhibits]

    def draw(canvas: Canvas) -> None:
        scores, curves = canvas.figure.subplots(1, 2)
        for series, (name, label) in enumerate(_MEASURES.items()):
            heights = np.arange(len(exhibits)) + 0.15 * (series - 2)
            canvas.line(scores, table[name], heights, label, series, ls="")
        names = [
            f"{palette.shortened(exhibit.name, 20)}\n"
            f"{textwrap.fill(exhibit.pressure, 30, max_lines=2)}"
            for exhibit in exhibits
        ]
        scores.set_yticks(
            range(len(exhibits)),
            names if canvas.columns > 84 else [name.split("\n")[0] for name in names],
            size=0.85 * canvas.font_size,
        )
        scores.set(xlabel="AUC or accuracy", xlim=(0.4, 1.03), ylim=(len(exhibits) - 0.5, -0.5))
        scores.hlines(
            np.arange(len(exhibits) - 1) + 0.5, 0.4, 1.03, color=canvas.theme.rule, lw=0.5
        )
        canvas.level(scores, 0.5, "chance", across=False)
        draw_complexities(
            canvas, curves, {exhibit.name: exhibit.complexity.aucs for exhibit in exhibits}
        )

    def units_needed(complexity: Complexity) -> int | str:
        return complexity.fewest_units or f"over {max(complexity.aucs)}"

    needs = listed(f"{exhibit.name} {units_needed(exhibit.complexity)}" for exhibit in exhibits)
    return Chart(
        "The zoo: what each probe reads",
        f"ReLU units that a probe needs to reach AUC 0.90: {needs}.",
        draw,
        table,
    )


def history_file(study: Study) -> Path:
    path = source_path(study.options.source) / HISTORY if study.options else None
    if path is None or not path.is_file():
        raise InputError("Only a folder that foldviz trained holds a record of its training.")
    return path


def history_of(study: Study) -> tuple[Snapshot, ...]:
    path = history_file(study)
    with reading(path, "a record of training"):
        return read_value(path)


def history_chart(study: Study, view: View) -> Chart:
    return training_chart(history_of(study))


def bundled_zoo_chart(study: Study, view: View) -> Chart:
    return zoo_chart(zoo_around(study))
