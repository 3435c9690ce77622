"""A variable's fitted shape in a scene: its curve or sheet, with values marked along it."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from foldviz import palette
from foldviz.geometry.frames import Frame
from foldviz.geometry.meshes import tube
from foldviz.manifolds.result import SHEET, Geometry
from foldviz.manifolds.sentences import geometry_headline
from foldviz.questions.geometry import geometry_of, plane_at
from foldviz.questions.steering import start_of, steer_of
from foldviz.scene.scene import Mark, Scene
from foldviz.steering.results import BY
from foldviz.study import Study
from foldviz.values import Array
from foldviz.view import View

ANY_PLANE = "This period does not stand out, and any values look round in their own fitted plane."


def shown_geometry(study: Study, view: View) -> tuple[Geometry, Frame, Array]:
    """With the axes that the view asks for, and the means in them."""
    found, axes = geometry_of(study, view), view.axes
    if axes.period is None:
        return found, found.frame, found.points
    return found, *plane_at(study, view.layer, found.feature, axes.without, axes.period)


def with_variable_shape(
    study: Study, view: View, scene: Scene, place: Callable[[Array], Array]
) -> Scene:
    found, frame, means = shown_geometry(study, view)
    if not frame.names:
        return scene
    names = palette.abbreviated(found.names)
    marks = [Mark("mean", place(means[at : at + 1])[0], names[at]) for at in found.labelled]
    radius = 0.003 if found.kind == SHEET or len(found.periods) > 1 else 0.007
    lines = [place(line) for line in found.lines(frame)]
    tubes = tuple(tube(line, radius, palette.GREY, False) for line in lines)
    if found.curve and len(view.patch.setting) == 1 and view.patch.kind != BY:
        terms, (line,) = found.curve.terms, lines
        tau = terms.knots.min() + np.linspace(0, terms.period or np.ptp(terms.knots), len(line))
        target = (found.curve.at(np.array(view.patch.setting)) - frame.centre) @ frame.read
        marks.append(Mark("handle", place(target)[0], "τ"))
        scene = replace(scene, handle_path=(tau, line))
    notice = geometry_headline(found)
    if view.axes.period and not np.isclose(found.periods, view.axes.period).any():
        notice = ANY_PLANE
    elif view.axes.without:
        notice += f" The points still vary with {', '.join(view.axes.without)}; the fit does not."
    return replace(scene, marks=(*scene.marks, *marks), meshes=tubes, notice=notice)


def steered_by(study: Study, view: View, frame: Frame, rows: Array, is_typed: bool) -> Array:
    """How far the view's steer moves some rows, or the typed text, in a frame."""
    steer = steer_of(view)
    start = start_of(study, replace(steer, text=view.text if is_typed else None))
    if not is_typed:
        start = replace(start, rows=rows, own=start.scale.own[rows])
    track = start.track.seen_in(frame.read)
    return replace(start, track=track).changes(steer, steer.setting)
