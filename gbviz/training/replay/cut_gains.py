"""The gain of every candidate split of one feature, by the trainer's own histogram and scan."""

from dataclasses import dataclass

import numpy as np

from gbviz.training.tree.binning import BinnedData
from gbviz.training.tree.gain import ScanLimits, gain_of, scan_cuts
from gbviz.training.tree.histogram import quantize
from gbviz.training.tree.params import NONE, GrowthInputs, GrowthParams, TreeTargets
from gbviz.training.tree.sparse_histogram import fill_sparse
from gbviz.training.tree.splitting import order_categories, place_threshold
from gbviz.training.tree.workspace import COUNT, GRADIENT, SplitBuffers
from gbviz.utils.jit import borrowing_kernel, int64


@dataclass(frozen=True, eq=False)
class Candidates:
    """Cut i sends `values[: i + 1]` left. The last cut parts the missing rows from all others."""

    values: np.ndarray  # (cuts,) each bin's greatest value, rising; or category codes by mean
    thresholds: np.ndarray  # (cuts,) NaN for categories
    gains: np.ndarray  # (cuts, 2) with missing rows right, and left; NaN if there is no such split
    rows_left: np.ndarray  # (cuts,) without the missing rows
    n_missing: int


def candidates_of(
    data: BinnedData, feature: int, rows: np.ndarray, targets: TreeTargets, params: GrowthParams
) -> Candidates:
    """Score every cut of a feature among some rows.

    `rows` is uint32 and not empty. `min_samples_leaf` is left for the caller to judge.
    """
    inputs = GrowthInputs(data, targets, params)
    buffers = SplitBuffers.allocate(data, targets.n_classes, len(targets.weights) > 0)
    # With three classes or more, categories are ordered by each class's share in turn.
    by_class = data.n_categories[feature] > 0 and targets.n_classes > 2
    found = []
    for column in range(GRADIENT, GRADIENT + (targets.n_classes if by_class else 1)):
        most = min(len(rows), data.offsets[feature + 1] - data.offsets[feature])
        cuts, gains = np.empty((2, most)), np.full((2, most), np.nan)
        count = _score_cuts(feature, column, rows, inputs, buffers, cuts, gains)
        counts = buffers.sparse[: count + 1, COUNT]
        rows_left, n_missing = np.cumsum(counts[:-1]), int(counts[-1])
        values, thresholds = cuts[:, :count]
        found.append(Candidates(values, thresholds, gains.T[:count], rows_left, n_missing))
    return max(found, key=lambda cuts: np.fmax.reduce(cuts.gains, None, initial=-np.inf))


@borrowing_kernel
def _score_cuts(
    feature: int,
    column: int,
    rows: np.ndarray,
    inputs: GrowthInputs,
    buffers: SplitBuffers,
    cuts: np.ndarray,
    gains: np.ndarray,
) -> int:
    """Fill `cuts` with a row of values and one of thresholds, and `gains`; returns how many."""
    data, params, values = inputs.data, inputs.params, inputs.targets.values[0]
    unit = quantize(rows, values, inputs, buffers)
    histogram = buffers.sparse[: fill_sparse(feature, rows, values, inputs, buffers)]
    count, is_category = len(histogram) - 1, data.n_categories[feature] > 0
    if is_category:
        order_categories(count, column, int64(0), buffers)
    limits = ScanLimits(params.l2 / inputs.targets.weight_unit, int64(1), -1.0, NONE)
    scan_cuts(histogram, limits, buffers, gains)
    first, bins = data.offsets[feature], buffers.sparse_bins
    for cut in range(count):
        below, above = data.highest[first + bins[cut]], data.lowest[first + bins[cut + 1]]
        cuts[0, cut] = below
        cuts[1, cut] = np.nan if is_category else place_threshold(below, above, params.midpoint)
        for side in range(2):
            gains[side, cut] = gain_of(gains[side, cut], unit, inputs, buffers)
    return count
