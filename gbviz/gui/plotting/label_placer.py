"""Labels that keep clear of each other and of the curves."""

from functools import cache
from itertools import product
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSizeF

from gbviz.gui import theme
from gbviz.gui.plotting.canvas import Canvas, pen
from gbviz.gui.plotting.text import draw_text, text_height, text_width

_SIZE = 0.96
_SIDES = ("nw", "ne", "se", "sw", "e", "w", "n", "s")
_GAPS = (6, 20, 40)  # pixels from the point; beyond the first, a line leads to it
_SPACING = 4  # pixels between the points that stand for a curve
_OPTIONAL = 5.0  # the most that an optional label may cost, where a point of a curve costs 1


class LabelPlacer:
    def __init__(self, canvas: Canvas) -> None:
        self._canvas = canvas
        self._points = np.empty((3, 0))  # x, y and the cost of covering it
        self._taken: list[QRectF] = []
        self.texts: list[str] = []

    def avoid(self, x: Any, y: Any, cost: float = 1.0) -> None:
        """A curve that labels should rather not cover."""
        canvas, rect = self._canvas, self._canvas.rect
        xs = np.fmax(np.fmin(canvas.px(np.asarray(x, float)), rect.right() + 50), -50)
        ys = np.fmax(np.fmin(canvas.py(np.asarray(y, float)), rect.bottom() + 50), -50)
        along = np.append(0, np.hypot(np.diff(xs), np.diff(ys)).cumsum())
        stops = np.arange(0, along[-1], theme.px(_SPACING))
        points = np.interp(stops, along, xs), np.interp(stops, along, ys), np.full(len(stops), cost)
        self._points = np.concatenate([self._points, points], axis=1)

    def keep_clear(self, x: float, y: float) -> None:
        """A marker that no label may cover."""
        centre, reach = self._canvas.point(x, y), theme.px(5)
        if np.isfinite(x + y):
            self._taken.append(QRectF(centre, centre).adjusted(-reach, -reach, reach, reach))

    def place(
        self,
        text: str,
        color: str,
        points: list[tuple[float, float]],
        side: str,
        bold: bool = False,
        optional: bool = False,
    ) -> None:
        """By one of the points: the first, and on that compass `side`, if there is room."""
        canvas, rect = self._canvas, self._canvas.rect
        anchors = [canvas.point(*point) for point in points]
        anchors = [each for each in anchors if rect.adjusted(-1, -1, 1, 1).contains(each)]
        size = QSizeF(text_width(text, _SIZE, bold) + 2, text_height(_SIZE))
        if size.width() > rect.width():
            return
        best, least = None, _OPTIONAL if optional else np.inf
        for cost, at, far, way in _options(len(anchors), side):
            if cost >= least:  # nor can any later one be better
                break
            wanted = _corner(anchors[at], theme.px(_GAPS[far]), way, size)
            area = QRectF(_within(wanted, rect.adjusted(0, 0, -size.width(), -size.height())), size)
            if not any(map(area.intersects, self._taken)):
                moved = (area.topLeft() - wanted).manhattanLength() / theme.px(20)
                if (total := cost + moved + self._covered(area)) < least:
                    best, least = (area, anchors[at], far), total
        if best is None:
            return
        area, anchor, far = best
        if far:
            canvas.painter.setPen(pen(color, 0.8, alpha=0.6))
            canvas.painter.drawLine(anchor, _within(anchor, area))
        draw_text(canvas.painter, area, text, color, "center", _SIZE, bold, backed=True)
        self._taken.append(area)
        self.texts.append(text)

    def _covered(self, area: QRectF) -> float:
        xs, ys, costs = self._points
        is_under = (xs > area.left()) & (xs < area.right()) & (ys > area.top())
        return float(costs @ (is_under & (ys < area.bottom())))


@cache
def _options(anchors: int, side: str) -> list[tuple[float, int, int, str]]:
    """(cost, anchor, gap, side), the most wanted first."""
    ways = product(range(anchors), range(len(_GAPS)), _SIDES)
    options = [(1.5 * at + 3 * far + (way != side), at, far, way) for at, far, way in ways]
    return sorted(options, key=lambda option: option[0])


def _within(point: QPointF, rect: QRectF) -> QPointF:
    x, y = point.x(), point.y()
    return QPointF(max(min(x, rect.right()), rect.left()), max(min(y, rect.bottom()), rect.top()))


def _corner(point: QPointF, gap: float, side: str, size: QSizeF) -> QPointF:
    width, height = size.width(), size.height()
    across = gap if "e" in side else -gap - width if "w" in side else -width / 2
    gap *= 0.5 if len(side) == 2 else 1
    down = gap if "s" in side else -gap - height if "n" in side else -height / 2
    return point + QPointF(across, down)
