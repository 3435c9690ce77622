"""The audit grid, filling in as results arrive."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from PySide6.QtCore import QModelIndex
from PySide6.QtWidgets import (
    QHeaderView,
    QTableView,
    QWidget,
)

from foldviz.app.audit.grid_model import CellPainter, GridModel, row_of
from foldviz.app.audit.thumbnail import Thumbnail, thumbnail
from foldviz.app.controls.widgets import column, label
from foldviz.app.state.session import Session, Watch, explained
from foldviz.audit import sentences
from foldviz.audit.results import Audit, Cell
from foldviz.errors import InputError
from foldviz.manifolds.result import Geometry, most_striking
from foldviz.manifolds.sentences import geometry_headline
from foldviz.questions.cells import layer_cells
from foldviz.questions.geometry import geometry_at, shaped_variables
from foldviz.questions.views import address_of
from foldviz.scene.opening import variable_view
from foldviz.study import Study
from foldviz.view import View

# The variables, how many layers are done, and the latest shapes.
_Shapes = tuple[list[str], int, list[tuple[Geometry, Thumbnail]]]


class GridPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self.model, self.table = session, GridModel(), QTableView(showGrid=False)
        self.summary = label()
        self.table.setModel(self.model)
        self.table.setItemDelegate(CellPainter(self.model, session, self))
        self.table.setProperty("role", "grid")
        self.table.setAccessibleName("Audit grid")
        self.table.setTabKeyNavigation(False)
        self.table.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.table.horizontalHeader().setMinimumSectionSize(36)
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.table.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.table.verticalHeader().setDefaultSectionSize(36)
        self.table.clicked.connect(self._go)
        self.table.activated.connect(self._go)
        key = label(
            "Held-out AUC: linear probe above, non-linear below. Hidden cells are bold and orange. "
            "A picture is a variable's shape.",
            "muted",
        )
        self.setLayout(column(self.summary, (self.table, 1), key, margin=8))
        self._current: object = None
        self._shaped_layers = 0
        self.table.verticalHeader().sectionClicked.connect(self._unfold)
        session.watch(
            Watch(
                "shapes",
                lambda view: view.axes.without,
                _shapes,
                self._fill_shapes,
                session.complain,
            )
        )
        session.opened.connect(self._start_over)
        session.changed.connect(self._follow)
        session.watch(
            Watch(
                "audit",
                _further_search,
                _audit,
                self._fill,
                lambda error: self.summary.setText(explained(error)),
            )
        )

    def _start_over(self) -> None:
        study, model = self._session.study, self.model
        assert study is not None
        model.layers, model.features, model.variables = study.layers, study.features, []
        model.columns = {one.name: one.column for one in study.rows.features}
        model.cells, model.accuracies, model.shapes, model.unfolded = {}, {}, {}, set()
        self._shaped_layers = 0
        self._arrange()
        self.summary.setText("Probing every layer…")

    def _arrange(self) -> None:
        self.model.arrange()
        self._current = None
        self._follow()

    def _fill(self, answer: tuple[tuple[Cell, ...], dict[str, float]]) -> None:
        cells, accuracies = answer
        self.model.cells |= {(cell.layer, cell.feature): cell for cell in cells}
        hiding = {self.model.columns[cell.feature] for cell in cells if cell.is_hidden}
        if accuracies != self.model.accuracies or hiding - self.model.unfolded:
            self.model.accuracies = accuracies
            self.model.unfolded |= hiding
            self._arrange()
        self._sum_up()

    def _fill_shapes(self, answer: _Shapes) -> None:
        variables, self._shaped_layers, shapes = answer
        self.model.shapes |= {(one.layer, one.feature): (one, lines) for one, lines in shapes}
        if variables != self.model.variables:
            self.model.variables = variables
            self._arrange()
        self._sum_up()

    def _sum_up(self) -> None:
        model, session = self.model, self._session
        self.table.viewport().update()
        layers = len(model.layers)
        if len(model.cells) < layers * len(model.features) or self._shaped_layers < layers:
            return
        audit = Audit(tuple(model.cells.values()))
        shape = None if audit.hidden else most_striking([one for one, _ in model.shapes.values()])
        said = [geometry_headline(shape)] if shape else []
        self.summary.setText(
            " ".join(said + [sentences.summary(audit)] * bool(audit.cells or not said))
        )
        if session.untouched and shape:
            session.go(variable_view(shape, session.view))
        elif session.untouched and audit.most_striking:
            session.go_to_cell(audit.most_striking.layer, audit.most_striking.feature)

    def _follow(self) -> None:
        model, (layer, row) = self.model, row_of(self._session.view)
        if (layer, row) == self._current or layer not in model.layers:
            return
        if row in model.rows:
            self._current = (layer, row)
            self.table.setCurrentIndex(
                model.index(model.rows.index(row), model.layers.index(layer))
            )
        elif row[0] in model.columns and not row[1] and not self._session.untouched:
            model.unfolded.add(model.columns[row[0]])
            self._arrange()
        self.table.viewport().update()

    def _unfold(self, at: int) -> None:
        name, is_variable = self.model.rows[at]
        if is_variable:
            self.model.unfolded ^= {name}
            self.model.arrange()

    def _go(self, index: QModelIndex) -> None:
        session = self._session
        if shape := self.model.shape(index):
            view = variable_view(shape[0], session.view)
            session.go(replace(view, axes=replace(view.axes, without=session.view.axes.without)))
        elif (place := self.model.place(index)) and not self.model.is_variable(index):
            session.go_to_cell(*place)


def _shapes(study: Study, view: View) -> Iterator[_Shapes]:
    names = shaped_variables(study)
    yield names, 0 if names else len(study.layers), []
    for done, layer in enumerate(study.layers if names else (), 1):
        found = []
        for name in names:
            with suppress(InputError):  # as when it is itself the nuisance
                found.append(geometry_at(study, layer, name, view.axes.without))
        yield names, done, [(one, thumbnail(one)) for one in found]


def _further_search(view: View) -> object:
    """Such a search can change its cell's verdict, so the grid is then derived again."""
    return (view.layer, view.feature, view.deep, view.output) if view.deep or view.output else True


def _audit(study: Study, view: View) -> Iterator[tuple[tuple[Cell, ...], dict[str, float]]]:
    yield (), study.accuracies
    if view.feature and (view.deep or view.output):
        address_of(study, view)
    for layer in study.layers if study.features else ():
        yield layer_cells(study, layer, study.features), study.accuracies
