"""Space and the arrows drive the timeline, unless the user has tabbed to a control."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QWidget
from shiboken6 import isValid

if TYPE_CHECKING:
    from gbviz.gui.main_window import MainWindow

_KEYS = (Qt.Key.Key_Space, Qt.Key.Key_Left, Qt.Key.Key_Right, Qt.Key.Key_Home, Qt.Key.Key_End)


class FocusedControlKeys(QObject):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window = window
        self._clicked: QWidget | None = None  # the last holder of the focus, if a click can give it
        app = QApplication.instance()
        assert isinstance(app, QApplication)
        app.focusChanged.connect(self._watch)

    def _watch(self, _: QWidget | None, focused: QWidget | None) -> None:
        if focused is None or focused.window() is not self._window:
            return
        before, self._clicked = self._clicked, None
        if focused.focusPolicy() != Qt.FocusPolicy.TabFocus:
            self._clicked = focused
        elif before is not None and not (isValid(before) and before.isVisible()):
            # Nobody tabbed here: Qt is moving on from a hidden view, and may not have finished.
            QTimer.singleShot(0, self._window, self._window.setFocus)
        else:
            focused.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusOut:
            watched.removeEventFilter(self)
        elif event.type() == QEvent.Type.ShortcutOverride:
            assert isinstance(event, QKeyEvent)
            if event.key() in _KEYS:
                event.accept()
                return True
        return False
