"""Sheets of xlsx, xls and ods workbooks."""

import re
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from io import BufferedIOBase
from itertools import chain, islice
from typing import Any

import pandas as pd
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum

from gbviz.io.tables import limits
from gbviz.io.tables.body import Body
from gbviz.io.tables.decimal_mark import asked_decimal_mark
from gbviz.io.tables.layout import find_layout
from gbviz.io.tables.precedent import Precedent
from gbviz.io.tables.reading import Reading, ReadOptions, quoted
from gbviz.io.tables.rows import Row
from gbviz.model.errors import GbvizError
from gbviz.model.features import category_name
from gbviz.model.progress import Progress

_PIECE_ROWS = 2000
_CELL_ADDRESS = re.compile(rb'c r="([A-Z]+)(\d+)"[^>/]*>')  # of a cell with content
_SCAN_BYTES = 1 << 20
_SMALL_SHEET_CELLS = 30  # a cover sheet, if there is a larger one


def read_workbook(
    file: BufferedIOBase,
    options: ReadOptions,
    precedent: Precedent,
    preview: bool,
    progress: Progress,
) -> Reading:
    try:
        if zipfile.is_zipfile(file):
            _check_archive(file, progress)
        file.seek(0)
        book = CalamineWorkbook.from_filelike(file)
        names = tuple(s.name for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet)
        sheet = _chosen_sheet(book, names, options.sheet)
    except (CalamineError, zipfile.BadZipFile, RuntimeError) as error:
        raise GbvizError(f"This is not a workbook that can be read: {error}.") from error
    if not sheet.height:
        raise GbvizError(f"The sheet {quoted(sheet.name)} is empty.")
    if options.sample_rows is None and not preview:
        limits.check_shape(sheet.height, sheet.width)
    shown = options.decimal or _decimal_of_text(sheet, precedent)
    decimal = shown or "."
    stored: Iterator[Any] = sheet.iter_rows(preserve_errors=True)
    rows = (
        Row(line, [_written(cell, decimal) for cell in cells])
        for line, cells in enumerate(stored, 1)
    )
    head = list(islice(rows, _PIECE_ROWS))
    layout = find_layout(head, replace(options, decimal=decimal), None, precedent)

    def pieces() -> Iterator[list[Row]]:
        while not preview and (piece := list(islice(rows, _PIECE_ROWS))):
            progress(piece[-1].line / (sheet.total_height + 1))
            yield piece

    reading = Body(layout, options, precedent).read(chain([head], pieces()), lambda _: progress(1))
    detected = replace(reading.options, sheet=sheet.name, decimal=shown)
    return replace(reading, options=detected, sheets=names, complete=next(rows, None) is None)


def _chosen_sheet(
    book: CalamineWorkbook, names: tuple[str, ...], wanted: str | int | None
) -> CalamineSheet:
    """By default the first sheet that holds more than a few remarks."""
    if isinstance(wanted, int) and 0 <= wanted < len(names):
        wanted = names[wanted]
    if wanted in names:
        return book.get_sheet_by_name(str(wanted), load_merged_cells=False)
    if wanted is not None or not names:
        listed = ", ".join(map(quoted, names)) or "none"
        raise GbvizError(f"There is no sheet {wanted!r}; the workbook has {listed}.")
    small = []
    for name in names:
        sheet = _chosen_sheet(book, names, name)
        if sheet.width > 1 and sheet.height * sheet.width > _SMALL_SHEET_CELLS:
            return sheet
        small.append(sheet)
    return max(small, key=lambda sheet: (sheet.width > 1, sheet.height * sheet.width))


def _decimal_of_text(sheet: CalamineSheet, precedent: Precedent) -> str | None:
    """Only numbers that are stored as text have a decimal mark of their own."""
    columns: dict[str, pd.Series] = {}
    for column in zip(*islice(sheet.iter_rows(), _PIECE_ROWS), strict=True):
        texts = {line: c.strip() for line, c in enumerate(column, 1) if isinstance(c, str) and c}
        name = next(filter(precedent.knows, texts.values()), f"column {len(columns)}")
        columns[name] = pd.Series(texts, dtype=object)
    return asked_decimal_mark(columns, None, precedent)


def _written(cell: Any, decimal: str) -> str:
    """The cell as a text file would hold it; a float's shortest spelling loses nothing."""
    if isinstance(cell, float):
        return category_name(cell).replace(".", decimal)
    return cell.value if isinstance(cell, CellError) else str(cell).strip()


def _check_archive(file: BufferedIOBase, progress: Progress) -> None:
    """calamine sets memory aside for the whole rectangle up to a sheet's farthest cell."""
    with zipfile.ZipFile(file) as archive:
        members = archive.infolist()
        limits.check_unpacked_size(sum(m.file_size for m in members), limits.MAX_WORKBOOK_BYTES)
        for member in members:
            if "worksheets/" in member.filename:
                with archive.open(member) as sheet:
                    rows = columns = 0
                    while xml := sheet.read(_SCAN_BYTES):
                        progress(0)
                        if addresses := _CELL_ADDRESS.findall(xml):
                            rows = max(rows, int(addresses[-1][1]))
                            letters = {letters for letters, _ in addresses}
                            columns = max(columns, *map(_column_number, letters))
                if rows * columns > limits.MAX_CELLS:
                    raise GbvizError(
                        f"A sheet reaches row {rows:,} and column {columns:,}, past the limit of "
                        f"{limits.MAX_CELLS:,} cells; delete stray cells, or save it as CSV."
                    )


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(letters[::-1]))
