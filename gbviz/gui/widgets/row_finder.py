"""The dialog that picks the followed row by what any of its columns holds."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QAbstractItemView, QDialog, QLineEdit, QWidget

from gbviz.gui import theme
from gbviz.gui.controller import Controller
from gbviz.gui.widgets.controls import Choice, button
from gbviz.gui.widgets.item_views import table_view
from gbviz.gui.widgets.labels import Line, describe
from gbviz.gui.widgets.layout import column, row
from gbviz.io.preparation.source import Source
from gbviz.state.row_search import Matches, cell_text, find_rows, names_rows
from gbviz.text.numbers import counted

_MOST_LISTED = 500
_ROLE = Qt.ItemDataRole


class _MatchModel(QAbstractTableModel):
    """The row's name, then the column that the first row matched in, then the others."""

    def __init__(self) -> None:
        super().__init__()
        self.source: Source | None = None
        self.matches: Matches | None = None
        self._columns: list[str] = []

    def show_matches(self, source: Source, matches: Matches) -> None:
        self.beginResetModel()
        self.source, self.matches, self._columns = source, matches, list(source.table.columns)
        if len(matches.rows) and (first := matches.columns[0]) >= 0:
            self._columns.insert(0, self._columns.pop(first))
        self.endResetModel()

    def matched_column(self, line: int) -> str | None:
        assert self.source is not None and self.matches is not None
        place = self.matches.columns[line]
        return None if place < 0 else self.source.table.columns[place]

    def rowCount(self, parent: Any = None) -> int:
        return 0 if self.matches is None else min(len(self.matches.rows), _MOST_LISTED)

    def columnCount(self, parent: Any = None) -> int:
        return 1 + len(self._columns)

    def headerData(self, section: int, orientation: Any, role: int = _ROLE.DisplayRole) -> Any:
        if role == _ROLE.TextAlignmentRole:
            return Qt.AlignmentFlag.AlignLeft
        if role == _ROLE.DisplayRole and orientation == Qt.Orientation.Horizontal:
            return self._columns[section - 1] if section else "row"
        return None

    def data(self, index: Any, role: int = _ROLE.DisplayRole) -> Any:
        if self.source is None or self.matches is None:
            return None
        found = int(self.matches.rows[index.row()])
        name = self._columns[index.column() - 1] if index.column() else None
        if role == _ROLE.DisplayRole:
            data = self.source.dataset
            return data.row_name(found) if name is None else cell_text(self.source, name, found)
        if role == _ROLE.FontRole and name is not None:
            return theme.font(bold=name == self.matched_column(index.row()))
        return None


class RowFinder(QDialog):
    def __init__(self, controller: Controller, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Find a row")
        self._controller, self._session = controller, controller.session
        self._searching = self._session.jobs.new(scope=self._session.shown_data)
        self._follows_next = False  # Enter was pressed before the search had ended
        self.text = QLineEdit(placeholderText="An ID, a name or a value")
        describe(self.text, "Text to find", "Numbers match to the digits that you type")
        self.where = Choice("Column to search")
        self.where.setMinimumWidth(theme.px(150))
        self.model, self.summary = _MatchModel(), Line()
        self.table = table_view("Rows that match", self.model)
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.table.horizontalHeader().setDefaultSectionSize(theme.px(120))
        self.follow_button = button("Follow", self._follow, "Follow the chosen row", "primary")
        self.follow_button.setDefault(True)
        buttons = row((self.summary, 1), button("Cancel", self.reject), self.follow_button)
        layout = column(row((self.text, 1), self.where), (self.table, 1), buttons, spacing=8)
        layout.setContentsMargins(12, 12, 12, 12)
        self.setLayout(layout)
        self.resize(theme.px(680), theme.px(380))
        self.text.textChanged.connect(self._search)
        self.where.chosen.connect(self._search)
        self.table.doubleClicked.connect(self._follow)
        self.finished.connect(self._searching.cancel)

    def begin(self) -> None:
        if (run := self._session.run) is not None:
            names = run.document.source.table.columns
            self.where.set_options({None: "Any column"} | {name: name for name in names})
            self._search()
            self.text.selectAll()
            self.text.setFocus()
            self.open()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):  # while typing
            line = self.table.currentIndex().row() + (1 if event.key() == Qt.Key.Key_Down else -1)
            self.table.selectRow(line)
        else:
            super().keyPressEvent(event)

    def _search(self, *_: object) -> None:
        assert self._session.run is not None
        source, text, where = self._session.run.document.source, self.text.text(), self.where.value
        self._follows_next = False
        self._searching.start(
            lambda progress: find_rows(source, text, where, progress),
            lambda matches: self._show(source, matches),
        )
        self._controller.wake()

    def _show(self, source: Source, matches: Matches) -> None:
        self.model.show_matches(source, matches)
        self.table.selectRow(0)
        count = len(matches.rows)
        listed = f"; the first {_MOST_LISTED} are listed" * (count > _MOST_LISTED)
        self.summary.setText(counted(count, "row") + listed if count else "No row holds that.")
        if self._follows_next:
            self._follow_chosen()

    def _follow(self, *_: object) -> None:
        self._follows_next = self._searching.busy
        if not self._follows_next:
            self._follow_chosen()

    def _follow_chosen(self) -> None:
        source, matches, line = (
            self.model.source,
            self.model.matches,
            self.table.currentIndex().row(),
        )
        if source is None or matches is None or line < 0:
            return
        if source.dataset is self._session.shown_data():
            matched = self.model.matched_column(line)
            is_id = matched is not None and names_rows(source, matched)
            self._session.look(row=matches.rows[line], id_column=matched if is_id else None)
        self.accept()
