"""One axis of a plot: its line, its title, and ticks that stand apart."""

import math

from PySide6.QtCore import QLineF, QRectF
from PySide6.QtGui import QPainter

from gbviz.gui import theme
from gbviz.gui.plotting.canvas import Axes, Limits, pen
from gbviz.gui.plotting.text import draw_text, text_height, text_width
from gbviz.gui.plotting.ticks import PIXELS_PER_TICK, Ticker, number_ticks, with_short_names

TICK_TEXT = 0.92

_TICK_PIXELS, _TEXT_GAP = 3, 6  # from the axis's line


class PlotAxis:
    """The flat axis lies below the data, and the upright one to its left."""

    def __init__(self, is_flat: bool) -> None:
        self.is_flat = is_flat
        self.ticker: Ticker | None = number_ticks
        self.title = ""

    def ticks_for(self, limits: Limits, length: float) -> list[tuple[float, str]]:
        if self.ticker is None:
            return []
        flat = self.is_flat
        most = max(2, int(length / theme.px(PIXELS_PER_TICK if flat else 25)))
        low, high = sorted(limits)
        slack = (high - low) * 1e-6  # a tick at the very end may be rounded past it
        ticks = [t for t in self.ticker(low, high, most) if low - slack <= t[0] <= high + slack]
        unit = length / (abs(limits[1] - limits[0]) or 1) if flat else math.inf
        ticks = with_short_names(ticks, TICK_TEXT, unit)
        if flat and len(ticks) > 1:  # long labels are thinned until they stand apart
            room = unit * (ticks[1][0] - ticks[0][0])
            widest = max(text_width(text, TICK_TEXT) for _, text in ticks) + theme.px(6)
            ticks = ticks[:: int(widest // max(room, 1)) + 1]
            last, text = ticks[-1]
            beyond = unit * (high - last) + theme.px(10)
            if beyond < text_width(text, TICK_TEXT) / 2:  # the widget's edge would cut it
                ticks.pop()
        return ticks

    def thickness(self, ticks: list[tuple[float, str]]) -> int:
        """The pixels that these ticks and the title need, beside the data."""
        line = text_height(TICK_TEXT)
        if self.is_flat:
            return math.ceil(6 + line * (self.ticker is not None) + (line + 1) * bool(self.title))
        widest = max((text_width(text, TICK_TEXT) for _, text in ticks), default=0)
        return math.ceil(widest + _TEXT_GAP + 3 + (line + 3) * bool(self.title))

    def title_area(self, data: QRectF, whole: QRectF) -> QRectF:
        """At the widget's edge, centred on the data as far as there is room."""
        line, room = text_height(TICK_TEXT), whole.width() if self.is_flat else whole.height()
        length = min(text_width(self.title, TICK_TEXT) + 1, room)
        middle = data.center().x() if self.is_flat else data.center().y()
        start = min(max(middle - length / 2, 0), room - length)
        if self.is_flat:
            return QRectF(start, whole.bottom() - line - 1, length, line)
        return QRectF(0, start, line, length)

    def draw(
        self, painter: QPainter, axes: Axes, whole: QRectF, ticks: list[tuple[float, str]]
    ) -> None:
        rect, height, color = axes.rect, text_height(TICK_TEXT), theme.colors.muted
        left, bottom = rect.left() - 0.5, rect.bottom() + 0.5  # just outside, on whole pixels
        end = (rect.right(), bottom) if self.is_flat else (left, rect.top())
        lines = [QLineF(left, bottom, *end)]
        for value, text in ticks:
            width = text_width(text, TICK_TEXT) + 1
            if self.is_flat:
                x = axes.px(value)
                lines.append(QLineF(x, bottom, x, bottom + _TICK_PIXELS))
                area = QRectF(x - width / 2, bottom + _TICK_PIXELS + 1, width, height)
            else:
                y = axes.py(value)
                lines.append(QLineF(left, y, left - _TICK_PIXELS, y))
                area = QRectF(left - _TEXT_GAP - width, y - height / 2, width, height)
            draw_text(painter, area, text, color, size=TICK_TEXT)
        painter.setPen(pen(theme.colors.faint, 1 / theme.scale))
        painter.drawLines(lines)
        if self.title:
            self._draw_title(painter, self.title_area(rect, whole))

    def _draw_title(self, painter: QPainter, area: QRectF) -> None:
        painter.save()
        if not self.is_flat:
            painter.translate(area.bottomLeft())
            painter.rotate(-90)
            area = QRectF(0, 0, area.height(), area.width())
        draw_text(painter, area, self.title, theme.colors.muted, "center", TICK_TEXT)
        painter.restore()
