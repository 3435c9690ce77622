"""The second row above the picture: whatever the chosen axes can be set to."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QSizePolicy, QSlider, QSpinBox, QStackedWidget

from foldviz.core.palette import shortened
from foldviz.find.manifolds.period_words import period_phrase
from foldviz.find.manifolds.result import Geometry
from foldviz.questions.geometry import geometry_of
from foldviz.scene.opening import camera_for
from foldviz.session.session import Session, Watch
from foldviz.study import Study
from foldviz.ui.qt.controls.widgets import Choice, Slider, button, holding, label, row
from foldviz.ui.qt.view.range_control import RangeControl, shape_key
from foldviz.view import GEOMETRY, NO_COLUMN, PCA, PROBES, UNITS, Axes, View


class AxesOptions(QStackedWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.components = [self._number("PC ", 1, self._choose_components) for _ in range(3)]
        self.standardise = button(
            "Standardise",
            lambda: self._set(standardised=self.standardise.isChecked()),
            "Give every unit the same spread before fitting the components",
            True,
        )
        self.refit = button(
            "Refit",
            lambda: self._set(refit=self.refit.isChecked()),
            "Fit the components to the rows that are shown or searched for, as those change",
            True,
        )
        self.nuisances = [
            Choice(
                "A column, such as the template, whose own effect is taken out first",
                lambda name: self._set(without=(name,) if name else (), period=None),
            )
            for _ in range(2)
        ]
        self.plane = Choice("The axes to show it on", self._choose_plane)
        self.range = RangeControl(session)
        self.units = [self._number("unit ", 0, self._choose_units) for _ in range(3)]
        self.probes = [
            Choice("A feature's probe direction", lambda _: self._choose_probes()) for _ in range(3)
        ]
        self.relief = Slider()
        self.relief.setMaximum(100)
        self.relief.setAccessibleName("Height of the surface")
        self.relief.valueChanged.connect(
            lambda height: session.update("relief", relief=height / 100)
        )
        pages = {
            "nothing": row(),
            PCA: row(*self.components, self.standardise, self.refit, (self.nuisances[0], 1)),
            GEOMETRY: row((self.plane, 1), self.range, (self.nuisances[1], 1)),
            UNITS: row(*self.units, None),
            PROBES: row(*((choice, 1) for choice in self.probes)),
            "surface": row(
                label("Unfolded", wrap=False), (self.relief, 2), label("Folded", wrap=False), None
            ),
        }
        self._pages = {name: self.addWidget(holding(page)) for name, page in pages.items()}
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        session.opened.connect(self._fill)
        session.watch(Watch("planes", shape_key, geometry_of, self._list_planes, lambda _: None))

    def chosen(self, axes: Axes) -> Axes:
        """The given kind of axes, with the units or probes that their controls now show."""
        if axes.kind == UNITS:
            return Axes(UNITS, units=tuple(box.value() for box in self.units))
        if axes.kind == PROBES:
            return Axes(PROBES, tuple(choice.value for choice in self.probes if choice.value))
        return axes

    def follow(self, study: Study, view: View) -> None:
        axes = view.axes
        self.setCurrentIndex(self._pages.get(view.overlay or "", self._pages.get(axes.kind, 0)))
        numbers: tuple[tuple[QSlider | QSpinBox, int], ...] = (
            (self.relief, round(100 * view.relief)),
            *zip(self.units, axes.units, strict=False),
            *zip(self.components, axes.components, strict=False),
        )
        for box, number in numbers:
            with QSignalBlocker(box):
                box.setValue(number)
        self.standardise.setChecked(axes.standardised)
        self.refit.setChecked(axes.refit)
        in_use = (study.rows.text_column, *axes.names, *axes.variable.split(","))
        others = [
            (f"Take out {shortened(column)}", column)
            for column in study.rows.columns
            if column not in in_use
        ]
        for_components: list[tuple[str, str | None]] = [("Take out nothing", None)]
        for_shapes = [("Take out all other columns", None), ("Take out nothing", NO_COLUMN)]
        for choice, first in zip(self.nuisances, (for_components, for_shapes), strict=True):
            choice.offer([*first, *others]).select(next(iter(axes.without), None))
        if axes.kind == PROBES:
            for choice, name in zip(self.probes, (*axes.names, None, None), strict=False):
                choice.select(name)

    def _number(self, prefix: str, least: int, changed: Callable[[QSpinBox], None]) -> QSpinBox:
        box = QSpinBox(prefix=prefix, minimum=least)
        box.setKeyboardTracking(False)
        box.setAccessibleName(prefix)
        box.valueChanged.connect(lambda _: changed(box))
        return box

    def _fill(self) -> None:
        study = self._session.study
        assert study is not None
        for at, (box, choice) in enumerate(zip(self.units, self.probes, strict=True)):
            with QSignalBlocker(box):
                box.setMaximum(max(study.description.layers.values()) - 1)
                box.setValue(at)
            named = [(shortened(name), name) for name in study.features]
            choice.offer([*named, ("widest other axis", None)] if at > 0 else named)
            choice.setCurrentIndex(min(at, choice.count() - 1))

    def _list_planes(self, geometry: Geometry) -> None:
        shown = self._session.view.axes.period
        periods = dict.fromkeys(filter(None, (*geometry.periods, shown)))
        planes = ((f"The plane of {period_phrase(geometry, period)}", period) for period in periods)
        self.plane.offer([("Its clearest axes", None), *planes]).select(shown)

    def _choose_plane(self, period: float | None) -> None:
        self._set(period=period)
        face_the_shape(self._session)

    def _set(self, **changes: Any) -> None:
        self._session.update(
            axes=replace(self._session.view.axes, **changes), arrangement=(1, 2, 3)
        )

    def _choose_components(self, changed: QSpinBox) -> None:
        """A component that is already shown changes places with the one that it replaces."""
        at = self.components.index(changed)
        new = changed.value()
        old = (*self._session.view.axes.components, *Axes.components)[:3]
        components = [old[at] if component == new else component for component in old]
        components[at] = new
        self._set(components=tuple(components))

    def _choose_units(self, _: QSpinBox) -> None:
        self._set(units=self.chosen(Axes(UNITS)).units)

    def _choose_probes(self) -> None:
        self._set(names=self.chosen(Axes(PROBES)).names)


def face_the_shape(session: Session) -> None:
    """Turn to the side from which the shape in view shows best, once its kind is known."""
    study = session.study
    view = session.view
    assert study is not None

    def turn(geometry: Geometry) -> None:
        if (session.view.axes, session.view.camera) == (view.axes, view.camera):
            session.amend(camera=camera_for(geometry, view.axes.period))
            session.changed.emit()

    if not view.camera.flat:
        session.requests.ask("camera", partial(geometry_of, study, view), turn, lambda _: None)
