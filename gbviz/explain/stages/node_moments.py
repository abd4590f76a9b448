"""Counts, means and spreads of what a tree was fitted to, in each of its nodes.

One pass over the rows gives each leaf's. A split's follow from its children's, by the formula for
pooling two variances, which subtracts no large squares.
"""

from dataclasses import dataclass

import numpy as np

from gbviz.explain.stages.fitted import denoised
from gbviz.model.tree import Tree
from gbviz.utils.arrays import frozen
from gbviz.utils.jit import kernel

_ALL_ONE = frozen([])


@dataclass(frozen=True, eq=False)
class NodeMoments:
    """The count, mean and spread of a tree's targets in each node.

    Each array is (nodes,), over the training rows that the tree saw.
    """

    rows: np.ndarray
    mean: np.ndarray
    spread: np.ndarray  # standard deviation
    weight: np.ndarray
    gradient: np.ndarray  # G: the weighted sum of the targets
    hessian: np.ndarray  # H: that of the loss's hessians under Newton's gain, or else `weight`

    @classmethod
    def from_leaves(cls, tree: Tree, per_leaf: np.ndarray, noise: float) -> NodeMoments:
        """From `leaf_sums`. A spread within the `noise` of rounding is 0."""
        sums = per_leaf.copy()
        _pool_upwards(tree.left, tree.right, sums)
        rows, weight, mean, squares, hessian = sums.T
        with np.errstate(invalid="ignore"):
            spread = denoised(np.sqrt(squares / weight), noise)
        gradient, mean = weight * denoised(mean, noise), np.where(weight > 0, mean, np.nan)
        return cls(rows.astype(np.int64), mean, spread, weight, gradient, hessian)


def leaf_sums(
    n_nodes: int,
    leaves: np.ndarray,
    values: np.ndarray,
    weights: np.ndarray | None,
    hessians: np.ndarray | None = None,
) -> np.ndarray:
    """(nodes, 5) rows, weight, mean, and the weighted sums of squares about it and of hessians."""
    sums = np.zeros((n_nodes, 5))
    weights, hessians = (_ALL_ONE if each is None else frozen(each) for each in (weights, hessians))
    firsts = np.zeros(n_nodes)
    _sum_by_leaf(frozen(leaves, np.int32), frozen(values), weights, hessians, firsts, sums)
    return sums


@kernel
def _sum_by_leaf(
    leaves: np.ndarray,
    values: np.ndarray,
    weights: np.ndarray,
    hessians: np.ndarray,
    firsts: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Values are measured from their leaf's first, or a large mean would swamp a small spread."""
    for row in range(len(leaves)):
        leaf = np.uint32(leaves[row])
        if sums[leaf, 0] == 0:
            firsts[leaf] = values[row]
        value, weight = values[row] - firsts[leaf], weights[row] if len(weights) else 1.0
        sums[leaf, 0] += weight > 0
        sums[leaf, 1] += weight
        sums[leaf, 2] += weight * value
        sums[leaf, 3] += weight * value * value
    for row in range(len(hessians)):
        sums[np.uint32(leaves[row]), 4] += hessians[row] * (weights[row] if len(weights) else 1.0)
    for node in range(len(sums)):
        if not len(hessians):
            sums[node, 4] = sums[node, 1]
        if sums[node, 1] > 0:
            shift = sums[node, 2] / sums[node, 1]
            sums[node, 3] = max(sums[node, 3] - shift * sums[node, 2], 0.0)
            sums[node, 2] = firsts[node] + shift


@kernel
def _pool_upwards(left: np.ndarray, right: np.ndarray, sums: np.ndarray) -> None:
    for node in range(len(left) - 1, -1, -1):
        a, b = left[node], right[node]
        if a >= 0 and sums[a, 1] + sums[b, 1] > 0:
            weight, apart = sums[a, 1] + sums[b, 1], sums[b, 2] - sums[a, 2]
            share = sums[b, 1] / weight
            sums[node, 0], sums[node, 1] = sums[a, 0] + sums[b, 0], weight
            sums[node, 2] = sums[a, 2] + share * apart
            sums[node, 3] = sums[a, 3] + sums[b, 3] + share * sums[a, 1] * apart * apart
            sums[node, 4] = sums[a, 4] + sums[b, 4]
