"""Partitioning: moving a split node's rows to its children.

The rows of the whole tree are one array, `Workspace.order`, in which each node's lie together.
Partitioning rearranges a node's stretch so that the left child's rows come first. Each side keeps
its order, so that rows are read from memory in rising order at every depth. The loop writes every
row to both sides and advances only one, which leaves no branch to mispredict.
"""

import numpy as np

from gbviz.model.routing import goes_left
from gbviz.training.store import NodeBuffers
from gbviz.training.tree.binning import BinnedData, bin_of, missing_bin
from gbviz.training.tree.params import GENERAL, NONE
from gbviz.utils.jit import int64, subroutine


@subroutine
def partition(
    rows: np.ndarray, spare: np.ndarray, at: int, last_bin: int, data: BinnedData, out: NodeBuffers
) -> int:
    """Partition some rows by the split of a node of `out`; returns how many go left.

    Unless `last_bin` is NONE, the rows' bins decide, which are quicker to fetch than their values.
    """
    feature, n_left, n_right = int64(out.feature[at]), np.uint64(0), np.uint64(0)
    place, missing = data.place[feature], missing_bin(data, feature)
    is_category, also_left = data.n_categories[feature] > 0, missing if out.missing_left[at] else -1
    flags = out.category_left[max(out.category_start[at], 0) :]
    for row in rows:
        rows[n_left] = spare[n_right] = row
        if GENERAL and last_bin == NONE:
            left = np.uint64(goes_left(out, at, data.X[row, feature]))  # type: ignore[arg-type]
        elif GENERAL and is_category:
            bin = bin_of(data, place, row)
            left = np.uint64(flags[np.uint64(min(bin, missing - 1))] & (bin != missing))
        else:
            bin = bin_of(data, place, row)
            left = np.uint64((bin <= last_bin) | (bin == also_left))
        n_left, n_right = n_left + left, n_right + (left ^ np.uint64(1))
    right_rows = rows[n_left:]
    for position in range(len(right_rows)):
        right_rows[position] = spare[position]
    return int64(n_left)


@subroutine
def last_left_bin(at: int, data: BinnedData, out: NodeBuffers) -> int:
    """The `last_bin` of a split for any training rows; NONE if it cuts through a bin."""
    feature, threshold = int64(out.feature[at]), out.threshold[at]
    if data.n_categories[feature]:
        return NONE if out.missing_left[at] else int64(0)
    first = data.offsets[feature]
    low, high = int64(0), missing_bin(data, feature)
    while low < high:
        middle = (low + high) // 2
        low, high = (
            (middle + 1, high) if data.highest[first + middle] <= threshold else (low, middle)
        )
    return NONE if data.lowest[first + low] <= threshold else low - 1
