"""Finding the best split of one node."""

from typing import Any

import numpy as np

from gbviz.training import crew
from gbviz.training.crew import is_ours, part_of, post
from gbviz.training.gain import scan, weight_lane
from gbviz.training.lean import keep_small, lean_kernel, step
from gbviz.training.levels import Levels
from gbviz.training.problem import Goal, Rules
from gbviz.training.random_cuts import THRESHOLD, cut_batch, take_cut
from gbviz.training.randomness import branch, next_feature, uniform
from gbviz.training.scratch import BATCH, Scratch, Tallies
from gbviz.training.store import FLAGS, Buffers
from gbviz.training.tally import levels_in_use, sort_groups, tally_levels

_SHARED_LEVELS = 2500  # fewer are searched before a helper could start
_LEVELS_PER_CELL = 8  # what a cell of a node with no histogram costs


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
def best_split(
    state: Any,
    slot: int,
    output: int,
    levels: Levels,
    goal: Goal,
    rules: Rules,
    tallies: Tallies,
    scratch: Scratch,
    out: Buffers,
    node: int,
) -> tuple[float, int]:
    """`search` over all features. A helper only names its best one, which is searched again."""
    board, count, best = scratch.board, len(levels.place), (-1.0, -1)
    rows, targets = scratch.order[state.start : state.stop], goal.targets[output]
    histogram = scratch.histograms[slot] if slot >= 0 else tallies.groups[:0]
    is_large = (len(histogram) or len(rows) * count * _LEVELS_PER_CELL) >= _SHARED_LEVELS
    parts = post(
        board, is_large and not rules.shuffled, crew.SEARCH, state.start, state.stop, slot, output
    )
    for part in range(parts):
        span = part_of(part, parts, 0, count)
        if not is_ours(board, part):
            score, feature = scratch.numbers[part], board[part, crew.RESULT]
            if score < max(best[0], 0):
                continue
            span, best = (feature, feature + 1), (score, -1)
        best = search(
            span, best, rows, targets, histogram, state.key, levels, goal, rules, tallies, out, node
        )
    return best


@step
def search(
    span: tuple[int, int],
    so_far: tuple[float, int],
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
    """Write the best split of a span of features to `out[node]`; of equals, the last visited wins.

    Returns its score and its last left level, which is -1 if the cut is not by level; or else
    `so_far`, if no split reaches that. `histogram` may be empty.
    """
    keep_small()
    (best, best_level), no_scores = so_far, out.values[:0]
    n_features, batch_start, batch_stop = len(levels.place), 0, 0
    for position in range(len(tallies.features) * rules.shuffled):
        tallies.features[position] = position if position < n_features else 0
    # Two rows part in one way only, so in a random order the first feature is as good as any.
    wanted = 1 if rules.shuffled and len(rows) == 2 else rules.max_features
    for visited in range(span[0], span[1]):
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
        feature = tallies.features[visited] if rules.shuffled else visited
        first, n_categories = levels.offsets[feature], levels.n_categories[feature]
        whole = len(histogram) > 0 and not n_categories
        only, drawn = -1, 0.0
        if len(histogram):
            groups = histogram[first : levels.offsets[feature + 1]]
            if n_categories:
                groups = tallies.groups[: levels_in_use(groups, tallies)]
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
                best_level, threshold, missing_left = last, np.nan, False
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
