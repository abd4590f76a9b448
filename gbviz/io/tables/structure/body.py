"""The rows below the header: checked, rid of comments and footers, sampled and typed."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from gbviz.io.tables.limits import check_shape, check_skipped_lines
from gbviz.io.tables.precedent import Precedent
from gbviz.io.tables.reading import Reading, ReadOptions, quoted
from gbviz.io.tables.structure.footer import MAX_FOOTER_ROWS, adds_up, split_footer
from gbviz.io.tables.structure.layout import Layout, ragged_error
from gbviz.io.tables.structure.rows import Row
from gbviz.io.tables.values.cells import joined, joined_cells
from gbviz.io.tables.values.columns import Typist
from gbviz.io.tables.values.decimal_mark import asked_decimal_mark
from gbviz.io.tables.values.numbers import is_number, plain_numbers
from gbviz.utils.errors import GbvizError
from gbviz.utils.progress import Progress

_LISTED_LINES = 3
_MAX_NOTES = 50

# A run of rows. A frame has been parsed already, and its index holds the line numbers.
type Piece = pd.DataFrame | list[Row]


@dataclass
class Body:
    layout: Layout
    options: ReadOptions  # as given
    precedent: Precedent
    skipped: list[Row] = field(default_factory=list)
    _totals: list[Row] = field(default_factory=list)  # by their labels

    def read(self, pieces: Iterable[Piece], progress: Progress) -> Reading:
        """`progress` covers the typing of columns, after the last piece."""
        layout, options = self.layout, self.options
        frames, notes = gather(self._frames(pieces), layout.width, options.sample_rows)
        groups = _grouped(frames)
        decimal = layout.decimal or self._late_decimal(groups)
        notes += self._settle_totals(groups, decimal or ".", is_sample=bool(notes))
        typist = Typist(
            options.decimal,
            decimal or ".",
            options.day_first,
            options.missing,
            precedent=self.precedent,
        )
        table = self._typed(groups, typist, progress)
        skipped = tuple((row.line, row.text) for row in sorted([*layout.above, *self.skipped]))
        if layout.is_shifted:
            notes.append(
                f"The header is one name short, so the first column is {quoted(layout.names[0])}."
            )
        top = layout.header.line if layout.header else layout.first_line
        header = layout.header is not None
        detected = replace(options, decimal=decimal, header=header, skip_lines=top - 1)
        reading = finished(table, detected, notes + _skipped_note(skipped), typist)
        return replace(reading, header_line=top if header else None, skipped=skipped)

    def _late_decimal(self, groups: list[pd.DataFrame]) -> str | None:
        """By all the rows, where the first ones did not tell. Asks if these do not either."""
        columns = {}
        for position, name in enumerate(self.layout.names):
            written = [g[position] for g in groups if g[position].dtype.kind not in "fiu"]
            if written and name not in self.options.text_columns:
                texts = joined_cells([group[position] for group in groups]).text().dropna()
                columns[name] = texts.drop_duplicates()
        return asked_decimal_mark(columns, self.layout.separator, self.precedent)

    def _frames(self, pieces: Iterable[Piece]) -> Iterator[pd.DataFrame]:
        held: list[Row] = []  # a footer is known only once nothing follows it
        for piece in pieces:
            rows = self._data_rows(piece) if isinstance(piece, list) else []
            if isinstance(piece, pd.DataFrame) or len(rows) > MAX_FOOTER_ROWS:
                yield from self._frame(held)
                held = []
            held += rows
            if isinstance(piece, pd.DataFrame):
                yield piece
        held, self._totals, remarks = split_footer(held, self.layout)
        self.skipped += remarks
        yield from self._frame(held)

    def _data_rows(self, rows: list[Row]) -> list[Row]:
        header = self.layout.header
        kept: list[Row] = []
        for row in rows:
            if row.line < self.layout.first_line or row.is_blank:
                continue
            is_repeat = header and self.layout.width > 1 and row.cells == header.cells
            is_repeat = is_repeat and not any(map(is_number, row.cells))
            (self.skipped if is_repeat or row.is_comment(self.layout.width) else kept).append(row)
        check_skipped_lines(len(self.skipped))
        return kept

    def _settle_totals(
        self, groups: list[pd.DataFrame], decimal: str, is_sample: bool
    ) -> list[str]:
        """Those that do not add up join `groups`, and get a note. A sample cannot be added up."""

        def column(position: int) -> pd.Series:
            return Typist(usual_decimal=decimal).column("", [group[position] for group in groups])

        notes = []
        for row in self._totals:
            if is_sample or adds_up(row, column, decimal):
                self.skipped.append(row)
            else:
                groups += self._frame([row])
                notes.append(
                    f"Line {row.line}, {quoted(row.text)}, is read as data, since the rows above "
                    "do not add up to it."
                )
        return notes

    def _frame(self, rows: list[Row]) -> Iterator[pd.DataFrame]:
        layout = self.layout
        for row in rows:
            if not row.fits(layout.width):
                raise ragged_error(row, layout.width)
        if rows:
            columns = {}
            by_column = zip(*(row.cells for row in rows), strict=False)
            for column, cells in zip(range(layout.width), by_column, strict=False):
                numbers = plain_numbers(cells, layout.decimal) if column in layout.plain else None
                columns[column] = np.array(cells, dtype=object) if numbers is None else numbers
            yield pd.DataFrame(columns, index=[row.line for row in rows])

    def _typed(
        self, groups: list[pd.DataFrame], typist: Typist, progress: Progress
    ) -> pd.DataFrame:
        layout = self.layout
        header = layout.header.cells if layout.header else []
        columns = {}
        for position, name in enumerate(layout.names):
            progress(position / layout.width)
            parts = [group[position] for group in groups]
            if name in self.options.text_columns and self.precedent.kind(name) != "text":
                column = typist.text(name, joined_cells(parts))
            else:
                column = typist.column(name, parts)
            is_named = position in layout.plain or any(header[position : position + 1])
            if is_named or column.notna().any() or not header:
                columns[name] = column.array
        return pd.DataFrame(columns, copy=False)


def _grouped(frames: list[pd.DataFrame]) -> list[pd.DataFrame]:
    """Joins the frames that have numbers in the same columns, and empties the list."""
    alike: dict[tuple[bool, ...], list[pd.DataFrame]] = {}
    while frames:
        frame = frames.pop(0)
        alike.setdefault(tuple(t.kind in "fiu" for t in frame.dtypes), []).append(frame)
    return [joined(alike.pop(kinds)) for kinds in list(alike)]


def finished(
    table: pd.DataFrame, options: ReadOptions, notes: list[str], typist: Typist
) -> Reading:
    """The table with all that the typing of its columns has shown."""
    notes = [*notes, *typist.notes, *typist.marker_notes()]
    if len(notes) > _MAX_NOTES:
        notes[_MAX_NOTES:] = [f"There are {len(notes) - _MAX_NOTES:,} more notes like these."]
    if len(typist.day_orders) == 1:
        options = replace(options, day_first=min(typist.day_orders))
    written = {name: column.array for name, column in typist.written.items()}
    return Reading(
        table,
        options,
        tuple(notes),
        odd_cells=tuple(typist.odd_cells),
        written=pd.DataFrame(written, table.index, copy=False),
        units=typist.units,
    )


def gather(
    frames: Iterable[pd.DataFrame], width: int, sample_rows: int | None
) -> tuple[list[pd.DataFrame], list[str]]:
    """All the frames, or a seeded random sample of their rows in order, with a note saying so."""
    check_shape(sample_rows or 0, width)
    random = np.random.RandomState(0)
    kept: list[pd.DataFrame] = []
    lots: list[np.ndarray] = []  # the rows with the lowest lots make the sample
    total = 0
    for frame in frames:
        total += len(frame)
        kept.append(frame)
        if sample_rows is None:
            check_shape(total, width)
        else:
            lots.append(random.rand(len(frame)))
            if sum(map(len, lots)) > 1.5 * sample_rows:
                _keep_lowest(kept, lots, sample_rows)
    if not total:
        raise GbvizError("The table has no rows.")
    if sample_rows is None or total <= sample_rows:
        return kept, []
    _keep_lowest(kept, lots, sample_rows)
    return kept, [f"This is a random sample of {sample_rows:,} of the {total:,} rows."]


def _keep_lowest(frames: list[pd.DataFrame], lots: list[np.ndarray], count: int) -> None:
    highest = np.partition(np.concatenate(lots), count - 1)[count - 1]
    for position in reversed(range(len(frames))):
        drawn = lots[position] <= highest
        frames[position], lots[position] = frames[position][drawn], lots[position][drawn]
        if not drawn.any():
            del frames[position], lots[position]


def _skipped_note(skipped: Sequence[tuple[int, str]]) -> list[str]:
    """Lists the last lines, where a footer could be a damaged row."""
    if not skipped:
        return []
    listed = ", ".join(f"line {line} {quoted(text)}" for line, text in skipped[-_LISTED_LINES:])
    more = len(skipped) - _LISTED_LINES
    return [f"Not read as data: {listed}{f' and {more:,} earlier' if more > 0 else ''}."]
