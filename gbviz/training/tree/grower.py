"""The one grower, for every method and loss.

Nodes are numbered as they are made, and taken in that order, so a tree grows level by level. A
node that may split has its gradients quantized and its histogram filled, unless it inherited
them. Then its best split is found, or the user's is put in, and its rows are partitioned. Only the
smaller child's histogram is filled from rows: the parent's, less that, is the larger child's.
"""

from typing import Any

import numpy as np

from gbviz.training.randomness import LEFT, RIGHT, derive_key
from gbviz.training.store import FLAGS, TREES, NodeBuffers, next_root
from gbviz.training.tree.binning import BinnedData
from gbviz.training.tree.gain import ScanLimits, gain_of, scan_cuts
from gbviz.training.tree.histogram import (
    add_histogram,
    clear,
    fill_histogram,
    quantize,
    sum_quantized,
)
from gbviz.training.tree.leaf_values import set_values
from gbviz.training.tree.params import GENERAL, NONE, ForcedSplits, GrowthInputs
from gbviz.training.tree.partition import partition
from gbviz.training.tree.sparse_histogram import add_row
from gbviz.training.tree.splitting import find_split
from gbviz.training.tree.workspace import COUNT, GRADIENT, SplitBuffers, Workspace
from gbviz.utils.jit import inline_kernel, int64, subroutine

# A node whose targets differ by fewer of its parent's units than this quantizes them afresh.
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
    root.depth, root.histogram = 0, NONE
    workspace.n_free[0] = len(histograms) - (unit > 0)
    for position in range(workspace.n_free[0]):
        workspace.free[position] = len(histograms) - 1 - position
    if GENERAL and unit:
        root.histogram, root.unit = _take_histogram(workspace), unit
        root.sum_quantized = sum_quantized(histograms[0], inputs.data)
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
            difference = _first_difference(rows, buffers.quantized)
        else:
            difference = _first_difference(rows, values)
    if not (difference > 0 or is_forced):
        return False
    if params.fixed_unit or (node.histogram != NONE and difference >= _FEWEST_UNITS * node.unit):
        buffers.total[COUNT], buffers.total[GRADIENT] = len(rows), node.sum_quantized
        return True
    node.unit = quantize(rows, values, inputs, buffers)
    node.sum_quantized = buffers.total[GRADIENT]
    if node.histogram == NONE and _deserves_histogram(node, inputs.data, workspace):
        node.histogram = _take_histogram(workspace)
    if node.histogram != NONE:
        fill_histogram(index, NONE, inputs, buffers.quantized, workspace)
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
def _score_forced(
    left_rows: np.ndarray, values: np.ndarray, inputs: GrowthInputs, buffers: SplitBuffers
) -> float:
    """The score of a split that was not searched for, from a histogram of its left side."""
    histogram, targets = buffers.sparse[:2], inputs.targets
    clear(histogram)
    for row in left_rows:
        add_row(int64(0), row, values[row], targets.weights, buffers)
    limits = ScanLimits(inputs.params.l2 / targets.weight_unit, int64(1), -1.0, NONE)
    return scan_cuts(histogram, limits, buffers, buffers.no_scores)[0]


@inline_kernel
def _split_node(
    index: int,
    edit: int,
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
    if GENERAL and is_forced and forced.splits[edit].feature == NONE:
        return 0
    if not _prepare_node(index, is_forced, inputs, buffers, workspace):
        return 0
    if GENERAL and is_forced:
        split, categories = forced.splits[edit], forced.categories[edit]
    else:
        part = find_split(index, inputs, buffers, workspace)
        split, categories = buffers.best[part], buffers.best_categories[part]
        has_gain = inputs.params.l2 == 0 or gain_of(split.score, 1.0, inputs, buffers) > 0
        if split.score < 0 or not has_gain:
            return 0
    _write_split(at, split, categories, inputs.data, out)
    n_left, score = partition(index, split.last_bin, inputs.data, workspace, out), split.score
    if n_left in (0, node.stop - node.start):
        return 0
    if GENERAL and is_forced:
        left_rows = workspace.order[node.start : node.start + n_left]
        score = _score_forced(left_rows, inputs.targets.values[node.output], inputs, buffers)
    out.gain[at] = gain_of(score, node.unit, inputs, buffers)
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
    left.unit = right.unit = parent.unit
    left.histogram = right.histogram = NONE


@subroutine
def _pass_histogram_down(
    index: int, first_child: int, inputs: GrowthInputs, quantized: np.ndarray, workspace: Workspace
) -> None:
    """Give the children histograms by subtraction, where that pays.

    Weighted children quantize afresh instead: one may weigh far too little for its parent's unit.
    """
    nodes, params = workspace.nodes, inputs.params
    parent, left = nodes[index], nodes[first_child]
    left_is_small = 2 * (left.stop - left.start) < parent.stop - parent.start
    small_index = first_child + (not left_is_small)
    small, large = nodes[small_index], nodes[first_child + left_is_small]
    pays = large.depth < params.max_depth and _deserves_histogram(large, inputs.data, workspace)
    if parent.histogram != NONE and not len(inputs.targets.weights) and (pays or params.fixed_unit):
        small.histogram, large.histogram = _take_histogram(workspace), parent.histogram
        parent.histogram = NONE
        fill_histogram(small_index, large.histogram, inputs, quantized, workspace)
        small.sum_quantized = sum_quantized(workspace.histograms[small.histogram], inputs.data)
        large.sum_quantized = parent.sum_quantized - small.sum_quantized


@subroutine
def _write_leaf(at: int, out: NodeBuffers) -> None:
    out.feature[at] = out.left[at] = out.right[at] = out.category_start[at] = -1
    out.threshold[at], out.missing_left[at], out.gain[at] = np.nan, False, 0.0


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
        n_left = _split_node(index, edit, inputs, forced, buffers, workspace, out)
        if n_left:
            out.left[at], out.right[at] = n_nodes, n_nodes + 1
            _start_children(workspace.nodes, index, n_nodes, n_left)
            _pass_histogram_down(index, n_nodes, inputs, buffers.quantized, workspace)
            n_nodes += 2
        else:
            _write_leaf(at, out)
        if node.histogram != NONE and not inputs.params.fixed_unit:
            workspace.free[workspace.n_free[0]] = node.histogram
            workspace.n_free[0] += 1
        index += 1
    set_values(root, n_nodes, inputs.targets, inputs.params, workspace, out)
    out.used[TREES] += 1
    out.starts[out.used[TREES]] = root + n_nodes
    return n_nodes
