"""Finding the best split of one node.

Each feature yields a histogram, and `gain.scan_cuts` finds the best cut in it. Numbers are cut
between neighbouring bins. Categories are first put in order of their mean gradient, after which
the best subset is a run from one end (Fisher, 1958); with over two classes, each class's share
gives one order to try. Of equal gains, the feature that is visited last wins. Features are
visited in the order of `GrowthParams.features` or, if the parameters say `shuffled`, in a random
one that stops after `max_features`.
"""

import numpy as np

from gbviz.training.randomness import derive_key, next_feature, uniform
from gbviz.training.tree.params import GENERAL, NONE, GrowthInputs
from gbviz.training.tree.search.gain import WantedCut, node_limits, scan_cuts
from gbviz.training.tree.search.random_splits import (
    THRESHOLD,
    draw_thresholds,
    fill_from_batch,
    sum_left_rows,
)
from gbviz.training.tree.search.sparse_histogram import (
    drop_empty_bins,
    fill_sparse,
    sort_categories,
)
from gbviz.training.tree.threads import FIND_SPLIT, claim, part_of, post
from gbviz.training.tree.workspace import (
    BATCH,
    GRADIENT,
    HESSIAN,
    NodeRows,
    SplitBuffers,
    Workspace,
)
from gbviz.utils.jit import borrowing_kernel, inline_kernel, int64, subroutine

_SHARED_BINS = 2500  # fewer are searched before a helper could start
_BINS_PER_CELL = 8  # what a cell of a node with no histogram costs


@borrowing_kernel
def place_threshold(below: float, above: float, midpoint: bool) -> float:
    """A threshold from the greatest value on the left and the least on the right, or NaN."""
    if np.isnan(above):
        return np.inf
    middle = below / 2 + above / 2
    return middle if midpoint and below <= middle < above else below


@subroutine
def order_categories(count: int, column: int, key: int, buffers: SplitBuffers) -> None:
    """Sort `buffers.sparse` by the mean in a gradient column, or for NONE, at random by `key`."""
    for at in range(count):
        sums = buffers.sparse[at]
        mean = sums[column] / sums[HESSIAN]
        buffers.sort_keys[at] = uniform(key, at) if column == NONE else mean
    sort_categories(count, buffers)


@subroutine
def _keep_categories(
    last: int, missing_left: bool, count: int, left: np.ndarray, bins: np.ndarray
) -> None:
    """Flag the categories that go left.

    Missing values and categories that the node has not seen always go right, so a cut that sends
    the missing rows left is mirrored.
    """
    for category in range(len(left)):
        left[category] = False
    for at in range(count):
        left[bins[at]] = (at <= last) != missing_left


@subroutine
def _threshold_after(
    last: int, feature: int, histogram: np.ndarray, bins: np.ndarray, inputs: GrowthInputs
) -> tuple[float, int]:
    """The threshold and the last left bin of a cut. `bins` names the rows of a sparse histogram."""
    following = last + 1
    while following < len(histogram) - 1 and not histogram[following, HESSIAN]:
        following += 1
    if len(bins):
        last, following = bins[last], bins[following]
    data, first = inputs.data, inputs.data.offsets[feature]
    below, above = data.highest[first + last], data.lowest[first + following]
    return place_threshold(below, above, inputs.params.midpoint), last


@subroutine
def _fill_sparse_for(
    feature: int, in_batch: int, node: NodeRows, inputs: GrowthInputs, buffers: SplitBuffers
) -> int:
    """Fill a sparse histogram and return its length, or 0 if the node's own histogram serves."""
    offsets, is_category = inputs.data.offsets, inputs.data.n_categories[feature] > 0
    if len(node.histogram):
        histogram = node.histogram[offsets[feature] : offsets[feature + 1]]
        return drop_empty_bins(histogram, buffers) if GENERAL and is_category else 0
    if GENERAL and inputs.params.random_threshold and not is_category:
        return fill_from_batch(in_batch, feature, node, inputs, buffers)
    return fill_sparse(feature, node.rows, node.values, inputs, buffers)


@inline_kernel
def _try_feature(
    feature: int,
    in_batch: int,
    part: int,
    node: NodeRows,
    inputs: GrowthInputs,
    buffers: SplitBuffers,
) -> None:
    """Make the feature's best split that of `buffers.best[part]`, if it is as good."""
    params, best, offsets = inputs.params, buffers.best[part], inputs.data.offsets
    n_categories = inputs.data.n_categories[feature]
    n_sparse = _fill_sparse_for(feature, in_batch, node, inputs, buffers)
    own = slice(offsets[feature], offsets[feature + 1])
    histogram = buffers.sparse[:n_sparse] if n_sparse else node.histogram[own]
    count, only = len(histogram) - 1, NONE
    sign = params.constraints[feature] if GENERAL and len(params.constraints) else int64(0)
    by_class = n_categories > 0 and buffers.n_classes > 2 and not params.random_threshold
    for ordering in range(buffers.n_classes if GENERAL and by_class else 1):
        if GENERAL and n_categories:
            column = NONE if params.random_threshold else GRADIENT + ordering
            order_categories(count, column, derive_key(node.key, feature), buffers)
            if params.random_threshold:
                only = int(uniform(node.key, feature) * (count - 1))
        wanted = WantedCut(best.score, sign, only)
        score, last, missing_left = scan_cuts(
            histogram, node.limits, wanted, buffers, buffers.no_scores
        )
        if last == NONE:
            continue
        best.score, best.feature, best.missing_left = score, feature, missing_left
        if GENERAL and n_categories:
            left = buffers.best_categories[part, :n_categories]
            _keep_categories(last, missing_left, count, left, buffers.sparse_bins)
            best.threshold, best.last_bin, best.missing_left = np.nan, last, False
        elif GENERAL and params.random_threshold:
            best.threshold, best.last_bin = buffers.ranges[THRESHOLD, in_batch], NONE
        else:
            bins = buffers.sparse_bins[:n_sparse]
            best.threshold, best.last_bin = _threshold_after(last, feature, histogram, bins, inputs)


@subroutine
def _draw_batch(
    start: int, stop: int, node: NodeRows, inputs: GrowthInputs, buffers: SplitBuffers
) -> None:
    """Draw the next features to visit, and their thresholds if those are random too."""
    features = buffers.features
    for position in range(start, stop):
        next_feature(features[: len(inputs.params.features)], node.key, position)
    if inputs.params.random_threshold:
        draw_thresholds(features[start:], stop - start, node, inputs.data.X, buffers.ranges)
        sum_left_rows(features[start:], node, inputs, buffers)


@subroutine
def find_split_part(
    part: int, parts: int, node: NodeRows, inputs: GrowthInputs, buffers: SplitBuffers
) -> None:
    """Fill `buffers.best[part]` with the best split among one thread's share of the features."""
    params, n_features, best = inputs.params, len(inputs.params.features), buffers.best[part]
    best.score = -1.0
    for position in range(len(buffers.features) if GENERAL and params.shuffled else 0):
        buffers.features[position] = params.features[position] if position < n_features else 0
    # Two rows part in one way only, so in a random order the first feature is as good as any.
    # Rows that stand for several are searched in full, as their repeats would be.
    wanted, weights = params.max_features, inputs.targets.weights
    if GENERAL and params.shuffled and len(node.rows) == 2:
        repeats = len(weights) and weights[node.rows[0]] + weights[node.rows[1]] != 2
        wanted = wanted if repeats and not params.bootstrap else 1
    start, stop = part_of(part, parts, n_features)
    batch_start = batch_stop = int64(0)
    for visited in range(start, stop):
        if visited >= wanted and best.score >= 0:
            break
        if GENERAL and params.shuffled and visited == batch_stop:
            batch_start = visited
            batch_stop = min(visited + BATCH, wanted if visited < wanted else n_features)
            _draw_batch(batch_start, batch_stop, node, inputs, buffers)
        feature = buffers.features[visited] if params.shuffled else params.features[visited]
        _try_feature(feature, visited - batch_start, part, node, inputs, buffers)


@subroutine
def node_rows(index: int, inputs: GrowthInputs, workspace: Workspace) -> NodeRows:
    """A node of the growing tree, as the search sees it."""
    node, histograms = workspace.nodes[index], workspace.histograms
    histogram = histograms[max(node.histogram, 0)]
    return NodeRows(
        workspace.order[node.start : node.stop],
        inputs.targets.values[node.output],
        histogram[: 0 if node.histogram == NONE else len(histogram)],
        node.key,
        node_limits(node, inputs.params),
    )


@inline_kernel
def find_split(
    index: int, inputs: GrowthInputs, buffers: SplitBuffers, workspace: Workspace
) -> int:
    """Search a node whose `total` is set; returns the position of its split in `buffers.best`."""
    node = node_rows(index, inputs, workspace)
    work = len(node.histogram) or len(node.rows) * len(inputs.data.place) * _BINS_PER_CELL
    is_large = work >= _SHARED_BINS and not inputs.params.shuffled
    parts, winner = post(workspace.mailboxes, is_large, FIND_SPLIT, index, NONE), int64(0)
    for part in range(parts):
        if claim(workspace.mailboxes, part):
            find_split_part(part, parts, node, inputs, buffers)
        if buffers.best[part].score >= buffers.best[winner].score:
            winner = part
    return winner
