"""A scrolling table that paints only its visible lines, quickly enough to follow the timeline."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from PySide6.QtCore import QPoint, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea, QFrame

from gbviz.gui import theme
from gbviz.gui.canvas import draw_text, text_width
from gbviz.gui.widgets import show_tip

_LINE_PIXELS = 19
_TEXT_SIZE = 0.95


class Cell(NamedTuple):
    text: str
    color: str = "text"  # a field of `theme.Colors`


class LineTable(QAbstractScrollArea):
    """Right-aligned columns under a header, with one current line."""

    picked = Signal(int)

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setAccessibleName(name)
        self.headers: Sequence[str] = ()
        self.line: Callable[[int], Sequence[Cell]] = lambda _: ()
        self.tip: Callable[[int], str | None] = lambda _: None
        self.count = 0
        self.current: int | None = None
        self._widths: list[float] = []
        self.viewport().setMouseTracking(True)
        self.viewport().setAutoFillBackground(False)

    def set_lines(
        self, headers: Sequence[str], count: int, line: Callable[[int], Sequence[Cell]]
    ) -> None:
        self.headers, self.count, self.line = headers, count, line
        measured = {
            *range(min(count, 12)),
            *range(0, count, count // 8 + 1),
        }  # early steps are large
        samples = [[Cell(header) for header in headers], *map(line, measured)]
        columns = zip(*samples, strict=True)
        self._widths = [max(text_width(c.text, _TEXT_SIZE) for c in cells) + 7 for cells in columns]
        self._fit_scroll_bar()

    def set_current(self, current: int | None) -> None:
        """Scrolls only if the line would be out of sight or at the edge."""
        if current != self.current:
            self.current, bar, line = current, self.verticalScrollBar(), current or 0
            margin = self._lines_shown > 3
            first = min(max(bar.value(), line + margin - self._lines_shown + 1), line - margin)
            bar.setValue(first)
            self.viewport().update()

    def point_of(self, index: int) -> QPoint:
        place = index - self.verticalScrollBar().value() + 1.5
        return QPoint(self.viewport().width() // 2, round(place * theme.px(_LINE_PIXELS)))

    @property
    def _lines_shown(self) -> int:
        return max(1, self.viewport().height() // theme.px(_LINE_PIXELS) - 1)

    def _fit_scroll_bar(self) -> None:
        self.verticalScrollBar().setRange(0, max(0, self.count - self._lines_shown))
        self.verticalScrollBar().setPageStep(self._lines_shown)
        current, self.current = self.current, -1
        self.set_current(current if current is None or current < self.count else None)

    def _line_at(self, event: QMouseEvent) -> int | None:
        place = int(event.position().y()) // theme.px(_LINE_PIXELS) - 1
        index = place + self.verticalScrollBar().value()
        return index if 0 <= place < self._lines_shown and index < self.count else None

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_scroll_bar()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (
            event.button() == Qt.MouseButton.LeftButton
            and (index := self._line_at(event)) is not None
        ):
            self.picked.emit(index)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        index = self._line_at(event)
        show_tip(self, event, None if index is None else self.tip(index))

    def paintEvent(self, event: QPaintEvent) -> None:
        colors, height, width = theme.colors, theme.px(_LINE_PIXELS), self.viewport().width()
        first = self.verticalScrollBar().value()
        stretch = (width - 4) / (sum(self._widths) or 1)
        with QPainter(self.viewport()) as painter:
            painter.fillRect(QRectF(0, height - 1, width, 1), theme.color(colors.border))
            shown = range(first, min(self.count, first + self._lines_shown))
            lines = [[Cell(header, "muted") for header in self.headers], *map(self.line, shown)]
            for place, cells in enumerate(lines):
                if place and first + place - 1 == self.current:
                    painter.fillRect(
                        QRectF(0, place * height, width, height), theme.color(colors.highlight)
                    )
                left = 0.0
                for cell, cell_width in zip(cells, self._widths, strict=True):
                    area = QRectF(left, place * height, cell_width * stretch, height)
                    draw_text(
                        painter, area, cell.text, getattr(colors, cell.color), "right", _TEXT_SIZE
                    )
                    left = area.right()
