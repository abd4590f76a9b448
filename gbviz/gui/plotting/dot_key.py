"""A few coloured dots, each with its meaning, to stand at the right of a view's title."""

from collections.abc import Iterable
from math import ceil

from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from gbviz.gui import theme
from gbviz.gui.plotting.canvas import Canvas
from gbviz.gui.plotting.text import draw_text, text_height, text_width

_TEXT = 0.92
_DOT, _GAP, _WIDEST_NAME = 12, 9, 124  # pixels


class DotKey(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.entries: list[tuple[str, str]] = []  # name and colour
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)

    def show_entries(self, entries: list[tuple[str, str]]) -> None:
        if entries != self.entries:
            self.entries = entries
            self.setAccessibleName(f"Colours: {', '.join(name for name, _ in entries)}")
            self.updateGeometry()
            self.update()

    def sizeHint(self) -> QSize:
        width = sum(_name_width(name) + theme.px(_DOT + _GAP) for name, _ in self.entries)
        return QSize(ceil(width), round(text_height(_TEXT)) + 2)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            draw_entries(painter, QRectF(self.rect()), self.entries)


def draw_entries(painter: QPainter, area: QRectF, entries: Iterable[tuple[str, str]]) -> None:
    """Dots and their names from left to right, and "…" for those that have no room."""
    canvas, left = Canvas(painter, area, (area.left(), area.right())), area.left() + 1
    for name, color in entries:
        place = QRectF(left + theme.px(_DOT), area.top(), _name_width(name), area.height())
        if place.right() + theme.px(_GAP) > area.right() + 1:
            place.moveLeft(left)
            draw_text(painter, place, "…", theme.colors.muted, size=_TEXT)
            return
        canvas.marker(left + theme.px(4), 0.5, color, 8)
        draw_text(painter, place, name, theme.colors.muted, size=_TEXT)
        left = place.right() + theme.px(_GAP)


def _name_width(name: str) -> float:
    return min(text_width(name, _TEXT) + 1, theme.px(_WIDEST_NAME))
