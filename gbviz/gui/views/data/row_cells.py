"""The cells of the table of rows. Only those in sight are ever worked out."""

from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, QRectF, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QStyledItemDelegate

from gbviz.gui import theme
from gbviz.gui.plotting.text import draw_text
from gbviz.gui.widgets.labels import tip_text
from gbviz.text.numbers import value_text
from gbviz.text.row_listing import RESIDUAL, ROW, STAGED, Column, RowListing

_BLOCK = 16  # lines that are worked out together
_MOST_BLOCKS = 2000
_TEXT, _TIP = Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole
_ROOT = QModelIndex()


class RowCells(QAbstractTableModel):
    listing: RowListing

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.columns: list[Column] = []
        self.order = np.zeros(0, int)  # the row on each line
        self.sorting: tuple[Column, bool] = (ROW, False)  # and whether it descends
        self.selected: np.ndarray | None = None
        self.followed: int | None = None
        self._blocks: dict[tuple[Column, int], list[tuple[str, float]]] = {}

    def show_data(self, listing: RowListing) -> None:
        self.beginResetModel()
        self.listing, self.columns, self._blocks = listing, listing.columns, {}
        self.order, self.selected = np.arange(listing.history.data.n_rows), None
        self.endResetModel()

    def show_stage(self, listing: RowListing) -> list[int]:
        """Other predictions for the same data. Returns the columns to repaint.

        Told of the change, Qt would repaint every column.
        """
        self.listing = listing
        self._blocks = {key: block for key, block in self._blocks.items() if key[0] not in STAGED}
        return [place for place, column in enumerate(self.columns[:4]) if column in STAGED]

    def show_order(self, order: np.ndarray) -> None:
        old, new, self._blocks = len(self.order), len(order), {}
        if new > old:
            self.beginInsertRows(_ROOT, old, new - 1)
            self.order = order
            self.endInsertRows()
        elif new < old:
            self.beginRemoveRows(_ROOT, new, old - 1)
            self.order = order
            self.endRemoveRows()
        self.order = order
        self.dataChanged.emit(self.index(0, 0), self.index(new - 1, len(self.columns) - 1))

    def set_sorting(self, by: Column, descending: bool) -> None:
        self.sorting = (by, descending)
        self.headerDataChanged.emit(Qt.Orientation.Horizontal, 0, len(self.columns) - 1)

    def cell(self, line: int, column: Column) -> tuple[str, float]:
        """The text and the encoded value."""
        block, place = divmod(line, _BLOCK)
        if (column, block) not in self._blocks:
            if len(self._blocks) > _MOST_BLOCKS:
                self._blocks = {}
            rows = self.order[block * _BLOCK : (block + 1) * _BLOCK]
            values = self.listing.values(column, rows).tolist()
            self._blocks[column, block] = [(self.listing.text(column, v), v) for v in values]
        return self._blocks[column, block][place]

    def rowCount(self, parent: Any = _ROOT) -> int:
        return len(self.order)

    def columnCount(self, parent: Any = _ROOT) -> int:
        return len(self.columns)

    def data(self, index: Any, role: int = _TEXT) -> str | None:
        if role not in (_TEXT, _TIP):
            return None
        column = self.columns[index.column()]
        text, value = self.cell(index.row(), column)
        if role == _TIP and isinstance(column, int):  # with every digit
            return tip_text(value_text(self.listing.history.data.features[column], value))
        return text if role == _TEXT else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _TEXT) -> Any:
        if role not in (_TEXT, _TIP) or orientation is Qt.Orientation.Vertical:
            return None
        (by, descending), column = self.sorting, self.columns[section]
        heading = self.listing.heading(column)
        if role == _TIP:
            return tip_text(f"{heading}\nClick to sort")
        return f"{'↓' if descending else '↑'} {heading}" if column == by else heading


class CellPainter(QStyledItemDelegate):
    """Paints a cell in one call, where Qt's own asks the model seven questions."""

    def __init__(self, cells: RowCells) -> None:
        super().__init__(cells)
        self._cells = cells

    def paint(self, painter: QPainter, option: Any, index: Any) -> None:
        cells, colors, area, line = self._cells, theme.colors, QRectF(option.rect), index.row()
        row, column = cells.order[line], cells.columns[index.column()]
        text, value = cells.cell(line, column)
        color = colors.muted if column == ROW or value != value else colors.text
        if column == RESIDUAL and value:
            color = theme.signed(value)
        highlighted = cells.selected is not None and cells.selected[row]
        if row == cells.followed:
            painter.fillRect(area, theme.color(colors.highlight))
            color = colors.followed if column == ROW else color
        elif highlighted:
            painter.fillRect(area, theme.color(colors.control, 0.12))
        if highlighted and column == ROW:
            bar = QRectF(area.left(), area.top(), theme.px(3), area.height())
            painter.fillRect(bar, theme.color(colors.control))
        draw_text(painter, area.adjusted(4, 0, -5, 0), text, color, "right")
