"""One reader for every table: delimited text, workbooks, Parquet and Stata.

`files` is the way in, and picks one of `formats/`. Text and sheets then go through `structure/`,
which finds the header and the body, and `values/`, which gives each column its type. `precedent`
makes a later file follow the first.
"""

from gbviz.io.tables.files import NOTES, TableWarning, read_file, read_table, read_text
from gbviz.io.tables.formats.detection import SUFFIXES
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
