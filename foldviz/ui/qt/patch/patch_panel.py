"""The τ slider, its curve, and the model's outputs."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QWidget

from foldviz.audit.sentences import sweep_sentence
from foldviz.core.errors import InputError
from foldviz.intervene.coordinates import KINDS, POINT
from foldviz.intervene.sweep import TauSweep
from foldviz.questions.axes import subspace_at
from foldviz.questions.views import address_of, sweep_of
from foldviz.scene.readout import Readout, readout
from foldviz.study import Study
from foldviz.ui.qt.controls.chart_view import ChartView, Rendered
from foldviz.ui.qt.controls.widgets import Choice, Slider, button, column, label, row, tip
from foldviz.ui.qt.patch.bars import Bars
from foldviz.ui.qt.state.session import Session, Watch, explained
from foldviz.view import GEOMETRY, HELD_OUT, SELECTED, TSNE, TYPED, View

_STEPS_PER_UNIT = 50


class PatchPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.sweep: TauSweep | None = None
        self.kind = Choice("How to patch", self._choose_kind)
        self.scope = Choice("What to patch", lambda scope: session.set_patch(scope=scope))
        self.curve, self.bars = ChartView(130), Bars(session)
        self.slider = Slider()
        self.slider.setSingleStep(5)
        self.slider.setPageStep(25)
        self.slider.setAccessibleName("τ")
        self.slider.setToolTip(
            "Overwrite the feature's coordinate with τ, and run the rest of the network"
        )
        self.slider.valueChanged.connect(self._slide)
        self.slider.sliderPressed.connect(self._slide)
        self.tau = label(role="strong", wrap=False)
        self.tau.setFixedSize(180, 22)  # so that a new τ does not lay the whole window out again
        self.reset = button(
            "Reset", lambda: session.set_patch(setting=()), "Back to the unpatched model (Ctrl+R)"
        )
        self.curve.setFixedHeight(140)
        choices, state = row((self.kind, 1), (self.scope, 1)), row(self.tau, None, self.reset)
        self.setLayout(column(choices, state, self.slider, self.curve, (self.bars, 1), margin=8))
        self._renderer, self._state = self.curve.renderer(session.theme), object()
        session.watch(
            Watch(
                "curve",
                _curve_key,
                self._draw_curve,
                self._show_curve,
                self._no_curve,
                "paint",
                self._await_curve,
            )
        )
        session.watch(
            Watch(
                "bars",
                _bars_key,
                readout,
                self.bars.show_readout,
                self._no_outputs,
                "scene",
            )
        )
        session.opened.connect(lambda: self.bars.show_readout(Readout()))
        session.changed.connect(self._follow)
        session.themed.connect(self._restyle)
        self.curve.resized.connect(lambda: session.refresh("curve"))

    def _restyle(self) -> None:
        self._session.refresh("curve")

    def _await_curve(self) -> None:
        view = self._session.view
        self._renderer = self.curve.renderer(self._session.theme)
        place = (
            self._session.study,
            view.layer,
            view.feature,
            view.patch.kind,
            view.axes.kind == TSNE,
        )
        if place != self._state:  # otherwise the old curve may stay until the new one is drawn
            self._state, self.sweep = place, None
            self.curve.show_chart(None, "Sweeping τ…" if view.feature else "")
            self._follow()

    def _draw_curve(self, study: Study, view: View) -> tuple[View, TauSweep, int, Rendered]:
        if view.axes.kind == TSNE:
            raise InputError("Patching is off in the t-SNE overview.")
        sweep = sweep_of(study, view)
        size = subspace_at(study, address_of(study, view)).size
        from foldviz.figures.patch_charts import draw_curve

        return (
            view,
            sweep,
            size,
            self._renderer.render(
                lambda canvas: draw_curve(canvas, canvas.panels()[0], sweep), font_size=7
            ),
        )

    def _show_curve(self, answer: tuple[View, TauSweep, int, Rendered]) -> None:
        view, sweep, size, rendered = answer
        if _curve_key(view) != _curve_key(self._session.view):
            return
        self.sweep = sweep
        dragging = view.patch.kind == POINT
        self.curve.show_chart(
            None if dragging else rendered,
            "Drag the green handle in the view. It moves only along the feature's own axes.",
        )
        self.curve.setToolTip(tip(sweep_sentence(sweep)))
        self.kind.offer(
            [
                *((kind.title, name) for name, kind in KINDS.items() if kind.fewest_axes <= size),
                ("Drag in the view", POINT),
            ]
        )
        with QSignalBlocker(self.slider):
            self.slider.setRange(
                *(round(_STEPS_PER_UNIT * end) for end in (sweep.tau.min(), sweep.tau.max()))
            )
        self._follow()

    def _no_curve(self, error: BaseException) -> None:
        self.sweep = None
        self.curve.show_chart(None, explained(error))
        self._follow()

    def _no_outputs(self, error: BaseException) -> None:
        self.bars.show_readout(
            Readout(explained(error) if self._session.view.patch.setting else "")
        )

    def _follow(self) -> None:
        view, sweep = self._session.view, self.sweep
        patch = view.patch
        self.scope.offer(scope_options(view)).select(patch.scope)
        self.kind.select(patch.kind or (sweep and sweep.kind))
        self.kind.setEnabled(sweep is not None)
        self.slider.setEnabled(sweep is not None and patch.kind != POINT)
        self.reset.setEnabled(bool(patch.setting))
        tau = patch.setting[0] if patch.setting and patch.kind != POINT else None
        self.tau.setText(
            f"τ = {tau:z.2f}"
            if tau is not None
            else "patched"
            if patch.setting
            else "Drag the handle to patch"
            if patch.kind == POINT
            else "Drag τ to patch"
        )
        with QSignalBlocker(self.slider):
            self.slider.setValue(round(_STEPS_PER_UNIT * (tau or 0)))
        self.curve.set_marker(
            None
            if tau is None or sweep is None
            else (tau, float(np.interp(tau, sweep.tau, sweep.curve)))
        )

    def _slide(self) -> None:
        self._session.set_patch("tau", setting=(self.slider.value() / _STEPS_PER_UNIT,))

    def _choose_kind(self, kind: str) -> None:
        view = self._session.view
        view = replace(view, overlay=None) if kind == POINT and view.overlay == "surface" else view
        self._session.go(replace(view, patch=replace(view.patch, kind=kind, setting=())))


def scope_options(view: View) -> list[tuple[str, str]]:
    count = len(view.selection)
    return [
        ("Held-out rows", HELD_OUT),
        *[(f"Selected row{'s' * (count > 1)}", SELECTED)] * bool(count),
        *[("Typed text", TYPED)] * bool(view.text),
    ]


def _bars_key(view: View) -> object:
    own = _curve_key(view), view.layer, view.patch, view.patched_rows
    return None if view.axes.kind == GEOMETRY else own


def _curve_key(view: View) -> object:
    if view.axes.kind == GEOMETRY:
        return None
    return view.feature and (
        view.layer,
        view.feature,
        view.patch.kind,
        view.patched_rows,
        view.output,
        view.deep,
        view.axes.kind == TSNE,
    )
