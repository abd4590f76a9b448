"""One axis of a plot: its title, and ticks that stand apart."""

import math
from typing import Any

import pyqtgraph as pg

from gbviz.gui import theme
from gbviz.gui.plotting.canvas import Limits, text_width
from gbviz.gui.plotting.ticks import PIXELS_PER_TICK, Ticker, number_ticks, with_short_names

TICK_TEXT = 0.92


class PlotAxis(pg.AxisItem):
    def __init__(self, side: str) -> None:
        super().__init__(side, maxTickLength=3)
        self.ticker: Ticker | None = number_ticks
        self.title = ""
        self._texts: dict[float, str] = {}
        self.enableAutoSIPrefix(False)
        self.setStyle(hideOverlappingLabels=False, textFillLimits=[(0, 9)], tickTextOffset=3)

    def ticks_for(self, limits: Limits, length: float) -> list[tuple[float, str]]:
        if self.ticker is None:
            return []
        flat = self.orientation == "bottom"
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

    def tickValues(self, minVal: float, maxVal: float, size: float) -> list[Any]:
        self._texts = dict(self.ticks_for((minVal, maxVal), size))
        return [(1.0, list(self._texts))]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        return [self._texts.get(value, "") for value in values]
