"""The one rule that sends a row left or right, and the kernels that walk trees with it.

Walking one row from root to leaf mispredicts a branch at every other step. So these kernels move a
block of rows together: through the top of a tree in loops that vectorise, and then level by level.
Indices in the inner loops are unsigned, which spares numba's test for negative ones.
"""

from typing import Any, NamedTuple

import numpy as np

from gbviz.utils.jit import inline_kernel, kernel

_BLOCK = 512  # rows that stay in the cache while all trees pass over them
_MAX_SWEEPS = 85  # eight full levels; further down, too few rows are at any one node
_MIN_SWEPT_ROWS = 32
_LINE = 8  # numbers in a cache line; vectors that straddle two lines load at half the speed


class Routes(NamedTuple):
    """The arrays of `Nodes` that decide a path, in a form that kernels accept."""

    feature: np.ndarray
    threshold: np.ndarray
    left: np.ndarray
    right: np.ndarray
    missing_left: np.ndarray
    category_start: np.ndarray
    category_left: np.ndarray


@inline_kernel
def goes_left(routes: Routes, node: int, x: float) -> bool:
    if np.isnan(x):
        return routes.missing_left[node]
    if routes.category_start[node] >= 0:
        return routes.category_left[routes.category_start[node] + int(x)]
    return x <= routes.threshold[node]


@kernel
def _fork(routes: Routes, root: int, node: int) -> tuple[int, float, int, int]:
    """A node as (column, threshold, left, right). Rows stay at a leaf or a split by category."""
    index = root + node
    if routes.left[index] < 0 or routes.category_start[index] >= 0:
        return 0, 0.0, node, node
    column = 2 * routes.feature[index] + routes.missing_left[index]
    return column, routes.threshold[index], routes.left[index], routes.right[index]


@kernel
def _sweep(
    routes: Routes,
    root: int,
    X: np.ndarray,
    at: np.ndarray,
    columns: np.ndarray,
    copied: np.ndarray,
    queue: np.ndarray,
) -> bool:
    """Fill `at` with nodes, going down two levels in a pass. Says whether all are leaves.

    A feature has two columns, copied when first needed. In the odd one a missing value is minus
    infinity, so that `x <= threshold` alone agrees with `goes_left`.
    """
    for row in range(len(X)):
        at[row] = 0
    finished = len(X) >= _MIN_SWEPT_ROWS
    queue[0], done, queued = 0, 0, int(finished)
    while done < queued:
        node = queue[done]
        done += 1
        top, top_threshold, left, right = _fork(routes, root, node)
        low, low_threshold, first, second = _fork(routes, root, left)
        high, high_threshold, third, fourth = _fork(routes, root, right)
        for column in (top, low, high):
            if not copied[column]:
                copied[column] = True
                missing = -np.inf if column & 1 else np.nan
                for row in range(len(X)):
                    x = X[row, column >> 1]
                    columns[column, row] = missing if np.isnan(x) else x
        for row in range(len(X)):
            if_left = first if columns[np.uint64(low), row] <= low_threshold else second
            if_right = third if columns[np.uint64(high), row] <= high_threshold else fourth
            below = if_left if columns[np.uint64(top), row] <= top_threshold else if_right
            now = at[row]
            at[row] = below if now == node else now
        for child in (first, second, third, fourth):
            if routes.left[root + child] < 0:
                continue
            if queued < _MAX_SWEEPS and routes.category_start[root + child] < 0:
                queue[queued] = child
                queued += 1
            else:
                finished = False
    return finished


@kernel
def _descend(routes: Routes, root: int, X: np.ndarray, at: np.ndarray, moving: np.ndarray) -> None:
    """Take the rows from where they are to their leaves, a level at a time."""
    count = 0
    for row in range(len(X)):
        moving[np.uint64(count)] = row
        count += routes.left[np.uint64(root + at[row])] >= 0
    while count:
        still_moving = 0
        for index in range(count):
            row = moving[index]
            node: Any = np.uint64(root + at[row])
            left, right = routes.left[node], routes.right[node]
            turn = goes_left(routes, node, X[row, np.uint64(routes.feature[node])])
            at[row] = child = right + (left - right) * turn
            moving[np.uint64(still_moving)] = row
            still_moving += routes.left[np.uint64(root + child)] >= 0
        count = still_moving


@kernel
def _scratch_for(X: np.ndarray) -> tuple:
    """Handed on one by one: in a tuple, their references would be counted for every tree."""
    rows, width = min(len(X), _BLOCK), 2 * X.shape[1] + 1
    memory = np.empty(width * rows + _LINE, np.float64)
    skip = -(np.int64(memory.ctypes.data) // 8) % _LINE
    columns = memory[skip : skip + width * rows].reshape(width, rows)
    return (
        columns[-1].view(np.int64),
        columns,
        np.empty(2 * X.shape[1], np.int64),
        np.empty(_MAX_SWEEPS, np.int64),
        np.empty(rows, np.uint32),
    )


@kernel
def find_leaves(routes: Routes, roots: np.ndarray, X: np.ndarray, leaves: np.ndarray) -> None:
    """Fill `leaves` (rows, trees) with node numbers within each tree."""
    at, columns, copied, queue, moving = _scratch_for(X)
    for start in range(0, len(X), _BLOCK):
        block = X[start : start + _BLOCK]
        copied[:] = False
        for tree, root in enumerate(roots):
            if not _sweep(routes, root, block, at, columns, copied, queue):
                _descend(routes, root, block, at, moving)
            for row in range(len(block)):
                leaves[start + row, tree] = at[row]


@kernel
def add_trees(
    routes: Routes,
    roots: np.ndarray,
    values: np.ndarray,
    weights: np.ndarray,
    outputs: np.ndarray,
    X: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add weight × leaf value to `sums` (rows, outputs), tree after tree."""
    at, columns, copied, queue, moving = _scratch_for(X)
    for start in range(0, len(X), _BLOCK):
        block, totals = X[start : start + _BLOCK], sums[start : start + _BLOCK]
        copied[:] = False
        for tree, root in enumerate(roots):
            if not _sweep(routes, root, block, at, columns, copied, queue):
                _descend(routes, root, block, at, moving)
            weight = weights[tree]
            for column in range(values.shape[1]):
                output = np.uint64(outputs[tree] + column)
                for row in range(len(block)):
                    totals[row, output] += weight * values[np.uint64(root + at[row]), column]
