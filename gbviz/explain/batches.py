"""Work on many rows in pieces, so that it uses the cores, reports progress and can be cancelled."""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import numpy as np

from gbviz.model.dataset import Dataset
from gbviz.model.ensemble import Ensemble
from gbviz.model.errors import GbvizError
from gbviz.model.inputs import paired
from gbviz.model.kernels import in_shards, thread_count
from gbviz.model.progress import Progress

Result = TypeVar("Result")


def in_blocks(
    work: Callable[[slice], Result], size: int, block: int, progress: Progress
) -> Iterator[Result]:
    """`work` on each block of `range(size)`, in order. Blocks do not depend on the threads."""
    blocks = [slice(start, start + block) for start in range(0, size, block)]

    def run(start: int, stop: int) -> list[Result]:
        return [work(span) for span in batch[start:stop]]

    threads = thread_count()
    for first in range(0, len(blocks), threads):
        progress(first / len(blocks))
        batch = blocks[first : first + threads]
        for results in in_shards(run, len(batch)):
            yield from results
    progress(1.0)


def encode_rows(model: Ensemble, X: Any) -> np.ndarray:
    """A user's table, for work that averages over its rows."""
    rows = model.encode(X)
    if len(rows) == 0:
        raise GbvizError("X has no rows.")
    return rows


def encode_with_target(model: Ensemble, X: Any, y: Any) -> Dataset:
    """A user's table and its actual values, all as training rows."""
    frame, column = paired(X, y, model)
    rows = encode_rows(model, frame)
    if column.dtype == bool and model.target.class_names == ("0", "1"):  # as XGBoost keeps them
        column = column.astype(int)
    return Dataset(model.features, model.target, rows, model.target.encode(column), len(rows))
