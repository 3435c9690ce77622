"""The guided tour: the investigation, step by step, on the open model."""

from collections.abc import Callable
from dataclasses import replace

from foldviz.app.controls.banner import Banner
from foldviz.app.controls.widgets import button
from foldviz.app.state.preferences import preferences
from foldviz.app.state.session import Session
from foldviz.audit.results import Audit, Cell
from foldviz.audit.sentences import headline
from foldviz.scene.opening import at_cell
from foldviz.view import PROBES, Axes, View

# What to say, the view to show, and the chart to show instead of the viewport, if any.
Step = tuple[str, View, str | None]


def tour_steps(cell: Cell, view: View, runnable: bool) -> list[Step]:
    assert cell.linear is not None and cell.nonlinear is not None
    own, name = replace(at_cell(view, cell.layer, cell.feature), twin=None), cell.feature
    blind = (
        "Its direction runs left to right, and the colours do not part along it, so an ordinary "
        "audit would stop here."
        if cell.is_hidden
        else headline(cell)
    )
    shape = cell.shape.phrase if cell.shape else "a plain direction"
    steps: list[Step] = [
        (
            (
                f"A linear probe reads {name} at {cell.layer} with {cell.metric} "
                f"{cell.linear.value:.2f}. {blind}"
            ),
            replace(own, axes=Axes(PROBES, (name,))),
            None,
        ),
        (
            (
                f"Now follow {name} through the layers. Where the linear probe dips into a V and "
                "the other read-out does not, the feature is hidden."
            ),
            own,
            "layers",
        ),
        (
            (
                f"These are its own axes, and its shape here is {shape}, read at "
                f"{cell.nonlinear.value:.2f}. Drag to turn it; point at a dot to read its row."
            ),
            own,
            None,
        ),
    ]
    if runnable:
        patched = replace(own, patch=replace(own.patch, setting=(0.0,)))
        steps.append(
            (
                (
                    "A picture can mislead, so intervene. Every row now has τ = 0. Drag the τ "
                    "slider on the right, and watch the model's answer."
                ),
                patched,
                None,
            )
        )
    return [
        *steps,
        (
            (
                "The bundled models hide a feature in stranger ways. Pick one at the top left, "
                "or train your own in the Lab."
            ),
            own,
            "zoo",
        ),
    ]


class Tour:
    def __init__(self, session: Session, show: Callable[[str | None], None]) -> None:
        self._session, self._show = session, show
        self._steps: list[Step] = []
        self._at = -1
        self.back, self.next = (
            button("Back", lambda: self._go(self._at - 1)),
            button("Next", self._advance),
        )
        self.banner = Banner("banner", self.back, self.next, button("Close", self.close))
        session.opened.connect(lambda: self.close() if self._steps else None)

    def offer(self) -> None:
        if not preferences().value("toured", False, bool):
            self.back.hide()
            self.next.setText("Take the tour")
            self.banner.say("New here? The tour takes a minute.")

    def start(self) -> None:
        session, study = self._session, self._session.study
        if study is None:
            return

        def begin(audit: Audit) -> None:
            cell = audit.most_striking
            if cell is None or cell.linear is None:
                self.banner.say("The tour needs a model with labels. Open a bundled one.")
                return
            self._steps = tour_steps(cell, session.view, study.description.is_runnable)
            self._go(0)

        self.banner.say("The tour starts when the audit is done…")
        session.requests.ask("tour", study.audit, begin, session.complain)

    def close(self) -> None:
        preferences().setValue("toured", True)
        self._steps, self._at = [], -1
        self.banner.hide()

    def _advance(self) -> None:
        if not self._steps:
            self.start()
        elif self._at + 1 < len(self._steps):
            self._go(self._at + 1)
        else:
            self.close()

    def _go(self, at: int) -> None:
        self._at, (said, view, chart) = at, self._steps[at]
        self.back.setVisible(at > 0)
        self.next.setText("Next" if at + 1 < len(self._steps) else "Finish")
        self.banner.say(f"{at + 1} of {len(self._steps)}. {said}")
        self._session.go(view)
        self._show(chart)
