"""The 3-D view as a figure, plain or with an overlay."""

from dataclasses import replace
from functools import partial

from foldviz.figures.canvas import Chart
from foldviz.figures.scene_drawing import draw_scenes
from foldviz.figures.tables import scene_table
from foldviz.questions.geometry import geometry_of
from foldviz.scene.aligning import build_scenes
from foldviz.scene.opening import variable_view
from foldviz.study import Study
from foldviz.view import GEOMETRY, LINK, RAISED, Axes, Camera, View


def view_chart(study: Study, view: View, other: Study | None = None) -> Chart:
    """Its `draw` also takes another `camera`, and `steady`, for the frames of a turn."""
    scenes = build_scenes(study, view, other)
    first, titles = scenes[0], []
    if view.twin is not None:
        twin = f"{(other or study).name}, {view.twin.layer or view.layer}"
        titles = [f"{study.name}, {view.layer}", twin]
    said = dict.fromkeys(part for scene in scenes for part in (scene.caption, scene.notice) if part)
    draw = partial(draw_scenes, scenes=scenes, camera=view.camera, titles=titles)
    return Chart("", " ".join(said), draw, scene_table(study, first, view.feature))


def as_shown(kind: str, view: View) -> View:
    """The view that a kind of 3-D figure stands for."""
    if kind == "loops":
        return replace(view, axes=Axes(LINK), overlay="loops")
    if kind == "surface":
        return replace(
            view, overlay="surface", camera=RAISED if view.camera == Camera() else view.camera
        )
    return replace(view, overlay="shape") if kind == "shape" else view


def shape_chart(study: Study, view: View) -> Chart:
    return view_chart(study, as_shown("shape", view))


def surface_chart(study: Study, view: View) -> Chart:
    return view_chart(study, as_shown("surface", view))


def loops_chart(study: Study, view: View) -> Chart:
    return view_chart(study, as_shown("loops", view))


def geometry_chart(study: Study, view: View) -> Chart:
    return view_chart(study, on_geometry(study, view))


def on_geometry(study: Study, view: View) -> View:
    return view if view.axes.kind == GEOMETRY else variable_view(geometry_of(study, view), view)
