"""The import dialog: a preview of a table with all that was detected, all of it correctable."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QModelIndex, QObject, Qt
from PySide6.QtGui import QKeySequence, QMouseEvent, QShortcut
from PySide6.QtWidgets import QDialog, QFrame, QLayout, QMenu, QPlainTextEdit

from gbviz.gui import theme
from gbviz.gui.files.causes import CauseChoices
from gbviz.gui.files.choices import Choices
from gbviz.gui.files.columns import (
    OFFSET,
    SPECIAL_USES,
    TARGET,
    USE_COLUMN,
    USES,
    WEIGHT,
    ColumnList,
    FirstRows,
)
from gbviz.gui.plotting.text import text_width
from gbviz.gui.widgets.controls import button
from gbviz.gui.widgets.item_views import table_view
from gbviz.gui.widgets.labels import Line, label, tip_text
from gbviz.gui.widgets.layout import STRETCH, column, row
from gbviz.io.preparation.roles import Role
from gbviz.state.data_summary import USE_HELP
from gbviz.state.files.importing import ImportRequest, Preview, preview

if TYPE_CHECKING:
    from gbviz.gui.main_window import MainWindow

_MEASURED_COLUMNS = 60


class ImportDialog(QDialog):
    def __init__(self, window: MainWindow, take: Callable[[ImportRequest], object]) -> None:
        super().__init__(window)
        self.setWindowTitle("Import a table")
        self._controller, self._take, self._job = window.controller, take, window.session.jobs.new()
        self._unchanged: ImportRequest | None = None
        self.name, self.summary = Line("text", 1.3, bold=True), Line()
        self.choices = Choices()
        self.choices.changed.connect(self._update)
        self.causes = CauseChoices()
        self.causes.chosen.connect(self.choices.take_causes)
        self._columns, self._rows = ColumnList(), FirstRows()
        self.columns = table_view("Columns and their use", self._columns)
        self.columns.horizontalHeader().setStretchLastSection(True)
        self.columns.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        self.columns.clicked.connect(self._show_cells)
        self.columns.viewport().installEventFilter(self)
        space = QShortcut(QKeySequence("Space"), self.columns)
        space.setContext(Qt.ShortcutContext.WidgetShortcut)
        space.activated.connect(self._offer_uses)
        self.uses = QMenu(self)
        self.uses.setToolTipsVisible(True)
        self._use_actions = {use: self.uses.addAction(text) for use, text in USES.items()}
        self.uses.insertSeparator(self._use_actions[Role.NUMBER])
        for use, action in self._use_actions.items():
            action.setToolTip(tip_text(USE_HELP.get(use, "")))
            action.triggered.connect(lambda _=False, use=use: self._use(use))
        self.rows = table_view("The first rows", self._rows)
        self.rows.setShowGrid(True)
        self.notes = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.notes.setAccessibleName("Notes on the table")
        self.notes.setFixedHeight(theme.px(64))
        self.problem = label(role="problem", wrap=True)
        self.open_button = button("Open", self.accept, role="primary")
        self.open_button.setDefault(True)
        self.open_button.setMinimumWidth(theme.px(90))
        self.cancel_button = button("Cancel", self.reject)
        self.cancel_button.setAutoDefault(False)
        hint = label(
            "click under “Use as” to change them, or to choose a weight or an offset", "muted"
        )
        tables = column(
            row(label("Columns", "title"), hint, STRETCH),
            (self.columns, 3),
            label("First rows", "title"),
            (self.rows, 2),
            self.notes,
            self.causes,
        )
        layout = column(
            column(self.name, self.summary, spacing=0),
            (row(_card(column(self.choices, STRETCH)), (_card(tables), 1), spacing=8), 1),
            row((self.problem, 1), self.cancel_button, self.open_button),
            spacing=8,
        )
        layout.setContentsMargins(12, 10, 12, 12)
        self.setLayout(layout)
        self.resize(min(theme.px(1040), window.width()), min(theme.px(660), window.height() - 40))
        self.finished.connect(self._finish)

    def begin(self, first: Preview) -> None:
        self.choices.begin(first.request)
        self.name.setText(first.request.name)
        revises = first.request.earlier is not None
        self._unchanged = first.request if revises else None
        self.open_button.setText("Apply" if revises else "Open")
        self._show(first)
        self.open()
        self.choices.target.setFocus()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """A press under "Use as" opens the menu, and keeps a selection that it falls in."""
        if not isinstance(event, QMouseEvent) or event.type() != QEvent.Type.MouseButtonPress:
            return False
        index = self.columns.indexAt(event.position().toPoint())
        if index.column() != USE_COLUMN or event.modifiers() != Qt.KeyboardModifier.NoModifier:
            return False
        selection = self.columns.selectionModel()
        if not selection.isSelected(index):
            self.columns.selectRow(index.row())
        selection.setCurrentIndex(index, selection.SelectionFlag.NoUpdate)
        self._show_cells(index)
        self._offer_uses()
        return True

    def _update(self) -> None:
        request, self._unchanged = self.choices.request, None
        self.open_button.setEnabled(True)  # Enter need not wait for the preview
        self._job.start(lambda progress: preview(request, progress), self._show)
        self._controller.wake()

    def _show(self, shown: Preview) -> None:
        self.choices.show_preview(shown)
        self.causes.show_preview(shown)
        self._columns.show(shown)
        self._rows.show(shown)
        self.summary.setText(shown.summary)
        self.notes.setPlainText("\n".join(shown.notes))
        self.notes.setVisible(bool(shown.notes))
        self.problem.setText(shown.problem or shown.warning)
        # What is wrong with the first rows, such as having one class, may not be with all.
        in_part = shown.reading is not None and not shown.reading.complete
        self.open_button.setEnabled(not shown.problem or in_part)
        self._fit_columns()

    def _fit_columns(self) -> None:
        names = self._rows.table.columns[:_MEASURED_COLUMNS]
        widest = max((text_width(name, bold=True) for name in names), default=0)
        self.columns.setColumnWidth(0, round(min(max(widest + 24, theme.px(120)), theme.px(260))))
        self.rows.horizontalHeader().setResizeContentsPrecision(0)
        self.rows.horizontalHeader().setMaximumSectionSize(theme.px(220))
        for position in range(len(names)):
            self.rows.resizeColumnToContents(position)
            self.rows.setColumnWidth(position, self.rows.columnWidth(position) + theme.px(12))

    def _show_cells(self, index: QModelIndex) -> None:
        self.rows.scrollTo(self._rows.index(0, index.row()))

    def _selected(self) -> list[str]:
        rows = self.columns.selectionModel().selectedRows()
        return [self._columns.table.columns[index.row()] for index in rows]

    def _offer_uses(self) -> None:
        if names := self._selected():
            for use, action in self._use_actions.items():
                action.setEnabled(self._can_use(names, use))
            cell = self.columns.visualRect(self.columns.currentIndex().siblingAtColumn(USE_COLUMN))
            self.uses.popup(self.columns.viewport().mapToGlobal(cell.bottomLeft()))

    def _can_use(self, names: list[str], use: str) -> bool:
        """A finished model has settled what its features are."""
        joins = self.choices.request.joins
        if use in SPECIAL_USES:
            return len(names) == 1 and not (joins and use == OFFSET and self._has_no_offsets)
        uses = {self._columns.uses.get(name, ("",))[0] for name in names}
        is_released = uses <= ({WEIGHT} if self._has_no_offsets else {WEIGHT, OFFSET})
        return not joins or (use == Role.IGNORED and is_released)

    @property
    def _has_no_offsets(self) -> bool:
        """Whether the finished model leaves no choice of an offset."""
        return self.causes.offset.isHidden()

    def _use(self, use: str) -> None:
        names = self._selected()
        if self.choices.request.joins and use != TARGET:
            self.causes.use_as(use, names)
            return
        if use in SPECIAL_USES:
            self.choices.use_as(use, names[0])
            return
        recipe = self.choices.request.recipe.releasing(names)
        roles = {**recipe.roles, **dict.fromkeys(names, str(Role(use)))}
        target = None if names == [self.choices.target.value] else recipe.target
        self.choices.choose(roles=roles, target=target, weight=recipe.weight, offset=recipe.offset)

    def _finish(self, accepted: int) -> None:
        self._job.cancel()
        request = self.choices.request
        nothing = Preview(ImportRequest("", None))  # lets go of the table
        self._show(nothing)
        if accepted and request is not self._unchanged:
            self._take(request)
        self._unchanged = None


def _card(layout: QLayout) -> QFrame:
    card = QFrame()
    card.setObjectName("card")
    layout.setContentsMargins(12, 10, 12, 12)
    card.setLayout(layout)
    return card
