"""Patching or steering the column in view: τ, its curve, and the model's answers."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from PySide6.QtWidgets import QStackedWidget, QWidget

from foldviz.audit.sentences import sweep_sentence
from foldviz.core.errors import InputError
from foldviz.core.intervention import BY, POINT, TO, Intervention
from foldviz.intervene.coordinates import KINDS
from foldviz.intervene.move import TauScale
from foldviz.intervene.sweep import TauSweep
from foldviz.models.network import Ability
from foldviz.questions.answers import answer_sweep, continuations
from foldviz.questions.moves import kinds_offered, tau_axis, value_axis_for
from foldviz.questions.views import intervention_of, sweep_of, swept_in
from foldviz.scene.readout import Readout, readout
from foldviz.session.session import Session, Watch, explained
from foldviz.study import Study
from foldviz.ui.qt.controls.chart_view import ChartView, Rendered
from foldviz.ui.qt.controls.widgets import (
    Choice,
    button,
    column,
    holding,
    label,
    row,
    scrolling,
    tip,
)
from foldviz.ui.qt.patch.bars import Bars
from foldviz.ui.qt.patch.tau_control import TauControl
from foldviz.view import HELD_OUT, SELECTED, TSNE, TYPED, View

_NEW_TOKENS = 18  # enough to show where a text is going; each takes another step of the model
_TITLES = {name: kind.title for name, kind in KINDS.items()} | {
    POINT: "Drag in the view",
    TO: "Set it to",
    BY: "Move it by",
}
_HOW_TO_DRAG = "Drag the green handle in the view. It moves only along the feature's own axes."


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
        self._sweep: TauSweep | None = None
        self._curve_of: object = None
        self.kind = Choice("How to change it", self._choose_kind)
        self.scope = Choice("What to change", lambda scope: session.set_patch(scope=scope))
        self.control = TauControl(
            lambda setting: session.set_patch("tau", setting=setting), session
        )
        self.curve = ChartView(90)
        self.bars = Bars(session)
        self.texts = label()
        self.reset = button(
            "Reset", lambda: session.set_patch(setting=()), "Back to the unchanged model (Ctrl+R)"
        )
        self.test = button(
            "Is it used?", lambda: show_chart("shape-use"), "Steer held-out rows, beside controls"
        )
        self.continuing = button(
            "Continue",
            lambda: session.refresh("continue"),
            "Continue the text, with τ and without",
            True,
        )
        self._middle = QStackedWidget()
        self._middle.addWidget(self.curve)
        self._middle.addWidget(scrolling(holding(column(self.texts, None))))
        self._middle.setFixedHeight(126)
        choices = row((self.kind, 1), (self.scope, 1))
        actions = row(self.test, self.continuing, None, self.reset)
        self.setLayout(
            column(choices, self.control, self._middle, (self.bars, 1), actions, margin=8)
        )
        self._renderer = self.curve.renderer(session.theme)
        self._watch()
        session.opened.connect(self._clear)
        session.changed.connect(self._follow)
        session.themed.connect(self._redraw)
        self.curve.resized.connect(self._redraw)

    def _watch(self) -> None:
        watches = (
            Watch("controls", _curve_key, _controls_for, self._show_controls, self._no_controls),
            Watch(
                "curve",
                _curve_key,
                self._draw,
                self._show_curve,
                self._no_curve,
                "paint",
                self._await_curve,
                held=self._hold_curve,
            ),
            Watch("bars", _bars_key, readout, self.bars.show_readout, self._no_answers, "scene"),
            Watch(
                "continue",
                self._to_continue,
                _continued,
                self.texts.setText,
                self._no_text,
                waiting=self._await_text,
            ),
        )
        for watch in watches:
            self._session.watch(watch)

    def _clear(self) -> None:
        self.bars.show_readout(Readout())
        self._show_controls(None)

    def _redraw(self) -> None:
        self._session.refresh("curve")

    def _show_controls(self, controls: _Controls | None) -> None:
        self._controls = controls
        self.control.set_scale(controls.tau if controls else None)
        if controls is not None:
            self.kind.offer((_TITLES[kind], kind) for kind in controls.kinds)
        self._follow()

    def _no_controls(self, _: BaseException) -> None:
        self._show_controls(None)

    def _hold_curve(self) -> None:
        self._curve_of = None
        self.curve.show_chart(None, "Click a cell or move τ to run the model.")

    def _await_curve(self) -> None:
        view = self._session.view
        self._renderer = self.curve.renderer(self._session.theme)
        # For other rows of the same patch, the old curve may stay until the new one is drawn.
        subject = self._session.study, _curve_key(view.with_patch(scope=HELD_OUT))
        if subject != self._curve_of:
            self._curve_of = subject
            self._sweep = None
            self.curve.show_chart(None, "Sweeping τ…" if view.subject else "")

    def _draw(self, study: Study, view: View) -> tuple[object, TauSweep | None, Rendered]:
        """A patch shows its output's logit, and a steer the answers that it moves most."""
        intervention = _swept(study, view)
        from foldviz.figures.patch_charts import draw_curve
        from foldviz.figures.steering_charts import draw_probabilities

        if intervention.is_steer:
            answers = answer_sweep(study, intervention)
            scale = value_axis_for(study, intervention)
            rendered = self._renderer.render(
                lambda canvas: draw_probabilities(
                    canvas, canvas.panels()[0], answers, intervention, scale
                ),
                font_size=7,
            )
            return _curve_key(view), None, rendered
        sweep = sweep_of(study, view)
        rendered = self._renderer.render(
            lambda canvas: draw_curve(canvas, canvas.panels()[0], sweep), font_size=7
        )
        return _curve_key(view), sweep, rendered

    def _show_curve(self, answer: tuple[object, TauSweep | None, Rendered]) -> None:
        key, sweep, rendered = answer
        view = self._session.view
        if key == _curve_key(view):
            self._sweep = sweep
            self.curve.show_chart(None if view.patch.kind == POINT else rendered, _HOW_TO_DRAG)
            self.curve.setToolTip(tip(sweep_sentence(sweep)) if sweep else "")
            self._follow()

    def _no_curve(self, error: BaseException) -> None:
        self._sweep = None
        self.curve.show_chart(None, explained(error))

    def _no_answers(self, error: BaseException) -> None:
        is_on = bool(self._session.view.patch.setting)
        self.bars.show_readout(Readout(explained(error) if is_on else ""))

    def _follow(self) -> None:
        study = self._session.study
        view = self._session.view
        controls = self._controls
        if study is None:
            return
        patch = view.patch
        is_current = controls is not None and controls.key == _curve_key(view)
        self.scope.offer(_scope_options(view)).select(patch.scope)
        self.kind.select(patch.kind or (controls and controls.kind))
        self.kind.setEnabled(controls is not None)
        self.control.setEnabled(is_current and patch.kind != POINT)
        self.control.show_setting(() if patch.kind == POINT or not is_current else patch.setting)
        self.reset.setEnabled(bool(patch.setting))
        self.test.setEnabled(controls is not None and study.description.is_runnable)
        self.continuing.setVisible(study.network.can(Ability.CONTINUE_TEXT))
        self.curve.set_marker(self._marker(view))

    def _marker(self, view: View) -> tuple[float, float] | None:
        if len(view.patch.setting) != 1 or view.patch.kind == POINT:
            return None
        (tau,) = view.patch.setting
        sweep = self._sweep
        height = float(np.interp(tau, sweep.tau, sweep.curve)) if sweep else 0
        return tau, height

    def _choose_kind(self, kind: str) -> None:
        view = self._session.view
        if kind == POINT and view.overlay == "surface":
            view = replace(view, overlay=None)
        self._session.go(view.with_patch(kind=kind, setting=()))

    def _to_continue(self, view: View) -> Intervention | None:
        return view.intervention if self.continuing.isChecked() and view.subject else None

    def _await_text(self) -> None:
        self.texts.setText("Continuing…")
        self._middle.setCurrentIndex(self._to_continue(self._session.view) is not None)

    def _no_text(self, error: BaseException) -> None:
        self.texts.setText(explained(error))


def _scope_options(view: View) -> list[tuple[str, str]]:
    options = [("Held-out rows", HELD_OUT)]
    if view.selection:
        options.append(("Selected rows" if len(view.selection) > 1 else "Selected row", SELECTED))
    if view.text:
        options.append(("Typed text", TYPED))
    return options


def _curve_key(view: View) -> object:
    return view.subject and (view.intervention.unset, view.axes.kind == TSNE)


def _bars_key(view: View) -> object:
    return view.intervention


def _swept(study: Study, view: View) -> Intervention:
    if view.axes.kind == TSNE:
        raise InputError("Patching is off in the t-SNE overview.")
    return swept_in(study, view)


def _controls_for(study: Study, view: View) -> _Controls:
    intervention = _swept(study, view)
    assert intervention.kind is not None
    kinds = kinds_offered(study, intervention)
    tau = tau_axis(study, intervention)
    return _Controls(_curve_key(view), intervention.kind, kinds, tau)


def _continued(study: Study, view: View) -> Iterator[str]:
    if not view.patch.setting:
        yield "Choose a value, and the text is continued with it and without."
        return
    for plain, moved in continuations(study, intervention_of(study, view), _NEW_TOKENS):
        yield f"Unsteered: …{' '.join(plain.split())}\n\nSteered: …{' '.join(moved.split())}"
