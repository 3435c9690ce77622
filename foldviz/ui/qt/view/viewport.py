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

from foldviz.core.palette import LIGHT, Theme
from foldviz.core.values import Array
from foldviz.scene.aligning import glided
from foldviz.scene.camera import framing, magnification, orientation, to_picture
from foldviz.scene.drawing import Drawing
from foldviz.scene.lighting import shown_colours
from foldviz.scene.picking import inside, point_at
from foldviz.scene.scene import REFERENCE_SIDE, Mark, Scene
from foldviz.ui.qt.view.overlay import LABEL_HEIGHT, NOTICE_HEIGHT, Overlay
from foldviz.view import Camera

_CLICK_SLACK = 4  # pixels that a hand may slip between press and release, and still have clicked
_HANDLE_REACH = 20  # pixels: twice the handle's radius, so that it is easy to grab
_TOKEN_REACH = 10  # pixels: twice the radius of a token's mark
_GLIDE_MS = 350  # long enough for the eye to follow a point, and short enough not to wait for
_REST_MS = 250  # the picture is filled in only after this long at rest, so that turning stays quick
_DEGREES_PER_PIXEL = 0.4  # of a drag: half a turn takes 450 pixels, about a viewport's width
# An arrow key turns the picture as a drag of this many pixels would, across and down.
_TURNS = {
    Qt.Key.Key_Left: (-15, 0),
    Qt.Key.Key_Right: (15, 0),
    Qt.Key.Key_Up: (0, -15),
    Qt.Key.Key_Down: (0, 15),
}
_UNCOVERING = (QEvent.Type.Show, QEvent.Type.DevicePixelRatioChange, QEvent.Type.WindowUnblocked)
# Each key's factor. + shares its key with = on many keyboards, and − undoes either exactly.
_ZOOMS = {Qt.Key.Key_Plus: 1.2, Qt.Key.Key_Equal: 1.2, Qt.Key.Key_Minus: 1 / 1.2}


class Viewport(QWidget):
    turned = Signal(object)
    picked = Signal(object, bool)  # row numbers, and whether they add to the selection
    hovered = Signal(object, object)  # a row number or None, and the place on screen
    dragged = Signal(object)  # the handle's place in the scene
    marked = Signal(str)  # the typed text, with a clicked token marked
    toggled = Signal(int)  # a class in the legend

    def __init__(self) -> None:
        super().__init__()
        self.scene: Scene | None = None
        self.camera = Camera()
        self.theme = LIGHT
        self.message = ""
        self.is_stale = False  # whether the scene is of an earlier view, and so is veiled
        self.title = ""
        self.lasso: list[QPointF] = []
        self.lassoing = self.has_key_focus = False
        self.unit = 1.0  # pixels to one unit of the picture
        self._middle = np.zeros(2)  # the point of the picture at the widget's centre
        self._framed: object = None
        # Multisampling is very slow on software GL; the drawing smooths its own edges.
        self.plotter: Any = QtInteractor(self, auto_update=False, multi_samples=0)
        self.plotter.setAcceptDrops(False)
        self.plotter.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.plotter.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._drawing = Drawing(self.plotter)
        self._overlay = Overlay(self, self)
        if QGuiApplication.platformName() == "xcb":
            # Otherwise every frame blends the whole window, which software OpenGL does slowly.
            # It must become native after its OpenGL child exists, or it shows black.
            self.setAttribute(Qt.WidgetAttribute.WA_DontCreateNativeAncestors)
            self.setAttribute(Qt.WidgetAttribute.WA_NativeWindow)
        self._pressed = self._last = QPointF()
        self._gesture: str | None = None
        self._picture: Array | None = None
        self._colours: Array = np.zeros((0, 3), np.uint8)
        self._glide_from: Scene | None = None
        self._rest = QTimer(self, singleShot=True, interval=_REST_MS)
        self._rest.timeout.connect(self._come_to_rest)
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
    def is_moving(self) -> bool:
        return self._rest.isActive()

    @property
    def is_whole(self) -> bool:
        return self._drawing.is_whole

    def set_theme(self, theme: Theme) -> None:
        self.theme = theme
        self._drawing.set_theme(theme)
        self.show_scene(self.scene)

    def show_scene(self, scene: Scene | None, glide: bool = False) -> None:
        self._glide.stop()
        is_labelled_alike = not (self.message or self.is_stale) and _labelled_alike(
            self.scene, scene
        )
        self._glide_from = self.scene
        self.scene = scene
        self._picture = None
        self.message = ""
        self.is_stale = False
        self._drawing.set_scene(scene)
        if scene is not None:
            self._colours = shown_colours(scene, self.theme)
            if glide and self._glide_from is not None:
                self._glide.start()
                self._glide_to(0.0)
                return
            self._drawing.set_points(scene.points, self._colours)
        self._redraw(not is_labelled_alike)

    def show_message(self, message: str) -> None:
        self.message = message
        self._overlay.update()

    def set_camera(self, camera: Camera, is_turning: bool) -> None:
        """The picture keeps its size while it is turned by hand."""
        if camera != self.camera:
            if not is_turning:
                self._framed = None
            self.camera = camera
            self._picture = None
            self._redraw()

    def shut_down(self) -> None:
        self._glide.stop()
        self._rest.stop()
        self._drawing.close()
        self.plotter.close()

    def to_widget(self, place: Array) -> QPointF:
        across, up = ((place[:2] - self._middle) * self.unit).tolist()
        return QPointF(self.width() / 2 + across, self.height() / 2 - up)

    def from_widget(self, point: QPointF) -> Array:
        away = np.array([point.x() - self.width() / 2, self.height() / 2 - point.y()])
        return self._middle + away / self.unit

    def _projected(self, scene: Scene) -> Array:
        if self._picture is None:
            self._picture = to_picture(scene.points, self.camera, scene.box)
        return self._picture

    def _row_at(self, point: QPointF) -> int | None:
        if self.scene is None:
            return None
        side = min(self.width(), self.height())
        diameter = self.scene.point_size * side / REFERENCE_SIDE
        radius = max(1.5, diameter / 2) / self.unit
        picture = self._projected(self.scene)
        place = self.from_widget(point)
        if images := self.scene.thumbnails:  # they lie over the points
            half = self.scene.thumbnail_size * side / REFERENCE_SIDE / 2 / self.unit
            under = images.at[(np.abs(picture[images.at, :2] - place) < half).all(1)]
            if len(under):
                return int(self.scene.rows[under[picture[under, 2].argmax()]])
        at = point_at(picture, place, radius)
        return None if at is None else int(self.scene.rows[at])

    def _mark_at(self, point: QPointF, kind: str, reach: float) -> Mark | None:
        if (scene := self.scene) is None:
            return None

        def distance(mark: Mark) -> float:
            return (
                self.to_widget(to_picture(mark.point, self.camera, scene.box)) - point
            ).manhattanLength()

        return min(
            (mark for mark in scene.marks if mark.kind == kind and distance(mark) < reach),
            key=distance,
            default=None,
        )

    def _glide_to(self, share: float) -> None:
        if self.scene is not None and self._glide_from is not None:
            self._drawing.set_points(glided(self._glide_from, self.scene, share), self._colours)
            self._redraw()

    def _redraw(self, labels_too: bool = True) -> None:
        if self.scene is not None:
            self._frame(self.scene)
            lengths = (self.unit, self.height(), min(self.width(), self.height()))
            ratio = self.devicePixelRatioF()
            self._drawing.aim(self.camera, self._middle, *(ratio * length for length in lengths))
            self._rest.start()
        self.plotter.update()
        if labels_too:
            self._overlay.update()

    def _frame(self, scene: Scene) -> None:
        """Fit the box between the legend and the notice."""
        fitted = scene.box.names, scene.box.half.tolist(), self.size()
        if self._framed == fitted:
            return
        self._framed = fitted
        boxes = self._overlay.entry_boxes(scene.legend)
        is_tall = len(boxes) > 4 and self.width() > self.height()
        left, top = (max(box.right() for box in boxes), 0) if is_tall else (0, 2 * LABEL_HEIGHT)
        room = np.array([self.width() - left - 8, self.height() - top - NOTICE_HEIGHT])
        middle, self.unit, _ = framing(scene.box, [self.camera], room, LABEL_HEIGHT)
        self._middle = middle - np.array([left, NOTICE_HEIGHT - top]) / 2 / self.unit

    def _come_to_rest(self) -> None:
        if self.scene is not None and self.scene.names:
            self._overlay.update()  # other names may have room now
        self._fill_in()

    def _fill_in(self) -> None:
        if not self._rest.isActive() and self._drawing.fill_in():
            self.plotter.update()

    def _turn(self, across: float, down: float) -> None:
        tilt = float(np.clip(self.camera.elevation + _DEGREES_PER_PIXEL * down, -90, 90))
        azimuth = (self.camera.azimuth - _DEGREES_PER_PIXEL * across) % 360
        self.turned.emit(replace(self.camera, azimuth=round(azimuth, 2), elevation=round(tilt, 2)))

    def _zoom(self, factor: float, about: Array) -> None:
        zoom = round(float(np.clip(self.camera.zoom * factor, 0.05, 100)), 4)
        x, y = (about + (self.camera.pan - about) * zoom / self.camera.zoom).round(4).tolist()
        self.turned.emit(replace(self.camera, zoom=zoom, pan=(x, y)))

    def event(self, event: QEvent) -> bool:
        if event.type() in _UNCOVERING:
            self._redraw()  # what was filled in may be gone
        return super().event(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.plotter.setGeometry(self.rect())
        self._overlay.setGeometry(self.rect())
        self._redraw()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed = self._last = event.position()
        self._gesture = "turn" if event.button() == Qt.MouseButton.LeftButton else "pan"
        if (
            self._gesture == "turn"
            and (code := self._overlay.class_at(event.position())) is not None
        ):
            self._gesture = None
            self.toggled.emit(code)
            return
        if self._gesture == "turn" and (
            self.lassoing or event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        ):
            self._gesture = "lasso"
            self.lasso = [event.position()]
        if handle := self._mark_at(event.position(), "handle", _HANDLE_REACH):
            self._gesture = "handle"
            self._handle = handle.point

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        step = event.position() - self._last
        self._last = event.position()
        if self._gesture is None:
            is_on_legend = self._overlay.class_at(event.position()) is not None
            if is_on_legend:
                self.setCursor(Qt.CursorShape.PointingHandCursor)
            else:
                self.unsetCursor()
            self.hovered.emit(self._row_at(event.position()), event.globalPosition().toPoint())
        elif self._gesture == "lasso":
            self.lasso.append(event.position())
            self._overlay.update()
        elif self._gesture == "handle" and self.scene is not None:
            shift = (
                np.array([step.x(), -step.y(), 0])
                / self.unit
                / magnification(self.camera, self.scene.box)
            )
            self._handle = self._handle + shift @ orientation(self.camera)
            self.dragged.emit(self._handle)
        elif self._gesture == "pan" or self.camera.flat:
            moved = (step.x() / self.unit, -step.y() / self.unit)
            x, y = np.round(np.add(self.camera.pan, moved), 4).tolist()
            self.turned.emit(replace(self.camera, pan=(x, y)))
        else:
            self._turn(step.x(), step.y())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        gesture = self._gesture
        outline = self.lasso
        self._gesture = None
        self.lasso = []
        adding = bool(event.modifiers() & Qt.KeyboardModifier.ControlModifier)
        if gesture == "lasso" and len(outline) > 2 and self.scene is not None:
            polygon = np.array([self.from_widget(point) for point in outline])
            enclosed = inside(self._projected(self.scene), polygon)
            self.picked.emit(self.scene.rows[enclosed].tolist(), adding)
        elif (
            gesture in ("turn", "lasso")
            and (event.position() - self._pressed).manhattanLength() <= _CLICK_SLACK
        ):
            if token := self._mark_at(self._pressed, "token", _TOKEN_REACH):
                self.marked.emit(token.text)
            else:
                row = self._row_at(self._pressed)
                self.picked.emit([] if row is None else [row], adding)
        self._overlay.update()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._zoom(1.0015 ** event.angleDelta().y(), self.from_widget(event.position()))

    def focusInEvent(self, event: QFocusEvent) -> None:
        tabbing = (Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason)
        self.has_key_focus = event.gotFocus() and event.reason() in tabbing
        self._overlay.update()

    focusOutEvent = focusInEvent

    def leaveEvent(self, event: QEvent) -> None:
        self.hovered.emit(None, None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key: Any = event.key()
        if key in _TURNS and not self.camera.flat:
            self._turn(*_TURNS[key])
        elif key in _ZOOMS:
            self._zoom(_ZOOMS[key], np.zeros(2))
        else:
            super().keyPressEvent(event)


def _labelled_alike(old: Scene | None, new: Scene | None) -> bool:
    """Whether a draft has the same overlay as the scene before it. If so, the overlay need not be
    painted again while τ is dragged."""
    if old is None or new is None or new.stands_for == 1 or old.box is not new.box:
        return False
    is_marked = any(scene.marks or scene.thumbnails or len(scene.selected) for scene in (old, new))
    is_worded_alike = (old.legend, old.notice) == (new.legend, new.notice)
    return not is_marked and is_worded_alike and len(old.names) == len(new.names)
