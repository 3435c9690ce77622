"""How the picture is seen: flat or in depth, from which side, and with what points."""

from functools import partial

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QCheckBox, QFormLayout, QMenu, QWidget

from foldviz.session.session import Session
from foldviz.ui.qt.controls.widgets import Slider, button, menu_button, popup, row
from foldviz.view import FLAT, GEOMETRY, RAISED, Camera, View, restyled_view

_SIDES = {"Axes 1 and 2": (0, 0), "Axes 3 and 2": (270, 0), "Axes 1 and 3": (0, 90)}
_SWITCHES = {
    "names": "Names beside points",
    "box": "Box and axes",
    "legend": "Legend",
    "faint_rows": "Faint rows behind the shape",
    "images": "Images in place of points",
}


class LookControls(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.flat = button(
            "2-D", self._toggle_flat, "A flat picture of two axes; dragging pans", True
        )
        menu = QMenu(self)
        for name, angles in _SIDES.items():
            menu.addAction(name, partial(self._face, *angles))
        self.snap = menu_button("Snap", menu, "Look straight along an axis")
        self.sliders = {name: Slider() for name in ("point_size", "opacity")}
        form = QFormLayout()
        for (name, slider), title, most in zip(
            self.sliders.items(), ("Size", "Opacity"), (300, 100), strict=True
        ):
            slider.setRange(most // 15, most)
            slider.setMinimumWidth(160)
            slider.valueChanged.connect(partial(self._restyle, name))
            form.addRow(title, slider)
        self.switches = {name: QCheckBox(text) for name, text in _SWITCHES.items()}
        for name, switch in self.switches.items():
            switch.clicked.connect(partial(self._switch, name))
            form.addRow(switch)
        self.points = popup("Look", form, "The points' size and opacity, and what else is drawn")
        self.setLayout(row(self.flat, self.snap, self.points))

    def follow(self, view: View) -> None:
        study = self._session.study
        self.flat.setChecked(view.camera.flat)
        for name, switch in self.switches.items():
            switch.setChecked(getattr(view.look, name))
        self.switches["images"].setVisible(bool(study and study.description.takes_images))
        self.switches["faint_rows"].setVisible(view.axes.kind == GEOMETRY)
        for name, slider in self.sliders.items():
            with QSignalBlocker(slider):
                slider.setValue(round(100 * getattr(view.look, name)))

    def _toggle_flat(self) -> None:
        self._session.update(camera=FLAT if self.flat.isChecked() else RAISED)

    def _face(self, azimuth: float, elevation: float) -> None:
        self._session.update(camera=Camera(azimuth, elevation, flat=self._session.view.camera.flat))

    def _switch(self, name: str, is_on: bool) -> None:
        self._session.go(restyled_view(self._session.view, {name: is_on}))

    def _restyle(self, name: str, percent: int) -> None:
        self._session.go(restyled_view(self._session.view, {name: percent / 100}), name)
