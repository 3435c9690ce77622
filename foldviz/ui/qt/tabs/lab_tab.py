"""The Lab: train a head or run a sweep, watch it, and open what it made."""

from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from platformdirs import user_documents_path
from PySide6.QtWidgets import QDoubleSpinBox, QFormLayout, QLineEdit, QListWidget, QSpinBox, QWidget

from foldviz.core.errors import Cancelled, InputError, reading
from foldviz.core.inputs import input_files
from foldviz.figures.page import Page
from foldviz.lab.recipes import HIDDEN_LAYERS, RECIPES, TURNING_RECIPES, Recipe, find_recipe
from foldviz.options import Options
from foldviz.session.runners import Job
from foldviz.session.session import Session, explained
from foldviz.ui.qt.controls.chart_view import ChartView
from foldviz.ui.qt.controls.widgets import Choice, button, column, label, row, save_path
from foldviz.ui.qt.files.file_actions import FileActions
from foldviz.ui.qt.files.open_dialog import path_row

if TYPE_CHECKING:
    from foldviz.figures.canvas import Chart

_SWEEPS = {
    "emergence": "Sweep: does a stranger code emerge?",
    "evasion": "Sweep: can training evade a probe?",
}


class LabTab(QWidget):
    def __init__(self, session: Session, files: FileActions) -> None:
        super().__init__()
        self._session = session
        self._files = files
        self._make_chart: Callable[[], Chart] | None = None
        self._folders: list[str] = []
        self._sweeping = False
        self._data: str | None = None  # what the chart's run was given
        self.task = Choice("What to run", lambda _: self._adapt())
        self.task.offer(
            [
                *((f"Train: {name}", name) for name in RECIPES),
                *((text, name) for name, text in _SWEEPS.items()),
            ]
        )
        self.data = QLineEdit(placeholderText="the bundled corpus")
        self.feature = QLineEdit(placeholderText="country, or the first label")
        self.layer = Choice("The layer to shape").offer((name, name) for name in HIDDEN_LAYERS)
        self.layer.select("hidden2")
        self.turns = QSpinBox(maximum=12, prefix="turns ")
        self.turns.setSpecialValueText("default turns")
        self.turns.setToolTip("A ring's harmonic, or a link's winding number")
        self.seed = QSpinBox(maximum=10**6, prefix="seed ")
        self.steps = QSpinBox(maximum=10**6, singleStep=500, suffix=" steps")
        self.steps.setSpecialValueText("default steps")
        self.units = QSpinBox(minimum=8, maximum=4096, value=Recipe.width, prefix="width ")
        self.decay = QDoubleSpinBox(
            singleStep=0.1, value=Recipe.weight_decay, prefix="weight decay "
        )
        self.strengths = QLineEdit(placeholderText="default strengths")
        self.strengths.setToolTip("A sweep's strengths, separated by commas")
        self.folder = QLineEdit(str(user_documents_path() / "foldviz"))
        self.start = button("Start", self.run)
        self.stop = button("Cancel", lambda: session.requests.cancel("lab"))
        self.sentence = label()
        self.chart = ChartView(80)
        self.runs = QListWidget()
        self.runs.setMaximumHeight(84)
        self.runs.setAccessibleName("Finished models")
        self.runs.itemActivated.connect(lambda _: self.open_run())
        self.open = button("Open model", self.open_run, "Open the chosen run like any model")
        self.export = button("Export…", self._export, "Save this chart, or its numbers")
        form = QFormLayout()
        form.addRow("Run", row((self.task, 1), self.start, self.stop))
        form.addRow("Data", path_row(self.data, self))
        form.addRow("Feature", row((self.feature, 1), self.layer))
        form.addRow("Options", row(self.seed, self.steps, self.turns))
        form.addRow("", row(self.units, self.decay, self.strengths))
        form.addRow("Save in", path_row(self.folder, self, files=False))
        self.setLayout(
            column(
                form,
                self.sentence,
                (self.chart, 1),
                row((self.runs, 1), column(self.open, self.export, None)),
                margin=8,
            )
        )
        self.chart.show_chart(None, "Start a run to watch the cloud take its shape.")
        self.chart.resized.connect(self._redraw)
        session.themed.connect(self._redraw)
        self._set_running(False)

    def run(self) -> None:
        from foldviz.lab.sweeps import SweepPlan, run_sweep
        from foldviz.lab.training import train_model

        name = self.task.value
        feature = self.feature.text().strip() or None
        options = Options("", self.data.text().strip() or None)
        base = Path(self.folder.text()).expanduser()
        seed = self.seed.value()
        try:
            if name in _SWEEPS:
                with reading("The list of strengths", "numbers"):
                    strengths = tuple(map(float, self.strengths.text().replace(",", " ").split()))
                plan = SweepPlan(
                    name,
                    strengths,
                    widths=(self.units.value(),),
                    weight_decays=(self.decay.value(),),
                    seeds=(seed, seed + 1),
                    steps=(self.steps.value() or SweepPlan.steps[0],),
                    feature=feature,
                    layer=self.layer.value,
                )
                job = Job(run_sweep, (plan, options, base / name))
                done = self._watch
            else:
                turns = (self.turns.value() or None) if name in TURNING_RECIPES else None
                recipe = find_recipe(
                    name,
                    turns,
                    feature,
                    layer=self.layer.value,
                    steps=self.steps.value() or None,
                    width=self.units.value(),
                    weight_decay=self.decay.value(),
                )
                numbered = (base / f"{name}-{number}" for number in count(1))
                out = next(path for path in numbered if not path.exists())
                job = Job(train_model, (recipe, options, seed, out))
                done = partial(self._trained, out)
        except InputError as error:
            self.sentence.setText(str(error))
            return
        self._make_chart = None
        self._sweeping = False
        self._data = options.data
        self.chart.show_chart(None, "Starting…")
        self.sentence.clear()
        self._set_running(True)
        self._session.requests.start(
            "lab", job, partial(self._finished, done), self._stopped, self._watch
        )

    def _finished(self, done: Callable[[Any], None], result: Any) -> None:
        done(result)
        self._set_running(False)

    def open_run(self) -> None:
        if self.runs.currentRow() >= 0:
            self._files.open(Options(self._folders[self.runs.currentRow()]))

    def _adapt(self) -> None:
        self.task.setToolTip(
            RECIPES[self.task.value].pressure if self.task.value in RECIPES else ""
        )
        self.strengths.setEnabled(self.task.value in _SWEEPS)
        self.turns.setEnabled(self.task.value in TURNING_RECIPES)

    def _set_running(self, running: bool) -> None:
        self.start.setEnabled(not running)
        self.stop.setEnabled(running)
        self.open.setEnabled(bool(self._folders))
        self.export.setEnabled(self._make_chart is not None)
        self._adapt()

    def _stopped(self, error: BaseException) -> None:
        self._set_running(False)
        self._session.requests.forget("lab")
        self.sentence.setText(
            "Cancelled. A sweep keeps its finished runs, and resumes from them."
            if isinstance(error, Cancelled)
            else explained(error)
        )
        if self._make_chart is None:
            self.chart.show_chart(None)

    def _watch(self, partial_result: Any) -> None:
        from foldviz.figures.lab_charts import sweep_chart, training_chart

        if isinstance(partial_result, tuple):
            if self._sweeping:  # the sweep's own curves stay up between its runs
                return
            self._make_chart = partial(training_chart, partial_result)
        else:
            self._sweeping = True
            self._make_chart = partial(sweep_chart, partial_result)
            for run in partial_result.runs:
                if run.scores is not None:
                    self._list(
                        run.folder,
                        f"{run.series}, strength {run.strength:g}, seed {run.seed}: {run.outcome}",
                    )
        self._redraw()

    def _trained(self, folder: Path, card: dict[str, Any]) -> None:
        scores = next(iter(card["scores"].values()))
        self._list(
            str(folder),
            (
                f"{folder.name}: accuracy {scores['accuracy']:z.2f}, linear "
                f"{scores['linear']:z.2f}, verdict “{scores['verdict']}”"
            ),
        )

    def _list(self, folder: str, text: str) -> None:
        if folder not in self._folders:
            self._folders.append(folder)
            self.runs.addItem(text)
            self.runs.setCurrentRow(len(self._folders) - 1)
            self.open.setEnabled(True)

    def _redraw(self) -> None:
        make = self._make_chart
        renderer = self.chart.renderer(self._session.theme)

        def draw() -> tuple[str, Any]:
            assert make is not None
            chart = make()
            return chart.sentence, renderer.render(chart.draw, font_size=8)

        def show(answer: tuple[str, Any]) -> None:
            sentence, rendered = answer
            self.sentence.setText(sentence)
            self.chart.show_chart(rendered)

        if make is not None:
            self._session.requests.ask("lab", draw, show, self._session.complain, "paint")

    def _export(self) -> None:
        from foldviz.figures.export import export_made

        path = save_path(self, "Export chart", "lab.png", "Figures (*.png *.svg *.pdf *.csv)")
        if path:
            job = Job(export_made, (self._make_chart, path, Page()))
            inputs = input_files(Path(self._data), depth=2) if self._data else ()
            self._files.write(job, path, inputs=inputs)
