"""The view that best shows a cell, and views as text for the command line."""

import json
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from foldviz.audit.results import Cell
from foldviz.core.errors import InputError, reading
from foldviz.core.values import Array, plain
from foldviz.find.hidden.shape import HiddenShape
from foldviz.find.manifolds.names import HELIX, NOT_FOUND
from foldviz.find.manifolds.result import Geometry, most_striking
from foldviz.intervene.value_axis import value_axis_of
from foldviz.numerics.probes.distances import squared_distances
from foldviz.questions.base_study import variable
from foldviz.questions.geometry import geometries, geometry_of, shaped_variables
from foldviz.scene.camera import orientation
from foldviz.scene.shown_shape import shown_shape
from foldviz.study import Study
from foldviz.view import (
    FEATURE,
    GEOMETRY,
    INTO_THE_FOLD,
    Axes,
    Camera,
    Colour,
    Patch,
    SecondPicture,
    View,
    view_from_json,
    view_to_json,
)

_ALONG_A_HELIX = Camera(325, 12)  # in degrees; from straight ahead, it would look like a wave
_FACING_A_SHAPE = Camera(10, 12)  # its widest axes face the viewer, with a hint of the third
_FROM_THE_FRONT = Camera(18, 18)  # the first two axes face the viewer, with a hint of the third
_MOST_COMPARED = 150  # means; enough to tell which clumps hide each other


def first_view(study: Study) -> View:
    """What can be shown before anything has been probed."""
    return View(study.layers[len(study.layers) // 2], next(iter(study.features), None))


def view_of(study: Study, layer: str | None = None, feature: str | None = None) -> View:
    """A cell on its own subspace. What is not named is taken from a saved view, or else from
    the most striking cell."""
    if layer is None and feature is None and study.view is not None:
        return study.view
    if feature is not None and feature not in study.features and _is_variable(study, feature):
        return variable_view(
            _best_geometry(study, layer, [feature])
            or study.geometry(layer or first_view(study).layer, feature)
        )
    if feature is None and (geometry := leading_geometry(study, layer)):
        # The figures of a feature still need one.
        cell = study.audit(geometry.layer).most_striking if study.features else None
        return replace(variable_view(geometry), feature=cell.feature if cell else None)
    if not study.features:
        return View(study.description.checked(layer or first_view(study).layer))
    if layer is None or feature is None:
        cell = study.audit(layer, feature).most_striking
        assert cell is not None
        if layer is None and feature is None:
            return best_view(study, cell)
        layer = cell.layer
        feature = cell.feature
    return View(study.description.checked(layer), study.rows.feature(feature).name, Axes(FEATURE))


def best_view(study: Study, cell: Cell, before: View | None = None) -> View:
    """A cell as its shape shows best: a fold on its surface, a link with its loops."""
    view = at_cell(before or View(cell.layer), cell.layer, cell.feature)
    shape = cell.shape
    if shape is None or shape.space is None:
        return view
    is_quick = study.description.is_runnable and study.network.is_instant(cell.layer)
    if "surface" in shape.figures and is_quick:
        return replace(view, overlay="surface", camera=INTO_THE_FOLD)
    if "loops" in shape.figures:
        return replace(view, overlay="shape", camera=_clearest_camera(_strands_of(shape)))
    return replace(view, camera=_FROM_THE_FRONT) if shape.space.size > 1 else view


def _strands_of(shape: HiddenShape) -> Array:
    meshes = shape.meshes(lambda coordinates: coordinates[:, :3])
    return np.vstack([mesh.vertices[:: 1 + len(mesh.vertices) // 80] for mesh in meshes])


def _clearest_camera(points: Array) -> Camera:
    """Of several cameras above the points, the one from which they overlap least."""
    strands = points / np.abs(points).max()

    def clutter(camera: Camera) -> float:
        picture = strands @ orientation(camera)[:2].T
        return float(np.exp(-squared_distances(picture, picture) / 0.01).sum())

    return min((Camera(*angles) for angles in product(range(10, 360, 20), (20, 30))), key=clutter)


def _is_variable(study: Study, name: str) -> bool:
    return all(part in study.rows.columns for part in name.split(",")) or name in study.rows.columns


def _best_geometry(study: Study, layer: str | None, names: list[str]) -> Geometry | None:
    layers = study.layers if layer is None else [study.description.checked(layer)]
    return most_striking(list(geometries(study, layers, names)))


def leading_geometry(study: Study, layer: str | None = None) -> Geometry | None:
    """The most striking shape of a variable, unless a hidden feature outdoes it."""
    if study.features and study.audit(layer).hidden:
        return None
    return _best_geometry(study, layer, shaped_variables(study))


def variable_view(found: Geometry, before: View | None = None) -> View:
    """A variable on its own axes. It keeps the selection and the text of the view `before`."""
    before = at_cell(before, found.layer, before.feature) if before else View(found.layer)
    return replace(
        before,
        axes=Axes(GEOMETRY, (found.feature,)),
        colour=Colour("column", found.feature),
        camera=camera_for(found),
    )


def camera_for(geometry: Geometry, period: float | None = None) -> Camera:
    """From where its own axes show best, or those of one `period`."""
    if period is not None:  # from any other side, the trend would smear the circle
        return Camera(0, 0)
    if geometry.kind == HELIX:
        return _ALONG_A_HELIX
    is_in_clumps = geometry.curve is None and geometry.kind != NOT_FOUND and not geometry.hidden
    if is_in_clumps and geometry.points.shape[1] == 3:
        return _clearest_camera(geometry.points[:: 1 + len(geometry.points) // _MOST_COMPARED])
    return _FACING_A_SHAPE


def with_span(study: Study, view: View, ends: Sequence[object]) -> View:
    """A view of a variable's shape, confined to the values between two as a user writes them."""
    if len(ends) != 2:
        raise InputError("A range is two values: the first and the last.")
    value_axis = value_axis_of(variable(study, view.axes.variable), geometry_of(study, view))
    if value_axis.is_pair or value_axis.is_discrete:
        raise InputError(f"A range needs values in one order, which {view.axes.variable} lacks.")
    first, last = (float(value_axis.place(end)) for end in ends)
    if value_axis.period and last <= first:  # as from November to March
        last += value_axis.period
    spanned = replace(view, axes=replace(view.axes, span=(min(first, last), max(first, last))))
    shown_shape(study, spanned)  # which refuses a range that holds too few values
    return spanned


def view_to_text(view: View) -> str:
    return json.dumps(plain(view_to_json(view)), separators=(",", ":"), ensure_ascii=False)


def view_from_text(text: str) -> View:
    with reading("--view", "the JSON of a view"):
        view = view_from_json(json.loads(text))
    if not isinstance(view, View):
        raise InputError("--view takes the JSON object that “Copy command” gives.")
    return view


def second_model_picture(layer: str, other: Study) -> SecondPicture:
    """The same layer of another model, or its first if it has none of that name."""
    return SecondPicture(None if layer in other.layers else other.layers[0])


def at_cell(view: View, layer: str, feature: str | None) -> View:
    """`view` moved to a cell and turned to its subspace, keeping the selection, text and filter."""
    output = view.output if feature == view.feature else None
    moved = View(layer, feature, Axes(FEATURE), patch=Patch(scope=view.patch.scope), output=output)
    return replace(
        moved,
        selection=view.selection,
        text=view.text,
        filter=replace(view.filter, outcome=None),
        twin=view.twin,
        look=replace(view.look, colours=(), axis_names=()),
    )
