"""Histograms: by bin, the count of a node's rows and the sums of their gradients and hessians.

All that split search needs is in them, since the sums left of a cut are a running total over the
bins. Trees are searched by weighted squared error, so a row's hessian here is its weight.

Gradients are first *quantized*: scaled by a power of two and rounded to whole numbers that add up
to less than 2⁶¹. Sums are then exact in any order. So a child's histogram can be found by
subtracting its sibling's from their parent's, threads cannot change a result, and two splits that
part the rows alike have the very same gain.
"""

import math

import numpy as np

from gbviz.training.tree.binning import BinnedData, bin_of
from gbviz.training.tree.intrinsics import add_pair, prefetch
from gbviz.training.tree.params import FULL_SCALE, GENERAL, NONE, GrowthInputs
from gbviz.training.tree.threads import FILL_HISTOGRAM, claim, part_of, post
from gbviz.training.tree.workspace import COUNT, GRADIENT, HESSIAN, SplitBuffers, Workspace
from gbviz.utils.jit import int64, subroutine

_SMALLEST_UNIT = 1e-300
_SHARED_CELLS = 6000  # rows × features; less is done before a helper could start
_CACHED_ROWS = 40_000  # with more, a node's rows are fetched from memory
_ROWS_AHEAD = 40


@subroutine
def quantize(
    rows: np.ndarray, values: np.ndarray, inputs: GrowthInputs, buffers: SplitBuffers
) -> float:
    """Set the rows' `quantized` and the node's `total`; returns what a quantized 1 stands for."""
    total, quantized, weights = buffers.total, buffers.quantized, inputs.targets.weights
    for column in range(len(total)):
        total[column] = 0
    # Without L2 a gain is the same from any origin, and one nearby keeps the most digits.
    origin = values[rows[0]] if inputs.params.l2 == 0 else 0.0
    sum_hessian, sum_absolute, sum_gradient = 0, 0.0, 0
    for row in rows:
        weight = weights[row] if GENERAL and len(weights) else 1
        sum_hessian += weight
        sum_absolute += abs(values[row] - origin) * weight
    total[COUNT] = len(rows)
    total[buffers.hessian_column] = sum_hessian
    if GENERAL and buffers.n_classes:
        for row in rows:
            quantized[row] = weights[row] if len(weights) else 1
            total[GRADIENT + int(values[row])] += quantized[row]
        return 1.0
    unit = math.ldexp(1.0, math.frexp(max(sum_absolute / FULL_SCALE, _SMALLEST_UNIT))[1])
    scale = 1 / unit
    for row in rows:
        weight = weights[row] if GENERAL and len(weights) else 1
        quantized[row] = int64((values[row] - origin) * scale * weight)
        sum_gradient += quantized[row]
    total[GRADIENT] = sum_gradient
    return unit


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
    """Add counts and gradients row by row, for a range of rows of `data.narrow`."""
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
            prefetch(quantized, ahead)
        gradient = quantized[row]
        for column in columns:
            add_pair(histogram, offsets[column] + bins[row, column], 1, gradient)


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
    node, data, weights = workspace.nodes[index], inputs.data, inputs.targets.weights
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
                add_pair(histogram, offset + bins[row], 1, quantized[row])
        if GENERAL and len(weights):
            for row in rows:
                histogram[np.uint64(offset + bin_of(data, place, row)), HESSIAN] += weights[row]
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
def sum_quantized(histogram: np.ndarray, data: BinnedData) -> int:
    """The total over a histogram's rows, each of which is in one bin of the first feature."""
    total = 0
    for bin in range(data.offsets[1]):
        total += histogram[bin, GRADIENT]
    return total
