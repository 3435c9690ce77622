"""The centre of the window: the viewport, or two, with its controls and the live text box."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QPoint, QTimer, Signal
from PySide6.QtWidgets import QBoxLayout, QToolTip, QWidget

from foldviz.core.palette import shortened
from foldviz.core.values import Array
from foldviz.questions.axes import thumbnails
from foldviz.questions.inspection import labels_of
from foldviz.scene.aligning import aligned, build_scenes
from foldviz.scene.build import build_scene
from foldviz.scene.camera import framing, orientation
from foldviz.scene.scene import Scene
from foldviz.scene.selecting import toggled
from foldviz.session.session import Session, Watch, explained
from foldviz.study import Study
from foldviz.ui.qt.controls.widgets import column, row, tip
from foldviz.ui.qt.view.live_text import LiveText
from foldviz.ui.qt.view.overlay import LABEL_HEIGHT
from foldviz.ui.qt.view.view_controls import ViewControls
from foldviz.ui.qt.view.viewport import Viewport
from foldviz.view import HELD_OUT, TYPED, Camera, Patch, View

_MOST_DRAFTED = 1700  # rows drawn while τ is dragged, which trades detail for frame rate
_DRAFT_MS = 150  # once τ has rested this long, the draft gives way to every row
_OVERDUE_MS = 400  # a scene that takes longer gets a message; for a quicker one it would flicker


class ViewTab(QWidget):
    shown = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._drawn: View | None = None
        self.controls = ViewControls(session)
        self._side_by_side = row()
        self.viewports: list[Viewport] = []
        self._add_viewport()
        self.live_text = LiveText(session, self.viewport)
        below = column(self.live_text, margin=6)
        layout = column(self.controls, (self._side_by_side, 1), below)
        layout.setSpacing(0)
        self.setLayout(layout)
        self._overdue = QTimer(self, singleShot=True, interval=_OVERDUE_MS)
        self._overdue.timeout.connect(self._await_scene)
        self._drafted = QTimer(self, singleShot=True, interval=_DRAFT_MS)
        self._drafted.timeout.connect(lambda: session.refresh("scene"))
        session.opened.connect(self._start_over)
        session.changed.connect(self._follow)
        session.watch(
            Watch(
                "scene",
                lambda view: replace(view, camera=Camera()),
                self._build,
                self._show,
                self._fail,
                "scene",
                self._overdue.start,
            )
        )

    @property
    def viewport(self) -> Viewport:
        return self.viewports[0]

    def _add_viewport(self) -> None:
        port = Viewport()
        session = self._session
        port.set_theme(session.theme)
        session.themed.connect(lambda: port.set_theme(session.theme))
        port.turned.connect(lambda camera: session.update("camera", camera=camera))
        port.toggled.connect(partial(self._toggle, port))
        port.marked.connect(
            lambda text: session.update(
                text=text, patch=Patch(session.view.patch.kind, scope=TYPED)
            )
        )
        port.picked.connect(session.select)
        port.hovered.connect(partial(self._hover, port))
        port.dragged.connect(partial(self._drag_handle, port))
        self.viewports.append(port)
        self._side_by_side.addWidget(port, 1)

    def _start_over(self) -> None:
        self._drawn = None
        for port in self.viewports:
            port.show_scene(None)

    def _build(self, study: Study, view: View) -> tuple[View, list[Scene]]:
        drawn = self._drawn
        reference = self.viewport.scene
        if drawn is not None and reference is not None and _differ_in_layer_alone(drawn, view):
            view = aligned(study, view, reference)
        if (
            drawn is not None
            and _differ_in_tau_alone(drawn, view)
            and study.network.is_instant(view.layer)
        ):
            return view, [build_scene(study, view, most=_MOST_DRAFTED)]
        return view, build_scenes(study, view, self._session.other)

    def _show(self, built: tuple[View, list[Scene]]) -> None:
        view, scenes = built
        session = self._session
        before = self._drawn
        self._drawn = view
        self._overdue.stop()
        is_current = (view.layer, view.axes) == (session.view.layer, session.view.axes)
        if is_current and before is not None and before.layer != view.layer:
            session.amend(arrangement=view.arrangement)
        if len(scenes) > len(self.viewports):
            self._add_viewport()  # which takes long enough for one turn of the event loop
            QTimer.singleShot(30, self, lambda: session.refresh("scene"))
            return
        if len(scenes) > 1:
            self._side_by_side.setDirection(self._roomier(scenes[0], view.camera))
        moved = before is not None and _placement(before) != _placement(view)
        for at, port in enumerate(self.viewports):
            if port.isHidden() == (at < len(scenes)):
                port.setVisible(at < len(scenes))
            port.camera = session.view.camera
            port.title = ""
            if view.twin is not None and session.study is not None:
                owner = (session.other if at else None) or session.study
                layer = (view.twin.layer if at else None) or view.layer
                port.title = f"{shortened(owner.name, 20)}\n{layer}"
            port.show_scene(scenes[at] if at < len(scenes) else None, moved)
        self.live_text.repeat_problem()
        if scenes[0].stands_for > 1:  # only a draft
            self._drafted.start()
        else:
            self.shown.emit()

    def _roomier(self, scene: Scene, camera: Camera) -> QBoxLayout.Direction:
        """Two pictures stand side by side, unless one above the other makes them larger."""
        room = np.array(self._side_by_side.geometry().size().toTuple(), float).clip(200)
        beside, above = (
            framing(scene.box, [camera], room / parts, LABEL_HEIGHT)[1]
            for parts in ((2, 1), (1, 2.3))
        )
        return (
            QBoxLayout.Direction.TopToBottom if above > beside else QBoxLayout.Direction.LeftToRight
        )

    def _await_scene(self) -> None:
        """The old picture must not pass for the new view while that is being worked out."""
        drawn = self._drawn
        view = self._session.view
        if drawn is not None and (drawn.feature, drawn.axes) != (view.feature, view.axes):
            self._drawn = None
            self.viewport.show_scene(None)
        for port in self.viewports:
            port.is_stale = True
            port.show_message(f"Working out the view of {view.layer}…")

    def _fail(self, error: BaseException) -> None:
        self._overdue.stop()
        self._drawn = None
        for port in self.viewports:  # a picture of some other view would mislead
            port.show_scene(None)
            port.show_message(explained(error))

    def _follow(self) -> None:
        view = self._session.view
        for port in self.viewports:
            port.set_camera(view.camera, self._session.gesture == "camera")

    def _toggle(self, port: Viewport, code: int) -> None:
        view = self._session.view
        colour = view.twin.colour if view.twin and port is not self.viewport else None
        self._session.update(
            filter=toggled(replace(view, colour=colour or view.colour), code).filter
        )

    def _hover(self, port: Viewport, hovered: int | None, place: QPoint | None) -> None:
        study = self._session.study
        if hovered is None or place is None or study is None:
            QToolTip.hideText()
            return
        lines = [] if study.rows.texts is None else [shortened(study.rows.texts[hovered], 300)]
        about = f"row {hovered}"
        labels = labels_of(study, hovered)
        view = self._session.view
        column_in_view = study.rows.feature(view.feature).column if view.feature else None
        for name in dict.fromkeys(
            (*view.axes.variable.split(","), view.colour.name, column_in_view)
        ):
            if name in labels:
                about += f", {shortened(name)}: {shortened(labels[name])}"
        pictures = thumbnails(study, np.array([hovered]))
        picture = None if pictures is None else pictures[0]
        QToolTip.showText(place, tip("\n".join([*lines, about]), picture), port)

    def _drag_handle(self, port: Viewport, place: Array) -> None:
        if port.scene is not None and port.scene.handle is not None:
            self._session.set_patch(
                "handle", setting=port.scene.handle.setting_at(place, orientation(port.camera)[2])
            )


def _placement(view: View) -> object:
    """When this changes, the points glide to their new places."""
    return view.layer, view.axes, view.feature, view.overlay


def _differ_in_layer_alone(old: View, new: View) -> bool:
    alike = (old.axes, old.feature, old.arrangement) == (new.axes, new.feature, new.arrangement)
    return alike and old.layer != new.layer


def _differ_in_tau_alone(old: View, new: View) -> bool:
    moves_held_out = new.patch.setting and new.patch.scope == HELD_OUT and new.twin is None
    return (
        bool(moves_held_out)
        and old.patch != new.patch
        and replace(old, patch=new.patch, camera=new.camera) == new
    )
