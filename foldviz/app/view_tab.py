"""The centre of the window: the viewport, or two, with its controls and the live text box."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPoint, QTimer, Signal
from PySide6.QtWidgets import QToolTip, QWidget

from foldviz.app.session import Session, Watch, explained
from foldviz.app.view_controls import ViewControls
from foldviz.app.viewport import Viewport
from foldviz.app.widgets import TextBox, column, label, row, tip
from foldviz.patching.edits import POINT
from foldviz.scene.aligning import aligned, build_scenes
from foldviz.scene.palette import shortened
from foldviz.scene.scene import Scene
from foldviz.study import Study
from foldviz.values import Array
from foldviz.view import HELD_OUT, SELECTED, TYPED, Camera, View


class ViewTab(QWidget):
    shown = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._drawn: View | None = None
        self.controls, self._side_by_side = ViewControls(session), row()
        self.viewports: list[Viewport] = []
        self._add_viewport()
        self.text = TextBox(clearButtonEnabled=True, maxLength=2000)
        self.text.setAccessibleName("Live text")
        self.text.textChanged.connect(self._read_text)
        self.text.installEventFilter(self)
        self.text_status = label(role="muted")
        self.text_status.hide()
        layout = column(
            self.controls, (self._side_by_side, 1), column(self.text, self.text_status, margin=8)
        )
        layout.setSpacing(0)
        self.setLayout(layout)
        self._typed = ""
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
        study = self._session.study
        assert study is not None
        self._drawn = None
        reason = study.description.cannot_read_text
        self.text.setEnabled(reason is None)
        self.text.setPlaceholderText(reason or "Type a sentence to place it in the view…")
        self._typed = self._session.view.text
        self.text.setText(self._typed)
        self._say("")
        for port in self.viewports:
            port.show_scene(None)

    def _build(self, study: Study, view: View) -> tuple[View, list[Scene]]:
        drawn, reference = self._drawn, self.viewport.scene
        same_axes = drawn is not None and (drawn.axes, drawn.feature, drawn.arrangement) == (
            view.axes,
            view.feature,
            view.arrangement,
        )
        if drawn is not None and reference is not None and same_axes and drawn.layer != view.layer:
            view = aligned(study, view, reference)
        return view, build_scenes(study, view, self._session.other)

    def _show(self, built: tuple[View, list[Scene]]) -> None:
        (view, scenes), session, before = built, self._session, self._drawn
        self._drawn = view
        self._overdue.stop()
        if (
            (view.layer, view.axes) == (session.view.layer, session.view.axes)
            and before is not None
            and before.layer != view.layer
        ):
            session.amend(arrangement=view.arrangement)
        if len(scenes) > len(self.viewports):
            self._add_viewport()
        moved = before is not None and (
            before.layer,
            before.axes,
            before.feature,
            before.overlay,
        ) != (view.layer, view.axes, view.feature, view.overlay)
        for at, port in enumerate(self.viewports):
            if port.isHidden() == (at < len(scenes)):
                port.setVisible(at < len(scenes))
            port.camera, port.title = session.view.camera, ""
            if view.twin is not None and session.study is not None:
                owner = (session.other if at else None) or session.study
                layer = (view.twin.layer if at else None) or view.layer
                port.title = f"{shortened(owner.name, 20)}\n{layer}"
            port.show_scene(scenes[at] if at < len(scenes) else None, moved)
        self.shown.emit()

    def _await_scene(self) -> None:
        """The old picture must not pass for the new view while that is being worked out."""
        drawn, view = self._drawn, self._session.view
        if drawn is not None and (drawn.feature, drawn.axes) != (view.feature, view.axes):
            self._drawn = None
            self.viewport.show_scene(None)
        self.viewport.show_message(f"Working out the view of {view.layer}…")

    def _fail(self, error: BaseException) -> None:
        self._overdue.stop()
        self._drawn = None
        for port in self.viewports:  # a picture of some other view would mislead
            port.show_scene(None)
            port.show_message(explained(error))

    def _follow(self) -> None:
        view = self._session.view
        for port in self.viewports:
            port.set_camera(view.camera)
        if view.text != self._typed:  # by undo or a bookmark
            self._typed = view.text
            self.text.setText(view.text)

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
        if feature is not None:
            labels = study.rows.feature(feature)
            about += (
                ""
                if np.isnan(labels.values[found])
                else f", {labels.class_names[int(labels.as_binary()[found])]}"
            )
        QToolTip.showText(place, tip("\n".join([*lines, about])), port)

    def _drag_handle(self, port: Viewport, place: Array) -> None:
        session, scene = self._session, port.scene
        if scene is not None and scene.handle_axes:
            coordinates = (scene.box.coordinates(place) * np.sign(scene.order))[
                np.argsort(np.abs(scene.order))
            ]
            session.set_patch(
                "handle",
                kind=POINT,
                setting=tuple(coordinates[: scene.handle_axes].round(3).tolist()),
            )

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        study = self._session.study
        if event.type() == QEvent.Type.FocusIn and study is not None and not self.text.text():
            # Start loading the encoder now, so that it is ready by the end of the sentence.
            self._session.requests.ask(
                "text",
                partial(study.typed, "[[a]]"),
                lambda _: None,
                lambda error: self._say(explained(error)),
            )
        return False

    def _read_text(self, typed: str) -> None:
        session, text = self._session, typed.strip()
        if session.study is None or text == self._typed:
            session.requests.forget("text")
            self._say("")
            return

        def place(_: object = None) -> None:
            self._typed, patch = text, session.view.patch
            self._say("")
            scope = (
                (TYPED if text else HELD_OUT)
                if not patch.setting and bool(text) != bool(session.view.text)
                else patch.scope
            )
            session.update("text", text=text, patch=replace(patch, scope=scope))

        if not text:
            session.requests.forget("text")
            place()
            return
        if not session.view.text:
            self._say("Encoding… the first sentence waits for the encoder to load.")
        session.requests.ask(
            "text",
            partial(session.study.typed, text),
            place,
            lambda error: self._say(explained(error)),
        )

    def _say(self, message: str) -> None:
        self.text_status.setText(message)
        self.text_status.setVisible(bool(message))
