"""Qt's tables, with our way of shortening text and of copying it."""

from typing import Any

from PySide6.QtCore import QItemSelectionModel, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence, QPainter
from PySide6.QtWidgets import (
    QAbstractItemView,
    QApplication,
    QHeaderView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
)

from gbviz.gui import theme
from gbviz.gui.plotting.text import elided
from gbviz.io.export_rows import spreadsheet_text
from gbviz.text.numbers import NUMBER, plain

_HEADER_PADDING = 10  # pixels, as in assets/window.qss


def copy_cells(lines: list[list[str]]) -> None:
    """Put a table on the clipboard, for a spreadsheet to read as numbers and as text."""
    QApplication.clipboard().setText("\n".join("\t".join(map(_copied, line)) for line in lines))


def _copied(cell: str) -> str:
    if NUMBER.fullmatch(cell.replace("-", "−")):
        return plain(cell)
    text = spreadsheet_text(cell)
    needs_quotes = any(character in text for character in '\t\r\n"')
    return '"{}"'.format(text.replace('"', '""')) if needs_quotes else text


class ShorteningDelegate(QStyledItemDelegate):
    def paint(self, painter: QPainter, option: Any, index: Any) -> None:
        item: Any = QStyleOptionViewItem(option)
        self.initStyleOption(item, index)
        widget = item.widget
        style = widget.style()
        area = style.subElementRect(QStyle.SubElement.SE_ItemViewItemText, item, widget)
        margin = style.pixelMetric(QStyle.PixelMetric.PM_FocusFrameHMargin, None, widget) + 1
        item.text = elided(item.text, area.width() - 2 * margin, bold=item.font.bold())
        item.textElideMode = Qt.TextElideMode.ElideNone
        style.drawControl(QStyle.ControlElement.CE_ItemViewItem, item, painter, widget)


class _Header(QHeaderView):
    def initStyleOptionForIndex(self, option: Any, section: int) -> None:
        super().initStyleOptionForIndex(option, section)
        room = self.sectionSize(section) - _HEADER_PADDING
        if self.sectionResizeMode(section) != QHeaderView.ResizeMode.ResizeToContents:
            option.text = elided(option.text, room)


class TableView(QTableView):
    def __init__(self) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        header = _Header(Qt.Orientation.Horizontal, self)
        header.setSectionsClickable(True)
        self.setHorizontalHeader(header)
        self.setItemDelegate(ShorteningDelegate(self))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not event.matches(QKeySequence.StandardKey.Copy):
            super().keyPressEvent(event)
        elif (text := self.currentIndex().data()) is not None:
            copy_cells([[str(text)]])


def table_view(name: str, model: Any) -> QTableView:
    """A plain table of one line per row."""
    view = TableView()
    view.setTabKeyNavigation(False)
    view.setAccessibleName(name)
    view.setModel(model)
    view.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
    view.verticalHeader().hide()
    view.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
    view.horizontalHeader().setHighlightSections(False)
    # With a selection of its own, the header is not repainted whenever the table's changes.
    view.horizontalHeader().setSelectionModel(QItemSelectionModel(model, view))
    fit_rows(view)
    return view


def fit_rows(view: QTableView) -> None:
    view.verticalHeader().setMinimumSectionSize(8)
    view.verticalHeader().setDefaultSectionSize(theme.px(20))
