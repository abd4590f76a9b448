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
        self._hidden_for: set[str] = set()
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

    def hide_for(self, reason: str, hidden: bool) -> None:
        """Keep the panel away, until every reason has been withdrawn."""
        (self._hidden_for.add if hidden else self._hidden_for.discard)(reason)
        self._show()

    def unfold(self, unfolded: bool = True) -> None:
        self.button.setChecked(unfolded)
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
        allowed, panel = not self._hidden_for, self._panel
        self._corner.setVisible(allowed and self._is_narrow)
        panel.setVisible(allowed and (self.button.isChecked() or not self._is_narrow))
        if self._is_narrow:
            top = self._tabs.tabBar().sizeHint().height()
            panel.setGeometry(0, top, theme.px(PANEL_PIXELS + 12), self._tabs.height() - top)
            panel.raise_()
