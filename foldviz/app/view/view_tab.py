"""The centre of the window: the viewport, or two, with its controls and the live text box."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QPoint, QTimer, Signal
from PySide6.QtWidgets import QToolTip, QWidget

from foldviz.app.controls.widgets import column, label, row, say, tip
from foldviz.app.state.session import Session, Watch, explained
from foldviz.app.view.live_text import LiveText
from foldviz.app.view.view_controls import ViewControls
from foldviz.app.view.viewport import Viewport
from foldviz.palette import shortened
from foldviz.patching.edits import POINT
from foldviz.scene.aligning import aligned, build_scenes
from foldviz.scene.scene import Scene
from foldviz.study import Study
from foldviz.values import Array
from foldviz.view import SELECTED, Camera, View


class ViewTab(QWidget):
    shown = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._drawn: View | None = None
        self.controls, self._side_by_side = ViewControls(session), row()
        self.viewports: list[Viewport] = []
        self._add_viewport()
        self.live_text, self.notice = LiveText(session), label()
        self.notice.hide()
        below = column(self.notice, self.live_text, margin=8)
        layout = column(self.controls, (self._side_by_side, 1), below)
        layout.setSpacing(0)
        self.setLayout(layout)
        self._overdue = QTimer(self, singleShot=True, interval=400)
        self._overdue.timeout.connect(self._await_scene)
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
        port, session = Viewport(), self._session
        port.set_theme(session.theme)
        session.themed.connect(lambda: port.set_theme(session.theme))
        port.turned.connect(lambda camera: session.update("camera", camera=camera))
        port.picked.connect(self._select)
        port.hovered.connect(partial(self._hover, port))
        port.dragged.connect(partial(self._drag_handle, port))
        self.viewports.append(port)
        self._side_by_side.addWidget(port, 1)

    def _start_over(self) -> None:
        self._drawn = None
        self._give_notice([])
        for port in self.viewports:
            port.show_scene(None)

    def _build(self, study: Study, view: View) -> tuple[View, list[Scene]]:
        drawn, reference = self._drawn, self.viewport.scene
        if drawn is not None and reference is not None and _differ_in_layer_alone(drawn, view):
            view = aligned(study, view, reference)
        return view, build_scenes(study, view, self._session.other)

    def _show(self, built: tuple[View, list[Scene]]) -> None:
        (view, scenes), session, before = built, self._session, self._drawn
        self._drawn = view
        self._overdue.stop()
        is_current = (view.layer, view.axes) == (session.view.layer, session.view.axes)
        if is_current and before is not None and before.layer != view.layer:
            session.amend(arrangement=view.arrangement)
        if len(scenes) > len(self.viewports):
            self._add_viewport()
        moved = before is not None and _placement(before) != _placement(view)
        for at, port in enumerate(self.viewports):
            if port.isHidden() == (at < len(scenes)):
                port.setVisible(at < len(scenes))
            port.camera, port.title = session.view.camera, ""
            if view.twin is not None and session.study is not None:
                owner = (session.other if at else None) or session.study
                layer = (view.twin.layer if at else None) or view.layer
                port.title = f"{shortened(owner.name, 20)}\n{layer}"
            port.show_scene(scenes[at] if at < len(scenes) else None, moved)
        self._give_notice(scenes)
        self.shown.emit()

    def _give_notice(self, scenes: list[Scene]) -> None:
        say(self.notice, " ".join(dict.fromkeys(one.notice for one in scenes if one.notice)))

    def _await_scene(self) -> None:
        """The old picture must not pass for the new view while that is being worked out."""
        drawn, view = self._drawn, self._session.view
        if drawn is not None and (drawn.feature, drawn.axes) != (view.feature, view.axes):
            self._drawn = None
            self.viewport.show_scene(None)
            self._give_notice([])
        self.viewport.show_message(f"Working out the view of {view.layer}…")

    def _fail(self, error: BaseException) -> None:
        self._overdue.stop()
        self._drawn = None
        self._give_notice([])
        for port in self.viewports:  # a picture of some other view would mislead
            port.show_scene(None)
            port.show_message(explained(error))

    def _follow(self) -> None:
        view = self._session.view
        for port in self.viewports:
            port.set_camera(view.camera)

    def _select(self, rows: list[int], adding: bool) -> None:
        view = self._session.view
        selection = tuple(sorted({*view.selection, *rows})) if adding else tuple(rows)
        scope = SELECTED if len(selection) == 1 and not view.patch.setting else view.patch.scope
        self._session.update(selection=selection, patch=replace(view.patch, scope=scope))

    def _hover(self, port: Viewport, found: int | None, place: QPoint | None) -> None:
        study, feature = self._session.study, self._session.view.feature
        if found is None or place is None or study is None:
            QToolTip.hideText()
            return
        lines = [] if study.rows.texts is None else [shortened(study.rows.texts[found], 300)]
        about = f"row {found}"
        labels = None if feature is None else study.rows.feature(feature)
        if labels is not None and not np.isnan(labels.values[found]):
            about += f", {labels.spelt(labels.values[found])}"
        QToolTip.showText(place, tip("\n".join([*lines, about])), port)

    def _drag_handle(self, port: Viewport, place: Array) -> None:
        session, scene = self._session, port.scene
        if scene is not None and scene.handle_path is not None:
            tau, path = scene.handle_path
            nearest = tau[np.square(path - place).sum(1).argmin()]
            session.set_patch("handle", setting=(round(float(nearest), 6),))
        elif scene is not None and scene.handle_axes:
            coordinates = (scene.box.coordinates(place) * np.sign(scene.order))[
                np.argsort(np.abs(scene.order))
            ]
            session.set_patch(
                "handle",
                kind=POINT,
                setting=tuple(coordinates[: scene.handle_axes].round(3).tolist()),
            )


def _placement(view: View) -> object:
    """When this changes, the points glide to their new places."""
    return view.layer, view.axes, view.feature, view.overlay


def _differ_in_layer_alone(old: View, new: View) -> bool:
    kept = (old.axes, old.feature, old.arrangement) == (new.axes, new.feature, new.arrangement)
    return kept and old.layer != new.layer
