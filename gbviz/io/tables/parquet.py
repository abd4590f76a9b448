"""Parquet files, whose columns come typed."""

from collections.abc import Iterator
from io import BufferedIOBase
from itertools import islice
from typing import Any

import pandas as pd

from gbviz.io.tables import limits
from gbviz.io.tables.body import gather
from gbviz.io.tables.columns import Typist
from gbviz.io.tables.layout import unique_names
from gbviz.io.tables.reading import Reading, ReadOptions
from gbviz.model.errors import GbvizError
from gbviz.model.progress import Progress

_BATCH_CELLS = 1_000_000


def read_parquet(
    file: BufferedIOBase, options: ReadOptions, preview: bool, progress: Progress
) -> Reading:
    try:
        import pyarrow.parquet
    except ImportError as error:
        raise GbvizError("Reading Parquet needs one more package: pip install pyarrow") from error
    try:
        parquet = pyarrow.parquet.ParquetFile(file)
        about, width = parquet.metadata, max(1, len(parquet.schema_arrow))
        size = sum(about.row_group(g).total_byte_size for g in range(about.num_row_groups))
        limits.check_unpacked_size(size, limits.MAX_TEXT_BYTES)
        limits.check_shape(0 if preview or options.sample_rows else about.num_rows, width)
        batch_rows = max(1, _BATCH_CELLS // width)

        def frames() -> Iterator[pd.DataFrame]:
            batches = islice(parquet.iter_batches(batch_rows), 1 if preview else None)
            for count, batch in enumerate(batches):
                progress(min(1, count * batch_rows / max(1, about.num_rows)))
                yield _frame(batch)

        kept, notes = gather(frames(), width, options.sample_rows)
    except (pyarrow.ArrowException, UnicodeError) as error:
        cause = str(error).partition("\n")[0]
        raise GbvizError(f"This is not a Parquet file that can be read: {cause}") from error
    table = pd.concat(kept, ignore_index=True)
    if options.missing:
        table = table.apply(Typist(missing=options.missing).without_markers)
    return Reading(
        table, options, tuple(notes), complete=not preview or about.num_rows <= batch_rows
    )


def _frame(batch: Any) -> pd.DataFrame:
    from pyarrow import types

    columns = {}
    for name, array in zip(unique_names(batch.schema.names), batch.columns, strict=True):
        if types.is_dictionary(array.type):
            array = array.dictionary_decode()
        column = array.to_pandas(date_as_object=False)
        if types.is_decimal(array.type):
            column = column.astype(float)
        elif column.dtype.kind in "Om" and not types.is_boolean(array.type):
            is_text = types.is_string(array.type) or types.is_large_string(array.type)
            column = column if is_text else column.map(str, na_action="ignore")
        if not name.startswith("__index_level_"):  # the unnamed index of a saved DataFrame
            columns[name] = column
    return pd.DataFrame(columns)
