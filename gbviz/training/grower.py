"""The one grower: it splits nodes level by level, for every method and loss."""

import numpy as np

from gbviz.model.kernels import inline_kernel
from gbviz.training.gain import gain_of, scan
from gbviz.training.lean import move, step
from gbviz.training.levels import Levels
from gbviz.training.passes import fill_histogram, partition
from gbviz.training.problem import Forced, Goal, Rules
from gbviz.training.randomness import LEFT, RIGHT, branch
from gbviz.training.scratch import Scratch, Tallies
from gbviz.training.search import best_split
from gbviz.training.store import FLAGS, TREES, Buffers
from gbviz.training.tally import add_row, measure
from gbviz.training.values import set_values

# A node whose targets differ by fewer of its parent's units than this measures them afresh.
_FEWEST_UNITS = 2.0**26


@step
def _first_difference(rows: np.ndarray, targets: np.ndarray) -> float:
    """0 only if all targets are equal."""
    for row in rows:
        if targets[row] != targets[rows[0]]:
            return abs(targets[row] - targets[rows[0]])
    return 0.0


@step
def _write_forced(forced: Forced, edit: int, levels: Levels, out: Buffers, at: int) -> None:
    out.feature[at], out.threshold[at] = forced.feature[edit], forced.threshold[edit]
    out.missing_left[at] = forced.missing_left[edit]
    count = levels.n_categories[forced.feature[edit]]
    move(out.category_left[out.used[FLAGS] :], forced.category_left[edit], count)


@step
def _start_children(states: np.ndarray, node: int, first_child: int, n_left: int) -> None:
    parent, left, right = states[node], states[first_child], states[first_child + 1]
    left.start, right.stop = parent.start, parent.stop
    left.stop = right.start = parent.start + n_left
    left.depth = right.depth = parent.depth + 1
    left.key, right.key = branch(parent.key, LEFT), branch(parent.key, RIGHT)
    left.unit = right.unit = parent.unit
    left.histogram = right.histogram = -1


@inline_kernel  # its one caller would otherwise optimise all of it a second time
def grow_tree(
    n_rows: int,
    output: int,
    key: int,
    levels: Levels,
    goal: Goal,
    rules: Rules,
    forced: Forced,
    tallies: Tallies,
    scratch: Scratch,
    out: Buffers,
) -> int:
    """Append a tree for `scratch.order[:n_rows]`; returns its size, or 0 if `out` lacks room."""
    targets, states, histograms = goal.targets[output], scratch.states, scratch.histograms
    root, first_flag, most_categories = out.starts[out.used[TREES]], out.used[FLAGS], 0
    for count in levels.n_categories:
        most_categories = max(most_categories, count)
    amounts, carried = tallies.amounts, rules.carried_unit > 0
    n_free = len(histograms) - 2 * carried
    for slot in range(n_free):
        scratch.free[slot] = len(histograms) - 1 - slot
    # With fewer rows, clearing and scanning every level costs more than visiting those in use.
    histogram_rows = histograms.shape[1] // (3 * len(levels.place))
    state = states[0]
    state.start, state.stop, state.depth, state.key, state.histogram = 0, n_rows, 0, key, -1
    if carried:  # histogram 0 outlasts the tree, which works on a copy
        move(histograms[1], histograms[0], histograms[0].size)
        state.histogram, state.unit, state.amount = 1, rules.carried_unit, 0
        for level in range(levels.offsets[1]):
            state.amount += histograms[0, level, 1]
    node, n_nodes, edit = -1, 1, 0
    while node + 1 < n_nodes:
        node += 1
        state, at = states[node], root + node
        no_room = out.used[FLAGS] + most_categories > len(out.category_left)
        if no_room or root + n_nodes + 2 > len(out.left):
            out.used[FLAGS] = first_flag
            return 0
        rows, slot = scratch.order[state.start : state.stop], state.histogram
        is_forced = edit < len(forced.node) and forced.node[edit] == node
        edit += is_forced
        may_split = state.depth < rules.max_depth and len(rows) >= rules.min_split
        difference = 0.0
        if may_split:
            difference = (
                _first_difference(rows, amounts) if carried else _first_difference(rows, targets)
            )
        score, last_level, n_left = -1.0, -1, 0
        if forced.feature[edit - 1] >= 0 if is_forced else difference > 0:
            if carried or (slot >= 0 and difference >= _FEWEST_UNITS * state.unit):
                tallies.total[0], tallies.total[1] = len(rows), state.amount
            else:
                state.unit = measure(rows, targets, goal, rules.l2 == 0, tallies)
                state.amount = tallies.total[1]
                if slot < 0 and n_free and len(rows) >= histogram_rows:
                    n_free -= 1
                    slot = scratch.free[n_free]
                if slot >= 0:
                    fill_histogram(state.start, state.stop, slot, -1, levels, amounts, scratch)
            if is_forced:
                _write_forced(forced, edit - 1, levels, out, at)
                score = 0.0
            else:
                score, last_level = best_split(
                    state, slot, output, levels, goal, rules, tallies, scratch, out, at
                )
                if rules.l2 > 0 and gain_of(score, 1.0, goal, rules, tallies) <= 0:
                    score = -1.0
        if score >= 0:
            by_category = levels.n_categories[out.feature[at]] > 0
            out.category_start[at] = out.used[FLAGS] if by_category else -1
            n_left = partition(state.start, state.stop, at, last_level, levels, scratch, out)
        out.rows[at] = len(rows)
        if 0 < n_left < len(rows):
            if is_forced:
                for lane in range(len(tallies.total)):
                    tallies.groups[0, lane] = tallies.groups[1, lane] = 0
                for row in rows[:n_left]:
                    add_row(tallies.groups, 0, row, targets, goal, tallies)
                score = scan(tallies.groups[:2], goal, rules, tallies, -1.0, 1, 0, out.values[:0])[
                    0
                ]
            out.gain[at] = gain_of(score, state.unit, goal, rules, tallies)
            out.left[at], out.right[at] = n_nodes, n_nodes + 1
            out.used[FLAGS] += levels.n_categories[out.feature[at]]
            _start_children(states, node, n_nodes, n_left)
            left, right = states[n_nodes], states[n_nodes + 1]
            n_nodes += 2
            small, large = (left, right) if 2 * n_left < len(rows) else (right, left)
            worthwhile = left.depth < rules.max_depth and large.stop - large.start >= histogram_rows
            if carried or (slot >= 0 and n_free and worthwhile):
                # Tally the smaller child; what is left of the parent is the larger.
                n_free -= 1
                small.histogram, large.histogram, slot = scratch.free[n_free], slot, -1
                small.amount = fill_histogram(
                    small.start,
                    small.stop,
                    small.histogram,
                    large.histogram,
                    levels,
                    amounts,
                    scratch,
                )
                large.amount = state.amount - small.amount
        else:
            out.feature[at] = out.left[at] = out.right[at] = out.category_start[at] = -1
            out.threshold[at], out.missing_left[at], out.gain[at] = np.nan, False, 0.0
        if slot >= 0 and not carried:
            scratch.free[n_free] = slot
            n_free += 1
    set_values(root, n_nodes, output, goal, rules, scratch, out)
    out.used[TREES] += 1
    out.starts[out.used[TREES]] = root + n_nodes
    return n_nodes
