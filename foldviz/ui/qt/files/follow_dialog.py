"""Choosing the output, or the pair, that diagnosis and patching follow."""

from dataclasses import replace

from PySide6.QtWidgets import QComboBox, QDialog, QDialogButtonBox, QFormLayout, QWidget

from foldviz.core.errors import InputError
from foldviz.models.description import TOKENS
from foldviz.session.session import Session
from foldviz.ui.qt.controls.widgets import column, label
from foldviz.ui.qt.files.file_actions import FileActions


def choose_followed(session: Session, files: FileActions, parent: QWidget) -> None:
    description = files.study().description
    if not description.outputs:
        raise InputError(description.cannot_run or "The model has no outputs.")
    dialog = QDialog(parent)
    form = QFormLayout()
    outputs_are_tokens = description.output_kind == TOKENS
    dialog.setWindowTitle("Follow an output")
    boxes = [QComboBox(editable=outputs_are_tokens) for _ in range(2)]
    for name, box, current in zip(
        ("&Follow", "&minus"), boxes, (*(session.view.output or ()), "", ""), strict=False
    ):
        box.addItems(["", *description.outputs])
        box.setCurrentText(current)
        form.addRow(name, box)
    buttons = QDialogButtonBox(
        QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel
    )
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    hint = "Leave both empty for the feature's own output."
    if outputs_are_tokens:
        hint += " Type any token, with its leading space, to pin it."
    dialog.setLayout(column(label(hint), form, buttons, margin=12))
    if dialog.exec():
        follow_outputs(
            session, files, tuple(box.currentText() for box in boxes if box.currentText())
        )
    dialog.deleteLater()


def follow_outputs(session: Session, files: FileActions, names: tuple[str, ...]) -> None:
    study = files.study()
    view = replace(session.view, output=names or None)
    fresh = tuple(name for name in names if name not in study.description.outputs)
    if not fresh:
        session.go(view)
    elif study.options is None or study.options.source.endswith(".foldviz"):
        raise InputError("New tokens can be pinned only on a model opened from its own source.")
    else:
        files.open(replace(study.options, pin=study.options.pin + fresh), view)
