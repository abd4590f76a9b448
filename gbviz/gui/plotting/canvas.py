"""Fast drawing in data coordinates, the same on screen and in vector figures.

Colours are the theme's strings, sizes are pixels before the theme's scale, and text is plain.
"""

from functools import cached_property, lru_cache
from math import ceil, hypot
from typing import Any

import numpy as np
from pyqtgraph.functions import create_qpolygonf, ndarray_from_qpolygonf
from pyqtgraph.Qt.internals import PrimitiveArray
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QImage, QPaintEngine, QPainter, QPen, QPixmap, QPolygonF

from gbviz.gui import theme
from gbviz.gui.plotting.text import draw_column, draw_text, text_height, text_width

Limits = tuple[float, float]

MOST_ZOOM = 50

_LARGE_CELL = 8  # pixels; Qt steps through an image in fixed point, and misplaces larger cells
_FAR = 30_000  # pixels; Qt's rasteriser is slow or wrong beyond
_STYLES = {"-": Qt.PenStyle.SolidLine, "--": Qt.PenStyle.DashLine, ":": Qt.PenStyle.DotLine}
_FRAGMENTS = PrimitiveArray(QPainter.PixmapFragment, 10)
_SEGMENTS = PrimitiveArray(QLineF, 4)
_BARS = PrimitiveArray(QRectF, 4)


class Axes:
    """The mapping between data and a rectangle of pixels."""

    def __init__(
        self, rect: QRectF, x: Limits = (0, 1), y: Limits = (0, 1), is_zoomed: bool = False
    ) -> None:
        self.rect, self.x_limits, self.y_limits, self.is_zoomed = rect, x, y, is_zoomed
        # A line's end that a zoom puts out of sight must keep its place, or the slope would change.
        self._far = max(_FAR, is_zoomed * MOST_ZOOM * max(rect.right(), rect.bottom()))
        self._left, self._bottom = rect.left(), rect.bottom()
        self._x_scale = max(rect.width(), 1) / ((x[1] - x[0]) or 1)
        self._y_scale = max(rect.height(), 1) / ((y[1] - y[0]) or 1)

    def px(self, x: Any) -> Any:
        return _bounded(self._left + (x - self.x_limits[0]) * self._x_scale, self._far)

    def py(self, y: Any) -> Any:
        return _bounded(self._bottom - (y - self.y_limits[0]) * self._y_scale, self._far)

    def point(self, x: float, y: float) -> QPointF:
        return QPointF(self.px(x), self.py(y))

    def data(self, point: QPointF) -> tuple[float, float]:
        x = self.x_limits[0] + (point.x() - self._left) / self._x_scale
        return x, self.y_limits[0] + (self._bottom - point.y()) / self._y_scale

    def nearest(self, xs: np.ndarray, ys: np.ndarray, x: float, y: float) -> int | None:
        """The point within a finger's reach of (x, y), if any."""
        away = np.hypot(self.px(xs) - self.px(x), self.py(ys) - self.py(y))
        close = np.flatnonzero(away <= theme.px(9))
        return int(close[away[close].argmin()]) if len(close) else None


class Canvas(Axes):
    def __init__(
        self,
        painter: QPainter,
        rect: QRectF,
        x: Limits = (0, 1),
        y: Limits = (0, 1),
        is_zoomed: bool = False,
    ) -> None:
        super().__init__(rect, x, y, is_zoomed)
        self.painter = painter
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)  # no JPEG in a PDF

    @cached_property
    def density(self) -> float:
        """The device's pixels for each of ours."""
        device = self.painter.deviceTransform()
        return hypot(device.m11(), device.m12())

    @cached_property
    def _is_raster(self) -> bool:
        return self.painter.paintEngine().type() == QPaintEngine.Type.Raster

    def line(
        self, x: Any, y: Any, color: str, width: float = 1.6, style: str = "-", alpha: float = 1.0
    ) -> None:
        """A curve through the finite points."""
        points = self._pixels(x, y)
        if len(points) > 3 * self.rect.width():
            points = _envelope(points, ceil(len(points) / max(self.rect.width(), 1)))
        self.painter.setPen(pen(color, width, style, alpha))
        is_long = alpha == 1 and len(points) > 40  # joins and dashes are what makes Qt slow
        if is_long and style == "-":
            self._draw_segments(np.hstack([points[:-1], points[1:]]))
        elif is_long and self._is_raster:
            self.painter.setPen(pen(color, width))
            self._draw_segments(_dashes(points, pen(color, width, style)))
        elif len(points) > 1:
            self.painter.drawPolyline(_polygon(points))

    def segments(
        self, x0: Any, y0: Any, x1: Any, y1: Any, color: str, width: float = 1, alpha: float = 1.0
    ) -> None:
        ends = np.broadcast_arrays(self.px(x0), self.py(y0), self.px(x1), self.py(y1))
        lines = np.column_stack([np.ravel(end) for end in ends])
        self.painter.setPen(pen(color, width, "-", alpha))
        self._draw_segments(lines[np.isfinite(lines).all(axis=1)])

    def steps(
        self, edges: np.ndarray, heights: np.ndarray, color: str, width: float, style: str = "-"
    ) -> None:
        """A curve that is flat from each edge to the next."""
        self.line(*step_corners(edges, heights), color, width, style)

    def faint_lines(self, x: np.ndarray, ys: np.ndarray, color: str, strength: float) -> None:
        """Many curves, as pale as lines of width 1 in this tint of the colour.

        Qt draws lines of one device pixel four times as fast, so they are thinner and darker.
        """
        width = 1 / max(self.density * theme.scale, 1) if self._is_raster else 1
        color = theme.tint(color, min(strength / width, 1))
        self.segments(x[:-1], ys[:, :-1], x[1:], ys[:, 1:], color, width)

    def vline(self, x: float, color: str, width: float = 1, style: str = "-") -> None:
        self.painter.setPen(pen(color, width, style))
        self.painter.drawLine(QLineF(self.px(x), self.rect.top(), self.px(x), self.rect.bottom()))

    def hline(self, y: float, color: str, width: float = 1, style: str = "-") -> None:
        self.painter.setPen(pen(color, width, style))
        self.painter.drawLine(QLineF(self.rect.left(), self.py(y), self.rect.right(), self.py(y)))

    def band(self, x: Any, low: Any, high: Any, color: str, alpha: float = 1.0) -> None:
        upper, lower = self._pixels(x, high), self._pixels(x, low)
        every = max(1, len(upper) // max(int(self.rect.width()), 1))
        outline = np.vstack([upper[::every], lower[::-every]])
        self.painter.setPen(Qt.PenStyle.NoPen)
        self.painter.setBrush(theme.color(color, alpha))
        is_fine = self._is_raster and self.density >= 2  # steps of half a pixel do not show
        self.painter.setRenderHint(QPainter.RenderHint.Antialiasing, not is_fine)
        self.painter.drawPolygon(_polygon(outline))
        self.painter.setRenderHint(QPainter.RenderHint.Antialiasing)

    def box(self, x0: float, y0: float, x1: float, y1: float, color: str, alpha: float = 1) -> None:
        area = QRectF(self.point(x0, y0), self.point(x1, y1)).normalized()
        self.painter.fillRect(area, theme.color(color, alpha))

    def bars(self, x: np.ndarray, heights: Any, color: str, width: float, alpha: float = 1) -> None:
        """Upright bars from 0, a pixel wide at least. `width` is in the units of `x`."""
        self._draw_uprights(x, 0.0, heights, color, max(abs(width * self._x_scale), 1.0), alpha)

    def sticks(self, x: np.ndarray, y0: Any, y1: Any, color: str, width: float) -> None:
        """Upright lines, which are many times quicker than `segments`. `width` is in pixels."""
        self._draw_uprights(x, y0, y1, color, max(theme.px(width), 1), 1)

    def _draw_uprights(
        self, x: np.ndarray, y0: Any, y1: Any, color: str, wide: float, alpha: float
    ) -> None:
        xs, starts, ends = np.broadcast_arrays(self.px(x), self.py(y0), self.py(y1))
        keep = np.isfinite(xs + starts + ends)
        if count := int(keep.sum()):
            _BARS.resize(count)
            bars = _BARS.ndarray()
            bars[:, 0], bars[:, 1] = xs[keep] - wide / 2, np.minimum(starts, ends)[keep]
            bars[:, 2], bars[:, 3] = wide, np.abs(ends - starts)[keep]
            self.painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
            self.painter.setPen(Qt.PenStyle.NoPen)
            self.painter.setBrush(theme.color(color, alpha))
            self.painter.drawRects(*_BARS.drawargs())
            self.painter.setRenderHint(QPainter.RenderHint.Antialiasing)

    def dots(
        self, x: Any, y: Any, color: str, size: Any = 4.0, alpha: float = 1.0, hollow: bool = False
    ) -> None:
        """Points of one colour; `size` is one diameter, or one per point."""
        xs, ys = self.px(np.asarray(x, float)), self.py(np.asarray(y, float))
        is_each = isinstance(size, np.ndarray)
        if not (keep := np.isfinite(xs + ys)).all():
            xs, ys, size = xs[keep], ys[keep], size[keep] if is_each else size
        if not len(xs):
            return
        sizes = size * theme.scale
        if not self._is_raster:
            _set_dot_style(self.painter, color, alpha, hollow)
            for cx, cy, diameter in np.broadcast(xs, ys, sizes):
                self.painter.drawEllipse(QPointF(cx, cy), diameter / 2, diameter / 2)
            return
        zoom, largest = self.density, round(float(sizes.max() if is_each else sizes), 1)
        stamp = _dot_stamp(color, alpha, hollow, largest, round(zoom, 2), theme.scale)
        _FRAGMENTS.resize(len(xs))
        fragments = _FRAGMENTS.ndarray()
        fragments[:] = (0, 0, 0, 0, stamp.width(), stamp.height(), 1 / zoom, 1 / zoom, 0, 1)
        fragments[:, 0], fragments[:, 1] = xs, ys
        if is_each:
            fragments[:, 6] = fragments[:, 7] = sizes / largest / zoom
        self.painter.drawPixmapFragments(*_FRAGMENTS.drawargs(), stamp)  # type: ignore[call-arg]

    def marker(self, x: float, y: float, color: str, size: float = 9) -> None:
        """One point that stands out."""
        if np.isfinite(self.px(x) + self.py(y)):
            self.painter.setPen(pen(theme.colors.card, 1.5))
            self.painter.setBrush(theme.color(color))
            radius = size * theme.scale / 2 + 0.5
            self.painter.drawEllipse(self.point(x, y), radius, radius)

    def image(self, rgb: np.ndarray, x: Limits, y: Limits, smooth: bool = False) -> None:
        """(height, width, 3) uint8, with its first row at `y[0]`."""
        target = QRectF(self.point(x[0], y[1]), self.point(x[1], y[0]))
        pixels = np.ascontiguousarray(rgb[::-1] if target.height() > 0 else rgb)
        target = target.normalized()
        if self.is_zoomed and not smooth:
            pixels, target = _part_within(pixels, target, self.rect)
        height, width = pixels.shape[:2]
        image = QImage(pixels.data, width, height, 3 * width, QImage.Format.Format_RGB888)
        self.painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, smooth)
        self.painter.drawImage(target, image.copy())
        self.painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, False)

    def cells(self, rgb: np.ndarray) -> None:
        """An image of a few unit squares from the origin; in a vector figure, each is a shape."""
        if self._is_raster:
            self.image(rgb, (0, rgb.shape[1]), (0, rgb.shape[0]))
            return
        for y, x in np.ndindex(rgb.shape[:2]):
            self.box(x, y, x + 1.02, y + 1.02, theme.name_of(rgb[y, x]))

    def label(
        self, x: float, y: float, text: str, color: str, side: str = "ne", **style: Any
    ) -> QRectF:
        """Text on the compass `side` of a point ("" for centred), kept inside the axes.

        A point that a zoom has put out of sight gets no label.
        """
        if self._is_zoomed_past(self.point(x, y)):
            return QRectF()
        size = {key: style[key] for key in ("size", "bold") if key in style}
        width = min(text_width(text, **size) + 2, self.rect.width())
        height, gap = text_height(size.get("size", 1.0)), theme.px(3)
        left = self.px(x) + (gap if "e" in side else -gap - width if "w" in side else -width / 2)
        top = self.py(y) + (gap if "s" in side else -gap - height if "n" in side else -height / 2)
        left = max(self.rect.left(), min(left, self.rect.right() - width))
        top = max(self.rect.top(), min(top, self.rect.bottom() - height))
        area = QRectF(left, top, width, height)
        if np.isfinite(left + top):
            draw_text(self.painter, area, text, color, "center", **style)
        return area

    def text_column(
        self, x: float, entries: list[tuple[float, str, str]], size: float = 1, bold: bool = False
    ) -> None:
        """Texts that end at `x`, given as (y, text, colour). Much quicker than a `label` each."""
        lines = [(self.py(y), text, color) for y, text, color in entries]
        draw_column(self.painter, self.px(x), lines, size, bold)

    def labels(self, x: float, entries: list[tuple[float, str, str]], side: str = "w") -> None:
        """Label the ends of curves, given as (y, text, colour), clear of each other.

        They go above their curves. Where there is room beneath, the lowest of several goes under,
        and so does one that has none above.
        """
        height, floor, gap = text_height(0.92), self.rect.bottom(), theme.px(4)
        shown = (each for each in entries if not self._is_zoomed_past(self.point(x, each[0])))
        placed = sorted(((self.py(y), text, c) for y, text, c in shown if y == y), reverse=True)
        for index, (end, text, color) in enumerate(placed):
            is_cramped = end - height < self.rect.top()
            under = (is_cramped or (index == 0 and len(placed) > 1)) and end + height <= floor
            highest = self.rect.top() + height * (len(placed) - index)
            floor = min(floor, max(end + gap + height if under else end - gap, highest))
            y = self.data(QPointF(0, floor - height / 2))[1]
            self.label(x, y, text, color, side, size=0.92, backed=not under)
            floor -= height

    def _is_zoomed_past(self, point: QPointF) -> bool:
        return self.is_zoomed and not self.rect.adjusted(-1, -1, 1, 1).contains(point)

    def _pixels(self, x: Any, y: Any) -> np.ndarray:
        """A curve's finite points. When zoomed, only its stretch in sight, so none is thinned."""
        points = np.column_stack([self.px(np.asarray(x, float)), self.py(np.asarray(y, float))])
        points = points[np.isfinite(points).all(axis=1)]
        if not self.is_zoomed:
            return points
        sides = np.digitize(points[:, 0], (self.rect.left(), self.rect.right())) - 1
        seen = np.flatnonzero(abs(sides[:-1] + sides[1:]) < 2)  # not both ends off the same side
        return points[seen[0] : seen[-1] + 2] if len(seen) else points[:0]

    def _draw_segments(self, lines: np.ndarray) -> None:
        if len(lines):
            _SEGMENTS.resize(len(lines))
            _SEGMENTS.ndarray()[:] = lines
            self.painter.drawLines(*_SEGMENTS.drawargs())


def step_corners(edges: np.ndarray, heights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The points of `Canvas.steps`."""
    starts = np.flatnonzero(np.diff(heights, prepend=np.inf))
    return np.append(edges[starts], edges[-1]).repeat(2)[1:-1], heights[starts].repeat(2)


def pen(color: str, width: float = 1, style: str = "-", alpha: float = 1.0) -> QPen:
    return _pen(color, width * theme.scale, style, alpha)


@lru_cache(maxsize=1024)
def _pen(color: str, width: float, style: str, alpha: float) -> QPen:
    return QPen(theme.color(color, alpha), width, _STYLES[style], Qt.PenCapStyle.SquareCap)


def _bounded(pixels: Any, far: float) -> Any:
    if isinstance(pixels, np.ndarray):
        return np.minimum(np.maximum(pixels, -far), far)
    return -far if pixels < -far else far if pixels > far else float(pixels)


def _part_within(pixels: np.ndarray, target: QRectF, rect: QRectF) -> tuple[np.ndarray, QRectF]:
    """The part of an image that lies in `rect`, and its place. Large cells become single pixels."""
    (height, width), seen = pixels.shape[:2], target & rect
    if max(target.width() / width, target.height() / height) < _LARGE_CELL or seen.isEmpty():
        return pixels, target

    def cells(start: float, length: float, origin: float, whole: float, count: int) -> np.ndarray:
        middles = np.linspace(start, start + length, 2 * ceil(length) + 1)[1::2]
        return ((middles - origin) * count / whole).astype(int)

    rows = cells(seen.top(), seen.height(), target.top(), target.height(), height)
    columns = cells(seen.left(), seen.width(), target.left(), target.width(), width)
    return pixels.take(columns, axis=1, mode="clip").take(rows, axis=0, mode="clip"), seen


def _polygon(points: np.ndarray) -> QPolygonF:
    polygon = create_qpolygonf(len(points))
    if len(points):
        ndarray_from_qpolygonf(polygon)[:] = points
    return polygon


def _envelope(points: np.ndarray, group: int) -> np.ndarray:
    """The lowest and highest point of each group, in order, so that no spike is lost."""
    heights = points[: len(points) // group * group, 1].reshape(-1, group)
    starts = np.arange(len(heights)) * group
    lowest, highest = starts + heights.argmin(axis=1), starts + heights.argmax(axis=1)
    return points[np.unique(np.r_[0, lowest, highest, len(points) - 1])]


def _dashes(points: np.ndarray, dashed: QPen) -> np.ndarray:
    """The pieces of a curve that this pen would draw."""
    on, off = (widths * dashed.widthF() for widths in dashed.dashPattern())
    along = np.r_[0, np.hypot(*np.diff(points, axis=0).T).cumsum()]
    starts = np.arange(0, along[-1], on + off)
    stops = np.sort(np.r_[along, starts, starts + on])
    ends = np.column_stack([np.interp(stops, along, side) for side in points.T])
    return np.hstack([ends[:-1], ends[1:]])[(stops[:-1] + stops[1:]) / 2 % (on + off) < on]


def _set_dot_style(painter: QPainter, color: str, alpha: float, hollow: bool) -> None:
    painter.setPen(pen(color, 1.1, "-", alpha) if hollow else Qt.PenStyle.NoPen)
    painter.setBrush(Qt.BrushStyle.NoBrush if hollow else theme.color(color, alpha))


@lru_cache(maxsize=512)
def _dot_stamp(
    color: str, alpha: float, hollow: bool, diameter: float, zoom: float, scale: float
) -> QPixmap:
    side = ceil((diameter + 2 * scale) * zoom)
    stamp = QPixmap(side, side)
    stamp.fill(Qt.GlobalColor.transparent)
    with QPainter(stamp) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.translate(side / 2, side / 2)
        painter.scale(zoom, zoom)
        _set_dot_style(painter, color, alpha, hollow)
        painter.drawEllipse(QPointF(), diameter / 2, diameter / 2)
    return stamp
