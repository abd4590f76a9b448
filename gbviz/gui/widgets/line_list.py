"""A scrolling list whose lines are painted by a function, and only while they are in view."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QPoint, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QStandardItemModel,
)
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QStyledItemDelegate, QTableView

from gbviz.gui import theme
from gbviz.gui.guard import guarded
from gbviz.gui.plotting.text import draw_text
from gbviz.gui.widgets.labels import show_tip

SMALL = 0.92  # the size of secondary text
_HEADING_PIXELS = 19

DrawLine = Callable[[QPainter, QRectF, int], object]
DrawHeading = Callable[[QPainter, QRectF], object]


class _LinePainter(QStyledItemDelegate):
    @guarded
    def paint(self, painter: QPainter, option: Any, index: Any) -> None:
        option.widget.paint_line(painter, index.row())

    def helpEvent(self, *_: Any) -> bool:
        return False  # Qt would replace the line's tip with the model's, which is empty


class _Heading(QHeaderView):
    def __init__(self, draw: DrawHeading) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self._draw = draw

    def sizeHint(self) -> QSize:
        return QSize(0, theme.px(_HEADING_PIXELS))

    def paintEvent(self, event: QPaintEvent) -> None:
        area = QRectF(self.viewport().rect())
        with QPainter(self.viewport()) as painter:
            self._draw(painter, area)
            area.setTop(area.bottom() - 1)
            painter.fillRect(area, theme.color(theme.colors.border))


class LineList(QTableView):
    """A table of one column, so that a whole line costs only one call from Qt.

    Lines share the height, within `heights`. The arrows pick the line above or below.
    """

    picked = Signal(int, float)  # the line, and the pixel along it; NaN from the keyboard

    def __init__(
        self,
        name: str,
        draw: DrawLine,
        heights: tuple[int, int] = (20, 20),
        heading: DrawHeading | None = None,
    ) -> None:
        super().__init__(showGrid=False)
        self.tip: Callable[[int, float], str | None] = lambda index, x: None
        self.current: int | None = None
        self.note = ""  # shown instead of no lines
        self._draw, self._heights = draw, heights
        self._lines = QStandardItemModel(0, 1, self)
        if heading is not None:
            self.setHorizontalHeader(_Heading(heading))
        self.setModel(self._lines)
        self.setItemDelegate(_LinePainter(self))
        self.horizontalHeader().setVisible(heading is not None)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(1)
        self.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setTabKeyNavigation(False)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAccessibleName(name)
        self.setProperty("role", "lines")
        self.setMouseTracking(True)

    @property
    def count(self) -> int:
        return self._lines.rowCount()

    def show_lines(self, count: int, current: int | None = None, note: str = "") -> None:
        """Repaint, and scroll to the `current` line if that has changed."""
        moved, self.current, self.note = current != self.current, current, note
        if count != self.count:
            self._lines.setRowCount(count)
            self.updateGeometries()
        if moved:
            self.reveal_current()
        self.viewport().update()

    def rewind(self) -> None:
        """Back to the first line, for new content."""
        self.current = None
        self.scrollToTop()

    def reveal_current(self, margin: int = 0) -> None:
        """Scroll only as far as it takes to show the line, and `margin` lines on each side."""
        if self.current is not None:
            for line in (min(self.current + margin, self.count - 1), max(self.current - margin, 0)):
                self.scrollTo(self._lines.index(line, 0))

    def area_of(self, index: int) -> QRectF:
        return QRectF(
            0, self.rowViewportPosition(index), self.viewport().width(), self.rowHeight(index)
        )

    def point_of(self, index: int) -> QPoint:
        return self.area_of(index).center().toPoint()

    def paint_line(self, painter: QPainter, index: int) -> None:
        if self._is_whole(index):
            area = self.area_of(index)
            if index == self.current:
                painter.fillRect(area, self.current_color())
            self._draw(painter, area, index)

    def _is_whole(self, index: int) -> bool:
        """Half a line would mislead, so one that is cut off is neither painted nor picked."""
        area = self.area_of(index)
        return area.bottom() <= self.viewport().height() or area.top() == 0

    def _line_at(self, event: QMouseEvent) -> int | None:
        index = self.rowAt(int(event.position().y()))
        return index if index >= 0 and self._is_whole(index) else None

    def current_color(self) -> QColor:
        return theme.color(theme.colors.control, 0.11)

    def updateGeometries(self) -> None:
        least, most = map(theme.px, self._heights)
        room = self.viewport().height()
        height = max(least, min(most, room // max(1, min(self.count, room // least))))
        self.verticalHeader().setDefaultSectionSize(height)
        super().updateGeometries()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.reveal_current()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        index = self._line_at(event)
        if event.button() == Qt.MouseButton.LeftButton and index is not None:
            self.picked.emit(index, event.position().x())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        index = self._line_at(event)
        show_tip(self, event, None if index is None else self.tip(index, event.position().x()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        step = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}.get(Qt.Key(event.key()))
        if step is None or not self.count:
            event.ignore()
            return
        index = 0 if self.current is None else min(max(self.current + step, 0), self.count - 1)
        self.show_lines(self.count, index)
        self.picked.emit(index, float("nan"))

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.count:
            with QPainter(self.viewport()) as painter:
                draw_text(
                    painter, QRectF(self.viewport().rect()), self.note, theme.colors.muted, "center"
                )


def columns(area: QRectF, *shares: float) -> list[QRectF]:
    """The area cut into columns of these relative widths, with a gap between them."""
    gap, left, parts = theme.px(4), area.left(), []
    for share in shares:
        width = area.width() * share / sum(shares)
        parts.append(QRectF(left + gap, area.top(), width - 2 * gap, area.height()))
        left += width
    return parts
