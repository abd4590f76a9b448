"""Sliders and typed fields."""

from collections.abc import Callable

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QLineEdit, QSlider

from gbviz.gui import theme
from gbviz.gui.controller import Controller
from gbviz.gui.plotting.text import text_width
from gbviz.gui.widgets.labels import describe

_HANDLE_PIXELS = 14  # as in assets/window.qss
_PADDING, _WIDEST = 18, 200  # of a field, in pixels


class Slider(QSlider):
    """A slider whose handle jumps to wherever it is pressed."""

    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def show_value(self, value: int, maximum: int) -> None:
        with QSignalBlocker(self):
            self.setMaximum(maximum)
            self.setValue(value)

    def x_of(self, value: int) -> float:
        return _HANDLE_PIXELS / 2 + (self.width() - _HANDLE_PIXELS) * value / max(self.maximum(), 1)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.window().setFocus()
            self.setSliderDown(True)
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.isSliderDown():
            share = (event.position().x() - self.x_of(0)) / (self.width() - _HANDLE_PIXELS)
            self.setValue(round(share * self.maximum()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.setSliderDown(False)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling a panel must not change its settings


class Field(QLineEdit):
    """Hands typed text to `accept`. If that refuses it, says why and shows the old text again."""

    def __init__(
        self,
        controller: Controller,
        name: str,
        accept: Callable[[str], object],
        tip: str = "",
        width: int = 0,
    ) -> None:
        super().__init__(alignment=Qt.AlignmentFlag.AlignRight)
        describe(self, name, tip)
        self._controller, self._accept, self._shown = controller, accept, ""
        self.setAcceptDrops(False)
        self.editingFinished.connect(self._finish)
        self._width = width
        if width:
            controller.restyled.connect(self._fit)
            self._fit()

    def _fit(self) -> None:
        """A long number widens the field, for half of one would read as another."""
        needed = min(round(text_width(self._shown)) + theme.px(_PADDING), theme.px(_WIDEST))
        self.setFixedWidth(max(theme.px(self._width), needed))

    def set_least_width(self, width: int) -> None:
        self._width = width
        self._fit()

    def show_text(self, text: str) -> None:
        if text != self._shown or (text != self.text() and not self.hasFocus()):
            self._shown = text
            self.setText(text)
            if self._width:
                self._fit()

    def _finish(self) -> None:
        typed = self.text()
        if typed != self._shown:
            self.setText(self._shown)
            with self._controller.reporting():
                self._accept(typed.strip().replace("−", "-"))
