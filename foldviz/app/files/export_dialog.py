"""Exporting the view or a chart, or copying the command that does."""

from pathlib import Path

from PySide6.QtWidgets import (
    QApplication,
    QCheckBox,
    QDialog,
    QFormLayout,
    QSpinBox,
    QWidget,
)

from foldviz.app.controls.widgets import Choice, button, column, label, row, save_path
from foldviz.app.files.file_actions import FileActions
from foldviz.app.state.session import Session
from foldviz.errors import InputError
from foldviz.figures.kinds import ANIMATED, CHART_KINDS, FIGURES, PICTURES
from foldviz.figures.page import PRESETS, Page
from foldviz.jobs.runners import Job

_STILL = (
    ("PNG image", ".png"),
    ("SVG vectors", ".svg"),
    ("PDF vectors", ".pdf"),
    ("The numbers, as CSV", ".csv"),
)


class ExportDialog(QDialog):
    def __init__(self, session: Session, files: FileActions, parent: QWidget, kind: str) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export figure")
        self._session, self._files = session, files
        self.kind = Choice("Figure", lambda _: self._offer_formats(), 28).offer(
            (FIGURES[name].title, name) for name in (*PICTURES, *CHART_KINDS)
        )
        self.kind.select(kind)
        self.format = Choice("Format")
        self.preset = Choice("Preset", lambda _: self._resize()).offer(
            (name, name) for name in PRESETS
        )
        self.sides = [QSpinBox(minimum=100, maximum=16_000, suffix=" px") for _ in range(2)]
        self.dpi = QSpinBox(minimum=20, maximum=1200, value=Page.dpi)
        self.dpi.valueChanged.connect(lambda _: self._resize())
        self.transparent, self.caption = QCheckBox("Transparent background"), QCheckBox("Caption")
        self.caption.setChecked(True)
        self.status = label(role="muted")
        form = QFormLayout()
        for name, widget in (
            ("&Figure", self.kind),
            ("F&ormat", self.format),
            ("&Preset", self.preset),
            ("&DPI", self.dpi),
        ):
            form.addRow(name, widget)
        form.addRow("Size", row(*self.sides))
        form.addRow("", row(self.transparent, self.caption))
        save = button("Export…", self._choose_file)
        save.setDefault(True)
        actions = row(
            button(
                "Copy command", self.copy_command, "The command line that makes this figure again"
            ),
            None,
            button("Cancel", self.reject),
            save,
        )
        self.setLayout(column(form, self.status, actions, margin=12))
        self._offer_formats()
        self._resize()

    def page(self) -> Page:
        size, usual = (
            (self.sides[0].value(), self.sides[1].value()),
            Page(self.preset.value, dpi=self.dpi.value()),
        )
        return Page(
            usual.preset,
            None if size == usual.pixels else size,
            usual.dpi,
            self.transparent.isChecked(),
            self.caption.isChecked(),
        )

    def export_to(self, path: Path) -> None:
        from foldviz.figures.export import export_figure

        session = self._session
        self._files.write(
            Job(
                export_figure,
                (session.view, self.kind.value, path, self.page(), session.other),
                session.study,
            ),
            path,
        )
        self.accept()

    def copy_command(self) -> None:
        from foldviz.figures.export import figure_command

        try:
            session = self._session
            QApplication.clipboard().setText(
                figure_command(
                    self._files.study(),
                    session.view,
                    self.kind.value,
                    Path(self._name()),
                    self.page(),
                    session.other,
                )
            )
            self.status.setText("The command is on the clipboard.")
        except InputError as error:
            self.status.setText(str(error))

    def _name(self) -> str:
        return f"{self.kind.value}{self.format.value}"

    def _offer_formats(self) -> None:
        motion = ANIMATED.get(self.kind.value)
        self.format.offer(
            [
                *_STILL,
                *((f"{name} of {motion}", f".{name.lower()}") for name in ("GIF", "MP4") if motion),
            ]
        )

    def _resize(self) -> None:
        for box, inches in zip(self.sides, PRESETS[self.preset.value], strict=False):
            box.setValue(round(inches * self.dpi.value()))

    def _choose_file(self) -> None:
        path = save_path(
            self,
            "Export figure",
            self._name(),
            f"{self.format.currentText()} (*{self.format.value})",
        )
        if path:
            self.export_to(path)
