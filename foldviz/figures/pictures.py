"""The 3-D view as a figure, plain or with an overlay."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from foldviz.core.errors import InputError
from foldviz.core.intervention import TO
from foldviz.core.palette import shortened
from foldviz.figures.canvas import Chart
from foldviz.figures.kinds import PICTURES
from foldviz.figures.scene_drawing import draw_scenes
from foldviz.figures.tables import scene_table
from foldviz.models.pretrained.poolings import without_mark
from foldviz.questions.geometry import geometry_of, shaped_variables
from foldviz.scene.aligning import build_scenes
from foldviz.scene.build import build_scene
from foldviz.scene.opening import variable_view
from foldviz.scene.readout import readout
from foldviz.study import Study
from foldviz.view import GEOMETRY, INTO_THE_FOLD, LINK, TYPED, Axes, Camera, View


def view_chart(study: Study, view: View, other: Study | None = None) -> Chart:
    """Its `draw` also takes another `camera`, and `turning`, for the frames of a turn."""
    scenes = build_scenes(study, view, other)
    first = scenes[0]
    titles = []
    if view.twin is not None:
        twin = f"{(other or study).name}, {view.twin.layer or view.layer}"
        titles = [f"{study.name}, {view.layer}", twin]
    said = dict.fromkeys(part for scene in scenes for part in (scene.notice, scene.caption) if part)
    if view.patch.scope == TYPED and view.patch.setting:
        said[_story_of_the_text(study, view)] = None
    if outside := sum(int(scene.is_outside.sum()) for scene in scenes):
        rows = "rows" if outside > 1 else "row"
        said[f"The frame may leave out {outside:,} far-off {rows}."] = None
    draw = partial(draw_scenes, scenes=scenes, camera=view.camera, titles=titles)
    table = scene_table(study, first, view.feature)
    if view.overlay == "surface" and study.network.is_instant(view.layer):
        # The surface shows a logit in place of the third axis, which the table should still have.
        unlifted = build_scene(study, replace(view, overlay="shape"))
        table = scene_table(study, unlifted, view.feature) | table
    return Chart("", " ".join(said), draw, table)


def _story_of_the_text(study: Study, view: View) -> str:
    text = Path(view.text).name if study.description.takes_images else without_mark(view.text)
    change = readout(study, view).change
    return f"The arrow is the path of “{shortened(text, 60)}”." + (change and f" {change}.")


def as_shown(study: Study, kind: str, view: View) -> View:
    """The view that a kind of 3-D figure stands for."""
    if kind not in PICTURES:
        raise InputError(f"{kind} is a chart. These are 3-D views: {', '.join(PICTURES)}.")
    if kind == "loops":
        return replace(view, axes=Axes(LINK), overlay="loops")
    if kind == "surface":
        camera = INTO_THE_FOLD if view.camera == Camera() else view.camera
        return replace(view, overlay="surface", camera=camera)
    if kind == "geometry":
        return on_geometry(study, view)
    return replace(view, overlay="shape") if kind == "shape" else view


def shape_chart(study: Study, view: View) -> Chart:
    return view_chart(study, as_shown(study, "shape", view))


def surface_chart(study: Study, view: View) -> Chart:
    return view_chart(study, as_shown(study, "surface", view))


def loops_chart(study: Study, view: View) -> Chart:
    return view_chart(study, as_shown(study, "loops", view))


def geometry_chart(study: Study, view: View) -> Chart:
    return view_chart(study, on_geometry(study, view))


def as_steer(study: Study, view: View) -> View:
    """The view as a steer: of its feature's whole column, if that has a shape, or else of the
    feature itself."""
    if view.intervention.is_steer:
        return view
    if view.subject in study.features:
        if study.rows.feature(view.subject or "").column not in shaped_variables(study):
            return view.with_patch(kind=TO, setting=())
    return on_geometry(study, view).with_patch(kind=TO, setting=())


def on_geometry(study: Study, view: View) -> View:
    if view.axes.kind == GEOMETRY:
        return view
    return replace(variable_view(geometry_of(study, view), view), look=view.look)
