"""The 3-D viewport: it draws a scene, and turns the mouse and keys into requests."""

from dataclasses import replace
from typing import Any

import numpy as np
from PySide6.QtCore import QEvent, QPointF, Qt, QTimer, QVariantAnimation, Signal
from PySide6.QtGui import (
    QFocusEvent,
    QGuiApplication,
    QKeyEvent,
    QMouseEvent,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget
from pyvistaqt import QtInteractor

from foldviz.app.view.overlay import LABEL_HEIGHT, MOST_RINGED, Overlay
from foldviz.palette import LIGHT, Theme, rgb
from foldviz.scene.aligning import glided
from foldviz.scene.camera import magnification, orientation, picture_unit, point_size, to_picture
from foldviz.scene.drawing import Drawing
from foldviz.scene.picking import inside, point_at
from foldviz.scene.scene import Scene
from foldviz.values import Array
from foldviz.view import Camera

_CLICK_SLACK = 4
_GLIDE_MS, _REST_MS = 350, 250
_TURNS = {
    Qt.Key.Key_Left: (-15, 0),
    Qt.Key.Key_Right: (15, 0),
    Qt.Key.Key_Up: (0, -15),
    Qt.Key.Key_Down: (0, 15),
}
_ZOOMS = {Qt.Key.Key_Plus: 1.2, Qt.Key.Key_Equal: 1.2, Qt.Key.Key_Minus: 1 / 1.2}


class Viewport(QWidget):
    turned = Signal(object)
    picked = Signal(object, bool)  # row numbers, and whether they add to the selection
    hovered = Signal(object, object)  # a row number or None, and the place on screen
    dragged = Signal(object)  # the handle's place in the scene

    def __init__(self) -> None:
        super().__init__()
        self.scene: Scene | None = None
        self.camera, self.theme, self.message, self.title = Camera(), LIGHT, "", ""
        self.lasso: list[QPointF] = []
        self.lassoing = self.has_key_focus = False
        # Multisampling is very slow on software GL, and round points do not need it.
        self.plotter: Any = QtInteractor(self, auto_update=False, multi_samples=0)
        self.plotter.setAcceptDrops(False)
        self.plotter.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.plotter.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._drawing, self._overlay = Drawing(self.plotter), Overlay(self, self)
        if QGuiApplication.platformName() == "xcb":
            # Otherwise every frame blends the whole window, which software OpenGL does slowly.
            self.setAttribute(Qt.WidgetAttribute.WA_DontCreateNativeAncestors)
            self.setAttribute(Qt.WidgetAttribute.WA_NativeWindow)
        self._pressed = self._last = QPointF()
        self._gesture: str | None = None
        self._picture: Array | None = None
        self._colours: Array = np.zeros((0, 3), np.uint8)
        self._glide_from: Scene | None = None
        self._rest = QTimer(self, singleShot=True, interval=_REST_MS)
        self._rest.timeout.connect(self._fill_in)
        self.plotter.frameSwapped.connect(self._fill_in, Qt.ConnectionType.QueuedConnection)
        self._glide = QVariantAnimation(self)
        self._glide.setKeyValues([(0.0, 0.0), (1.0, 1.0)])
        self._glide.setDuration(_GLIDE_MS)
        self._glide.valueChanged.connect(self._glide_to)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("3-D view")
        self.setMinimumSize(160, 160)

    @property
    def is_gliding(self) -> bool:
        return self._glide.state() == QVariantAnimation.State.Running

    @property
    def is_whole(self) -> bool:
        return self._drawing.is_whole

    def set_theme(self, theme: Theme) -> None:
        self.theme = theme
        self._drawing.set_theme(theme)
        self.show_scene(self.scene)

    def show_scene(self, scene: Scene | None, glide: bool = False) -> None:
        self._glide.stop()
        self._glide_from, self.scene, self._picture, self.message = self.scene, scene, None, ""
        self._drawing.set_scene(scene)
        if scene is not None:
            self._colours = scene.colours
            if len(scene.selected) > MOST_RINGED:  # too many to ring, so the rest fade
                self._colours = scene.colours // 4 + rgb((self.theme.background,)) // 4 * 3
                self._colours[scene.selected] = scene.colours[scene.selected]
            if glide and self._glide_from is not None:
                self._glide.start()
                self._glide_to(0.0)
                return
            self._drawing.set_points(scene.points, self._colours, scene.thinned)
        self._redraw()

    def show_message(self, message: str) -> None:
        self.message = message
        self._overlay.update()

    def set_camera(self, camera: Camera) -> None:
        if camera != self.camera:
            self.camera, self._picture = camera, None
            self._redraw()

    def shut_down(self) -> None:
        self._glide.stop()
        self._rest.stop()
        self._drawing.close()
        self.plotter.close()

    def to_widget(self, place: Array) -> QPointF:
        return QPointF(
            self.width() / 2 + float(place[0]) * self._unit,
            self.height() / 2 - float(place[1]) * self._unit,
        )

    @property
    def _unit(self) -> float:
        return picture_unit(min(self.width(), self.height()), LABEL_HEIGHT)

    def _from_widget(self, point: QPointF) -> Array:
        return np.array([point.x() - self.width() / 2, self.height() / 2 - point.y()]) / self._unit

    def _projected(self, scene: Scene) -> Array:
        if self._picture is None:
            self._picture = to_picture(scene.points, self.camera, scene.box)
        return self._picture

    def _row_at(self, point: QPointF) -> int | None:
        if self.scene is None:
            return None
        radius = max(1.5, point_size(len(self.scene.rows)) * self._unit / 600) / self._unit
        at = point_at(self._projected(self.scene), self._from_widget(point), radius)
        return None if at is None else int(self.scene.rows[at])

    def _glide_to(self, share: float) -> None:
        if self.scene is not None and self._glide_from is not None:
            self._drawing.set_points(
                glided(self._glide_from, self.scene, share), self._colours, self.scene.thinned
            )
            self._redraw()

    def _redraw(self) -> None:
        if self.scene is not None:
            ratio = self.devicePixelRatioF()
            self._drawing.aim(
                self.camera, self.scene.box, self.height() * ratio, self._unit * ratio
            )
            self._rest.start()
        self.plotter.update()
        self._overlay.update()

    def _fill_in(self) -> None:
        if not self._rest.isActive() and self._drawing.fill_in():
            self.plotter.update()

    def _turn(self, across: float, down: float) -> None:
        tilt = float(np.clip(self.camera.elevation + 0.4 * down, -90, 90))
        self.turned.emit(
            replace(
                self.camera,
                azimuth=round((self.camera.azimuth - 0.4 * across) % 360, 2),
                elevation=round(tilt, 2),
            )
        )

    def _zoom(self, factor: float, about: Array) -> None:
        zoom = round(float(np.clip(self.camera.zoom * factor, 0.05, 100)), 4)
        x, y = (about + (self.camera.pan - about) * zoom / self.camera.zoom).round(4).tolist()
        self.turned.emit(replace(self.camera, zoom=zoom, pan=(x, y)))

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Show, QEvent.Type.DevicePixelRatioChange):
            self._redraw()  # what was filled in may be gone
        return super().event(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.plotter.setGeometry(self.rect())
        self._overlay.setGeometry(self.rect())
        self._redraw()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed = self._last = event.position()
        self._gesture = "turn" if event.button() == Qt.MouseButton.LeftButton else "pan"
        if self._gesture == "turn" and (
            self.lassoing or event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        ):
            self._gesture, self.lasso = "lasso", [event.position()]
        for mark in self.scene.marks if self.scene else ():
            assert self.scene is not None
            away = (
                self.to_widget(to_picture(mark.point, self.camera, self.scene.box))
                - event.position()
            )
            if mark.kind == "handle" and away.manhattanLength() < 20:
                self._gesture, self._handle = "handle", mark.point

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        step, self._last = event.position() - self._last, event.position()
        if self._gesture is None:
            self.hovered.emit(self._row_at(event.position()), event.globalPosition().toPoint())
        elif self._gesture == "lasso":
            self.lasso.append(event.position())
            self._overlay.update()
        elif self._gesture == "handle" and self.scene is not None:
            shift = (
                np.array([step.x(), -step.y(), 0])
                / self._unit
                / magnification(self.camera, self.scene.box)
            )
            self._handle = self._handle + shift @ orientation(self.camera)
            self.dragged.emit(self._handle)
        elif self._gesture == "pan":
            x, y = np.round(
                np.add(self.camera.pan, (step.x() / self._unit, -step.y() / self._unit)), 4
            ).tolist()
            self.turned.emit(replace(self.camera, pan=(x, y)))
        else:
            self._turn(step.x(), step.y())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        gesture, outline, self._gesture, self.lasso = self._gesture, self.lasso, None, []
        adding = bool(event.modifiers() & Qt.KeyboardModifier.ControlModifier)
        if gesture == "lasso" and len(outline) > 2 and self.scene is not None:
            places = np.array([self._from_widget(point) for point in outline])
            self.picked.emit(
                self.scene.rows[inside(self._projected(self.scene), places)].tolist(), adding
            )
        elif (
            gesture in ("turn", "lasso")
            and (event.position() - self._pressed).manhattanLength() <= _CLICK_SLACK
        ):
            found = self._row_at(self._pressed)
            self.picked.emit([] if found is None else [found], adding)
        self._overlay.update()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._zoom(1.0015 ** event.angleDelta().y(), self._from_widget(event.position()))

    def focusInEvent(self, event: QFocusEvent) -> None:
        tabbing = (Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason)
        self.has_key_focus = event.gotFocus() and event.reason() in tabbing
        self._overlay.update()

    focusOutEvent = focusInEvent

    def leaveEvent(self, event: QEvent) -> None:
        self.hovered.emit(None, None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key: Any = event.key()
        if key in _TURNS:
            self._turn(*_TURNS[key])
        elif key in _ZOOMS:
            self._zoom(_ZOOMS[key], np.zeros(2))
        else:
            super().keyPressEvent(event)
