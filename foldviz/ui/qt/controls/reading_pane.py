"""A small window for text that a side panel has no room to set out."""

import html
from collections.abc import Mapping, Sequence

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QDialog, QWidget

from foldviz.ui.qt.controls.widgets import button, column, holding, label, row, scrolling

type Sections = Mapping[str, Sequence[str]]  # paragraphs, under their headings

_WIDTH = 520  # pixels: about 75 letters a line, which is easy to read
_MARGIN = 14  # pixels
_FRAME_HEIGHT = 76  # pixels beside the text: the margins and the Close button
_MOST_OF_THE_WINDOW = 0.85  # of its height; only a longer text scrolls
_BELOW_THE_CONTROLS = 90  # pixels from the top of the window, so that a layer can still be chosen


class ReadingPane(QDialog):
    """It opens beside its `panel`, and leaves the main window usable."""

    def __init__(self, panel: QWidget, title: str) -> None:
        super().__init__(panel, Qt.WindowType.Tool)
        self.setWindowTitle(title)
        self._panel = panel
        self.text = label()
        self.text.setTextFormat(Qt.TextFormat.RichText)
        page = scrolling(holding(column(self.text, None)))
        self.setLayout(column((page, 1), row(None, button("Close", self.reject)), margin=_MARGIN))

    def set_sections(self, sections: Sections) -> None:
        """A section with no paragraphs is left out. Every text is shown as it is."""
        parts = []
        for heading, paragraphs in sections.items():
            written = [f"<p>{_escaped(paragraph)}</p>" for paragraph in paragraphs if paragraph]
            if written:
                parts += [f"<h4>{_escaped(heading)}</h4>", *written]
        self.text.setText("".join(parts))
        if self.isVisible() and self._wanted_height() > self.height():
            self.resize(self.width(), self._wanted_height())

    def show_beside_panel(self) -> None:
        window = self._panel.window()
        left = self._panel.mapTo(window, QPoint()).x()
        has_room_on_the_left = left > _WIDTH + _MARGIN
        x = (
            left - _WIDTH - _MARGIN
            if has_room_on_the_left
            else left + self._panel.width() + _MARGIN
        )
        self.resize(_WIDTH, self._wanted_height())
        self.move(window.mapToGlobal(QPoint(x, _BELOW_THE_CONTROLS)))
        self.show()

    def _wanted_height(self) -> int:
        whole = self.text.heightForWidth(_WIDTH - 2 * _MARGIN) + _FRAME_HEIGHT
        return min(whole, int(_MOST_OF_THE_WINDOW * self._panel.window().height()))


def _escaped(text: str) -> str:
    return html.escape(text, quote=False).replace("\n", "<br>")
