"""The one function from a study and a view to a scene."""

from dataclasses import dataclass, replace

import numpy as np

from foldviz.audit.sentences import linking_sentence
from foldviz.errors import InputError
from foldviz.geometry.frames import Frame, project
from foldviz.geometry.linking import Linking, measure_link
from foldviz.memory import remembered
from foldviz.patching.edits import POINT, RAW, displacement
from foldviz.scene import palette
from foldviz.scene.axes import frame_for, is_fitted_to_labels
from foldviz.scene.colouring import FROM_OUTPUTS, colour_rows
from foldviz.scene.meshes import sheet, tube
from foldviz.scene.picking import thinned_by_class
from foldviz.scene.scene import Box, Mark, Mesh, Scene
from foldviz.scene.selecting import filtered_rows
from foldviz.study import Study
from foldviz.values import Array
from foldviz.view import (
    CLASS_MEANS,
    FEATURE,
    HELD_OUT,
    LINK,
    PROBES,
    SELECTED,
    TSNE,
    TYPED,
    UNITS,
    Camera,
    Colour,
    Patch,
    View,
)

_FLATTERING = "Held-out rows only: these axes would flatter the rows that they were fitted to."
_MOST_LINKED = 6000
_SURFACE_PROPORTIONS = np.array([0.85, 0.6, 0.6], np.float32)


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


def build_scene(study: Study, view: View, limits: tuple[float, float] | None = None) -> Scene:
    """`limits` fixes the range of a colour ramp, so that two scenes can share one."""
    view = (
        replace(view, axes=replace(view.axes, kind=FEATURE), arrangement=(1, 2, 3))
        if view.overlay == "surface"
        else view
    )
    layout = lay_out(study, _without_looks(view))
    frame, box, rows, points = layout.frame, layout.box, layout.rows, layout.points
    base, notice, marks = points, layout.notice, []
    selected = (
        np.flatnonzero(np.isin(rows, view.selection, kind="table"))
        if view.selection
        else np.zeros(0, int)
    )
    patching = bool(view.patch.setting) and frame is not None and view.feature is not None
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
        typed = study.typed(view.text).activations(view.layer)
        point = box.place(layout.arranged(project(typed, frame)))
        if patching and view.patch.scope != SELECTED:
            point = point + _shift(study, view, layout, typed, rows[:0])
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
        return _on_surface(study, view, scene, outputs)
    return _decorated(study, view, layout, scene)


def _without_looks(view: View) -> View:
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
    shape = (
        study.diagnose(view.layer, view.feature, view.output, view.deep).shape
        if view.axes.kind == FEATURE and view.feature
        else None
    )
    stretched = view.axes.kind in (UNITS, PROBES) or (shape is not None and shape.name == "masked")
    padded = (*names, "", "", "")
    labels = tuple(
        ("−" if axis < 0 else "") + palette.shortened(padded[abs(axis) - 1]) for axis in order
    )
    box = fit_box(labels, layout.arranged(fitted[:: 1 + len(fitted) // 20_000]), stretched)
    if not len(rows):
        layout = replace(layout, notice="No row passes the filter.")
    return replace(layout, points=box.place(layout.arranged(everyone[at])), box=box)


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


def _shift(study: Study, view: View, layout: Layout, typed: Array | None, rows: Array) -> Array:
    """How far the patch moves some rows, or the typed text, in the scene."""
    assert view.feature is not None and layout.frame is not None
    kind = study.patch_kind(view.layer, view.feature, view.patch.kind, view.output, view.deep)
    space = study.subspace(view.layer, view.feature, view.output, view.deep, kind == RAW)
    along = study.coordinates(view.layer, space)[rows] if typed is None else project(typed, space)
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
    if study.network.is_instant(view.layer):
        outputs[moved] = study.site(view.layer).run(rows[moved], study.edit(view))[0]
        return outputs, known
    patched = study.patched(view)
    _, here, there = np.intersect1d(rows, patched.rows, return_indices=True)
    known[moved], outputs[here] = False, patched.after[there]
    known[here] = True
    return outputs, known


def _decorated(study: Study, view: View, layout: Layout, scene: Scene) -> Scene:
    box, marks = scene.box, list(scene.marks)
    meshes: list[Mesh] = []
    if layout.frame is None:
        return scene
    if view.axes.kind == CLASS_MEANS:
        ring = study.class_ring(view.layer, view.axes.names[0])
        places = box.place(layout.arranged(ring.means))
        marks += [
            Mark("mean", place, palette.shortened(name, 16))
            for place, name in zip(places[:40], ring.order, strict=False)
        ]
        if ring.is_ring:
            meshes.append(
                tube(
                    np.linspace(places, np.roll(places, -1, 0), 6, False, axis=1).reshape(-1, 3),
                    0.005,
                    palette.GREY,
                )
            )
    if view.patch.kind == POINT and view.axes.kind == FEATURE:
        place = box.place(layout.arranged(np.array([view.patch.setting or (0.0,)])))[0]
        marks.append(Mark("handle", place, "drag to patch"))
        scene = replace(
            scene,
            handle_axes=min(
                3, study.subspace(view.layer, view.feature or "", view.output, view.deep).size
            ),
        )
    if view.overlay == "loops":
        feature = (
            view.colour.name if view.colour.kind == "feature" and view.colour.name else view.feature
        )
        linking = linking_in_view(study, _without_looks(view), feature or "")
        if view.patch.setting:
            return replace(
                scene,
                marks=tuple(marks),
                notice="Loops are fitted to unpatched rows; reset the patch to see them.",
            )
        colours = palette.categories(2)
        meshes += [
            tube(box.place(layout.arranged(loop.vertices[::2])), 0.028, colour)
            for loop, colour in zip(linking.loops, colours, strict=False)
        ]
        scene = replace(scene, notice=linking_sentence(linking))
    return replace(scene, marks=tuple(marks), meshes=tuple(meshes))


@remembered(lasting=False)
def linking_in_view(study: Study, view: View, feature: str) -> Linking:
    """Of the feature's two classes among the rows shown, in the view's three axes."""
    layout, labels = lay_out(study, view), study.rows.feature(feature)
    assert layout.frame is not None
    rows = np.random.default_rng(0).permutation(layout.rows)[:_MOST_LINKED]
    points = study.coordinates(view.layer, layout.frame)[rows]
    return measure_link(points, labels.as_binary()[rows], labels.class_names)


def _on_surface(study: Study, view: View, scene: Scene, outputs: Array) -> Scene:
    """The second axis lies down, and the height becomes the model's own read-out."""
    assert view.feature is not None
    surface = study.surface(view.layer, view.feature, view.output, view.deep)
    followed = (
        study.followed(view.feature, view.output)
        or study.patch(view.layer, view.feature, deep=view.deep).followed
    )
    # The crease is drawn as the floor, whichever class lives there.
    sign = -1 if surface.heights[len(surface.heights) // 2].mean() > surface.heights.mean() else 1
    across, along = np.meshgrid(surface.across, surface.along, indexing="ij")
    grid = np.stack([across, sign * surface.heights, along], -1)
    names = (
        scene.box.names[0],
        f"{'−' * (sign < 0)}{palette.shortened(followed.title)}",
        scene.box.names[1],
    )
    box = fit_box(names, grid.reshape(-1, 3), True)
    box = replace(box, scale=box.scale * _SURFACE_PROPORTIONS, half=box.half * _SURFACE_PROPORTIONS)

    def raised(coordinates: Array) -> Array:
        points = box.place(coordinates).astype(np.float32)
        points[..., 1] = (points[..., 1] + box.half[1]) * view.relief - box.half[1]
        return points

    def lifted(points: Array, scores: Array) -> Array:
        flat = scene.box.coordinates(points)
        return raised(np.column_stack([flat[:, 0], sign * followed.score(scores), flat[:, 1]]))

    marks = []
    for mark in scene.marks:
        typed = study.patched(
            replace(
                view,
                patch=replace(
                    view.patch,
                    scope=TYPED,
                    setting=() if view.patch.scope == SELECTED else view.patch.setting,
                ),
            )
        )
        marks.append(replace(mark, point=lifted(mark.point[None], typed.after)[0]))
    points = lifted(scene.points, outputs)
    notice = (
        "Height is the model's own logit: each row's, and on the surface the mean of patched rows."
    )
    return replace(
        scene,
        points=points,
        base=points,
        box=box,
        marks=tuple(marks),
        notice=notice,
        meshes=(sheet(raised(grid), palette.GREY, 0.4),),
    )


def _caption(study: Study, view: View, layout: Layout, count: int, patching: bool) -> str:
    held_out = len(study.rows.split.test)
    which = (
        f"{count:,} held-out rows"
        if layout.held_out
        else f"{count:,} of {len(study.rows):,} rows ({held_out:,} of all are held out)"
    )
    projection = {
        FEATURE: f"the subspace of {view.feature}",
        LINK: f"the link axes of {view.feature}",
    }.get(view.axes.kind)
    said = (
        f"{study.name}, {view.layer}: {which}, on "
        f"{projection or ', '.join(filter(None, layout.box.names))}."
    )
    setting = ", ".join(f"{part:.2f}" for part in view.patch.setting)
    return said + (f" Patched to τ = {setting}." if patching else "")
