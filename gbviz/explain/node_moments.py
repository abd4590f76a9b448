"""Counts, means and spreads of what a tree was fitted to, in each of its nodes."""

from dataclasses import dataclass

import numpy as np

from gbviz.model.kernels import frozen, kernel
from gbviz.model.tree import Tree

_NO_WEIGHTS = frozen([])


@dataclass(frozen=True, eq=False)
class NodeMoments:
    """Each array is (nodes,), over the training rows that the tree saw."""

    rows: np.ndarray
    mean: np.ndarray
    spread: np.ndarray  # standard deviation

    @classmethod
    def from_leaves(cls, tree: Tree, per_leaf: np.ndarray, centre: float) -> "NodeMoments":
        rows, weight, total, squares = tree.summed_upwards(per_leaf).T
        with np.errstate(invalid="ignore", divide="ignore"):
            mean = total / weight
            spread = np.sqrt(np.maximum(squares / weight - mean**2, 0))
        return cls(rows.astype(np.int64), mean + centre, spread)


def leaf_sums(
    n_nodes: int, leaves: np.ndarray, values: np.ndarray, weights: np.ndarray | None, centre: float
) -> np.ndarray:
    """(nodes, 4) rows, weight, and the weighted sum and squares of `values − centre`."""
    sums = np.zeros((n_nodes, 4))
    weights = _NO_WEIGHTS if weights is None else frozen(weights)
    _sum_by_leaf(frozen(leaves, np.int32), frozen(values), weights, centre, sums)
    return sums


@kernel
def _sum_by_leaf(
    leaves: np.ndarray, values: np.ndarray, weights: np.ndarray, centre: float, sums: np.ndarray
) -> None:
    for row in range(len(leaves)):
        leaf, value = leaves[row], values[row] - centre
        weight = weights[row] if len(weights) else 1.0
        sums[leaf, 0] += weight > 0
        sums[leaf, 1] += weight
        sums[leaf, 2] += weight * value
        sums[leaf, 3] += weight * value * value
