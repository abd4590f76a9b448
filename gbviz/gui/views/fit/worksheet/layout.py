"""Fitting a sheet's rows and columns into a rectangle."""

from dataclasses import dataclass
from functools import cache, cached_property
from itertools import accumulate, product

from PySide6.QtCore import QPointF, QRectF

from gbviz.gui import theme
from gbviz.gui.plotting.text import text_height, text_width
from gbviz.state.editing.shown_sheet import HEADING, SheetCell
from gbviz.text.worksheet.table import Sheet, SheetColumn

HEADING_SIZE = 0.92  # of the cells' type

_SIZES = (1.5, 1.33, 1.17, 1.0, 0.92, 0.84)
_HEIGHT_FOR_LARGE_TYPE = 150  # pixels; a low card keeps the type of its neighbours
_LEAST_ROWS = 6  # type shrinks to show so many
_TIGHT, _USUAL, _AIRY, _LOOSEST = 1.05, 1.25, 1.6, 2.8  # a row's height, in lines of type
_GAP = 10  # pixels between columns
_LONGEST_WORDS = 96  # pixels of a name, or of a cell that holds one
_WIDEST_SLACK = 90  # pixels that a column may have beyond its text


@dataclass(frozen=True, eq=False)
class SheetLayout:
    """Only whole rows and columns are in sight, since part of a number would read as another."""

    width: float
    size: float  # of the type
    heading_lines: int
    row_height: float
    widths: dict[str, float]  # by the columns' keys
    n_rows: int  # that are in sight at once
    first_row: int = 0
    first_column: int = 0

    @classmethod
    def of(cls, sheet: Sheet, width: float, height: float) -> SheetLayout:
        """The largest type at which all fits. Type above the usual size needs room to spare."""

        @cache
        def widths_at(size: float, lines: int) -> dict[str, float]:
            return {column.key: _width(column, size, lines) for column in sheet.columns}

        def fits(size: float, lines: int) -> bool:
            rows = sheet.n_rows * _AIRY if size > 1 else min(sheet.n_rows, _LEAST_ROWS) * _TIGHT
            is_low = _heading_height(size, lines) + rows * text_height(size) > height
            is_low |= size > 1 and height < theme.px(_HEIGHT_FOR_LARGE_TYPE) * size**2
            room = width * (0.9 if size > 1 else 1)
            return not is_low and sum(widths_at(size, lines).values()) <= room

        size, lines = next((each for each in product(_SIZES, (1, 2)) if fits(*each)), (0.0, 0))
        if not size:  # it must scroll: down if that is enough, or else sideways too
            size = _SIZES[-1]
            lines = 1 if sum(widths_at(size, 1).values()) <= width else 2
        widths, line = widths_at(size, lines), text_height(size)
        room, spare = height - _heading_height(size, lines), width - sum(widths.values())
        n_rows = max(1, min(sheet.n_rows, int(room / (line * _TIGHT))))
        if sheet.n_rows > n_rows > _LEAST_ROWS:
            n_rows = max(_LEAST_ROWS, int(room / (line * _USUAL)))
        slack = min(max(spare, 0) / (len(widths) - 0.7), theme.px(_WIDEST_SLACK) * size)
        widths = {key: each + slack * (0.3 if key == "row" else 1) for key, each in widths.items()}
        row_height = min(max(room / n_rows, line), _LOOSEST * line)
        return cls(width + 0.01, size, lines, row_height, widths, n_rows)

    @property
    def rows(self) -> range:
        return range(self.first_row, self.first_row + self.n_rows)

    @cached_property
    def keys(self) -> list[str]:
        """Of the columns in sight."""
        keys = list(self.widths)[self.first_column :]
        return [key for key in keys if self._lefts[key] + self.widths[key] <= self.width]

    @property
    def last_first_column(self) -> int:
        """As far as it can be scrolled sideways."""
        fitting = sum(total <= self.width for total in accumulate(reversed(self.widths.values())))
        return len(self.widths) - max(fitting, 1)

    def area(self, cell: SheetCell) -> QRectF:
        left, width = self._lefts[cell.key], self.widths[cell.key]
        top = _heading_height(self.size, self.heading_lines)
        if cell.row == HEADING:
            return QRectF(left, 0, width, top)
        top += (cell.row - self.first_row) * self.row_height
        return QRectF(left, top, width, self.row_height)

    def shows(self, cell: SheetCell) -> bool:
        return (cell.row == HEADING or cell.row in self.rows) and cell.key in self.keys

    def cell_at(self, x: float, y: float) -> SheetCell | None:
        cells = (SheetCell(row, key) for row in (HEADING, *self.rows) for key in self.keys)
        return next((cell for cell in cells if self.area(cell).contains(QPointF(x, y))), None)

    @cached_property
    def _lefts(self) -> dict[str, float]:
        edges = list(accumulate(self.widths.values(), initial=0.0))
        return {key: edges[at] - edges[self.first_column] for at, key in enumerate(self.widths)}


def _heading_height(size: float, lines: int) -> float:
    return lines * text_height(size * HEADING_SIZE) + 3


def _width(column: SheetColumn, size: float, lines: int) -> float:
    parts = column.heading_parts(lines)
    heading = max(text_width(part, size * HEADING_SIZE, column.beat > 0) for part in parts)
    cells, most = (
        max(text_width(cell, size) for cell in set(column.cells)),
        theme.px(_LONGEST_WORDS),
    )
    if column.values is not None:  # so that columns stay put from round to round
        cells = max(cells, text_width("−0.000", size))
    elif column.has_words:
        cells = min(cells, most * size)
    heading = heading if column.name is None else min(heading, most * size)
    return max(cells, heading) + theme.px(_GAP)
