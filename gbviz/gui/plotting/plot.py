"""A pyqtgraph plot whose content is painted by two functions: a cached backdrop and a front."""

import html
import math
from collections.abc import Callable
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QWheelEvent
from PySide6.QtWidgets import QFrame, QGraphicsGridLayout, QGraphicsItem, QSizePolicy, QToolTip

from gbviz.gui import theme
from gbviz.gui.guard import guarded
from gbviz.gui.plotting.canvas import Axes, Canvas, Limits, elided, text_height, text_width
from gbviz.gui.plotting.ticks import PIXELS_PER_TICK, Ticker, number_ticks, with_short_names
from gbviz.gui.widgets.labels import show_tip

Draw = Callable[[Canvas], object]

_TICK_TEXT = 0.92
_DRAG_PIXELS = 4


class _Axis(pg.AxisItem):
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
        ticks = self.ticker(min(limits), max(limits), most)
        unit = length / (abs(limits[1] - limits[0]) or 1) if flat else math.inf
        ticks = with_short_names(ticks, _TICK_TEXT, unit)
        if flat and len(ticks) > 1:  # long labels are thinned until they stand apart
            room = unit * (ticks[1][0] - ticks[0][0])
            widest = max(text_width(text, _TICK_TEXT) for _, text in ticks) + theme.px(6)
            ticks = ticks[:: int(widest // max(room, 1)) + 1]
            last, text = ticks[-1]
            beyond = unit * (max(limits) - last) + theme.px(10)
            if beyond < text_width(text, _TICK_TEXT) / 2:  # the widget's edge would cut it
                ticks.pop()
        return ticks

    def tickValues(self, minVal: float, maxVal: float, size: float) -> list[Any]:
        self._texts = dict(self.ticks_for((minVal, maxVal), size))
        return [(1.0, list(self._texts))]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        return [self._texts.get(value, "") for value in values]


class _Layer(pg.GraphicsObject):
    """Lives in pixels, so that data near 1e9 or 1e-9 never passes through Qt's transforms."""

    def __init__(self, plot: Plot, draw: Draw) -> None:
        super().__init__()
        self._plot, self._draw, self._area = plot, draw, QRectF()

    def place(self, area: QRectF) -> None:
        self.prepareGeometryChange()
        self._area = area

    def boundingRect(self) -> QRectF:
        return self._area

    @guarded
    def paint(self, painter: QPainter, *_: Any) -> None:
        painter.save()
        try:
            painter.setClipRect(self._area, Qt.ClipOperation.IntersectClip)
            self._draw(Canvas(painter, self._area, self._plot.x_limits, self._plot.y_limits))
        finally:
            painter.restore()


class Plot(pg.GraphicsView):
    """Signals carry data coordinates. A press that does not move ends in `clicked`."""

    pressed = Signal(float, float)
    dragged = Signal(float, float)
    released = Signal(float, float)
    clicked = Signal(float, float)
    double_clicked = Signal(float, float)
    hovered = Signal(float, float)
    left = Signal()
    resized = Signal()
    brushed = Signal(float, float, float, float)  # x0, x1, y0, y1, if `brushable`

    def __init__(self, name: str, draw: Draw | None = None, backdrop: Draw | None = None) -> None:
        super().__init__(background=None)
        self.setAccessibleName(name)
        self.x_limits: Limits = (0, 1)
        self.y_limits: Limits = (0, 1)
        self.tip: Callable[[float, float], str | None] | None = None  # the hover read-out
        self.brushable = False
        self._own_margin = 0.0
        self._stack: list[Plot] = []
        self._press: QPointF | None = None
        self._drag: QPointF | None = None
        self._draw = draw
        self._axes = {side: _Axis(side) for side in ("left", "bottom")}
        # pyqtgraph's PlotItem would add fifty hidden widgets, and menus that are never freed.
        self._item, self._inside = pg.GraphicsWidget(), pg.GraphicsWidget()
        self._grid = QGraphicsGridLayout(self._item)
        self._grid.setSpacing(0)
        self._grid.addItem(self._axes["left"], 0, 0)
        self._grid.addItem(self._inside, 0, 1)
        self._grid.addItem(self._axes["bottom"], 1, 1)
        self._grid.setRowStretchFactor(0, 1)
        self._grid.setColumnStretchFactor(1, 1)
        self.setCentralItem(self._item)
        self._backdrop = _Layer(self, backdrop or id)
        self._front = _Layer(self, self._draw_front)
        self._backdrop.setVisible(backdrop is not None)
        for layer in (self._backdrop, self._front):
            self.scene().addItem(layer)
        self._inside.geometryChanged.connect(self._place_layers)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setMinimumSize(110, 70)
        self.setAcceptDrops(False)
        self.setCacheMode(self.CacheModeFlag.CacheNone)  # else figures get a bitmap background
        self.set_cached(True)
        self.restyle()

    @property
    def axes(self) -> Axes:
        """Maps data to this widget's pixels and back."""
        return Axes(self._front.boundingRect(), self.x_limits, self.y_limits)

    def set_axes(
        self,
        x: Limits,
        y: Limits,
        x_title: str = "",
        y_title: str = "",
        x_ticks: Ticker | None = number_ticks,
        y_ticks: Ticker | None = number_ticks,
    ) -> None:
        """Set the axes, and redraw. Reversed limits flip an axis; no ticker hides its ticks."""
        wanted = {"bottom": (x_title, x_ticks), "left": (y_title, y_ticks)}
        current = {side: (axis.title, axis.ticker) for side, axis in self._axes.items()}
        if (x, y, wanted) != (self.x_limits, self.y_limits, current):
            self.x_limits, self.y_limits = x, y
            for side, axis in self._axes.items():
                axis.title, axis.ticker = wanted[side]
            self._axes["bottom"].setRange(*x)
            self._axes["left"].setRange(*y)
            self._fit_axes()
        self.redraw(backdrop=True)

    def hide_axes(self) -> None:
        for axis in self._axes.values():
            axis.hide()

    def align_with(self, *others: Plot) -> None:
        """Give stacked plots one left margin, whatever their ticks."""
        for plot in (self, *others):
            plot._stack = [self, *others]

    def redraw(self, backdrop: bool = False) -> None:
        self._front.update()
        if backdrop:
            self._backdrop.update()

    def set_cached(self, cached: bool) -> None:
        """Figures switch the cache off, so that they come out as vectors."""
        mode = QGraphicsItem.CacheMode
        axes: list[Any] = list(self._axes.values())
        for item in (self._backdrop, *axes, *(axis.label for axis in axes)):
            item.setCacheMode(mode.DeviceCoordinateCache if cached else mode.NoCache)

    def restyle(self) -> None:
        self.setBackground(theme.colors.card)
        self._grid.setContentsMargins(0, theme.px(7), theme.px(10), 0)
        for axis in self._axes.values():
            axis.setPen(theme.colors.faint)
            axis.setTextPen(theme.colors.muted)
            axis.setTickFont(theme.font(_TICK_TEXT))
            axis.label.setFont(theme.font(_TICK_TEXT))
        self._fit_axes()
        self.redraw(backdrop=True)

    def _fit_axes(self) -> None:
        line, left, bottom = text_height(_TICK_TEXT), self._axes["left"], self._axes["bottom"]
        ticks = left.ticks_for(self.y_limits, self.height())
        widest = max((text_width(text, _TICK_TEXT) for _, text in ticks), default=0)
        self._own_margin = widest + 9 + (line + 3) * bool(left.title)
        stack = self._stack or [self]
        margin = max(each._own_margin for each in stack)
        for axis, room in (left, self.height() - theme.px(30)), (bottom, self.width() - margin):
            title = html.escape(elided(axis.title, room, _TICK_TEXT))
            if title != axis.labelText:
                axis.setLabel(title)
            axis.picture = None
            axis.update()
        bottom.setHeight(6 + line * (bottom.ticker is not None) + (line + 1) * bool(bottom.title))
        for plot in stack:
            plot._axes["left"].setWidth(margin)
            plot._grid.activate()

    def _place_layers(self) -> None:
        for layer in (self._backdrop, self._front):
            layer.place(self._inside.geometry())

    def _draw_front(self, canvas: Canvas) -> None:
        if self._draw is not None:
            self._draw(canvas)
        if self.brushable and self._press is not None and self._drag is not None:
            canvas.box(*canvas.data(self._press), *canvas.data(self._drag), theme.colors.text, 0.12)

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        if event is not None:
            self._fit_axes()
            self.resized.emit()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._press, self._drag = event.position(), None
            self.pressed.emit(*self.axes.data(self._press))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)
        self.double_clicked.emit(*self.axes.data(event.position()))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        position = event.position()
        x, y = self.axes.data(position)
        if self._press is None:
            inside = self.axes.rect.contains(position)
            show_tip(self, event, self.tip(x, y) if self.tip and inside else None)
            self.hovered.emit(x, y)
        elif self._drag is not None or (position - self._press).manhattanLength() > _DRAG_PIXELS:
            self._drag = position
            self.dragged.emit(x, y)
            if self.brushable:
                self.redraw()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._press is None or event.button() != Qt.MouseButton.LeftButton:
            return
        (x0, y0), (x, y) = self.axes.data(self._press), self.axes.data(event.position())
        moved, self._press, self._drag = self._drag is not None, None, None
        self.released.emit(x, y)
        if not moved:
            self.clicked.emit(x, y)
        elif self.brushable:
            self.brushed.emit(*sorted((x0, x)), *sorted((y0, y)))
            self.redraw()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # axes stay fixed; a scroll area around the plot may use it

    def contextMenuEvent(self, event: QEvent) -> None:
        event.ignore()  # the view around the plot has the menu

    def leaveEvent(self, event: QEvent) -> None:
        QToolTip.hideText()
        self.left.emit()
