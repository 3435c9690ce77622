"""A variable's fitted shape in a scene: its means and its curve, in front of the rows."""

from dataclasses import dataclass, replace

import numpy as np

from foldviz.core.intervention import TO
from foldviz.core.values import Array
from foldviz.find.manifolds.period_words import period_phrase
from foldviz.find.manifolds.sentences import geometry_headline
from foldviz.numerics.meshes import Mesh
from foldviz.numerics.probes.distances import squared_distances
from foldviz.questions.moves import tau_axis
from foldviz.questions.store import recent
from foldviz.questions.views import intervention_of
from foldviz.scene.colouring import colour_rows
from foldviz.scene.layout import Layout, lay_out, without_looks
from foldviz.scene.naming import value_names
from foldviz.scene.scene import Beads, Handle, Mark, Names, Scene
from foldviz.scene.shown_shape import ShownShape, shown_shape
from foldviz.study import Study
from foldviz.view import Colour, View

_MOST_SEARCHED = 5000  # rows among which one is sought to lend each mean its colour
ANY_PLANE = "This period does not stand out, and any values look round in their own fitted plane."


@dataclass(frozen=True)
class _Figure:
    """What neither a patch nor a colour changes. `rows` holds a row of each mean's value."""

    points: Array
    rows: Array
    names: Names
    meshes: tuple[Mesh, ...]


def with_variable_shape(study: Study, view: View, layout: Layout, scene: Scene) -> Scene:
    shape = shown_shape(study, view)
    geometry = shape.geometry
    if not shape.frame.names:
        return scene
    scene = replace(scene, notice=_notice(shape, view, len(layout.rows)))
    if geometry.hidden:  # its means all lie in the middle
        is_own = shape.frame is geometry.frame
        return replace(scene, meshes=geometry.meshes(layout.place) if is_own else ())
    figure = _figure(study, without_looks(view))
    by_value = replace(view, colour=Colour("column", geometry.feature))
    colours = colour_rows(study, by_value, figure.rows, None, None).colours
    is_by_value = view.colour == by_value.colour
    beads = Beads(figure.points, colours if is_by_value else None)
    scene = replace(scene, beads=beads, names=(figure.names,), meshes=figure.meshes)
    if is_by_value and scene.points is scene.base and _is_named_in_full(scene, figure, view):
        scene = replace(scene, legend=replace(scene.legend, entries=(), codes=()))
    return _with_handle(study, view, layout, shape, scene)


def _is_named_in_full(scene: Scene, figure: _Figure, view: View) -> bool:
    """Whether a legend would only repeat the names, and has no hidden class to bring back."""
    names_each = len(figure.names.texts) == len(figure.points) and not figure.names.ranks.any()
    return names_each and view.look.names and not view.look.colours and not scene.legend.hidden


def _notice(shape: ShownShape, view: View, row_count: int) -> str:
    geometry = shape.geometry
    if view.axes.period and not np.isclose(geometry.periods, view.axes.period).any():
        return ANY_PLANE
    said = [geometry_headline(geometry)]
    if view.axes.period:
        said = [f"The plane of {period_phrase(geometry, view.axes.period)}."]
        if shape.curve is None:
            said.append("Values that far apart are alike, but are not shown to lie on a circle.")
    if shape.span:
        first, last = shape.ends
        said.append(f"Only {first} to {last} are shown.")
    if shape.is_spring:
        said.append("The trend has a scale of its own.")
    if not geometry.hidden and row_count > len(shape.values):
        said.append("Large dots are the means at each value; small ones are rows.")
    if shape.curve is not None:
        said.append(f"The grey {'net' if geometry.is_sheet else 'line'} is the fit.")
    wanted_out = (*view.axes.without, *geometry.explained_by)
    if taken_out := [name for name in geometry.fitted_with if name in wanted_out]:
        said.append(f"The rows still vary with {', '.join(taken_out)}; the means do not.")
    return " ".join(said)


def _with_handle(
    study: Study, view: View, layout: Layout, shape: ShownShape, scene: Scene
) -> Scene:
    if shape.curve is None or len(view.patch.setting) != 1 or view.intervention.kind != TO:
        return scene
    step = tau_axis(study, intervention_of(study, view)).step
    path = shape.curve.path(shape.span)
    handle = Handle(layout.place(shape.at(path)), (path / step).round() * step)
    target = layout.place(shape.at(np.array(view.patch.setting)))[0]
    return replace(scene, handle=handle, marks=(*scene.marks, Mark("handle", target, "drag")))


@recent(costly=False)
def _figure(study: Study, view: View) -> _Figure:
    shape = shown_shape(study, view)
    place = lay_out(study, view).place
    points = place(shape.means)
    meshes = shape.geometry.tubes(map(place, shape.lines()))
    return _Figure(points, _row_of_each(shape), value_names(shape, place), meshes)


def _row_of_each(shape: ShownShape) -> Array:
    known = np.flatnonzero(shape.value_axis.variable.known)
    own = shape.value_axis.wrapped(shape.value_axis.own[known]).reshape(len(known), -1)
    distinct, firsts = np.unique(own, return_index=True, axis=0)
    some = np.s_[:: 1 + len(distinct) // _MOST_SEARCHED]
    places = shape.value_axis.wrapped(shape.places).reshape(len(shape.places), -1)
    middle = distinct.mean(0)  # dates are large numbers, and would lose their digits
    nearest = squared_distances(places - middle, distinct[some] - middle).argmin(1)
    return known[firsts[some][nearest]]
