"""The main window: its parts with their menus, what is dropped on it, and closing it."""

from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent

from foldviz.io.tables.images import is_image
from foldviz.session.runners import ProcessRunner
from foldviz.ui.qt.layout import MainWindowParts
from foldviz.ui.qt.menus import Menus
from foldviz.ui.qt.native_windows import RepaintWhenUncovered, keep_other_widgets_plain
from foldviz.ui.qt.preferences import remember, remembered


class Window(MainWindowParts):
    def __init__(self, first_worker: ProcessRunner | None = None) -> None:
        keep_other_widgets_plain()
        super().__init__(first_worker)
        RepaintWhenUncovered(self)
        self.menus = Menus(self)
        self._closing = False
        self.setAcceptDrops(True)
        with suppress(TypeError, ValueError):
            geometry, state = remembered("window")
            # In the other order, a maximised window keeps the docks' handles of its former size.
            self.restoreState(bytes.fromhex(state))
            self.restoreGeometry(bytes.fromhex(geometry))

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        study = self.session.study
        if study and study.description.takes_images and len(paths) == 1 and is_image(paths[0]):
            self.show_chart(None)
            self.views.live_text.box.setText(str(paths[0]))
            return
        QTimer.singleShot(0, self, lambda: self.files.dropped(paths))  # let the drag end first

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.session.unsaved and not self._closing:
            event.ignore()
            self.files.when_safe(self._close_now)
            return
        self.show_picture_only(False)
        self.show_chart(None)  # so that no panel is remembered as hidden
        layout = (self.saveGeometry(), self.saveState())
        remember("window", [bytes(part.data()).hex() for part in layout])
        self.session.requests.close()
        for port in self.views.viewports:
            port.shut_down()
        super().closeEvent(event)

    def _close_now(self) -> None:
        self._closing = True
        QTimer.singleShot(0, self, self.close)
