"""Exporting the view or a chart with a live preview, or copying the command that does.

The dialog keeps the study and the view that it opened on, so the file is always its preview.
"""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QSize, QTimer
from PySide6.QtWidgets import (
    QApplication,
    QCheckBox,
    QDialog,
    QDoubleSpinBox,
    QFormLayout,
    QLineEdit,
    QSpinBox,
    QWidget,
)

from foldviz.core.errors import InputError
from foldviz.core.palette import RED, shortened
from foldviz.core.values import Array
from foldviz.figures.kinds import ANIMATED, CHART_KINDS, PICTURES, check_applies
from foldviz.figures.page import LONGEST_CAPTION, LONGEST_TITLE, PRESETS, STILL_DPI, Page
from foldviz.scene.styling import checked_colours
from foldviz.session.runners import Job
from foldviz.session.session import Session, explained
from foldviz.study import Study
from foldviz.ui.qt.controls.chart_view import ChartView, Rendered, as_image
from foldviz.ui.qt.controls.figure_choice import FigureChoice, Offer, offers
from foldviz.ui.qt.controls.widgets import Choice, button, column, row, save_path, steady_label
from foldviz.ui.qt.files.file_actions import FileActions
from foldviz.ui.qt.preferences import remember, remembered
from foldviz.view import View, restyled_view

_STILL = (("PNG image", ".png"), ("SVG vectors", ".svg"), ("PDF vectors", ".pdf"))
_MOVING = (".gif", ".mp4")
_REMARKS = {
    **dict.fromkeys(_MOVING, "This is the film's first frame."),
    ".html": "The page adds a τ slider, and holds the text of each row that it draws.",
    ".csv": "The file holds the numbers behind this figure.",
}
_PREVIEW = QSize(560, 400)  # pixels: large enough to read, and leaves room for the form beside it
_TYPING_PAUSE_MS = 150  # the preview waits for a pause, so that it is not drawn at every key
_TEXTS = {
    "title": ("&Title", "the figure's own"),
    "caption": ("&Caption", "the figure's own"),
    "axis_names": ("&Axis names", "in order, separated by commas"),
    "colours": ("Co&lours", "for the legend: grey, #d95f02"),
}
_LONGEST = {"title": LONGEST_TITLE, "caption": LONGEST_CAPTION}
_PARTS = {"box": "&Box and axes", "legend": "Le&gend"}  # of a 3-D figure, as fields of its `Look`


class ExportDialog(QDialog):
    def __init__(self, session: Session, files: FileActions, parent: QWidget, kind: str) -> None:
        super().__init__(parent)
        self._session = session
        self._files = files
        self._study = files.study()
        self._view = session.view
        self._other = session.other
        self.setWindowTitle(f"Export a figure of {shortened(self._study.name)}")
        self.kind = FigureChoice("Figure", lambda _: self._adapt_to_kind())
        self.kind.list_figures((kind,), kind)
        self.format = Choice("Format")
        self.preset = Choice("Preset", lambda _: self._resize()).offer(
            (name, name) for name in PRESETS
        )
        self.sides = [QSpinBox(minimum=100, maximum=16_000, suffix=" px") for _ in range(2)]
        self.dpi = QSpinBox(minimum=20, maximum=1200, value=STILL_DPI, suffix=" DPI")
        self.texts = {name: QLineEdit(placeholderText=hint) for name, (_, hint) in _TEXTS.items()}
        self.point_size = QDoubleSpinBox(
            minimum=0.1, maximum=10, singleStep=0.1, decimals=2, suffix=" ×"
        )
        self.point_size.setValue(self._view.look.point_size)
        self.parts = {name: QCheckBox(title) for name, title in _PARTS.items()}
        for name, part in self.parts.items():
            part.setChecked(getattr(self._view.look, name))
        self.switches = {
            name: QCheckBox(name.capitalize()) for name in ("caption", "transparent", "dark")
        }
        self.switches["caption"].setChecked(True)
        self.preview = ChartView(_PREVIEW.height())
        self.status = steady_label(2, "muted")
        self.preview.setMinimumSize(_PREVIEW)
        self.save = button("Export…", self._choose_file)
        self.copy = button(
            "Copy command", self.copy_command, "The command line that makes this again"
        )
        self._form = QFormLayout()
        self._parts_row = row(*self.parts.values(), None)
        self._arrange()
        self._adapt_to_kind()
        self._resize()
        self._recall()
        self.dpi.valueChanged.connect(lambda _: self._resize())
        self._pause = QTimer(self, singleShot=True, interval=_TYPING_PAUSE_MS)
        self._pause.timeout.connect(self._preview)
        for signal in (
            *(choice.currentIndexChanged for choice in (self.kind, self.format, self.preset)),
            *(box.valueChanged for box in (*self.sides, self.dpi)),
            self.point_size.valueChanged,
            *(field.textChanged for field in self.texts.values()),
            *(switch.toggled for switch in (*self.switches.values(), *self.parts.values())),
        ):
            signal.connect(lambda _: self._changed())
        self._changed()
        listing = partial(offers, (*PICTURES, *CHART_KINDS), self._study, self._view, self._other)
        session.requests.ask("figures", listing, self._list, session.complain)

    def _arrange(self) -> None:
        form = self._form
        form.addRow("&Figure", self.kind)
        form.addRow("F&ormat", self.format)
        form.addRow("Preset", row((self.preset, 1), self.dpi))
        form.addRow("Size", row(*self.sides))
        for name, (title, _) in _TEXTS.items():
            form.addRow(title, self.texts[name])
        form.addRow("&Point size", self.point_size)
        form.addRow("Draw", self._parts_row)
        form.addRow("Page", row(*self.switches.values(), None))
        self.save.setDefault(True)
        actions = row(self.copy, None, button("Cancel", self.reject), self.save)
        self.setLayout(row((self.preview, 1), column(form, None, self.status, actions), margin=12))

    def page(self) -> Page:
        size = (self.sides[0].value(), self.sides[1].value())
        usual = Page(self.preset.value, dpi=self.dpi.value())
        is_default = usual.dpi == STILL_DPI and self.format.value not in _MOVING
        return Page(
            usual.preset,
            None if size == usual.pixels else size,
            None if is_default else usual.dpi,
            self.switches["transparent"].isChecked(),
            self.switches["caption"].isChecked() and (self.texts["caption"].text() or True),
            self.texts["title"].text() or None,
            self.switches["dark"].isChecked(),
        )

    def view(self) -> View:
        lists = {
            name: text
            for name in ("axis_names", "colours")
            if (text := self.texts[name].text().strip())
        }
        parts = {name: part.isChecked() for name, part in self.parts.items()}
        return restyled_view(self._view, {**lists, **parts, "point_size": self.point_size.value()})

    def export_to(self, path: Path) -> None:
        from foldviz.figures.export import export_figure

        given = (self.view(), self.kind.value, path, self.page(), self._other)
        self._files.write(Job(export_figure, given, self._study), path, inputs=self._study.inputs)
        self.accept()

    def copy_command(self) -> None:
        from foldviz.figures.export import figure_command

        try:
            given = (self.view(), self.kind.value, Path(self._name()), self.page(), self._other)
            QApplication.clipboard().setText(figure_command(self._study, *given))
            self.status.setText("The command is on the clipboard.")
        except InputError as error:
            self.status.setText(str(error))

    def done(self, result: int) -> None:
        self._pause.stop()
        for channel in ("preview", "figures"):
            self._session.requests.forget(channel)
        numbers = [box.value() for box in (self.dpi, *self.sides)]
        ticked = [name for name, switch in self.switches.items() if switch.isChecked()]
        remember("export", [self.format.value, self.preset.value, numbers, ticked])
        self._files.figure_texts = (
            {name: field.text() for name, field in self.texts.items()},
            self._subject(),
        )
        super().done(result)

    def _subject(self) -> object:
        view = self._view
        return self._study.key, self.kind.value, view.layer, view.feature, view.axes, view.colour

    def _recall(self) -> None:
        """Restore the last export's settings. Its title and other texts come back only for the
        same figure, since they would mislead on another."""
        texts, subject = self._files.figure_texts
        if subject == self._subject():
            for name, text in texts.items():
                self.texts[name].setText(text)
        with suppress(TypeError, ValueError):
            suffix, preset, numbers, ticked = remembered("export")
            for choice, value in ((self.format, suffix), (self.preset, preset)):
                choice.select(value)
                choice.setCurrentIndex(max(0, choice.currentIndex()))
            for box, number in zip((self.dpi, *self.sides), numbers, strict=True):
                box.setValue(number)
            for name, switch in self.switches.items():
                switch.setChecked(name in ticked)

    def _list(self, offer: Offer) -> None:
        self.kind.list_figures((*offer.applying, self.kind.value), self.kind.value)

    def _changed(self) -> None:
        """A field that is wrong says so at once, and the last preview stays until it is mended."""
        self._pause.stop()
        self._session.requests.forget("preview")
        problems = {name: _problem(name, field.text()) for name, field in self.texts.items()}
        for name, field in self.texts.items():
            field.setStyleSheet(f"border-color: {RED}" if problems[name] else "")
        problem = next(filter(None, problems.values()), "")
        self.status.setText(problem)
        self._allow_export(not problem)
        if not problem:
            self._pause.start()

    def _allow_export(self, is_allowed: bool) -> None:
        self.save.setEnabled(is_allowed)
        self.copy.setEnabled(is_allowed)

    def _preview(self) -> None:
        session = self._session
        ratio = self.devicePixelRatioF()
        given = (self._study, self.view(), self.kind.value, self.page(), self._other)
        room = np.array(self.preview.size().toTuple()) * ratio
        draw = partial(_previewed, *given, self.format.value in _MOVING, room, ratio)
        self.preview.theme = replace(session.theme, background=session.theme.rule)
        self.status.setText("Drawing the preview…")
        session.requests.ask("preview", draw, self._show_preview, self._no_preview, "paint")

    def _show_preview(self, rendered: Rendered) -> None:
        self.preview.show_chart(rendered)
        self.status.setText(_REMARKS.get(self.format.value, ""))

    def _no_preview(self, error: BaseException) -> None:
        self.preview.show_chart(None, explained(error))
        self.status.clear()
        self._allow_export(False)

    def _name(self) -> str:
        return f"{self.kind.value}{self.format.value}"

    def _adapt_to_kind(self) -> None:
        is_3d = self.kind.value in PICTURES
        self._form.setRowVisible(self.point_size, is_3d)
        self._form.setRowVisible(self._parts_row, is_3d)
        motion = ANIMATED.get(self.kind.value)
        before = self.format.value
        films = [(f"{suffix[1:].upper()} of {motion}", suffix) for suffix in _MOVING if motion]
        web = [("Web page that turns", ".html")] if self.kind.value in PICTURES else []
        self.format.offer([*_STILL, *films, *web, ("The numbers, as CSV", ".csv")]).select(before)
        self.format.setCurrentIndex(max(0, self.format.currentIndex()))

    def _resize(self) -> None:
        for box, inches in zip(self.sides, PRESETS[self.preset.value], strict=False):
            box.setValue(round(inches * self.dpi.value()))

    def _choose_file(self) -> None:
        kinds = f"{self.format.currentText()} (*{self.format.value})"
        if path := save_path(self, "Export figure", self._name(), kinds):
            self.export_to(path)


def _problem(field: str, text: str) -> str:
    """What is wrong with one of the texts, or nothing."""
    longest = _LONGEST.get(field)
    if longest is not None and len(text) > longest:
        return f"A {field} has at most {longest} letters, and this has {len(text)}."
    if field == "colours" and text.strip():
        try:
            checked_colours([colour.strip() for colour in text.split(",")])
        except InputError as error:
            return str(error)
    return ""


def _previewed(
    study: Study,
    view: View,
    kind: str,
    page: Page,
    other: Study | None,
    is_film: bool,
    room: Array,
    ratio: float,
) -> Rendered:
    """The figure itself, with fewer pixels."""
    from foldviz.figures.animation import animation_frames
    from foldviz.figures.export import captioned_chart, chart_pixels
    from foldviz.figures.restyling import with_look

    check_applies(study, view, kind, other)
    scale = float((room / page.pixels).min())
    width, height = (max(100, int(scale * side)) for side in page.pixels)
    small = replace(page, size=(width, height), dpi=max(20, round(scale * page.resolution)))
    if is_film:
        chart = with_look(animation_frames(study, view, kind, other)[0](), view.look)
    else:
        chart = captioned_chart(study, view, kind, other)
    return Rendered(as_image(chart_pixels(chart, small)[0], ratio), np.eye(3))
