"""Labels that keep clear of each other and of the curves."""

from itertools import product
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from gbviz.gui import theme
from gbviz.gui.plotting.canvas import Canvas, pen
from gbviz.gui.plotting.text import draw_text, text_height, text_width

_SIZE = 0.96
_SIDES = ("nw", "ne", "se", "sw", "e", "w", "n", "s")
_GAPS = (6, 20, 40)  # pixels from the point; beyond the first, a line leads to it
_SPACING = 4  # pixels between the points that stand for a curve
_OVERLAP = 1000.0  # the cost of covering a label, where a point of a curve costs 1


class LabelPlacer:
    def __init__(self, canvas: Canvas) -> None:
        self._canvas = canvas
        self._points = np.empty((0, 3))  # x, y and the cost of covering it
        self._taken = np.empty((0, 4))  # left, top, right, bottom
        self.texts: list[str] = []

    def avoid(self, x: Any, y: Any, cost: float = 1.0) -> None:
        """A curve that labels should rather not cover."""
        canvas, rect = self._canvas, self._canvas.rect
        xs = canvas.px(np.asarray(x, float)).clip(rect.left() - 50, rect.right() + 50)
        ys = np.nan_to_num(canvas.py(np.asarray(y, float))).clip(-50, rect.bottom() + 50)
        along = np.r_[0, np.hypot(np.diff(xs), np.diff(ys)).cumsum()]
        stops = np.arange(0, along[-1], theme.px(_SPACING))
        points = np.interp(stops, along, xs), np.interp(stops, along, ys), np.full(len(stops), cost)
        self._points = np.vstack([self._points, np.column_stack(points)])

    def keep_clear(self, x: float, y: float) -> None:
        """A marker that no label may cover."""
        centre = np.tile([self._canvas.px(x), self._canvas.py(y)], 2)
        self._taken = np.vstack([self._taken, centre + theme.px(5) * np.array([-1, -1, 1, 1])])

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
        size = np.array([text_width(text, _SIZE, bold) + 2, text_height(_SIZE)])
        if not anchors or size[0] > rect.width():
            return
        options = list(product(range(len(anchors)), range(len(_GAPS)), _SIDES))
        wanted = np.array(
            [_corner(anchors[at], theme.px(_GAPS[far]), way, *size) for at, far, way in options]
        )
        ends = np.array([rect.right(), rect.bottom()]) - size
        corners = wanted.clip([rect.left(), rect.top()], ends)
        costs = np.array([1.5 * at + 3 * far + (way != side) for at, far, way in options])
        costs += np.abs(corners - wanted).sum(axis=1) / theme.px(20) + self._costs(corners, size)
        best = int(costs.argmin())
        if costs[best] >= (5 if optional else _OVERLAP):
            return
        area, (at, far, _) = QRectF(*corners[best], *size), options[best]
        if far:
            anchor = anchors[at]
            edge = np.clip([anchor.x(), anchor.y()], corners[best], corners[best] + size)
            canvas.painter.setPen(pen(color, 0.8, alpha=0.6))
            canvas.painter.drawLine(anchor, QPointF(*edge))
        draw_text(canvas.painter, area, text, color, "center", _SIZE, bold, backed=True)
        self._taken = np.vstack([self._taken, np.r_[corners[best], corners[best] + size]])
        self.texts.append(text)

    def _costs(self, corners: np.ndarray, size: np.ndarray) -> np.ndarray:
        first, last = corners[:, None], corners[:, None] + size
        places, taken = self._points[:, :2], self._taken
        covered = ((places > first) & (places < last)).all(axis=2)
        overlaps = ((taken[:, :2] < last) & (taken[:, 2:] > first)).all(axis=2)
        return covered @ self._points[:, 2] + _OVERLAP * overlaps.sum(axis=1)


def _corner(point: QPointF, gap: float, side: str, width: float, height: float) -> list[float]:
    across = gap if "e" in side else -gap - width if "w" in side else -width / 2
    gap *= 0.5 if len(side) == 2 else 1
    down = gap if "s" in side else -gap - height if "n" in side else -height / 2
    return [point.x() + across, point.y() + down]
