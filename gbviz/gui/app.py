"""Starting Qt, and keeping the process healthy while a window is open."""

import gc
import os
import sys
import traceback
from collections.abc import Callable
from types import TracebackType
from typing import TYPE_CHECKING, ClassVar

from PySide6.QtCore import (
    QEventLoop,
    QObject,
    QSettings,
    Qt,
    QThread,
    QTimer,
    qInstallMessageHandler,
)
from PySide6.QtWidgets import QApplication, QMessageBox

from gbviz.gui import theme
from gbviz.gui.main_window import MainWindow
from gbviz.gui.tab_builder import TabBuilder
from gbviz.state.jobs.precompile import start_precompiling
from gbviz.utils.errors import GbvizError

if TYPE_CHECKING:
    from gbviz.state.files.opening import Opened

_SWITCH_SECONDS = 0.0005  # how long a worker may keep the GIL from the window
_FULL_COLLECTION_EVERY = 60  # collections, which come once a second

_open_windows: set[MainWindow] = set()  # keeps them alive in a notebook


def application(offscreen: bool = False) -> QApplication:
    """The process's one application. Offscreen, it needs no display."""
    app = QApplication.instance()
    if not isinstance(app, QApplication):
        shown_by = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
        if sys.platform == "linux" and not offscreen and not any(map(os.environ.get, shown_by)):
            raise GbvizError(
                "There is no display to open a window on. "
                "`gbviz train` and `gbviz export` work without one."
            )
        # Elsewhere the native platform needs no display, and the offscreen one has no fonts.
        platform = ["-platform", "offscreen"] if offscreen and sys.platform == "linux" else []
        app = QApplication(["gbviz", *platform])
        if platform:  # it warns of every window-manager feature that it lacks
            qInstallMessageHandler(
                lambda _kind, _place, text: "This plugin" in text or print(text, file=sys.stderr)
            )
    if not app.styleSheet():
        app.setStyle("Fusion")
        theme.apply(theme.colors)
    return app


def open_window(opened: Opened) -> None:
    """Blocks until it and any window opened from it have closed, unless Qt is looping."""
    start_precompiling()
    new_window(opened)
    while _open_windows and not _loop_is_running():
        loop = QEventLoop()
        next(iter(_open_windows)).closed.connect(loop.quit)
        loop.exec()


def new_window(opened: Opened, beside: MainWindow | None = None) -> MainWindow:
    application()
    preferences = beside.preferences if beside else QSettings("gbviz", "gbviz")
    window = MainWindow(opened.document, preferences)
    ProcessGuard(window)
    TabBuilder(window)
    _open_windows.add(window)
    window.closed.connect(lambda: _open_windows.discard(window))
    window.closed.connect(window.deleteLater)
    window.files.start(opened)
    window.show()
    if beside is None and opened.project is None:
        window.lessons.greet_newcomer()
    return window


def _loop_is_running() -> bool:
    """True inside a Qt program, and in IPython after `%gui qt`."""
    ipython = sys.modules.get("IPython")
    shell = ipython.get_ipython() if ipython else None
    hooked = str(getattr(shell, "active_eventloop", "")).startswith("qt")
    return hooked or QThread.currentThread().loopLevel() > 0


class ProcessGuard(QObject):
    """Collects garbage on the window's thread only, and shows unexpected errors.

    On a worker, the collector would free Qt objects and crash the process.
    """

    _active: ClassVar[list[ProcessGuard]] = []
    _restore: Callable[[], None]

    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window, self._collections = window, 0
        self.dialog: QMessageBox | None = None
        if not ProcessGuard._active:
            ProcessGuard._restore = _restorer()
        ProcessGuard._active.append(self)
        gc.disable()
        sys.setswitchinterval(_SWITCH_SECONDS)
        sys.excepthook = self._show_error
        self._timer = QTimer(self, interval=1000)
        self._timer.timeout.connect(self._collect)
        self._timer.start()
        window.closed.connect(self._leave)

    def _collect(self) -> None:
        self._collections += 1
        at_rest = not (self._window.controller.playback.playing or self._window.session.busy)
        if at_rest and self._collections >= _FULL_COLLECTION_EVERY:
            self._collections = 0
            gc.collect()
        else:
            gc.collect(0)

    def _leave(self) -> None:
        if self._timer.isActive():
            self._timer.stop()
            ProcessGuard._active.remove(self)
            if ProcessGuard._active:
                sys.excepthook = ProcessGuard._active[-1]._show_error
            else:
                ProcessGuard._restore()

    def _show_error(
        self, kind: type[BaseException], error: BaseException, trace: TracebackType | None
    ) -> None:
        if isinstance(error, KeyboardInterrupt):
            self._window.close()
        elif isinstance(error, GbvizError):
            self._window.controller.say(str(error), problem=True)
        elif self.dialog is None:  # an error while painting would open one per frame
            sys.__excepthook__(kind, error, trace)
            self._window.controller.playback.play(False)
            self.dialog = _error_dialog(self._window, error)
            self.dialog.finished.connect(lambda: setattr(self, "dialog", None))
            QTimer.singleShot(0, self.dialog, self.dialog.open)


def _restorer() -> Callable[[], None]:
    collecting, interval, hook = gc.isenabled(), sys.getswitchinterval(), sys.excepthook

    def restore() -> None:
        (gc.enable if collecting else gc.disable)()
        sys.setswitchinterval(interval)
        sys.excepthook = hook

    return restore


def _error_dialog(window: MainWindow, error: BaseException) -> QMessageBox:
    details = "".join(traceback.format_exception(error))
    text = f"Something went wrong inside gbviz. You can carry on.\n\n{error!r:.300}"
    box = QMessageBox(QMessageBox.Icon.Warning, "Unexpected error", text, parent=window)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setDetailedText(details)
    box.addButton(QMessageBox.StandardButton.Close)
    copy = box.addButton("Copy details", QMessageBox.ButtonRole.ActionRole)
    copy.clicked.connect(lambda: QApplication.clipboard().setText(details))
    return box
