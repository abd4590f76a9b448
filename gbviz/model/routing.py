"""The one rule that sends a row left or right, and the kernels that walk trees with it.

Walking one row from root to leaf mispredicts a branch at every other step. So these kernels move a
block of rows together: through the top of a tree in loops that vectorise, and then level by level.
For many rows, the levels below the top are read from a copy that has each node in one place.
Indices in the inner loops are unsigned, which spares numba's test for negative ones.
"""

from typing import Any, NamedTuple

import numpy as np

from gbviz.utils.jit import inline_kernel, int64, kernel

_BLOCK = 512  # rows that stay in the cache while all trees pass over them
_MAX_SWEEPS = 5  # four full levels; further down, too few rows are at any one node
_MIN_SWEPT_ROWS = 32
_LINE = 8  # numbers in a cache line; vectors that straddle two lines load at half the speed
_NODES_PER_ROW = 4  # in a tree with more, packing them takes longer than it saves
_MOST_PACKED = 4_000_000
# A node's question, and its children for a value that goes left, goes right, or is missing.
# Each child's number is doubled, with 1 added if rows go on from there.
_PACKED = np.dtype([("threshold", np.float64), ("feature", np.uint32), ("children", np.uint32, 3)])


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
            at[row] += below - node if at[row] == node else 0  # a masked store would be slow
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
def _packed(routes: Routes, roots: np.ndarray, n_rows: int) -> tuple[np.ndarray, int]:
    """The trees' nodes as `_PACKED`, or none if that does not pay, and where they begin."""
    first = last = roots[0] if len(roots) else 0
    for root in roots:
        first, last = min(first, root), max(last, root)
    node, stop = last, last + min(len(roots), 1)
    while node < stop and n_rows >= _BLOCK:  # children come after their parents
        node, stop = node + 1, max(stop, last + 1 + max(routes.left[node], routes.right[node]))
    pays = n_rows >= _BLOCK and stop - first <= min(
        _NODES_PER_ROW * n_rows * len(roots), _MOST_PACKED
    )
    table = np.empty(stop - first if pays else 0, _PACKED)
    for root in roots[: len(roots) * pays]:
        node, size = 0, 1
        while node < size:
            column, threshold, left, right = _fork(routes, root, node)
            entry = table[root - first + node]
            entry.threshold, entry.feature = threshold, column >> 1
            for way, child in enumerate((left, right, left if column & 1 else right)):
                goes_on = routes.left[root + child] >= 0 and routes.category_start[root + child] < 0
                entry.children[way] = 2 * child + goes_on
            node, size = node + 1, max(size, left + 1, right + 1)
    return table, first


@kernel
def _step_down(table: np.ndarray, X: np.ndarray, at: np.ndarray) -> bool:
    """Move all rows down a packed tree until most have stopped. Says whether all have."""
    going = len(X)
    while len(table) and 4 * going > len(X):
        going = 0
        for row in range(len(X)):
            entry = table[np.uint64(at[row])]
            x = X[row, entry.feature]
            child = entry.children[np.uint64(not x <= entry.threshold) + np.uint64(np.isnan(x))]
            at[row], going = child >> 1, going + (child & 1)
    return going == 0


@kernel
def _descend(routes: Routes, root: int, X: np.ndarray, at: np.ndarray, moving: np.ndarray) -> None:
    """Take the rows from where they are to their leaves, a level at a time."""
    count = len(X)
    for row in range(count):
        moving[row] = row
    while count:
        still_moving = np.uint64(0)
        for row in moving[:count]:
            moving[still_moving] = row
            still_moving += np.uint64(routes.left[np.uint64(root + at[row])] >= 0)
        count = int64(still_moving)
        for row in moving[:count]:
            node: Any = np.uint64(root + at[row])
            turn = goes_left(routes, node, X[row, np.uint64(routes.feature[node])])
            # The compiler would turn any plainer choice into a branch.
            children = np.int64(routes.left[node]) << 32 | routes.right[node]
            at[row] = np.int32(children >> 32 * turn)


@inline_kernel
def _finish(
    routes: Routes, root: int, table: np.ndarray, X: np.ndarray, at: np.ndarray, moving: np.ndarray
) -> None:
    if not _step_down(table, X, at) or len(routes.category_left):
        _descend(routes, root, X, at, moving)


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
    table, first = _packed(routes, roots, len(X))
    for start in range(0, len(X), _BLOCK):
        block = X[start : start + _BLOCK]
        copied[:] = False
        for tree, root in enumerate(roots):
            if not _sweep(routes, root, block, at, columns, copied, queue):
                _finish(routes, root, table[root - first :], block, at, moving)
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
    table, first = _packed(routes, roots, len(X))
    for start in range(0, len(X), _BLOCK):
        block, totals = X[start : start + _BLOCK], sums[start : start + _BLOCK]
        copied[:] = False
        for tree, root in enumerate(roots):
            if not _sweep(routes, root, block, at, columns, copied, queue):
                _finish(routes, root, table[root - first :], block, at, moving)
            weight = weights[tree]
            for column in range(values.shape[1]):
                output = np.uint64(outputs[tree] + column)
                for row in range(len(block)):
                    totals[row, output] += weight * values[np.uint64(root + at[row]), column]
