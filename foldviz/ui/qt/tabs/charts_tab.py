"""Every chart of the current cell, drawn by the same functions that export it."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from foldviz.core.palette import shortened
from foldviz.figures.kinds import CHART_KINDS, FIGURES
from foldviz.questions.evidence import columns_to_cross
from foldviz.questions.geometry import geometry_of
from foldviz.scene.opening import variable_view
from foldviz.session.session import Session, Watch, explained
from foldviz.study import Study
from foldviz.ui.qt.controls.chart_view import ChartView, Rendered
from foldviz.ui.qt.controls.widgets import Choice, button, column, label, row
from foldviz.view import GEOMETRY, Camera, View

_MOVED_BY_TAU = ("patch", "relu", "steering")


class ChartsTab(QWidget):
    plane_chosen = Signal()

    def __init__(self, session: Session, export: Callable[[], None]) -> None:
        super().__init__()
        self._session = session
        self.kind = Choice("The chart to show", lambda _: session.refresh("chart")).offer(
            (FIGURES[name].title, name) for name in CHART_KINDS
        )
        self.kind.select("layers")
        self.across = Choice("The column to go across", lambda name: session.update(across=name))
        self.sentence = label()
        self.chart = ChartView(240)
        self.setLayout(
            column(
                row(
                    (self.kind, 2),
                    (self.across, 1),
                    button("Export…", export, "Save this chart, or its numbers"),
                ),
                self.sentence,
                (self.chart, 1),
                margin=8,
            )
        )
        self._renderer = self.chart.renderer(session.theme)
        self._kind = "layers"
        self._subject = object()
        session.watch(
            Watch("chart", self._key, self._draw, self._show, self._fail, "paint", self._wait)
        )
        self.chart.resized.connect(self._redraw)
        self.chart.clicked.connect(self._show_plane)
        session.themed.connect(self._redraw)

    def show_kind(self, kind: str) -> None:
        self.kind.select(kind)
        self._redraw()

    def showEvent(self, event: QShowEvent) -> None:
        self._redraw()

    def hideEvent(self, event: QHideEvent) -> None:
        self._session.requests.forget("chart")

    def _redraw(self) -> None:
        self._session.refresh("chart")

    def _show_plane(self, turns: float) -> None:
        session = self._session
        if self._kind == "frequencies" and session.study is not None:
            view = session.view
            geometry = geometry_of(session.study, view)  # quick, since the chart has measured it
            view = view if view.axes.kind == GEOMETRY else variable_view(geometry, view)
            axes = replace(view.axes, period=geometry.period_near(turns))
            session.go(replace(view, axes=axes, camera=Camera()))
            self.plane_chosen.emit()

    def _key(self, view: View) -> View | None:
        patch = view.patch if self.kind.value in _MOVED_BY_TAU else replace(view.patch, setting=())
        return replace(view, camera=Camera(), patch=patch) if self.isVisible() else None

    def _wait(self) -> None:
        view = self._session.view
        self._renderer = self.chart.renderer(self._session.theme)
        self._kind = self.kind.value
        study = self._session.study
        columns = (
            columns_to_cross(study, view.feature) if study and self._kind == "transfer" else []
        )
        self.across.offer((f"across {shortened(name)}", name) for name in columns).select(
            view.across or next(iter(columns), None)
        )
        self.across.setVisible(bool(columns))
        subject = (self._session.study, view.layer, view.feature, view.axes.names, self._kind)
        if subject != self._subject:
            self._subject = subject
            self.sentence.clear()
            self.chart.show_chart(None, "Measuring…")

    def _draw(self, study: Study, view: View) -> tuple[object, str, Rendered]:
        from foldviz.figures.kinds import make_chart

        kind = self._kind
        chart = make_chart(study, view, kind, self._session.other)
        return (
            (study, view.layer, view.feature, view.axes.names, kind),
            chart.sentence,
            self._renderer.render(chart.draw, chart.title),
        )

    def _show(self, answer: tuple[object, str, Rendered]) -> None:
        subject, sentence, rendered = answer
        if subject == self._subject:
            if self._kind == "frequencies":
                sentence += " Click a frequency to see its plane."
            self.sentence.setText(sentence)
            self.chart.show_chart(rendered)

    def _fail(self, error: BaseException) -> None:
        self.sentence.clear()
        self.chart.show_chart(None, explained(error))
