"""Finding the best split of one node."""

import numpy as np

from gbviz.training.gain import scan, weight_lane
from gbviz.training.lean import keep_small, lean_kernel, step
from gbviz.training.levels import Levels
from gbviz.training.problem import Goal, Rules
from gbviz.training.random_cuts import THRESHOLD, cut_batch, take_cut
from gbviz.training.randomness import branch, next_feature, uniform
from gbviz.training.scratch import BATCH, Tallies
from gbviz.training.store import FLAGS, Buffers
from gbviz.training.tally import sort_groups, tally_levels


@lean_kernel
def place_threshold(below: float, above: float, midpoint: bool) -> float:
    """Between the greatest value on the left and the least on the right, which is NaN if none."""
    if np.isnan(above):
        return np.inf
    middle = below / 2 + above / 2
    return middle if midpoint and below <= middle < above else below


@step
def order_categories(count: int, lane: int, key: int, goal: Goal, tallies: Tallies) -> None:
    """By the mean in `lane`, where the best subset is a run from one end; lane 0 shuffles."""
    keep_small()
    groups, weight = tallies.groups, weight_lane(goal, tallies)
    for group in range(count):
        mean = groups[group, lane] / groups[group, weight]
        tallies.sort_keys[group] = mean if lane else uniform(key, group)
    sort_groups(tallies, count)


@step
def search(
    rows: np.ndarray,
    targets: np.ndarray,
    histogram: np.ndarray,
    key: int,
    levels: Levels,
    goal: Goal,
    rules: Rules,
    tallies: Tallies,
    out: Buffers,
    node: int,
) -> tuple[float, int]:
    """Write the best split to `out[node]`; of equals, the feature visited last wins.

    Returns its score, or -1 if there is none, and its last left level, or -1 if it has none.
    `histogram` may be empty.
    """
    keep_small()
    best, best_level, no_scores = -1.0, -1, out.values[:0]
    n_features, batch_start, batch_stop = len(levels.place), 0, 0
    for position in range(len(tallies.features)):
        tallies.features[position] = position if position < n_features else 0
    # Two rows part in one way only, so in a random order the first feature is as good as any.
    wanted = 1 if rules.shuffled and len(rows) == 2 else rules.max_features
    for visited in range(n_features):
        if visited >= wanted and best >= 0:
            break
        if rules.shuffled and visited == batch_stop:
            batch_start = visited
            batch_stop = min(visited + BATCH, wanted if visited < wanted else n_features)
            for position in range(batch_start, batch_stop):
                next_feature(tallies.features[:n_features], key, position)
            if rules.random_threshold:
                count = batch_stop - visited
                cut_batch(visited, count, rows, levels.X, key, targets, goal, tallies)
        feature = tallies.features[visited]
        first, n_categories = levels.offsets[feature], levels.n_categories[feature]
        whole = len(histogram) > 0 and not n_categories
        only, drawn = -1, 0.0
        if whole:
            groups = histogram[first : levels.offsets[feature + 1]]
        elif rules.random_threshold and not n_categories:
            drawn = tallies.ranges[THRESHOLD, visited - batch_start]
            x = levels.X[:, feature]
            take_cut(visited - batch_start, rows, x, targets, goal, tallies)
            groups = tallies.groups[:2]
        else:
            groups = tallies.groups[: tally_levels(feature, rows, targets, levels, goal, tallies)]
        present = len(groups) - 1
        by_class = n_categories > 0 and goal.n_classes > 2 and not rules.random_threshold
        for ordering in range(goal.n_classes if by_class else 1):
            if n_categories:
                lane = 0 if rules.random_threshold else 1 + ordering
                order_categories(present, lane, branch(key, feature), goal, tallies)
                if rules.random_threshold:
                    only = int(uniform(key, feature) * (present - 1))
            score, last, missing_left = scan(
                groups, goal, rules, tallies, best, rules.min_leaf, only, no_scores
            )
            if last < 0:
                continue
            best, best_level, threshold = score, -1, drawn
            if n_categories:
                # Missing and absent categories always go right, so the left lists only those seen.
                flags = out.category_left[out.used[FLAGS] :]
                for category in range(n_categories):
                    flags[category] = False
                for group in range(present):
                    flags[tallies.group_levels[group]] = (group <= last) != missing_left
                threshold, missing_left = np.nan, False
            elif not rules.random_threshold:
                following = last + 1
                while following < present and not groups[following, 0]:
                    following += 1
                best_level = last if whole else tallies.group_levels[last]
                above = levels.lowest[
                    first + (following if whole else tallies.group_levels[following])
                ]
                below = levels.highest[first + best_level]
                threshold = place_threshold(below, above, rules.midpoint)
            out.feature[node], out.threshold[node] = feature, threshold
            out.missing_left[node] = missing_left
    return best, best_level
