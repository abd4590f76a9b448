"""A shortcut for shallow, binned trees under squared loss: the root's histogram is filled once.

Filling it is most of the work on such a tree. But a tree moves all rows of a leaf by the same
step. So the residuals are kept as whole numbers of one `fixed_unit` for the whole run, and after
each tree, the root's histogram moves by each leaf's step times that leaf's counts.
"""

from dataclasses import replace

import numpy as np

from gbviz.model.ensemble import Ensemble, sum_of_trees
from gbviz.model.predict import raw_scores, start_sums
from gbviz.training.tree.binning import BinnedData
from gbviz.training.tree.params import FULL_SCALE, NONE, GrowthInputs, GrowthParams, power_of_two
from gbviz.training.tree.search.histogram import fill_histogram
from gbviz.training.tree.workspace import GRADIENT, HESSIAN, Workspace
from gbviz.utils.jit import borrowing_kernel, int64, subroutine

MAX_DEPTH = 3  # deeper, a histogram for every leaf costs more than one for the root
_FEWEST_ROWS = 8192  # fewer gain nothing, and their sums could pass what a float holds exactly
_MOST_BINS = 200_000  # so that every leaf can keep a histogram
_UNITS_PER_DECILE = 2.0**24
_SAMPLE = 2000


def fixed_unit(residuals: np.ndarray, binned: BinnedData, params: GrowthParams) -> float:
    """What a quantized 1 stands for in the whole run, or 0 if the shortcut does not serve."""
    suits = params.max_depth <= MAX_DEPTH and not params.shuffled and not params.min_split_gain
    if not suits or len(residuals) < _FEWEST_ROWS or binned.offsets[-1] > _MOST_BINS:
        return 0.0
    reach = max(residuals.max(), -residuals.min(), 1e-200)
    unit = power_of_two(reach * len(residuals)) / FULL_SCALE
    # One unit for all rows would blur detail that lies beside an outlier or a huge step.
    sample = np.sort(-residuals[:: len(residuals) // _SAMPLE])
    gaps = np.diff(sample[:: len(sample) // 10])
    return unit if gaps.any() and gaps[gaps > 0].min() >= _UNITS_PER_DECILE * unit else 0.0


def quantized_residuals(model: Ensemble, X: np.ndarray, y: np.ndarray, unit: float) -> np.ndarray:
    """(rows,) the very numbers that `step_leaf` leaves after the model's trees."""
    quantized = np.rint((start_sums(model, X)[:, 0] - y) / unit)
    if model.n_rounds:
        nodes, sizes = model.trees.nodes, np.diff(model.trees.starts)
        steps = np.rint(np.repeat(model.weights, sizes)[:, None] * nodes.values / unit)
        whole = replace(sum_of_trees(model, steps), weights=np.ones(len(sizes)))
        quantized += raw_scores(whole, X)[:, 0]
    return quantized.astype(np.int64)


@borrowing_kernel
def fill_root(
    rows: np.ndarray, inputs: GrowthInputs, quantized: np.ndarray, workspace: Workspace
) -> None:
    """Fill histogram 0, which outlasts the trees, from the rows that they are fitted to."""
    root = workspace.nodes[0]
    root.start, root.stop, root.histogram = 0, len(rows), 0
    for position in range(len(rows)):
        workspace.order[position] = rows[position]
    fill_histogram(int64(0), NONE, inputs, quantized, workspace)


@subroutine
def step_leaf(
    index: int,
    step: float,
    rows: np.ndarray,
    is_first: bool,
    quantized: np.ndarray,
    workspace: Workspace,
) -> None:
    """Add a leaf's step to some of its rows' quantized residuals, and once to the root's bins."""
    node, root = workspace.nodes[index], workspace.histograms[0]
    whole, leaf = int64(np.rint(step / node.gradient_unit)), workspace.histograms[node.histogram]
    for row in rows:
        quantized[row, GRADIENT] += whole
    for bin in range(len(root) * is_first):
        root[bin, GRADIENT] += whole * leaf[bin, HESSIAN]
