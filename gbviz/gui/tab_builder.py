"""Builds the other tabs while the window is at rest, so that a first visit has only to draw."""

from collections import deque
from functools import partial
from importlib import import_module

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtWidgets import QApplication

from gbviz.gui.main_window import MainWindow
from gbviz.gui.tabs import TABS

_CALM_MS, _BETWEEN_MS = 400, 30


class TabBuilder(QObject):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window = window
        self._steps = deque(
            step
            for name, tab in TABS.items()
            for step in (partial(import_module, tab.module), partial(window.build_tab, name))
        )
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._step)
        window.controller.changed.connect(self._wait)
        window.closed.connect(self._steps.clear)
        self._wait()

    @property
    def is_done(self) -> bool:
        return not self._steps

    def _wait(self) -> None:
        if self._steps:
            self._timer.start(_CALM_MS)

    def _step(self) -> None:
        controller, is_held = (
            self._window.controller,
            QApplication.mouseButtons() != Qt.MouseButton.NoButton,
        )
        if (
            is_held
            or controller.playback.playing
            or controller.playback.phase < 1
            or controller.session.busy
        ):
            self._wait()
        elif self._steps:
            self._steps.popleft()()
            self._timer.start(_BETWEEN_MS)
