"""Delimited text. pandas parses the blocks that are regular; the rest go row by row."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from io import BufferedIOBase, BytesIO
from itertools import chain

import numpy as np
import pandas as pd

from gbviz.io.tables.blocks import Blocks
from gbviz.io.tables.body import Body, Piece, may_be_footer
from gbviz.io.tables.layout import Layout, find_layout
from gbviz.io.tables.numbers import MISSING
from gbviz.io.tables.reading import SPACES, WIDE_GAPS, Reading, ReadOptions
from gbviz.io.tables.rows import detect_separator, split_rows
from gbviz.model.errors import GbvizError
from gbviz.model.kernels import thread_count
from gbviz.model.progress import Progress

# Before 3.1, pandas rounds as `float` does only when asked; since then, asking is deprecated.
_PANDAS = tuple(int(part) for part in pd.__version__.split(".")[:2])
EXACT_FLOATS = {"float_precision": "round_trip"} if _PANDAS < (3, 1) else {}

_MARKUP = re.compile(rb"\s*(\{\s*[\"}]|\[\s*[\[{]|<[!?]|<html|<table)", re.IGNORECASE)
_PARSING_SHARE = 0.9  # of the progress; typing the columns takes the rest


def read_delimited(
    file: BufferedIOBase,
    share_read: Callable[[], float],
    options: ReadOptions,
    preview: bool,
    progress: Progress,
) -> Reading:
    source = Blocks(file, options.encoding)
    blocks = iter(source)
    first = next(blocks, b"")
    if _MARKUP.match(first):
        raise GbvizError("This is JSON, XML or HTML, not a table; save it as CSV.")
    lines = _lines(first)
    separator = options.separator or detect_separator(lines[options.skip_lines or 0 :])
    layout = find_layout(split_rows(lines, separator), options, "." if separator == "," else None)
    data = first.split(b"\n", layout.first_line - 1)[-1]

    def pieces() -> Iterator[Piece]:
        line = layout.first_line
        for block, frame in _parsed(chain([data], () if preview else blocks), separator, layout):
            progress(_PARSING_SHARE * share_read())
            if frame is None:
                yield list(split_rows(_lines(block), separator, line))
                line += block.count(b"\n")
            else:
                frame.index += line
                line += len(frame)
                yield frame

    reading = Body(layout, options).read(
        pieces(), lambda share: progress(_PARSING_SHARE + (1 - _PARSING_SHARE) * share)
    )
    complete = not preview or next(blocks, None) is None
    encoding = source.encoding or ("utf_8" if complete else None)
    detected = replace(reading.options, encoding=encoding, separator=separator)
    return replace(reading, options=detected, complete=complete)


def _lines(block: bytes) -> list[str]:
    return block.decode().split("\n")[:-1]


def _parsed(
    blocks: Iterable[bytes], separator: str, layout: Layout
) -> Iterator[tuple[bytes, pd.DataFrame | None]]:
    """Each block with its frame, in order, while a few more are parsed ahead."""
    ahead: deque[tuple[bytes, Future[pd.DataFrame | None]]] = deque()
    with ThreadPoolExecutor(thread_count(), thread_name_prefix="gbviz-read") as pool:
        for block in blocks:
            ahead.append((block, pool.submit(parse_regular, block, separator, layout)))
            if len(ahead) > thread_count() + 1:
                block, parsing = ahead.popleft()
                yield block, parsing.result()
        for block, parsing in ahead:
            yield block, parsing.result()


def parse_regular(block: bytes, separator: str, layout: Layout) -> pd.DataFrame | None:
    """A row for each line, or None if any line may be something other than a full row of data."""
    has_comment = b"#" in block and (block.startswith(b"#") or b"\n#" in block)
    if has_comment or not layout.plain or separator in (WIDE_GAPS, layout.decimal):
        return None
    frame = _read_csv(block, separator, layout, layout.plain)
    if frame is None:
        return None
    kinds = [dtype.kind for dtype in frame.dtypes]
    clean = frozenset(column for column in layout.plain if kinds[column] in "fi")
    if clean != layout.plain:  # keep the odd columns as written, for naming their cells
        frame = _read_csv(block, separator, layout, clean) if clean else None
    if frame is None or not _has_full_rows(block, separator, frame):
        return None
    if frame.shape[1] > layout.width:
        if frame.iloc[:, layout.width :].notna().any(axis=None):
            return None
        frame = frame.iloc[:, : layout.width]
    last_line = block[block.rfind(b"\n", 0, -1) + 1 :]
    last_row = next(split_rows(_lines(last_line), separator))
    return None if may_be_footer(last_row.cells[: layout.width]) else frame


def _read_csv(
    block: bytes, separator: str, layout: Layout, numeric: frozenset[int]
) -> pd.DataFrame | None:
    try:
        frame = pd.read_csv(
            BytesIO(block),
            sep=r"\s+" if separator == SPACES else separator,
            header=None,
            decimal=layout.decimal,
            dtype={column: str for column in range(layout.width) if column not in numeric} or None,
            na_values=MISSING,
            keep_default_na=False,
            skipinitialspace=True,
            skip_blank_lines=False,
            low_memory=False,
            **EXACT_FLOATS,
        )
    except (ValueError, OverflowError):  # going row by row finds the line and the cause
        return None
    return frame if frame.shape[1] >= layout.width else None


def _has_full_rows(block: bytes, separator: str, frame: pd.DataFrame) -> bool:
    """pandas pads a short or empty line with missing cells, and joins lines within quotes."""
    data = np.frombuffer(block, np.uint8)
    has_quotes = b'"' in block
    if has_quotes and np.count_nonzero(data == ord("\n")) != len(frame):
        return False
    if not frame[frame.shape[1] - 1].hasnans:
        return True
    if separator == SPACES or frame.isna().all(axis=1).any():
        return False
    marks = np.count_nonzero(data == ord(separator))
    if has_quotes:
        texts = (cells for _, cells in frame.items() if cells.dtype.kind not in "fiu")
        marks -= sum(cells.str.count(re.escape(separator)).sum() for cells in texts)
    return bool(marks == len(frame) * (frame.shape[1] - 1))
