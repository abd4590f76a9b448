"""The View menu: tabs, the theme, and the sign of residuals."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QActionGroup, QGuiApplication

from gbviz.gui import theme
from gbviz.gui.tabs import TABS
from gbviz.state.fitting_settings import is_for_working_by_hand

if TYPE_CHECKING:
    from gbviz.gui.main_window import MainWindow

_THEMES = {"system": "Follow the &system", "light": "&Light", "dark": "&Dark"}


class Appearance(QObject):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window, session = window, window.session
        self._choice = window.recall("theme", "system")
        for number, name in enumerate(TABS, 1):
            window.add_command("View", name, partial(session.look, tab=name), f"Ctrl+{number}")
        window.menus["View"].addSeparator()
        self._flip = window.add_command(
            "View",
            "Residual as &actual − prediction",
            self._flip_sign,
            "Ctrl+Shift+R",
            checked=False,
        )
        has_chosen = window.recall("flipped") is not None
        self.chosen_sign: bool | None = window.recall("flipped", False) if has_chosen else None
        self._is_by_hand = False
        session.look(flipped=bool(self.chosen_sign))
        window.controller.flip_requested.connect(self._flip.trigger)
        themes, group = window.menus["View"].addMenu("&Theme"), QActionGroup(self)
        for key, text in _THEMES.items():
            choose = partial(self.choose, key)
            group.addAction(window.add_command(themes, text, choose, checked=key == self._choice))
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._apply)
        window.controller.changed.connect(self._refresh)
        self._apply()

    def choose(self, choice: str) -> None:
        """One of "system", "light" and "dark"."""
        self._choice = choice
        self._window.remember("theme", choice)
        self._apply()

    def _apply(self) -> None:
        system_is_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        dark = self._choice == "dark" or (self._choice != "light" and system_is_dark)
        self._window.controller.restyle(theme.DARK if dark else theme.LIGHT, theme.scale)

    def _flip_sign(self) -> None:
        self.chosen_sign = self._flip.isChecked()
        self._window.session.look(flipped=self.chosen_sign)
        self._window.remember("flipped", self.chosen_sign)

    def _refresh(self) -> None:
        """Until the user chooses, a table for working by hand gets the textbooks' sign."""
        session, was_by_hand = self._window.session, self._is_by_hand
        if session.run is not None:
            self._is_by_hand = is_for_working_by_hand(session.run.document.source)
        is_free = self.chosen_sign is None and self._window.lessons.bar.lesson is None
        if is_free and self._is_by_hand and not was_by_hand:
            session.look(flipped=True)
        self._flip.setChecked(session.focus.flipped)
