"""A plot whose content is painted by two functions: a cached backdrop and a front."""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil

from PySide6.QtCore import QEvent, QMetaMethod, QPointF, QRectF, QSize, Qt, QTimer, Signal
from PySide6.QtGui import (
    QHideEvent,
    QMouseEvent,
    QNativeGestureEvent,
    QPainter,
    QPaintEvent,
    QPixmap,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import (
    QAbstractScrollArea,
    QApplication,
    QFrame,
    QSizePolicy,
    QToolTip,
)

from gbviz.gui import theme
from gbviz.gui.plotting.axis import PlotAxis
from gbviz.gui.plotting.canvas import Axes, Canvas, Limits
from gbviz.gui.plotting.text import draw_text, text_height, text_width
from gbviz.gui.plotting.ticks import Ticker, number_ticks
from gbviz.gui.plotting.zoom import AxisZoom
from gbviz.gui.widgets.labels import show_tip
from gbviz.text.glossary import explain

Draw = Callable[[Canvas], object]

ZOOM_HINT = "Double-click to reset"

_DRAG_PIXELS = 4
_ZOOM_PER_NOTCH = 1.3


@dataclass
class _Press:
    """A mouse button that is down."""

    button: Qt.MouseButton
    start: QPointF
    end: QPointF
    pans: bool
    has_moved: bool = False
    is_sent: bool = False  # as the signal `pressed`


class Plot(QAbstractScrollArea):
    """Signals carry data coordinates. A press that does not move ends in `clicked`.

    The wheel zooms. Shift or the middle button makes a drag pan, and so does a plain drag that has
    no other use. A double click resets the zoom, so a zoomed plot's clicks wait for a second one.
    """

    zoomable = True
    least_margin = 0  # pixels to the left of the data

    pressed = Signal(float, float)
    dragged = Signal(float, float)
    released = Signal(float, float)
    clicked = Signal(float, float)
    double_clicked = Signal(float, float)
    hovered = Signal(float, float)
    left = Signal()
    resized = Signal()
    zoomed = Signal()  # or panned, or reset
    brushed = Signal(float, float, float, float)  # x0, x1, y0, y1, if `brushable`

    def __init__(self, name: str, draw: Draw | None = None, backdrop: Draw | None = None) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.x_zoom = self.y_zoom = AxisZoom()
        self._subject: object = None
        self._is_figure = False
        self.tip: Callable[[float, float], str | None] | None = None  # the hover read-out
        self.brushable = False
        self._stack: list[Plot] = []
        self._press: _Press | None = None
        self._waiting_click = 0.0, 0.0
        self._click_timer = QTimer(self)
        self._click_timer.timeout.connect(self._send_waiting_click)
        self._draw, self._backdrop = draw, backdrop
        self._axes = {"left": PlotAxis(is_flat=False), "bottom": PlotAxis(is_flat=True)}
        self._left_ticks: list[tuple[float, str]] = []
        self._own_margin, self._data_area = 0, QRectF()
        self._back_pixmap = QPixmap()  # the axes and the backdrop
        self._axes_are_stale = self._backdrop_is_stale = True
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.viewport().setAutoFillBackground(False)
        self.viewport().setMouseTracking(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setMinimumSize(110, 70)
        self.restyle()

    @property
    def x_limits(self) -> Limits:
        """What is shown. `x_zoom.limits` has the whole range."""
        return self.x_zoom.shown

    @property
    def y_limits(self) -> Limits:
        return self.y_zoom.shown

    @property
    def is_zoomed(self) -> bool:
        return self.x_zoom.is_zoomed or self.y_zoom.is_zoomed

    @property
    def axes(self) -> Axes:
        """Maps data to this widget's pixels and back."""
        return Axes(self._data_area, self.x_limits, self.y_limits, self.is_zoomed)

    def set_axes(
        self,
        x: Limits,
        y: Limits,
        x_title: str = "",
        y_title: str = "",
        x_ticks: Ticker | None = number_ticks,
        y_ticks: Ticker | None = number_ticks,
        subject: object = None,
    ) -> None:
        """Set the axes, and redraw. Reversed limits flip an axis; no ticker hides its ticks.

        A zoom lasts as long as the `subject`. Without one, it lasts while the titles stay the same
        and the limits much the same.
        """
        wanted = {"bottom": (x_title, x_ticks), "left": (y_title, y_ticks)}
        current = {side: (axis.title, axis.ticker) for side, axis in self._axes.items()}
        is_alike = subject is not None or (self.x_zoom.is_like(x) and self.y_zoom.is_like(y))
        subject = (x_title, y_title) if subject is None else subject
        is_same, self._subject = is_alike and subject == self._subject, subject
        if self.is_zoomed and not (is_same and self.zoomable):
            self._click_timer.stop()
            self.reset_zoom()
        if (x, y, wanted) != (self.x_zoom.limits, self.y_zoom.limits, current):
            self.x_zoom, self.y_zoom = self.x_zoom.with_limits(x), self.y_zoom.with_limits(y)
            for side, axis in self._axes.items():
                axis.title, axis.ticker = wanted[side]
            self._fit_axes()
        self.redraw(backdrop=True)

    def zoom_by(self, factor: float, about: QPointF) -> None:
        """Magnify about a pixel. If that lies on an axis, only that axis changes."""
        rect = self.axes.rect
        across, up = Axes(rect).data(about)
        x = self.x_zoom if across < 0 else self.x_zoom.scaled(factor, min(across, 1))
        y = self.y_zoom if up < 0 else self.y_zoom.scaled(factor, min(up, 1))
        self._share_zoom(x, y)

    def reset_zoom(self) -> None:
        """Show the whole range, here and in the plots that are stacked with this one."""
        for plot in self._stack or [self]:
            plot._show_zoom(plot.x_zoom.reset(), plot.y_zoom.reset())

    def has_own_drag(self) -> bool:
        """Whether the drag that has just begun is put to use, so that it must not pan."""
        return self.brushable or self.isSignalConnected(QMetaMethod.fromSignal(self.dragged))

    def title_tip(self, title: str) -> str | None:
        """The explanation that is shown while the pointer rests on an axis's title."""
        return explain(title)

    def _pan(self, step: QPointF) -> None:
        rect = self.axes.rect
        across, up = step.x() / max(rect.width(), 1), -step.y() / max(rect.height(), 1)
        self._share_zoom(self.x_zoom.panned(across), self.y_zoom.panned(up))

    def _share_zoom(self, x: AxisZoom, y: AxisZoom) -> None:
        """Stacked plots zoom together along each axis on which they have the same limits."""
        for plot in self._stack or [self]:
            plot._show_zoom(
                x if plot.x_zoom.limits == x.limits else plot.x_zoom,
                y if plot.y_zoom.limits == y.limits else plot.y_zoom,
            )

    def _show_zoom(self, x: AxisZoom, y: AxisZoom) -> None:
        if (x, y) != (self.x_zoom, self.y_zoom):
            self.x_zoom, self.y_zoom = x, y
            self._fit_axes()
            self.zoomed.emit()

    def hide_axes(self) -> None:
        self._axes = {}
        self._fit_axes()

    def align_with(self, *others: Plot) -> None:
        """Give stacked plots one left margin, whatever their ticks, and one zoom."""
        for plot in (self, *others):
            plot._stack = [self, *others]
        if leader := next((plot for plot in reversed(self._stack) if plot.is_zoomed), None):
            leader._share_zoom(leader.x_zoom, leader.y_zoom)

    def redraw(self, backdrop: bool = False) -> None:
        self._backdrop_is_stale |= backdrop and self._backdrop is not None
        self.viewport().update()

    def set_cached(self, cached: bool) -> None:
        """Figures switch the cache off, so that they come out as vectors. They show no hint."""
        self._is_figure = not cached

    def restyle(self) -> None:
        self._fit_axes()

    def _fit_axes(self) -> None:
        """Give the axes the room that they need, and the data the rest."""
        area = QRectF(self.rect()).adjusted(0, theme.px(7), -theme.px(10), 0)
        if self._axes:
            area.adjust(0, 0, 0, -self._axes["bottom"].thickness([]))
            self._left_ticks = self._axes["left"].ticks_for(self.y_limits, area.height())
            self._own_margin = max(
                self._axes["left"].thickness(self._left_ticks), self.least_margin
            )
        self._data_area, stack = area, self._stack or [self]
        margin = max(each._own_margin for each in stack)
        for plot in stack:
            if plot is self or plot._data_area.left() != margin:
                plot._data_area.setLeft(margin)
                plot._axes_are_stale = True
                plot.redraw()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            if self._is_figure:
                self._paint_axes(painter)
                self._paint_backdrop(painter)
            else:
                painter.drawPixmap(0, 0, self._cached_back())
            self._draw_front(self._clipped_canvas(painter))

    def _cached_back(self) -> QPixmap:
        ratio = self.devicePixelRatioF()
        size = QSize(ceil(self.width() * ratio), ceil(self.height() * ratio))
        if (self._back_pixmap.size(), self._back_pixmap.devicePixelRatio()) != (size, ratio):
            self._back_pixmap, self._axes_are_stale = QPixmap(size), True
            self._back_pixmap.setDevicePixelRatio(ratio)
        if self._axes_are_stale or self._backdrop_is_stale:
            with QPainter(self._back_pixmap) as painter:
                if self._axes_are_stale:
                    self._paint_axes(painter)
                else:
                    painter.fillRect(self._data_area, theme.color(theme.colors.card))
                self._axes_are_stale = self._backdrop_is_stale = False
                self._paint_backdrop(painter)
        return self._back_pixmap

    def _paint_axes(self, painter: QPainter) -> None:
        whole, axes = QRectF(self.rect()), self.axes
        painter.fillRect(whole.adjusted(0, 0, 1, 1), theme.color(theme.colors.card))
        if self._axes:
            left, bottom = self._axes["left"], self._axes["bottom"]
            left.draw(painter, axes, whole, self._left_ticks)
            bottom.draw(
                painter, axes, whole, bottom.ticks_for(self.x_limits, self._data_area.width())
            )

    def _paint_backdrop(self, painter: QPainter) -> None:
        if self._backdrop is not None:
            painter.save()
            self._backdrop(self._clipped_canvas(painter))
            painter.restore()

    def _clipped_canvas(self, painter: QPainter) -> Canvas:
        painter.setClipRect(self._data_area)
        return Canvas(painter, self._data_area, self.x_limits, self.y_limits, self.is_zoomed)

    def _draw_front(self, canvas: Canvas) -> None:
        if self._draw is not None:
            self._draw(canvas)
        if self.brushable and (press := self._press) and press.has_moved and not press.pans:
            canvas.box(*canvas.data(press.start), *canvas.data(press.end), theme.colors.text, 0.12)
        if self.is_zoomed and not self._is_figure:
            _draw_zoom_hint(canvas)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_axes()
        self.resized.emit()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._send_waiting_click()
        is_left = event.button() == Qt.MouseButton.LeftButton
        is_shifted = is_left and event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        pans = self.zoomable and bool(is_shifted or event.button() == Qt.MouseButton.MiddleButton)
        if not (is_left or pans) or (self._press and self._press.button != event.button()):
            return
        self._press = _Press(event.button(), event.position(), event.position(), pans)
        if not (pans or self.is_zoomed):  # else it may begin a double click, which only resets
            self._send_press(self._press)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.is_zoomed and event.button() == Qt.MouseButton.LeftButton:
            self._click_timer.stop()
            self.reset_zoom()
        else:
            self.mousePressEvent(event)
            self.double_clicked.emit(*self.axes.data(event.position()))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        position, press = event.position(), self._press
        if press is None:
            show_tip(self, event, self._tip_at(position))
            self.hovered.emit(*self.axes.data(position))
        elif press.has_moved or (position - press.start).manhattanLength() > _DRAG_PIXELS:
            if not (press.has_moved or press.pans):
                self._send_press(press)
                press.pans = self.is_zoomed and not self.has_own_drag()
            step, press.end, press.has_moved = position - press.end, position, True
            if press.pans:
                self._pan(step)
                return
            self.dragged.emit(*self.axes.data(position))
            if self.brushable:
                self.redraw()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if (press := self._press) is None or event.button() != press.button:
            return
        (x0, y0), (x, y) = self.axes.data(press.start), self.axes.data(event.position())
        self._press = None
        if press.is_sent:
            self.released.emit(x, y)
        if press.pans:
            return
        if not press.is_sent:
            self._waiting_click = x, y
            self._click_timer.start(QApplication.doubleClickInterval())
        elif not press.has_moved:
            self.clicked.emit(x, y)
        elif self.brushable:
            self.brushed.emit(*sorted((x0, x)), *sorted((y0, y)))
            self.redraw()

    def _send_press(self, press: _Press) -> None:
        if not press.is_sent:
            press.is_sent = True
            self.pressed.emit(*self.axes.data(press.start))

    def _send_waiting_click(self) -> None:
        if self._click_timer.isActive():
            self._click_timer.stop()
            for signal in (self.pressed, self.released, self.clicked):
                signal.emit(*self._waiting_click)

    def _tip_at(self, position: QPointF) -> str | None:
        if self.axes.rect.contains(position):
            return self.tip(*self.axes.data(position)) if self.tip else None
        for axis in self._axes.values():
            if axis.title and axis.title_area(self._data_area, QRectF(self.rect())).contains(
                position
            ):
                return self.title_tip(axis.title)
        return None

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.zoomable:
            self.zoom_by(_ZOOM_PER_NOTCH ** (event.angleDelta().y() / 120), event.position())
        event.setAccepted(self.zoomable)  # else a scroll area around the plot may use it

    def event(self, event: QEvent) -> bool:
        if (
            isinstance(event, QNativeGestureEvent)
            and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture
            and self.zoomable
        ):
            self.zoom_by(max(1 + event.value(), 0.1), event.position())
            event.accept()
            return True
        return super().event(event)

    def hideEvent(self, event: QHideEvent) -> None:
        self._click_timer.stop()
        super().hideEvent(event)

    def contextMenuEvent(self, event: QEvent) -> None:
        event.ignore()  # the view around the plot has the menu

    def leaveEvent(self, event: QEvent) -> None:
        QToolTip.hideText()
        self.left.emit()


def _draw_zoom_hint(canvas: Canvas) -> None:
    """At the bottom, in the middle, since views put their own labels in the corners."""
    size, rect = 0.85, canvas.rect
    width, height = text_width(ZOOM_HINT, size) + theme.px(10), text_height(size) + theme.px(2)
    area = QRectF(rect.center().x() - width / 2, rect.bottom() - height - 2, width, height) & rect
    canvas.painter.fillRect(area, theme.color(theme.colors.window, 0.9))
    draw_text(canvas.painter, area, ZOOM_HINT, theme.colors.muted, "center", size)
