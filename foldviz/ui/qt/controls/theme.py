"""Light and dark looks for the window."""

from string import Template

from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication, QWidget

from foldviz.core.locations import RESOURCES
from foldviz.core.palette import RED, TEAL, Theme

_SHEETS = ("window.qss", "forms.qss")


def apply_theme(window: QWidget, theme: Theme) -> None:
    role = QPalette.ColorRole
    palette = QPalette(QColor(theme.panel), QColor(theme.panel))
    inks = (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)
    colours = {
        **dict.fromkeys(inks, theme.ink),
        **dict.fromkeys((role.Base, role.ToolTipBase), theme.background),
        **dict.fromkeys((role.Highlight, role.Accent), TEAL),
        role.AlternateBase: theme.panel,
        role.PlaceholderText: theme.muted,
        role.HighlightedText: "#ffffff",
    }
    for part, colour in colours.items():
        palette.setColor(part, QColor(colour))
    for part in inks:
        palette.setColor(QPalette.ColorGroup.Disabled, part, QColor("#8a9098"))
    QApplication.setPalette(palette)
    sheet = "".join((RESOURCES / "styles" / name).read_text(encoding="utf-8") for name in _SHEETS)
    window.setStyleSheet(
        Template(sheet).safe_substitute(
            vars(theme), accent=TEAL, error=RED, icons=(RESOURCES / "icons").as_posix()
        )
    )
