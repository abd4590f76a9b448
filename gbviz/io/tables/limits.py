"""How large a table may be."""

from gbviz.io.tables.reading import UnclearTableError
from gbviz.model.errors import GbvizError

MAX_CELLS = 50_000_000
MAX_COLUMNS = 10_000
MAX_TEXT_BYTES = 4 << 30  # unpacked
MAX_WORKBOOK_BYTES = 512 << 20  # unpacked; a sheet is held whole while it is read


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


def check_unpacked_size(size: int, limit: int) -> None:
    if size > limit:
        raise GbvizError(f"The file holds more than the limit of {limit >> 20:,} MB, unpacked.")
