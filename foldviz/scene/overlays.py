"""What a scene shows besides its points: class means, a handle, an outline or a surface."""

from dataclasses import replace

import numpy as np

from foldviz import palette
from foldviz.audit.sentences import linking_sentence
from foldviz.geometry.linking import Linking, measure_link
from foldviz.geometry.meshes import Mesh, sheet, tube
from foldviz.patching.edits import POINT
from foldviz.questions.axes import coordinates, subspace_at
from foldviz.questions.patches import logit_to_show, surface_at
from foldviz.questions.views import address_of, patched_outputs, shape_of_view
from foldviz.scene.layout import Layout, fit_box, lay_out, without_looks
from foldviz.scene.scene import Mark, Scene
from foldviz.scene.variable_shape import with_variable_shape
from foldviz.shapes.link import loop_tubes
from foldviz.store import recent
from foldviz.study import Study
from foldviz.values import Array
from foldviz.view import (
    CLASS_MEANS,
    FEATURE,
    GEOMETRY,
    SELECTED,
    TYPED,
    View,
)

_MOST_LINKED = 6000


def decorated(study: Study, view: View, layout: Layout, scene: Scene) -> Scene:
    box, marks = scene.box, list(scene.marks)
    meshes: list[Mesh] = []
    if layout.frame is None:
        return scene
    if view.axes.kind == GEOMETRY and view.overlay is None:
        return with_variable_shape(study, view, scene, layout.place)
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
            handle_axes=min(3, subspace_at(study, address_of(study, view)).size),
        )
    if view.overlay == "shape" and (shape := shape_of_view(study, view)):
        meshes += shape.meshes(layout.place)
    if view.overlay == "loops":
        feature = (
            view.colour.name if view.colour.kind == "feature" and view.colour.name else view.feature
        )
        linking = linking_in_view(study, without_looks(view), feature or "")
        if view.patch.setting:
            return replace(
                scene,
                marks=tuple(marks),
                notice="Loops are fitted to unpatched rows; reset the patch to see them.",
            )
        meshes += loop_tubes(linking.loops, layout.place)
        scene = replace(scene, notice=linking_sentence(linking))
    return replace(scene, marks=tuple(marks), meshes=tuple(meshes))


@recent()
def linking_in_view(study: Study, view: View, feature: str) -> Linking:
    """Of the feature's two classes among the rows shown, in the view's three axes."""
    layout, labels = lay_out(study, view), study.rows.feature(feature)
    assert layout.frame is not None
    rows = np.random.default_rng(0).permutation(layout.rows)[:_MOST_LINKED]
    points = coordinates(study, view.layer, layout.frame)[rows]
    return measure_link(points, labels.classes[rows], labels.class_names)


def on_surface(study: Study, view: View, scene: Scene, outputs: Array) -> Scene:
    """The second axis lies down, and the height becomes the model's own read-out."""
    surface = surface_at(study, address := address_of(study, view), view.output)
    followed = logit_to_show(study, address, view.output)
    # The crease is drawn as the floor, whichever class lives there.
    sign = -1 if surface.heights[len(surface.heights) // 2].mean() > surface.heights.mean() else 1
    across, along = np.meshgrid(surface.across, surface.along, indexing="ij")
    grid = np.stack([across, sign * surface.heights, along], -1)
    names = (
        scene.box.names[0],
        f"{'−' * (sign < 0)}{palette.shortened(followed.title)}",
        scene.box.names[1],
    )

    def with_heights(points: Array, scores: Array) -> Array:
        flat = scene.box.coordinates(points)
        return np.column_stack([flat[:, 0], sign * followed.score(scores), flat[:, 1]])

    step = 1 + len(scene.rows) // 5000  # the box holds the unpatched rows, so no patch moves it
    unpatched = with_heights(scene.base[::step], study.network.outputs()[scene.rows[::step]])
    box = fit_box(names, np.vstack([grid.reshape(-1, 3), unpatched]), True)
    box = box.squeezed((1.1, 0.75, 0.65))

    def raised(coordinates: Array) -> Array:
        points = box.place(coordinates).astype(np.float32)
        points[..., 1] = (points[..., 1] + box.half[1]) * view.relief - box.half[1]
        return points

    marks = []
    for mark in scene.marks:
        setting = () if view.patch.scope == SELECTED else view.patch.setting
        typed = patched_outputs(
            study, replace(view, patch=replace(view.patch, scope=TYPED, setting=setting))
        )
        marks.append(replace(mark, point=raised(with_heights(mark.point[None], typed.after))[0]))
    points = raised(with_heights(scene.points, outputs))
    height = f"the model's own logit{', negated' * (sign < 0)}"
    notice = f"Height is {height}: each row's, and on the surface the mean of patched rows."
    return replace(
        scene,
        points=points,
        base=points,
        box=box,
        marks=tuple(marks),
        notice=notice,
        meshes=(sheet(raised(grid), palette.GREY, 0.4),),
    )
