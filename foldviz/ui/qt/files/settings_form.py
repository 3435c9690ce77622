"""The Open dialog's settings: a few at first, and the rest that apply a click away."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from PySide6.QtWidgets import QGridLayout, QLabel, QWidget

from foldviz.ui.qt.controls.widgets import button, column, holding, label, row, say, tip

_TITLE_WIDTH = 76  # pixels: the longest title, so that the controls line up
_ACROSS = 3  # settings in a row


@dataclass(frozen=True)
class Setting:
    """A check box has no `title`, since it holds its own."""

    title: str
    hint: str


# The settings, under the question that they answer.
_GROUPS = {
    "What does the model read?": {
        "text": Setting("Texts", "The column of texts, or of paths to images"),
        "pooling": Setting("Tokens", "Which tokens stand for a text; “tokens” gives each a row"),
        "table": Setting("Embeddings", "Open the model's own table of embeddings, with no texts"),
        "layout": Setting("Layout", "What each axis of the stored arrays counts"),
        "sample": Setting("Sample", "Run the model on only so many of the table's rows, at random"),
        "chat": Setting("", "Wrap each text in the model's chat template"),
    },
    "What do the columns mean?": {
        "cyclic": Setting("Cyclic", "Columns that come round again, each with its period"),
        "order": Setting("Order", "A column's values, in their order"),
        "pair": Setting("Pair", "Two numeric columns that belong together"),
        "group": Setting("Group", "A column whose rows stay on one side of the split"),
        "split": Setting("Split", "The column that says train, validation or test"),
    },
    "How is the model run?": {
        "layers": Setting("Layers", "Capture only these layers, separated by commas"),
        "parts": Setting("Parts", "Also capture what attention or the MLP adds in each block"),
        "adapter": Setting("Adapter", "A LoRA adapter to apply to the model"),
        "encoder": Setting("Encoder", "The sentence encoder in front of an MLP"),
        "activation": Setting("Activation", "The function between an MLP's layers"),
        "dtype": Setting("Precision", "The type of number that the model computes in"),
        "device": Setting("Device", "Where the model and the probes run"),
        "encoder_layers": Setting("", "Show the encoder's own layers ahead of the MLP"),
        "untrained": Setting("", "Use the model's architecture with random weights"),
    },
}
_SETTINGS = {name: setting for group in _GROUPS.values() for name, setting in group.items()}


class SettingsForm(QWidget):
    def __init__(self, controls: Mapping[str, QWidget]) -> None:
        super().__init__()
        self._controls = controls
        self._applying: Collection[str] = ()
        self._at_first: Collection[str] = ()
        self._cells = {name: _titled(controls[name], _SETTINGS[name]) for name in _SETTINGS}
        self._groups: dict[str, tuple[QLabel, QGridLayout]] = {}
        self._arranged: list[str] | None = None
        self.more = button("More options", self._arrange, "Every setting for this source", True)
        self.more.setAutoDefault(False)
        self.problem = label(role="problem")
        self.problem.hide()
        layout = column()
        for question in _GROUPS:
            heading = label(question, "strong", wrap=False)
            grid = QGridLayout()
            grid.setHorizontalSpacing(14)
            for at in range(_ACROSS):
                grid.setColumnStretch(at, 1)
            layout.addWidget(heading)
            layout.addLayout(grid)
            self._groups[question] = heading, grid
        layout.addWidget(self.problem)
        self.setLayout(layout)
        for cell in self._cells.values():
            cell.setParent(self)

    def offer(self, applying: Collection[str], at_first: Collection[str]) -> None:
        """Of the `applying` settings, only those `at_first` show until more are asked for."""
        self._applying = applying
        self._at_first = at_first
        self._arrange()

    def show_problems(self, problems: Mapping[str, str]) -> None:
        said = (f"{_SETTINGS[name].title}: {problem}" for name, problem in problems.items())
        say(self.problem, "\n".join(said))
        for name, control in self._controls.items():
            role = "problem" if name in problems else None
            if control.property("role") != role:
                control.setProperty("role", role)
                control.style().polish(control)

    def _arrange(self) -> None:
        applying = [name for name in _SETTINGS if name in self._applying]
        has_more = any(name not in self._at_first for name in applying)
        shown = [name for name in applying if self.more.isChecked() or name in self._at_first]
        self.more.setEnabled(has_more or self.more.isChecked())
        if shown == self._arranged:
            return
        self._arranged = shown
        for question, (heading, grid) in self._groups.items():
            own = [name for name in shown if name in _GROUPS[question]]
            heading.setVisible(bool(own))
            for name in _GROUPS[question]:
                grid.removeWidget(self._cells[name])
                self._cells[name].setVisible(name in own)
            for at, name in enumerate(own):
                grid.addWidget(self._cells[name], *divmod(at, _ACROSS))


def _titled(control: QWidget, setting: Setting) -> QWidget:
    control.setToolTip(tip(setting.hint))
    if not setting.title:
        return holding(row(control))
    title = label(setting.title, wrap=False)
    title.setMinimumWidth(_TITLE_WIDTH)
    control.setAccessibleName(setting.title)
    return holding(row(title, (control, 1)))
