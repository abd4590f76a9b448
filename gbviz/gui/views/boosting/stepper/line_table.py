"""A scrolling table that paints only its visible lines, quickly enough to follow the timeline."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPoint, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea, QFrame

from gbviz.gui import theme
from gbviz.gui.plotting.canvas import draw_text, text_width
from gbviz.gui.widgets.labels import show_tip
from gbviz.text.numbers import NUMBER

_LINE_PIXELS = 19
_TEXT_SIZES = (0.95, 0.85, 0.75)
_GAP = 7  # pixels between columns
_WORD_PIXELS = 56  # what a column of names keeps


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
        self._widest: list[str] = []
        self._size, self._widths = _TEXT_SIZES[0], np.zeros(0)
        self.viewport().setMouseTracking(True)
        self.viewport().setAutoFillBackground(False)

    def set_lines(
        self, headers: Sequence[str], count: int, line: Callable[[int], Sequence[Cell]]
    ) -> None:
        """A header of spaces keeps that much room, for a column that is often empty."""
        self.headers, self.count, self.line = headers, count, line
        measured = {*range(min(count, 12)), *range(0, count, count // 8 + 1)}  # early ones are wide
        spacers = [Cell("" if header.strip() else header) for header in headers]
        columns = zip(spacers, *map(line, measured | {count - 1}), strict=True)
        self._widest = [max((cell.text for cell in cells), key=text_width) for cells in columns]
        self._size, self._widths = self._layout()
        self._fit_scroll_bar()

    def _layout(self) -> tuple[float, np.ndarray]:
        """The size of the type, and the columns' widths. Numbers get room before words do."""
        room = self.viewport().width() - 4 - _GAP * len(self.headers)
        are_numbers = np.array([bool(NUMBER.fullmatch(text.rstrip("%"))) for text in self._widest])
        for size in _TEXT_SIZES:
            cells = np.array([text_width(text, size) + 1 for text in self._widest])
            least = np.where(are_numbers, cells, np.minimum(cells, theme.px(_WORD_PIXELS)))
            if least.sum() <= room:
                break
        wanted = np.maximum(cells, [text_width(text, size) + 1 for text in self.headers])
        # Long words share what the numbers leave, so that short headers stay whole.
        widths = least
        for longest in range(0, int(wanted.max()) + 5, 4):
            if (wider := np.maximum(least, np.minimum(wanted, longest))).sum() <= room:
                widths = wider
        return size, widths * max(room, 1) / widths.sum() + _GAP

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
        if self._widest:
            self._size, self._widths = self._layout()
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
                for cell, cell_width in zip(cells, self._widths.tolist(), strict=True):
                    area = QRectF(left + _GAP, place * height, cell_width - _GAP, height)
                    draw_text(
                        painter, area, cell.text, getattr(colors, cell.color), "right", self._size
                    )
                    left = area.right()
