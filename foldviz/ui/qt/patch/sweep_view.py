"""The small chart of the model's answers against τ. A slow one waits until it is asked for."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from foldviz.audit.sentences import sweep_sentence
from foldviz.core.errors import InputError
from foldviz.core.intervention import POINT, Intervention
from foldviz.intervene.sweep import TauSweep
from foldviz.questions.answers import answer_sweep, is_slow_to_sweep
from foldviz.questions.moves import value_axis_for
from foldviz.questions.store import if_known
from foldviz.questions.views import sweep_of, swept_in
from foldviz.session.session import Session, Watch, explained
from foldviz.study import Study
from foldviz.ui.qt.controls.chart_view import ChartView, Rendered
from foldviz.ui.qt.controls.widgets import button, column, row, tip
from foldviz.ui.qt.patch.dimmer import Dimmer
from foldviz.view import HELD_OUT, TSNE, View

if TYPE_CHECKING:
    from foldviz.figures.canvas import Canvas

_LEAST_HEIGHT = 140  # pixels; below this, the labels leave no room for the curves
_FONT_SIZE = 8.5  # points: nearly the window's own text
_HOW_TO_DRAG = "Drag the handle in the view. It moves only along the feature's own axes."
_ON_REQUEST = "A chart of the answer against τ runs the model many times, so it may be slow."


@dataclass(frozen=True)
class _Drawn:
    """The chart for the views with this `key`. The marker of τ rides on a patch's `sweep`, and
    for a steer runs along the `floor` of the chart."""

    key: object
    rendered: Rendered | None = None
    sweep: TauSweep | None = None
    floor: float = 0.0


class SweepView(ChartView):
    def __init__(self, session: Session, show_chart: Callable[[str], None]) -> None:
        super().__init__(_LEAST_HEIGHT)
        self._session = session
        self._drawn = _Drawn(None)
        self._subject: object = None
        self._requested: object = None
        self._renderer = self.renderer(session.theme)
        self.dimmer = Dimmer(self)
        self.run = button("Draw the chart", self._request, "Run the model at every stop of τ")
        self.enlarge = button(
            "Enlarge",
            lambda: show_chart("steering" if session.view.intervention.is_steer else "patch"),
            "Show this chart in the Charts tab",
        )
        self.enlarge.setStyleSheet("font-size: 11px; padding: 0 4px;")
        self.setLayout(column(None, row(None, self.run, None), row(self.enlarge, None), margin=3))
        self._display(None)
        session.watch(
            Watch(
                "curve",
                sweep_key,
                self._draw,
                self._show,
                self._fail,
                "paint",
                self._await,
                held=self._offer,
            )
        )
        session.opened.connect(self._start_over)
        session.changed.connect(self._follow)
        session.themed.connect(self._redraw)
        self.resized.connect(self._redraw)

    def _start_over(self) -> None:
        self._requested = None

    def _redraw(self) -> None:
        self._session.refresh("curve")

    def _request(self) -> None:
        self._requested = sweep_key(self._session.view)
        self._session.choose(self._session.view)
        self._redraw()

    def _display(self, rendered: Rendered | None, message: str = "") -> None:
        self.show_chart(rendered, message)
        self.dimmer.answered()
        self.enlarge.setVisible(rendered is not None)
        self.run.setVisible(message == _ON_REQUEST)
        self.setToolTip("")

    def _offer(self) -> None:
        self._subject = None
        self._display(None, _ON_REQUEST)

    def _await(self) -> None:
        view = self._session.view
        self._renderer = self.renderer(self._session.theme)
        # For other rows of the same patch, the old chart may stay, dimmed, until the new is drawn.
        subject = self._session.study, sweep_key(view.with_patch(scope=HELD_OUT))
        if subject == self._subject and self.rendered is not None:
            self.dimmer.wait()
            return
        self._subject = subject
        self._display(None, "Sweeping τ…" if view.subject else "")

    def _draw(self, study: Study, view: View) -> _Drawn:
        """A patch shows its output's logit, and a steer the answers that it moves most."""
        intervention = swept(study, view)
        key = sweep_key(view)
        must_wait = key != self._requested and is_slow_to_sweep(study, intervention)
        if must_wait and not _is_swept(study, view):
            return _Drawn(key)
        if intervention.is_steer:
            return self._draw_steer(study, intervention, key)
        from foldviz.figures.patch_charts import draw_curve

        sweep = sweep_of(study, view)
        rendered = self._renderer.render(
            lambda canvas: draw_curve(canvas, canvas.panels()[0], sweep), font_size=_FONT_SIZE
        )
        return _Drawn(key, rendered, sweep)

    def _draw_steer(self, study: Study, steer: Intervention, key: object) -> _Drawn:
        from foldviz.figures.sweep_panels import draw_probabilities, draw_row_answers

        sweep = answer_sweep(study, steer)
        value_axis = value_axis_for(study, steer)
        draw = draw_probabilities if sweep.by_row is None else draw_row_answers
        floor = 0.0

        def draw_panel(canvas: Canvas) -> None:
            nonlocal floor
            (axes,) = canvas.panels()
            draw(canvas, axes, sweep, steer, value_axis)
            floor = axes.get_ylim()[0]

        rendered = self._renderer.render(draw_panel, font_size=_FONT_SIZE)
        return _Drawn(key, rendered, floor=floor)

    def _show(self, drawn: _Drawn) -> None:
        view = self._session.view
        if drawn.key != sweep_key(view):
            return
        self._drawn = drawn
        if view.patch.kind == POINT:
            self._display(None, _HOW_TO_DRAG)
        elif drawn.rendered is None:
            self._offer()
        else:
            self._display(drawn.rendered)
            self.setToolTip(tip(sweep_sentence(drawn.sweep)) if drawn.sweep else "")
        self._follow()

    def _fail(self, error: BaseException) -> None:
        self._display(None, explained(error))

    def _follow(self) -> None:
        patch = self._session.view.patch
        if len(patch.setting) != 1 or patch.kind == POINT:
            self.set_marker(None)
            return
        (tau,) = patch.setting
        sweep = self._drawn.sweep
        height = float(np.interp(tau, sweep.tau, sweep.curve)) if sweep else self._drawn.floor
        self.is_marker_on_axis = sweep is None
        self.set_marker((tau, height))


def _is_swept(study: Study, view: View) -> bool:
    """Whether the sweep is at hand, as it may be from a saved study or the Charts tab."""
    intervention = swept(study, view)
    if intervention.is_steer:
        return if_known(answer_sweep, study, intervention) is not None
    return if_known(sweep_of, study, view) is not None


def sweep_key(view: View) -> object:
    return view.subject and (view.intervention.unset, view.axes.kind == TSNE)


def swept(study: Study, view: View) -> Intervention:
    if view.axes.kind == TSNE:
        raise InputError("Patching is off in the t-SNE overview.")
    return swept_in(study, view)
