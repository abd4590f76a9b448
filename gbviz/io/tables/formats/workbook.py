"""Sheets of xlsx, xls and ods workbooks."""

import zipfile
from collections.abc import Iterator
from dataclasses import replace
from io import BytesIO
from itertools import chain, islice
from typing import Any
from xml.parsers.expat import ExpatError

import pandas as pd
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from gbviz.io.tables import limits
from gbviz.io.tables.formats.sheet_sizes import check_sizes
from gbviz.io.tables.precedent import Precedent
from gbviz.io.tables.reading import Reading, ReadOptions, quoted
from gbviz.io.tables.structure.body import Body
from gbviz.io.tables.structure.layout import find_layout
from gbviz.io.tables.structure.rows import Row
from gbviz.io.tables.values.decimal_mark import asked_decimal_mark
from gbviz.model.data.features import category_name
from gbviz.utils.errors import GbvizError
from gbviz.utils.progress import Progress

_PIECE_ROWS = 2000
_SMALL_SHEET_CELLS = 30  # a cover sheet, if there is a larger one


def read_workbook(
    file: BytesIO,
    options: ReadOptions,
    precedent: Precedent,
    preview: bool,
    progress: Progress,
) -> Reading:
    try:
        check_sizes(file, progress)
        file.seek(0)
        book = CalamineWorkbook.from_filelike(file)
        names = tuple(s.name for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet)
        sheet = _chosen_sheet(book, names, options.sheet)
    except GbvizError:
        raise
    except (CalamineError, zipfile.BadZipFile, RuntimeError, ExpatError, ValueError) as error:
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
    """By default the first visible sheet that holds more than a few remarks."""
    if isinstance(wanted, int) and 0 <= wanted < len(names):
        wanted = names[wanted]
    if wanted in names:
        return book.get_sheet_by_name(str(wanted), load_merged_cells=False)
    if wanted is not None or not names:
        listed = ", ".join(map(quoted, names)) or "none"
        raise GbvizError(f"There is no sheet {wanted!r}; the workbook has {listed}.")
    small = []
    hidden = {s.name for s in book.sheets_metadata if s.visible != SheetVisibleEnum.Visible}
    for name in [name for name in names if name not in hidden] or names:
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
