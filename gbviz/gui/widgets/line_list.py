"""A scrolling list whose lines are painted by a function, and only while they are in view."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea, QFrame

from gbviz.gui import theme
from gbviz.gui.plotting.canvas import draw_text
from gbviz.gui.widgets.labels import show_tip

SMALL = 0.92  # the size of secondary text


class LineList(QAbstractScrollArea):
    """Lines share the height, within `heights`. The arrows pick the line above or below."""

    picked = Signal(int, float)  # the line, and the pixel along it; NaN from the keyboard

    def __init__(
        self,
        name: str,
        draw: Callable[[QPainter, QRectF, int], object],
        heights: tuple[int, int] = (20, 20),
    ) -> None:
        super().__init__()
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAccessibleName(name)
        self.tip: Callable[[int, float], str | None] = lambda index, x: None
        self.count = 0
        self.current: int | None = None
        self.note = ""  # shown instead of no lines
        self._draw, self._heights = draw, heights
        self.viewport().setMouseTracking(True)
        self.viewport().setAutoFillBackground(False)

    def show_lines(self, count: int, current: int | None = None, note: str = "") -> None:
        moved = current != self.current
        self.count, self.current, self.note = count, current, note
        self._fit_scroll_bar()
        if moved:
            self._reveal_current()
        self.viewport().update()

    def rewind(self) -> None:
        """Back to the first line, for new content."""
        self.current = None
        self.verticalScrollBar().setValue(0)

    def _reveal_current(self) -> None:
        if (current := self.current) is not None:
            bar = self.verticalScrollBar()
            bar.setValue(min(max(bar.value(), current - bar.pageStep() + 1), current))

    def area_of(self, index: int) -> QRectF:
        top = (index - self.verticalScrollBar().value()) * self._line_height
        return QRectF(0, top, self.viewport().width(), self._line_height)

    def point_of(self, index: int) -> QPoint:
        return self.area_of(index).center().toPoint()

    @property
    def _line_height(self) -> int:
        least, most = map(theme.px, self._heights)
        room = self.viewport().height()
        return max(least, min(most, room // max(1, min(self.count, room // least))))

    def _fit_scroll_bar(self) -> None:
        fitting = max(1, self.viewport().height() // self._line_height)
        self.verticalScrollBar().setRange(0, max(0, self.count - fitting))
        self.verticalScrollBar().setPageStep(fitting)

    def _line_at(self, point: QPointF) -> int | None:
        index = int(point.y() // self._line_height) + self.verticalScrollBar().value()
        return index if 0 <= index < self.count else None

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_scroll_bar()
        self._reveal_current()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        index = self._line_at(event.position())
        if event.button() == Qt.MouseButton.LeftButton and index is not None:
            self.picked.emit(index, event.position().x())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        index = self._line_at(event.position())
        show_tip(self, event, None if index is None else self.tip(index, event.position().x()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        step = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}.get(Qt.Key(event.key()))
        if step is None or not self.count:
            super().keyPressEvent(event)
            return
        index = 0 if self.current is None else min(max(self.current + step, 0), self.count - 1)
        self.show_lines(self.count, index)
        self.picked.emit(index, float("nan"))

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.FocusIn, QEvent.Type.FocusOut):
            self.viewport().update()
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        colors, bar, whole = theme.colors, self.verticalScrollBar(), QRectF(self.viewport().rect())
        with QPainter(self.viewport()) as painter:
            if not self.count:
                draw_text(painter, whole, self.note, colors.muted, "center")
            for index in range(bar.value(), min(self.count, bar.value() + bar.pageStep())):
                area = self.area_of(index)
                if index == self.current:
                    painter.fillRect(area, theme.color(colors.control, 0.11))
                self._draw(painter, area, index)
            if self.hasFocus():
                painter.setPen(theme.color(colors.control))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawRect(whole.adjusted(0.5, 0.5, -0.5, -0.5))


def columns(area: QRectF, *shares: float) -> list[QRectF]:
    """The area cut into columns of these relative widths, with a gap between them."""
    gap, left, parts = theme.px(4), area.left(), []
    for share in shares:
        width = area.width() * share / sum(shares)
        parts.append(QRectF(left + gap, area.top(), width - 2 * gap, area.height()))
        left += width
    return parts
