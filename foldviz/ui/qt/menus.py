"""The menus and their shortcuts."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QInputDialog, QMenu, QMessageBox

from foldviz.core.errors import InputError
from foldviz.core.palette import DARK, LIGHT
from foldviz.figures.kinds import FIGURES
from foldviz.io.cache.space import trim_cache
from foldviz.lab.examples import READY_MADE
from foldviz.scene.opening import second_model_picture
from foldviz.session.runners import Job
from foldviz.ui.qt.controls.widgets import literal
from foldviz.ui.qt.files.follow_dialog import choose_followed
from foldviz.ui.qt.layout import MainWindowParts
from foldviz.ui.qt.menu_rules import follow_rules, hide_empty_sections
from foldviz.ui.qt.rows.selection_actions import SelectionActions
from foldviz.version import __version__
from foldviz.view import Bookmark, Camera, SecondPicture

_CONTROLS = """Turn: drag, or the arrow keys
Zoom: wheel, or + and −
Pan: right or middle drag
Select: click; Shift-drag for a lasso; Ctrl adds
Hide a class: click it in the legend
Layers: [ and ]
Every other shortcut stands beside its menu item."""


class Menus:
    def __init__(self, window: MainWindowParts) -> None:
        self._window = window
        self._session = window.session
        self.actions: dict[str, QAction] = {}
        self.selection = SelectionActions(window.session, window, window.list_selection)
        bar = window.menuBar()
        self.file = bar.addMenu("&File")
        self.view = bar.addMenu("&View")
        self.selected = window.selection_menu
        bar.addMenu(self.selected)
        titles = ("&Bookmarks", "&Analyse", "&Lab", "&Help")
        self.bookmarks, self.analyse, self.lab, self.help = map(bar.addMenu, titles)
        self._fill_file()
        self._fill_view()
        self._fill_selection()
        self._fill_bookmarks()
        self._fill_analyse_and_lab()
        self._fill_help()
        for signal in (window.session.opened, window.session.changed):
            signal.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        follow_rules(self.actions, self._session.study, self._session.view)
        for menu in (self.view, self.selected, self.analyse):
            hide_empty_sections(menu)

    def _fill_file(self) -> None:
        window = self._window
        session = self._session
        files = window.files
        add = self._add
        add(self.file, "&Open…", files.browse, "Ctrl+O")
        self.examples = self.file.addMenu("E&xamples")
        for title in READY_MADE:
            add(self.examples, title, partial(files.open_example, title))
        add(self.file, "Open a se&cond model…", files.browse_second)
        add(self.file, "&Locate the model…", files.locate_model)
        add(self.file, "&Save study…", files.save, "Ctrl+S")
        self.file.addSeparator()
        add(self.file, "&Export figure…", window.export, "Ctrl+E")
        add(self.file, "Export &report…", files.report)
        self.file.addSeparator()
        add(
            self.file,
            "Clear the cache",
            lambda: session.requests.start(
                "files", Job(trim_cache, (0,)), lambda _: None, session.complain
            ),
        )
        add(self.file, "&Quit", window.close, "Ctrl+Q")

    def _fill_view(self) -> None:
        window = self._window
        session = self._session
        add = self._add
        add(self.view, "&Undo", session.undo, "Ctrl+Z")
        add(self.view, "&Redo", session.redo, "Ctrl+Shift+Z")
        self.view.addSection("What is shown?")
        add(self.view, "&Previous layer", partial(window.views.controls.step_layer, -1), "[")
        add(self.view, "&Next layer", partial(window.views.controls.step_layer, 1), "]")
        add(self.view, "&Type a sentence", window.focus_text, "Ctrl+T")
        twin = add(
            self.view,
            "&Side by side",
            lambda: session.update(twin=None if session.view.twin else self._twin()),
            "Ctrl+D",
            True,
        )
        rows = window.docks["Rows"]
        listing = add(
            self.view, "Table of ro&ws", lambda: rows.setVisible(rows.isHidden()), "", True
        )
        rows.visibilityChanged.connect(listing.setChecked)
        self.view.addSection("How does it look?")
        add(self.view, "Reset the &camera", lambda: session.update(camera=Camera()), "Ctrl+0")
        add(self.view, "&Flat picture", window.views.controls.looks.flat.click, "Ctrl+2")
        dark = add(
            self.view,
            "&Dark theme",
            lambda: window.choose_theme(LIGHT if session.theme is DARK else DARK),
            "Ctrl+Shift+D",
            True,
        )
        session.changed.connect(lambda: twin.setChecked(session.view.twin is not None))
        session.themed.connect(lambda: dark.setChecked(session.theme is DARK))
        add(
            self.view,
            "&Hide the side panels",
            lambda: window.show_picture_only(not window.is_picture_only),
            "F11",
            True,
        )

    def _fill_selection(self) -> None:
        window = self._window
        chosen = self.selection
        add = self._add
        self.selected.addSection("Which rows?")
        add(self.selected, "&Find rows", window.find_rows, "Ctrl+F")
        add(self.selected, "&Lasso", self._toggle_lasso, "Ctrl+L", True)
        add(self.selected, "Select &all shown", chosen.select_shown, "Ctrl+Shift+A")
        add(self.selected, "&Clear", chosen.clear, "Esc")
        add(self.selected, "&Isolate", chosen.isolate, "Ctrl+I")
        add(self.selected, "&Show all rows", chosen.show_all, "Ctrl+Shift+I")
        self.selected.addSection("What sets them apart?")
        add(self.selected, "&Nearest neighbours", chosen.neighbours, "Ctrl+N")
        add(self.selected, "&Make a feature…", chosen.make_feature)
        add(self.selected, "Mark as A", chosen.mark_first_side)
        add(self.selected, "Axis from A to this selection", chosen.use_difference)
        self.selected.addSection("What can be done with them?")
        add(self.selected, "&Patch only these", chosen.patch)
        add(self.selected, "&Export rows…", chosen.export)

    def _fill_bookmarks(self) -> None:
        session = self._session
        add = self._add
        add(self.bookmarks, "&Add bookmark…", self._add_bookmark, "Ctrl+B")
        self._removable = self.bookmarks.addMenu("&Remove")
        self.bookmarks.addSeparator()
        session.bookmarked.connect(self._list_bookmarks)

    def _fill_analyse_and_lab(self) -> None:
        window = self._window
        session = self._session
        files = window.files
        add = self._add
        self.analyse.addSection("What does this layer hold?")
        add(self.analyse, "C&harts", lambda: window.tabs.setCurrentWidget(window.charts))
        add(self.analyse, "Search this cell &deeper", lambda: session.update(deep=True))
        self.analyse.addSection("Does the model use it?")
        add(self.analyse, "&Follow an output…", lambda: choose_followed(session, files, window))
        add(self.analyse, "Reset the &patch", lambda: session.set_patch(setting=()), "Ctrl+R")
        self.analyse.addSection("Is it taking too long?")
        add(self.analyse, "&Cancel", session.requests.cancel, "Ctrl+.")
        add(self.analyse, "&Resume", session.refresh, "F5")
        for kind in ("training", "zoo"):
            add(self.lab, FIGURES[kind].title, partial(window.show_chart, kind))
        add(self.lab, "&Train or sweep…", lambda: window.tabs.setCurrentWidget(window.lab))

    def _fill_help(self) -> None:
        window = self._window
        add = self._add
        add(self.help, "Guided &tour", window.tour.start, "F1")
        add(
            self.help,
            "&Mouse and keys",
            lambda: QMessageBox.information(window, "Mouse and keys", _CONTROLS),
        )
        add(
            self.help,
            "&About",
            lambda: QMessageBox.about(
                window, "foldviz", f"foldviz {__version__}, under the MIT licence."
            ),
        )

    def _add(
        self,
        menu: QMenu,
        text: str,
        act: Callable[[], object],
        shortcut: str = "",
        checkable: bool = False,
    ) -> QAction:
        def guarded() -> None:
            self._window.errors.hide()
            try:
                act()
            except InputError as error:
                self._session.complain(error)

        action = self.actions[text.replace("&", "")] = menu.addAction(text)
        action.setShortcut(shortcut)
        action.setCheckable(checkable)
        action.triggered.connect(guarded)
        return action

    def _twin(self) -> SecondPicture:
        """The second model if there is one, or else a neighbouring layer."""
        layers = self._window.files.study().layers
        other = self._session.other
        at = layers.index(self._session.view.layer)
        if other is not None:
            return second_model_picture(layers[at], other)
        return SecondPicture(layers[at - 1] if at else layers[:2][-1])

    def _toggle_lasso(self) -> None:
        for port in self._window.views.viewports:
            port.lassoing = self.actions["Lasso"].isChecked()

    def _add_bookmark(self) -> None:
        study = self._window.files.study()
        view = self._session.view
        name, accepted = QInputDialog.getText(
            self._window, "Add bookmark", "Name:", text=f"{view.feature or 'rows'} at {view.layer}"
        )
        if accepted:
            self._session.set_bookmarks((*study.bookmarks, Bookmark(name, view)))

    def _list_bookmarks(self) -> None:
        session = self._session
        bookmarks = self._window.files.study().bookmarks
        listed = self.bookmarks.actions()[3:]  # after Add, Remove and the separator
        for action in (*listed, *self._removable.actions()):
            action.setVisible(False)
            action.deleteLater()
        for at, bookmark in enumerate(bookmarks):
            self.bookmarks.addAction(
                literal(bookmark.name), partial(session.go, bookmark.view, None)
            )
            self._removable.addAction(
                literal(bookmark.name),
                partial(session.set_bookmarks, bookmarks[:at] + bookmarks[at + 1 :]),
            )
        self._removable.setEnabled(bool(bookmarks))
