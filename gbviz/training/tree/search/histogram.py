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
            add_pair(histogram, offsets[column] + bins[row, column], hessian, gradient)
        if GENERAL and histogram.shape[1] > 2:
            for column in columns:
                histogram[np.uint64(offsets[column] + bins[row, column]), 2] += 1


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
    start, stop = part_of(part, parts, len(data.place))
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
                hessian, gradient = quantized[row, HESSIAN], quantized[row, GRADIENT]
                add_pair(histogram, offset + bins[row], hessian, gradient)
                if GENERAL and histogram.shape[1] > 2:
                    histogram[np.uint64(offset + bins[row]), 2] += 1
    if n_narrow:
        _add_narrow_features(
            histogram, rows, (narrow_stop - n_narrow, narrow_stop), data, quantized
        )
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
