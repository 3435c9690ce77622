"""The shape of the variable in view, in plain words, and where to look next."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QWidget

from foldviz.app.controls.widgets import Choice, button, column, holding, label, row, scrolling
from foldviz.app.state.session import Session, Watch, explained
from foldviz.manifolds.result import Geometry
from foldviz.manifolds.sentences import geometry_headline
from foldviz.palette import shortened
from foldviz.questions.geometry import geometry_finding, geometry_of
from foldviz.study import Study
from foldviz.view import GEOMETRY, View

_CHARTS = {
    "frequencies": ("Frequencies", "Its spectrum. Click a frequency there to see its plane"),
    "distances": ("Distances", "How far apart each two values lie"),
    "strength": ("By layer", "How the shape forms through the layers"),
}


class GeometryPanel(QWidget):
    def __init__(self, session: Session, show_chart: Callable[[str], None]) -> None:
        super().__init__()
        self._session = session
        self.headline, self.details = label(role="headline"), label()
        self.plane = Choice("The axes to show it on", lambda period: self._set(period=period))
        self.nuisance = Choice(
            "A column, such as the template, whose own effect is taken out first",
            lambda name: self._set(without=(name,) if name else (), period=None),
        )
        self.buttons = {
            kind: button(title, partial(show_chart, kind), hint)
            for kind, (title, hint) in _CHARTS.items()
        }
        text = scrolling(holding(column(self.headline, self.details, None)))
        choices = row((self.plane, 1), (self.nuisance, 1))
        self.setLayout(column((text, 1), choices, row(*self.buttons.values(), None), margin=8))
        session.watch(Watch("shape", _key, _finding, self._show, self._fail, waiting=self._wait))

    def _set(self, **changes: object) -> None:
        self._session.update(axes=replace(self._session.view.axes, **changes))  # type: ignore[arg-type]

    def _wait(self) -> None:
        study, axes = self._session.study, self._session.view.axes
        self.headline.setText(f"Fitting the shape of {shortened(axes.variable)}…")
        self.details.clear()
        if study is not None:
            own = (study.rows.text_column, *axes.names, *axes.variable.split(","))
            others = (
                (f"without {shortened(one)}", one) for one in study.rows.columns if one not in own
            )
            self.nuisance.offer([("nothing taken out", None), *others])
            self.nuisance.select(next(iter(axes.without), None))

    def _fail(self, error: BaseException) -> None:
        self.headline.setText("No shape could be fitted.")
        self.details.setText(explained(error))

    def _show(self, answer: tuple[Geometry, list[str]]) -> None:
        (found, said), shown = answer, self._session.view.axes.period
        self.headline.setText(geometry_headline(found))
        self.details.setText(" ".join(said))
        periods = dict.fromkeys(filter(None, (*found.periods, shown)))
        planes = ((f"period {period:.4g}", period) for period in periods)
        self.plane.offer([("best axes", None), *planes]).select(shown)
        self.buttons["frequencies"].setVisible(found.spectrum is not None)


def _key(view: View) -> object:
    return (view.layer, view.axes) if view.axes.kind == GEOMETRY else None


def _finding(study: Study, view: View) -> tuple[Geometry, list[str]]:
    found = geometry_of(study, view)
    return found, geometry_finding(study, found, view.axes.without)
