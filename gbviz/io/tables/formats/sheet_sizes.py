"""How much memory a workbook would take, found before calamine sets it aside.

calamine holds the whole rectangle up to a sheet's farthest cell, with a copy of a text for each
cell that shows it, and ends the process if that does not fit.
"""

import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from io import BytesIO
from xml.parsers import expat

import numpy as np

from gbviz.io.tables import limits
from gbviz.utils.errors import GbvizError
from gbviz.utils.progress import Progress

_SCAN_BYTES = 1 << 20
_ADDRESS = re.compile(rb"""\sr=["']([A-Z]{1,7})(\d{1,10})["'][^>/]*>""")  # of a cell with content
_SHARED_CELL = re.compile(rb"""\st=["']s["'][^>]*>\s*<[\w:]*v>\s*(\d{1,9})""")
_SHARED_START = re.compile(rb"<(?:\w+:)?si[\s>/]")
_MAX_ODS_CELLS = 20_000_000  # calamine keeps more for each, and reads every sheet at once


def check_sizes(file: BytesIO, progress: Progress) -> None:
    if not zipfile.is_zipfile(file):
        return
    with zipfile.ZipFile(file) as archive:
        size = sum(member.file_size for member in archive.infolist())
        limits.check_unpacked_size(size, limits.MAX_WORKBOOK_BYTES)
        if "content.xml" in archive.namelist():
            _check_ods(archive, progress)
        else:
            _check_xlsx(archive, progress)


def _check_reach(rows: int, columns: int, limit: int) -> None:
    if rows * columns > limit:
        raise GbvizError(
            f"A sheet reaches row {rows:,} and column {columns:,}, past the limit of "
            f"{limit:,} cells; delete stray cells, or save it as CSV."
        )


def _chunks(archive: zipfile.ZipFile, name: str, progress: Progress) -> Iterator[bytes]:
    with archive.open(name) as member:
        while xml := member.read(_SCAN_BYTES):
            progress(0)
            yield xml


def _check_xlsx(archive: zipfile.ZipFile, progress: Progress) -> None:
    names = archive.namelist()
    shared = b"".join(archive.read(n) for n in names if n.lower().endswith("sharedstrings.xml"))
    starts = np.fromiter((match.start() for match in _SHARED_START.finditer(shared)), np.int64)
    lengths = np.append(np.diff(starts, append=len(shared)), 0)
    budget = limits.TextBudget()
    for name in (name for name in names if "sheets/" in name.lower()):
        rows = columns = 0
        last = b""
        for chunk in _chunks(archive, name, progress):
            xml, last = last + chunk, chunk[-100:]  # so that no cell is cut in two
            if addresses := _ADDRESS.findall(xml):
                letters, numbers = map(set, zip(*addresses, strict=True))
                rows = max(rows, *map(int, numbers))
                columns = max(columns, *map(_column_number, letters))
                _check_reach(rows, columns, limits.MAX_CELLS)
            used = np.fromiter(map(int, _SHARED_CELL.findall(xml)), np.int64)
            budget.spend(int(lengths.take(used, mode="clip").sum()))


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(letters[::-1]))


@dataclass
class _OdsCount:
    """Follows the XML of the sheets, where a row or a cell may say that it is repeated."""

    budget: limits.TextBudget
    room: int = _MAX_ODS_CELLS  # what the earlier sheets have left
    row: int = 0  # the last one that the open element covers
    column: int = 0
    rows: int = 0  # up to the farthest cell with content
    columns: int = 0
    row_repeats: int = 1
    repeats: int = 1  # of the open cell, in both directions

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag.endswith("table-cell"):
            across = max(1, int(attributes.get("table:number-columns-repeated", 1)))
            self.column += across
            self.repeats = across * self.row_repeats
            if (
                any(name.startswith("office:") for name in attributes)
                or "table:formula" in attributes
            ):
                self.rows, self.columns = self.row, max(self.columns, self.column)
                _check_reach(self.rows, self.columns, self.room)
                if self.repeats > 1:
                    self.text("".join(attributes.values()))
        elif tag == "table:table-row":
            self.row_repeats = max(1, int(attributes.get("table:number-rows-repeated", 1)))
            self.row, self.column = self.row + self.row_repeats, 0
        elif tag == "text:s":  # a run of spaces
            self.budget.spend(self.repeats * abs(int(attributes.get("text:c", 1))))
        elif tag == "table:table":
            self.room -= self.rows * self.columns
            self.row = self.rows = self.columns = 0

    def text(self, text: str) -> None:
        if self.repeats > 1 and self.rows == self.row and self.columns >= self.column:
            self.budget.spend(self.repeats * len(text))


def _check_ods(archive: zipfile.ZipFile, progress: Progress) -> None:
    count, parser = _OdsCount(limits.TextBudget()), expat.ParserCreate()
    parser.StartElementHandler, parser.CharacterDataHandler = count.start, count.text
    for xml in _chunks(archive, "content.xml", progress):
        parser.Parse(xml)
