"""Stata files, which pandas reads."""

import re
import struct
import warnings
from collections.abc import Iterator
from dataclasses import replace
from io import BytesIO
from itertools import islice

import pandas as pd
from pandas.errors import CategoricalConversionWarning
from pandas.io.stata import StataReader

from gbviz.io.tables import limits
from gbviz.io.tables.formats.typed import BATCH_CELLS, read_typed
from gbviz.io.tables.precedent import Precedent
from gbviz.io.tables.reading import Reading, ReadOptions
from gbviz.io.tables.values.cells import Cells
from gbviz.utils.errors import GbvizError
from gbviz.utils.progress import Progress

_LONG_TEXT = re.compile(rb"GSO(?:.{8}|.{12})[\x81\x82](.{4})", re.DOTALL)  # a strL, with its length
_BATCH_BYTES = 64 << 20


def read_stata(
    data: bytes, options: ReadOptions, precedent: Precedent, preview: bool, progress: Progress
) -> Reading:
    try:
        with pd.read_stata(BytesIO(data), iterator=True, preserve_dtypes=False) as reader:
            width = max(1, len(reader.variable_labels()))
            limits.check_shape(0, width)
            batch_rows = max(1, min(BATCH_CELLS, _BATCH_BYTES // _longest_text(data)) // width)
            batches = _batches(reader, batch_rows, limits.TextBudget(options.sample_rows), progress)
            frames = islice(batches, 1 if preview else None)
            reading = read_typed(frames, width, options, precedent, reader.variable_labels())
            return replace(reading, complete=next(batches, None) is None)
    except GbvizError:
        raise
    except (ValueError, LookupError, OverflowError, TypeError, struct.error) as error:
        cause = str(error).strip().partition("\n")[0]
        raise GbvizError(f"This is not a Stata file that can be read: {cause}") from error


def _batches(
    reader: StataReader, rows: int, budget: limits.TextBudget, progress: Progress
) -> Iterator[pd.DataFrame]:
    while True:
        progress(0)
        try:
            with warnings.catch_warnings(action="ignore", category=CategoricalConversionWarning):
                frame = reader.read(rows)
        except StopIteration:
            return
        if frame.empty:
            return
        texts = {name: c for name, c in frame.items() if c.dtype.kind not in "fiuM"}
        counts = (pair for column in texts.values() for pair in column.value_counts().items())
        budget.spend(sum(len(str(text)) * count for text, count in counts))
        for name, column in texts.items():
            frame[name] = Cells.of(column).text()  # Stata's missing text is the empty one
        yield frame


def _longest_text(data: bytes) -> int:
    """One strL may stand in any number of cells."""
    order = ">I" if b"<byteorder>MSF" in data[:100] else "<I"
    lengths = (struct.unpack(order, length)[0] for length in _LONG_TEXT.findall(data))
    return max([1, *(length for length in lengths if length < len(data))])
