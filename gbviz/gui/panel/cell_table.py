"""A few lines of names and numbers, which can change at every frame without a new layout."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from gbviz.gui import theme
from gbviz.gui.plotting.text import draw_text, text_width
from gbviz.gui.widgets.labels import show_tip
from gbviz.model.data.row_sets import RowSet
from gbviz.text.glossary import explain

_LINE_PIXELS, _GAP = 18, 8


class CellTable(QWidget):
    """Each line is a name and its values. `headed` sets the first line apart."""

    def __init__(self, headed: bool = False) -> None:
        super().__init__(mouseTracking=True)
        self._headed = headed
        self.lines: list[tuple[str, ...]] = []

    def show_lines(self, lines: list[tuple[str, ...]]) -> None:
        self.setFixedHeight(theme.px(_LINE_PIXELS) * len(lines))
        if lines != self.lines:
            self.lines = lines
            self.setAccessibleName(". ".join(" ".join(line) for line in lines))
            self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        index = int(event.position().y()) // theme.px(_LINE_PIXELS)
        line = self.lines[index] if 0 <= index < len(self.lines) else ()
        show_tip(self, event, explain(" ".join(line).replace("_", " ")))

    def paintEvent(self, event: QPaintEvent) -> None:
        colors, height = theme.colors, theme.px(_LINE_PIXELS)
        widths = [text_width(text) + _GAP + 3 for line in self.lines for text in line[1:]]
        with QPainter(self) as painter:
            for index, (name, *values) in enumerate(self.lines):
                is_heading = self._headed and index == 0
                cell = min(max([theme.px(56), *widths]), self.width() * 0.76 / len(values))
                left = self.width() - cell * len(values)
                room = left + cell - min(text_width(values[0]), cell) - 4
                color = colors.text if is_heading else colors.muted
                draw_text(
                    painter, QRectF(0, index * height, room, height), name, color, bold=is_heading
                )
                for place, text in enumerate(values):
                    area = QRectF(left + place * cell + _GAP, index * height, cell - _GAP, height)
                    heading_color = theme.of_rows(RowSet(text)) if text in RowSet else colors.muted
                    draw_text(
                        painter, area, text, heading_color if is_heading else colors.text, "right"
                    )
