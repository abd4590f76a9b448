"""The fast way through text: pandas, trusted only where every line is a full row of data."""

import re
from collections.abc import Iterable, Mapping
from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd

from gbviz.io.tables.formats.blocks import occurrences
from gbviz.io.tables.reading import SPACES, WIDE_GAPS
from gbviz.io.tables.structure.footer import may_be_footer
from gbviz.io.tables.structure.layout import Layout
from gbviz.io.tables.values.numbers import MAX_EXACT, MISSING

_MAX_LENGTH = 200_000  # separators in a line


def parse_block(block: bytes, separator: str, layout: Layout) -> pd.DataFrame | None:
    """A row for each line, or None if the block has to be read row by row."""

    def read(numeric: frozenset[int]) -> pd.DataFrame | None:
        types = {column: str for column in range(layout.width) if column not in numeric}
        options = {"dtype": types or None, "skipinitialspace": b" " in block, "low_memory": False}
        return _read_csv(BytesIO(block), separator, layout, numeric, options)

    # pandas would pad every line to the length of the first.
    length = block.count(separator.encode(), 0, block.find(b"\n"))
    if length > _MAX_LENGTH or length * occurrences(block, "\n") > 4 * len(block):
        return None
    numeric = layout.plain
    frame = read(numeric) if numeric else None
    if frame is not None and (others := not_plain(frame, [block], separator, layout)):
        frame = read(numeric := numeric - others)  # keeps odd cells and codes as written
    return checked(frame, [block], separator, layout, numeric)


def parse_file(path: Path, separator: str, layout: Layout, is_padded: bool) -> pd.DataFrame | None:
    """A whole file in UTF-8, still to be `checked`. An odd cell ends the attempt at once."""
    options = {
        "skiprows": layout.first_line - 1,
        "dtype": {c: float if c in layout.plain else "category" for c in range(layout.width)},
        "skipinitialspace": is_padded,  # costs a third more
    }
    frame = _read_csv(path, separator, layout, layout.plain, options)
    if frame is None:
        return None
    levels = (kind.categories for kind in frame.dtypes if isinstance(kind, pd.CategoricalDtype))
    has_padded_quotes = any(texts.astype(str).str.match(' +"').any() for texts in levels)
    return None if has_padded_quotes else frame


def _read_csv(
    text: BytesIO | Path,
    separator: str,
    layout: Layout,
    numeric: frozenset[int],
    options: Mapping[str, object],
) -> pd.DataFrame | None:
    if separator in (WIDE_GAPS, layout.decimal):
        return None
    # Whether a marker in text is missing depends on the rest of its column.
    markers = {column: MISSING if column in numeric else {""} for column in range(layout.length)}
    try:
        return pd.read_csv(
            text,
            sep=r"\s+" if separator == SPACES else separator,
            header=None,
            decimal=layout.decimal or ".",
            na_values=MISSING if len(numeric) == layout.width else markers,
            keep_default_na=False,
            skip_blank_lines=False,
            compression=None,
            **options,
        )
    except ValueError, OverflowError:  # going row by row finds the line and the cause
        return None


def not_plain(
    frame: pd.DataFrame, blocks: Iterable[bytes], separator: str, layout: Layout
) -> frozenset[int]:
    """The columns that started with bare numbers, but whose text is needed after all."""
    numeric = _numeric(frame, layout)
    found, whole = set(layout.plain - numeric), numeric & layout.whole
    for column in whole:
        values = frame[column].to_numpy()
        if np.fmax.reduce(values) >= MAX_EXACT or np.fmin.reduce(values) <= -MAX_EXACT:
            found.add(column)
    for block in blocks if whole else ():
        found |= whole.intersection(_with_leading_zeros(block, separator, frame.shape[1]))
        if layout.decimal is None and (b"." in block or b"," in block):
            found |= {column for column in whole if frame[column].dtype.kind == "f"}
    return frozenset(found)


def _with_leading_zeros(block: bytes, separator: str, length: int) -> Iterable[int]:
    """The columns in which a cell may start as 007 does."""
    data = np.frombuffer(b"\n" + block, np.uint8)
    before = data[:-2]
    follows_gap = (before == ord(separator)) | (before <= ord('"'))  # or a line end, space or quote
    starts = np.flatnonzero(follows_gap & (data[1:-1] == ord("0")) & (data[2:] - ord("0") < 10))
    if not len(starts):
        return ()
    ends = np.flatnonzero((data == ord(separator)) | (data == ord("\n")))
    if len(ends) - 1 != length * occurrences(block, "\n"):
        return range(length)  # some separators are within cells
    return np.unique((np.searchsorted(ends, starts, "right") - 1) % length).tolist()


def checked(
    frame: pd.DataFrame | None,
    blocks: Iterable[bytes],
    separator: str,
    layout: Layout,
    numeric: frozenset[int],
) -> pd.DataFrame | None:
    """The frame, if its text held nothing but full rows. `blocks` is read only in doubt."""
    if frame is None or frame.shape[1] < layout.width or _numeric(frame, layout) != numeric:
        return None
    may_be_padded = frame[frame.shape[1] - 1].hasnans  # pandas pads a short line in silence
    if may_be_padded and (separator == SPACES or frame.isna().all(axis=1).any()):
        return None
    if may_be_padded or len(numeric) < layout.width:
        last_row = frame.iloc[-1, : layout.width]
        if may_be_footer(["" if pd.isna(cell) else str(cell).strip() for cell in last_row]):
            return None
        if not _has_a_row_per_line(frame, blocks, separator if may_be_padded else None):
            return None
    if frame.shape[1] == layout.width:
        return frame
    has_more = frame.iloc[:, layout.width :].notna().any(axis=None)
    return None if has_more else frame.iloc[:, : layout.width]


def _numeric(frame: pd.DataFrame, layout: Layout) -> frozenset[int]:
    return layout.plain & {column for column, t in enumerate(frame.dtypes) if t.kind in "fi"}


def _has_a_row_per_line(frame: pd.DataFrame, blocks: Iterable[bytes], count: str | None) -> bool:
    """No line is a comment, or joined to the next by a quote, or short of `count` marks.

    Nor does one have a backslash before a quote, which may escape it.
    """
    lines = marks = 0
    has_quotes = False
    for block in blocks:
        for start in (b"#", b"//"):
            if start[:1] in block and (block.startswith(start) or b"\n" + start in block):
                return False
        if b"\\" in block and b'\\"' in block:
            return False
        lines += occurrences(block, "\n")
        if count:
            marks += occurrences(block, count)
            has_quotes |= b'"' in block
    if count and has_quotes:
        for texts in (c.value_counts() for _, c in frame.items() if c.dtype.kind not in "fiu"):
            marks -= int(np.dot(texts, texts.index.astype(str).str.count(re.escape(count))))
    return lines == len(frame) and (not count or marks == lines * (frame.shape[1] - 1))
