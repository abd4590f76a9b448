"""What a node answers: a mean, a Newton step, a quantile of residuals, or class shares.

Values are set once the tree's shape is final. Leaves add up their rows in floating point, and
each split adds up its children, so that inner nodes have values too. `Gradients` gives the rule.
"""

from typing import Any

import numpy as np

from gbviz.training.store import NodeBuffers, TreeStore
from gbviz.training.tree.params import GENERAL, GrowthParams, TreeTargets
from gbviz.training.tree.threads import SHARED_ROWS, SUM_NODES, claim, post
from gbviz.training.tree.workspace import Workspace
from gbviz.utils.jit import borrowing_kernel, int64, subroutine
from gbviz.utils.selection import quantile_of

_FLAT = 1e-150  # under this mean hessian a Newton step means nothing, and the node answers 0


@subroutine
def _robust_centre(
    misses: np.ndarray, weights: np.ndarray, targets: TreeTargets, scratch: np.ndarray
) -> float:
    """The residual at a quantile, plus the mean clipped distance from it."""
    # Rounding must not decide whether fractions reach a share that they meet exactly.
    share = targets.quantile if targets.are_whole else targets.quantile * (1 - 1e-12)
    centre, pull, cover = quantile_of(misses, weights, share, scratch), 0.0, 0.0
    if not targets.clip > 0:
        return -centre
    for at, miss in enumerate(misses):
        weight = weights[at] if len(weights) else 1.0
        pull += weight * min(max(miss - centre, -targets.clip), targets.clip)
        cover += weight
    return -(centre + pull / cover)


@subroutine
def _gather_residuals(targets: TreeTargets, n_rows: int, workspace: Workspace) -> None:
    """Fill `workspace.misses`, so that each node's passes over its own read memory in order."""
    residual = targets.residual[workspace.nodes[0].output]
    for at, row in enumerate(workspace.order[:n_rows]):
        workspace.misses[0, at] = -residual[row]
        if len(targets.weights):
            workspace.misses[1, at] = targets.weights[row]


@subroutine
def _sum_rows(node: Any, rows: np.ndarray, targets: TreeTargets, by_class: np.ndarray) -> float:
    """Set a leaf's sums, and add each class's weight to `by_class`; returns the total weight."""
    values, weights = targets.values[node.output], targets.weights
    origin = values[rows[0]]  # subtracted first, or a large offset would cost precision
    gradient = hessian = cover = 0.0
    for row in rows:
        weight = weights[row] if GENERAL and len(weights) else 1.0
        cover += weight
        gradient += weight * (values[row] - origin)
        if len(targets.hessian):
            hessian += weight * targets.hessian[node.output, row]
        if GENERAL and targets.n_classes:
            by_class[int(values[row])] += weight
    node.sum_gradient, node.sum_hessian = gradient + origin * cover, hessian
    return cover


@subroutine
def sum_nodes_part(
    part: int,
    parts: int,
    root: int,
    n_nodes: int,
    targets: TreeTargets,
    workspace: Workspace,
    out: NodeBuffers,
) -> None:
    """One thread's share of the passes over rows: leaves' sums, and any node's robust centre."""
    nodes, is_robust, all_rows, reached = workspace.nodes, len(targets.residual) > 0, 0, 0
    for index in range(n_nodes):
        if is_robust or out.left[root + index] < 0:
            all_rows += nodes[index].stop - nodes[index].start
    for index in range(n_nodes):
        node, at = nodes[index], root + index
        rows, is_leaf = workspace.order[node.start : node.stop], out.left[at] < 0
        if not (is_robust or is_leaf):
            continue
        reached += len(rows)
        if parts > 1 and (reached - (len(rows) + 1) // 2) * parts // all_rows != part:
            continue
        for k in range(targets.n_classes if GENERAL else 0):
            out.values[at, k] = 0.0
        if GENERAL and is_robust:
            misses = workspace.misses[0][node.start : node.stop]
            weights = workspace.misses[1][node.start : node.stop if len(targets.weights) else 0]
            out.values[at, 0] = _robust_centre(misses, weights, targets, workspace.scratch[part])
            out.cover[at] = len(rows)
        if is_leaf and (not is_robust or len(targets.weights)):
            out.cover[at] = _sum_rows(node, rows, targets, out.values[at])


@subroutine
def _sum_children(
    index: int, root: int, n_classes: int, nodes: np.ndarray, out: NodeBuffers
) -> None:
    """As `_sum_rows`, for a split whose children are done."""
    node, at = nodes[index], root + index
    node.sum_gradient = node.sum_hessian = out.cover[at] = 0.0
    for k in range(n_classes if GENERAL else 0):
        out.values[at, k] = 0.0
    for child in range(out.left[at], out.right[at] + 1):
        node.sum_gradient += nodes[child].sum_gradient
        node.sum_hessian += nodes[child].sum_hessian
        out.cover[at] += out.cover[root + child]
        for k in range(n_classes if GENERAL else 0):
            out.values[at, k] += out.values[root + child, k] * out.cover[root + child]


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
    n_classes = targets.n_classes if GENERAL else int64(0)
    if not (GENERAL and params.fixed_unit):
        n_rows = max(workspace.nodes[0].stop, workspace.nodes[n_nodes - 1].stop)
        if GENERAL and len(targets.residual):
            _gather_residuals(targets, n_rows, workspace)
        parts = post(workspace.mailboxes, n_rows >= SHARED_ROWS, SUM_NODES, root, n_nodes)
        for part in range(parts):
            if claim(workspace.mailboxes, part):
                sum_nodes_part(part, parts, root, n_nodes, targets, workspace, out)
    for index in range(n_nodes - 1, -1, -1):
        node, value = workspace.nodes[index], out.values[root + index]
        if out.left[root + index] >= 0:
            _sum_children(index, root, n_classes, workspace.nodes, out)
        elif GENERAL and params.fixed_unit:
            node.sum_gradient = node.quantized_gradient * node.gradient_unit
            out.cover[root + index] = node.stop - node.start
        cover = out.cover[root + index]
        if n_classes:
            for k in range(n_classes):
                value[k] /= cover
        elif GENERAL and len(targets.residual):
            value[0] *= cover / (cover + params.l2)
        else:
            hessian = (node.sum_hessian if len(targets.hessian) else cover) + params.l2
            value[0] = (
                targets.factor * node.sum_gradient / hessian if hessian > _FLAT * cover else 0
            )


def values_of_groups(
    order: np.ndarray, sizes: np.ndarray, targets: TreeTargets, params: GrowthParams
) -> tuple[np.ndarray, np.ndarray]:
    """The values and covers of leaves that hold these runs of the uint32 rows in `order`.

    The values are those before any bounds.
    """
    out = TreeStore(1, max(targets.n_classes, 1), len(sizes)).buffers
    out.left[:] = -1
    _value_leaves(targets, params, Workspace.of_nodes(order, sizes), out)
    return out.values, out.cover


@borrowing_kernel
def _value_leaves(
    targets: TreeTargets, params: GrowthParams, workspace: Workspace, out: NodeBuffers
) -> None:
    set_values(int64(0), len(workspace.nodes), targets, params, workspace, out)
