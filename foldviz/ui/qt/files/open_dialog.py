"""Choosing a source and its table, with a preview of what each column was taken for."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QFormLayout,
    QLayout,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QSpinBox,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from foldviz.core.devices import DEVICES, DTYPES
from foldviz.io.limits import MAX_ROWS
from foldviz.io.rows.roles import NONE
from foldviz.models.mlp import ACTIVATIONS
from foldviz.models.pretrained.observation import TABLES
from foldviz.models.pretrained.poolings import POOLINGS
from foldviz.options import Options
from foldviz.session.runners import Job
from foldviz.session.session import Session, explained
from foldviz.sources import model_options
from foldviz.sources.field_checks import COLUMN_FIELDS, column_problems, spelling_problems
from foldviz.sources.preview import Preview, preview_table
from foldviz.storage.saved import SUFFIX
from foldviz.ui.qt.controls.widgets import Choice, button, column, holding, label, row
from foldviz.ui.qt.files.settings_form import SettingsForm

_PROMPT = "Choose a model, and a table of texts and labels to run it on. File ▸ Examples has some."
_TYPING_PAUSE_MS = 250  # a path is read once typing pauses, not at every key
_TABLE_STRETCH = 100  # the table takes all the spare height, while there is one
_FOR_EMBEDDINGS = ("table", "adapter", "untrained", "dtype")  # the rest concern running on texts


def path_row(field: QLineEdit, parent: QWidget, files: bool = True) -> QLayout:
    def pick(chosen: str) -> None:
        field.setText(chosen or field.text())

    buttons = (
        [button("File…", lambda: pick(QFileDialog.getOpenFileName(parent)[0]))] if files else []
    )
    buttons.append(button("Folder…", lambda: pick(QFileDialog.getExistingDirectory(parent))))
    for chooser in buttons:
        chooser.setAutoDefault(False)
    return row((field, 1), *buttons)


class OpenDialog(QDialog):
    def __init__(
        self,
        session: Session,
        parent: QWidget,
        title: str,
        source: str = "",
        data: str = "",
        dropped: bool = False,
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self._session = session
        self.preview: Preview | None = None
        self._asked: Options | None = None
        self._checked: Options | None = None
        self._last: Options | None = None
        self._may_be_the_source = dropped and not source
        self.source = QLineEdit(
            source, placeholderText="A folder, weights, activations, a .foldviz file, or hf:NAME"
        )
        self.data = QLineEdit(
            data,
            placeholderText="A table or dataset folder, if the source has no rows of its own",
        )
        self.roles = {role: Choice(f"The {role} column") for role in ("text", "group", "split")}
        self.features = QListWidget()
        self.table = QTableWidget()
        self.status = label(role="muted")
        self.features.setAccessibleName("Label columns")
        self.features.setFixedWidth(170)
        self.table.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.table.setTabKeyNavigation(False)
        self.table.setWordWrap(False)
        self.texts = {
            name: QLineEdit(placeholderText=hint)
            for name, hint in (
                ("encoder", "default"),
                ("adapter", "none"),
                ("layout", "such as rows,layers,units"),
                ("parts", "attention,mlp"),
                ("layers", "all"),
            )
        }
        self.kinds = {
            name: QLineEdit(placeholderText=hint)
            for name, hint in (
                ("cyclic", "such as hour=24; angle"),
                ("order", "such as size=S,M,L"),
                ("pair", "such as lat,lon"),
            )
        }
        self.choices = {
            name: Choice(name.capitalize()).offer(
                (option or ("none" if name == "table" else "default"), option) for option in options
            )
            for name, options in (
                ("pooling", (None, *POOLINGS)),
                ("activation", (None, *ACTIVATIONS)),
                ("table", (None, *TABLES)),
                ("dtype", DTYPES),
                ("device", DEVICES),
            )
        }
        self.switches = {
            "encoder_layers": QCheckBox("Encoder's layers too"),
            "chat": QCheckBox("Chat template"),
            "untrained": QCheckBox("Random weights"),
        }
        self.sample = QSpinBox(maximum=MAX_ROWS, singleStep=500, suffix=" rows")
        self.sample.setSpecialValueText("all rows")
        self._settings: dict[str, QWidget] = {**self.texts, **self.choices, **self.switches}
        self._settings["sample"] = self.sample
        self.buttons = QDialogButtonBox(
            QDialogButtonBox.StandardButton.Open | QDialogButtonBox.StandardButton.Cancel
        )
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        form = QFormLayout()
        form.addRow("Model", path_row(self.source, self))
        form.addRow("Data", path_row(self.data, self))

        self._controls = {**self._settings, **self.roles, **self.kinds}
        self.form = SettingsForm(self._controls)
        self._labels = holding(column(label("Labels to probe", wrap=False), self.features))
        self._rows = holding(row((self.table, 1), self._labels))
        self.setLayout(
            column(
                form,
                self.status,
                (self._rows, _TABLE_STRETCH),
                self.form,
                None,
                row(self.form.more, None, self.buttons),
                margin=12,
            )
        )
        self.resize(820, 560)
        self._checking = QTimer(self, singleShot=True, interval=_TYPING_PAUSE_MS)
        self._checking.timeout.connect(self._check_columns)
        self._pause = QTimer(self, singleShot=True, interval=_TYPING_PAUSE_MS)
        self._pause.timeout.connect(self._read)
        for field in (self.source, self.data):
            field.textChanged.connect(self._changed)
        self.texts["layout"].textChanged.connect(self._changed)
        self.choices["pooling"].currentIndexChanged.connect(self._pooling_changed)
        self.switches["encoder_layers"].toggled.connect(self._enable)
        self.choices["table"].currentIndexChanged.connect(self._enable)
        for field in (*self.texts.values(), *self.kinds.values()):
            field.textChanged.connect(self._check)
        self._rows.hide()
        self._changed()

    def start_from(self, last: Options) -> None:
        """Fill in the `last` source's settings. Choosing another model or table clears them."""
        self._last = last
        self._set(last)
        self._enable()

    def _set(self, options: Options) -> None:
        for name, choice in self.choices.items():
            choice.select(getattr(options, name))
        for name, field in self.texts.items():
            given = getattr(options, name) or ""
            field.setText(given if isinstance(given, str) else ",".join(given))
        for name, field in self.kinds.items():
            field.setText("; ".join(getattr(options, name)))
        for name, box in self.switches.items():
            box.setChecked(getattr(options, name))
        self.sample.setValue(options.sample or 0)

    def options(self) -> Options:
        chosen = {name: choice.value for name, choice in self.choices.items()}
        chosen |= {name: field.text().strip() or None for name, field in self.texts.items()}
        chosen |= {name: box.isChecked() for name, box in self.switches.items()}
        chosen["sample"] = self.sample.value() or None
        chosen = {name: value for name, value in chosen.items() if self._settings[name].isEnabled()}
        for name in set(chosen) & {"parts", "layers"}:
            chosen[name] = tuple(filter(None, map(str.strip, (chosen[name] or "").split(","))))
        for name, field in self.kinds.items():
            if field.isEnabled():
                chosen[name] = tuple(filter(None, map(str.strip, field.text().split(";"))))
        if self.preview is not None:  # only what the user changed is pinned down
            chosen |= {
                role: choice.value or NONE
                for role, choice in self.roles.items()
                if choice.value != getattr(self.preview.roles, role)
            }
            items = [self.features.item(at) for at in range(self.features.count())]
            ticked = tuple(
                item.text() for item in items if item.checkState() == Qt.CheckState.Checked
            )
            if ticked == self.preview.labels:
                chosen["features"] = None
            else:
                with_a_role = [choice.value for choice in self.roles.values()]
                chosen["features"] = tuple(name for name in ticked if name not in with_a_role)
        return replace(self._paths(), **chosen, **self._unshown())

    def _unshown(self) -> dict[str, Any]:
        """The last source's settings that the dialog cannot show: those with no control, and
        those whose controls stay empty until the table has been read."""
        names = ["numeric", "seed", "pin"]
        if self.preview is None:
            names += [*self.roles, "features"]
        return {name: getattr(self._last, name) for name in names} if self._last else {}

    def _paths(self) -> Options:
        return Options(self.source.text().strip(), self.data.text().strip() or None)

    def _changed(self) -> None:
        last = self._last
        if last is not None and Options(last.source, last.data) != self._paths():
            self._last = None
            self._set(Options("", device=last.device))
        self._enable()
        self._pause.start()

    def _pooling_changed(self) -> None:
        if self._layout() or self.data.text():  # only then does the preview depend on it
            self._pause.start()

    def _layout(self) -> str | None:
        field = self.texts["layout"]
        return field.text().strip() or None if field.isEnabled() else None

    def _enable(self) -> None:
        applying = self._applying()
        for name, control in self._controls.items():
            control.setEnabled(name in applying)
        self.form.offer(applying, self._shown_at_first())
        self._check()

    def _applying(self) -> list[str]:
        source = self._paths().source
        for_model: list[str] = []
        if source:
            with suppress(OSError, RuntimeError):  # half-typed, it may be no possible path
                for_model += model_options(
                    source, self.switches["encoder_layers"].isChecked(), self.texts["layout"].text()
                )
        if "table" in for_model and self.choices["table"].value:
            for_model = list(_FOR_EMBEDDINGS)
        for_columns = [] if source.endswith(SUFFIX) else list(self.kinds)
        return ["device", *for_model, *for_columns, *(self.roles if self.preview else ())]

    def _shown_at_first(self) -> set[str]:
        """The few that most sources of this kind need, and any that is in use."""
        options = self.options()
        defaults = Options("")
        shown = {
            name
            for name, control in self._controls.items()
            if control.hasFocus() or getattr(options, name) != getattr(defaults, name)
        }
        if self.preview is None:  # stored arrays cannot be read until their axes are named
            shown.add("layout")
        if self.preview is None and not options.data:
            return shown | {"table"}
        if self.preview is None or not self.preview.layers:
            shown |= {"text", "pooling"}
        return shown | {"cyclic", "group"}

    def _check(self) -> None:
        """The spelling is checked at every key, and the table's columns once typing pauses."""
        options = self.options()
        problems = spelling_problems(options)
        self._checked = None
        self._show_problems(problems)
        if not problems and any(getattr(options, name) for name in COLUMN_FIELDS):
            self._checking.start()
        else:
            self._checking.stop()

    def _check_columns(self) -> None:
        options = self._checked = self.options()

        def answer(problems: dict[str, str]) -> None:
            if self._checked is options:
                self._show_problems(problems)

        def fail(error: BaseException) -> None:
            if self._checked is options:
                self.status.setText(explained(error))

        self._session.requests.start("files", Job(column_problems, (options,)), answer, fail)

    def _show_problems(self, problems: dict[str, str]) -> None:
        self.form.show_problems(problems)
        can_open = bool(self._paths().source) and not problems
        self.buttons.button(QDialogButtonBox.StandardButton.Open).setEnabled(can_open)

    def done(self, result: int) -> None:
        self._pause.stop()
        self._checking.stop()
        self._asked = None
        self._checked = None
        super().done(result)

    def _read(self) -> None:
        layout = self._layout()
        pooling_matters = (layout or self.data.text()) and self.choices["pooling"].isEnabled()
        pooling = self.choices["pooling"].value if pooling_matters else None
        paths = self._asked = replace(self._paths(), layout=layout, pooling=pooling)
        self._show(None, "Reading…" if paths.source or paths.data else _PROMPT)

        def answer(preview: Preview | None, status: str = "") -> None:
            if self._asked is not paths:
                return
            if preview and preview.layers and not paths.source and self._may_be_the_source:
                self._may_be_the_source = False  # a dropped table of vectors needs no model
                self.source.setText(paths.data)
                self.data.clear()
            self._show(preview, status)

        if paths.source or paths.data:
            self._session.requests.start(
                "files",
                Job(preview_table, (paths,)),
                answer,
                lambda error: answer(None, explained(error)),
            )

    def _show(self, preview: Preview | None, status: str) -> None:
        self.preview = preview
        names = list(preview.cells) if preview else []
        self.status.setText(
            " ".join([f"{preview.count:,} rows.", *preview.notes[:4]]) if preview else status
        )
        self.features.clear()
        self.table.setColumnCount(len(names))
        self.table.setHorizontalHeaderLabels(names)
        self.table.setRowCount(len(preview.cells[names[0]]) if preview and names else 0)
        for role, choice in self.roles.items():
            choice.offer([("none", None), *((name, name) for name in names)]).select(
                _role(self._last, role, preview and getattr(preview.roles, role))
            )
        for at, name in enumerate(names):
            assert preview is not None
            item = QListWidgetItem(name, self.features)
            is_label = name in (self._last and self._last.features or preview.labels)
            item.setCheckState(Qt.CheckState.Checked if is_label else Qt.CheckState.Unchecked)
            for line, cell in enumerate(preview.cells[name]):
                self.table.setItem(line, at, QTableWidgetItem(cell))
            self.table.setColumnWidth(at, 280 if name == preview.roles.text else 84)
        self._rows.setVisible(preview is not None or bool(self.data.text()))
        self._enable()


def _role(last: Options | None, role: str, guessed: Any) -> Any:
    given = last and getattr(last, role)
    return None if given == NONE else given or guessed
