"""Delimited text. pandas parses what is regular; the rest goes row by row."""

import re
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from io import BufferedReader
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from gbviz.io.tables import limits
from gbviz.io.tables.formats import regular
from gbviz.io.tables.formats.blocks import Blocks, occurrences
from gbviz.io.tables.precedent import Precedent
from gbviz.io.tables.reading import Reading, ReadOptions
from gbviz.io.tables.structure.body import Body, Piece
from gbviz.io.tables.structure.layout import Layout, find_layout
from gbviz.io.tables.structure.rows import detect_separator, split_rows
from gbviz.utils.errors import GbvizError
from gbviz.utils.parallel import thread_count, thread_pool
from gbviz.utils.progress import Progress

_MARKUP = re.compile(rb"\s*(\{\s*[\"}]|\[\s*[\[{]|<[!?]|<html|<table)", re.IGNORECASE)
_PARSING_SHARE = 0.9  # of the progress; typing the columns takes the rest
_POLL_SECONDS = 0.02
_TAIL_BYTES = 1 << 18
# Worth parsing in one call; past the upper end, that would take too much memory.
WHOLE_FILE_BYTES = range(16 << 20, 448 << 20)


@dataclass(frozen=True)
class Stream:
    file: BufferedReader
    share_read: Callable[[], float]
    limit: int  # in bytes
    path: Path | None = None  # of a file that holds these very bytes


def read_delimited(
    stream: Stream, options: ReadOptions, precedent: Precedent, preview: bool, progress: Progress
) -> Reading:
    source = Blocks(stream.file, stream.limit, options.encoding, precedent.options.encoding)
    blocks = iter(source)
    first = next(blocks, b"")
    if _MARKUP.match(first):
        raise GbvizError("This is JSON, XML or HTML, not a table; save it as CSV.")
    lines = _lines(first)
    separator = options.separator or detect_separator(
        lines[options.skip_lines or 0 :], precedent.options.separator
    )
    layout = find_layout(split_rows(lines, separator), options, separator, precedent)
    parser = _Parser(separator, layout, progress)
    pieces: Iterable[Piece] = []
    if stream.path and source.encoding in (None, "utf_8") and not (preview or options.sample_rows):
        pieces = parser.whole_file(stream.path, parser.without_head(first))
    data = chain([parser.without_head(first)], () if preview else blocks)
    reading = Body(layout, options, precedent).read(
        pieces or parser.block_by_block(data, stream.share_read),
        lambda share: progress(_PARSING_SHARE + (1 - _PARSING_SHARE) * share),
    )
    complete = not preview or next(blocks, None) is None
    encoding = source.encoding or ("utf_8" if complete else None)
    detected = replace(reading.options, encoding=encoding, separator=separator)
    return replace(reading, options=detected, complete=complete)


def _lines(block: bytes) -> list[str]:
    return block.decode().split("\n")[:-1]


def _blank_lines(block: bytes, separator: str) -> int:
    is_end = (
        np.frombuffer(b"\n" + block.translate(None, f' \t"{separator}'.encode()), np.uint8) == 10
    )
    return int(np.count_nonzero(is_end[1:] & is_end[:-1]))


def _last_lines(path: Path) -> bytes:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - _TAIL_BYTES))
        tail = file.read().partition(b"\n")[2]
    return tail if tail.endswith(b"\n") else tail + b"\n"


@dataclass
class _Parser:
    separator: str
    layout: Layout
    progress: Progress
    _reached: float = 0

    def without_head(self, first_block: bytes) -> bytes:
        return first_block.split(b"\n", self.layout.first_line - 1)[-1]

    def whole_file(self, path: Path, first_data: bytes) -> list[Piece]:
        """One frame, or none if the file is not large and regular."""
        separator, layout, size = self.separator, self.layout, path.stat().st_size
        if size not in WHOLE_FILE_BYTES:
            return []
        if regular.parse_block(_last_lines(path), separator, layout) is None:
            return []  # a footer would make the whole attempt vain
        started, scale = time.perf_counter(), size / len(first_data)
        head = regular.parse_block(first_data, separator, layout)
        if head is None or head.size * scale > limits.MAX_CELLS:
            return []
        # pandas reports nothing as it goes, so the first block's pace stands in for it.
        expected = (time.perf_counter() - started) * scale / (2 * thread_count())
        is_padded = f"{separator} ".encode() in first_data
        parsing = thread_pool().submit(regular.parse_file, path, separator, layout, is_padded)
        while not wait([parsing], _POLL_SECONDS).done:
            self._report(1 - 0.2 ** ((time.perf_counter() - started) / expected))
        frame = parsing.result()
        if frame is None or regular.not_plain(frame, self._again(path), separator, layout):
            return []
        frame = regular.checked(frame, self._again(path), separator, layout, layout.plain)
        column = min(layout.plain)  # a quote in a title could have made pandas skip too much
        if frame is None or not np.array_equal(frame[column][: len(head)], head[column], True):
            return []
        frame.index += layout.first_line
        return [frame]

    def block_by_block(
        self, blocks: Iterable[bytes], share_read: Callable[[], float]
    ) -> Iterator[Piece]:
        line, idle = self.layout.first_line, 0
        for block, parsing in self._parsed_ahead(blocks):
            self._report(share_read())
            frame = parsing.result()
            if frame is None:
                lines, blank = occurrences(block, "\n"), _blank_lines(block, self.separator)
                idle += max(0, blank - 2 * (lines - blank))  # a row may have a gap below it
                limits.check_skipped_lines(idle)
                if blank < lines:
                    yield list(split_rows(_lines(block), self.separator, line))
                line += lines
            else:
                frame.index += line
                line += len(frame)
                yield frame

    def _parsed_ahead(self, blocks: Iterable[bytes]) -> Iterator[tuple[bytes, Future]]:
        ahead: deque[tuple[bytes, Future[pd.DataFrame | None]]] = deque()
        with ThreadPoolExecutor(thread_count(), thread_name_prefix="gbviz-read") as pool:
            for block in blocks:
                parsing = pool.submit(regular.parse_block, block, self.separator, self.layout)
                ahead.append((block, parsing))
                if len(ahead) > thread_count() + 1:
                    yield ahead.popleft()
            yield from ahead

    def _again(self, path: Path) -> Iterator[bytes]:
        with path.open("rb") as file:
            blocks = iter(Blocks(file, limits.MAX_TEXT_BYTES))
            yield self.without_head(next(blocks))
            yield from blocks

    def _report(self, share: float) -> None:
        self._reached = max(self._reached, share)
        self.progress(_PARSING_SHARE * self._reached)
