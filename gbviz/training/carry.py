"""A shortcut for shallow, binned trees under squared loss: the root is never tallied again.

A tree moves all rows of a leaf by the same step. So the residuals are kept as whole numbers, and
the root's histogram moves by each leaf's step times that leaf's counts.
"""

from dataclasses import replace

import numpy as np

from gbviz.model.ensemble import Ensemble
from gbviz.training.lean import lean_kernel, step
from gbviz.training.levels import Levels
from gbviz.training.passes import fill_histogram
from gbviz.training.problem import FULL_SCALE, Rules, power_of_two
from gbviz.training.scratch import Scratch

MAX_DEPTH = 3  # deeper, tallying every leaf costs more than tallying the root
_FEWEST_ROWS = 8192  # fewer gain nothing, and their amounts could pass what a float holds exactly
_MOST_LEVELS = 200_000  # so that every leaf can keep a histogram
_UNITS_PER_DECILE = 2.0**24
_SAMPLE = 2000


def carried_unit(y: np.ndarray, base: float, levels: Levels, rules: Rules) -> float:
    """What an amount of 1 stands for in the whole run, or 0 if the shortcut does not serve."""
    suits = rules.max_depth <= MAX_DEPTH and rules.max_features == len(levels.place)
    if not suits or len(y) < _FEWEST_ROWS or levels.offsets[-1] > _MOST_LEVELS:
        return 0.0
    reach = max(y.max() - base, base - y.min(), 1e-200)
    unit = power_of_two(reach * len(y)) / FULL_SCALE
    # One unit for all rows would blur detail that lies beside an outlier or a huge step.
    sample = np.sort(y[:: len(y) // _SAMPLE])
    gaps = np.diff(sample[:: len(sample) // 10])
    return unit if gaps.any() and gaps[gaps > 0].min() >= _UNITS_PER_DECILE * unit else 0.0


def amounts_after(model: Ensemble, X: np.ndarray, y: np.ndarray, unit: float) -> np.ndarray:
    """(rows,) the very amounts that `take_step` leaves after the model's trees."""
    amounts = np.rint((model.base[0] - y) / unit)
    if model.n_rounds:
        trees = model.trees
        steps = np.repeat(model.weights, np.diff(trees.starts))[:, None] * trees.nodes.values
        trees = replace(trees, nodes=replace(trees.nodes, values=np.rint(steps / unit)))
        whole = replace(model, trees=trees, weights=np.ones(len(trees)), base=np.zeros(1))
        amounts += whole.raw(X)[:, 0]
    return amounts.astype(np.int64)


@lean_kernel
def tally_root(levels: Levels, amounts: np.ndarray, scratch: Scratch) -> None:
    for row in range(len(amounts)):
        scratch.order[row] = row
    fill_histogram(0, len(amounts), 0, -1, levels, amounts, scratch)


@step
def take_step(node: int, change: float, amounts: np.ndarray, scratch: Scratch) -> None:
    state, root = scratch.states[node], scratch.histograms[0]
    whole, leaf = np.int64(np.rint(change / state.unit)), scratch.histograms[state.histogram]
    for row in scratch.order[state.start : state.stop]:
        amounts[row] += whole
    for level in range(len(root)):
        root[level, 1] += whole * leaf[level, 0]
