"""Where the training panel is: beside the tabs, or in a narrow window, folded behind a button."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtWidgets import QSplitter, QTabWidget, QWidget

from gbviz.gui import theme
from gbviz.gui.widgets.controls import button
from gbviz.gui.widgets.icons import set_icon
from gbviz.gui.widgets.layout import holding, row

PANEL_PIXELS = 236
_LEAST_WINDOW_WIDTH = 1180  # for the panel to stand beside the tabs


class PanelFolding(QObject):
    """Unfolded in a narrow window, the panel lies over the views, which keep their size."""

    def __init__(self, panel: QWidget, columns: QSplitter, tabs: QTabWidget) -> None:
        super().__init__(columns)
        self._panel, self._columns, self._tabs = panel, columns, tabs
        self._is_narrow = False
        self._is_away = False
        self._is_wanted: bool | None = None
        tip = "Show or hide the data, the settings and the scores"
        self.button = button("Data and model", self._show, tip, "quiet")
        self.button.setCheckable(True)
        self.button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        set_icon(self.button, "panel")
        self._corner = holding(row(self.button))
        self._corner.setContentsMargins(0, 0, 6, 5)  # level with the tabs' text
        tabs.setCornerWidget(self._corner, Qt.Corner.TopLeftCorner)
        self._corner.hide()
        tabs.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._show()
        return False

    def tuck_away(self, is_away: bool, unfolded: bool) -> None:
        """For a presentation, which shows the panel only on request."""
        self._is_away = is_away
        self.button.setChecked(unfolded and self._is_narrow)
        self._show()

    def overrule(self, is_wanted: bool | None) -> None:
        """For a lesson's step that needs the panel, or must do without it. None ends that."""
        if is_wanted != self._is_wanted:
            self._is_wanted = is_wanted
            self.button.setChecked(bool(is_wanted) and self._is_narrow)
            self._show()

    def fit(self, window_width: int) -> None:
        if (is_narrow := window_width < _LEAST_WINDOW_WIDTH) != self._is_narrow:
            self._is_narrow = is_narrow
            self._tabs.removeEventFilter(self)  # Qt crashes if a widget is raised while it moves
            if is_narrow:
                self._panel.setParent(self._tabs)
            else:
                self._columns.insertWidget(0, self._panel)
                self._columns.setCollapsible(0, True)
                self._columns.setSizes([width := theme.px(PANEL_PIXELS), window_width - width])
            self._tabs.installEventFilter(self)
        self._show()

    def _show(self) -> None:
        panel = self._panel
        allowed = not self._is_away if self._is_wanted is None else self._is_wanted
        self._corner.setVisible(allowed and self._is_narrow)
        panel.setVisible(allowed and (self.button.isChecked() or not self._is_narrow))
        if self._is_narrow:
            top = self._tabs.tabBar().sizeHint().height()
            panel.setGeometry(0, top, theme.px(PANEL_PIXELS + 12), self._tabs.height() - top)
            panel.raise_()
