"""One line that says what a picture's colours mean: a ramp with its ends, or named classes."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from gbviz.gui import theme
from gbviz.gui.plotting.canvas import Canvas, Limits
from gbviz.gui.plotting.dot_key import draw_entries
from gbviz.gui.plotting.text import draw_text, text_height, text_width
from gbviz.text.numbers import ends_text

_TEXT = 0.92


class ColorKey(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.title = ""
        self.entries: Sequence[str] = ()  # the ramp's two ends, or the classes
        self._diverging: bool | None = None  # None for classes
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def show_ramp(
        self, title: str, ends: Limits, diverging: bool = False, open_ended: bool = False
    ) -> None:
        """Show a ramp of colours with its two ends.

        `open_ended` says that values beyond the ends take the ends' colours.
        """
        low, high = ends_text(*ends, 3, signed=diverging)
        self._show(title, [f"≤ {low}", f"≥ {high}"] if open_ended else [low, high], diverging)

    def show_classes(self, title: str, names: Sequence[str]) -> None:
        self._show(title, names, None)

    def _show(self, title: str, entries: Sequence[str], diverging: bool | None) -> None:
        self.title, self.entries, self._diverging = title, entries, diverging
        self.setAccessibleName(f"Colours for {title}: {', '.join(entries)}")
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(100, round(text_height(_TEXT)) + 2)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            left = self._write(painter, 0, self.title, 0.6 * self.width()) + theme.px(6)
            if self._diverging is None:
                self._draw_classes(painter, left)
            else:
                self._draw_ramp(painter, left, self._diverging)

    def _write(self, painter: QPainter, left: float, text: str, room: float) -> float:
        """Returns where the next thing may start."""
        area = QRectF(left, 0, min(text_width(text, _TEXT) + 1, room), self.height())
        draw_text(painter, area, text, theme.colors.muted, size=_TEXT)
        return area.right() + theme.px(4)

    def _draw_ramp(self, painter: QPainter, left: float, diverging: bool) -> None:
        low, high = self.entries
        left = self._write(painter, left, low, self.width())
        width = min(self.width() - left - text_width(high, _TEXT) - theme.px(6), theme.px(140))
        bar = QRectF(left, self.height() * 0.25, max(width, 1), self.height() * 0.5)
        ramp = theme.ramp(np.linspace(0, 1, 128)[None], diverging)
        Canvas(painter, bar).image(ramp, (0, 1), (0, 1))
        self._write(painter, bar.right() + theme.px(4), high, self.width())

    def _draw_classes(self, painter: QPainter, left: float) -> None:
        entries = ((name, theme.series(index)) for index, name in enumerate(self.entries))
        draw_entries(painter, QRectF(left, 0, self.width() - left, self.height()), entries)
