"""The main window: the panel, the tabs and the timeline."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QSettings, QSize, Qt, Signal
from PySide6.QtGui import QAction, QCloseEvent, QIcon, QKeyEvent, QKeySequence, QResizeEvent
from PySide6.QtWidgets import QAbstractButton, QMainWindow, QMenu, QSplitter, QTabWidget

from gbviz.gui import theme
from gbviz.gui.actions.appearance import Appearance
from gbviz.gui.actions.commands import add_commands
from gbviz.gui.actions.help import add_help
from gbviz.gui.actions.keyboard import FocusedControlKeys
from gbviz.gui.actions.presenting import Presenting
from gbviz.gui.controller import Controller
from gbviz.gui.figures.menu import Figures
from gbviz.gui.files.menu import Files
from gbviz.gui.guard import guard_widgets
from gbviz.gui.lessons.menu import Lessons
from gbviz.gui.panel.folding import PANEL_PIXELS, PanelFolding
from gbviz.gui.panel.training_panel import TrainingPanel
from gbviz.gui.plotting.plot import Plot
from gbviz.gui.tables.menu import SmallTables
from gbviz.gui.tabs import TABS
from gbviz.gui.view import View
from gbviz.gui.widgets.icons import restyle_icon
from gbviz.gui.widgets.item_views import TableView, fit_rows
from gbviz.gui.widgets.layout import column, holding, row, splitter
from gbviz.gui.widgets.line_list import LineList
from gbviz.gui.widgets.notice import Notice
from gbviz.gui.widgets.timeline import Timeline
from gbviz.resources import resource
from gbviz.state.document import Document
from gbviz.utils.errors import GbvizError

MENUS = ("&File", "&Edit", "&View", "&Train", "&Learn", "&Help")


_USUAL_SIZE = QSize(1366, 768)

Shortcut = str | QKeySequence.StandardKey | list[str]


class MainWindow(QMainWindow):
    closed = Signal()

    def __init__(self, document: Document, preferences: QSettings | None = None) -> None:
        """Call `session.open` to start. Without `preferences`, nothing is read or remembered."""
        super().__init__()
        self.preferences = preferences
        self.controller = Controller(document)
        self.controller.setParent(
            self
        )  # its connections would otherwise keep a closed window alive
        self.session = self.controller.session
        self.may_close: Callable[[], bool] = lambda: True
        self.turn_page: Callable[[int], None] = (
            self.controller.playback.step
        )  # a lesson takes it over
        self.panel, self.timeline = TrainingPanel(self.controller), Timeline(self.controller)
        self.tabs = QTabWidget(documentMode=True)
        self.tabs.tabBar().setDrawBase(False)
        self.tabs.tabBar().setFocusPolicy(Qt.FocusPolicy.TabFocus)
        for name in TABS:
            self.tabs.addTab(holding(column()), name)
        self.tabs.currentChanged.connect(lambda index: self.session.look(tab=list(TABS)[index]))
        self.beside_panel = column((self.tabs, 1))  # a lesson's bar goes here too
        columns = splitter("main", (self.panel, 17), (holding(self.beside_panel), 83))
        columns.setCollapsible(0, True)
        columns.setStretchFactor(1, 1)
        columns.setSizes([theme.px(PANEL_PIXELS), 1100])
        self.folding = PanelFolding(self.panel, columns, self.tabs)
        self.beside_tabs = row(spacing=4)
        self.beside_tabs.setContentsMargins(0, 0, 0, 8)  # level with their text
        self.tabs.setCornerWidget(holding(self.beside_tabs))
        body = column((columns, 1), self.timeline, spacing=7)
        body.setContentsMargins(8, 2, 8, 8)
        self.setCentralWidget(holding(body))
        self.notice = Notice(self)
        self.menus = {title.lstrip("&"): self.menuBar().addMenu(title) for title in MENUS}
        self.commands: dict[str, QAction] = {}
        self.setWindowTitle("gbviz")
        self.setWindowIcon(QIcon(str(resource("assets", "icon.svg"))))
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.controller.changed.connect(self._show_tab)
        self.controller.restyled.connect(self._restyle)
        self.controller.announced.connect(self.notice.say)
        # In the order of their menu entries.
        self.files = Files(self)
        self.appearance = Appearance(self)
        self.figures = Figures(self)
        self.small_tables = SmallTables(self)
        self.presenting = Presenting(self)
        add_commands(self)
        self.lessons = Lessons(self)
        add_help(self)
        FocusedControlKeys(self)
        self.resize(_USUAL_SIZE)
        if geometry := self.recall("geometry"):
            self.restoreGeometry(geometry)
        elif preferences is not None:
            self._fit_screen()
        self._restore_splitter(columns)
        self._show_tab()
        self.setFocus()

    def add_command(
        self,
        menu: str | QMenu,
        text: str,
        act: Callable[[], object],
        shortcut: Shortcut | None = None,
        checked: bool | None = None,
    ) -> QAction:
        """Add an entry to a menu.

        `menu` is a key of `menus`, or a submenu. Bad input in `act` becomes a message.
        """

        def triggered() -> None:
            with self.controller.reporting():
                act()

        action = QAction(text, self, checkable=checked is not None, checked=bool(checked))
        if isinstance(shortcut, QKeySequence.StandardKey):
            action.setShortcuts(shortcut)
        elif shortcut:
            keys = [shortcut] if isinstance(shortcut, str) else shortcut
            action.setShortcuts([QKeySequence(key) for key in keys])
        action.triggered.connect(triggered)
        (self.menus[menu] if isinstance(menu, str) else menu).addAction(action)
        self.addAction(action)  # so that it works while the menu bar is hidden
        self.commands[text.replace("&", "").removesuffix("…")] = action
        return action

    def view(self, name: str) -> View:
        """Bring the view's tab to the front, and return the view."""
        for tab, entry in TABS.items():
            if name in entry.views:
                self.session.look(tab=tab)
                self._show_tab()
                view = next(view for view in self.findChildren(View) if view.name == name)
                view.come_forward()
                return view
        raise GbvizError(f"There is no view named {name!r}.")

    def build_tab(self, name: str) -> None:
        """Build a tab's views, if that has not been done. It stays hidden until it is chosen."""
        page = self.tabs.widget(list(TABS).index(name))
        layout = page.layout() if page else None
        assert page is not None and layout is not None
        if layout.count() == 0:
            content = TABS[name].build(self.controller)
            guard_widgets()
            layout.addWidget(content)
            content.show()
            for each in page.findChildren(QSplitter):
                self._restore_splitter(each)

    def recall(self, key: str, default: Any = None) -> Any:
        if self.preferences is None:
            return default
        if isinstance(default, bool | list):  # an ini file gives these back as text
            return self.preferences.value(key, default, type(default))
        return self.preferences.value(key, default)

    def remember(self, key: str, value: Any) -> None:
        if self.preferences is not None:
            self.preferences.setValue(key, value)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.notice.place()
        self.folding.fit(self.width())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:  # and nothing else had a use for it
            self.lessons.leave()
        else:
            super().keyPressEvent(event)

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.may_close():
            event.ignore()
            return
        self.remember("geometry", self.saveGeometry())
        for each in self.findChildren(QSplitter):
            if each.property("moved"):
                self.remember(f"splitter/{each.objectName()}", each.saveState())
        self.hide()  # joining a worker that is compiling can take a moment
        self.controller.close()
        self.closed.emit()

    def _fit_screen(self) -> None:
        room = self.screen().availableSize()
        self.resize((room * 0.85).expandedTo(_USUAL_SIZE).boundedTo(room * 0.92))
        if self.width() < _USUAL_SIZE.width() or self.height() < _USUAL_SIZE.height():
            self.setWindowState(Qt.WindowState.WindowMaximized)

    def _show_tab(self) -> None:
        name = self.session.focus.tab if self.session.focus.tab in TABS else next(iter(TABS))
        self.build_tab(name)
        self.tabs.setCurrentIndex(list(TABS).index(name))

    def _restore_splitter(self, each: QSplitter) -> None:
        if state := self.recall(f"splitter/{each.objectName()}"):
            each.restoreState(state)
        each.splitterMoved.connect(lambda: each.setProperty("moved", True))

    def _restyle(self) -> None:
        for plot in self.findChildren(Plot):
            plot.restyle()
        for each in self.findChildren(QAbstractButton):
            restyle_icon(each)
        for table in self.findChildren(TableView):
            fit_rows(table)
        for lines in self.findChildren(LineList):
            lines.updateGeometries()
