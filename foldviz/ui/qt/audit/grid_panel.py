"""The audit grid, filling in as results arrive."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QModelIndex
from PySide6.QtWidgets import (
    QWidget,
)

from foldviz.audit import sentences
from foldviz.audit.results import Audit, Cell
from foldviz.audit.verdicts import TOO_FEW_ROWS
from foldviz.core.errors import InputError
from foldviz.core.palette import shortened
from foldviz.find.manifolds.result import Geometry, most_striking
from foldviz.find.manifolds.sentences import geometry_headline
from foldviz.questions.cells import layer_cells
from foldviz.questions.geometry import geometry_at, shaped_variables
from foldviz.questions.views import address_of
from foldviz.scene.opening import best_view, variable_view
from foldviz.session.lane import Handler
from foldviz.session.session import Session, Watch, explained
from foldviz.study import Study
from foldviz.ui.qt.audit.grid_model import GridModel, row_of
from foldviz.ui.qt.audit.grid_view import GridKey, GridView
from foldviz.ui.qt.audit.thumbnail import Thumbnail, thumbnail
from foldviz.ui.qt.controls.widgets import column, label, row, steady_label
from foldviz.view import GEOMETRY, View

# The variables, how many layers are done, and the latest shapes.
_Shapes = tuple[list[str], int, list[tuple[Geometry, Thumbnail]]]
_LOOKING = "Looking through every layer…"
_OPENING = "opening"  # the gesture of each view that the grid picks, so that one Undo spans them


class GridPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.model = GridModel()
        self.table = GridView(self.model, session)
        self._key = GridKey(self.model, session)
        self.summary = steady_label(4, may_grow=True)
        self._ends = [label("", "muted", False) for _ in range(2)]
        self.table.clicked.connect(self._go)
        self.table.activated.connect(self._go)
        ruler = row(self._ends[0], None, self._ends[1])
        self.setLayout(column(self.summary, ruler, (self.table, 1), self._key, margin=8))
        self._current: object = None
        self._shaped_layers = 0
        self._problems: dict[str, str] = {}  # why a channel stopped short of the last layer
        self._stand_in: View | None = None  # the view that is shown until the grid is whole
        self.table.name_clicked.connect(self._choose_row)
        session.opened.connect(self._start_over)
        session.changed.connect(self._follow)
        self._watch_layers("shapes", _nuisances, _shapes, self._fill_shapes)
        self._watch_layers("audit", _further_search, _audit, self._fill)

    def _watch_layers(
        self,
        channel: str,
        key: Callable[[View], Any],
        compute: Callable[..., Any],
        show: Handler,
    ) -> None:
        def start_afresh() -> None:
            watch.compute = partial(compute, set())
            self._problems.pop(channel, None)

        def fail(error: BaseException) -> None:
            self._problems[channel] = explained(error)
            self.summary.setText(self._problems[channel])

        watch = Watch(channel, key, compute, show, fail, waiting=start_afresh)
        self._session.watch(watch)

    def _start_over(self) -> None:
        study = self._session.study
        model = self.model
        assert study is not None
        model.layers = study.layers
        model.features = study.features
        model.variables = []
        model.columns = {feature.name: feature.column for feature in study.rows.features}
        model.cells = {}
        model.shapes = {}
        model.unfolded = set()
        first, last = (shortened(layer, 12) for layer in (study.layers[0], study.layers[-1]))
        self._ends[0].setText(f"{first} →" if len(study.layers) > 1 else first)
        self._ends[1].setText(last if len(study.layers) > 1 else "")
        self._shaped_layers = 0
        self._stand_in = None
        self._arrange()
        self.summary.setText(_LOOKING)

    def _arrange(self) -> None:
        self.model.arrange()
        self._key.update()
        self._current = None
        self._follow()

    def _fill(self, cells: tuple[Cell, ...]) -> None:
        self.model.cells |= {(cell.layer, cell.feature): cell for cell in cells}
        hiding = {self.model.columns[cell.feature] for cell in cells if cell.is_hidden}
        if hiding - self.model.unfolded:
            self.model.unfolded |= hiding
            self._arrange()
        self._key.update()
        self._sum_up()

    def _fill_shapes(self, answer: _Shapes) -> None:
        variables, self._shaped_layers, shapes = answer
        self.model.shapes |= {
            (shape.layer, shape.feature): (shape, lines) for shape, lines in shapes
        }
        if variables != self.model.variables:
            self.model.variables = variables
            self._arrange()
        self._sum_up()

    def _sum_up(self) -> None:
        model = self.model
        session = self._session
        self.table.viewport().update()
        layers = len(model.layers)
        best_shape = most_striking([geometry for geometry, _ in model.shapes.values()])
        if len(model.cells) < layers * len(model.features) or self._shaped_layers < layers:
            self.summary.setText(next(iter(self._problems.values()), _LOOKING))
            self._show_meanwhile(best_shape)
            return
        audit = Audit(tuple(model.cells.values()))
        shape = None if audit.hidden else best_shape
        self.summary.setText(_summary(audit, shape, bool(model.variables)))
        may_choose = session.untouched or session.view == self._stand_in
        self._stand_in = None
        if may_choose and shape:
            session.suggest(variable_view(shape, session.view), _OPENING)
        elif may_choose and audit.most_striking and session.study is not None:
            session.suggest(best_view(session.study, audit.most_striking, session.view), _OPENING)

    def _show_meanwhile(self, shape: Geometry | None) -> None:
        """A study starts on its first feature. If that is only a piece of a variable, such as the
        cosine of an angle, the variable's shape tells more while the other layers are awaited."""
        session = self._session
        is_piece = self.model.columns.get(session.view.feature or "") in self.model.variables
        if session.untouched and is_piece and shape and not shape.is_faint:
            session.suggest(variable_view(shape, session.view), _OPENING)
            self._stand_in = session.view

    def _follow(self) -> None:
        model = self.model
        layer, row = row_of(self._session.view)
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

    def _choose_row(self, at: int) -> None:
        """A variable unfolds into its features; any other row goes to its most striking cell."""
        model = self.model
        name, is_variable = self.model.rows[at]
        if is_variable and name in model.columns.values():
            model.unfolded ^= {name}
            model.arrange()
            self._key.update()
            return
        best: Geometry | Cell | None
        if is_variable:
            shapes = [shape for (_, owner), (shape, _) in model.shapes.items() if owner == name]
            best = most_striking(shapes)
        else:
            cells = tuple(cell for cell in model.cells.values() if cell.feature == name)
            best = Audit(cells).most_striking
        if best:
            self._go(model.index(at, model.layers.index(best.layer)))

    def _go(self, index: QModelIndex) -> None:
        session = self._session
        self._stand_in = None
        if shape := self.model.shape(index):
            view = variable_view(shape[0], session.view)
            session.choose(replace(view, axes=replace(view.axes, without=_nuisances(session.view))))
        elif (cell := self.model.cell(index)) and session.study is not None:
            session.choose(best_view(session.study, cell, session.view))
        elif (place := self.model.place(index)) and not self.model.is_variable(index):
            session.go_to_cell(*place)


def _summary(audit: Audit, shape: Geometry | None, has_variables: bool) -> str:
    if not audit.cells and not shape:
        if has_variables:
            return "No layer shows any variable in order."
        return "Once the rows have labels, this lists what each layer holds of them."
    said = [f"The clearest shape: a{geometry_headline(shape).removeprefix('A')}"] if shape else []
    has_verdicts = any(cell.verdict != TOO_FEW_ROWS for cell in audit.cells)
    if has_verdicts or not said:
        said.append(sentences.summary(audit))
    return " ".join(said)


def _nuisances(view: View) -> tuple[str, ...]:
    return view.axes.without if view.axes.kind == GEOMETRY else ()


def _shapes(done: set[str], study: Study, view: View) -> Iterator[_Shapes]:
    """Yield the shapes layer by layer. The session restarts this after each measurement that it
    had to wait for, so `done` records the layers to skip."""
    names = shaped_variables(study)
    yield names, len(done) if names else len(study.layers), []
    for layer in (layer for layer in study.layers if names and layer not in done):
        shapes = []
        for name in names:
            with suppress(InputError):  # as when it is itself the nuisance
                shapes.append(geometry_at(study, layer, name, _nuisances(view)))
        done.add(layer)
        yield names, len(done), [(shape, thumbnail(shape)) for shape in shapes]


def _further_search(view: View) -> object:
    """The grid's key. A deeper search, or one that follows another output, can change its cell's
    verdict, so either makes the grid be derived again."""
    return (view.layer, view.feature, view.deep, view.output) if view.deep or view.output else True


def _audit(done: set[str], study: Study, view: View) -> Iterator[tuple[Cell, ...]]:
    yield ()
    if view.feature and (view.deep or view.output):
        address_of(study, view)
    for layer in (layer for layer in study.layers if study.features and layer not in done):
        yield layer_cells(study, layer, study.features)
        done.add(layer)
