"""How large a table may be."""

from dataclasses import dataclass

from gbviz.io.tables.reading import UnclearTableError
from gbviz.utils.errors import GbvizError

MAX_CELLS = 50_000_000
MAX_COLUMNS = 10_000
MAX_TEXT_BYTES = 4 << 30  # unpacked
MAX_WORKBOOK_BYTES = 512 << 20  # unpacked; a sheet is held whole while it is read
MAX_HELD_TEXT_BYTES = 1 << 30  # in the cells of a format that may store a repeated text once
MAX_SKIPPED_LINES = 1_100_000  # more than the empty rows of a spreadsheet saved as text
_MAX_RATIO = 200
_ANY_RATIO_BYTES = 256 << 20


class TableTooLongError(UnclearTableError):
    """The table can be read again with `sample_rows` of `max_rows` or fewer."""

    def __init__(self, columns: int) -> None:
        self.max_rows = MAX_CELLS // columns
        super().__init__(
            f"The table has more than {MAX_CELLS:,} cells; "
            f"a random sample of up to {self.max_rows:,} rows can be read instead.",
            "sample_rows",
        )


def check_shape(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise GbvizError(f"The table has {columns:,} columns; the limit is {MAX_COLUMNS:,}.")
    if rows * columns > MAX_CELLS:
        raise TableTooLongError(columns)


def check_skipped_lines(count: int) -> None:
    if count > MAX_SKIPPED_LINES:
        raise GbvizError(f"The file has more than {MAX_SKIPPED_LINES:,} lines that hold no data.")


def most_unpacked(size: int) -> int:
    """For a compressed file of this size. Real tables do not shrink so far."""
    return min(MAX_TEXT_BYTES, max(_ANY_RATIO_BYTES, _MAX_RATIO * size))


@dataclass
class TextBudget:
    """Counts the text of a table's batches. A sample holds on to little of each."""

    sample_rows: int | None = None
    _spent: int = 0

    def spend(self, size: int) -> None:
        self._spent += size
        check_unpacked_size(
            self._spent, MAX_TEXT_BYTES if self.sample_rows else MAX_HELD_TEXT_BYTES
        )
        check_unpacked_size(size, MAX_HELD_TEXT_BYTES)


def check_unpacked_size(size: int, limit: int) -> None:
    if size > limit:
        raise GbvizError(f"The file holds more than the limit of {limit >> 20:,} MB, unpacked.")
