"""What `widget.js` shows of a session, and what its messages do to that."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from foldviz.core.errors import InputError
from foldviz.core.progress import Progress
from foldviz.core.values import plain
from foldviz.figures.web_answers import nearest_stop, row_answers, slider_of
from foldviz.figures.web_scene import changes_between, frame_of, stage_of
from foldviz.io.splits import subsample
from foldviz.questions.answers import answer_sweep
from foldviz.questions.geometry import geometry_at, shaped_variables
from foldviz.questions.inspection import row_in_words
from foldviz.questions.views import swept_in
from foldviz.scene.build import build_scene
from foldviz.scene.camera import magnification, orientation
from foldviz.scene.layout import without_looks
from foldviz.scene.opening import best_view, variable_view
from foldviz.scene.picking import inside
from foldviz.scene.readout import Readout, readout
from foldviz.scene.scene import Scene
from foldviz.session.sentence import read_sentence, still_shown
from foldviz.session.session import Session, Watch, explained
from foldviz.study import Study
from foldviz.view import Camera, View

_MOST_POINTS = 20_000  # that a browser turns smoothly; a lasso takes the others too
_LONGEST_TEXT = 2000  # characters of a row that is read


@dataclass(frozen=True)
class _Pictured:
    """`stage` is None unless `layout` differs from the last one shown."""

    view: View
    scene: Scene
    layout: object
    stage: dict[str, Any] | None
    frame: dict[str, Any]


class Presenter:
    """`send` takes a JSON object whose keys name handlers in `widget.js`."""

    def __init__(self, session: Session, send: Callable[[str], None]) -> None:
        self._session = session
        self._send_text = send
        self._shown: _Pictured | None = None
        self._settings: list[float] = []
        self._opening_camera = Camera()
        self._problems: dict[str, str] = {}
        self._status = ""
        self._choices: dict[str, Any] = {}
        watches = (
            Watch(
                "scene",
                lambda view: replace(view, camera=self._opening_camera),
                self._picture,
                self._show_picture,
                partial(self._complain, "scene"),
                "scene",
                lambda: self._send(stalePicture=True),
            ),
            Watch(
                "bars",
                lambda view: view.subject and view.intervention,
                _answers,
                self._show_answers,
                self._no_answers,
                waiting=lambda: self._send(staleAnswers=True),
            ),
            Watch(
                "controls",
                lambda view: view.intervention.unset,
                slider_of,
                self._show_slider,
                partial(self._complain, "controls"),
                waiting=self._drop_slider,
            ),
            # The bars report whatever goes wrong with this.
            Watch("curve", _sentence_steer, _run_every_stop, lambda _: None, lambda _: None),
        )
        for watch in watches:
            session.watch(watch)
        session.changed.connect(self._follow)
        session.requests.progressed.connect(self._show_progress)

    @property
    def _study(self) -> Study:
        assert self._session.study is not None
        return self._session.study

    def receive(self, message: dict[str, Any]) -> None:
        session = self._session
        self._send(heard=True)
        if message["kind"] in ("tau", "text"):  # the user has gone on with what is in view
            self._complain("choice", None)
        match message:
            case {"kind": "ready"}:  # a view that has just been drawn knows nothing yet
                self._shown = None
                self._choices = {}
                self._opening_camera = session.view.camera
                session.refresh()
            case {"kind": "layer", "name": layer} if session.view.subject is None:
                session.go_to_layer(layer)
            case {"kind": "layer", "name": layer}:
                self._choose(layer, session.view.subject or "")
            case {"kind": "variable", "name": name}:
                self._choose(session.view.layer, name)
            case {"kind": "tau", "stop": None}:
                session.set_patch(setting=())
            case {"kind": "tau", "stop": stop} if stop < len(self._settings):
                session.set_patch("tau", setting=(self._settings[stop],))
            case {"kind": "text", "text": text}:
                self._read(text.strip())
            case {"kind": "camera", "camera": camera} if self._shown:
                session.update("camera", camera=self._camera(camera, self._shown.scene))
            case {"kind": "lasso", "outline": outline, "camera": camera} if self._shown:
                session.select(self._enclosed(outline, camera), message["isAdding"])
            case {"kind": "describe", "row": row}:
                text = row_in_words(self._study, row)[:_LONGEST_TEXT]
                self._send(described={"row": row, "text": text})

    def go(self, view: View) -> None:
        """To a view with a camera of its own."""
        self._opening_camera = view.camera
        if view.text != self._session.view.text:
            self._complain("text", None)
        self._session.choose(view)

    def _send(self, **parts: Any) -> None:
        self._send_text(json.dumps(plain(parts), separators=(",", ":")))

    def _choose(self, layer: str, name: str) -> None:
        def show(view: View) -> None:
            self._complain("choice", None)
            self.go(view)

        choosing = partial(_view_of, self._study, self._session.view, layer, name)
        self._send(stalePicture=True)
        self._session.requests.ask("shape", choosing, show, self._refuse_choice)

    def _refuse_choice(self, error: BaseException) -> None:
        self._complain("choice", error)
        self._send(choices=self._choices, stalePicture=False)

    def _read(self, text: str) -> None:
        def place(marked: str) -> None:
            self._complain("text", None)
            self._session.set_text(marked)

        requests = self._session.requests
        if not text:
            requests.forget("text")
            place("")
            return
        reading = partial(read_sentence, self._study, text, self._session.view.subject)
        requests.ask("text", reading, place, self._refuse_text)

    def _refuse_text(self, error: BaseException) -> None:
        """The view stays as it is, so that a steer does not pass to other rows in mid-sentence."""
        self._complain("text", InputError(explained(error) + still_shown(self._session.view.text)))

    def _camera(self, seen: dict[str, Any], scene: Scene) -> Camera:
        camera = replace(self._session.view.camera, **seen)
        across, up = (step * magnification(camera, scene.box) for step in seen["pan"])
        return replace(camera, pan=(across, up))

    def _enclosed(self, outline: list[list[float]], seen: dict[str, Any]) -> list[int]:
        assert self._shown is not None
        scene = self._shown.scene
        if len(outline) < 3:
            return []
        picture = scene.points @ orientation(self._camera(seen, scene)).T
        return scene.rows[inside(picture, np.array(outline))].tolist()

    def _picture(self, study: Study, view: View) -> _Pictured:
        camera = self._opening_camera
        scene = build_scene(study, view)
        rows = subsample(scene.rows, _MOST_POINTS)
        layout = without_looks(view), view.overlay, view.relief, view.look, view.colour, camera
        is_new = self._shown is None or self._shown.layout != layout
        stage = stage_of(scene, rows, camera) if is_new else None
        frame = frame_of(scene, rows, camera) | {"notice": scene.notice}
        return _Pictured(view, scene, layout, stage, frame)

    def _show_picture(self, pictured: _Pictured) -> None:
        shown = self._shown
        if pictured.stage is None and (shown is None or shown.layout != pictured.layout):
            self._session.refresh("scene")  # another stage was shown while this was worked out
            return
        self._shown = pictured
        is_current = replace(self._session.view, camera=pictured.view.camera) == pictured.view
        stage = {} if pictured.stage is None else {"stage": pictured.stage}
        changes = changes_between(shown.frame if shown else {}, pictured.frame)
        self._send(**stage, frame=changes, stalePicture=not is_current)
        self._complain("scene", None)

    def _show_answers(self, answers: tuple[View, Readout, object]) -> None:
        view, bars, by_row = answers
        is_stale = view.intervention != self._session.view.intervention
        self._send(readout=bars, rowAnswers=by_row, staleAnswers=is_stale)

    def _no_answers(self, error: BaseException) -> None:
        self._send(readout=Readout(explained(error)), rowAnswers=None, staleAnswers=False)

    def _drop_slider(self) -> None:
        """Its stops were those of another variable."""
        self._settings = []

    def _show_slider(self, slider: tuple[list[float], dict[str, Any]]) -> None:
        self._settings, names = slider
        self._send(slider=names, stop=self._stop())
        self._complain("controls", None)

    def _stop(self) -> int | None:
        setting = self._session.view.patch.setting
        return nearest_stop(self._settings, setting[0]) if setting and self._settings else None

    def _follow(self) -> None:
        study = self._study
        view = self._session.view
        reason = study.description.cannot_read_text
        wanted = "an image's path" if study.description.takes_images else "a sentence"
        choices = {
            "layers": study.layers,
            "layer": view.layer,
            "variables": list(dict.fromkeys([*shaped_variables(study), *study.features])),
            "variable": view.subject,
            "text": view.text,
            "takesText": reason is None,
            "prompt": reason or f"Type {wanted} to place it in the view",
        }
        if choices != self._choices:
            self._choices = choices
            self._send(choices=choices)
        if self._session.gesture != "tau":  # else the slider is ahead of this
            self._send(stop=self._stop())
        self._show_progress(None)

    def _show_progress(self, progress: Progress | None) -> None:
        count = len(self._session.view.selection)
        status = f"{count:,} selected. In Python they are this view's .selection" if count else ""
        if progress is not None and progress.total:
            status = f"{progress.message}: {progress.done} of {progress.total}"
        elif progress is not None and self._session.gesture != "tau":  # it would only flicker
            status = f"{progress.message}…"
        if status != self._status:
            self._status = status
            self._send(status=status)

    def _complain(self, channel: str, error: BaseException | None) -> None:
        problem = "" if error is None else explained(error)
        if self._problems.get(channel, "") != problem:
            self._problems[channel] = problem
            self._send(problem=" ".join(dict.fromkeys(self._problems.values())).strip())


def _view_of(study: Study, before: View, layer: str, name: str) -> View:
    if name in study.features and name not in shaped_variables(study):
        return best_view(study, study.audit(layer, name).cells[0], before)
    return variable_view(geometry_at(study, layer, name), before)


def _sentence_steer(view: View) -> object:
    intervention = view.intervention
    return intervention.unset if intervention.is_steer and intervention.text else None


def _run_every_stop(study: Study, view: View) -> None:
    """In one batch, so that a drag of τ finds its answers ready."""
    answer_sweep(study, swept_in(study, view))


def _answers(study: Study, view: View) -> tuple[View, Readout, object]:
    return view, readout(study, view), row_answers(study, view)
