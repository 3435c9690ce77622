"""The one function from a study and a view to a scene."""

from dataclasses import replace

import numpy as np

from foldviz import palette
from foldviz.errors import InputError
from foldviz.geometry.frames import project
from foldviz.patching.edits import displacement
from foldviz.questions.axes import coordinates, typed
from foldviz.questions.steering import steer_of
from foldviz.questions.subject import patch_point
from foldviz.questions.views import edit_of, patch_space, patched_outputs
from foldviz.scene.colouring import FROM_OUTPUTS, colour_rows
from foldviz.scene.layout import Layout, lay_out, without_looks
from foldviz.scene.overlays import decorated, on_surface
from foldviz.scene.picking import thinned_by_class
from foldviz.scene.scene import Mark, Scene
from foldviz.scene.variable_shape import steered_by
from foldviz.study import Study
from foldviz.values import Array
from foldviz.view import (
    FEATURE,
    GEOMETRY,
    HELD_OUT,
    LINK,
    SELECTED,
    TYPED,
    Patch,
    View,
)


def build_scene(study: Study, view: View, limits: tuple[float, float] | None = None) -> Scene:
    """`limits` fixes the range of a colour ramp, so that two scenes can share one."""
    if view.overlay in ("surface", "shape"):  # these belong to the feature, on its own axes
        patch = Patch() if view.axes.kind == GEOMETRY else view.patch
        view = replace(
            view, axes=replace(view.axes, kind=FEATURE), arrangement=(1, 2, 3), patch=patch
        )
    layout = lay_out(study, without_looks(view))
    frame, box, rows, points = layout.frame, layout.box, layout.rows, layout.points
    base, notice, marks = points, layout.notice, []
    selected = (
        np.flatnonzero(np.isin(rows, view.selection, kind="table"))
        if view.selection
        else np.zeros(0, int)
    )
    has_subject = view.feature is not None or view.axes.kind == GEOMETRY
    patching = bool(view.patch.setting) and frame is not None and has_subject
    moved = {HELD_OUT: slice(None), SELECTED: selected}.get(view.patch.scope) if patching else None
    if frame is not None and moved is not None:
        points = points.copy()
        points[moved] += _shift(study, view, layout, None, rows[moved])
    outputs = None
    if view.colour.kind in FROM_OUTPUTS or view.overlay == "surface":
        outputs, shown = _outputs(study, view, rows, moved)
        if not shown.all():
            rows, points, base, outputs = rows[shown], points[shown], base[shown], outputs[shown]
            selected, notice = (
                np.flatnonzero(np.isin(rows, view.selection)),
                "Only the rows that were run are shown.",
            )
    if frame is not None and view.text:
        text = typed(study, view.text).activations(view.layer)
        point = box.place(layout.arranged(project(text, frame)))
        if patching and view.patch.scope != SELECTED:
            point = point + _shift(study, view, layout, text, rows[:0])
        marks.append(Mark(TYPED, point[0], palette.shortened(view.text, 40)))
    colouring = colour_rows(
        study, view, rows, outputs if view.colour.kind in FROM_OUTPUTS else None, limits
    )
    scene = Scene(
        rows,
        points,
        base,
        colouring.colours,
        colouring.classes,
        colouring.legend,
        box,
        layout.order,
        selected,
        _caption(study, view, layout, len(rows), patching),
        notice,
        (),
        tuple(marks),
        thinned_by_class(colouring.classes),
    )
    if view.overlay == "surface" and outputs is not None:
        return on_surface(study, view, scene, outputs)
    return decorated(study, view, layout, scene)


def _shift(study: Study, view: View, layout: Layout, text: Array | None, rows: Array) -> Array:
    """How far the patch moves some rows, or the typed text, in the scene."""
    assert layout.frame is not None
    if view.axes.kind == GEOMETRY:
        return (
            layout.arranged(steered_by(study, view, layout.frame, rows, text is not None))
            * layout.box.scale
        )
    kind, space = patch_space(study, view)
    along = coordinates(study, view.layer, space)[rows] if text is None else project(text, space)
    moves = layout.arranged(space.write @ layout.frame.read) * layout.box.scale
    return displacement(kind, space, along, view.patch.setting) @ moves


def _outputs(
    study: Study, view: View, rows: Array, moved: Array | slice | None
) -> tuple[Array, Array]:
    """The rows' outputs under the patch, and for which of the rows they are known."""
    if not study.description.outputs:
        raise InputError(study.description.cannot_run or "The model has no outputs.")
    outputs, known = study.network.outputs()[rows], np.ones(len(rows), bool)
    if moved is None or not len(rows[moved]):
        return outputs, known
    if study.network.is_instant(view.layer) and view.axes.kind != GEOMETRY:
        outputs[moved] = patch_point(study, view.layer).run(rows[moved], edit_of(study, view))[0]
        return outputs, known
    patched = patched_outputs(study, view)
    _, here, there = np.intersect1d(rows, patched.rows, return_indices=True)
    known[moved], outputs[here] = False, patched.after[there]
    known[here] = True
    return outputs, known


def _caption(study: Study, view: View, layout: Layout, count: int, patching: bool) -> str:
    total, held_out = len(study.rows), len(study.rows.split.test)
    which = (
        f"{count:,} of {total:,} rows"
        if count < total
        else f"{total:,} rows, {held_out:,} of them held out"
    )
    which = f"{count:,} held-out rows" if layout.held_out else which
    projection = {
        FEATURE: f"the subspace of {view.feature}",
        GEOMETRY: f"axes fitted to {view.axes.variable}",
        LINK: f"the link axes of {view.feature}",
    }.get(view.axes.kind)
    said = (
        f"{study.name}, {view.layer}: {which}, on "
        f"{projection or ', '.join(filter(None, layout.box.names))}."
    )
    setting = ", ".join(f"{part:.2f}" for part in view.patch.setting)
    if patching and view.axes.kind == GEOMETRY:
        return f"{said} Steered {steer_of(view).kind} {setting}."
    return said + (f" Patched to τ = {setting}." if patching else "")
