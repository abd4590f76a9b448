"""The one rule that sends a row left or right, and the kernels that walk trees with it."""

from typing import NamedTuple

import numpy as np

from gbviz.model.kernels import inline_kernel, kernel

_BLOCK = 256  # rows that stay in the cache while all trees pass over them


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


@inline_kernel
def _leaf_of(routes: Routes, root: int, X: np.ndarray, row: int) -> int:
    node = root
    while routes.left[node] >= 0:
        if goes_left(routes, node, X[row, routes.feature[node]]):
            node = root + routes.left[node]
        else:
            node = root + routes.right[node]
    return node


@kernel
def find_leaves(routes: Routes, roots: np.ndarray, X: np.ndarray, leaves: np.ndarray) -> None:
    """Fill `leaves` (rows, trees) with node numbers within each tree."""
    for start in range(0, len(X), _BLOCK):
        for tree, root in enumerate(roots):
            for row in range(start, min(start + _BLOCK, len(X))):
                leaves[row, tree] = _leaf_of(routes, root, X, row) - root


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
    for start in range(0, len(X), _BLOCK):
        for tree, root in enumerate(roots):
            for row in range(start, min(start + _BLOCK, len(X))):
                leaf = _leaf_of(routes, root, X, row)
                for column in range(values.shape[1]):
                    sums[row, outputs[tree] + column] += weights[tree] * values[leaf, column]
