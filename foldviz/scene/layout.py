"""Where the unpatched rows lie in a view's axes."""

from dataclasses import dataclass, replace

import numpy as np

from foldviz.core import palette
from foldviz.core.values import Array
from foldviz.find.manifolds.names import CLUSTERS
from foldviz.numerics.frames import Frame
from foldviz.questions.axes import coordinates, tsne_map
from foldviz.questions.cells import CellKey
from foldviz.questions.store import recent
from foldviz.questions.views import address_of, shape_of_view
from foldviz.scene.axes import frame_for, is_fitted_to_labels
from foldviz.scene.components import without_effects
from foldviz.scene.scene import Box
from foldviz.scene.selecting import filtered_rows, unseen_rows
from foldviz.scene.shown_shape import ShownShape, shown_shape
from foldviz.study import Study
from foldviz.view import (
    FEATURE,
    GEOMETRY,
    LINK,
    PCA,
    PROBES,
    TSNE,
    UNITS,
    Camera,
    Colour,
    Look,
    Patch,
    View,
)

_MOST_FITTED = 20_000  # rows; a sample is enough for the quantiles that size the box
_ROOM_FOR_ROWS = 0.12  # of a shape's width: its box grows by at most so much a side, to hold rows
# The rest are in scene units.
_SHAPE_MARGIN = 0.06  # between a shape and its box, so that no mean touches a wall
_RADIUS = 0.7  # of a helix's box
_PITCH = 0.85  # from one turn to the next; with more, an oblique view would not show open loops
_SPRING_LENGTHS = (1.4, 2.8)  # the shortest and the longest that fill a picture well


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

    def place(self, coordinates: Array) -> Array:
        """From the first few of the frame's coordinates into the scene."""
        return self.box.place(self.arranged(coordinates[:, :3]))

    def arranged(self, coordinates: Array) -> Array:
        """The coordinates padded to three axes, in the view's order and with its signs."""
        padded = np.pad(coordinates, ((0, 0), (0, 3 - coordinates.shape[1])))
        return padded[:, np.abs(self.order) - 1] * np.sign(self.order).astype(np.float32)


def without_looks(view: View) -> View:
    """Reset whatever does not affect the layout, so that such views share one cached layout. A
    search only dims rows, unless the axes are refitted to those that it finds."""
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
        look=Look(),
        filter=view.filter if view.axes.refit else replace(view.filter, search="", regex=False),
    )


def lay_out(study: Study, view: View) -> Layout:
    is_on_cell_axes = view.axes.kind in (FEATURE, LINK) and view.feature is not None
    return _lay_out(study, view, address_of(study, view) if is_on_cell_axes else None)


@recent(costly=False)
def _lay_out(study: Study, view: View, cell_key: CellKey | None) -> Layout:
    """A further search can change a cell's axes, so its `cell_key` is part of the question."""
    frame, notice = (None, "") if view.axes.kind == TSNE else frame_for(study, view)
    held_out = view.filter.held_out
    if held_out is None:
        held_out = not notice and is_fitted_to_labels(study, view)
        if held_out:
            notice = (
                f"Showing the {len(unseen_rows(study, view)):,} held-out rows of "
                f"{len(study.rows):,}. The axes were fitted to the others, so those would look "
                "better separated than they are."
            )
    rows = filtered_rows(study, view, held_out)
    is_confined = held_out or bool(view.filter.isolated) or view.axes.refit
    if view.axes.kind == GEOMETRY:
        in_view = shown_shape(study, view).has_row()
        rows = rows[in_view[rows]]
        is_confined = is_confined or not in_view.all()
    if frame is None:
        mapped, everyone = tsne_map(study, view.layer)
        names: tuple[str, ...] = ("t-SNE 1", "t-SNE 2")
        notice = "t-SNE distorts distances and shapes, so patching and linking are off."
        rows, at, _ = np.intersect1d(mapped, rows, return_indices=True)
    else:
        everyone = coordinates(study, view.layer, frame)
        names = frame.names
        at = rows
        if view.axes.kind == PCA and view.axes.without and names:
            fitted_to = rows if view.axes.refit else np.arange(len(everyone))
            everyone = everyone.copy()
            everyone[fitted_to] = without_effects(
                study, view.axes.without, fitted_to, everyone[fitted_to]
            )
        notice = notice or ("" if names else "This layer is constant.")
    order = view.arrangement if len(names) == 3 else (1, 2, 3)
    layout = Layout(frame, rows, everyone, Box(names, *np.zeros((3, 3))), order, held_out, notice)
    # A filter hides points without moving the rest; isolating a selection zooms in on it.
    fitted = everyone[at] if is_confined and len(at) > 1 else everyone
    shape = shape_of_view(study, view) if cell_key and view.axes.kind == FEATURE else None
    stretched = view.axes.kind in (UNITS, PROBES) or bool(shape and shape.is_stretched)
    padded = (*names, "", "", "")
    labels = tuple(
        ("−" if axis < 0 else "") + palette.shortened(padded[abs(axis) - 1]) for axis in order
    )
    sample = fitted[:: 1 + len(fitted) // _MOST_FITTED]
    box = fit_box(labels, layout.arranged(sample), stretched)
    box = box.squeezed((1, 1, shape.depth if shape else 1))
    if view.axes.kind == GEOMETRY and names and not view.filter.isolated:
        box = _around_the_shape(shown_shape(study, view), layout, box)
    if not len(rows):
        layout = replace(layout, notice="No row passes the filter.")
    return replace(layout, points=box.place(layout.arranged(everyone[at])), box=box)


def _around_the_shape(shape: ShownShape, layout: Layout, around_rows: Box) -> Box:
    """The rows may spill out of it. It has no ticks, which would mix with the values' names."""
    if not shape.geometry.has_order and shape.geometry.kind != CLUSTERS:
        return replace(around_rows, has_ticks=bool(shape.geometry.hidden))
    extents = [layout.arranged(line) for line in shape.lines()]
    if not shape.is_spring:  # whose stretched trend would magnify the means' noise
        usual = fit_box(around_rows.names, layout.arranged(shape.means), stretched=False)
        extents.append(usual.coordinates(np.array([-usual.half, usual.half])))
    low, high = np.vstack(extents).min(0), np.vstack(extents).max(0)
    most_room = _ROOM_FOR_ROWS * (high - low if shape.is_spring else (high - low).max())
    low = np.clip(around_rows.coordinates(-around_rows.half), low - most_room, low)
    high = np.clip(around_rows.coordinates(around_rows.half), high, high + most_room)
    box = _box_between(around_rows.names, low, high, stretched=False)
    if shape.is_spring:  # the trend has a scale of its own, which keeps the turns apart
        assert shape.period is not None
        is_trend = np.abs(layout.order) == 1
        length = _PITCH * np.ptp(shape.places) / shape.period
        stretch = np.clip(length, *_SPRING_LENGTHS) / 2 / box.half
        box = box.squeezed(tuple(np.where(is_trend, stretch, _RADIUS / box.half[~is_trend].max())))
    return replace(box, half=box.half + _SHAPE_MARGIN, has_ticks=False)


def fit_box(names: tuple[str, ...], coordinates: Array, stretched: bool) -> Box:
    """Far outliers stay outside the box. Unless `stretched`, all axes share one scale."""
    low, lower, upper, high = np.quantile(coordinates, [0.001, 0.1, 0.9, 0.999], axis=0)
    slack = np.where(upper > lower, 1.5 * (upper - lower), np.inf)
    low, high = np.maximum(low, lower - slack), np.minimum(high, upper + slack)
    return _box_between(names, low, high, stretched)


def _box_between(names: tuple[str, ...], low: Array, high: Array, stretched: bool) -> Box:
    half = (high - low) / 2
    reach = half if stretched else np.full(3, half.max())
    scale = 1 / np.where(reach > 0, reach, 1)
    middle, factors, reach = np.array([(low + high) / 2, scale, half * scale], np.float32)
    return Box(names, middle, factors, reach)
