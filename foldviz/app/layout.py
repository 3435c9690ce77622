"""The parts of the main window, and where each sits."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QGuiApplication, QIcon
from PySide6.QtWidgets import QDockWidget, QMainWindow, QMenu, QStackedWidget, QTabWidget, QWidget

from foldviz.app.audit.finding_panel import FindingPanel
from foldviz.app.audit.geometry_panel import GeometryPanel
from foldviz.app.audit.grid_panel import GridPanel
from foldviz.app.controls.banner import Banner
from foldviz.app.controls.fonts import undrawable_letters
from foldviz.app.controls.theme import apply_theme
from foldviz.app.controls.widgets import button, column, holding
from foldviz.app.files.export_dialog import ExportDialog
from foldviz.app.files.file_actions import FileActions
from foldviz.app.files.model_panel import ModelPanel
from foldviz.app.patch.patch_panel import PatchPanel
from foldviz.app.patch.steer_panel import SteerPanel
from foldviz.app.rows.rows_panel import RowsPanel
from foldviz.app.state.preferences import preferences
from foldviz.app.state.requests import Requests
from foldviz.app.state.session import Session
from foldviz.app.status import Status
from foldviz.app.tabs.charts_tab import ChartsTab
from foldviz.app.tabs.lab_tab import LabTab
from foldviz.app.tour import Tour
from foldviz.app.view.view_tab import ViewTab
from foldviz.figures.fonts import font_notice
from foldviz.jobs.runners import ProcessRunner
from foldviz.locations import RESOURCES
from foldviz.palette import DARK, LIGHT, Theme
from foldviz.view import GEOMETRY

_Side = Qt.DockWidgetArea
_MOVABLE = QDockWidget.DockWidgetFeature.DockWidgetMovable
_CLOSABLE = QDockWidget.DockWidgetFeature.DockWidgetClosable


class MainWindowParts(QMainWindow):
    def __init__(self, first_worker: ProcessRunner | None = None) -> None:
        super().__init__()
        self.session = session = Session(Requests(first_worker))
        self.files = FileActions(session, self)
        self.selection_menu = QMenu("&Selection", self)
        self.views = ViewTab(session)
        self.charts = ChartsTab(session, self.export)
        self.lab = LabTab(session, self.files)
        self.model = ModelPanel(session, self.files.open, self.files.browse)
        self.grid = GridPanel(session)
        self.finding = FindingPanel(session, self.show_chart, lambda: self.show_chart(None))
        self.shape = GeometryPanel(session, self.show_chart)
        self.steer = SteerPanel(session, self.show_chart)
        self.charts.plane_chosen.connect(lambda: self.show_chart(None))
        self.patch = PatchPanel(session)
        self.rows = RowsPanel(session, self.views, self.selection_menu)
        self.tour, self.status = Tour(session, self.show_chart), Status(session)
        self.errors: Banner = Banner("error", button("Dismiss", lambda: self.errors.hide()))
        self.tabs = QTabWidget(documentMode=True)
        for tab, title in ((self.views, "3-D view"), (self.charts, "Charts"), (self.lab, "Lab")):
            self.tabs.addTab(tab, title)
        centre = column(self.errors, self.tour.banner, (self.tabs, 1))
        centre.setSpacing(0)
        self.setCentralWidget(holding(centre))
        self.setStatusBar(self.status)
        self._arrange()
        session.failed.connect(self.errors.say)
        session.opened.connect(self._opened)
        self.setWindowTitle("foldviz")
        self.setWindowIcon(QIcon(str(RESOURCES / "icons" / "foldviz.svg")))
        system_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        self._set_theme(DARK if preferences().value("dark", system_dark, bool) else LIGHT)
        self.views.viewport.setFocus()

    def _arrange(self) -> None:
        self.docks: dict[str, QDockWidget] = {}
        left, right = _Side.LeftDockWidgetArea, _Side.RightDockWidgetArea
        panels: tuple[tuple[str, QWidget, _Side], ...] = (
            ("Model", self.model, left),
            ("Audit", self.grid, left),
            ("Finding", self._either(self.finding, self.shape), right),
            ("Patch", self._either(self.patch, self.steer), right),
            ("Rows", self.rows, _Side.BottomDockWidgetArea),
        )
        for title, panel, side in panels:
            dock = self.docks[title] = QDockWidget(title, self)
            dock.setWidget(panel)
            dock.setFeatures(_MOVABLE | _CLOSABLE if panel is self.rows else _MOVABLE)
            self.addDockWidget(side, dock)
        self.setCorner(Qt.Corner.BottomRightCorner, right)
        self.docks["Rows"].hide()
        self.rows.counted.connect(self.docks["Rows"].setWindowTitle)
        self.docks["Rows"].visibilityChanged.connect(lambda _: self.rows.follow())
        self.resize(self.screen().availableSize().boundedTo(QSize(1280, 800)))
        _, audit, finding, patch, _ = self.docks.values()
        self.resizeDocks([audit, patch], [362, 336], Qt.Orientation.Horizontal)
        self.resizeDocks([finding, patch], [320, 420], Qt.Orientation.Vertical)
        self._fit_model_dock(False)

    def _either(self, for_features: QWidget, for_variables: QWidget) -> QWidget:
        stack, session = QStackedWidget(), self.session
        stack.addWidget(for_features)
        stack.addWidget(for_variables)
        session.changed.connect(lambda: stack.setCurrentIndex(session.view.axes.kind == GEOMETRY))
        return stack

    def _fit_model_dock(self, has_notes: bool) -> None:
        model, audit = self.docks["Model"], self.docks["Audit"]
        height = 170 if has_notes else 100
        self.resizeDocks([model, audit], [height, 750 - height], Qt.Orientation.Vertical)

    def show_chart(self, kind: str | None) -> None:
        """Or with None, the 3-D view."""
        if kind is not None:
            self.charts.show_kind(kind)
        self.tabs.setCurrentWidget(self.views if kind is None else self.charts)

    def export(self) -> None:
        self.files.study()
        dialog = ExportDialog(
            self.session,
            self.files,
            self,
            self.charts.kind.value if self.charts.isVisible() else "view",
        )
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.open()

    def focus_text(self) -> None:
        self.show_chart(None)
        self.views.live_text.box.setFocus(Qt.FocusReason.ShortcutFocusReason)

    def find_rows(self) -> None:
        self.docks["Rows"].show()
        self.rows.search.setFocus()

    def list_selection(self) -> None:
        self.docks["Rows"].show()
        self.rows.only_selected.setChecked(True)
        self.rows.table.setFocus()

    def choose_theme(self, theme: Theme) -> None:
        preferences().setValue("dark", theme is DARK)
        self._set_theme(theme)

    def _set_theme(self, theme: Theme) -> None:
        apply_theme(self, theme)
        self.session.set_theme(theme)

    def _opened(self) -> None:
        self.errors.hide()
        if notice := font_notice(undrawable_letters(self, self.files.study())):
            self.errors.say(notice)
        self.setWindowTitle(f"{self.files.study().name} – foldviz")
        self._fit_model_dock(bool(self.files.study().notes))
        if self.tabs.currentWidget() is self.lab:
            self.show_chart(None)
