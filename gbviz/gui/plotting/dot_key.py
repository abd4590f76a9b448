"""A few coloured dots, each with its meaning, to stand at the right of a view's title."""

from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from gbviz.gui import theme
from gbviz.gui.plotting.canvas import Canvas, draw_text, text_height, text_width

_TEXT = 0.92
_DOT, _GAP, _WIDEST_NAME = 12, 9, 90  # pixels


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

    def _name_widths(self) -> list[float]:
        return [
            min(text_width(name, _TEXT) + 1, theme.px(_WIDEST_NAME)) for name, _ in self.entries
        ]

    def sizeHint(self) -> QSize:
        width = sum(self._name_widths()) + len(self.entries) * theme.px(_DOT + _GAP)
        return QSize(round(width), round(text_height(_TEXT)) + 2)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            canvas, left = Canvas(painter, QRectF(self.rect()), (0, self.width())), 1.0
            for (name, color), width in zip(self.entries, self._name_widths(), strict=True):
                canvas.marker(left + theme.px(4), 0.5, color, 8)
                area = QRectF(left + theme.px(_DOT), 0, width, self.height())
                draw_text(painter, area, name, theme.colors.muted, size=_TEXT)
                left = area.right() + theme.px(_GAP)
