"""A strip above the tabs, for errors and for the tour. It never covers the viewport."""

from PySide6.QtWidgets import QFrame, QPushButton

from foldviz.ui.qt.controls.widgets import label, row


class Banner(QFrame):
    def __init__(self, role: str, *buttons: QPushButton) -> None:
        super().__init__()
        self.setProperty("role", role)
        self.text = label()
        self.setLayout(row((self.text, 1), *buttons, margin=8))
        self.hide()

    def say(self, message: str) -> None:
        self.text.setText(message)
        self.show()
