"""The one grower, for every method and loss.

Nodes are numbered as they are made, and taken in that order, so a tree grows level by level. A
node that may split has its gradients quantized and its histogram filled, unless it inherited
them. Then its best split is found, or the user's is put in, and its rows are partitioned. Only the
smaller child's histogram is filled from rows: the parent's, less that, is the larger child's.
"""

from typing import Any

import numpy as np

from gbviz.training.randomness import LEFT, RIGHT, derive_key
from gbviz.training.store import FLAGS, TREES, NodeBuffers, next_root, write_leaf
from gbviz.training.tree.binning import BinnedData
from gbviz.training.tree.bounds import bound_children, bound_values
from gbviz.training.tree.leaf_values import set_values
from gbviz.training.tree.params import GENERAL, NONE, ForcedSplits, GrowthInputs
from gbviz.training.tree.partition import partition
from gbviz.training.tree.pruning import prune
from gbviz.training.tree.search.gain import WantedCut, gain_of, node_limits, scan_cuts
from gbviz.training.tree.search.histogram import add_histogram, clear, fill_histogram, sum_histogram
from gbviz.training.tree.search.quantizing import quantize, set_total
from gbviz.training.tree.search.sparse_histogram import add_row
from gbviz.training.tree.search.splitting import find_split
from gbviz.training.tree.workspace import GRADIENT, HESSIAN, NodeLimits, SplitBuffers, Workspace
from gbviz.utils.jit import inline_kernel, int64, subroutine

# A node whose targets differ by fewer of its parent's units than this quantizes them afresh, as
# does one whose rounded hessians are smaller on average.
_FEWEST_UNITS = 2.0**26


@subroutine
def _first_difference(rows: np.ndarray, values: np.ndarray) -> float:
    """How far the first value that differs is from the first of all; 0 if all are equal."""
    for row in rows:
        if values[row] != values[rows[0]]:
            return abs(values[row] - values[rows[0]])
    return 0.0


@subroutine
def _take_histogram(workspace: Workspace) -> int:
    workspace.n_free[0] -= 1
    return workspace.free[workspace.n_free[0]]


@subroutine
def _deserves_histogram(node: Any, data: BinnedData, workspace: Workspace) -> bool:
    """With few rows, clearing and scanning every bin costs more than a sparse histogram."""
    fewest_rows = workspace.histograms.shape[1] // (3 * len(data.place))
    return workspace.n_free[0] > 0 and node.stop - node.start >= fewest_rows


@subroutine
def _start_root(inputs: GrowthInputs, workspace: Workspace) -> None:
    """Free every histogram. With a `fixed_unit`, the root takes a copy of histogram 0."""
    root, histograms, unit = workspace.nodes[0], workspace.histograms, inputs.params.fixed_unit
    root.depth, root.histogram, root.lower, root.upper = 0, NONE, -np.inf, np.inf
    workspace.n_free[0] = len(histograms) - (unit > 0)
    for position in range(workspace.n_free[0]):
        workspace.free[position] = len(histograms) - 1 - position
    if GENERAL and unit:
        root.histogram, root.gradient_unit, root.hessian_unit = _take_histogram(workspace), unit, 1
        sum_histogram(root, histograms[0], inputs.data)
        clear(histograms[root.histogram])
        add_histogram(histograms[root.histogram], histograms[0], int64(1))


@subroutine
def _prepare_node(
    index: int, is_forced: bool, inputs: GrowthInputs, buffers: SplitBuffers, workspace: Workspace
) -> bool:
    """Whether the node can split. If so, its total is set, and any histogram of its is filled."""
    node, params = workspace.nodes[index], inputs.params
    rows, values = workspace.order[node.start : node.stop], inputs.targets.values[node.output]
    difference = 0.0
    if node.depth < params.max_depth and len(rows) >= params.min_split:
        if GENERAL and params.fixed_unit:  # only the quantized gradients are kept up to date
            difference = _first_difference(rows, buffers.quantized[:, GRADIENT])
        else:
            difference = _first_difference(rows, values)
    if not (difference > 0 or is_forced):
        return False
    if GENERAL and not inputs.targets.are_whole:
        difference *= inputs.targets.weights[rows[0]]
    is_precise = (
        node.histogram != NONE
        and difference >= _FEWEST_UNITS * node.gradient_unit
        and (node.hessian_unit == 1 or node.quantized_hessian >= _FEWEST_UNITS * len(rows))
    )
    if not (params.fixed_unit or is_precise):
        quantize(index, inputs, buffers, workspace)
        if node.histogram == NONE and _deserves_histogram(node, inputs.data, workspace):
            node.histogram = _take_histogram(workspace)
        if node.histogram != NONE:
            fill_histogram(index, NONE, inputs, buffers.quantized, workspace)
    set_total(node, buffers)
    return True


@subroutine
def _write_split(
    at: int, split: Any, categories: np.ndarray, data: BinnedData, out: NodeBuffers
) -> None:
    """Put a SPLIT record, and the flags of its left categories, at a node of `out`."""
    out.feature[at], out.threshold[at] = split.feature, split.threshold
    out.missing_left[at] = split.missing_left
    count, start = data.n_categories[split.feature] if GENERAL else 0, out.used[FLAGS]
    out.category_start[at] = start if count else -1
    for category in range(count):
        out.category_left[start + category] = categories[category]


@subroutine
def _sum_left(left_rows: np.ndarray, values: np.ndarray, buffers: SplitBuffers) -> None:
    """Make `buffers.sparse[:2]` a histogram whose one bin is the left side of a split."""
    clear(buffers.sparse[:2])
    for row in left_rows:
        add_row(int64(0), row, values[row], buffers)


@subroutine
def _score_forced(
    node: Any, histogram: np.ndarray, inputs: GrowthInputs, buffers: SplitBuffers
) -> float:
    """The score of a split that was not searched for, and is under no limit but its bounds."""
    own, scores = node_limits(node, inputs.params), buffers.ranges[:2]
    limits = NodeLimits(own.l2, int64(1), int64(1), own.lower, own.upper, own.highest_wins)
    scan_cuts(histogram, limits, WantedCut(-1.0, int64(0), NONE), buffers, scores)
    return scores[0, 0]


@subroutine
def _side_values(node: Any, left: np.ndarray, l2: float) -> tuple[float, float]:
    """G / (H + λ) on either side of a split, from the quantized sums on its left."""
    gradient, hessian = left[GRADIENT], left[HESSIAN]
    rest = node.quantized_gradient - gradient, node.quantized_hessian - hessian
    return (
        gradient * node.gradient_unit / (hessian * node.hessian_unit + l2),
        rest[0] * node.gradient_unit / (rest[1] * node.hessian_unit + l2),
    )


@inline_kernel
def _split_node(
    index: int,
    edit: int,
    first_child: int,
    inputs: GrowthInputs,
    forced: ForcedSplits,
    buffers: SplitBuffers,
    workspace: Workspace,
    out: NodeBuffers,
) -> int:
    """Split a node by the search, or by `forced.splits[edit]` unless that is NONE.

    Returns the number of rows that went left, or 0 if the node stays a leaf.
    """
    node, at, is_forced = workspace.nodes[index], next_root(out) + index, edit != NONE
    node.is_forced, params = is_forced, inputs.params
    if not len(params.constraints):
        node.lower, node.upper = -np.inf, np.inf
    if GENERAL and is_forced and forced.splits[edit].feature == NONE:
        return 0
    if not _prepare_node(index, is_forced, inputs, buffers, workspace):
        return 0
    if GENERAL and is_forced:
        split, categories = forced.splits[edit], forced.categories[edit]
    else:
        part = find_split(index, inputs, buffers, workspace)
        split, categories = buffers.best[part], buffers.best_categories[part]
        # A plain split with no gain may still open the way to one, as with x XOR y.
        needs_gain = params.l2 > 0 or params.newton or len(params.constraints) > 0
        if split.score < 0 or (needs_gain and not gain_of(split.score, node, params) > 0):
            return 0
    _write_split(at, split, categories, inputs.data, out)
    rows, score = workspace.order[node.start : node.stop], split.score
    n_left = partition(rows, workspace.spare, at, split.last_bin, inputs.data, out)
    if n_left in (0, len(rows)):
        return 0
    sign = params.constraints[split.feature] if GENERAL and len(params.constraints) else int64(0)
    values = 0.0, 0.0
    if GENERAL and (is_forced or sign):
        _sum_left(rows[:n_left], inputs.targets.values[node.output], buffers)
        values = _side_values(node, buffers.sparse[0], params.l2)
        score = _score_forced(node, buffers.sparse[:2], inputs, buffers) if is_forced else score
    if GENERAL and len(params.constraints):
        bound_children(workspace.nodes, index, (first_child, first_child + 1), values, sign)
    out.gain[at] = gain_of(score, node, params)
    out.used[FLAGS] += inputs.data.n_categories[split.feature]
    return n_left


@subroutine
def _start_children(nodes: np.ndarray, index: int, first_child: int, n_left: int) -> None:
    parent, left, right = nodes[index], nodes[first_child], nodes[first_child + 1]
    left.start, right.stop = parent.start, parent.stop
    left.stop = right.start = parent.start + n_left
    left.depth = right.depth = parent.depth + 1
    left.key, right.key = derive_key(parent.key, LEFT), derive_key(parent.key, RIGHT)
    left.output = right.output = parent.output
    left.gradient_unit = right.gradient_unit = parent.gradient_unit
    left.hessian_unit = right.hessian_unit = parent.hessian_unit
    left.histogram = right.histogram = NONE


@subroutine
def _pass_histogram_down(
    index: int, first_child: int, inputs: GrowthInputs, quantized: np.ndarray, workspace: Workspace
) -> None:
    """Give the children histograms by subtraction, where that pays."""
    nodes, params = workspace.nodes, inputs.params
    parent, left = nodes[index], nodes[first_child]
    left_is_small = 2 * (left.stop - left.start) < parent.stop - parent.start
    small_index = first_child + (not left_is_small)
    small, large = nodes[small_index], nodes[first_child + left_is_small]
    pays = large.depth < params.max_depth and _deserves_histogram(large, inputs.data, workspace)
    if parent.histogram != NONE and (pays or params.fixed_unit):
        small.histogram, large.histogram = _take_histogram(workspace), parent.histogram
        parent.histogram = NONE
        fill_histogram(small_index, large.histogram, inputs, quantized, workspace)
        sum_histogram(small, workspace.histograms[small.histogram], inputs.data)
        large.quantized_gradient = parent.quantized_gradient - small.quantized_gradient
        large.quantized_hessian = parent.quantized_hessian - small.quantized_hessian


@inline_kernel
def grow_tree(
    inputs: GrowthInputs,
    forced: ForcedSplits,
    buffers: SplitBuffers,
    workspace: Workspace,
    out: NodeBuffers,
) -> int:
    """Append a tree to `out`; returns its number of nodes, or 0 if `out` lacks room for it.

    The caller sets the root's rows, key and output in `workspace.nodes[0]`.
    """
    _start_root(inputs, workspace)
    root, first_flag = next_root(out), out.used[FLAGS]
    spare_flags = len(out.category_left) - buffers.best_categories.shape[1]
    index, n_nodes, n_forced = int64(0), int64(1), int64(0)
    while index < n_nodes:
        if out.used[FLAGS] > spare_flags or root + n_nodes + 2 > len(out.left):
            out.used[FLAGS] = first_flag
            return 0
        node, at, edit = workspace.nodes[index], root + index, NONE
        if n_forced < len(forced.nodes) and forced.nodes[n_forced] == index:
            edit, n_forced = n_forced, n_forced + 1
        out.rows[at] = node.stop - node.start
        n_left = _split_node(index, edit, n_nodes, inputs, forced, buffers, workspace, out)
        if n_left:
            out.left[at], out.right[at] = n_nodes, n_nodes + 1
            _start_children(workspace.nodes, index, n_nodes, n_left)
            _pass_histogram_down(index, n_nodes, inputs, buffers.quantized, workspace)
            n_nodes += 2
        else:
            write_leaf(at, out)
        if node.histogram != NONE and not inputs.params.fixed_unit:
            workspace.free[workspace.n_free[0]] = node.histogram
            workspace.n_free[0] += 1
        index += 1
    params = inputs.params
    if GENERAL and params.min_split_gain:
        n_nodes = prune(n_nodes, first_flag, inputs, workspace, out)
    set_values(root, n_nodes, inputs.targets, params, workspace, out)
    if GENERAL and (len(params.constraints) or params.largest_value < np.inf):
        bound_values(root, n_nodes, params, workspace.nodes, out)
    out.used[TREES] += 1
    out.starts[out.used[TREES]] = root + n_nodes
    return n_nodes
