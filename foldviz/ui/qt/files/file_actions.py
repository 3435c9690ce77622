"""Opening, saving and exporting. Whatever fails, the open study stays open."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QMainWindow, QMessageBox

from foldviz.core.errors import InputError, reading
from foldviz.lab.examples import FIRST_VIEWS, READY_MADE
from foldviz.options import Options
from foldviz.scene.opening import second_model_picture
from foldviz.session.relocating import open_with_its_model
from foldviz.session.runners import Job
from foldviz.session.session import Session
from foldviz.sources.dropped import needs_nothing_more, paired
from foldviz.storage.saved import SUFFIX, save_as_seen
from foldviz.study import Study
from foldviz.ui.qt.controls.widgets import save_path
from foldviz.ui.qt.files.loader import Load, Loader
from foldviz.ui.qt.files.open_dialog import OpenDialog
from foldviz.ui.qt.preferences import recent_sources
from foldviz.view import View

_Button = QMessageBox.StandardButton


class FileActions:
    def __init__(self, session: Session, window: QMainWindow) -> None:
        self._session = session
        self._window = window
        self.loader = Loader(session, window, self.when_safe)
        self.figure_texts: tuple[dict[str, str], object] = {}, None  # and what they were about

    def study(self) -> Study:
        if self._session.study is None:
            raise InputError("Open a model first.")
        return self._session.study

    def open(self, options: Options, view: View | None = None) -> None:
        self._replace(Load(options, lambda study: self._adopt(study, view)))

    def open_example(self, title: str) -> None:
        view = FIRST_VIEWS.get(title)
        self._replace(Load(READY_MADE[title], lambda study: self._session.open(study, view)))

    def go_back_to(self, study: Study, view: View) -> None:
        """Show a study that was open before. It replaces the open one, and any still loading."""

        def reopen() -> None:
            self.loader.abandon()
            self._session.open(study, view)

        self.when_safe(reopen)

    def browse(self, source: str = "", data: str = "", dropped: bool = False) -> None:
        """With nothing given, the dialog starts from what was last opened, or failed to."""
        last = None
        if not (source or data):
            last = self.loader.refused or next((recent for _, recent in recent_sources()), None)
        if last is not None:
            source = last.source
            data = last.data or ""
        if options := self._asked("Open", source, data, dropped, last):
            self.open(options)

    def browse_second(self) -> None:
        first = self.study().options
        data = first and first.data or ""
        if options := self._asked("Open a second model on the same rows", "", data):
            self.open_second(options)

    def open_second(self, options: Options) -> None:
        self.loader.start(Load(options, self._adopt_second, replaces=False))

    def locate_model(self) -> None:
        """Open the saved study again, with the folder that its model or adapter has moved to."""
        options = self.study().options
        if options is None or not options.source.endswith(SUFFIX):
            raise InputError("Only a saved study can lose its model. This one was not saved.")
        if folder := QFileDialog.getExistingDirectory(self._window, "The model's folder"):
            is_adapter = Path(folder, "adapter_config.json").is_file()
            moved = (
                replace(options, adapter=folder) if is_adapter else replace(options, model=folder)
            )
            view = self._session.view
            self._replace(Load(moved, lambda study: self._adopt(study, view), open_with_its_model))

    def dropped(self, paths: list[Path]) -> None:
        """A model opens at once; one that needs a table, or a table alone, goes to the dialog."""
        try:
            with reading("What was dropped", "files"):
                options = paired(paths)
        except InputError as error:
            self._session.complain(error)
            return
        if needs_nothing_more(options):
            self.open(options)
        else:
            self.browse(options.source, options.data or "", dropped=True)

    def save(self, then: Callable[[], None] = lambda: None) -> None:
        study = self.study()
        if path := save_path(
            self._window, "Save study", study.name + SUFFIX, f"foldviz study (*{SUFFIX})"
        ):
            self.save_to(path, then)

    def save_to(self, path: Path, then: Callable[[], None] = lambda: None) -> None:
        session = self._session
        study = self.study()
        bookmarks = study.bookmarks

        def saved() -> None:
            if session.study is study and study.bookmarks is bookmarks:
                session.unsaved = False
            then()

        job = Job(save_as_seen, (path, session.view, bookmarks), study, may_run_the_model=False)
        self.write(job, path, saved)

    def report(self) -> None:
        from foldviz.figures.report import write_report

        if path := save_path(
            self._window, "Export report", f"{self.study().name}.html", "Web page (*.html)"
        ):
            self.write(Job(write_report, (path,), self.study()), path)

    def write(
        self,
        job: Job,
        path: Path,
        then: Callable[[], None] = lambda: None,
        inputs: Iterable[Path] = (),
    ) -> None:
        def written() -> None:
            self._session.told.emit(f"Saved {path}")
            then()

        self._session.write(job, path, written, inputs)

    def when_safe(self, go_on: Callable[[], None]) -> None:
        """Carry on, once any unsaved bookmarks and features are saved or given up."""
        answer = _Button.Discard
        if self._session.unsaved:
            question = "This study has unsaved bookmarks or features. Save it first?"
            answer = QMessageBox.question(
                self._window,
                "Unsaved work",
                question,
                _Button.Save | _Button.Discard | _Button.Cancel,
                _Button.Save,
            )
        if answer == _Button.Save:
            self.save(go_on)
        elif answer == _Button.Discard:
            go_on()

    def _asked(
        self, title: str, source: str, data: str, dropped: bool = False, last: Options | None = None
    ) -> Options | None:
        dialog = OpenDialog(self._session, self._window, title, source, data, dropped)
        if last is not None:
            dialog.start_from(last)
        options = dialog.options() if dialog.exec() else None
        dialog.deleteLater()
        return options

    def _replace(self, load: Load) -> None:
        self.when_safe(lambda: self.loader.start(load))

    def _adopt(self, study: Study, view: View | None) -> None:
        """With a `view`, it is the open study again: with more pinned tokens, or its model."""
        if view is not None and self._session.study is not None:
            study.bookmarks = self._session.study.bookmarks
        self._session.open(study, view)

    def _adopt_second(self, other: Study) -> None:
        session = self._session
        if other.rows.fingerprint() != self.study().rows.fingerprint():
            session.complain(
                InputError("The second model must be opened on the same rows, labels and split.")
            )
            return
        session.other = other
        session.go(
            replace(
                session.view,
                twin=second_model_picture(session.view.layer, other),
            )
        )
        session.refresh("scene", "chart")
