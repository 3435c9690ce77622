"""The guided tour: the open model, then two bundled ones. It needs no network."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from foldviz.audit.results import Audit, Cell
from foldviz.audit.sentences import headline
from foldviz.lab.examples import STEERED_MONTHS
from foldviz.options import Options
from foldviz.scene.opening import best_view
from foldviz.session.session import Session
from foldviz.study import Study
from foldviz.ui.qt.controls.banner import Banner
from foldviz.ui.qt.controls.widgets import button
from foldviz.ui.qt.files.file_actions import FileActions
from foldviz.ui.qt.preferences import preferences
from foldviz.view import PROBES, Axes, Patch, View


@dataclass(frozen=True)
class Step:
    """What the tour says at one stop, and what it shows: either a `view` of the model that it
    started on, as a `chart` if one is named, or a `bundled` model."""

    said: str
    view: View | None = None
    chart: str | None = None
    bundled: str | None = None


def tour_steps(study: Study, cell: Cell) -> list[Step]:
    assert cell.linear is not None and cell.nonlinear is not None
    best = best_view(study, cell)
    name = cell.feature
    blind = (
        "Its direction runs left to right, and the colours do not part along it, so an ordinary "
        "audit would stop here."
    )
    shape = cell.shape.phrase if cell.shape else "a plain direction"
    steps = [
        Step(
            f"A linear probe reads {name} at {cell.layer} with {cell.metric} "
            f"{cell.linear.value:z.2f}. {blind if cell.is_hidden else headline(cell)}",
            View(cell.layer, name, Axes(PROBES, (name,))),
        ),
        Step(
            f"Now follow {name} through the layers. Where the linear probe dips into a V and the "
            "other read-out does not, the feature is hidden.",
            best,
            "layers",
        ),
        Step(
            f"On its own axes it is {shape}, read at {cell.nonlinear.value:z.2f}. Drag to turn "
            "it, and click a point to inspect its row.",
            best,
        ),
    ]
    patching = Step(
        "A picture can mislead, so intervene. Every row now has τ = 0. Drag the τ slider on the "
        "right, and watch the points change their answer.",
        replace(best, patch=Patch(setting=(0.0,))),
    )
    if study.description.is_runnable:
        steps.append(patching)
    return [
        *steps,
        Step(
            "This bundled model hides a feature in two linked loops, which no plane can part.",
            bundled="link",
        ),
        Step(
            "Numbers have shapes too. This model adds by turning circles: turn the dial on the "
            "right to set the value, and watch its answer follow.",
            bundled="adder",
        ),
    ]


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
        self.banner.text.setFixedHeight(3 * self.banner.fontMetrics().lineSpacing())
        session.opened.connect(self._check_model)

    def offer(self) -> None:
        if not preferences().value("toured", False, bool):
            self.back.hide()
            self.next.setText("Take the tour")
            self.banner.say("New here? The tour takes a minute.")

    def start(self) -> None:
        session = self._session
        study = self._session.study
        if study is None:
            return

        def begin(audit: Audit) -> None:
            cell = audit.most_striking
            if cell is None or cell.linear is None:
                self.back.hide()
                self.banner.say("The tour needs a model with labels. Open the bundled fold.")
                return
            self._first = study
            self._steps = tour_steps(study, cell)
            self._go(0)

        self.banner.say("The tour starts when the audit is done…")
        session.requests.ask("tour", study.audit, begin, session.complain)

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
        leaves = not is_last and self._steps[at + 1].bundled and not step.bundled
        self.back.setVisible(at > 0)
        self.next.setText("GPT-2's months" if is_last else "Next model" if leaves else "Next")
        self.next.setToolTip(
            "Opens GPT-2, which downloads 550 MB the first time" if is_last else ""
        )
        download = " GPT-2's months are next; they need a download." if is_last else ""
        self.banner.say(f"{at + 1} of {len(self._steps)}. {step.said}{download}")
        if step.bundled:
            self._files.open(Options(step.bundled))
        elif self._first is not None and step.view is not None:
            if session.study is self._first:
                session.go(step.view)
            else:
                self._files.go_back_to(self._first, step.view)
        self._show(step.chart)
