"""Histograms: by bin, the sums of a node's quantized hessians and gradients.

All that split search needs is in them, since the sums left of a cut are a running total over the
bins. Every loss, weight and gain fills them in the same way.
"""

from typing import Any

import numpy as np

from gbviz.training.tree.binning import BinnedData
from gbviz.training.tree.intrinsics import add_pair, prefetch
from gbviz.training.tree.params import GENERAL, NONE, GrowthInputs
from gbviz.training.tree.threads import FILL_FEATURES, FILL_ROWS, claim, part_of, post
from gbviz.training.tree.workspace import GRADIENT, HESSIAN, Workspace
from gbviz.utils.jit import int64, subroutine

_SHARED_CELLS = 6000  # rows × features; less is done before a helper could start
_CACHED_ROWS = 40_000  # with more, a node's rows are fetched from memory
_CELLS_PER_BIN = 16  # with fewer, adding up the threads' histograms costs more than it saves
_ROWS_AHEAD = 40
_DENSE = 16  # a node with one row in this many uses much of each line that it fetches
_BLOCK_ROWS = 8192  # whose gradients stay in the cache while all features pass over them


@subroutine
def clear(histogram: np.ndarray) -> None:
    """Set every sum to 0."""
    cells = histogram.flat
    for cell in range(histogram.size):
        cells[cell] = 0


@subroutine
def add_histogram(to: np.ndarray, histogram: np.ndarray, factor: int) -> None:
    """`to += factor * histogram`."""
    cells, added = to.flat, histogram.flat
    for cell in range(histogram.size):
        cells[cell] += factor * added[cell]


@subroutine
def _add_row(histogram: np.ndarray, bin: int, hessian: int, gradient: int) -> None:
    if GENERAL and histogram.shape[1] > 2:  # the third column counts rows
        add_pair(histogram, 3 * bin, hessian, gradient)
        histogram[np.uint64(bin), 2] += 1
    else:
        add_pair(histogram, 2 * bin, hessian, gradient)


@subroutine
def _add_narrow_features(
    histogram: np.ndarray,
    rows: np.ndarray,
    places: tuple[int, int],
    data: BinnedData,
    quantized: np.ndarray,
) -> None:
    """Add hessians and gradients row by row, for a range of rows of `data.narrow`."""
    bins, offsets = data.narrow_by_row, data.narrow_offsets
    columns = range(np.uint64(places[0]), np.uint64(places[1]))
    # In a large table, a deep node's rows lie too far apart for the processor to foresee.
    is_scattered = len(data.X) > max(2 * len(rows), _CACHED_ROWS)
    n_prefetched = len(rows) - _ROWS_AHEAD if is_scattered else 0
    for at, row in enumerate(rows):
        if at < n_prefetched:
            ahead = rows[np.uint64(at + _ROWS_AHEAD)]
            prefetch(bins, ahead * bins.shape[1] + places[0])
            prefetch(bins, ahead * bins.shape[1] + places[1] - 1)
            prefetch(quantized, 2 * ahead)
        hessian, gradient = quantized[row, HESSIAN], quantized[row, GRADIENT]
        for column in columns:
            _add_row(histogram, offsets[column] + bins[row, column], hessian, gradient)


@subroutine
def _add_four_features(
    histogram: np.ndarray, rows: np.ndarray, group: int, data: BinnedData, quantized: np.ndarray
) -> None:
    """The same for a row of `data.narrow_by_four`, whose bins all stay in the nearest cache."""
    words, offsets = data.narrow_by_four[group], data.narrow_offsets[4 * group :]
    own = (
        histogram[offsets[0] :],
        histogram[offsets[1] :],
        histogram[offsets[2] :],
        histogram[offsets[3] :],
    )
    for row in rows:
        word, hessian, gradient = (
            int64(words[row]),
            quantized[row, HESSIAN],
            quantized[row, GRADIENT],
        )
        for k in range(4):
            add_pair(own[k], 2 * (word >> 8 * k & 255), hessian, gradient)


@subroutine
def _fill(
    histogram: np.ndarray,
    rows: np.ndarray,
    features: tuple[int, int],
    is_dense: bool,
    data: BinnedData,
    quantized: np.ndarray,
) -> None:
    """Fill the bins of a range of features from these rows."""
    clear(histogram[data.offsets[features[0]] : data.offsets[features[1]]])
    start = stop = int64(0)  # of the narrow ones among them
    for feature in range(features[0], features[1]):
        place, offset = data.place[feature], data.offsets[feature]
        if place >= 0:
            start, stop = start if stop else place, place + 1
        else:
            bins = data.wide[~place]
            for row in rows:
                _add_row(
                    histogram, offset + bins[row], quantized[row, HESSIAN], quantized[row, GRADIENT]
                )
    if GENERAL and is_dense and histogram.shape[1] == 2 and start % 4 == 0:
        for block in range(0, len(rows), _BLOCK_ROWS):
            some = rows[block : block + _BLOCK_ROWS]
            for group in range(start // 4, stop // 4):
                _add_four_features(histogram, some, group, data, quantized)
        start = stop - stop % 4
    if start < stop:
        _add_narrow_features(histogram, rows, (start, stop), data, quantized)


@subroutine
def fill_histogram_part(
    part: int,
    parts: int,
    task: int,
    index: int,
    parent: int,
    data: BinnedData,
    quantized: np.ndarray,
    workspace: Workspace,
) -> None:
    """One thread's share of `fill_histogram`: a range of the features, or else of the rows."""
    node, features = workspace.nodes[index], part_of(part, parts, len(data.place))
    rows, histogram = workspace.order[node.start : node.stop], workspace.histograms[node.histogram]
    is_dense = len(data.X) <= max(_DENSE * len(rows), _CACHED_ROWS)
    if GENERAL and task == FILL_ROWS:
        first, last = part_of(part, parts, len(rows))
        rows, features = rows[first:last], (int64(0), len(data.place))
        histogram = workspace.partial[part - 1] if part else histogram
    _fill(histogram, rows, features, is_dense, data, quantized)
    if parent != NONE and task == FILL_FEATURES:
        own = slice(data.offsets[features[0]], data.offsets[features[1]])
        add_histogram(workspace.histograms[parent][own], histogram[own], int64(-1))


@subroutine
def fill_histogram(
    index: int, parent: int, inputs: GrowthInputs, quantized: np.ndarray, workspace: Workspace
) -> None:
    """Fill a node's histogram from its rows, and subtract it from any histogram `parent`."""
    node, histograms, data = workspace.nodes[index], workspace.histograms, inputs.data
    cells, n_bins = (node.stop - node.start) * len(data.place), histograms.shape[1]
    # Threads that share the rows fetch each only once, but their histograms must be added up.
    by_rows = GENERAL and cells >= _CELLS_PER_BIN * n_bins * len(workspace.partial) > 0
    task = FILL_ROWS if by_rows else FILL_FEATURES
    parts = post(workspace.mailboxes, cells + n_bins >= _SHARED_CELLS, task, index, parent)
    for part in range(parts):
        if claim(workspace.mailboxes, part):
            fill_histogram_part(part, parts, task, index, parent, data, quantized, workspace)
        if GENERAL and by_rows and part:
            add_histogram(histograms[node.histogram], workspace.partial[part - 1], int64(1))
    if GENERAL and by_rows and parent != NONE:
        add_histogram(histograms[parent], histograms[node.histogram], int64(-1))


@subroutine
def sum_histogram(node: Any, histogram: np.ndarray, data: BinnedData) -> None:
    """Set a NODE's quantized sums. Each of its rows is in one bin of the first feature."""
    gradient = hessian = int64(0)
    for bin in range(data.offsets[1]):
        gradient, hessian = gradient + histogram[bin, GRADIENT], hessian + histogram[bin, HESSIAN]
    node.quantized_gradient, node.quantized_hessian = gradient, hessian
