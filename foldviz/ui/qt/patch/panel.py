"""Patching or steering the column in view: τ, its curve, and the model's answers."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from PySide6.QtWidgets import QWidget

from foldviz.core.intervention import BY, POINT, TO, Intervention
from foldviz.intervene.coordinates import KINDS
from foldviz.intervene.move import TauScale
from foldviz.questions.moves import kinds_offered, tau_axis
from foldviz.scene.readout import Readout, readout
from foldviz.session.session import Session, Watch, explained
from foldviz.study import Study
from foldviz.ui.qt.controls.widgets import Choice, button, column, label, row, say
from foldviz.ui.qt.patch.bars import Bars
from foldviz.ui.qt.patch.sweep_view import SweepView, sweep_key, swept
from foldviz.ui.qt.patch.tau_control import TauControl
from foldviz.view import HELD_OUT, SELECTED, TYPED, View

_TITLES = {name: kind.title for name, kind in KINDS.items()} | {
    POINT: "Drag in the view",
    TO: "Set it to",
    BY: "Move it by",
}
_NOTHING_TO_PATCH = "There is nothing to change yet: a patch or a steer needs a labelled column."


@dataclass(frozen=True)
class _Controls:
    """What the controls offer for a view: its `kind` of intervention, among all `kinds`."""

    key: object
    kind: str
    kinds: tuple[str, ...]
    tau: TauScale


class InterventionPanel(QWidget):
    def __init__(self, session: Session, show_chart: Callable[[str], None]) -> None:
        super().__init__()
        self._session = session
        self._controls: _Controls | None = None
        self._problem = ""  # why there are no controls
        self.kind = Choice("How to change it", self._choose_kind)
        self.scope = Choice("What to change", lambda scope: session.set_patch(scope=scope))
        self.reset = button(
            "Reset", lambda: session.set_patch(setting=()), "Back to the unchanged model (Ctrl+R)"
        )
        self.test = button(
            "Is it used?", lambda: show_chart("shape-use"), "Steer held-out rows, beside controls"
        )
        self.control = TauControl(
            lambda setting: session.set_patch("tau", setting=setting),
            session,
            row(self.test, None, self.reset),
        )
        self.obstacle = label(role="muted")
        self.obstacle.hide()
        self.curve = SweepView(session, show_chart)
        self.bars = Bars(session)
        choices = row((self.kind, 1), (self.scope, 1))
        parts = (self.obstacle, choices, self.control, (self.curve, 3), (self.bars, 4))
        self.setLayout(column(*parts, margin=8))
        session.watch(
            Watch(
                "controls",
                sweep_key,
                _controls_for,
                self._show_controls,
                self._no_controls,
                waiting=self._await_controls,
            )
        )
        session.watch(
            Watch(
                "bars",
                lambda view: view.intervention,
                _answers,
                self._show_answers,
                self._no_answers,
                "scene",
                self.bars.dimmer.wait,
            )
        )
        session.opened.connect(self._clear)
        session.changed.connect(self._follow)

    def _clear(self) -> None:
        self.bars.show_readout(Readout())
        self._show_controls(None)

    def _show_controls(self, controls: _Controls | None, problem: str = "") -> None:
        self._controls = controls
        self._problem = problem
        self.control.set_scale(controls.tau if controls else None)
        if controls is not None:
            self.kind.offer((_TITLES[kind], kind) for kind in controls.kinds)
        self._follow()

    def _await_controls(self) -> None:
        if self._problem:  # it was that of another view
            self._problem = "Working out what can be changed here…"

    def _no_controls(self, error: BaseException) -> None:
        self._show_controls(None, explained(error))

    def _show_answers(self, answers: tuple[Intervention, Readout]) -> None:
        intervention, bars = answers
        self.bars.show_readout(bars)
        self.bars.dimmer.answered(intervention == self._session.view.intervention)

    def _no_answers(self, error: BaseException) -> None:
        is_on = bool(self._session.view.patch.setting)
        self.bars.show_readout(Readout(explained(error) if is_on else ""))
        self.bars.dimmer.answered()

    def _follow(self) -> None:
        study = self._session.study
        view = self._session.view
        controls = self._controls
        if study is None:
            return
        patch = view.patch
        is_current = controls is not None and controls.key == sweep_key(view)
        self.scope.offer(_scope_options(view)).select(patch.scope)
        self.kind.select(patch.kind or (controls and controls.kind))
        self.kind.setEnabled(controls is not None)
        self.control.set_movable(is_current and patch.kind != POINT)
        self.control.show_setting(() if patch.kind == POINT or not is_current else patch.setting)
        self.reset.setEnabled(bool(patch.setting))
        self.test.setEnabled(controls is not None)
        self.test.setVisible(study.description.is_runnable)
        self._show_what_applies(self._problem if view.subject else _NOTHING_TO_PATCH)

    def _show_what_applies(self, obstacle: str) -> None:
        """Where nothing can be changed, the reason stands in place of the controls. Other rows may
        do better, so the choice of rows stays if there is one."""
        say(self.obstacle, obstacle)
        for part in (self.kind, self.control, self.curve):
            part.setVisible(not obstacle)
        self.scope.setVisible(not obstacle or self.scope.count() > 1)

    def _choose_kind(self, kind: str) -> None:
        view = self._session.view
        if kind == POINT and view.overlay == "surface":
            view = replace(view, overlay=None)
        self._session.go(view.with_patch(kind=kind, setting=()))


def _scope_options(view: View) -> list[tuple[str, str]]:
    options = [("Held-out rows", HELD_OUT)]
    if view.selection:
        options.append(("Selected rows" if len(view.selection) > 1 else "Selected row", SELECTED))
    if view.text:
        options.append(("Typed text", TYPED))
    return options


def _controls_for(study: Study, view: View) -> _Controls:
    intervention = swept(study, view)
    assert intervention.kind is not None
    kinds = kinds_offered(study, intervention)
    tau = tau_axis(study, intervention)
    return _Controls(sweep_key(view), intervention.kind, kinds, tau)


def _answers(study: Study, view: View) -> tuple[Intervention, Readout]:
    return view.intervention, readout(study, view)
