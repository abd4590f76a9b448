"""All rows with their predictions at this stage, sortable by any column."""

from typing import Any

import numpy as np
from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtWidgets import QAbstractItemView, QCheckBox, QPlainTextEdit

from gbviz.explain.digits import counted
from gbviz.explain.row_listing import ROW, STAGED, Column, RowListing
from gbviz.explain.rules import round_noun
from gbviz.gui import theme
from gbviz.gui.canvas import text_height, text_width
from gbviz.gui.hub import Hub
from gbviz.gui.view import View
from gbviz.gui.views.data.row_cells import CellPainter, RowCells
from gbviz.gui.views.data.scale import NO_ROWS
from gbviz.gui.widgets import button, column, describe, table_view
from gbviz.state.moment import Moment

_MEASURED_COLUMNS = 60  # the rest take a standard width


class RowsView(View):
    name = "rows"

    def __init__(self, hub: Hub) -> None:
        super().__init__(hub, "Rows")
        self.cells = RowCells(self)
        self.table = table_view("Rows with predictions", self.cells)
        self.table.setItemDelegate(CellPainter(self.cells))
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        self.table.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.table.pressed.connect(self._follow)
        self.table.selectionModel().currentRowChanged.connect(self._moved_to)
        header = self.table.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        header.sectionClicked.connect(self._sort_by_section)
        self.only_highlighted = QCheckBox("Only highlighted")
        self.only_highlighted.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        describe(self.only_highlighted, "List only the highlighted rows")
        self.only_highlighted.toggled.connect(self.catch_up)
        self.export_button = button("Export…", self._export, "Save rows and predictions as CSV")
        self.notes = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.notes.setAccessibleName("What was left out of the table")
        self.notes.document().setDocumentMargin(2)
        self._job = self.session.jobs.new()
        self._features: object = None
        self.add_controls(self.only_highlighted, self.export_button)
        self.set_body(column((self.table, 1), self.notes, spacing=3))

    def sort_by(self, by: Column, descending: bool = False) -> None:
        self.cells.set_sorting(by, descending)
        self.table.scrollToTop()
        self.catch_up()

    def why_empty(self, moment: Moment) -> str | None:
        self.export_button.setEnabled(moment.data.n_rows > 0)
        return None if moment.data.n_rows else NO_ROWS

    def refresh(self, moment: Moment) -> None:
        listing = RowListing(moment.history, moment.stage, moment.sign)
        selection, followed = moment.focus.selection, moment.followed.row
        if self.is_new("data", moment.data):
            self._show_data(moment, listing)
        elif listing != self.cells.listing:
            self.cells.show_stage(listing)
        self.only_highlighted.setEnabled(selection is not None)
        only = selection if self.only_highlighted.isChecked() else None
        by, descending = self.cells.sorting
        if self.is_new("order", moment.data, by, descending, only, by in STAGED and listing):
            mask = only.mask if only else None
            self._job.start(lambda _: listing.order(by, descending, mask), self._show_order)
        if self.is_new("marks", selection, followed):
            self.cells.selected = selection.mask if selection else None
            self.cells.followed = followed
            self.table.viewport().update()
        if self.is_new("followed", followed):
            self._scroll_to(followed)
        self._show_caption(moment)

    def _show_data(self, moment: Moment, listing: RowListing) -> None:
        data = moment.data
        if (data.features, data.y is None) != self._features:
            self._features = (data.features, data.y is None)
            self.cells.sorting = (ROW, False)
        self.cells.show_data(listing)
        self.table.horizontalHeader().setDefaultSectionSize(theme.px(96))
        rows = np.linspace(0, data.n_rows - 1, 12).astype(int)
        for place, each in enumerate(self.cells.columns[:_MEASURED_COLUMNS]):
            texts = [listing.text(each, value) for value in listing.values(each, rows)]
            if each == ROW:
                texts.append(data.row_name(data.n_train - 1))
            widest = max(map(text_width, [f"↓ {listing.heading(each)}", *texts]))
            self.table.setColumnWidth(place, min(round(widest) + theme.px(20), theme.px(220)))
        notes = moment.run.document.source.notes
        self.notes.setPlainText("\n".join(notes))
        self.notes.setFixedHeight(round(min(len(notes), 3) * (text_height() + 1)) + 8)
        self.notes.setVisible(bool(notes))

    def _show_order(self, order: np.ndarray) -> None:
        if self.moment and self.session.run and self.session.run.data is self.moment.data:
            self.cells.show_order(order)
            self._show_caption(self.moment)
        else:
            self.forget("order")

    def _show_caption(self, moment: Moment) -> None:
        words = [counted(moment.data.n_rows, "row")]
        if (selection := moment.focus.selection) is not None:
            words.append(f"{selection.count:,} highlighted ({selection.label})")
        words.append(f"predictions with {counted(moment.stage, round_noun(moment.model))}")
        if self._job.busy and moment.data.n_rows > 100_000:  # less is sorted within a frame or two
            words.append("sorting…")
        self.caption.setText(" · ".join(words))

    def _scroll_to(self, row: int | None) -> None:
        for line in np.flatnonzero(self.cells.order == row) if row is not None else ():
            in_sight = max(self.table.columnAt(0), 0)
            self.table.setCurrentIndex(self.cells.index(int(line), in_sight))

    def _sort_by_section(self, section: int) -> None:
        by = self.cells.columns[section]
        self.sort_by(by, descending=self.cells.sorting == (by, False))

    def _follow(self, index: QModelIndex) -> None:
        self.session.look(row=self.cells.order[index.row()])

    def _moved_to(self, index: QModelIndex, before: QModelIndex) -> None:
        if index.isValid() and before.isValid():  # taking the focus makes the first line current
            self._follow(index)

    def _export(self) -> None:
        window: Any = self.window()
        window.commands["Export rows with predictions"].trigger()
