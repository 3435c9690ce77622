"""The frame that a view's choice of axes stands for."""

from dataclasses import replace

import numpy as np

from foldviz.core.errors import InputError, unknown
from foldviz.numerics.frames import Frame, completed, standardised, unit_frame
from foldviz.questions.axes import frame_at, sampled_rows
from foldviz.questions.cells import cell_at, probed
from foldviz.questions.evidence import link_at
from foldviz.questions.store import recent
from foldviz.questions.views import address_of
from foldviz.scene.components import components_for
from foldviz.scene.shown_shape import shown_shape
from foldviz.study import Study
from foldviz.view import (
    AXES_KINDS,
    CLASS_MEANS,
    DIFFERENCE,
    FEATURE,
    GEOMETRY,
    LINK,
    PROBES,
    UNITS,
    Axes,
    View,
)

_FEWEST_ROWS_PER_UNIT = 10  # training rows; with fewer, fitted axes overstate the separation


def frame_for(study: Study, view: View) -> tuple[Frame, str]:
    """The frame, and a notice if it is not the one that was asked for."""
    axes = view.axes
    layer = view.layer
    if axes.kind not in AXES_KINDS:
        raise unknown("kind of axes", axes.kind, AXES_KINDS)
    instead = ""
    if axes.kind in (FEATURE, LINK) and view.feature is not None:
        cell = cell_at(study, cell_key := address_of(study, view))
        if cell.linear is not None and cell.rank:
            link = link_at(study, cell_key).frame if axes.kind == LINK else None
            return link or frame_at(study, cell_key), ""
        instead = f"{cell.note} These are principal components."
    if axes.kind == UNITS:
        width = study.activations(layer).shape[1]
        units = tuple(unit for unit in axes.units[:3] if 0 <= unit < width)
        if units:
            missing = (
                ""
                if len(units) == len(axes.units)
                else f"This layer has units 0 to {width - 1} only."
            )
            return unit_frame(study.activations(layer), units), missing
        instead = f"This layer has units 0 to {width - 1} only. These are principal components."
    if axes.kind == GEOMETRY:
        return shown_shape(study, view).frame, ""
    if axes.kind == CLASS_MEANS:
        return study.class_ring(layer, *axes.names[:1] or ("",)).frame, ""
    if axes.kind == PROBES:
        return probe_frame(study, layer, axes.names), ""
    if axes.kind == DIFFERENCE:
        return difference_frame(study, layer, axes.sides), ""
    frame, notice = components_for(study, replace(view, axes=Axes()) if instead else view)
    return frame, instead or notice


def is_fitted_to_labels(study: Study, view: View) -> bool:
    """Whether the axes could separate even shuffled labels on the rows they were fitted to."""
    training_rows, _, _ = study.rows.probed
    few_rows = len(training_rows) < _FEWEST_ROWS_PER_UNIT * study.description.layers[view.layer]
    return few_rows and view.axes.kind in (FEATURE, LINK, PROBES)


@recent()
def probe_frame(study: Study, layer: str, features: tuple[str, ...]) -> Frame:
    features = tuple(dict.fromkeys(features))[:3]
    if not features:
        raise InputError("Name one to three features whose probe directions to use.")
    probes = [probed(study, layer, name).probes for name in features]
    x = sampled_rows(study, layer)
    read = np.column_stack([probe.direction for probe in probes])
    return completed(
        x,
        Frame(probes[0].centre, standardised(x, read), tuple(f"{name} probe" for name in features)),
    )


@recent()
def difference_frame(study: Study, layer: str, sides: tuple[tuple[int, ...], ...]) -> Frame:
    if len(sides) != 2:
        raise InputError("A difference needs two sets of rows.")
    first, second = (
        study.activations(layer)[study.rows.checked(side)].mean(0, dtype=np.float32)
        for side in sides
    )
    x = sampled_rows(study, layer)
    direction = standardised(x, (second - first)[:, None])
    return completed(x, Frame((first + second) / 2, direction, ("B − A",)))
