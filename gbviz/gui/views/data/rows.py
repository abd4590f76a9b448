"""All rows with their predictions at this stage, sortable by any column."""

import numpy as np
from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtWidgets import QAbstractItemView, QCheckBox, QPlainTextEdit

from gbviz.gui import theme
from gbviz.gui.controller import Controller
from gbviz.gui.plotting.text import text_height, text_width
from gbviz.gui.view import View
from gbviz.gui.views.data.map_picture import NO_ROWS
from gbviz.gui.views.data.row_cells import CellPainter, RowCells
from gbviz.gui.widgets.controls import button
from gbviz.gui.widgets.item_views import table_view
from gbviz.gui.widgets.labels import describe
from gbviz.gui.widgets.layout import column
from gbviz.state.snapshot import Snapshot
from gbviz.text.numbers import counted
from gbviz.text.row_listing import ROW, STAGED, Column, RowListing

_MEASURED_COLUMNS = 60  # the rest take a standard width


class RowsView(View):
    name = "rows"

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller, "Rows")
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
        self.export_button = button(
            "Export…", controller.export_requested.emit, "Save rows and predictions as CSV"
        )
        self.notes = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.notes.setAccessibleName("What was left out of the table")
        self.notes.document().setDocumentMargin(2)
        self._job = self.new_job()
        self._features: object = None
        self.add_controls(self.only_highlighted, self.export_button)
        self.set_body(column((self.table, 1), self.notes, spacing=3))

    def sort_by(self, by: Column, descending: bool = False) -> None:
        self.cells.set_sorting(by, descending)
        self.table.scrollToTop()
        self.catch_up()

    def why_empty(self, snapshot: Snapshot) -> str | None:
        self.export_button.setEnabled(snapshot.data.n_rows > 0)
        return None if snapshot.data.n_rows else NO_ROWS

    def refresh(self, snapshot: Snapshot) -> None:
        listing = RowListing(snapshot.history, snapshot.stage, snapshot.sign)
        selection, followed = snapshot.focus.selection, snapshot.followed.row
        if self.is_new("data", snapshot.data, snapshot.weighting):
            self._show_data(snapshot, listing)
        elif listing != self.cells.listing:
            for place in self.cells.show_stage(listing):
                left, width = (
                    self.table.columnViewportPosition(place),
                    self.table.columnWidth(place),
                )
                self.table.viewport().update(left, 0, width, self.table.height())
        self.only_highlighted.setEnabled(selection is not None)
        only = selection if self.only_highlighted.isChecked() else None
        by, descending = self.cells.sorting
        mask, key = only.mask if only else None, (by, descending, only, by in STAGED and listing)
        self._job.start(lambda _: listing.order(by, descending, mask), self._show_order, key=key)
        if self.is_new("marks", selection, followed):
            self.cells.selected = selection.mask if selection else None
            self.cells.followed = followed
            self.table.viewport().update()
        if self.is_new("followed", followed):
            self._scroll_to(followed)
        self._show_caption(snapshot)

    def _show_data(self, snapshot: Snapshot, listing: RowListing) -> None:
        data = snapshot.data
        if (data.features, listing.columns) != self._features:
            self._features = (data.features, listing.columns)
            self.cells.sorting = (ROW, False)
        self.cells.show_data(listing)
        self._job.cancel()
        self.table.horizontalHeader().setDefaultSectionSize(theme.px(96))
        rows = np.linspace(0, data.n_rows - 1, 12).astype(int)
        for place, each in enumerate(self.cells.columns[:_MEASURED_COLUMNS]):
            texts = [listing.text(each, value) for value in listing.values(each, rows)]
            if each == ROW:
                texts.append(data.row_name(data.n_train - 1))
            widest = max(map(text_width, [f"↓ {listing.heading(each)}", *texts]))
            self.table.setColumnWidth(place, min(round(widest) + theme.px(20), theme.px(220)))
        notes = snapshot.run.document.source.notes
        self.notes.setPlainText("\n".join(notes))
        self.notes.setFixedHeight(round(min(len(notes), 3) * (text_height() + 1)) + 8)
        self.notes.setVisible(bool(notes))

    def _show_order(self, order: np.ndarray) -> None:
        self.cells.show_order(order)
        self.when_shown(self._show_caption)()

    def _show_caption(self, snapshot: Snapshot) -> None:
        words = [counted(snapshot.data.n_rows, "row")]
        if (selection := snapshot.focus.selection) is not None:
            words.append(f"{selection.count:,} highlighted ({selection.label})")
        words.append(
            f"{snapshot.display.output_noun}s with {snapshot.display.rounds(snapshot.stage)}"
        )
        if (
            self._job.busy and snapshot.data.n_rows > 100_000
        ):  # less is sorted within a frame or two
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
