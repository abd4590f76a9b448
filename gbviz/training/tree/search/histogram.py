"""Histograms: by bin, the sums of a node's quantized hessians and gradients.

All that split search needs is in them, since the sums left of a cut are a running total over the
bins. Every loss, weight and gain fills them in the same way.
"""

from typing import Any

import numpy as np

from gbviz.training.tree.binning import BinnedData
from gbviz.training.tree.intrinsics import add_pair, prefetch
from gbviz.training.tree.params import GENERAL, NONE, GrowthInputs
from gbviz.training.tree.threads import FILL_HISTOGRAM, claim, part_of, post
from gbviz.training.tree.workspace import GRADIENT, HESSIAN, Workspace
from gbviz.utils.jit import int64, subroutine

_SHARED_CELLS = 6000  # rows × features; less is done before a helper could start
_CACHED_ROWS = 40_000  # with more, a node's rows are fetched from memory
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
def _add_row(histogram: np.ndarray, bin: int, row: int, quantized: np.ndarray) -> None:
    add_pair(histogram, histogram.shape[1] * bin, quantized[row, HESSIAN], quantized[row, GRADIENT])
    if GENERAL and histogram.shape[1] > 2:
        histogram[np.uint64(bin), 2] += 1


@subroutine
def _add_narrow_features(
    histogram: np.ndarray,
    rows: np.ndarray,
    places: tuple[int, int],
    data: BinnedData,
    quantized: np.ndarray,
) -> None:
    """Add hessians and gradients, four rows at a time, for a range of rows of `data.narrow`."""
    bins, offsets, width = data.narrow_by_row, data.narrow_offsets, histogram.shape[1]
    columns = range(np.uint64(places[0]), np.uint64(places[1]))
    # In a large table, a deep node's rows lie too far apart for the processor to foresee.
    is_scattered = len(data.X) > max(2 * len(rows), _CACHED_ROWS)
    n_prefetched = len(rows) - _ROWS_AHEAD - 4 if is_scattered else 0
    n_in_fours = len(rows) - len(rows) % 4 if width == 2 else 0
    for at in range(0, n_in_fours, 4):
        for step in range(4 if at < n_prefetched else 0):
            ahead = rows[np.uint64(at + _ROWS_AHEAD + step)]
            prefetch(bins, ahead * bins.shape[1] + places[0])
            prefetch(bins, ahead * bins.shape[1] + places[1] - 1)
            prefetch(quantized, 2 * ahead)
        four = rows[at:]
        a, b, c, d = four[0], four[1], four[2], four[3]
        hessians = (
            quantized[a, HESSIAN],
            quantized[b, HESSIAN],
            quantized[c, HESSIAN],
            quantized[d, HESSIAN],
        )
        gradients = (
            quantized[a, GRADIENT],
            quantized[b, GRADIENT],
            quantized[c, GRADIENT],
            quantized[d, GRADIENT],
        )
        for column in columns:
            offset, own = (
                offsets[column],
                (bins[a, column], bins[b, column], bins[c, column], bins[d, column]),
            )
            for k in range(4):
                add_pair(histogram, 2 * (offset + own[k]), hessians[k], gradients[k])
    for row in rows[n_in_fours:]:
        for column in columns:
            _add_row(histogram, offsets[column] + bins[row, column], row, quantized)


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
def fill_histogram_part(
    part: int,
    parts: int,
    index: int,
    parent: int,
    inputs: GrowthInputs,
    quantized: np.ndarray,
    workspace: Workspace,
) -> None:
    """One thread's share of `fill_histogram`, which is a range of the features."""
    node, data = workspace.nodes[index], inputs.data
    rows, histogram = workspace.order[node.start : node.stop], workspace.histograms[node.histogram]
    n_features = len(data.place)
    size = 4 if n_features >= 4 * parts else 1  # so as not to part a group of four
    first, last = part_of(part, parts, (n_features + size - 1) // size)
    start, stop = size * first, min(size * last, n_features)
    own = slice(data.offsets[start], data.offsets[stop])
    clear(histogram[own])
    narrow_stop = n_narrow = int64(0)
    for feature in range(start, stop):
        place, offset = data.place[feature], data.offsets[feature]
        if place >= 0:
            narrow_stop, n_narrow = place + 1, n_narrow + 1
        else:
            bins = data.wide[~place]
            for row in rows:
                _add_row(histogram, offset + bins[row], row, quantized)
    narrow_start = narrow_stop - n_narrow
    is_dense = len(data.X) <= max(_DENSE * len(rows), _CACHED_ROWS)
    if is_dense and histogram.shape[1] == 2 and narrow_start % 4 == 0:
        for block in range(0, len(rows), _BLOCK_ROWS):
            some = rows[block : block + _BLOCK_ROWS]
            for group in range(narrow_start // 4, narrow_stop // 4):
                _add_four_features(histogram, some, group, data, quantized)
        narrow_start = narrow_stop - narrow_stop % 4
    if narrow_start < narrow_stop:
        _add_narrow_features(histogram, rows, (narrow_start, narrow_stop), data, quantized)
    if parent != NONE:
        add_histogram(workspace.histograms[parent][own], histogram[own], int64(-1))


@subroutine
def fill_histogram(
    index: int, parent: int, inputs: GrowthInputs, quantized: np.ndarray, workspace: Workspace
) -> None:
    """Fill a node's histogram from its rows, and subtract it from any histogram `parent`."""
    node, n_bins = workspace.nodes[index], workspace.histograms.shape[1]
    is_large = (node.stop - node.start) * len(inputs.data.place) + n_bins >= _SHARED_CELLS
    parts = post(workspace.mailboxes, is_large, FILL_HISTOGRAM, index, parent)
    for part in range(parts):
        if claim(workspace.mailboxes, part):
            fill_histogram_part(part, parts, index, parent, inputs, quantized, workspace)


@subroutine
def sum_histogram(node: Any, histogram: np.ndarray, data: BinnedData) -> None:
    """Set a NODE's quantized sums. Each of its rows is in one bin of the first feature."""
    gradient = hessian = int64(0)
    for bin in range(data.offsets[1]):
        gradient, hessian = gradient + histogram[bin, GRADIENT], hessian + histogram[bin, HESSIAN]
    node.quantized_gradient, node.quantized_hessian = gradient, hessian
