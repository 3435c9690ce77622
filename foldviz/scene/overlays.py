"""What a scene shows besides its points: class means, a handle, an outline or loops."""

from dataclasses import replace

import numpy as np

from foldviz.audit.sentences import linking_sentence
from foldviz.core import palette
from foldviz.core.intervention import POINT
from foldviz.find.hidden.link import loop_tubes
from foldviz.numerics.frames import project
from foldviz.numerics.linking import Linking, measure_link
from foldviz.numerics.meshes import Mesh, tube
from foldviz.questions.axes import coordinates, subspace_at
from foldviz.questions.cells import CellKey
from foldviz.questions.moves import (
    cell_key_in,
)
from foldviz.questions.store import recent
from foldviz.questions.views import address_of, intervention_of, shape_of_view
from foldviz.scene.layout import Layout, lay_out, without_looks
from foldviz.scene.scene import Beads, Handle, Mark, Names, Scene
from foldviz.scene.variable_shape import with_variable_shape
from foldviz.study import Study
from foldviz.view import (
    CLASS_MEANS,
    GEOMETRY,
    View,
)

_MOST_LINKED = 6000  # rows; a sample is enough to trace two loops, and bounds the wait
_RING_RADIUS = 0.005  # in scene units, of the tube through the means; thin, so it hides few points


def decorated(study: Study, view: View, layout: Layout, scene: Scene) -> Scene:
    if layout.frame is None or view.overlay == "surface":
        return scene
    if view.patch.kind == POINT and view.subject in study.features:
        scene = _with_handle(study, view, layout, scene)
    box = scene.box
    meshes: list[Mesh] = []
    if view.axes.kind == GEOMETRY and view.overlay is None:
        return with_variable_shape(study, view, layout, scene)
    if view.axes.kind == CLASS_MEANS:
        ring = study.class_ring(view.layer, view.axes.names[0])
        means = box.place(layout.arranged(ring.means))
        names = Names(means, ring.order, np.zeros(len(means)), are_values=True)
        scene = replace(scene, beads=Beads(means), names=(names,))
        if ring.is_ring:
            legs = np.linspace(means, np.roll(means, -1, 0), 6, endpoint=False, axis=1)
            meshes.append(tube(legs.reshape(-1, 3), _RING_RADIUS, palette.GREY))
    if view.overlay == "shape":
        meshes += _outline(study, without_looks(view), address_of(study, view))
    if view.overlay == "loops":
        feature = (
            view.colour.name if view.colour.kind == "feature" and view.colour.name else view.feature
        )
        linking = linking_in_view(study, without_looks(view), feature or "")
        if view.patch.setting:
            return replace(
                scene,
                notice="Loops are fitted to unpatched rows; reset the patch to see them.",
            )
        meshes += loop_tubes(linking.loops, layout.place)
        scene = replace(scene, notice=linking_sentence(linking))
    return replace(scene, meshes=tuple(meshes))


@recent()
def linking_in_view(study: Study, view: View, feature: str) -> Linking:
    """How the feature's two classes link, among the rows shown and in the view's three axes."""
    layout = lay_out(study, view)
    labels = study.rows.feature(feature)
    assert layout.frame is not None
    rows = np.random.default_rng(0).permutation(layout.rows)[:_MOST_LINKED]
    points = coordinates(study, view.layer, layout.frame)[rows]
    return measure_link(points, labels.classes[rows], labels.class_names)


@recent(costly=False)
def _outline(study: Study, view: View, cell_key: CellKey) -> tuple[Mesh, ...]:
    shape = shape_of_view(study, view)
    return shape.meshes(lay_out(study, view).place) if shape else ()


def _with_handle(study: Study, view: View, layout: Layout, scene: Scene) -> Scene:
    """The handle moves in the feature's subspace, as that appears in the view's axes."""
    assert layout.frame is not None
    space = subspace_at(study, cell_key_in(intervention_of(study, view)))
    corners = space.centre + np.vstack([0 * space.centre, space.write[:3]])
    anchors = layout.place(project(corners, layout.frame))  # the origin, then each axis's unit
    origin = anchors[0]
    setting = view.patch.setting[:3]
    point = origin + np.array(setting) @ (anchors[1 : 1 + len(setting)] - origin)
    marks = (*scene.marks, Mark("handle", point, "drag to patch"))
    return replace(scene, marks=marks, handle=Handle(anchors))
