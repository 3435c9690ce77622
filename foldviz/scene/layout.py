"""Where the unpatched rows lie in a view's axes."""

from dataclasses import dataclass, replace

import numpy as np

from foldviz.geometry.frames import Frame
from foldviz.memory import remembered
from foldviz.scene import palette
from foldviz.scene.axes import frame_for, is_fitted_to_labels
from foldviz.scene.scene import Box
from foldviz.scene.selecting import filtered_rows
from foldviz.study import Study
from foldviz.values import Array
from foldviz.view import (
    FEATURE,
    PROBES,
    TSNE,
    UNITS,
    Camera,
    Colour,
    Patch,
    View,
)

_FLATTERING = "Held-out rows only: these axes would flatter the rows that they were fitted to."


@dataclass(frozen=True)
class Layout:
    """The part of a scene that a patch or a colour leaves alone. `frame` is None under t-SNE."""

    frame: Frame | None
    rows: Array
    points: Array
    box: Box
    order: tuple[int, ...]
    held_out: bool
    notice: str

    def arranged(self, coordinates: Array) -> Array:
        padded = np.pad(coordinates, ((0, 0), (0, 3 - coordinates.shape[1])))
        return padded[:, np.abs(self.order) - 1] * np.sign(self.order).astype(np.float32)


def without_looks(view: View) -> View:
    return replace(
        view,
        patch=Patch(),
        colour=Colour(),
        camera=Camera(),
        selection=(),
        text="",
        overlay=None,
        relief=1,
        twin=None,
    )


@remembered(lasting=False, costly=False)
def lay_out(study: Study, view: View) -> Layout:
    frame, notice = (None, "") if view.axes.kind == TSNE else frame_for(study, view)
    held_out = view.filter.held_out
    if held_out is None:
        held_out = not notice and is_fitted_to_labels(study, view)
        notice = _FLATTERING if held_out else notice
    rows = filtered_rows(study, view, held_out)
    if frame is None:
        mapped, everyone = study.overview(view.layer)
        names: tuple[str, ...] = ("t-SNE 1", "t-SNE 2")
        notice = "t-SNE distorts distances and shapes, so patching and linking are off."
        rows, at, _ = np.intersect1d(mapped, rows, return_indices=True)
    else:
        everyone, names, at = study.coordinates(view.layer, frame), frame.names, rows
        notice = notice or ("" if names else "This layer is constant.")
    order = view.arrangement if len(names) == 3 else (*(at + 1 for at in range(3)),)
    layout = Layout(frame, rows, everyone, Box(names, *np.zeros((3, 3))), order, held_out, notice)
    # A filter hides points without moving the rest; isolating a selection zooms in on it.
    fitted = everyone[at] if (held_out or view.filter.isolated) and len(at) > 1 else everyone
    name, depth = _shape_and_depth(study, view)
    stretched = view.axes.kind in (UNITS, PROBES) or name == "masked" or depth < 1
    padded = (*names, "", "", "")
    labels = tuple(
        ("−" if axis < 0 else "") + palette.shortened(padded[abs(axis) - 1]) for axis in order
    )
    box = fit_box(labels, layout.arranged(fitted[:: 1 + len(fitted) // 20_000]), stretched)
    box = box.squeezed((1, 1, depth))
    if not len(rows):
        layout = replace(layout, notice="No row passes the filter.")
    return replace(layout, points=box.place(layout.arranged(everyone[at])), box=box)


def _shape_and_depth(study: Study, view: View) -> tuple[str | None, float]:
    """A deep third axis would smear a flat shape that is seen at a slant."""
    if view.axes.kind != FEATURE or not view.feature:
        return None, 1
    found = study.diagnose(view.layer, view.feature, view.output, view.deep)
    name = found.shape.name if found.shape else None
    if name not in ("fold", "ring", "xor") or found.subspace is None:
        return name, 1
    return name, 0.6 if found.subspace.size == 1 else 0.25


def fit_box(names: tuple[str, ...], coordinates: Array, stretched: bool) -> Box:
    """Far outliers stay outside the box. Unless `stretched`, all axes share one scale."""
    low, lower, upper, high = np.quantile(coordinates, [0.001, 0.1, 0.9, 0.999], axis=0)
    slack = np.where(upper > lower, 1.5 * (upper - lower), np.inf)
    low, high = np.maximum(low, lower - slack), np.minimum(high, upper + slack)
    half = (high - low) / 2
    reach = half if stretched else np.full(3, half.max())
    scale = 1 / np.where(reach > 0, reach, 1)
    return Box(
        names, *(part.astype(np.float32) for part in ((low + high) / 2, scale, half * scale))
    )
