"""Fitting a sheet's rows and columns into a rectangle."""

from dataclasses import dataclass
from itertools import accumulate

from PySide6.QtCore import QRectF

from gbviz.gui import theme
from gbviz.gui.plotting.text import text_height, text_width
from gbviz.text.worksheet.table import Sheet, SheetColumn

HEADING_SIZE = 0.92  # of the cells' type
GAP = 8  # pixels between columns

_SIZES = (1.5, 1.33, 1.17, 1.08, 1.0, 0.92, 0.84)
_ROWS_IN_SIGHT = 6  # type shrinks to show so many
_LONGEST_WORDS = 96  # pixels of a name, or of a cell that holds one
_WIDEST_SLACK = 70  # pixels that a column may have beyond its text


@dataclass(frozen=True)
class SheetLayout:
    size: float  # of the type
    heading_lines: int
    heading_height: float
    row_height: float
    widths: list[float]  # by column
    n_rows: int  # that are in sight at once
    last_first_column: int  # as far as it can be scrolled sideways

    @classmethod
    def of(cls, sheet: Sheet, width: float, height: float) -> SheetLayout:
        """The largest type at which all fits. Type above the usual size must show every row."""
        for size in _SIZES:
            line = text_height(size)
            wanted = sheet.n_rows if size > 1 else min(sheet.n_rows, _ROWS_IN_SIGHT)
            for lines in (1, 2):
                widths = [_width(column, size, lines) for column in sheet.columns]
                heading = lines * text_height(size * HEADING_SIZE) + 3
                is_low = heading + wanted * line * (1.5 if size > 1 else 1.05) > height
                if sum(widths) * (1.15 if size > 1 else 1) <= width:
                    break
            else:
                continue
            if not is_low:
                break
        room = max(height - heading, line)
        n_rows = max(1, min(sheet.n_rows, int(room / (line * 1.05))))
        if n_rows < sheet.n_rows and n_rows > _ROWS_IN_SIGHT:  # it scrolls anyway
            n_rows = max(_ROWS_IN_SIGHT, int(room / (line * 1.25)))
        slack = min(max(width - sum(widths), 0) / len(widths), theme.px(_WIDEST_SLACK))
        from_end = sum(total <= width for total in accumulate(reversed(widths)))
        last = len(widths) - max(from_end, 1) if sum(widths) > width else 0
        widths = [each + slack * (0.3 if at == 0 else 1) for at, each in enumerate(widths)]
        widths[-1] += 0.7 * slack
        return cls(size, lines, heading, min(room / n_rows, 2 * line), widths, n_rows, last)

    def area(self, line: int, column: int, first_column: int) -> QRectF:
        """Of a cell. Line 0 is the first in sight, and line −1 has the headings."""
        left, width = sum(self.widths[first_column:column]), self.widths[column]
        if line < 0:
            return QRectF(left, 0, width, self.heading_height)
        return QRectF(left, self.heading_height + line * self.row_height, width, self.row_height)


def heading_parts(heading: str, lines: int) -> list[str]:
    """On two lines, a heading breaks at its first space."""
    return heading.split(" ", lines - 1)


def _width(column: SheetColumn, size: float, lines: int) -> float:
    parts = heading_parts(column.heading, lines)
    heading = max(text_width(part, size * HEADING_SIZE, bold=True) for part in parts)
    longest = max(column.cells, key=len)  # digits are all of one width
    cells, most = text_width(longest, size), theme.px(_LONGEST_WORDS) * size
    if column.values is None and any(map(str.isalpha, longest.replace("e", ""))):
        cells = min(max(text_width(cell, size) for cell in set(column.cells)), most)
    elif column.values is not None:
        cells = max(cells, text_width("−0.00", size)) + 2  # room to type an answer
    return max(cells, heading if column.name is None else min(heading, most)) + theme.px(GAP) + 3
