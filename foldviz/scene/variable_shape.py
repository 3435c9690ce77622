"""A variable's fitted shape in a scene: its curve or sheet, with values marked along it."""

from dataclasses import replace

import numpy as np

from foldviz.core import palette
from foldviz.core.intervention import TO
from foldviz.core.quantities.numbers import is_number
from foldviz.core.values import Array
from foldviz.find.manifolds.sentences import geometry_headline
from foldviz.numerics.meshes import Mesh
from foldviz.questions.moves import (
    tau_axis,
)
from foldviz.questions.store import recent
from foldviz.questions.views import intervention_of
from foldviz.scene.axes import shown_geometry
from foldviz.scene.layout import Layout, lay_out, without_looks
from foldviz.scene.scene import Handle, Mark, Scene
from foldviz.study import Study
from foldviz.view import View

_MOST_DOTS = 24  # labelled means on a loop that winds again; more are named around it instead
_AROUND = np.array([1.42, 1.42, 0])  # scales such a name's position to lie outside the points
_MOST_TURNS_DRAWN = 4  # a loop that winds more often is a tangle in any three axes
ANY_PLANE = "This period does not stand out, and any values look round in their own fitted plane."


def with_variable_shape(study: Study, view: View, layout: Layout, scene: Scene) -> Scene:
    place = layout.place
    geometry, frame, means = shown_geometry(study, view)
    if not frame.names:
        return scene
    names = palette.abbreviated(
        [
            f"{float(name):.4g}" if "." in name and is_number(name) else name
            for name in geometry.names
        ]
    )
    marks = [Mark("mean", place(means[at : at + 1])[0], names[at]) for at in geometry.labelled]
    if geometry.hidden:  # its means all lie in the middle
        marks = []
    if geometry.winds_again and len(marks) > _MOST_DOTS:  # as on a clock face
        marks = [Mark("name", mark.point * _AROUND, mark.label) for mark in marks]
        scene = replace(scene, box=replace(scene.box, has_ticks=False))  # they would mix with these
    lines, tubes = _curves(study, without_looks(view))
    if geometry.curve and len(view.patch.setting) == 1 and view.intervention.kind == TO:
        terms = geometry.curve.terms
        (line,) = lines
        tau = terms.knots.min() + np.linspace(0, terms.period or np.ptp(terms.knots), len(line))
        target = (geometry.curve.at(np.array(view.patch.setting)) - frame.centre) @ frame.read
        marks.append(Mark("handle", place(target)[0]))
        step = tau_axis(study, intervention_of(study, view)).step
        tau = (tau / step).round() * step
        scene = replace(scene, handle=Handle(line, tau))
    notice = geometry_headline(geometry)
    if view.axes.period and not np.isclose(geometry.periods, view.axes.period).any():
        notice = ANY_PLANE
    elif taken_out := [
        name
        for name in geometry.fitted_with
        if name in (*view.axes.without, *geometry.explained_by)
    ]:
        notice += f" The points still vary with {', '.join(taken_out)}; the fit does not."
    return replace(scene, marks=(*scene.marks, *marks), meshes=tubes, notice=notice)


@recent(costly=False)
def _curves(study: Study, view: View) -> tuple[list[Array], tuple[Mesh, ...]]:
    geometry, frame, _ = shown_geometry(study, view)
    place = lay_out(study, view).place
    lines = [place(line) for line in geometry.lines(frame)]
    if view.axes.period is not None:
        return lines, geometry.meshes(place, frame)
    is_tangle = geometry.winds_again and geometry.frequencies[0] > _MOST_TURNS_DRAWN
    return lines, () if is_tangle else geometry.meshes(place)
