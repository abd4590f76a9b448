"""One reader for every table: delimited text, workbooks, Parquet and Stata."""

from gbviz.io.tables.files import NOTES, TableWarning, read_file, read_table, read_text
from gbviz.io.tables.formats import SUFFIXES
from gbviz.io.tables.limits import TableTooLongError
from gbviz.io.tables.reading import SEPARATORS, OddCells, Reading, ReadOptions, UnclearTableError

__all__ = [
    "NOTES",
    "SEPARATORS",
    "SUFFIXES",
    "OddCells",
    "ReadOptions",
    "Reading",
    "TableTooLongError",
    "TableWarning",
    "UnclearTableError",
    "read_file",
    "read_table",
    "read_text",
]
