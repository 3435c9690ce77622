"""Living with the viewport's own native window, which it has on X11 so that it draws quickly."""

from PySide6.QtCore import QCoreApplication, QEvent, QObject, Qt
from PySide6.QtWidgets import QWidget


def keep_other_widgets_plain() -> None:
    """Call this before the viewport is made. Qt would otherwise give a native window to every
    widget around it too, and those that never paint, such as the docks' handles, show black."""
    QCoreApplication.setAttribute(Qt.ApplicationAttribute.AA_DontCreateNativeWidgetSiblings)


class RepaintWhenUncovered(QObject):
    """When a menu closes, Qt restores nothing of a window that holds a native OpenGL child. Without
    a compositor the menu would stay on screen, so the window is painted again."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        window.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Show and watched is self._window:
            self._window.windowHandle().installEventFilter(self)  # it exists only from now on
        elif event.type() == QEvent.Type.Expose:
            self._window.update()
        return False
