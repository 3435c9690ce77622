"""The charts that apply to the view, drawn by the same functions that export it."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from foldviz.core.palette import shortened
from foldviz.figures.kinds import CHART_KINDS, make_chart
from foldviz.questions.evidence import columns_to_cross
from foldviz.questions.geometry import geometry_of
from foldviz.scene.opening import variable_view
from foldviz.session.session import Session, Watch, explained
from foldviz.study import Study
from foldviz.ui.qt.controls.chart_view import ChartView, Rendered
from foldviz.ui.qt.controls.figure_choice import FigureChoice, Offer, offers
from foldviz.ui.qt.controls.widgets import Choice, button, column, label, row
from foldviz.view import GEOMETRY, Camera, View

_MOVED_BY_TAU = ("patch", "relu", "steering")
_NONE_APPLIES = "No chart applies yet. Select some rows, and choose Selection ▸ Make a feature."


class ChartsTab(QWidget):
    plane_chosen = Signal()

    def __init__(self, session: Session, export: Callable[[], None]) -> None:
        super().__init__()
        self._session = session
        self.kind = FigureChoice("The chart to show", self.show_kind)
        self._offer = Offer((), CHART_KINDS)
        self._listed_at: object = None
        self._wanted: str | None = None  # it comes back wherever it applies
        self._wanted_at: object = None  # there it is shown even if it does not, with the reason
        self._export = button("Export…", export, "Save this chart, or its numbers")
        self.across = Choice("The column to go across", lambda name: session.update(across=name))
        self.sentence = label()
        self.chart = ChartView(240)
        self.setLayout(
            column(
                row((self.kind, 2), (self.across, 1), self._export),
                self.sentence,
                (self.chart, 1),
                margin=8,
            )
        )
        self._renderer = self.chart.renderer(session.theme)
        self._kind: str | None = None
        self._subject = object()
        session.watch(
            Watch("charts", self._list_key, self._offers, self._offered, self._not_listed)
        )
        session.opened.connect(self._start_over)
        session.watch(
            Watch("chart", self._key, self._draw, self._show, self._fail, "paint", self._wait)
        )
        self.chart.resized.connect(self._redraw)
        self.chart.clicked.connect(self._show_plane)
        session.themed.connect(self._redraw)

    def show_kind(self, kind: str) -> None:
        self._wanted = kind
        self._wanted_at = _place(self._session.view)
        self._list(self._offer)

    def showEvent(self, event: QShowEvent) -> None:
        self._session.refresh("charts", "chart")

    def hideEvent(self, event: QHideEvent) -> None:
        for channel in ("charts", "chart"):
            self._session.requests.forget(channel)

    def _start_over(self) -> None:
        self._wanted_at = self._listed_at = None
        self._offer = Offer((), CHART_KINDS)
        self.kind.list_figures((), None)

    def _list_key(self, view: View) -> object:
        return (_place(view), self._session.other) if self.isVisible() else None

    def _offers(self, study: Study, view: View) -> Iterator[tuple[object, Offer]]:
        for offer in offers(CHART_KINDS, study, view, self._session.other):
            yield _place(view), offer

    def _offered(self, answer: tuple[object, Offer]) -> None:
        place, offer = answer
        if place == _place(self._session.view):
            self._listed_at = place
            self._list(offer)

    def _list(self, offer: Offer) -> None:
        self._offer = offer
        names = list(offer.applying)
        is_asked_for = self._wanted_at == _place(self._session.view)
        if self._wanted and (is_asked_for or self._wanted in offer.undecided):
            names.append(self._wanted)
        shown = self._wanted if self._wanted in names else next(iter(names), None)
        self.kind.list_figures(names, shown)
        self._export.setEnabled(shown is not None)
        self._redraw()

    def _not_listed(self, error: BaseException) -> None:
        if self.kind.value is None:
            self._fail(error)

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
        is_listed = _place(view) in (self._listed_at, self._wanted_at)
        if not (self.isVisible() and is_listed and self.kind.value):
            return None
        patch = view.patch if self.kind.value in _MOVED_BY_TAU else replace(view.patch, setting=())
        return replace(view, camera=Camera(), patch=patch)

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
        if not (self._kind or self._offer.undecided):
            self.chart.show_chart(None, _NONE_APPLIES)

    def _draw(self, study: Study, view: View) -> tuple[object, str, Rendered]:
        kind = self._kind or ""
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


def _place(view: View) -> object:
    """All of a view that decides which charts apply."""
    return view.layer, view.feature, view.axes, view.output, view.deep, view.intervention.unset
