"""The worksheet's card: the sheet of the shown round, and the working of one cell below it."""

from collections.abc import Callable

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QApplication, QMenu, QToolButton

from gbviz.gui import theme
from gbviz.gui.controller import Controller
from gbviz.gui.plotting.text import first_that_fits
from gbviz.gui.view import View
from gbviz.gui.views.fit.worksheet.grid import SheetGrid
from gbviz.gui.widgets.controls import Choice, button
from gbviz.gui.widgets.item_views import copy_cells
from gbviz.gui.widgets.labels import Line
from gbviz.gui.widgets.layout import column
from gbviz.state.editing.cells import TableEdit
from gbviz.state.editing.shown_sheet import HEADING, SheetCell, ShownSheet
from gbviz.state.editing.typed_table import pasted_cells
from gbviz.state.jobs.job import FINISH
from gbviz.state.snapshot import Snapshot
from gbviz.text.numbers import counted
from gbviz.text.worksheet import sheet_of, why_no_sheet
from gbviz.text.worksheet.table import Sheet
from gbviz.utils.errors import GbvizError
from gbviz.utils.progress import Progress

_LARGE_HEIGHT, _LARGE_TYPE = 340, 1.35  # a card so high has its working in larger type


class WorksheetView(View):
    name = "worksheet"
    is_optional = True

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller, "Worksheet")
        self.grid, self.working = SheetGrid(), Line("text")
        self._large_working = Line("text", _LARGE_TYPE)
        self._large_working.hide()
        # An edit changes the data, so a sheet must outlast its data until the next one is made.
        self._job = self.new_job(FINISH, scope=lambda: None)
        self._made: tuple[Snapshot, Sheet] | None = None
        self._attempts: dict[tuple[int, int, int], dict[SheetCell, str]] = {}  # by `_round_of`
        self._attempted: object = None  # the document that those were typed for
        self._added: int | None = None  # a new row, to be typed over once it is shown
        self._has_hidden = False  # the answers, by its own button
        self.part = Choice("Which class's score")
        self.part.chosen.connect(lambda part: self.session.look(part=part))
        self.hide_button = button(
            "Hide the answers",
            self._toggle_answers,
            "Work the round by hand: each number that you type is checked",
            "link",
        )
        self.menu_button = button("Table ▾", lambda: None, "Edit, copy or print it", "quiet")
        self.menu = QMenu(self)
        self.menu.aboutToShow.connect(self._fill_menu)
        self.menu_button.setMenu(self.menu)
        self.menu_button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.add_controls(self.part, self.hide_button, self.menu_button)
        self.set_body(column((self.grid, 1), self.working, self._large_working, spacing=1))
        self.grid.picked.connect(self._pick)
        self.grid.typed.connect(controller.reporting()(self._take_typed))
        self.grid.pasted.connect(controller.reporting()(self._paste))
        self.grid.copied.connect(self.copy)
        self.grid.resized.connect(self._show_words)
        self.grid.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.grid.customContextMenuRequested.connect(self._show_menu)
        controller.changed.connect(self._release_answers)
        self.catch_up()

    def why_empty(self, snapshot: Snapshot) -> str | None:
        return why_no_sheet(snapshot.history)

    def refresh(self, snapshot: Snapshot) -> None:
        def make(_: Progress) -> tuple[Snapshot, Sheet]:
            sheet = sheet_of(snapshot.history, *_round_of(snapshot))
            if working := sheet.column(sheet.lead).working:
                working(snapshot.focus.row)  # its first call may compile
            return snapshot, sheet

        is_behind = self._made is not None and snapshot.history.last_stage < self._made[0].stage
        if snapshot.run.finished or not is_behind:  # or an edit would flash through early rounds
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
        if self.grid.shown is not None:
            sheet, hidden = self.grid.shown.sheet, self.session.focus.hides_answers
            copy_cells(sheet.lines(hidden))
            without = ", without the answers" * hidden
            self.controller.say(f"Copied {counted(sheet.n_rows, 'row')}{without}.")

    def add_row(self) -> None:
        TableEdit(self.session).add_row()
        self._added = self.session.document.source.dataset.n_train - 1

    def delete_row(self) -> None:
        TableEdit(self.session).delete_row(self.session.focus.row)

    def resizeEvent(self, event: QResizeEvent) -> None:
        is_large = self.height() > theme.px(_LARGE_HEIGHT)
        self.working.setHidden(is_large)
        self._large_working.setVisible(is_large)

    def _toggle_answers(self) -> None:
        self._has_hidden = not self.session.focus.hides_answers
        self.hide_answers(self._has_hidden)

    def _release_answers(self) -> None:
        """Once the card has gone, the other views would have no button to show their numbers."""
        if self._has_hidden and (shown := self.session.snapshot) and self.why_empty(shown):
            self._has_hidden = False
            self.hide_answers(False)

    def _take(self, made: tuple[Snapshot, Sheet]) -> None:
        self._made = made
        if made[0].run.document != self._attempted:
            self._attempted, self._attempts = made[0].run.document, {}

    def _show(self) -> None:
        if self._made is None or self.snapshot is None:
            return
        (made_for, sheet), focus = self._made, self.snapshot.focus
        shown = ShownSheet(
            sheet,
            focus.beat if made_for.stage == focus.stage else made_for.focus.beat,
            focus.row if focus.typed is None and focus.row < sheet.n_rows else None,
            focus.hides_answers,
            made_for.run.document.imported is None,
            self._attempts.setdefault(_round_of(made_for), {}),
        )
        self.grid.show_sheet(shown)
        if self._added is not None and made_for.run.document.source is self.session.document.source:
            row, self._added = self._added, None
            self.grid.edit(SheetCell(row, sheet.keys[1]))
        self._show_words()

    def _show_words(self) -> None:
        if (shown := self.grid.shown) is not None and self.snapshot is not None:
            self.caption.setText(first_that_fits(self.caption.width(), *shown.captions()))
            wordings, color = shown.remark(self.grid.cursor_cell)
            for line in (self.working, self._large_working):
                line.setText(first_that_fits(self.grid.width(), *wordings), color)

    def _pick(self, cell: SheetCell) -> None:
        if cell.row != HEADING:
            self.session.look(row=cell.row)
        self.controller.notify()

    def _take_typed(self, cell: SheetCell, text: str) -> None:
        assert self.grid.shown is not None
        if (name := self.grid.shown.column(cell).name) is None:
            self.grid.shown.attempts[cell] = text
            self.controller.notify()
        elif cell.row == HEADING:
            TableEdit(self.session).rename(name, text)
        else:
            TableEdit(self.session).type_cells(cell.row, [name], [[text]])

    def _paste(self, cell: SheetCell) -> None:
        shown, cells = self.grid.shown, pasted_cells(QApplication.clipboard().text())
        assert shown is not None
        columns = shown.sheet.columns[shown.sheet.keys.index(cell.key) :]
        if shown.asks(cell):
            for row, line in enumerate(cells[: shown.sheet.n_rows - cell.row], cell.row):
                for each, text in zip(columns, line, strict=False):
                    if shown.asks(blank := SheetCell(row, each.key)):
                        self._take_typed(blank, text)
            self.grid.redraw(backdrop=True)
        elif columns[0].name is None or cell.row == HEADING:
            raise GbvizError(
                "Click the first of the values to replace, and paste again. "
                "For a whole table with its names, use File › New table."
            )
        else:
            names = [each.name for each in columns if each.name is not None]
            TableEdit(self.session).type_cells(cell.row, names, cells)

    def _fill_menu(self) -> None:
        controller, entries = self.controller, dict[str, Callable[[], object]]()
        if self.snapshot and self.grid.shown and self.grid.shown.is_editable:
            entries["&Add a row"] = self.add_row
            if (row := self.grid.shown.followed) is not None:
                entries[f"&Delete {self.snapshot.data.row_name(row)}"] = self.delete_row
        if self.snapshot and self.snapshot.display.is_boosted:
            other = self.snapshot.display.residual_name(-self.snapshot.sign)
            entries[f"&Residual as {other}"] = controller.flip_requested.emit
        entries["&New table…"] = controller.table_requested.emit
        entries["&Copy for a spreadsheet"] = self.copy
        entries["Export as &PDF…"] = controller.handout_requested.emit
        self.menu.clear()
        for text, act in entries.items():
            self.menu.addAction(text, controller.reporting()(act))

    def _show_menu(self, point: QPoint) -> None:
        if (cell := self.grid.cell_at(point.x(), point.y())) is not None:
            self._pick(cell)
            self.controller.flush()
        self.menu.popup(self.grid.viewport().mapToGlobal(point))


def _round_of(snapshot: Snapshot) -> tuple[int, int, int]:
    return snapshot.stage, snapshot.focus.part, snapshot.sign
