"""What can be done with the selected rows."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QInputDialog, QWidget

from foldviz.core.errors import InputError
from foldviz.numerics.probes.sample import FEWEST_ROWS
from foldviz.scene.opening import at_cell
from foldviz.scene.selecting import filtered_rows
from foldviz.session.runners import Job
from foldviz.session.session import Session
from foldviz.study import Study
from foldviz.ui.qt.controls.widgets import save_path
from foldviz.view import DIFFERENCE, SELECTED, Axes, Filter

_TOO_FEW_TO_PROBE = f"You can colour by so few rows, but a probe needs at least {FEWEST_ROWS}."


class SelectionActions:
    def __init__(
        self, session: Session, window: QWidget, list_selection: Callable[[], None]
    ) -> None:
        self._session = session
        self._window = window
        self._list_selection = list_selection
        self._first_side: tuple[int, ...] = ()
        session.opened.connect(lambda: setattr(self, "_first_side", ()))

    def _chosen(self) -> tuple[Study, tuple[int, ...]]:
        session = self._session
        if session.study is None or not session.view.selection:
            raise InputError("Select some rows first: click a point, or Shift-drag around several.")
        return session.study, session.view.selection

    def select_shown(self) -> None:
        session = self._session
        if session.study is not None:
            rows = partial(filtered_rows, session.study, session.view)
            session.requests.ask(
                "rows",
                lambda: tuple(rows().tolist()),
                lambda shown: session.update(selection=shown),
                session.complain,
            )

    def clear(self) -> None:
        """Clear the selection, or if there is none, the search."""
        view = self._session.view
        search = view.filter.search if view.selection else ""
        self._session.update(selection=(), filter=replace(view.filter, search=search))

    def isolate(self) -> None:
        self._session.update(
            filter=replace(self._session.view.filter, isolated=self._chosen()[1]), selection=()
        )

    def show_all(self) -> None:
        self._session.update(filter=Filter())

    def patch(self) -> None:
        self._chosen()
        self._session.set_patch(scope=SELECTED)

    def neighbours(self) -> None:
        """Select the neighbours of the first selected row, or else of the typed sentence."""
        session = self._session
        view = self._session.view
        anchor: str | int
        if view.text and not view.selection and session.study:
            study = session.study
            anchor = view.text
        else:
            study, selection = self._chosen()
            anchor = selection[0]

        def show(rows: tuple[int, ...]) -> None:
            session.update(selection=rows)
            self._list_selection()

        session.requests.ask(
            "rows",
            lambda: tuple(study.neighbours(view.layer, anchor)[0].tolist()),
            show,
            session.complain,
        )

    def mark_first_side(self) -> None:
        self._first_side = self._chosen()[1]

    def use_difference(self) -> None:
        if not self._first_side:
            raise InputError("First select one set of rows and choose “Mark as A”.")
        self._session.update(
            axes=Axes(DIFFERENCE, sides=(self._first_side, self._chosen()[1])),
            arrangement=(1, 2, 3),
            overlay=None,
        )

    def make_feature(self) -> None:
        _, rows = self._chosen()
        prompt = f"Name the feature that is present on the selected rows ({len(rows):,}):"
        if len(rows) < FEWEST_ROWS:
            prompt = f"{_TOO_FEW_TO_PROBE}\n{prompt}"
        name, accepted = QInputDialog.getText(self._window, "New feature", prompt)
        if accepted:
            self.add_feature(name.strip())

    def add_feature(self, name: str) -> None:
        study, rows = self._chosen()
        session = self._session

        def adopt(extended: Study) -> None:
            session.open(
                extended,
                replace(at_cell(session.view, session.view.layer, name), selection=(), twin=None),
            )
            session.unsaved = True

        session.requests.ask(
            "rows", partial(study.with_feature, name, rows), adopt, session.complain
        )

    def export(self) -> None:
        from foldviz.figures.tables import export_rows

        study, rows = self._chosen()
        path = save_path(
            self._window, "Export rows", "rows.csv", "Tables (*.csv *.jsonl *.parquet)"
        )
        if path:
            self._session.write(Job(export_rows, (rows, path), study), path, lambda: None)
