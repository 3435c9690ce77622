"""Small widgets, made so that users' text always stays text."""

import base64
import html
import io
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from PySide6.QtCore import QEvent, QSignalBlocker, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFileDialog,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QMenu,
    QPushButton,
    QScrollArea,
    QSlider,
    QStyle,
    QVBoxLayout,
    QWidget,
    QWidgetAction,
)

_HANDLE = 16  # pixels, as in the style sheet
_MENU_KEYS = (Qt.Key.Key_B, Qt.Key.Key_D, Qt.Key.Key_E, Qt.Key.Key_F)


def label(text: str = "", role: str = "", wrap: bool = True) -> QLabel:
    """`role` picks a look from the style sheet."""
    made = QLabel(text)
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setWordWrap(wrap)
    made.setProperty("role", role)
    if wrap:
        made.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        made.setMinimumWidth(40)
    return made


def say(shown_in: QLabel, text: str) -> None:
    """Set a label's text, and hide the label while it is empty so that it takes no room."""
    shown_in.setText(text)
    if shown_in.isHidden() == bool(text):
        shown_in.setVisible(bool(text))


def tip(text: str, picture: Any = None) -> str:
    """A tooltip that shows `text` as it is, though Qt reads tooltips as rich text. A `picture` is
    (height, width, 3) bytes."""
    image = ""
    if picture is not None:
        from PIL import Image

        file = io.BytesIO()
        Image.fromarray(picture).resize((96, 96), Image.Resampling.BICUBIC).save(file, "png")
        encoded = base64.b64encode(file.getvalue()).decode()
        image = f'<img src="data:image/png;base64,{encoded}"><br>'
    return "<qt>" + image + html.escape(text).replace("\n", "<br>") + "</qt>"


def literal(text: str) -> str:
    """Escape text for a button or a menu, where & would mark a shortcut."""
    return text.replace("&", "&&")


def button(
    text: str, action: Callable[[], object], hint: str = "", checkable: bool = False
) -> QPushButton:
    made = QPushButton(literal(text))
    made.setCheckable(checkable)
    made.setToolTip(hint and tip(hint))
    made.clicked.connect(lambda: action())
    return made


class TextBox(QLineEdit):
    """Leaves Ctrl+B, D, E and F to the menus; on X11 a line edit takes them as cursor keys.
    Esc leaves the box."""

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride:
            control = event.modifiers() & Qt.KeyboardModifier.ControlModifier
            if control and event.key() in _MENU_KEYS:
                return False
            if event.key() == Qt.Key.Key_Escape:
                event.accept()
                return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.clearFocus()
        else:
            super().keyPressEvent(event)


class Slider(QSlider):
    """A press anywhere on it takes the handle there."""

    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Horizontal)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        place = int(event.position().x()) - _HANDLE // 2
        span = self.width() - _HANDLE
        self.setValue(QStyle.sliderValueFromPosition(self.minimum(), self.maximum(), place, span))
        super().mousePressEvent(event)


def save_path(parent: QWidget, title: str, name: str, kinds: str) -> Path | None:
    """Ask where to save; a name typed with no ending gets that of `name`."""
    dialog = QFileDialog(parent, title, name, kinds)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(Path(name).suffix[1:])
    chosen = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.deleteLater()
    return chosen


class Choice(QComboBox):
    """A drop-down of Python values that reports only the user's own choices."""

    def __init__(
        self, name: str, chosen: Callable[[Any], object] = lambda _: None, letters: int = 8
    ) -> None:
        super().__init__()
        self._options: list[tuple[str, Any]] = []
        self.setAccessibleName(name)
        self.setToolTip(name)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(letters)
        self.setMaxVisibleItems(26)
        self.activated.connect(lambda _: chosen(self.value))

    @property
    def value(self) -> Any:
        return self._options[self.currentIndex()][1] if self.currentIndex() >= 0 else None

    def offer(self, options: Iterable[tuple[str, Any]]) -> Choice:
        options = list(options)
        if options != self._options:
            self._options = options
            with QSignalBlocker(self):
                self.clear()
                self.addItems([text for text, _ in options])
        return self

    def select(self, value: Any) -> None:
        values = [option for _, option in self._options]
        self.setCurrentIndex(values.index(value) if value in values else -1)

    def showPopup(self) -> None:
        self.view().setMinimumWidth(min(480, self.view().sizeHintForColumn(0) + 40))
        super().showPopup()


type Part = QWidget | QLayout | tuple[QWidget | QLayout, int] | None


def _filled(layout: QBoxLayout, parts: tuple[Part, ...], margin: int) -> QBoxLayout:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(6)
    for part in parts:
        item, stretch = part if isinstance(part, tuple) else (part, 0)
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item, stretch)
        else:
            layout.addWidget(item, stretch)
    return layout


def row(*parts: Part, margin: int = 0) -> QBoxLayout:
    """None is a stretch, and a pair gives its part a share of the spare room."""
    return _filled(QHBoxLayout(), parts, margin)


def column(*parts: Part, margin: int = 0) -> QBoxLayout:
    return _filled(QVBoxLayout(), parts, margin)


def popup(text: str, content: QLayout, hint: str) -> QPushButton:
    """A button that drops a small panel down."""
    menu = QMenu()
    action = QWidgetAction(menu)
    action.setDefaultWidget(holding(content))
    menu.addAction(action)
    made = menu_button(text, menu, hint)
    menu.setParent(made, menu.windowFlags())
    return made


def menu_button(text: str, menu: QMenu, hint: str = "") -> QPushButton:
    made = QPushButton(text)
    made.setToolTip(hint and tip(hint))
    made.setProperty("role", "menu")
    made.setMenu(menu)
    return made


def steady_label(lines: int, role: str = "", may_grow: bool = False) -> QLabel:
    """Its height never changes, so what is below it stays under the pointer; unless it `may_grow`
    for a text that would otherwise be cut off."""
    made = label(role=role)
    set_height = made.setMinimumHeight if may_grow else made.setFixedHeight
    set_height(lines * made.fontMetrics().lineSpacing() + 2)
    made.setAlignment(Qt.AlignmentFlag.AlignTop)
    return made


def holding(layout: QLayout) -> QWidget:
    made = QWidget()
    made.setLayout(layout)
    return made


def scrolling(content: QWidget) -> QScrollArea:
    area = QScrollArea()
    area.setWidgetResizable(True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(content)
    return area
