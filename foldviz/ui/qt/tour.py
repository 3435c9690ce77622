"""The guided tour: the open model, then some bundled ones. It needs no network."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from foldviz.audit.results import Cell
from foldviz.audit.sentences import headline
from foldviz.core.palette import shortened
from foldviz.lab.examples import STEERED_MONTHS
from foldviz.options import Options
from foldviz.questions.introduction import introduction
from foldviz.scene.opening import best_view
from foldviz.session.session import Session
from foldviz.study import Study
from foldviz.ui.qt.controls.banner import Banner
from foldviz.ui.qt.controls.widgets import button
from foldviz.ui.qt.files.file_actions import FileActions
from foldviz.ui.qt.preferences import preferences
from foldviz.view import PROBES, Axes, Patch, View

_WHERE_DOTS_LIE = "Dots lie close together where the layer's activations for them are alike."
_SCALES = {  # by whether the feature is numeric
    False: "A score (AUC) of 1 is perfect, and 0.5 is guessing.",
    True: "A score (R²) of 1 is perfect, and 0 is guessing.",
}
_LINES = 4  # of the banner during the tour: its longest step, so that the picture never jumps


@dataclass(frozen=True)
class Step:
    """What the tour says at one stop, and what it shows: either a `view` of the model that it
    started on, as a `chart` if one is named, or a `bundled` model."""

    said: str
    view: View | None = None
    chart: str | None = None
    bundled: str | None = None


_FOLD = Step(
    "This bundled model hides a feature in a fold: texts that name a country lie along the ridge, "
    "and the others down both slopes, so no straight cut parts them.",
    bundled="fold",
)
_OPENING = "Opening the next model, and looking through its layers…"
_LINK = Step(
    "Features can hide in other shapes. This second model keeps the two answers to one question on "
    "two linked loops, which no flat cut can part.",
    bundled="link",
)
_ADDER = Step(
    "Numbers have shapes too. This model adds on a clock of 59 hours, and keeps the sum on a "
    "circle. Turn the dial on the right to set the sum inside it, and watch its answer follow.",
    bundled="adder",
)


def tour_steps(study: Study, view: View) -> list[Step]:
    """On the study's most striking feature, or if it has none, on the `view` that is shown."""
    opening = f"{introduction(study).beside_a_picture} {_WHERE_DOTS_LIE}"
    cell = study.audit().most_striking
    if cell is None or cell.linear is None:
        return [Step(opening, view), _FOLD, _LINK, _ADDER]
    first = Step(opening, View(cell.layer, cell.feature))
    return [first, *_feature_steps(study, cell), _LINK, _ADDER]


def _feature_steps(study: Study, cell: Cell) -> list[Step]:
    best = best_view(study, cell)
    name = f"“{shortened(cell.feature, 24)}”"
    outcome = "Along it they are mixed, so the probe fails." if cell.is_hidden else headline(cell)
    shape = cell.shape.phrase if cell.shape else "a plain direction"
    steps = [
        Step(
            f"Does layer {cell.layer} hold the label {name}? The colours show that label. The "
            "usual test, a linear probe, seeks one direction that parts the colours, drawn from "
            f"left to right. {outcome}",
            View(cell.layer, cell.feature, Axes(PROBES, (cell.feature,))),
        ),
        Step(
            f"On the axes that foldviz found for it, {name} is {shape}. Drag to turn the picture, "
            "and click a dot to read its row. The grid on the left does this for every label and "
            "layer: purple cells are those that a linear probe misses.",
            best,
        ),
        Step(
            f"This follows {name} through the layers, for a linear probe and for one that can "
            f"bend. {_SCALES[cell.numeric]} Where only the linear probe dips, the label is hidden.",
            best,
            "layers",
        ),
    ]
    patching = Step(
        "Does the model use it? To find out, foldviz moves the dots to one place along the "
        "label's axis, called τ (tau), and runs the rest of the model. Now τ = 0. Drag the τ "
        "slider on the right, and watch the model's answers change.",
        replace(best, patch=Patch(setting=(0.0,))),
    )
    return [*steps, patching] if study.description.is_runnable else steps


class Tour:
    def __init__(
        self, session: Session, files: FileActions, show: Callable[[str | None], None]
    ) -> None:
        self._session = session
        self._files = files
        self._show = show
        self._steps: list[Step] = []
        self._at = -1
        self._first: Study | None = None
        self.back = button("Back", lambda: self._go(self._at - 1))
        self.next = button("Next", self._advance)
        self.banner = Banner("banner", self.back, self.next, button("Close", self.close))
        self._awaited = ""  # the step's words, while its model is being opened
        session.opened.connect(self._check_model)
        session.changed.connect(self._tell_once_shown)

    def offer(self) -> None:
        if not preferences().value("toured", False, bool):
            self.back.hide()
            self.next.setText("Take the tour")
            self.banner.say("New here? The tour explains the picture in a minute.")

    def start(self) -> None:
        session = self._session
        study = self._session.study
        if study is None:
            return

        def begin(steps: list[Step]) -> None:
            self._first = study
            self._steps = steps
            self.banner.text.setMinimumHeight(_LINES * self.banner.fontMetrics().lineSpacing())
            self._go(0)

        self.banner.say("The tour starts when the audit is done…")
        session.requests.ask(
            "tour", partial(tour_steps, study, session.view), begin, session.complain
        )

    def close(self) -> None:
        preferences().setValue("toured", True)
        self._steps = []
        self._at = -1
        self._first = None
        self.banner.hide()

    def _check_model(self) -> None:
        """A model of the user's own choosing ends the tour."""
        study = self._session.study
        if self._steps and study is not None and study is not self._first:
            if study.options != Options(self._steps[self._at].bundled or ""):
                self.close()

    def _tell_once_shown(self) -> None:
        """A step's words would contradict the picture until its model's finding is in view."""
        session = self._session
        if self._awaited and self._steps and session.study and not session.untouched:
            if session.study.options == Options(self._steps[self._at].bundled or ""):
                self.banner.say(self._awaited)
                self._awaited = ""

    def _advance(self) -> None:
        if not self._steps:
            self.start()
        elif self._at + 1 < len(self._steps):
            self._go(self._at + 1)
        else:
            self.close()
            self._files.open_example(STEERED_MONTHS)

    def _go(self, at: int) -> None:
        self._at = at
        step = self._steps[at]
        session = self._session
        is_last = at + 1 == len(self._steps)
        leaves = not is_last and self._steps[at + 1].bundled
        self.back.setVisible(at > 0)
        self.next.setText("GPT-2's months" if is_last else "Next model" if leaves else "Next")
        self.next.setToolTip(
            "Opens GPT-2, which downloads 550 MB the first time" if is_last else ""
        )
        download = " GPT-2's months are next; they need a download." if is_last else ""
        count = f"{at + 1} of {len(self._steps)}."
        self._awaited = f"{count} {step.said}{download}" if step.bundled else ""
        self.banner.say(f"{count} {_OPENING if step.bundled else step.said}")
        if step.bundled:
            self._files.open(Options(step.bundled))
        elif self._first is not None and step.view is not None:
            if session.study is self._first:
                session.go(step.view)
            else:
                self._files.go_back_to(self._first, step.view)
        self._show(step.chart)
