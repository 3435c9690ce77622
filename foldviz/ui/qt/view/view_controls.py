"""The controls above the viewport: layer, axes and colour."""

from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtWidgets import QWidget

from foldviz.core.palette import shortened
from foldviz.questions.base_study import target_logit
from foldviz.questions.geometry import shaped_variables
from foldviz.session.session import Session, Watch
from foldviz.study import Study
from foldviz.ui.qt.controls.widgets import Choice, button, column, holding, label, row
from foldviz.ui.qt.view.axes_options import AxesOptions, face_the_shape
from foldviz.ui.qt.view.look_controls import LookControls
from foldviz.view import (
    CLASS_MEANS,
    DIFFERENCE,
    FEATURE,
    FLAT,
    GEOMETRY,
    LINK,
    PCA,
    PROBES,
    TSNE,
    UNITS,
    Axes,
    Camera,
    Colour,
    Patch,
    SecondPicture,
    View,
)

_MOST_LISTED = 60  # outputs offered as colours; each adds two entries to the drop-down


def colour_options(study: Study, view: View) -> list[tuple[str, Colour]]:
    options = [(shortened(view.feature or "nothing"), Colour())]
    if target_logit(study, view.feature, view.output):
        options += [
            (f"{shortened(view.feature or '')}: {kind}", Colour(kind))
            for kind in ("prediction", "error", "logit")
        ]
    options += [
        (shortened(name), Colour("feature", name))
        for name in study.features
        if name != view.feature
    ]
    others = [
        name for name in study.rows.columns if name not in (*study.features, study.rows.text_column)
    ]
    options += [(shortened(name), Colour("column", name)) for name in others]
    pairs = (",".join(pair) for pair in study.rows.pairs)
    options += [(f"pair: {shortened(name)}", Colour("column", name)) for name in pairs]
    if view.colour.kind == "column" and view.colour not in dict(options).values():
        options.append((shortened(view.colour.name or ""), view.colour))
    for kind in ("logit", "prediction"):
        outputs = study.description.outputs[:_MOST_LISTED]
        options += [
            (f"{shortened(name)}: {kind}", Colour(kind, name))
            for name in outputs
            if name != view.feature
        ]
    return options


class ViewControls(QWidget):
    """Always two rows, and a third only beside a second picture, so the view holds still."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.layers = Choice(
            "The layer shown. Step through them with [ and ]", session.go_to_layer, 7
        )
        steps = [
            button(arrow, partial(self.step_layer, step), hint)
            for arrow, step, hint in (
                ("‹", -1, "The layer before: ["),
                ("›", 1, "The next layer: ]"),
            )
        ]
        for stepper in steps:
            stepper.setProperty("role", "step")
        self.axes = Choice("The three axes to show", self._choose_axes, 10)
        self.colour = Choice("What the colours show", lambda colour: session.update(colour=colour))
        self.loops = button(
            "Linking number",
            lambda: session.update(overlay="loops" if self.loops.isChecked() else None),
            "How often the two colour classes wind through each other in these three axes",
            True,
        )
        self.options = AxesOptions(session)
        self.looks = LookControls(session)
        self.twin_layer = Choice(
            "The second picture's layer", lambda layer: self._set_twin(layer=layer)
        )
        self.twin_colour = Choice(
            "The second picture's colours", lambda colour: self._set_twin(colour=colour)
        )
        self._twin = holding(
            row(
                label("Second picture", "muted", False), (self.twin_layer, 1), (self.twin_colour, 1)
            )
        )
        self._twin.hide()
        layer = row(steps[0], (self.layers, 1), steps[1])
        layer.setSpacing(2)
        choices = row(
            (layer, 2),
            label("Axes", "muted", False),
            (self.axes, 4),
            label("Colour", "muted", False),
            (self.colour, 3),
            self.loops,
        )
        self.setLayout(column(choices, row((self.options, 1), self.looks), self._twin, margin=6))
        self._shown: object = None
        self._variables: list[str] = []
        listed = Watch("variables", lambda _: True, _variables, self._list, session.complain)
        session.watch(listed)
        session.opened.connect(lambda: self._list([]))
        session.changed.connect(self._follow)

    def step_layer(self, step: int) -> None:
        if (study := self._session.study) is not None:
            at = study.layers.index(self._session.view.layer) + step
            self._session.go_to_layer(study.layers[min(max(0, at), len(study.layers) - 1)])

    def _list(self, variables: list[str]) -> None:
        self._variables = variables
        self._shown = None
        self._follow()

    def _follow(self) -> None:
        study = self._session.study
        view = self._session.view
        shown = replace(view, patch=Patch(), camera=Camera(flat=view.camera.flat), selection=())
        if study is None or shown == self._shown:
            return
        self._shown = shown
        self.layers.offer((shortened(layer), layer) for layer in study.layers).select(view.layer)
        is_plain = view.axes.kind in (PCA, UNITS, PROBES)
        self.axes.offer(_axes_options(self._variables, view)).select(
            Axes(view.axes.kind)
            if is_plain
            else replace(view.axes, period=None, without=(), span=None)
        )
        colours = colour_options(study, view)
        self.colour.offer(colours).select(view.colour)
        self.loops.setChecked(view.overlay == "loops")
        self.loops.setVisible(view.axes.kind not in (TSNE, GEOMETRY) and view.feature is not None)
        self.options.follow(study, view)
        self.looks.follow(view)
        if view.twin is not None:
            layers = (self._session.other or study).layers
            self.twin_layer.offer(
                [("same layer", None), *((shortened(layer), layer) for layer in layers)]
            ).select(view.twin.layer)
            self.twin_colour.offer([("same colours", None), *colours]).select(view.twin.colour)
        self._twin.setVisible(view.twin is not None)

    def _choose_axes(self, axes: Axes) -> None:
        view = self._session.view
        is_map = axes.kind == TSNE
        if axes == view.axes:
            return
        keeps_loops = view.overlay == "loops" and axes.kind not in (TSNE, GEOMETRY)
        self._session.update(
            axes=self.options.chosen(axes),
            arrangement=(1, 2, 3),
            overlay="loops" if keeps_loops else None,
            camera=FLAT if is_map else Camera() if view.axes.kind == TSNE else view.camera,
            patch=replace(view.patch, setting=()) if is_map else view.patch,
            colour=Colour("column", axes.names[0]) if axes.kind == GEOMETRY else view.colour,
        )
        if axes.kind == GEOMETRY:
            face_the_shape(self._session)

    def _set_twin(self, **changes: Any) -> None:
        self._session.update(twin=replace(self._session.view.twin or SecondPicture(), **changes))


def _variables(study: Study, view: View) -> list[str]:
    return shaped_variables(study)


def _axes_options(variables: list[str], view: View) -> list[tuple[str, Axes]]:
    options = [("Principal components", Axes(PCA)), ("Three chosen units", Axes(UNITS))]
    if view.feature is not None:
        name = shortened(view.feature, 24)
        options = [
            (f"{name}'s subspace", Axes(FEATURE)),
            *options,
            ("Features' probe directions", Axes(PROBES)),
            (f"{name}'s link axes", Axes(LINK)),
        ]
    if view.axes.kind == GEOMETRY:
        variables = [*variables, *view.axes.names]
    options += [
        (f"The shape of {shortened(name)}", Axes(GEOMETRY, (name,)))
        for name in dict.fromkeys(variables)
    ]
    if view.axes.kind == CLASS_MEANS:
        options.append(("Class means", view.axes))
    if view.axes.kind == DIFFERENCE:
        options.append(("Difference of two selections", view.axes))
    return [*options, ("t-SNE overview (distorts)", Axes(TSNE))]
