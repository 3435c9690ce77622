"""Loading a study in a worker. It replaces the open one only once it has opened, and never while a
dialog is asking something about the open one."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QWidget

from foldviz.core.errors import InputError
from foldviz.options import Options
from foldviz.session.requests import ANALYSIS
from foldviz.session.runners import Job
from foldviz.session.session import Session
from foldviz.sources import open_prepared
from foldviz.storage.saved import SUFFIX
from foldviz.study import Study
from foldviz.ui.qt.preferences import remember_source
from foldviz.view import Bookmark

_DIALOG_CHECK_MS = 100  # between looks at whether a dialog has closed; too short to notice


@dataclass(frozen=True)
class Load:
    """A worker runs `opener`, and the window gives its study to `adopt`. Unless it `replaces` the
    open study, it stands beside it."""

    options: Options
    adopt: Callable[[Study], None]
    opener: Callable[[Options], Study] = open_prepared
    replaces: bool = True

    @property
    def name(self) -> str:
        return Path(self.options.source).name


class Loader:
    def __init__(
        self, session: Session, window: QWidget, when_safe: Callable[[Callable[[], None]], None]
    ) -> None:
        self._session = session
        self._window = window
        self._when_safe = when_safe
        self._bookmarks: tuple[Bookmark, ...] = ()  # the open study's, when the load began
        self.running: Load | None = None  # only the latest; any earlier one's answer is dropped
        self.stopped: Load | None = None  # the latest, if it was cancelled or failed
        self.refused: Options | None = None  # the latest, if its options need mending
        session.resumed_empty.connect(self.try_again)

    def start(self, load: Load) -> None:
        session = self._session
        self.running = load
        self.stopped = None
        self._bookmarks = session.study.bookmarks if session.study else ()
        session.loading.emit(load.name if load.replaces else "")
        session.requests.cancel_started(ANALYSIS)
        job = Job(load.opener, (load.options,))
        arrived, failed = partial(self._arrived, load), partial(self._failed, load)
        session.requests.start(ANALYSIS, job, arrived, failed)

    def try_again(self) -> None:
        if self.stopped is not None:
            self.start(replace(self.stopped))  # a copy, since loads are told apart by identity

    def abandon(self) -> None:
        self.running = None
        self._session.loading.emit("")

    def _arrived(self, load: Load, study: Study) -> None:
        session = self._session
        if load is not self.running:
            return
        if session.study is not None and QApplication.activeModalWidget() is not None:
            QTimer.singleShot(_DIALOG_CHECK_MS, self._window, partial(self._arrived, load, study))
            return
        is_saved = load.options.source.endswith(SUFFIX)
        remember_source(load.name if is_saved else study.name, load.options)
        self.refused = None
        has_new_bookmarks = session.study and session.study.bookmarks != self._bookmarks
        if load.replaces and has_new_bookmarks:
            self._when_safe(partial(load.adopt, study))
        else:
            load.adopt(study)
        if load is self.running:
            self.abandon()

    def _failed(self, load: Load, error: BaseException) -> None:
        if load is self.running:
            self.stopped = load
            self.refused = load.options if isinstance(error, InputError) else None
            self._session.complain(error)
            self.abandon()
