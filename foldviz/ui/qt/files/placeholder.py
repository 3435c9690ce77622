"""What the middle of the window shows while a study loads, or when none has opened."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from foldviz.core.palette import shortened
from foldviz.options import Options
from foldviz.session.session import Session
from foldviz.ui.qt.controls.widgets import button, column, holding, label, row
from foldviz.ui.qt.files.file_actions import FileActions

_LONGEST_NAME = 60  # letters, so that the sentence stays on one line


class Placeholder(QWidget):
    def __init__(self, session: Session, files: FileActions) -> None:
        super().__init__()
        self._session = session
        self._loader = files.loader
        self._loading = ""
        self.text = label(role="muted")
        self.text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.again = button("Try again", files.loader.try_again)
        browse = button("Open another…", files.browse)
        bundled = button("Open the bundled fold", lambda: files.open(Options("fold")))
        self._ways_on = holding(row(None, self.again, browse, bundled, None))
        self._ways_on.hide()
        self.setLayout(column(None, self.text, self._ways_on, None, margin=12))
        session.loading.connect(self._follow)

    @property
    def is_needed(self) -> bool:
        has_nothing = self._session.study is None and self._loader.stopped is not None
        return bool(self._loading) or has_nothing

    def _follow(self, loading: str) -> None:
        self._loading = loading
        stopped = self._loader.stopped
        if loading:
            self.text.setText(f"Opening {shortened(loading, _LONGEST_NAME)}…")
        elif stopped is not None:
            self.text.setText(f"{shortened(stopped.name, _LONGEST_NAME)} was not opened.")
        self._ways_on.setVisible(not loading)
