"""Charts of the classes' covariance difference: its spectrum, and the rows along its top axis."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from foldviz.audit.sentences import listed
from foldviz.core import palette
from foldviz.figures.canvas import Canvas, Chart
from foldviz.questions.views import cell_of
from foldviz.study import Study
from foldviz.view import View


def _spectra(study: Study, view: View) -> dict[str, Any]:
    evidence = study.evidence(*cell_of(view), view.deep)
    return {
        name: spectrum
        for name, spectrum in (("raw", evidence.raw), ("whitened", evidence.whitened))
        if spectrum is not None
    }


def _stacked(parts: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    """Tables with the same columns, end to end. A `space` column names each row's table."""
    first = next(iter(parts.values()))
    space = [name for name, part in parts.items() for _ in next(iter(part.values()))]
    return {"space": space} | {
        column: np.concatenate([part[column] for part in parts.values()]) for column in first
    }


def spectrum_chart(study: Study, view: View) -> Chart:
    spectra = _spectra(study, view)
    absent, present = study.rows.feature(cell_of(view)[1]).class_names

    def draw(canvas: Canvas) -> None:
        for axes, (name, spectrum) in zip(
            canvas.panels(len(spectra)), spectra.items(), strict=True
        ):
            ranks = np.arange(1, len(spectrum.eigenvalues) + 1)
            for side, label in enumerate((f"wider: {absent}", f"wider: {present}")):
                on_side = (spectrum.eigenvalues < 0) == side
                if on_side.any():
                    canvas.key(
                        axes.bar(
                            ranks[on_side],
                            spectrum.eigenvalues[on_side],
                            color=palette.CATEGORIES[side],
                        ),
                        label,
                    )
            canvas.level(axes, 0)
            axes.set(
                title=name,
                xlabel="axis, by rank",
                ylabel="difference in variance",
                xticks=ranks[::2],
            )

    said = (
        "A hint only: one dominant raw value suggests a fold, two of opposite sign an XOR, "
        "several alike a shell."
    )
    table = _stacked(
        {name: {"eigenvalue": spectrum.eigenvalues} for name, spectrum in spectra.items()}
    )
    return Chart(
        f"Covariance difference of the classes: {view.feature} at {view.layer}",
        said,
        draw,
        table,
    )


def histogram_chart(study: Study, view: View) -> Chart:
    spectra = _spectra(study, view)
    _, feature = cell_of(view)
    names = study.rows.feature(feature).class_names

    def draw(canvas: Canvas) -> None:
        for axes, (name, spectrum) in zip(
            canvas.panels(len(spectra)), spectra.items(), strict=True
        ):
            for side, counts in enumerate(spectrum.counts):
                canvas.key(
                    axes.stairs(
                        counts,
                        spectrum.edges,
                        fill=bool(side),
                        color=palette.CATEGORIES[side],
                        lw=1.4 * (1 - side),
                        zorder=2 - side,
                    ),
                    names[side],
                )
            axes.set(
                title=f"{name}: variance ratio {spectrum.variance_ratio:z.1f}",
                xlabel="top covariance-difference axis",
                ylabel="held-out rows",
            )

    scores = listed(
        f"{spectrum.magnitude_auc:z.2f} on the {name} axis" for name, spectrum in spectra.items()
    )
    said = f"Distance from the centre alone tells the classes apart with AUC {scores}."
    table = _stacked(
        {
            name: {
                "from": spectrum.edges[:-1],
                "to": spectrum.edges[1:],
                "absent": spectrum.counts[0],
                "present": spectrum.counts[1],
            }
            for name, spectrum in spectra.items()
        }
    )
    return Chart(
        f"Where the classes differ most in spread: {view.feature} at {view.layer}",
        said,
        draw,
        table,
    )
