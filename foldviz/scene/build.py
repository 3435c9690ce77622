"""The one function from a study and a view to a scene."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from foldviz.core import palette
from foldviz.core.errors import InputError
from foldviz.core.values import Array
from foldviz.core.variables.numeric import Numeric
from foldviz.io.splits import subsample
from foldviz.numerics.meshes import Mesh
from foldviz.questions.base_study import patch_point, target_logit
from foldviz.questions.moves import (
    move_of,
)
from foldviz.questions.views import intervention_of, patched_outputs
from foldviz.scene.colouring import FROM_OUTPUTS, colour_answers, colour_rows
from foldviz.scene.inputs import with_thumbnails, with_token_path
from foldviz.scene.layout import Layout, lay_out, without_looks
from foldviz.scene.naming import with_row_names
from foldviz.scene.overlays import decorated
from foldviz.scene.picking import subsample_by_class
from foldviz.scene.scene import Ghost, Mark, Scene
from foldviz.scene.selecting import matching, named_colour, unseen_rows
from foldviz.scene.styling import restyled
from foldviz.scene.surface import lifted_mark, surface_of
from foldviz.scene.typed_text import patch_in_words, typed_marks
from foldviz.study import Study
from foldviz.view import (
    FEATURE,
    FLAT,
    GEOMETRY,
    HELD_OUT,
    LINK,
    TYPED,
    Axes,
    Colour,
    Patch,
    View,
)

_MOST_PATCH_GHOSTS = 1200  # pale points behind a patch, which must redraw as the slider moves
_MOST_SEARCH_GHOSTS = 10_000  # behind a search, where they stay still and show the whole cloud
_MANY_ESCAPED = 0.02  # of the rows; fewer lie outside the box even with no patch
_ONLY_THOSE_RUN = "The pale rows were not run with the patch."


def build_scene(
    study: Study, view: View, limits: tuple[float, float] | None = None, most: int | None = None
) -> Scene:
    """`limits` fixes the range of a colour ramp, so that two scenes can share one.

    `most` asks for a draft with at most that many rows, the same ones each time. Patched rows crowd
    together, so a sample of them looks much like the whole.
    """
    if view.overlay in ("surface", "shape"):  # these belong to the feature, on its own axes
        patch = Patch() if view.axes.kind == GEOMETRY else view.patch
        view = replace(view, axes=Axes(FEATURE), arrangement=(1, 2, 3), patch=patch)
    layout = lay_out(study, without_looks(view))
    drafted = _scattered(len(layout.rows), most) if most else slice(None)
    rows = layout.rows[drafted]
    notice = layout.notice
    base = points = layout.points[drafted]
    share = len(layout.rows) / len(rows) if len(rows) else 1
    patching = bool(view.patch.setting) and layout.frame is not None and view.subject is not None
    moved = np.zeros(len(rows), bool)
    shown = np.ones(len(rows), bool)
    if patching and view.patch.scope != TYPED:
        moved = ~moved if view.patch.scope == HELD_OUT else _among(rows, view.selection)
        points = base.copy()
        moving = _index(moved)
        if moved.any():  # a filter or a range may hide every row that is patched
            points[moving] += _shift(study, view, layout, rows[moving])
    coloured = _coloured_by_answers(study, view) if moved.any() else view
    outputs = None
    if coloured.colour.kind in FROM_OUTPUTS or view.overlay == "surface":
        outputs, shown = _outputs(study, view, rows, moved)
        notice = notice if shown.all() else _ONLY_THOSE_RUN
    if view.filter.search and not view.axes.refit:
        notice = (
            f"{notice} Pale rows do not match “{palette.shortened(view.filter.search)}”.".strip()
        )
        shown = shown & matching(study, view.filter.search, view.filter.regex)[rows]
    meshes: tuple[Mesh, ...] = ()
    answered = None
    if (
        moved.any()
        and view.intervention.is_steer
        and view.colour == Colour("column", view.subject)
        and study.network.is_instant(view.layer)
    ):
        if answered := colour_answers(study, view, rows[shown & moved]):
            run = np.flatnonzero(shown & moved)[answered[0]]
            shown = np.isin(np.arange(len(rows)), run)
    box = layout.box
    marks = typed_marks(study, view, layout, patching)
    if view.overlay == "surface" and outputs is not None:
        surface = surface_of(study, view)
        base = surface.lifted(base, study.network.outputs()[rows])
        points = surface.lifted(points, outputs) if moved.any() else base
        marks = tuple(lifted_mark(study, view, surface, mark) for mark in marks)
        box = surface.box
        meshes = surface.meshes
        notice = notice or surface.notice
    ghost = _ghost(study, view, rows, base, moved, ~shown, limits)
    visible = _index(shown)
    is_unpatched = points is base
    rows = rows[visible]
    base = base[visible]
    shown_outputs = None if outputs is None else outputs[visible]
    colouring = colour_rows(study, coloured, rows, shown_outputs, limits)
    colouring = answered[1] if answered else colouring
    if moved.any():  # the bars give the shares, on held-out rows
        colouring = replace(colouring, legend=colouring.legend.uncounted())
    hidden = view.filter.hidden if view.filter.hidden_by == named_colour(coloured) else ()
    # A class can be hidden from the legend only under the colouring that the view asked for.
    codes = colouring.legend.codes if coloured is view and not answered else ()
    scene = Scene(
        rows,
        base if is_unpatched else points[visible],
        base,
        colouring.colours,
        colouring.classes,
        replace(colouring.legend, hidden=hidden, codes=codes),
        box,
        np.flatnonzero(_among(rows, view.selection)),
        _caption(study, view, layout, len(rows), patching),
        notice,
        meshes,
        marks,
        subsample_by_class(colouring.classes),
        ghost,
        stands_for=share,
    )
    scene = with_token_path(study, view, layout, decorated(study, view, layout, scene))
    leads_with_shape = scene.beads is not None and view.axes.kind == GEOMETRY
    is_about_rows = moved.any() or view.filter.search or view.filter.isolated
    is_faint = leads_with_shape and view.look.faint_rows and not is_about_rows
    scene = replace(_with_escapes(scene) if moved.any() else scene, has_faint_rows=is_faint)
    scene = with_thumbnails(study, view, scene)
    return restyled(with_row_names(study, scene), view.look)


def _with_escapes(scene: Scene) -> Scene:
    """Says so if a patch has pushed many rows out of the box, and points to where they went."""
    has_left = scene.is_outside
    if has_left.sum() <= _MANY_ESCAPED * len(scene.rows):
        return scene
    if has_left.mean() < 0.5:
        return replace(scene, notice=f"{scene.notice} Some rows now lie outside the box.".strip())
    pointer = Mark("typed", np.median(scene.points[has_left], axis=0), "the moved rows")
    notice = f"{scene.notice} Most rows now lie outside the box; zoom out to see them.".strip()
    return replace(scene, notice=notice, marks=(*scene.marks, pointer))


def _among(rows: Array, chosen: tuple[int, ...]) -> Array:
    return np.isin(rows, chosen, kind="table") if chosen else np.zeros(len(rows), bool)


def _index(mask: Array) -> Array | slice:
    """The mask as an index: a slice if it takes everything, so that nothing is copied."""
    return slice(None) if mask.all() else mask


def _coloured_by_answers(study: Study, view: View) -> View:
    """Under a patch the labels stay as they are; it is the model's answer that changes."""
    if view.colour != Colour() or view.axes.kind == GEOMETRY or view.feature is None:
        return view
    if not target_logit(study, view.feature, view.output):
        return view
    is_number = isinstance(study.rows.feature(view.feature), Numeric)
    return replace(view, colour=Colour("logit" if is_number else "prediction"))


def _ghost(
    study: Study,
    view: View,
    rows: Array,
    base: Array,
    moved: Array,
    dimmed: Array,
    limits: tuple[float, float] | None,
) -> Ghost | None:
    pale = np.flatnonzero(moved | dimmed)
    if not len(pale):
        return None
    most = _MOST_PATCH_GHOSTS if moved.any() else _MOST_SEARCH_GHOSTS
    pale = pale[_scattered(len(pale), most)]
    outputs = study.network.outputs()[rows[pale]]
    return Ghost(base[pale], colour_rows(study, view, rows[pale], outputs, limits).colours)


@lru_cache(maxsize=4)
def _scattered(count: int, most: int) -> Array:
    return subsample(np.arange(count), most)


def _shift(study: Study, view: View, layout: Layout, rows: Array) -> Array:
    """How far the patch moves some rows in the scene."""
    assert layout.frame is not None
    intervention = replace(intervention_of(study, view), text=None)
    move = move_of(study, intervention).seen_in(layout.frame.read)
    return layout.arranged(move.changes(rows, [view.patch.setting])[0]) * layout.box.scale


def _outputs(study: Study, view: View, rows: Array, moved: Array) -> tuple[Array, Array]:
    """The rows' outputs under the patch, and for which of the rows they are known."""
    if not study.description.outputs:
        raise InputError(study.description.cannot_run or "The model has no outputs.")
    outputs = study.network.outputs()[rows]
    known = np.ones(len(rows), bool)
    if not moved.any():
        return outputs, known
    if study.network.is_instant(view.layer):
        moving = _index(moved)
        move = move_of(study, intervention_of(study, view))
        point = patch_point(study, view.layer)
        outputs[moving] = move.outputs(point, rows[moving], [view.patch.setting])[0]
        return outputs, known
    patched = patched_outputs(study, view)
    _, here, there = np.intersect1d(rows, patched.rows, return_indices=True)
    known[moved] = False
    outputs[here] = patched.after[there]
    known[here] = True
    return outputs, known


def _caption(study: Study, view: View, layout: Layout, count: int, patching: bool) -> str:
    total = len(study.rows)
    held_out = len(unseen_rows(study, view))
    if layout.held_out:
        which = f"{count:,} held-out rows"
    elif count < total:
        which = f"{count:,} of {total:,} rows"
    else:
        which = f"{total:,} rows, {held_out:,} of them held out"
    projection = {
        FEATURE: f"the subspace of {view.feature}",
        GEOMETRY: f"axes fitted to {view.axes.variable}",
        LINK: f"the link axes of {view.feature}",
    }.get(view.axes.kind)
    names = layout.box.names[: 2 if view.camera == FLAT else 3]
    said = (
        f"{study.name}, {view.layer}: {which}, on {projection or ', '.join(filter(None, names))}."
    )
    if not patching:
        return said
    words = patch_in_words(study, intervention_of(study, view))
    said += f" {words[0].upper()}{words[1:]}."
    return said if view.patch.scope == TYPED else f"{said} Pale points show where the rows were."
