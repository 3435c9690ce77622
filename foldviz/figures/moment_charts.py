"""Charts of the classes' covariance difference: its spectrum, and the rows along its top axis."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from foldviz.core import palette
from foldviz.figures.canvas import Canvas, Chart
from foldviz.questions.views import cell_of
from foldviz.study import Study
from foldviz.view import View


def _spectra(study: Study, view: View) -> dict[str, Any]:
    evidence = study.evidence(*cell_of(view), view.deep)
    return {
        name: one
        for name, one in (("raw", evidence.raw), ("whitened", evidence.whitened))
        if one is not None
    }


def _stacked(parts: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    first = next(iter(parts.values()))
    space = [name for name, part in parts.items() for _ in next(iter(part.values()))]
    return {"space": space} | {
        column: np.concatenate([part[column] for part in parts.values()]) for column in first
    }


def spectrum_chart(study: Study, view: View) -> Chart:
    spectra = _spectra(study, view)

    def draw(canvas: Canvas) -> None:
        for axes, (name, one) in zip(canvas.panels(len(spectra)), spectra.items(), strict=True):
            ranks = np.arange(1, len(one.eigenvalues) + 1)
            for side, label in enumerate(("absent class is wider", "present class is wider")):
                own = (one.eigenvalues < 0) == side
                if own.any():
                    canvas.key(
                        axes.bar(ranks[own], one.eigenvalues[own], color=palette.CATEGORIES[side]),
                        label,
                    )
            canvas.level(axes, 0)
            axes.set(title=name, xlabel="rank", ylabel="eigenvalue", xticks=ranks[::2])

    said = (
        "A hint only: one dominant raw value suggests a fold, two of opposite sign an XOR, "
        "several alike a shell."
    )
    table = _stacked({name: {"eigenvalue": one.eigenvalues} for name, one in spectra.items()})
    return Chart(
        f"Covariance difference, absent minus present: {view.feature} at {view.layer}",
        said,
        draw,
        table,
    )


def histogram_chart(study: Study, view: View) -> Chart:
    spectra, names = _spectra(study, view), study.rows.feature(cell_of(view)[1]).class_names

    def draw(canvas: Canvas) -> None:
        for axes, (name, one) in zip(canvas.panels(len(spectra)), spectra.items(), strict=True):
            for side, counts in enumerate(one.counts):
                canvas.key(
                    axes.stairs(
                        counts,
                        one.edges,
                        fill=bool(side),
                        color=palette.CATEGORIES[side],
                        lw=1.4 * (1 - side),
                        zorder=2 - side,
                    ),
                    names[side],
                )
            axes.set(
                title=f"{name}: variance ratio {one.variance_ratio:z.1f}",
                xlabel="top covariance-difference axis",
                ylabel="held-out rows",
            )

    said = " ".join(
        f"The magnitude along the {name} axis reads AUC {one.magnitude_auc:z.2f}."
        for name, one in spectra.items()
    )
    table = _stacked(
        {
            name: {
                "from": one.edges[:-1],
                "to": one.edges[1:],
                "absent": one.counts[0],
                "present": one.counts[1],
            }
            for name, one in spectra.items()
        }
    )
    return Chart(f"Core and walls: {view.feature} at {view.layer}", said, draw, table)
