"""Steering the variable in view: its control, its curves, and the model's likeliest answers."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from PySide6.QtWidgets import QStackedWidget, QWidget

from foldviz.intervene.scale import Scale
from foldviz.intervene.steered import BY, TO, Steer
from foldviz.models.pretrained.table import TableNetwork
from foldviz.models.protocol import TOKENS
from foldviz.questions.steering import continuations, scale_at, steer_of, steer_sweep
from foldviz.scene.readout import Readout, readout
from foldviz.study import Study
from foldviz.ui.qt.controls.chart_view import ChartView, Rendered
from foldviz.ui.qt.controls.widgets import Choice, button, column, holding, label, row, scrolling
from foldviz.ui.qt.patch.bars import Bars
from foldviz.ui.qt.patch.patch_panel import scope_options
from foldviz.ui.qt.patch.tau_control import TauControl
from foldviz.ui.qt.state.session import Session, Watch, explained
from foldviz.view import GEOMETRY, View

_NEW_TOKENS = 18


class SteerPanel(QWidget):
    def __init__(self, session: Session, show_chart: Callable[[str], None]) -> None:
        super().__init__()
        self._session = session
        self.kind = Choice("How to steer", lambda kind: session.set_patch(kind=kind, setting=()))
        self.kind.offer([("Set it to", TO), ("Move it by", BY)])
        self.scope = Choice("What to steer", lambda scope: session.set_patch(scope=scope))
        self.control = TauControl(
            lambda setting: session.set_patch("tau", setting=setting), session
        )
        self.curve, self.bars = ChartView(90), Bars(session)
        self.texts = label()
        self.reset = button("Reset", lambda: session.set_patch(setting=()), "Unsteered (Ctrl+R)")
        self.test = button(
            "Is it used?", lambda: show_chart("shape-use"), "Steer held-out rows, beside controls"
        )
        self.continuing = button(
            "Continue",
            lambda: session.refresh("continue"),
            "Continue the text, steered and not",
            True,
        )
        self._middle = QStackedWidget()
        self._middle.addWidget(self.curve)
        self._middle.addWidget(scrolling(holding(column(self.texts, None))))
        self._middle.setFixedHeight(112)
        choices, actions = (
            row((self.kind, 1), (self.scope, 1)),
            row(self.test, self.continuing, None, self.reset),
        )
        self.setLayout(
            column(choices, self.control, self._middle, (self.bars, 1), actions, margin=8)
        )
        self._renderer = self.curve.renderer(session.theme)
        for watch in (
            Watch("scale", _unset, _scale, self._show_scale, lambda _: self._show_scale(None)),
            Watch(
                "steering",
                _unset,
                self._draw,
                self.curve.show_chart,
                self._no_curve,
                "paint",
                self._wait,
            ),
            Watch("answers", _steer, readout, self.bars.show_readout, self._no_answers, "scene"),
            Watch(
                "continue",
                self._to_continue,
                _continued,
                self.texts.setText,
                self._no_text,
                waiting=self._await_text,
            ),
        ):
            session.watch(watch)
        session.opened.connect(lambda: self.bars.show_readout(Readout()))
        session.changed.connect(self._follow)
        session.themed.connect(self._restyle)
        self.curve.resized.connect(lambda: session.refresh("steering"))

    def _restyle(self) -> None:
        self._session.refresh("steering")

    def _follow(self) -> None:
        study, view = self._session.study, self._session.view
        if study is None or view.axes.kind != GEOMETRY:
            return
        self.scope.offer(scope_options(view)).select(view.patch.scope)
        self.kind.select(steer_of(view).kind)
        self.control.show_setting(view.patch.setting)
        self.curve.set_marker((view.patch.setting[0], 0) if len(view.patch.setting) == 1 else None)
        self.reset.setEnabled(bool(view.patch.setting))
        self.test.setEnabled(study.description.is_runnable)
        self.continuing.setVisible(
            study.description.output_kind == TOKENS or isinstance(study.network, TableNetwork)
        )

    def _show_scale(self, answer: tuple[Scale, str] | None) -> None:
        self.control.set_scale(*answer or (None, TO))
        self._follow()

    def _wait(self) -> None:
        self._renderer = self.curve.renderer(self._session.theme)
        self.curve.show_chart(None, "Sweeping τ…")

    def _draw(self, study: Study, view: View) -> Rendered:
        steer = replace(steer_of(view), setting=())
        sweep, (scale, _) = steer_sweep(study, steer), _scale(study, view)
        from foldviz.figures.steering_charts import draw_probabilities

        return self._renderer.render(
            lambda canvas: draw_probabilities(canvas, canvas.panels()[0], sweep, steer, scale),
            font_size=7,
        )

    def _no_curve(self, error: BaseException) -> None:
        self.curve.show_chart(None, explained(error))

    def _no_answers(self, error: BaseException) -> None:
        self.bars.show_readout(Readout())

    def _to_continue(self, view: View) -> Steer | None:
        return _steer(view) if self.continuing.isChecked() else None

    def _await_text(self) -> None:
        is_on = self._to_continue(self._session.view) is not None
        self.texts.setText("Continuing…")
        self._middle.setCurrentIndex(is_on)

    def _no_text(self, error: BaseException) -> None:
        self.texts.setText(explained(error))


def _steer(view: View) -> Steer | None:
    return steer_of(view) if view.axes.kind == GEOMETRY else None


def _unset(view: View) -> Steer | None:
    return _steer(replace(view, patch=replace(view.patch, setting=())))


def _scale(study: Study, view: View) -> tuple[Scale, str]:
    return scale_at(study, view.layer, view.axes.variable, view.axes.without), steer_of(view).kind


def _continued(study: Study, view: View) -> Iterator[str]:
    if not view.patch.setting:
        yield "Choose a value, and the text is continued with it and without."
        return
    for plain, moved in continuations(study, steer_of(view), _NEW_TOKENS):
        yield f"Unsteered: …{' '.join(plain.split())}\n\nSteered: …{' '.join(moved.split())}"
