"""The parts of the main window, and where each sits."""

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QGuiApplication, QIcon
from PySide6.QtWidgets import QDockWidget, QMainWindow, QMenu, QStackedWidget, QTabWidget, QWidget

from foldviz.core.locations import RESOURCES
from foldviz.core.palette import DARK, LIGHT, Theme
from foldviz.figures.fonts import font_notice
from foldviz.session.requests import Requests
from foldviz.session.runners import ProcessRunner
from foldviz.session.session import Session
from foldviz.ui.qt.audit.finding_panel import FindingPanel
from foldviz.ui.qt.audit.geometry_panel import GeometryPanel
from foldviz.ui.qt.audit.grid_panel import GridPanel
from foldviz.ui.qt.controls.banner import Banner
from foldviz.ui.qt.controls.fonts import undrawable_letters
from foldviz.ui.qt.controls.theme import apply_theme
from foldviz.ui.qt.controls.widgets import button, column, holding
from foldviz.ui.qt.event_loop import QtLoop
from foldviz.ui.qt.files.export_dialog import ExportDialog
from foldviz.ui.qt.files.file_actions import FileActions
from foldviz.ui.qt.files.model_panel import ModelPanel, NotesPanel
from foldviz.ui.qt.files.placeholder import Placeholder
from foldviz.ui.qt.patch.panel import InterventionPanel
from foldviz.ui.qt.preferences import preferences
from foldviz.ui.qt.rows.inspector import Inspector
from foldviz.ui.qt.rows.rows_panel import RowsPanel
from foldviz.ui.qt.status import Status
from foldviz.ui.qt.tabs.charts_tab import ChartsTab
from foldviz.ui.qt.tabs.lab_tab import LabTab
from foldviz.ui.qt.tour import Tour
from foldviz.ui.qt.view.view_tab import ViewTab
from foldviz.view import GEOMETRY

_Side = Qt.DockWidgetArea
_MOVABLE = QDockWidget.DockWidgetFeature.DockWidgetMovable
_CLOSABLE = QDockWidget.DockWidgetFeature.DockWidgetClosable


class MainWindowParts(QMainWindow):
    def __init__(self, first_worker: ProcessRunner | None = None) -> None:
        super().__init__()
        self.session = session = Session(Requests(QtLoop(), first_worker))
        self.files = FileActions(session, self)
        self.selection_menu = QMenu("&Selection", self)
        self.views = ViewTab(session)
        self.charts = ChartsTab(session, self.export)
        self.lab = LabTab(session, self.files)
        self.model = ModelPanel(session, self.files.open, self.files.browse)
        self.grid = GridPanel(session)
        self.finding = FindingPanel(session, self.show_chart, lambda: self.show_chart(None))
        self.shape = GeometryPanel(session, self.show_chart)
        self.charts.plane_chosen.connect(lambda: self.show_chart(None))
        self.patch = InterventionPanel(session, self.show_chart)
        self.inspector = Inspector(session)
        self._inspected = session.view.selection
        self.rows = RowsPanel(session, self.views, self.selection_menu)
        self.tour = Tour(session, self.files, self.show_chart)
        self.status = Status(session)
        self.errors: Banner = Banner("error", button("Dismiss", lambda: self.errors.hide()))
        self.tabs = QTabWidget(documentMode=True)
        for tab, title in ((self.views, "3-D view"), (self.charts, "Charts"), (self.lab, "Lab")):
            self.tabs.addTab(tab, title)
        self.is_picture_only = False
        self._veils: list[QStackedWidget] = []
        self.placeholder = Placeholder(session, self.files)
        tabs = self._veiled(self.tabs, self.placeholder)
        centre = column(self.tour.banner, (tabs, 1), self.errors)
        centre.setSpacing(0)
        self.setCentralWidget(holding(centre))
        self.setStatusBar(self.status)
        self._arrange()
        session.failed.connect(self.errors.say)
        session.opened.connect(self._opened)
        session.loading.connect(lambda _: self._veil())
        session.changed.connect(self._follow_selection)
        self.tabs.currentChanged.connect(lambda _: self._veil())
        self.setWindowTitle("foldviz")
        self.setWindowIcon(QIcon(str(RESOURCES / "icons" / "foldviz.svg")))
        system_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        session.set_theme(DARK if preferences().value("dark", system_dark, bool) else LIGHT)
        apply_theme(self, session.theme)
        self.views.viewport.setFocus()

    def _arrange(self) -> None:
        self.docks: dict[str, QDockWidget] = {}
        left, right = _Side.LeftDockWidgetArea, _Side.RightDockWidgetArea
        self.findings = QTabWidget(documentMode=True)
        self.findings.addTab(self._either(self.finding, self.shape), "Finding")
        self.findings.addTab(self.inspector, "Inspector")
        results = holding(column((self.grid, 1), NotesPanel(self.session)))
        audit = column(self.model, (self._veiled(results), 1))
        audit.setSpacing(0)
        panels: tuple[tuple[str, QWidget, _Side], ...] = (
            ("Audit", holding(audit), left),
            ("Finding", self._veiled(self.findings), right),
            ("Patch", self._veiled(self.patch), right),
            ("Rows", self.rows, _Side.BottomDockWidgetArea),
        )
        for title, panel, side in panels:
            dock = self.docks[title] = QDockWidget(title, self)
            dock.setObjectName(title)
            dock.setWidget(panel)
            dock.setFeatures(_MOVABLE | _CLOSABLE if panel is self.rows else _MOVABLE)
            self.addDockWidget(side, dock)
        for title in ("Audit", "Finding"):
            self.docks[title].setTitleBarWidget(QWidget())
        self.setCorner(Qt.Corner.BottomRightCorner, right)
        self.docks["Rows"].hide()
        self.rows.counted.connect(self.docks["Rows"].setWindowTitle)
        self.docks["Rows"].visibilityChanged.connect(lambda _: self.rows.follow())
        self.resize(self.screen().availableSize().boundedTo(QSize(1280, 800)))
        grid, finding, patch, _ = self.docks.values()
        self.resizeDocks([grid, patch], [216, 284], Qt.Orientation.Horizontal)
        self.resizeDocks([finding, patch], [265, 480], Qt.Orientation.Vertical)

    def _either(self, for_features: QWidget, for_variables: QWidget) -> QWidget:
        stack = QStackedWidget()
        session = self.session
        stack.addWidget(for_features)
        stack.addWidget(for_variables)
        session.changed.connect(lambda: stack.setCurrentIndex(session.view.axes.kind == GEOMETRY))
        return stack

    def _veiled(self, panel: QWidget, veil: QWidget | None = None) -> QWidget:
        """Stack a panel with a blank `veil`, which hides it while another study loads or the Lab is
        shown. Otherwise the open study's results could be taken for the new one's."""
        stack = QStackedWidget()
        stack.addWidget(panel)
        stack.addWidget(veil or QWidget())
        self._veils.append(stack)
        return stack

    def _veil(self) -> None:
        is_lab = self.tabs.currentWidget() is self.lab
        for at, stack in enumerate(self._veils):
            stack.setCurrentIndex(self.placeholder.is_needed or (is_lab and at > 0))
        for title in ("Finding", "Patch"):
            self.docks[title].setVisible(not (is_lab or self.is_picture_only))
        self.docks["Audit"].setVisible(not self.is_picture_only)

    def show_picture_only(self, is_on: bool) -> None:
        self.is_picture_only = is_on
        self._veil()

    def _follow_selection(self) -> None:
        selection = self.session.view.selection
        if selection is not self._inspected and (selection or self._inspected):
            self.findings.setCurrentIndex(bool(selection))
        self._inspected = selection

    def show_chart(self, kind: str | None) -> None:
        """Bring that chart to the front, or with None, the 3-D view."""
        if kind is not None:
            self.charts.show_kind(kind)
        self.tabs.setCurrentWidget(self.views if kind is None else self.charts)

    def export(self) -> None:
        self.files.study()
        kind = (self.charts.isVisible() and self.charts.kind.value) or "view"
        dialog = ExportDialog(self.session, self.files, self, kind)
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
        # Redrawing the pictures and restyling the widgets in one go would stall the window.
        self.session.set_theme(theme)
        QTimer.singleShot(30, self, lambda: apply_theme(self, self.session.theme))

    def _opened(self) -> None:
        self.errors.hide()
        if notice := font_notice(undrawable_letters(self, self.files.study())):
            self.errors.say(notice)
        self.setWindowTitle(f"{self.files.study().name} – foldviz")
        self._veil()
        self.show_chart(None)
