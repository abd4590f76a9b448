"""Where the table starts among the first rows, what its columns are named and how they look."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise, takewhile

from gbviz.io.tables.limits import check_shape
from gbviz.io.tables.precedent import Precedent
from gbviz.io.tables.reading import ReadOptions, UnclearTableError, quoted
from gbviz.io.tables.structure.rows import Row, usual_length
from gbviz.io.tables.values.dates import looks_like_date
from gbviz.io.tables.values.decimal_mark import Evidence, decimal_mark
from gbviz.io.tables.values.numbers import (
    MISSING,
    is_number,
    plain_numbers,
    read_number,
    split_unit,
)
from gbviz.utils.errors import GbvizError

ROW_NAMES = "row_name"  # for the unnamed first column that R and pandas write
_SAMPLE_ROWS = 300
_SAMPLE_CELLS = 40_000
_ROWS_TO_TYPE = 20
_MAX_ROWS_ABOVE = 50
_FIRST_YEAR = 1800


@dataclass(frozen=True)
class Layout:
    names: tuple[str, ...]
    header: Row | None
    first_line: int  # of the data
    above: tuple[Row, ...]  # titles, comments and units
    separator: str | None  # a workbook has none
    decimal: str | None  # None while nothing has told, and then only whole numbers are plain
    plain: frozenset[int]  # columns that start with bare numbers only
    whole: frozenset[int]  # the plain ones that start with whole numbers, and may yet hold codes
    length: int  # of a row, with any empty cells past the last column

    @property
    def width(self) -> int:
        return len(self.names)

    @property
    def is_shifted(self) -> bool:
        """Whether the header's names start at the second column."""
        return self.header is not None and len(self.header.cells) < self.width


def find_layout(
    rows: Iterable[Row], options: ReadOptions, separator: str | None, precedent: Precedent
) -> Layout:
    sample = _sample(rows, options.skip_lines or 0)
    if not sample:
        raise GbvizError("There is no table to read: it is empty.")
    shape = _Shape([row for row in sample if not row.cells[0].startswith("#")] or sample)
    header, start = _find_header(sample, shape, options, precedent)
    body = [row for row in sample[start:] if not row.is_comment(shape.width)]
    if not body:
        raise GbvizError("The table has a header, but no rows.")
    names = unique_names(_names(header, body, shape))
    regular = [row for row in body if row.fits(len(names))]
    columns = [[row.cells[column] for row in regular] for column in range(len(names))]
    texts = {n for n in names if n in options.text_columns or precedent.kind(n) == "text"}
    decimal = options.decimal or _sample_decimal(
        {name: cells for name, cells in zip(names, columns, strict=True) if name not in texts},
        separator,
        precedent,
    )
    plain = frozenset(
        column
        for column, cells in enumerate(columns)
        if names[column] not in texts
        and not MISSING.issuperset(cells)
        and plain_numbers(cells, decimal) is not None
    )
    whole = frozenset(c for c in plain if (decimal or ".") not in "".join(columns[c]))
    above = tuple(row for row in sample[:start] if not header or row.line != header.line)
    length = max(len(names), len(shape.rows[0].cells))
    return Layout(
        names, header, sample[start].line, above, separator, decimal, plain, whole, length
    )


def _sample_decimal(
    columns: dict[str, list[str]], separator: str | None, precedent: Precedent
) -> str | None:
    has_commas = any("," in "".join(cells) for cells in columns.values())
    if not has_commas and any(
        c.startswith("0.") and is_number(c) for c in chain(*columns.values())
    ):
        return "."  # spares most files the count
    evidence = {name: Evidence.of(cells) for name, cells in columns.items()}
    return decimal_mark(evidence, separator, precedent)


def unique_names(names: Iterable[str]) -> tuple[str, ...]:
    """Unnamed columns become x0, x1, ...; repeats become a.1, a.2, ..., as in pandas."""
    wanted = [re.sub(r"\s*\n\s*", " ", name).strip() for name in names]
    taken, repeats = set(wanted), Counter[str]()
    unique: dict[str, None] = {}
    for position, given in enumerate(wanted):
        name = stem = given or f"x{position}"
        while name in unique or (name != given and name in taken):
            repeats[stem] += 1
            name = f"{stem}.{repeats[stem]}"
        unique[name] = None
    return tuple(unique)


def ragged_error(row: Row, width: int) -> GbvizError:
    count = row.extent if row.extent > width else len(row.cells)
    return GbvizError(
        f"Line {row.line} has {count} cell{'s' * (count != 1)} where the table has {width}: "
        f"{quoted(row.text)}."
    )


def _sample(rows: Iterable[Row], skip_lines: int) -> list[Row]:
    sample, cells = [], 0
    for row in rows:
        if row.line > skip_lines and not row.is_blank:
            check_shape(0, row.extent)
            sample.append(row)
            cells += len(row.cells) if len(row.cells) > 1 else 0
            if len(sample) >= _SAMPLE_ROWS or (cells > _SAMPLE_CELLS and len(sample) > 10):
                break
    return sample


def _is_value(cell: str) -> bool:
    return is_number(cell) or looks_like_date(cell) or is_number(split_unit(cell)[0])


def _rises(row: Row) -> bool:
    """Names such as the wavelengths 400, 402.5, 405."""
    numbers = [value for cell in row.cells if (value := read_number(cell, ".")) is not None]
    return len(numbers) > 3 and all(earlier < later for earlier, later in pairwise(numbers))


class _Shape:
    """What the rows of data look like, judged by the later rows of the sample."""

    def __init__(self, rows: list[Row]) -> None:
        length = usual_length(rows)
        regular = [row for row in rows if len(row.cells) == length]
        self.rows = regular[len(regular) // 3 or len(regular) > 1 :]
        self.width = max(row.extent for row in self.rows)
        self.used, self.typed = [], []  # columns with any cells; with numbers or dates
        for column in range(self.width):
            cells = [row.cells[column] for row in self.rows if row.cells[column] not in MISSING]
            probes = cells[:_ROWS_TO_TYPE]
            self.used += [column] * bool(cells)
            self.typed += [column] * (2 * sum(map(_is_value, probes)) > len(probes))

    def aligned(self, row: Row) -> list[str]:
        """A header that is one name short names the columns after the first."""
        return [""] * (len(row.cells) == self.width - 1) + row.cells

    def words_and_values(self, row: Row) -> tuple[int, int]:
        """How many cells of each sort the row has where the data has numbers or dates."""
        cells = self.aligned(row)
        present = [cells[c] for c in self.typed if c < len(cells) and cells[c] not in MISSING]
        values = sum(map(_is_value, present))
        return len(present) - values, values

    def is_wide(self, row: Row) -> bool:
        filled = row.filled + (not self.aligned(row)[0])
        is_key = row.cells[0].endswith(":") and row.filled <= 2
        return len(row.cells) >= self.width - 1 and 2 * filled > len(self.used) and not is_key

    def is_header(self, row: Row) -> bool:
        if not self.is_wide(row) or row.is_comment(self.width):
            return False
        if self.typed:
            words, values = self.words_and_values(row)
            return (
                words >= max(values, 1) or self._counts_columns(row) or (words > 0 and _rises(row))
            )
        return self.is_header_of_text(row) is not False

    def is_header_of_text(self, row: Row) -> bool | None:
        """Names are new among the values that their columns repeat. None if the columns differ."""
        others = [o for o in self.rows if o is not row and (o.cells != row.cells or self.width < 2)]
        columns = zip(*(other.cells for other in others), strict=True)
        pairs = [(cell, c) for cell, c in zip(self.aligned(row), columns, strict=False) if cell]
        recurring = sum(cell in column for cell, column in pairs)
        new = sum(
            cell not in column and 2 * len(set(column)) <= len(column) for cell, column in pairs
        )
        if not recurring or new > recurring:
            return True
        return False if recurring >= 3 * new else None

    def _counts_columns(self, row: Row) -> bool:
        """Names such as 2019, 2020, 2021, or the 0, 1, 2 that pandas writes for an array."""
        numbers = [int(cell) for cell in row.cells if cell.isdecimal() and len(cell) < 6]
        if len(numbers) < max(2, self.words_and_values(row)[1]):
            return False
        if any(later != earlier + 1 for earlier, later in pairwise(numbers)):
            return False
        below = [o.cells[c] for o in self.rows[:_ROWS_TO_TYPE] if o is not row for c in self.typed]
        if numbers[0] >= _FIRST_YEAR:
            return bool(below) and not any(c.isdecimal() and len(c) == 4 for c in below)
        return numbers[0] == 0 and 2 * sum("." in cell for cell in below) > len(below)


def _find_header(
    sample: list[Row], shape: _Shape, options: ReadOptions, precedent: Precedent
) -> tuple[Row | None, int]:
    """The header, if any, and the position in `sample` of the first row of data."""

    def is_title(row: Row) -> bool:
        if row.is_comment(shape.width):
            return True
        if shape.is_wide(row) and (shape.is_header(row) or row.fits(shape.width)):
            return False
        words, values = shape.words_and_values(row)
        starts_with_word = row.cells[0] not in MISSING and not _is_value(row.cells[0])
        if not row.fits(shape.width):
            return starts_with_word and values < 2
        return words > 0 or (starts_with_word and not values)

    start = 0
    if options.skip_lines is None:
        start = len(list(takewhile(is_title, sample[:-1])))
        start = _header_below_preamble(sample, shape, start)
    row = sample[start]
    if options.header is False:
        return None, start
    is_known = 2 * sum(map(precedent.knows, row.cells)) > row.filled
    if not is_known and not shape.typed and options.header is None:
        if precedent.options.header is False:
            return None, start
        if shape.is_wide(row) and shape.is_header_of_text(row) is None:
            raise UnclearTableError(
                f"Line {row.line}, {quoted(row.text)}, could hold the names of the columns or a "
                "row of data; say whether there is a header.",
                "header",
            )
    if not is_known and not shape.is_header(row):
        above = _uncommented(sample[start - 1]) if start else None
        if above and above.filled == shape.width > 1 and shape.is_header(above):
            return above, start
        if options.header:
            return (_uncommented(row) if row.is_comment(shape.width) else row), start + 1
        if start and _is_misfit_header(sample[start - 1], shape.width):
            raise ragged_error(sample[start - 1], shape.width)
        return None, start
    if start + 2 < len(sample) and _is_second_header(sample[start + 1], shape, row):
        return max(row, sample[start + 1], key=lambda r: len(set(r.cells) - {""})), start + 2
    return (_uncommented(row) if re.match(r"#\w", row.cells[0]) else row), start + 1


def _header_below_preamble(sample: list[Row], shape: _Shape, start: int) -> int:
    """Lines such as "Rows,200" pass for data, until a header follows them."""
    for position in range(start + 1, min(len(sample) - 1, _MAX_ROWS_ABOVE) if shape.typed else 0):
        row, earlier = sample[position], sample[start:position]
        is_set_apart = row.line > earlier[-1].line + 1 and all(
            above.extent <= 2 and not _is_value(above.cells[0]) for above in earlier
        )
        if is_set_apart or not any(map(shape.is_wide, earlier)):
            is_new = not any(above.cells[0] == o.cells[0] for above in earlier for o in shape.rows)
            if is_new and shape.is_header(row) and row.cells != earlier[0].cells:
                return position
    return start


def _is_second_header(row: Row, shape: _Shape, first: Row) -> bool:
    """Units below the names, or names below a row of groups."""
    words, values = shape.words_and_values(row)
    is_bracketed = all(cell[0] in "([" for cell in row.cells if cell)
    is_sure = words > 1 or is_bracketed or len(first.cells) < len(row.cells) == 2 * words
    if not (words and not values and is_sure and len(row.cells) >= shape.width):
        return False
    # A row of data may have a word such as "unknown" for each of its numbers.
    others = [other for other in shape.rows if other.cells not in (row.cells, first.cells)]
    texts = [c for c in shape.used if c not in shape.typed and row.cells[c] not in {*MISSING, "-"}]
    recurs = any(row.cells[c] == other.cells[c] for other in others for c in texts)
    is_one_word = len({row.cells[c] for c in shape.typed}) == 1
    return is_bracketed or not (recurs or (texts and is_one_word))


def _uncommented(row: Row) -> Row:
    """numpy writes the header as a comment."""
    if not row.cells[0].startswith("#"):
        return row
    first = row.cells[0].lstrip("# ")
    return Row(row.line, [first] * bool(first) + row.cells[1:])


def _is_misfit_header(row: Row, width: int) -> bool:
    """Too many or too few names are no title."""
    are_names = not any(" " in cell or cell.startswith("#") for cell in row.cells)
    return are_names and row.filled > max(1, width / 2)


def _names(header: Row | None, body: list[Row], shape: _Shape) -> list[str]:
    width = max(
        [shape.width, *(r.extent for r in body if len(r.cells) == len(shape.rows[0].cells))]
    )
    if header is None:
        return [""] * width
    names = list(header.cells)
    first_cells = [row.cells[0] for row in body if row.fits(shape.width)]
    if len(names) == shape.width - 1 and _are_row_names(first_cells) and not _is_split(body):
        names.insert(0, "")
    if not names[0] and 0 in shape.used:
        names[0] = ROW_NAMES
    return names[: max(width, header.extent)]


def _is_split(body: list[Row]) -> bool:
    """Whether a stray quote may have cut a cell in two, which also leaves a name too few."""
    return any(cell.count('"') % 2 for row in body for cell in row.cells)


def _are_row_names(cells: Sequence[str]) -> bool:
    is_counted = all(cell.isdecimal() for cell in cells)
    return len(set(cells)) == len(cells) and (is_counted or not any(map(is_number, cells)))
