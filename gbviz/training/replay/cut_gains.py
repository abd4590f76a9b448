"""The gain of every candidate split of one feature, by the trainer's own histogram and scan."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from gbviz.training.tree.binning import BinnedData
from gbviz.training.tree.params import NONE, GrowthInputs, GrowthParams, TreeTargets
from gbviz.training.tree.search.gain import WantedCut, gain_of, node_limits, scan_cuts
from gbviz.training.tree.search.quantizing import quantize, set_total
from gbviz.training.tree.search.sparse_histogram import fill_sparse
from gbviz.training.tree.search.splitting import order_categories, place_threshold
from gbviz.training.tree.workspace import (
    GRADIENT,
    HESSIAN,
    NodeLimits,
    SplitBuffers,
    Workspace,
)
from gbviz.utils.jit import borrowing_kernel, int64

NO_BOUNDS = (-np.inf, np.inf)


class Refusal(IntEnum):
    """Why the settings rule a cut out. Of several reasons, the first is given."""

    ALLOWED = 0
    FEW_ROWS = 1  # under `min_samples_leaf` on a side
    LIGHT = 2  # under `min_child_weight` on a side
    AGAINST_CONSTRAINT = 3  # its sides' values are in the wrong order for `monotonic_cst`
    NOT_TRIED = 4  # another library's rules for categories, or its pipeline, never form it


@dataclass(frozen=True, eq=False)
class Candidates:
    """Cut i sends `values[: i + 1]` left. The last cut parts the missing rows from all others."""

    values: np.ndarray  # (cuts,) each bin's greatest value, rising; or category codes by mean
    thresholds: np.ndarray  # (cuts,) NaN for categories
    gains: np.ndarray  # (cuts, 2) with missing rows right, and left; NaN if there is no such split
    refusals: np.ndarray  # as `gains`, of `Refusal`
    rows_left: np.ndarray  # (cuts,) without the missing rows
    left_is_heavier: np.ndarray  # (cuts,) whether it has over half of the node's hessian
    n_missing: int
    is_one_hot: bool = False  # cut i sends only the category `values[i]` left instead

    @property
    def allowed(self) -> np.ndarray:
        """As `gains`: whether there is such a split, and the settings allow it."""
        return ~np.isnan(self.gains) & (self.refusals == Refusal.ALLOWED)

    def going_left(self, cut: int) -> np.ndarray:
        """Flags for `values`."""
        places = np.arange(len(self.values))
        return places == cut if self.is_one_hot else places <= cut

    @classmethod
    def none(cls, n_missing: int = 0) -> Candidates:
        empty, pairs = np.empty(0), np.empty((0, 2))
        return cls(
            empty,
            empty,
            pairs,
            pairs.astype(np.int8),
            np.empty(0, int),
            np.empty(0, bool),
            n_missing,
        )


def candidates_of(
    data: BinnedData,
    feature: int,
    rows: np.ndarray,
    targets: TreeTargets,
    params: GrowthParams,
    bounds: tuple[float, float] = NO_BOUNDS,
) -> Candidates:
    """Score every cut of a feature among some rows, which are uint32 and not empty.

    `bounds` are those that monotonic constraints put on the values of the cut's sides.
    """
    inputs, workspace = (
        GrowthInputs(data, targets, params),
        Workspace.of_nodes(rows, np.array([len(rows)])),
    )
    workspace.nodes["lower"], workspace.nodes["upper"] = bounds
    buffers = SplitBuffers.allocate(data, targets.n_classes, counts_apart=True)
    is_constrained = len(params.constraints) > 0 and params.constraints[feature] != 0
    in_force = (True, params.min_leaf > 1, params.min_child_weight > 0, is_constrained)
    scans = np.flatnonzero(in_force)
    # With three classes or more, categories are ordered by each class's share in turn.
    by_class = data.n_categories[feature] > 0 and targets.n_classes > 2
    found = []
    for column in range(GRADIENT, GRADIENT + (targets.n_classes if by_class else 1)):
        most = min(len(rows), data.offsets[feature + 1] - data.offsets[feature])
        cuts, gains = np.empty((2, most)), np.full((len(scans), 2, most), np.nan)
        count = _score_cuts(feature, column, scans, inputs, buffers, workspace, cuts, gains)
        sums, refusals = buffers.sparse[: count + 1], np.zeros((count, 2), np.int8)
        for scan in range(len(scans) - 1, 0, -1):
            refusals[np.isnan(gains[scan].T[:count])] = scans[scan]
        counts = sums[:, buffers.count_column]
        is_heavier = 2 * np.cumsum(sums[:-1, HESSIAN]) > buffers.total[HESSIAN]
        sizes = np.cumsum(counts[:-1]), is_heavier, int(counts[-1])
        values, thresholds = cuts[:, :count]
        found.append(Candidates(values, thresholds, gains[0].T[:count], refusals, *sizes))
    return max(found, key=lambda cuts: np.fmax.reduce(cuts.gains, None, initial=-np.inf))


@borrowing_kernel
def _score_cuts(
    feature: int,
    column: int,
    scans: np.ndarray,
    inputs: GrowthInputs,
    buffers: SplitBuffers,
    workspace: Workspace,
    cuts: np.ndarray,
    gains: np.ndarray,
) -> int:
    """Fill `cuts` with a row of values and one of thresholds; returns how many there are.

    Each of `scans` is a `Refusal`, and fills its part of `gains` under that one limit.
    """
    data, params, values = inputs.data, inputs.params, inputs.targets.values[0]
    node, rows = workspace.nodes[0], workspace.order
    quantize(int64(0), inputs, buffers, workspace)
    set_total(node, buffers)
    histogram = buffers.sparse[: fill_sparse(feature, rows, values, inputs, buffers)]
    count, is_category = len(histogram) - 1, data.n_categories[feature] > 0
    if is_category:
        order_categories(count, column, int64(0), buffers)
    own = node_limits(node, params)
    for at, scan in enumerate(scans):
        min_leaf = own.min_leaf if scan == Refusal.FEW_ROWS else 1
        min_hessian = own.min_hessian if scan == Refusal.LIGHT else 1
        sign = params.constraints[feature] if scan == Refusal.AGAINST_CONSTRAINT else 0
        limits = NodeLimits(own.l2, min_leaf, min_hessian, own.lower, own.upper, own.highest_wins)
        scan_cuts(histogram, limits, WantedCut(-1.0, sign, NONE), buffers, gains[at])
    first, bins = data.offsets[feature], buffers.sparse_bins
    for cut in range(count):
        below, above = data.highest[first + bins[cut]], data.lowest[first + bins[cut + 1]]
        cuts[0, cut] = below
        cuts[1, cut] = np.nan if is_category else place_threshold(below, above, params.midpoint)
        for side in range(2):
            gains[0, side, cut] = gain_of(gains[0, side, cut], node, params)
    return count
