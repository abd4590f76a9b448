"""Presentation mode: full screen, large type, controls tucked away, and a clicker's keys."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt

from gbviz.gui import theme
from gbviz.gui.widgets.controls import button
from gbviz.gui.widgets.layout import holding, row

if TYPE_CHECKING:
    from gbviz.gui.main_window import MainWindow

_LAYOUT_SIZE = (960, 540)  # type grows until the screen holds only this much at normal size
_LEAST_SCALE = 1.2


class Presenting(QObject):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window = window
        self._state_before = window.windowState()
        window.menus["View"].addSeparator()
        add = window.add_command
        self._toggle = add("View", "&Present", self._apply, ["F5", "F11"], checked=False)
        self._leave = add("View", "&Leave presentation", self._toggle.trigger, "Esc")
        self._leave.setVisible(False)
        add("Train", "&Next slide or step", lambda: window.turn_page(1), "PgDown")
        add("Train", "Pre&vious slide or step", lambda: window.turn_page(-1), "PgUp")
        self.controls_button = button(
            "Controls", self._show_controls, "Show or hide the controls", "quiet"
        )
        self.controls_button.setCheckable(True)
        self.leave_button = button(
            "Leave", self._toggle.trigger, "Leave presentation (Esc)", "quiet"
        )
        window.controller.restyled.connect(window.notice.hide)  # it was laid out for the old size
        self._corner = holding(row(self.controls_button, self.leave_button))
        window.beside_tabs.addWidget(self._corner)
        self._corner.hide()

    @property
    def is_on(self) -> bool:
        return self._toggle.isChecked()

    def hand_over(self, other: MainWindow) -> None:
        """If this window is presenting, the other one takes its place on the screen."""
        if self.is_on:
            other.setGeometry(self._window.normalGeometry())
            self._toggle.trigger()
            other.commands["Present"].trigger()
            other.activateWindow()

    def _apply(self) -> None:
        window, scale = self._window, 1.0
        if self.is_on:
            self._state_before = window.windowState()
            screen = window.screen().size()
            fitting = min(screen.width() / _LAYOUT_SIZE[0], screen.height() / _LAYOUT_SIZE[1])
            scale = round(max(fitting, _LEAST_SCALE), 2)
        self._leave.setVisible(self.is_on)
        self._corner.setVisible(self.is_on)
        self.controls_button.setChecked(False)
        self._show_controls()
        window.controller.restyle(theme.colors, scale)
        window.setWindowState(Qt.WindowState.WindowFullScreen if self.is_on else self._state_before)

    def _show_controls(self) -> None:
        window, shown = self._window, not self.is_on or self.controls_button.isChecked()
        window.folding.tuck_away(not shown, self.controls_button.isChecked())
        window.menuBar().setVisible(shown)
        window.controller.controls_shown = shown
        window.controller.notify()
