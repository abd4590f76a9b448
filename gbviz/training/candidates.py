"""The gain of every candidate split of one feature, through the trainer's own tallies and scan."""

from dataclasses import dataclass

import numpy as np

from gbviz.training.gain import gain_of, scan
from gbviz.training.lean import lean_kernel
from gbviz.training.levels import Levels
from gbviz.training.problem import Goal, Rules
from gbviz.training.scratch import Tallies
from gbviz.training.search import order_categories, place_threshold
from gbviz.training.tally import measure, tally_levels


@dataclass(frozen=True, eq=False)
class Candidates:
    """Cut i sends `values[: i + 1]` left. The last cut parts the missing rows from all others."""

    values: np.ndarray  # (cuts,) each level's greatest value, rising; or category codes by mean
    thresholds: np.ndarray  # (cuts,) NaN for categories
    gains: np.ndarray  # (cuts, 2) with missing rows right, and left; NaN if there is no such split
    rows_left: np.ndarray  # (cuts,) without the missing rows
    n_missing: int


def candidates_of(
    levels: Levels, feature: int, rows: np.ndarray, goal: Goal, rules: Rules
) -> Candidates:
    """`rows` is uint32 and not empty. `min_samples_leaf` is left for the caller to judge."""
    tallies = Tallies.sized(levels, goal.n_classes, len(goal.weights) > 0)
    by_category = levels.n_categories[feature] > 0
    found = []
    # With three classes or more, categories are ordered by each class's share in turn.
    for lane in range(1, 1 + (goal.n_classes if by_category and goal.n_classes > 2 else 1)):
        most = min(len(rows), levels.offsets[feature + 1] - levels.offsets[feature])
        values, thresholds, gains = np.empty(most), np.empty(most), np.full((most, 2), np.nan)
        count = _score_cuts(
            feature, lane, rows, levels, goal, rules, tallies, values, thresholds, gains
        )
        rows_left, n_missing = np.cumsum(tallies.groups[:count, 0]), int(tallies.groups[count, 0])
        found.append(
            Candidates(values[:count], thresholds[:count], gains[:count], rows_left, n_missing)
        )
    return max(found, key=lambda cuts: np.fmax.reduce(cuts.gains, None, initial=-np.inf))


@lean_kernel
def _score_cuts(
    feature: int,
    lane: int,
    rows: np.ndarray,
    levels: Levels,
    goal: Goal,
    rules: Rules,
    tallies: Tallies,
    values: np.ndarray,
    thresholds: np.ndarray,
    gains: np.ndarray,
) -> int:
    targets, first = goal.targets[0], levels.offsets[feature]
    unit = measure(rows, targets, goal, rules.l2 == 0, tallies)
    count = tally_levels(feature, rows, targets, levels, goal, tallies) - 1
    by_category = levels.n_categories[feature] > 0
    if by_category:
        order_categories(count, lane, 0, goal, tallies)
    scan(tallies.groups[: count + 1], goal, rules, tallies, -1.0, 1, -1, gains)
    for cut in range(count):
        values[cut] = levels.highest[first + tallies.group_levels[cut]]
        above = levels.lowest[first + tallies.group_levels[cut + 1]]
        threshold = place_threshold(values[cut], above, rules.midpoint)
        thresholds[cut] = np.nan if by_category else threshold
        for side in range(2):
            gains[cut, side] = gain_of(gains[cut, side], unit, goal, rules, tallies)
    return count
