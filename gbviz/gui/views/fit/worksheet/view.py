"""The worksheet's card: the sheet of the shown round, and the working of one cell below it."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication, QMenu, QToolButton

from gbviz.gui.controller import Controller
from gbviz.gui.plotting.text import first_that_fits
from gbviz.gui.view import View
from gbviz.gui.views.fit.worksheet.grid import HEADING, Cell, SheetGrid, SheetState
from gbviz.gui.widgets.controls import Choice, button
from gbviz.gui.widgets.item_views import copy_cells
from gbviz.gui.widgets.labels import Line
from gbviz.gui.widgets.layout import column
from gbviz.state.editing.cells import TableEdit
from gbviz.state.editing.typed_table import pasted_cells
from gbviz.state.focus import Beat
from gbviz.state.jobs.job import FINISH
from gbviz.state.snapshot import Snapshot
from gbviz.text.numbers import counted
from gbviz.text.steps import Arithmetic
from gbviz.text.worksheet import sheet_of, why_no_sheet
from gbviz.text.worksheet.table import Sheet
from gbviz.utils.errors import GbvizError
from gbviz.utils.progress import Progress


class WorksheetView(View):
    name = "worksheet"
    is_optional = True

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller, "Worksheet")
        self.grid, self.working = SheetGrid(), Line("text")
        # An edit changes the data, so a sheet must outlast its data until the next one is made.
        self._job = self.new_job(FINISH, scope=lambda: None)
        self._made: tuple[Snapshot, Sheet] | None = None
        self._attempts: dict[tuple[int, int, int], dict[Cell, str]] = {}  # by stage, part and sign
        self._attempted: object = None  # the document that those were typed for
        self._added: int | None = None  # a new row, to be typed over once it is shown
        self.part = Choice("Which class's score")
        self.part.chosen.connect(lambda part: self.session.look(part=part))
        self.hide_button = button(
            "Hide the answers",
            lambda: self.hide_answers(not self.session.focus.hides_answers),
            "Work the round by hand: each number that you type is checked",
            "link",
        )
        self.menu_button = button("Table ▾", lambda: None, "Edit, copy or print it", "quiet")
        self.menu = QMenu(self)
        self.menu.aboutToShow.connect(self._fill_menu)
        self.menu_button.setMenu(self.menu)
        self.menu_button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.add_controls(self.part, self.hide_button, self.menu_button)
        self.set_body(column((self.grid, 1), self.working, spacing=1))
        self.grid.tip = self._tip
        self.grid.picked.connect(self._pick)
        self.grid.typed.connect(self._reporting(self._take_typed))
        self.grid.pasted.connect(self._reporting(self._paste))
        self.grid.copied.connect(self.copy)
        self.grid.resized.connect(self._show_words)
        self.grid.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.grid.customContextMenuRequested.connect(self._show_menu)
        self.catch_up()

    def why_empty(self, snapshot: Snapshot) -> str | None:
        return why_no_sheet(snapshot.history)

    def refresh(self, snapshot: Snapshot) -> None:
        def make(_: Progress) -> tuple[Snapshot, Sheet]:
            sheet = sheet_of(snapshot.history, *_round_of(snapshot))
            if working := sheet.column(sheet.lead).working:
                working(snapshot.focus.row)  # its first call may compile
            return snapshot, sheet

        is_edited = self._made is not None and self._made[0].data is not snapshot.data
        if snapshot.run.finished or not is_edited:  # or an edit would flash through early rounds
            key = snapshot.history, _round_of(snapshot)
            self._job.start(make, self._take, on_done=self.catch_up, key=key)
        display, focus = snapshot.display, snapshot.focus
        self.part.set_options(dict(enumerate(display.part_names)))
        self.part.show_value(focus.part)
        self.part.setVisible(len(display.part_names) > 1)
        self.hide_button.setText(f"{'Show' if focus.hides_answers else 'Hide'} the answers")
        self._show()

    def hide_answers(self, hidden: bool) -> None:
        self.session.look(hides_answers=hidden)

    def copy(self) -> None:
        if (sheet := self.grid.sheet) is not None:
            hidden = self.session.focus.hides_answers
            copy_cells(sheet.lines(hidden))
            without = ", without the answers" * hidden
            self.controller.say(f"Copied {counted(sheet.n_rows, 'row')}{without}.")

    def add_row(self) -> None:
        TableEdit(self.session).add_row()
        self._added = self.session.document.source.dataset.n_train - 1

    def delete_row(self) -> None:
        TableEdit(self.session).delete_row(self.session.focus.row)

    def _reporting(self, act: Callable[..., object]) -> Callable[..., None]:
        def reported(*arguments: object) -> None:
            with self.controller.reporting():
                act(*arguments)

        return reported

    def _take(self, made: tuple[Snapshot, Sheet]) -> None:
        self._made = made
        if made[0].run.document != self._attempted:
            self._attempted, self._attempts = made[0].run.document, {}

    def _show(self) -> None:
        if self._made is None or self.snapshot is None:
            return
        (made_for, sheet), focus = self._made, self.snapshot.focus
        state = SheetState(
            focus.beat if made_for.stage == focus.stage else made_for.focus.beat,
            focus.row if focus.typed is None and focus.row < sheet.n_rows else None,
            focus.hides_answers,
            made_for.run.document.imported is None,
            self._attempts.setdefault(_round_of(made_for), {}),
        )
        self.grid.show_sheet(sheet, state)
        if self._added is not None and made_for.run.document.source is self.session.document.source:
            row, self._added = self._added, None
            self.grid.edit(Cell(row, sheet.columns[1].key))
        self._show_words()

    def _show_words(self) -> None:
        sheet, state = self.grid.sheet, self.grid.state
        if sheet is None or self.snapshot is None:
            return
        details = ["double-click a value to change it"] * state.is_editable
        if state.hides_answers:
            details = ["click a box and type your answer"]
        elif sheet.start is not None:
            details = [sheet.start.sum, f"start = {sheet.start.sum.rpartition(' = ')[2]}"]
        captions = (f"{sheet.title} · {detail}" for detail in details)
        self.caption.setText(first_that_fits(self.caption.width(), *captions, sheet.title))
        text, color = self._words_below(sheet, state)
        self.working.setText(text, color)

    def _words_below(self, sheet: Sheet, state: SheetState) -> tuple[str, str]:
        """Of the cell that was picked; or else of the followed row, as far as the beat has got."""
        cell, row = self.grid.cursor_cell, state.followed or 0
        if cell is not None and cell.row != HEADING and self.grid.asks(cell):
            own, typed = sheet.column(cell.key), self.grid.text(cell)
            if not typed:
                return own.help, "muted"
            marking = own.check(cell.row, typed)
            return marking.reason, "text" if marking.is_right else "problem"
        due = [each for each in sheet.columns if each.beat <= state.beat]
        if sheet.note and state.beat >= Beat.FIT:
            return sheet.note, "text"
        if state.hides_answers:
            rules = [
                f"{leaf.letter}: {leaf.rule}" for leaf in sheet.leaves if state.beat >= Beat.FIT
            ]
            return " · ".join(rules) or due[-1].help, "muted"
        keys = [each.key for each in due if each.working and each.beat == state.beat]
        key = sheet.lead if state.beat == Beat.ADD or not keys else keys[-1]
        if cell is not None and sheet.column(cell.key) in due and sheet.column(cell.key).working:
            key = cell.key
        if (own := sheet.column(key)) not in due or own.working is None or not own.cells[row]:
            return due[-1].help, "muted"
        working = own.working(row)
        return first_that_fits(self.grid.width(), _spelled_out(working), working.sum), "text"

    def _tip(self, x: float, y: float) -> str | None:
        cell, sheet = self.grid.cell_at(x, y), self.grid.sheet
        if cell is None or sheet is None:
            return None
        own, state = sheet.column(cell.key), self.grid.state
        if own.name is not None:
            text = own.name if cell.row == HEADING else own.entries[cell.row]
            return f"{text}\nDouble-click to change it" if state.is_editable else text
        if cell.row == HEADING or self.grid.asks(cell) or not self.grid.text(cell):
            return own.help
        if own.working is None or (state.hides_answers and own.values is not None):
            return own.help
        return "\n".join(filter(None, own.working(cell.row)))

    def _pick(self, cell: Cell) -> None:
        if cell.row != HEADING:
            self.session.look(row=cell.row)
        self._show_words()

    def _take_typed(self, cell: Cell, text: str) -> None:
        assert self.grid.sheet is not None
        name = self.grid.sheet.column(cell.key).name
        if name is None:
            self.grid.state.attempts[cell] = text
            self._show()
        elif cell.row == HEADING:
            TableEdit(self.session).rename(name, text)
        else:
            TableEdit(self.session).type_cells(cell.row, [name], [[text]])

    def _paste(self, cell: Cell) -> None:
        assert self.grid.sheet is not None
        columns = self.grid.sheet.columns
        own, cells = self.grid.sheet.column(cell.key), pasted_cells(QApplication.clipboard().text())
        if self.grid.asks(cell):
            for row, line in enumerate(cells[: self.grid.sheet.n_rows - cell.row], cell.row):
                for each, text in zip(columns[columns.index(own) :], line, strict=False):
                    if self.grid.asks(Cell(row, each.key)):
                        self._take_typed(Cell(row, each.key), text)
        elif own.name is None or cell.row == HEADING:
            raise GbvizError(
                "Click the first of the values to replace, and paste again. "
                "For a whole table with its names, use File › New table."
            )
        else:
            names = [each.name for each in columns[columns.index(own) :] if each.name is not None]
            TableEdit(self.session).type_cells(cell.row, names, cells)

    def _fill_menu(self) -> None:
        controller, entries = self.controller, dict[str, Callable[[], object]]()
        if self.snapshot is not None and self.grid.state.is_editable:
            entries["&Add a row"] = self.add_row
            if (row := self.grid.state.followed) is not None:
                entries[f"&Delete {self.snapshot.data.row_name(row)}"] = self.delete_row
        entries["&New table…"] = controller.table_requested.emit
        entries["&Copy for a spreadsheet"] = self.copy
        entries["Export as &PDF…"] = controller.handout_requested.emit
        self.menu.clear()
        for text, act in entries.items():
            self.menu.addAction(text, partial(self._reporting(act)))

    def _show_menu(self, point: QPoint) -> None:
        if (cell := self.grid.cell_at(point.x(), point.y())) is not None:
            self._pick(cell)
            self.controller.flush()
        self.menu.popup(self.grid.viewport().mapToGlobal(point))


def _round_of(snapshot: Snapshot) -> tuple[int, int, int]:
    return snapshot.stage, snapshot.focus.part, snapshot.sign


def _spelled_out(working: Arithmetic) -> str:
    return "  ·  ".join(filter(None, working))
