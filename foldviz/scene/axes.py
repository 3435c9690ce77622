"""The frame that a view's choice of axes stands for."""

import numpy as np

from foldviz.errors import InputError, unknown
from foldviz.geometry.frames import Frame, completed, principal_frame, standardised, unit_frame
from foldviz.memory import remembered
from foldviz.study import Study
from foldviz.values import Array
from foldviz.view import AXES_KINDS, CLASS_MEANS, DIFFERENCE, FEATURE, LINK, PROBES, UNITS, View

_MOST_ROWS = 4000


def frame_for(study: Study, view: View) -> tuple[Frame, str]:
    """The frame, and a notice if it is not the one that was asked for."""
    axes, layer = view.axes, view.layer
    if axes.kind not in AXES_KINDS:
        raise unknown("kind of axes", axes.kind, AXES_KINDS)
    instead = ""
    if axes.kind in (FEATURE, LINK) and view.feature is not None:
        diagnosis = study.diagnose(layer, view.feature, view.output, view.deep)
        if diagnosis.scores is not None and diagnosis.cell.rank:
            link = study.link(layer, view.feature).frame if axes.kind == LINK else None
            return link or study.frame(layer, view.feature, view.output, view.deep), ""
        instead = f"{diagnosis.cell.note} These are principal components."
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
    if axes.kind == CLASS_MEANS:
        return study.class_ring(layer, *axes.names[:1] or ("",)).frame, ""
    if axes.kind == PROBES:
        return probe_frame(study, layer, axes.names), ""
    if axes.kind == DIFFERENCE:
        return difference_frame(study, layer, axes.sides), ""
    return principal_axes(study, layer), instead


def is_fitted_to_labels(study: Study, view: View) -> bool:
    """Whether the axes could separate even shuffled labels on the rows they were fitted to."""
    few_rows = len(study.parts[0]) < 10 * study.description.layers[view.layer]
    return few_rows and view.axes.kind in (FEATURE, LINK, PROBES, CLASS_MEANS)


def _some_rows(study: Study, layer: str) -> Array:
    count = len(study.rows)
    rows = np.sort(np.random.default_rng(0).choice(count, min(count, _MOST_ROWS), replace=False))
    return np.asarray(study.activations(layer)[rows], np.float32)


@remembered(costly=lambda study, layer: study.description.layers[layer] > 512)
def principal_axes(study: Study, layer: str) -> Frame:
    return principal_frame(_some_rows(study, layer))


@remembered(lasting=False)
def probe_frame(study: Study, layer: str, features: tuple[str, ...]) -> Frame:
    features = tuple(dict.fromkeys(features))[:3]
    if not features:
        raise InputError("Name one to three features whose probe directions to use.")
    probes, x = study.probes(layer), _some_rows(study, layer)
    read = probes.directions[
        :, [study.features.index(study.rows.feature(name).name) for name in features]
    ]
    return completed(
        x, Frame(probes.centre, standardised(x, read), tuple(f"{name} probe" for name in features))
    )


@remembered(lasting=False)
def difference_frame(study: Study, layer: str, sides: tuple[tuple[int, ...], ...]) -> Frame:
    if len(sides) != 2:
        raise InputError("A difference needs two sets of rows.")
    first, second = (
        study.activations(layer)[study.rows.checked(side)].mean(0, dtype=np.float32)
        for side in sides
    )
    x = _some_rows(study, layer)
    return completed(
        x, Frame((first + second) / 2, standardised(x, (second - first)[:, None]), ("B − A",))
    )
