"""The status bar: what is running, a way to cancel it, and how many rows there are."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QStatusBar

from foldviz.core.palette import shortened
from foldviz.core.progress import Progress
from foldviz.session.session import Session
from foldviz.ui.qt.controls.widgets import button, holding, label, row

_QUIET_MS = 150  # work that ends sooner is not worth a flicker
_NEWS_MS = 8000  # long enough to notice a sentence at the window's edge, and to read it


class Status(QStatusBar):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._progress: Progress | None = None
        self._news = ""  # held back until nothing is running, since progress takes its place
        self.message = label(wrap=False)
        self.bar = QProgressBar(textVisible=False)
        self.rows = label(role="muted", wrap=False)
        self.bar.setFixedSize(140, 10)
        self.cancel = button("Cancel", session.requests.cancel, "Stop everything that is running")
        self.cancel.setFixedSize(72, 22)
        self._busy = holding(row(self.cancel, self.bar, self.message, None, margin=2))
        self.addWidget(self._busy, 1)
        self.addPermanentWidget(self.rows)
        self._busy.hide()
        self.setFixedHeight(30)
        self._soon = QTimer(self, singleShot=True, interval=_QUIET_MS)
        self._soon.timeout.connect(self._show)
        session.requests.progressed.connect(self._note)
        session.opened.connect(self._count)
        session.told.connect(self.tell)

    def tell(self, news: str) -> None:
        self._news = news
        self._soon.start()

    def _note(self, progress: Progress | None) -> None:
        if progress is not self._progress and not self._soon.isActive():
            self._soon.start()
        self._progress = progress

    def _show(self) -> None:
        progress = self._progress
        self._busy.setVisible(progress is not None)
        if progress is not None:
            self.clearMessage()
            self.message.setText(f"{shortened(progress.message, 80)}…")
            self.bar.setVisible(progress.total > 0)
            self.bar.setRange(0, max(1, progress.total))
            self.bar.setValue(progress.done)
        elif self._news:
            self.showMessage(self._news, _NEWS_MS)
            self._news = ""

    def _count(self) -> None:
        self._news = ""
        if (study := self._session.study) is not None:
            self.rows.setText(f"{len(study.rows):,} rows, {len(study.rows.split.test):,} held out")
