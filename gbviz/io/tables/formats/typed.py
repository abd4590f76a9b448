"""Tables whose columns come typed, as in Parquet and Stata files."""

from collections.abc import Collection, Iterable

import pandas as pd

from gbviz.io.tables.precedent import Precedent
from gbviz.io.tables.reading import Reading, ReadOptions
from gbviz.io.tables.structure.body import finished, gather
from gbviz.io.tables.values.columns import Typist

BATCH_CELLS = 1_000_000


def read_typed(
    frames: Iterable[pd.DataFrame],
    width: int,
    options: ReadOptions,
    precedent: Precedent,
    untyped: Collection[str] = (),
) -> Reading:
    """A column changes its type only to follow the precedent, or if it is `untyped` text."""
    kept, notes = gather(frames, width, options.sample_rows)
    table = pd.concat(kept, ignore_index=True)
    typist = Typist(options.decimal, ".", options.day_first, options.missing, "row", precedent)
    for name, column in list(table.items()):
        kind, stored = precedent.kind(name), column.dtype.kind
        is_open = kind is not None or (name in untyped and stored == "O")
        if is_open and stored != "M" and (kind, stored) != ("numbers", "b"):
            table[name] = typist.column(name, [column]).where(column.notna())  # null is not ""
        elif options.missing:
            table[name] = typist.without_markers(column)
    return finished(table, options, notes, typist)
