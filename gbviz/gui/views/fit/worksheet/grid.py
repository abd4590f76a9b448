"""The sheet as a widget: scrolling, the cursor, and typing over a cell."""

from dataclasses import replace

from PySide6.QtCore import QEvent, QObject, QRectF, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QKeySequence, QWheelEvent
from PySide6.QtWidgets import QAbstractScrollArea, QLineEdit

from gbviz.gui import theme
from gbviz.gui.plotting.canvas import Canvas
from gbviz.gui.plotting.plot import Plot
from gbviz.gui.views.fit.worksheet.drawing import draw_followed, draw_outline, draw_sheet
from gbviz.gui.views.fit.worksheet.layout import SheetLayout
from gbviz.state.editing.shown_sheet import HEADING, SheetCell, ShownSheet

Key, Reason = Qt.Key, Qt.FocusReason
_MOVES = {Key.Key_Up: (-1, 0), Key.Key_Down: (1, 0), Key.Key_Left: (0, -1), Key.Key_Right: (0, 1)}
_ENTER, _TABS = (Key.Key_Return, Key.Key_Enter), (Key.Key_Tab, Key.Key_Backtab)
_ENDS_TYPING = (*_ENTER, *_TABS, Key.Key_Up, Key.Key_Down, Key.Key_Escape)
_LONGEST_TEXT = 200


class SheetGrid(Plot):
    """Its data coordinates are pixels."""

    zoomable = False
    shown: ShownSheet | None = None
    places: SheetLayout | None = None

    picked = Signal(object)  # a `SheetCell`, by the mouse or the keys
    typed = Signal(object, str)
    pasted = Signal(object)
    copied = Signal()

    def __init__(self) -> None:
        super().__init__("Worksheet", self._draw_marks, self._draw_sheet)
        self.cursor_cell: SheetCell | None = None
        self._edited: SheetCell | None = None
        self._is_tabbed_to = False  # only then do ← and → leave the timeline alone
        self.editor = QLineEdit(self.viewport(), alignment=Qt.AlignmentFlag.AlignRight)
        self.editor.setMaxLength(_LONGEST_TEXT)
        self.editor.setAccessibleName("Cell")
        self.editor.setProperty("in_figures", False)
        self.editor.hide()
        self.editor.installEventFilter(self)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.hide_axes()
        self.tip = self._tip
        self.clicked.connect(self._click)
        self.double_clicked.connect(self._double_click)

    def show_sheet(self, shown: ShownSheet) -> None:
        old, self.shown = self.shown, shown
        if self.cursor_cell and not shown.has(self.cursor_cell):
            self.cursor_cell = None
        if self._edited and not (shown.has(self._edited) and shown.entry(self._edited) is not None):
            self._close_editor()
        if old is None or shown.sheet is not old.sheet:
            self._fit_axes()
        if shown.followed is not None and shown.followed != (old and old.followed):
            self._reveal(shown.followed)
            if self.cursor_cell and not self._edited:
                self.cursor_cell = self.cursor_cell._replace(row=shown.followed)
        if old is None or shown != old:
            self.redraw(backdrop=old is None or shown != replace(old, followed=shown.followed))

    def cell_at(self, x: float, y: float) -> SheetCell | None:
        return self.places.cell_at(x, y) if self.places else None

    def edit(self, cell: SheetCell, text: str | None = None) -> None:
        """Open the editor on the cell's own text, or on a first letter."""
        if not (self.shown and self.shown.has(cell)) or (entry := self.shown.entry(cell)) is None:
            return
        self._move_cursor(cell)
        self._edited = cell
        self._place_editor()
        self.editor.setText(entry if text is None else text)
        self.editor.show()
        self.editor.setFocus()
        if text is None:
            self.editor.selectAll()

    def _fit_axes(self) -> None:
        """The sheet has no axes, and gets all the room."""
        self._data_area = area = QRectF(self.viewport().rect())
        self.x_zoom = self.x_zoom.with_limits((0, area.width()))
        self.y_zoom = self.y_zoom.with_limits((area.height(), 0))
        self._axes_are_stale = True
        if self.shown is not None:
            sheet = self.shown.sheet
            places = self.places = SheetLayout.of(sheet, area.width() - 1, area.height())
            self.verticalScrollBar().setRange(0, sheet.n_rows - places.n_rows)
            self.verticalScrollBar().setPageStep(places.n_rows)
            self.horizontalScrollBar().setRange(0, places.last_first_column)
            self.scrollContentsBy(0, 0)
        self.redraw()

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        if self.places is not None:
            row, column = self.verticalScrollBar().value(), self.horizontalScrollBar().value()
            self.places = replace(self.places, first_row=row, first_column=column)
            self._place_editor()
            self.redraw(backdrop=True)

    def wheelEvent(self, event: QWheelEvent) -> None:
        QAbstractScrollArea.wheelEvent(self, event)

    def _draw_sheet(self, canvas: Canvas) -> None:
        if self.shown is not None and self.places is not None:
            draw_sheet(canvas, self.shown, self.places)

    def _draw_marks(self, canvas: Canvas) -> None:
        if self.shown is not None and self.places is not None:
            draw_followed(canvas, self.shown.followed, self.places)
            cell = self.cursor_cell
            if cell and self.hasFocus() and not self._is_figure and self.places.shows(cell):
                draw_outline(canvas, self.places.area(cell), theme.colors.control)

    def _tip(self, x: float, y: float) -> str | None:
        cell = self.cell_at(x, y)
        return self.shown.tip(cell) if self.shown and cell else None

    def _reveal(self, row: int, key: str | None = None) -> None:
        assert self.places is not None
        bar = self.verticalScrollBar()
        if row != HEADING:
            bar.setValue(min(max(bar.value(), row - self.places.n_rows + 1), row))
        if key is not None and key not in self.places.keys:
            self.horizontalScrollBar().setValue(list(self.places.widths).index(key))

    def _place_editor(self) -> None:
        if self._edited is not None and self.places is not None:
            pixels = theme.font(self.places.size).pixelSize()
            style = f"padding: 0 2px; border-radius: 0; font-size: {pixels}px;"
            if style != self.editor.styleSheet():
                self.editor.setStyleSheet(style)
            area = self.places.area(self._edited).toRect()
            is_away = not self.places.shows(self._edited)
            self.editor.setGeometry(area.translated(0, 2 * self.height() * is_away))

    def _move_cursor(self, cell: SheetCell) -> None:
        self.cursor_cell = cell
        self._reveal(*cell)
        self.redraw()
        self.picked.emit(cell)

    def _click(self, x: float, y: float) -> None:
        self._is_tabbed_to = False
        if self.shown and (cell := self.cell_at(x, y)) and cell != self._edited:
            self._move_cursor(cell)
            if self.shown.asks(cell):
                self.edit(cell)

    def _double_click(self, x: float, y: float) -> None:
        if cell := self.cell_at(x, y):
            self.edit(cell)

    def _close_editor(self) -> None:
        self._edited = None
        if self.editor.hasFocus():
            self.setFocus()
        self.editor.hide()

    def _commit(self) -> None:
        if self.shown and (cell := self._edited):
            text, entry = self.editor.text().strip(), self.shown.entry(cell)
            self._close_editor()
            if text != entry:
                self.typed.emit(cell, text)
                self.redraw(backdrop=self.shown.asks(cell))

    def _finish(self, key: int) -> None:
        """Enter goes down, and Tab across. A wrong answer keeps the cursor, for another try."""
        assert self.shown is not None and self._edited is not None
        shown, cell = self.shown, self._edited
        step = -1 if key in (Key.Key_Backtab, Key.Key_Up) else 1
        following = shown.next_like(cell, step, across=key in _TABS)
        self._commit()
        if following is None or ((marking := shown.marking(cell)) and not marking.is_right):
            return
        if key in _TABS or shown.asks(cell):
            self.edit(following)
        elif following.key == cell.key:
            self.cursor_cell = following  # the edited row stays followed, to show what it did
            self._reveal(*following)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(watched, QLineEdit) or self._edited is None:
            return super().eventFilter(watched, event)
        if isinstance(event, QFocusEvent) and event.lostFocus():
            if event.reason() not in (Reason.PopupFocusReason, Reason.ActiveWindowFocusReason):
                self._commit()
        elif isinstance(event, QKeyEvent) and event.key() in _ENDS_TYPING:
            event.accept()  # as a `ShortcutOverride`, this keeps Esc from ending a presentation
            if event.type() == QEvent.Type.KeyPress and event.key() == Key.Key_Escape:
                self._close_editor()
            elif event.type() == QEvent.Type.KeyPress:
                self._finish(event.key())
            return True
        return False

    def focusInEvent(self, event: QFocusEvent) -> None:
        if event.reason() in (Reason.TabFocusReason, Reason.BacktabFocusReason) and self.shown:
            self._is_tabbed_to = True
            first = SheetCell(self.shown.followed or 0, self.shown.sheet.keys[1])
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
        cell, key = self.cursor_cell, event.key()
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copied.emit()
        elif cell is None or self.shown is None or self._edited is not None:
            event.ignore()
        elif event.matches(QKeySequence.StandardKey.Paste):
            self.pasted.emit(cell)
        elif key in _MOVES:
            (down, across), sheet = _MOVES[Key(key)], self.shown.sheet
            at = min(max(sheet.keys.index(cell.key) + across, 0), len(sheet.keys) - 1)
            row = min(max(cell.row + down, HEADING), sheet.n_rows - 1)
            self._move_cursor(SheetCell(row, sheet.keys[at]))
        elif key in (*_ENTER, Key.Key_F2):
            self.edit(cell)
        elif key in (Key.Key_Delete, Key.Key_Backspace):
            self.edit(cell, "")
        elif event.text().strip() and event.text().isprintable():
            self.edit(cell, event.text())
        else:
            event.ignore()
