"""The one gain formula, and the scan that applies it to every cut of a feature.

With sums S and weights W on the left and right, a = W_left + λ and b = W_right + λ,

    gain = S_left²/a + S_right²/b − S²/(W + λ)
         = (S_left·b − S_right·a)² / (a·b·(a + b)) − S²·λ / ((W + λ)(W + 2λ)).

The second form subtracts no large squares. Only its `score`, (S_left·b − S_right·a)² / (a·b),
differs between cuts. Summed over one S per class, it is the drop in weight × Gini impurity.
"""

import numpy as np

from gbviz.training.lean import keep_small, step
from gbviz.training.problem import Goal, Rules
from gbviz.training.scratch import Tallies
from gbviz.training.sieve import CUTS, sift

_JUST_UNDER_ONE = 1 - 1e-12


@step
def weight_lane(goal: Goal, tallies: Tallies) -> int:
    return len(tallies.total) - 1 if len(goal.weights) else 0


@step
def gain_of(score: float, unit: float, goal: Goal, rules: Rules, tallies: Tallies) -> float:
    l2 = rules.l2 / goal.weight_unit
    weight, amount = tallies.total[weight_lane(goal, tallies)], float(tallies.total[1])
    gain = (score - amount * amount * l2 / (weight + l2)) / (weight + 2 * l2)
    return gain * unit * goal.weight_unit * unit


@step
def scan(
    groups: np.ndarray,
    goal: Goal,
    rules: Rules,
    tallies: Tallies,
    best: float,
    min_leaf: int,
    only: int,
    scores: np.ndarray,
) -> tuple[float, int, bool]:
    """The first cut that is best, and no worse than `best`: score, last left group, missing side.

    The last of `groups` holds the missing rows. The group is -1 if there is no such cut. If `only`
    is not -1, no other group may be last. If `scores` (groups, 2) is not empty, it is filled with
    every cut's score, with the missing rows on the right and on the left, and none is chosen.
    """
    keep_small()
    total, left, missing = tallies.total, tallies.left, groups[len(groups) - 1]
    lane, n_classes, l2 = weight_lane(goal, tallies), goal.n_classes, rules.l2 / goal.weight_unit
    all_rows, all_amount, all_weight = total[0], total[1], total[lane]
    last, missing_left, bar = -1, False, best * _JUST_UNDER_ONE
    may_skip, limits = len(total) == 2 and not len(scores), (min_leaf, all_rows - min_leaf)
    for side in range(2 if missing[0] else 1):
        for k in range(len(left)):
            left[k] = missing[k] * side
        rows, amount, weight = left[0], left[1], left[lane]
        group = hopeful_until = -1
        while group + 2 < len(groups):
            while may_skip and group >= hopeful_until and group + CUTS + 1 < len(groups):
                is_hopeful, count, moved = sift(
                    groups, group + 1, (rows, amount), (all_rows, all_amount), limits, l2, bar
                )
                if is_hopeful:
                    hopeful_until = group + CUTS
                    break
                group, amount = group + CUTS, amount + moved
                rows = weight = rows + count
            group += 1
            if group + 1 == len(groups):
                break
            rows += groups[group, 0]
            amount += groups[group, 1]
            weight += groups[group, np.uint64(lane)]
            a, b = weight + l2, (all_weight - weight) + l2
            lead = amount * b - (all_amount - amount) * a
            spread = lead * lead
            for k in range(2, n_classes + 1):
                left[k] += groups[group, k]
                lead = left[k] * b - (total[k] - left[k]) * a
                spread += lead * lead
            # Most cuts fall short, and are passed over without a division.
            if spread >= bar * (a * b) and min_leaf <= rows <= all_rows - min_leaf:
                score = spread / (a * b)
                if len(scores):
                    scores[group, side] = score
                elif (score > best or (score == best and last < 0)) and (only < 0 or only == group):
                    best, last, bar = score, group, score * _JUST_UNDER_ONE
                    missing_left = side == 1 if missing[0] else 2 * rows > all_rows
    return best, last, missing_left
