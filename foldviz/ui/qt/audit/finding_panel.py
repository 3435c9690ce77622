"""What was found in the current cell, in plain words, and where to look next."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from foldviz.audit import sentences
from foldviz.audit.results import Diagnosis
from foldviz.audit.verdicts import INCONCLUSIVE, NOT_FOUND
from foldviz.core.intervention import POINT
from foldviz.questions.introduction import where_to_start
from foldviz.questions.views import diagnosis_of, use_of
from foldviz.session.session import Session, Watch, explained
from foldviz.study import Study
from foldviz.ui.qt.audit.finding_layout import FindingLayout
from foldviz.ui.qt.controls.widgets import button
from foldviz.view import FEATURE, INTO_THE_FOLD, LINK, RAISED, Axes, Camera, View

_USE_NOT_TESTED = "Click its cell in the grid to test whether the model uses it."


class FindingPanel(FindingLayout):
    def __init__(
        self, session: Session, show_chart: Callable[[str], None], show_view: Callable[[], None]
    ) -> None:
        buttons = {
            "evidence": button(
                "Evidence", lambda: show_chart("ladder"), "The probe ladder, controls and intervals"
            ),
            "shape": button(
                "Its shape", lambda: self._overlay("shape", FEATURE), "Draw the fitted shape", True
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
                "Checks",
                lambda: show_chart("link"),
                "The linking number across bin counts, resamples and controls",
            ),
            "outliers": button(
                "Outliers", self._select_outliers, "Select the rows that blind the linear probe"
            ),
            "deeper": button(
                "Go deeper",
                lambda: session.update(deep=True),
                "Look for rings and links in more directions of this wide layer",
            ),
            "power": button(
                "Power",
                lambda: show_chart("power"),
                "Which planted shapes would have been found here",
            ),
        }
        super().__init__(session, buttons)
        self._session = session
        self._show_view = show_view
        self._diagnosis: Diagnosis | None = None
        self._use = "", ""  # in a word, and in full
        session.watch(
            Watch("finding", _cell_key, diagnosis_of, self._show, self._fail, waiting=self._clear)
        )
        session.watch(
            Watch(
                "use",
                _cell_key,
                _use,
                self._show_use,
                lambda error: self._show_use(("", explained(error))),
                held=lambda: self._show_use(("", _USE_NOT_TESTED)),
            )
        )
        session.watch(
            Watch(
                "advice",
                lambda view: None if view.feature else True,
                lambda study, _: where_to_start(study),
                lambda advice: self.start_over(*advice),
                self._fail,
            )
        )
        session.changed.connect(self._follow)
        self._clear()

    def _clear(self) -> None:
        self._diagnosis = None
        self._use = "", ""
        view = self._session.view
        self.start_over(f"Looking at {view.feature} in {view.layer}…" if view.feature else "")
        self.offer(())
        self.more.setVisible(bool(view.feature))

    def _fail(self, error: BaseException) -> None:
        self.meaning.setText(explained(error))

    def _show(self, diagnosis: Diagnosis) -> None:
        cell = diagnosis.cell
        session = self._session
        place = session.view.layer, session.view.feature
        if (cell.layer, cell.feature) != place or session.study is None:
            return
        self._diagnosis = diagnosis
        metric = session.study.rows.feature(cell.feature).metric
        probes = (
            ("Linear probe", cell.linear, False),
            ("Non-linear", cell.nonlinear, cell.is_hidden),
        )
        self.headline.setText(sentences.headline(cell))
        self.meters.show_scores(
            [
                (
                    name,
                    (score.value - metric.chance) / (1 - metric.chance),
                    f"{metric.name} {score.value:z.2f}",
                    stands_out,
                )
                for name, score, stands_out in probes
                if score
            ]
        )
        self.offer(_next_steps(diagnosis, session.study.description.is_runnable))
        self._show_use(self._use)
        self._follow()

    def _show_use(self, use: tuple[str, str]) -> None:
        self._use = use
        diagnosis = self._diagnosis
        study = self._session.study
        if diagnosis is None or study is None:
            return
        remark = study.rows.token_remark(study.rows.feature(diagnosis.cell.feature).column)
        accuracy = study.accuracies.get(diagnosis.cell.feature)
        performance = (
            "" if accuracy is None else f"The model is right on {accuracy:.1%} of held-out rows."
        )
        in_short, in_full = use
        self.meaning.setText(f"{sentences.plain_meaning(diagnosis.cell)} {in_short} {remark}")
        self.pane.set_sections(
            {
                sentences.headline(diagnosis.cell): sentences.finding(diagnosis),
                "Does the model use it?": [in_full],
                "How well does the model do?": [performance],
            }
        )

    def _follow(self) -> None:
        for name in ("shape", "surface", "loops"):
            self.buttons[name].setChecked(self._is_shown(name))

    def _is_shown(self, name: str) -> bool:
        overlay = self._session.view.overlay
        shape = self._diagnosis.shape if self._diagnosis else None
        outlines_loops = overlay == "shape" and shape is not None and "loops" in shape.figures
        return name == ("loops" if outlines_loops else overlay)

    def _overlay(self, name: str, axes: str) -> None:
        view = self._session.view
        turning_on = not self._is_shown(name)
        camera = view.camera
        if turning_on:
            camera = {"surface": INTO_THE_FOLD, "loops": RAISED}.get(name, camera)
        patch = view.patch
        if patch.kind == POINT or name == "loops":
            patch = replace(patch, kind=None, setting=())
        self._session.update(
            overlay=name if turning_on else None,
            axes=Axes(axes if turning_on else FEATURE),
            arrangement=(1, 2, 3),
            camera=camera,
            patch=patch,
        )
        self._show_view()

    def _select_outliers(self) -> None:
        if self._diagnosis is not None and self._diagnosis.shape is not None:
            self._session.update(
                selection=tuple(self._diagnosis.shape.outliers.tolist()), camera=Camera(zoom=0.25)
            )
            self._show_view()


def _next_steps(diagnosis: Diagnosis, runnable: bool) -> set[str]:
    cell = diagnosis.cell
    shape = diagnosis.shape
    figures = set(shape.figures if shape else ())
    if not runnable:
        figures -= {"surface", "relu"}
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


def _use(study: Study, view: View) -> Iterator[tuple[str, str]]:
    cell = diagnosis_of(study, view).cell
    if study.description.is_runnable and cell.linear and cell.verdict != NOT_FOUND:
        use = use_of(study, view)
        yield sentences.use_in_short(use), sentences.use_sentence(use)
