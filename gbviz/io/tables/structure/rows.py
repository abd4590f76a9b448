"""Lines of text as rows of cells, and the separator that makes them so."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from gbviz.io.tables.reading import ONE_COLUMN, SEPARATORS, SPACES, WIDE_GAPS
from gbviz.io.tables.values.numbers import is_number
from gbviz.utils.errors import GbvizError

_WIDE_GAP = re.compile(r"\s*\t\s*| {2,}")
_RULE = re.compile(r"[-=:+_ |]*(---|===)[-=:+_ |]*|```\w*")
_ROWS_TO_SNIFF = 60
_CELLS_TO_SNIFF = 30  # in each row


class Row(NamedTuple):
    line: int  # from 1
    cells: list[str]  # stripped

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")

    @property
    def extent(self) -> int:
        """The number of cells, without the empty ones at the end."""
        extent = len(self.cells)
        while extent and not self.cells[extent - 1]:
            extent -= 1
        return extent

    @property
    def text(self) -> str:
        return " ".join(filter(None, self.cells))

    @property
    def is_blank(self) -> bool:
        """Empty, or a drawn line such as ----."""
        first = next(filter(None, self.cells), "")
        return not first or (first[0] in "-=:+`" and _RULE.fullmatch(self.text) is not None)

    def is_comment(self, width: int) -> bool:
        """A full row that starts with "#1" or "#ff0000" is data."""
        first = self.cells[0]
        if not first.startswith(("#", "//")):
            return False
        return first.startswith(("# ", "// ")) or not self.fits(width) or self.filled == 1 < width

    def fits(self, width: int) -> bool:
        return self.extent <= width <= len(self.cells)


def split_rows(lines: Sequence[str], separator: str, first_line: int = 1) -> Iterator[Row]:
    if separator == SPACES:
        lines = [line.replace("\t", " ").strip() for line in lines]
    elif separator == WIDE_GAPS:
        lines, separator = [_WIDE_GAP.sub("\t", line.strip()) for line in lines], "\t"
    lines = [(_unescaped(line, separator) if '\\"' in line else line) + "\n" for line in lines]
    # A quote that is still open at the end swallows the extra line, and so shows itself.
    reader = csv.reader([*lines, "\n"], delimiter=separator, skipinitialspace=True)
    done = 0
    try:
        for cells in islice(reader, len(lines)):
            if reader.line_num > done + 1:
                # A stray quote must not swallow the rows up to the next one.
                list(csv.reader(lines[done : reader.line_num], reader.dialect, strict=True))
            yield Row(first_line + done, [cell.strip() for cell in cells])
            done = reader.line_num
    except csv.Error as error:
        raise GbvizError(
            f"Line {first_line + done} has a quote that is not closed, or a cell that is too long."
        ) from error


def _unescaped(line: str, separator: str) -> str:
    r"""RoundRobin \" into "", if only that makes the line's quotes pair up."""
    doubled = re.sub(r'\\([\\"])', lambda match: '""' if match[1] == '"' else "\\", line)
    for attempt in (line, doubled, line.replace('\\"', '""')):
        with suppress(csv.Error):
            next(csv.reader([attempt], delimiter=separator, skipinitialspace=True, strict=True))
            return attempt
    return line


def usual_length(rows: Sequence[Row]) -> int:
    """The most common number of cells; long rows outvote titles."""
    votes = Counter(len(row.cells) for row in rows)
    return max(votes, key=lambda length: votes[length] * (2 if length > 1 else 1), default=0)


class _Trial(NamedTuple):
    regular: float  # share of rows with the usual number of cells; 0 if that is one
    numeric: float  # share of cells that are numbers
    has_unsplit_numbers: bool


def detect_separator(lines: Sequence[str], earlier: str | None = None) -> str:
    """`earlier` is that of the training table, which may be one that is never detected."""
    filled = [line for line in islice(lines, 10 * _ROWS_TO_SNIFF) if line.strip()]
    sample = ([line for line in filled if line[0] != "#"] or filled)[:_ROWS_TO_SNIFF]
    if len(sample) > 1 and "," not in sample[0] and all(is_number(s.strip()) for s in sample[1:]):
        return ONE_COLUMN  # a name above numbers, whose commas are not separators
    if earlier and earlier not in SEPARATORS and _try(sample, earlier).regular:
        return earlier
    trials = {separator: _try(sample, separator) for separator in SEPARATORS}

    def merit(separator: str) -> float:
        trial = trials[separator]
        return trial.regular * (1 + trial.numeric - 0.5 * trial.has_unsplit_numbers)

    mark, spaces = max("\t;|,", key=merit), max((SPACES, WIDE_GAPS), key=merit)
    if trials[mark].regular > 0.8 and not trials[mark].has_unsplit_numbers:
        return mark  # a regular mark beats spaces, which also occur within cells
    if trials[spaces].regular < (0.5 if trials[spaces].numeric > 0.2 else 1):
        return mark if trials[mark].regular else ONE_COLUMN
    return max(mark, spaces, key=merit)


def _try(lines: list[str], separator: str) -> _Trial:
    rows = []
    with suppress(GbvizError):  # the sample may end within a quoted cell
        for row in split_rows(lines, separator):
            rows.append(row)
    length = usual_length(rows)
    if length < 2:
        return _Trial(0, 0, False)
    regular = [row for row in rows if len(row.cells) == length]
    cells = [cell for row in regular for cell in row.cells[:_CELLS_TO_SNIFF] if cell]
    words = [cell for cell in cells if not is_number(cell)]
    unsplit = sum(sum(map(is_number, word.split()[:4])) > 1 for word in words)
    numeric = 1 - len(words) / len(cells) if cells else 0
    return _Trial(len(regular) / len(rows), numeric, 2 * unsplit > len(regular))
