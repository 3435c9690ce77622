"""What was found in the current cell, in plain words, and where to look next."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from PySide6.QtWidgets import QWidget

from foldviz.app.controls.widgets import button, column, holding, label, row, scrolling
from foldviz.app.state.session import Session, Watch, explained
from foldviz.audit import sentences
from foldviz.audit.results import Diagnosis
from foldviz.audit.verdicts import INCONCLUSIVE, NOT_FOUND
from foldviz.questions.views import diagnosis_of
from foldviz.study import Study
from foldviz.view import FEATURE, LINK, RAISED, Axes, Camera, View


class FindingPanel(QWidget):
    def __init__(
        self, session: Session, show_chart: Callable[[str], None], show_view: Callable[[], None]
    ) -> None:
        super().__init__()
        self._session, self._show_view = session, show_view
        self._diagnosis: Diagnosis | None = None
        self.headline, self.details, self.use = label(role="headline"), label(), label()
        self.figures = [label(role="figure", wrap=False) for _ in range(2)]
        self._captions = [label(role="muted", wrap=False) for _ in range(2)]
        self.buttons = {
            "evidence": button(
                "Evidence", lambda: show_chart("ladder"), "The probe ladder, controls and intervals"
            ),
            "shape": button(
                "Outline", lambda: self._overlay("shape", FEATURE), "Draw the fitted shape", True
            ),
            "surface": button(
                "Surface",
                lambda: self._overlay("surface", FEATURE),
                "The fold as a surface whose height is the model's read-out",
                True,
            ),
            "relu": button(
                "ReLU units",
                lambda: show_chart("relu"),
                "The model's own ReLU(s) and ReLU(−s) units",
            ),
            "harmonics": button(
                "Harmonics", lambda: show_chart("harmonics"), "The AUC at each angular harmonic"
            ),
            "loops": button(
                "Loops", lambda: self._overlay("loops", LINK), "Both loops as tubes", True
            ),
            "link": button(
                "Controls",
                lambda: show_chart("link"),
                "The linking number across bin counts, resamples and controls",
            ),
            "outliers": button(
                "Select outliers", self._select_outliers, "The rows that blind the linear probe"
            ),
            "deeper": button(
                "Search deeper",
                lambda: session.update(deep=True),
                "Look for rings and links in more directions of this wide layer",
            ),
            "power": button(
                "Power",
                lambda: show_chart("power"),
                "Which planted shapes would have been found here",
            ),
        }
        numbers = row(
            *(
                column(figure, caption)
                for figure, caption in zip(self.figures, self._captions, strict=True)
            )
        )
        text = scrolling(holding(column(self.headline, numbers, self.details, self.use, None)))
        self.setLayout(column((text, 1), row(*self.buttons.values(), None), margin=8))
        session.watch(
            Watch("finding", _cell_key, diagnosis_of, self._show, self._fail, waiting=self._clear)
        )
        session.watch(
            Watch(
                "use",
                _cell_key,
                _use,
                self.use.setText,
                lambda error: self.use.setText(explained(error)),
            )
        )
        session.changed.connect(self._follow)
        self._clear()

    def _clear(self) -> None:
        view, self._diagnosis = self._session.view, None
        self.headline.setText(
            f"Looking at {view.feature} in {view.layer}…"
            if view.feature
            else "There is no feature to audit."
        )
        for text in (self.details, self.use, *self.figures, *self._captions):
            text.clear()
        for one in self.buttons.values():
            one.hide()

    def _fail(self, error: BaseException) -> None:
        self.details.setText(explained(error))

    def _show(self, diagnosis: Diagnosis) -> None:
        cell, session = diagnosis.cell, self._session
        place = session.view.layer, session.view.feature
        if (cell.layer, cell.feature) != place or session.study is None:
            return
        self._diagnosis = diagnosis
        self.headline.setText(sentences.headline(cell))
        self.details.setText(" ".join(sentences.finding(diagnosis)))
        for figure, caption, name, found in zip(
            self.figures,
            self._captions,
            ("linear", "non-linear"),
            (cell.linear, cell.nonlinear),
            strict=True,
        ):
            figure.setText(f"{found.value:.2f}" if found else "")
            caption.setText(f"{name} {cell.metric}" if found else "")
        offered = _next_steps(diagnosis, session.study.description.is_runnable)
        for name, one in self.buttons.items():
            one.setVisible(name in offered)

    def _follow(self) -> None:
        for name in ("shape", "surface", "loops"):
            self.buttons[name].setChecked(self._session.view.overlay == name)

    def _overlay(self, name: str, axes: str) -> None:
        view, on = self._session.view, self._session.view.overlay != name
        self._session.update(
            overlay=name if on else None,
            axes=Axes(axes if on else FEATURE),
            arrangement=(1, 2, 3),
            camera=view.camera if name == "shape" else RAISED if on else Camera(),
            patch=replace(view.patch, kind=None, setting=()),
        )
        self._show_view()

    def _select_outliers(self) -> None:
        if self._diagnosis is not None and self._diagnosis.shape is not None:
            self._session.update(
                selection=tuple(self._diagnosis.shape.outliers.tolist()), camera=Camera(zoom=0.25)
            )
            self._show_view()


def _next_steps(diagnosis: Diagnosis, runnable: bool) -> set[str]:
    cell, shape = diagnosis.cell, diagnosis.shape
    figures = set(shape.figures if shape else ()) - (set() if runnable else {"surface", "relu"})
    applies = {
        "evidence": cell.linear and cell.rank,
        "shape": shape and shape.space and shape.curves(),
        "outliers": shape and len(shape.outliers),
        "deeper": diagnosis.can_go_deeper,
        "power": cell.verdict in (NOT_FOUND, INCONCLUSIVE) and cell.rank,
    }
    return figures | {name for name in applies if applies[name]}


def _cell_key(view: View) -> object:
    return view.feature and (view.layer, view.feature, view.output, view.deep)


def _use(study: Study, view: View) -> Iterator[str]:
    cell = diagnosis_of(study, view).cell
    if study.description.is_runnable and cell.linear and cell.verdict != NOT_FOUND:
        yield sentences.use_sentence(study.use(view.layer, cell.feature, view.output, view.deep))
