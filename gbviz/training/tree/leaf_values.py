"""What a node answers: a mean, a Newton step, a quantile of residuals, or class shares.

Values are set once the tree's shape is final. Leaves add up their rows in floating point, and
each split adds up its children, so that inner nodes have values too. `Gradients` gives the rule.
"""

import math
from typing import Any

import numpy as np

from gbviz.training.store import NodeBuffers, TreeStore
from gbviz.training.tree.params import GENERAL, GrowthParams, TreeTargets
from gbviz.training.tree.workspace import NODE, Workspace
from gbviz.utils.jit import borrowing_kernel, int64, subroutine

_FLAT = 1e-150  # under this mean hessian a Newton step means nothing, and the node answers 0


@subroutine
def _select(numbers: np.ndarray, rank: int) -> float:
    """The number that sorting would put at `rank`; reorders them."""
    start, stop = 0, len(numbers)
    while True:
        pivot, below = numbers[(start + stop) // 2], start
        for at in range(start, stop):  # no branch to mispredict
            number = numbers[at]
            numbers[at] = numbers[below]
            numbers[below] = number
            below += number < pivot
        if rank < below:
            stop = below
            continue
        start = below
        for at in range(below, stop):
            number = numbers[at]
            numbers[at] = numbers[start]
            numbers[start] = number
            start += not number > pivot
        if rank < start:
            return pivot


@subroutine
def _robust_centre(
    rows: np.ndarray, residual: np.ndarray, targets: TreeTargets, scratch: np.ndarray
) -> float:
    """The rows' residual at a quantile, plus their mean clipped distance from it."""
    for at in range(len(rows)):
        scratch[at] = -residual[rows[at]]
    rank = max(math.ceil(targets.quantile * len(rows)) - 1, 0)
    centre, pull = -_select(scratch[: len(rows)], rank), 0.0
    if targets.clip > 0:
        for row in rows:
            pull += min(max(residual[row] - centre, -targets.clip), targets.clip)
    return centre + pull / len(rows)


@subroutine
def _sum_rows(node: Any, rows: np.ndarray, targets: TreeTargets, by_class: np.ndarray) -> float:
    """Set a leaf's sums, and add each class's weight to `by_class`; returns the total weight."""
    values, weights = targets.values[node.output], targets.weights
    origin = values[rows[0]]  # subtracted first, or a large offset would cost precision
    gradient = hessian = cover = 0.0
    for row in rows:
        weight = weights[row] * targets.weight_unit if GENERAL and len(weights) else 1.0
        cover += weight
        gradient += weight * (values[row] - origin)
        if len(targets.hessian):
            hessian += weight * targets.hessian[node.output, row]
        if GENERAL and targets.n_classes:
            by_class[int(values[row])] += weight
    node.sum_gradient, node.sum_hessian = gradient + origin * cover, hessian
    return cover


@subroutine
def _sum_children(
    index: int, root: int, n_classes: int, nodes: np.ndarray, out: NodeBuffers
) -> float:
    """As `_sum_rows`, for a split whose children are done."""
    node, at, cover = nodes[index], root + index, 0.0
    node.sum_gradient = node.sum_hessian = 0.0
    for child in range(out.left[at], out.right[at] + 1):
        node.sum_gradient += nodes[child].sum_gradient
        node.sum_hessian += nodes[child].sum_hessian
        cover += out.cover[root + child]
        for k in range(n_classes if GENERAL else 0):
            out.values[at, k] += out.values[root + child, k] * out.cover[root + child]
    return cover


@subroutine
def set_values(
    root: int,
    n_nodes: int,
    targets: TreeTargets,
    params: GrowthParams,
    workspace: Workspace,
    out: NodeBuffers,
) -> None:
    """Fill in `values` and `cover` of the tree that begins at `root`, from the leaves up."""
    n_classes = targets.n_classes if GENERAL else 0
    for index in range(n_nodes - 1, -1, -1):
        node, value = workspace.nodes[index], out.values[root + index]
        rows = workspace.order[node.start : node.stop]
        for k in range(n_classes):
            value[k] = 0.0
        if out.left[root + index] >= 0:
            cover = _sum_children(index, root, n_classes, workspace.nodes, out)
        elif GENERAL and params.fixed_unit:
            node.sum_gradient, cover = node.sum_quantized * node.unit, float(len(rows))
        else:
            cover = _sum_rows(node, rows, targets, value)
        out.cover[root + index] = cover
        if n_classes:
            for k in range(n_classes):
                value[k] /= cover
        elif GENERAL and len(targets.residual):
            centre = _robust_centre(
                rows, targets.residual[node.output], targets, workspace.residuals
            )
            value[0] = centre * (cover / (cover + params.l2))
        else:
            hessian = (node.sum_hessian if len(targets.hessian) else cover) + params.l2
            value[0] = (
                targets.factor * node.sum_gradient / hessian if hessian > _FLAT * cover else 0
            )


def values_of_groups(
    order: np.ndarray, sizes: np.ndarray, targets: TreeTargets, params: GrowthParams
) -> tuple[np.ndarray, np.ndarray]:
    """The values and covers of leaves that hold these runs of the uint32 rows in `order`."""
    nodes, none = np.zeros(len(sizes), NODE), np.empty((0, 0, 0), np.int64)
    nodes["stop"] = np.cumsum(sizes)
    nodes["start"] = nodes["stop"] - sizes
    out = TreeStore(1, max(targets.n_classes, 1), len(sizes)).buffers
    out.left[:] = -1
    unused = none, none.ravel(), none.ravel(), none.reshape(0, 0)
    _value_leaves(
        targets, params, Workspace(order, order, np.empty(len(order)), nodes, *unused), out
    )
    return out.values, out.cover


@borrowing_kernel
def _value_leaves(
    targets: TreeTargets, params: GrowthParams, workspace: Workspace, out: NodeBuffers
) -> None:
    set_values(int64(0), len(workspace.nodes), targets, params, workspace, out)
