"""The shape of the variable in view, in plain words, and where to look next."""

from collections.abc import Callable
from functools import partial

from foldviz.core.errors import Cancelled
from foldviz.core.palette import shortened
from foldviz.find.manifolds.result import Geometry
from foldviz.find.manifolds.sentences import (
    division_sentence,
    geometry_headline,
    geometry_meaning,
    variation_parts,
)
from foldviz.questions.geometry import geometry_finding, geometry_of
from foldviz.questions.positions import has_positions
from foldviz.session.session import Session, Watch, explained
from foldviz.study import Study
from foldviz.ui.qt.audit.finding_layout import FindingLayout
from foldviz.ui.qt.controls.widgets import button
from foldviz.view import GEOMETRY, View

_CHARTS = {
    "frequencies": ("Spectrum", "Its frequencies. Click a frequency there to see its plane"),
    "distances": ("Distances", "How far apart each two values lie"),
    "positions": ("By position", "At which layer and position it can be read, and steered"),
    "strength": ("By layer", "How the shape forms through the layers"),
}


class GeometryPanel(FindingLayout):
    def __init__(self, session: Session, show_chart: Callable[[str], None]) -> None:
        buttons = {
            kind: button(title, partial(show_chart, kind), hint)
            for kind, (title, hint) in _CHARTS.items()
        }
        super().__init__(session, buttons)
        self._session = session
        session.watch(Watch("shape", _key, _finding, self._show, self._fail, waiting=self._wait))

    def _wait(self) -> None:
        self.start_over(f"Fitting the shape of {shortened(self._session.view.axes.variable)}…")

    def _fail(self, error: BaseException) -> None:
        is_cancelled = isinstance(error, Cancelled)
        headline = "Its shape is not fitted yet." if is_cancelled else "No shape could be fitted."
        self.start_over(headline, explained(error))

    def _show(self, answer: tuple[Geometry, list[str]]) -> None:
        geometry, said = answer
        headline = geometry_headline(geometry)
        meaning = geometry_meaning(geometry)
        self.headline.setText(headline)
        self.meaning.setText(meaning)
        division = division_sentence(geometry)  # it is set out as a list instead
        self.pane.set_sections(
            {
                headline: [meaning, *(sentence for sentence in said if sentence != division)],
                "How its variation divides, with 95% intervals": [
                    "\n".join(variation_parts(geometry))
                ],
            }
        )
        scores = {}
        if geometry.has_order:
            scores["Fits its values"] = geometry.share
        if geometry.curve:
            scores["Predicts new ones"] = geometry.unseen
        self.meters.show_scores(
            [(name, score, f"R² {score:z.2f}", False) for name, score in scores.items()]
        )
        study = self._session.study
        applies = {"frequencies": geometry.spectrum, "positions": study and has_positions(study)}
        self.offer([name for name in _CHARTS if applies.get(name, True)])


def _key(view: View) -> object:
    return (view.layer, view.axes) if view.axes.kind == GEOMETRY else None


def _finding(study: Study, view: View) -> tuple[Geometry, list[str]]:
    geometry = geometry_of(study, view)
    return geometry, geometry_finding(study, geometry, view.axes.without)
