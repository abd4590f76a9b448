"""The dialog in which a small table is typed or pasted."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import (
    QAbstractItemDelegate,
    QApplication,
    QDialog,
    QHeaderView,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from gbviz.gui import theme
from gbviz.gui.widgets.controls import Choice, button
from gbviz.gui.widgets.item_views import fit_rows
from gbviz.gui.widgets.labels import Line, label
from gbviz.gui.widgets.layout import STRETCH, column, row
from gbviz.io.preparation.source import Source
from gbviz.model.data.target import Task
from gbviz.state.data_summary import feature_count, row_counts
from gbviz.state.editing.typed_table import (
    MOST_COLUMNS,
    TOO_LARGE,
    Cells,
    cells_of,
    has_names,
    pasted_cells,
    typed_source,
)
from gbviz.text.worksheet.table import MOST_ROWS
from gbviz.utils.errors import GbvizError

_HINT = (
    "Name the columns in the top line, and type a row in each line below, or paste cells from a "
    "spreadsheet. The last column that you fill is the one to predict."
)
_TASKS = {None: "automatic", Task.REGRESSION: "a number", Task.CLASSIFICATION: "classes"}


class _CellTable(QTableWidget):
    """Its first line has the names. Enter goes down, and back to where a run of Tabs began."""

    def __init__(self, paste: Callable[[], object]) -> None:
        super().__init__(MOST_ROWS + 1, MOST_COLUMNS)
        self._paste, self._first_column = paste, 0
        self.setAccessibleName("The table's cells")
        self.setVerticalHeaderLabels(["name", *map(str, range(MOST_ROWS))])
        self.verticalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignCenter)
        self.horizontalHeader().hide()
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.setStyleSheet("QLineEdit { padding: 0 2px; border-radius: 0; }")
        fit_rows(self)
        for at in range(MOST_COLUMNS):
            self.setItem(0, at, name := QTableWidgetItem())
            name.setFont(theme.font(bold=True))
        self.pressed.connect(lambda index: setattr(self, "_first_column", index.column()))

    def cells(self) -> list[list[str]]:
        lines = ([self.item(r, c) for c in range(MOST_COLUMNS)] for r in range(MOST_ROWS + 1))
        return [[item.text() if item else "" for item in line] for line in lines]

    def fill(self, cells: Cells, top: int = 0, left: int = 0) -> None:
        if top + len(cells) > self.rowCount() or left + max(map(len, cells)) > self.columnCount():
            raise GbvizError(TOO_LARGE)
        for line, texts in enumerate(cells, top):
            for at, text in enumerate(texts, left):
                self.model().setData(self.model().index(line, at), text)

    def go_home(self) -> None:
        self.setCurrentCell(0, 0)
        self._first_column = 0

    def _next_line(self) -> None:
        line = min(self.currentRow() + 1, MOST_ROWS)
        self.setCurrentCell(line, min(self._first_column, self.currentColumn()))

    def closeEditor(self, editor: QWidget, hint: QAbstractItemDelegate.EndEditHint) -> None:
        is_tab = hint in (hint.EditNextItem, hint.EditPreviousItem)
        super().closeEditor(editor, hint.NoHint if is_tab else hint)
        if is_tab:  # without opening the next cell, so that a paste there is of cells
            self.focusNextPrevChild(hint == hint.EditNextItem)
        elif hint == hint.SubmitModelCache:
            self._next_line()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, is_editing = event.key(), self.state() == self.State.EditingState
        if event.matches(QKeySequence.StandardKey.Paste):
            self._paste()
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
                event.ignore()
            elif not is_editing:
                self._next_line()
        elif key in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            for item in self.selectedItems():
                item.setText("")
        else:
            super().keyPressEvent(event)
            if key in (Qt.Key.Key_Left, Qt.Key.Key_Right):
                self._first_column = self.currentColumn()


class NewTableDialog(QDialog):
    """What was typed stays in it until it is cleared, so that closing it loses nothing."""

    def __init__(self, parent: QWidget, take: Callable[[Source], object]) -> None:
        super().__init__(parent)
        self.setWindowTitle("New table")
        self._take = take
        self._open: Source | None = None
        self._revised: Source | None = None  # whose cells were taken to begin with
        self.table = _CellTable(self.paste)
        self.task = Choice("Predict", _TASKS, "Whether the last column holds a number or classes")
        self.summary, self.problem = Line(), label(role="problem", wrap=True)
        self.paste_button = button("Paste", self.paste, "Cells from the clipboard", "link")
        self.open_button = button("Fill from the open table", self._fill_from_open, role="link")
        self.clear_button = button("Clear", self._clear, role="link")
        self.use_button = button("Use this table", self.accept, "Ctrl+Enter", "primary")
        self.use_button.setDefault(True)
        self.use_button.setShortcut("Ctrl+Return")
        cancel = button("Cancel", self.reject)
        cancel.setAutoDefault(False)
        links = row(self.paste_button, self.open_button, self.clear_button, STRETCH, spacing=14)
        foot = row(label("Predict"), self.task, (self.summary, 1), cancel, self.use_button)
        layout = column(label(_HINT, wrap=True), links, (self.table, 1), self.problem, foot)
        layout.setContentsMargins(14, 12, 14, 12)
        self.setLayout(layout)
        self.resize(theme.px(720), theme.px(430))
        self.table.itemChanged.connect(self._sum_up)
        self.task.chosen.connect(self._sum_up)
        self._clear()

    def begin(self, source: Source) -> None:
        self._open = source
        self.open_button.setVisible(cells_of(source) is not None)
        self.open()
        self.table.setFocus()

    def paste(self) -> None:
        """At the current cell. Cells without names are kept out of the top line."""
        try:
            cells = pasted_cells(QApplication.clipboard().text())
            top, left = max(self.table.currentRow(), 0), max(self.table.currentColumn(), 0)
            self._fill(cells, top or int(len(cells) > 1 and not has_names(cells)), left)
        except GbvizError as error:
            self._say(str(error))

    def accept(self) -> None:
        self.use_button.setFocus()  # which ends the typing of a cell
        try:
            source = typed_source(self.table.cells(), self.task.value)
        except GbvizError as error:
            self._say(str(error))
            self.table.setFocus()
            return
        super().accept()
        if self._revised is not None:
            source = replace(source, lineage=self._revised.lineage, files=self._revised.files)
        self._take(source)

    def _fill(self, cells: Cells, top: int = 0, left: int = 0) -> None:
        self.table.blockSignals(True)
        try:
            self.table.fill(cells, top, left)
        finally:
            self.table.blockSignals(False)
        self._sum_up()

    def _fill_from_open(self) -> None:
        if self._open is not None and (cells := cells_of(self._open)):
            self._clear()
            self._revised = self._open
            self.task.show_value(self._open.dataset.target.task)
            self._fill(cells)

    def _clear(self) -> None:
        self._revised = None
        self.task.show_value(None)
        self._fill([[""] * MOST_COLUMNS] * (MOST_ROWS + 1))
        self.table.go_home()

    def _sum_up(self, *_: object) -> None:
        """A table that is still being typed gets no complaint."""
        self._say("")
        try:
            data = typed_source(self.table.cells(), self.task.value).dataset
        except GbvizError:
            self.summary.setText("")
            return
        classes = data.target.classes
        kind = f"{len(classes)} classes" if classes else "a number"
        self.summary.setText(
            f"{data.target.name}: {kind} · {row_counts(data)} · {feature_count(data)}"
        )

    def _say(self, problem: str) -> None:
        self.problem.setText(problem)
        self.problem.setVisible(bool(problem))
