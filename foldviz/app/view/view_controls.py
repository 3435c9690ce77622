"""The controls above the viewport: layer, axes and colour."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QSlider, QSpinBox, QTabBar, QWidget

from foldviz.app.controls.widgets import Choice, button, column, holding, label, literal, row
from foldviz.app.state.session import Session, Watch
from foldviz.palette import shortened
from foldviz.questions.geometry import shaped_variables
from foldviz.questions.subject import target_logit
from foldviz.study import Study
from foldviz.view import (
    CLASS_MEANS,
    DIFFERENCE,
    FEATURE,
    GEOMETRY,
    LINK,
    PCA,
    PROBES,
    TSNE,
    UNITS,
    Axes,
    Camera,
    Colour,
    SecondPicture,
    View,
)

_MOST_LISTED = 60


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
    options += [(f"column: {shortened(name)}", Colour("column", name)) for name in others]
    pairs = (",".join(pair) for pair in study.rows.pairs)
    options += [(f"pair: {shortened(name)}", Colour("column", name)) for name in pairs]
    options += [(shortened(view.colour.name or ""), view.colour)] * (
        view.colour.kind == "column" and view.colour not in dict(options).values()
    )
    for kind in ("logit", "prediction"):
        outputs = study.description.outputs[:_MOST_LISTED]
        options += [
            (f"{shortened(name)}: {kind}", Colour(kind, name))
            for name in outputs
            if name != view.feature
        ]
    return options


class ViewControls(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.layers = QTabBar(expanding=False, drawBase=False, usesScrollButtons=True)
        self.layers.setProperty("role", "layers")
        self.layers.setAccessibleName("Layer")
        self.layers.setToolTip("The layer shown. Step through them with [ and ].")
        self.layers.currentChanged.connect(self._choose_layer)
        self.axes = Choice("The three axes to show", self._choose_axes, 12)
        self.colour = Choice("What the colours show", lambda colour: session.update(colour=colour))
        self.loops = button(
            "Link",
            self._toggle_loops,
            "The linking number of the two colour classes in these three axes",
            True,
        )
        self.units = [QSpinBox(prefix="unit ") for _ in range(3)]
        self.probes = [
            Choice("A feature's probe direction", lambda _: self._choose_axes(Axes(PROBES)))
            for _ in range(3)
        ]
        for box in self.units:
            box.setKeyboardTracking(False)
            box.valueChanged.connect(lambda _: self._choose_axes(Axes(UNITS)))
        self.relief = QSlider(Qt.Orientation.Horizontal)
        self.relief.setMaximum(100)
        self.relief.setAccessibleName("Height of the surface")
        self.relief.valueChanged.connect(
            lambda height: session.update("relief", relief=height / 100)
        )
        self.twin_layer = Choice(
            "The right-hand picture's layer", lambda layer: self._set_twin(layer=layer)
        )
        self.twin_colour = Choice(
            "The right-hand picture's colours", lambda colour: self._set_twin(colour=colour)
        )
        self._extras = {
            UNITS: holding(row(*self.units, None)),
            PROBES: holding(row(*((choice, 1) for choice in self.probes))),
            "surface": holding(
                row(label("Flat", wrap=False), (self.relief, 1), label("Folded", wrap=False))
            ),
            "twin": holding(
                row(label("Right:", wrap=False), (self.twin_layer, 1), (self.twin_colour, 1))
            ),
        }
        for extra in self._extras.values():
            extra.hide()
        choices = row(
            label("Axes", wrap=False),
            (self.axes, 3),
            label("Colour", wrap=False),
            (self.colour, 2),
            self.loops,
        )
        self.setLayout(column(self.layers, choices, *self._extras.values(), margin=8))
        self._shown: object = None
        self._variables: list[str] = []
        listed = Watch("variables", lambda _: True, _variables, self._list, session.complain)
        session.watch(listed)
        session.opened.connect(self._fill)
        session.changed.connect(self._follow)

    def step_layer(self, step: int) -> None:
        self.layers.setCurrentIndex(max(0, self.layers.currentIndex() + step))

    def _list(self, variables: list[str]) -> None:
        self._variables, self._shown = variables, None
        self._follow()

    def _fill(self) -> None:
        study, self._shown = self._session.study, None
        assert study is not None
        with QSignalBlocker(self.layers):
            while self.layers.count():
                self.layers.removeTab(0)
            for layer in study.layers:
                self.layers.addTab(literal(shortened(layer, 20)))
        for at, (box, choice) in enumerate(zip(self.units, self.probes, strict=True)):
            with QSignalBlocker(box):
                box.setRange(0, max(study.description.layers.values()) - 1)
                box.setValue(at)
            named = [(shortened(name), name) for name in study.features]
            choice.offer(named + [("widest other axis", None)] * bool(at))
            choice.setCurrentIndex(min(at, choice.count() - 1))

    def _follow(self) -> None:
        study, view = self._session.study, self._session.view
        shown = (
            view.layer,
            view.feature,
            view.axes,
            view.colour,
            view.overlay,
            view.relief,
            view.twin,
            view.output,
        )
        if study is None or shown == self._shown:
            return
        self._shown = shown
        with QSignalBlocker(self.layers), QSignalBlocker(self.relief):
            self.layers.setCurrentIndex(study.layers.index(view.layer))
            self.relief.setValue(round(100 * view.relief))
        self.axes.offer(_axes_options(self._variables, view)).select(
            Axes(view.axes.kind)
            if view.axes.kind in (UNITS, PROBES)
            else replace(view.axes, period=None, without=())
        )
        colours = colour_options(study, view)
        self.colour.offer(colours).select(view.colour)
        self.loops.setChecked(view.overlay == "loops")
        self.loops.setEnabled(view.axes.kind not in (TSNE, GEOMETRY) and view.feature is not None)
        for box, unit in zip(self.units, view.axes.units, strict=False):
            with QSignalBlocker(box):
                box.setValue(unit)
        if view.axes.kind == PROBES:
            for choice, name in zip(self.probes, (*view.axes.names, None, None), strict=False):
                choice.select(name)
        if view.twin is not None:
            layers = (self._session.other or study).layers
            self.twin_layer.offer(
                [("same layer", None), *((shortened(layer), layer) for layer in layers)]
            ).select(view.twin.layer)
            self.twin_colour.offer([("same colours", None), *colours]).select(view.twin.colour)
        for name, extra in self._extras.items():
            extra.setVisible(name in (view.axes.kind, view.overlay, view.twin and "twin"))

    def _choose_layer(self, index: int) -> None:
        if self._session.study is not None and index >= 0:
            self._session.go_to_layer(self._session.study.layers[index])

    def _choose_axes(self, axes: Axes) -> None:
        view = self._session.view
        if axes.kind == UNITS:
            axes = Axes(UNITS, units=tuple(box.value() for box in self.units))
        if axes.kind == PROBES:
            axes = Axes(PROBES, tuple(choice.value for choice in self.probes if choice.value))
        flat = axes.kind == TSNE
        self._session.update(
            axes=axes,
            arrangement=(1, 2, 3),
            overlay="loops" if view.overlay == "loops" and not flat else None,
            camera=Camera(0, 0) if flat else Camera() if view.axes.kind == TSNE else view.camera,
            patch=replace(view.patch, setting=()) if flat else view.patch,
            colour=Colour("column", axes.names[0]) if axes.kind == GEOMETRY else view.colour,
        )

    def _toggle_loops(self) -> None:
        self._session.update(overlay="loops" if self.loops.isChecked() else None)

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
    options += [
        (f"The shape of {shortened(name)}", Axes(GEOMETRY, (name,)))
        for name in dict.fromkeys([*variables, *view.axes.names * (view.axes.kind == GEOMETRY)])
    ]
    options += [("Class means", view.axes)] * (view.axes.kind == CLASS_MEANS)
    options += [("Difference of two selections", view.axes)] * (view.axes.kind == DIFFERENCE)
    return [*options, ("t-SNE overview (distorts)", Axes(TSNE))]
