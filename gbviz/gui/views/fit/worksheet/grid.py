"""A sheet's cells: drawn, scrolled, and typed over."""

from dataclasses import dataclass, field
from typing import NamedTuple

from PySide6.QtCore import QEvent, QObject, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QKeySequence, QWheelEvent
from PySide6.QtWidgets import QAbstractScrollArea, QLineEdit

from gbviz.gui import theme
from gbviz.gui.plotting.canvas import Canvas
from gbviz.gui.plotting.plot import Plot
from gbviz.gui.plotting.text import elided, text_height
from gbviz.gui.views.fit.worksheet.layout import HEADING_SIZE, SheetLayout, heading_parts
from gbviz.state.focus import Beat
from gbviz.text.worksheet.table import Sheet, SheetColumn

HEADING = -1  # in the place of a row

Key = Qt.Key
_MOVES = {
    Key.Key_Up: (-1, 0),
    Key.Key_Down: (1, 0),
    Key.Key_Left: (0, -1),
    Key.Key_Right: (0, 1),
}
_ENTER = (Key.Key_Return, Key.Key_Enter)


class Cell(NamedTuple):
    row: int
    key: str  # of its column


@dataclass(frozen=True)
class SheetState:
    """How a sheet is shown."""

    beat: Beat = Beat.ADD
    followed: int | None = None
    hides_answers: bool = False
    is_editable: bool = False
    attempts: dict[Cell, str] = field(default_factory=dict)  # the answers that were typed


class SheetGrid(Plot):
    """Its data coordinates are pixels."""

    zoomable = False

    picked = Signal(object)  # a `Cell`, by the mouse or the keys
    typed = Signal(object, str)
    pasted = Signal(object)
    copied = Signal()

    def __init__(self) -> None:
        super().__init__("Worksheet", self._draw_sheet)
        self.sheet: Sheet | None = None
        self.state = SheetState()
        self.cursor_cell: Cell | None = None
        self._layout: SheetLayout | None = None
        self._edited: Cell | None = None
        self._is_tabbed_to = False  # only then do ← and → leave the timeline alone
        self.editor = QLineEdit(self.viewport(), alignment=Qt.AlignmentFlag.AlignRight)
        self.editor.setAccessibleName("Cell")
        self.editor.setProperty("in_figures", False)
        self.editor.hide()
        self.editor.installEventFilter(self)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.hide_axes()
        self.clicked.connect(self._click)
        self.double_clicked.connect(self._double_click)

    def show_sheet(self, sheet: Sheet, state: SheetState) -> None:
        is_new, old, self.sheet, self.state = sheet is not self.sheet, self.state, sheet, state
        if self.cursor_cell and not self._exists(self.cursor_cell):
            self.cursor_cell = None
        if self._edited and (not self._exists(self._edited) or self._entry(self._edited) is None):
            self.close_editor()
        if is_new:
            self._fit_axes()
        if state.followed != old.followed and state.followed is not None:
            self._reveal(state.followed)
            if self.cursor_cell and not self._edited:
                self.cursor_cell = Cell(state.followed, self.cursor_cell.key)
        self.redraw()

    def text(self, cell: Cell) -> str:
        """What the cell shows."""
        column = self._column(cell)
        if cell.row == HEADING:
            return column.heading
        if column.beat > self.state.beat:
            return ""
        return self.state.attempts.get(cell, "") if self.asks(cell) else column.cells[cell.row]

    def asks(self, cell: Cell) -> bool:
        """Whether it is a blank for the learner to fill."""
        column, state = self._column(cell), self.state
        is_due = cell.row != HEADING and column.beat <= state.beat
        return state.hides_answers and is_due and column.is_answer(cell.row)

    def area_of(self, cell: Cell) -> QRectF:
        assert self.sheet is not None and self._layout is not None
        line = HEADING if cell.row == HEADING else cell.row - self.verticalScrollBar().value()
        at = self.sheet.columns.index(self._column(cell))
        return self._layout.area(line, at, self.horizontalScrollBar().value())

    def cell_at(self, x: float, y: float) -> Cell | None:
        rows, columns = self.in_sight()
        cells = (Cell(row, column.key) for row in (HEADING, *rows) for column in columns)
        return next((cell for cell in cells if self.area_of(cell).contains(QPointF(x, y))), None)

    def in_sight(self) -> tuple[range, list[SheetColumn]]:
        """Only whole rows and columns, since part of a number would read as another."""
        if self.sheet is None or self._layout is None:
            return range(0), []
        top, first = self.verticalScrollBar().value(), self.horizontalScrollBar().value()
        columns = [
            column
            for at, column in enumerate(self.sheet.columns[first:], first)
            if self._layout.area(0, at, first).right() <= self.viewport().width()
        ]
        return range(top, min(top + self._layout.n_rows, self.sheet.n_rows)), columns

    def edit(self, cell: Cell, text: str | None = None) -> None:
        """Open the editor on the cell's own text, or on a first letter."""
        if not self._exists(cell) or (entry := self._entry(cell)) is None:
            return
        self._move_cursor(cell)
        self._edited = cell
        self._place_editor()
        self.editor.setText(entry if text is None else text)
        self.editor.show()
        self.editor.setFocus()
        if text is None:
            self.editor.selectAll()

    def close_editor(self) -> None:
        self._edited = None
        if self.editor.hasFocus():
            self.setFocus()
        self.editor.hide()

    # Layout and drawing

    def _fit_axes(self) -> None:
        """The sheet has no axes, and gets all the room."""
        self._data_area = area = QRectF(self.viewport().rect())
        self.x_zoom = self.x_zoom.with_limits((0, area.width()))
        self.y_zoom = self.y_zoom.with_limits((area.height(), 0))
        self._axes_are_stale = True
        if (sheet := getattr(self, "sheet", None)) is not None:
            layout = self._layout = SheetLayout.of(sheet, area.width() - 1, area.height())
            self.verticalScrollBar().setRange(0, sheet.n_rows - layout.n_rows)
            self.verticalScrollBar().setPageStep(layout.n_rows)
            self.horizontalScrollBar().setRange(0, layout.last_first_column)
            self._place_editor()
        self.redraw()

    def _draw_sheet(self, canvas: Canvas) -> None:
        (rows, columns), colors, followed = self.in_sight(), theme.colors, self.state.followed
        if not columns:
            return
        last = self.area_of(Cell(HEADING, columns[-1].key))
        canvas.box(0, last.bottom() - 1, last.right(), last.bottom(), colors.border)
        if followed is not None and followed in rows:
            line = self.area_of(Cell(followed, columns[-1].key))
            canvas.box(0, line.top(), line.right(), line.bottom(), colors.highlight)
        for column in columns:
            self._draw_heading(canvas, column)
            if column.beat <= self.state.beat:
                for row in rows:
                    self._draw_cell(canvas, Cell(row, column.key), column)
        cell = self.cursor_cell
        if cell and self.hasFocus() and not self._is_figure and self.cell_is_in_sight(cell):
            _outline(canvas, self.area_of(cell), colors.control)

    def cell_is_in_sight(self, cell: Cell) -> bool:
        rows, columns = self.in_sight()
        return (cell.row in rows or cell.row == HEADING) and self._column(cell) in columns

    def _draw_heading(self, canvas: Canvas, column: SheetColumn) -> None:
        assert self._layout is not None
        area, size = self.area_of(Cell(HEADING, column.key)), self._layout.size * HEADING_SIZE
        colors, beat = theme.colors, self.state.beat
        is_latest = column.beat == beat != Beat.ADD
        color = colors.text if is_latest else colors.faint if column.beat > beat else colors.muted
        parts = heading_parts(column.heading, self._layout.heading_lines)
        for above, part in enumerate(reversed(parts)):
            y = area.bottom() - 3 - (above + 0.5) * text_height(size)
            _write(canvas, area, y, part, color, size, is_latest)

    def _draw_cell(self, canvas: Canvas, cell: Cell, column: SheetColumn) -> None:
        assert self._layout is not None
        area, colors, text = self.area_of(cell), theme.colors, self.text(cell)
        color = colors.muted if column.key in ("row", "in leaf") else colors.text
        if self.asks(cell):
            marking = column.check(cell.row, text) if text else None
            is_wrong = marking is not None and not marking.is_right
            color = colors.problem if is_wrong else colors.text
            if marking is None or is_wrong:
                _outline(canvas, area.adjusted(3, 1, 0, -1), color if is_wrong else colors.outline)
            if marking is not None:
                mark = "✓" if marking.is_right else "✗" if marking.is_attempt else "?"
                text = f"{mark} {text}"
        elif column.is_signed and text[:1] in ("+", "−"):
            color = theme.signed(1 if text[0] == "+" else -1)
        _write(canvas, area, area.center().y(), text, color, self._layout.size)

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        if self._edited and not self.cell_is_in_sight(self._edited):
            self._commit()
        self._place_editor()
        self.redraw()

    def wheelEvent(self, event: QWheelEvent) -> None:
        QAbstractScrollArea.wheelEvent(self, event)

    def _reveal(self, row: int, key: str | None = None) -> None:
        assert self.sheet is not None and self._layout is not None
        bar = self.verticalScrollBar()
        if row != HEADING:
            bar.setValue(min(max(bar.value(), row - self._layout.n_rows + 1), row))
        if key is not None and (column := self.sheet.column(key)) not in self.in_sight()[1]:
            self.horizontalScrollBar().setValue(self.sheet.columns.index(column))

    def _place_editor(self) -> None:
        if self._edited is not None and self._layout is not None:
            pixels = theme.font(self._layout.size).pixelSize()
            style = f"padding: 0 2px; border-radius: 0; font-size: {pixels}px;"
            if style != self.editor.styleSheet():
                self.editor.setStyleSheet(style)
            self.editor.setGeometry(self.area_of(self._edited).toRect())

    # The cursor and the editor

    def _column(self, cell: Cell) -> SheetColumn:
        assert self.sheet is not None
        return self.sheet.column(cell.key)

    def _exists(self, cell: Cell) -> bool:
        sheet = self.sheet
        return bool(
            sheet and cell.row < sheet.n_rows and cell.key in [c.key for c in sheet.columns]
        )

    def _entry(self, cell: Cell) -> str | None:
        """The text that editing begins with; None if the cell cannot be typed over."""
        column = self._column(cell)
        if self.asks(cell):
            return self.text(cell)
        if column.name is None or not self.state.is_editable:
            return None
        return column.name if cell.row == HEADING else column.entries[cell.row]

    def _move_cursor(self, cell: Cell) -> None:
        self.cursor_cell = cell
        self._reveal(*cell)
        self.redraw()
        self.picked.emit(cell)

    def _click(self, x: float, y: float) -> None:
        self._is_tabbed_to = False
        if (cell := self.cell_at(x, y)) is not None and cell != self._edited:
            self._move_cursor(cell)
            if self.asks(cell):
                self.edit(cell)

    def _double_click(self, x: float, y: float) -> None:
        if (cell := self.cell_at(x, y)) is not None:
            self.edit(cell)

    def _commit(self) -> None:
        if (cell := self._edited) is not None:
            text, entry = self.editor.text().strip(), self._entry(cell)
            self.close_editor()
            if text != entry:
                self.typed.emit(cell, text)

    def _next_like(self, cell: Cell, step: int, by_row: bool) -> Cell | None:
        """The next blank after a blank, or the next of the user's cells after one of those."""
        assert self.sheet is not None
        keys = [column.key for column in self.sheet.columns]
        rows = [HEADING] if cell.row == HEADING else range(self.sheet.n_rows)
        cells = [Cell(row, key) for row in rows for key in keys]
        if not by_row:
            cells.sort(key=lambda each: keys.index(each.key))
        alike = [c for c in cells if self._entry(c) is not None and self.asks(c) == self.asks(cell)]
        at = alike.index(cell) + step
        return alike[at] if 0 <= at < len(alike) else None

    def _finish(self, key: int) -> None:
        """Enter goes down, and Tab across. A wrong answer keeps the editor, for another try."""
        assert self._edited is not None
        cell, text = self._edited, self.editor.text().strip()
        is_tab, is_blank = key in (Key.Key_Tab, Key.Key_Backtab), self.asks(cell)
        step = -1 if key in (Key.Key_Backtab, Key.Key_Up) else 1
        following = self._next_like(cell, step, by_row=is_tab)
        self._commit()
        if is_blank and text and not self._column(cell).check(cell.row, text).is_right:
            return
        if following is not None and (is_tab or is_blank):
            self.edit(following)
        elif following is not None and following.key == cell.key:
            self._move_cursor(following)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if watched is not self.editor or self._edited is None:
            return super().eventFilter(watched, event)
        if isinstance(event, QFocusEvent) and event.lostFocus():
            if event.reason() != Qt.FocusReason.PopupFocusReason:
                self._commit()
        elif isinstance(event, QKeyEvent):
            keys = (*_ENTER, Key.Key_Tab, Key.Key_Backtab, Key.Key_Up, Key.Key_Down, Key.Key_Escape)
            if event.key() in keys and event.type() == QEvent.Type.ShortcutOverride:
                event.accept()
                return True
            if event.key() in keys and event.type() == QEvent.Type.KeyPress:
                if event.key() == Key.Key_Escape:
                    self.close_editor()
                else:
                    self._finish(event.key())
                return True
        return False

    def focusInEvent(self, event: QFocusEvent) -> None:
        reasons = Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason
        if event.reason() in reasons and self.sheet is not None:
            self._is_tabbed_to = True
            first = Cell(self.state.followed or 0, self.sheet.columns[1].key)
            self.cursor_cell = self.cursor_cell or first
        self.redraw()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.redraw()

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride:
            is_sideways = event.key() in (Key.Key_Left, Key.Key_Right) and self._is_tabbed_to
            if self.cursor_cell and (is_sideways or event.matches(QKeySequence.StandardKey.Paste)):
                event.accept()
                return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        cell, key, sheet = self.cursor_cell, event.key(), self.sheet
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copied.emit()
        elif cell is None or sheet is None or self._edited is not None:
            event.ignore()
        elif event.matches(QKeySequence.StandardKey.Paste):
            self.pasted.emit(cell)
        elif key in _MOVES:
            down, across = _MOVES[Key(key)]
            at = sheet.columns.index(self._column(cell)) + across
            column = sheet.columns[min(max(at, 0), len(sheet.columns) - 1)]
            self._move_cursor(
                Cell(min(max(cell.row + down, HEADING), sheet.n_rows - 1), column.key)
            )
        elif key in (*_ENTER, Key.Key_F2):
            self.edit(cell)
        elif key in (Key.Key_Delete, Key.Key_Backspace):
            self.edit(cell, "")
        elif event.text().strip() and event.text().isprintable():
            self.edit(cell, event.text())
        else:
            event.ignore()


def _write(
    canvas: Canvas, area: QRectF, y: float, text: str, color: str, size: float, bold: bool = False
) -> None:
    if text:
        text = elided(text, area.width() - theme.px(6), size, bold)
        canvas.label(area.right() - 1, y, text, color, "w", size=size, bold=bold)


def _outline(canvas: Canvas, area: QRectF, color: str) -> None:
    box = QRectF(area.toRect()).adjusted(0.5, 0.5, -0.5, -0.5)
    xs, ys = (box.left(), box.right()), (box.top(), box.bottom())
    canvas.line([xs[at] for at in (0, 1, 1, 0, 0)], [ys[at] for at in (0, 0, 1, 1, 0)], color, 1)
