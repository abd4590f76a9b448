"""Adding up a node's rows by level.

Targets become whole numbers first. Their sums are then exact, so a histogram can be found by
subtraction, and two splits that part the rows alike have the very same gain.
"""

import math

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from gbviz.training.lean import clear, count_ones, keep_small, step
from gbviz.training.levels import Levels, level_of
from gbviz.training.problem import FULL_SCALE, Goal
from gbviz.training.scratch import Tallies

_SMALLEST_UNIT = 1e-300


@step
def add_row(
    table: np.ndarray, group: int, row: int, targets: np.ndarray, goal: Goal, tallies: Tallies
) -> None:
    at = np.uint64(group)
    table[at, 0] += 1
    table[at, np.uint64(1 + int(targets[row]) if goal.n_classes else 1)] += tallies.amounts[row]
    if len(goal.weights):
        table[at, np.uint64(table.shape[1] - 1)] += goal.weights[row]


@step
def measure(
    rows: np.ndarray, targets: np.ndarray, goal: Goal, centred: bool, tallies: Tallies
) -> float:
    """Set the rows' amounts and the node's total; returns what an amount of 1 stands for."""
    total, amounts, weighted = tallies.total, tallies.amounts, len(goal.weights) > 0
    for lane in range(len(total)):
        total[lane] = 0
    # Without L2 a gain is the same from any origin, and one nearby keeps the most digits.
    origin = targets[rows[0]] if centred else 0.0
    weight, reach, amount = 0, 0.0, 0
    for row in rows:
        own = goal.weights[row] if weighted else 1
        weight += own
        reach += abs(targets[row] - origin) * own
    total[0] = len(rows)
    if weighted:
        total[len(total) - 1] = weight
    if goal.n_classes:
        for row in rows:
            amounts[row] = goal.weights[row] if weighted else 1
            total[1 + int(targets[row])] += amounts[row]
        return 1.0
    unit = math.ldexp(1.0, math.frexp(max(reach / FULL_SCALE, _SMALLEST_UNIT))[1])
    scale = 1 / unit
    for row in rows:
        own = goal.weights[row] if weighted else 1
        amounts[row] = np.int64((targets[row] - origin) * scale * own)
        amount += amounts[row]
    total[1] = amount
    return unit


@step
def _mark(level: int, seen: np.ndarray, seen_words: np.ndarray) -> None:
    seen[np.uint64(level >> 6)] |= 1 << (level & 63)
    seen_words[np.uint64(level >> 12)] |= 1 << (level >> 6 & 63)


@step
def tally_levels(
    feature: int,
    rows: np.ndarray,
    targets: np.ndarray,
    levels: Levels,
    goal: Goal,
    tallies: Tallies,
) -> int:
    """Fill `groups` with the levels in use, in order, then the missing rows; returns how many.

    Bits mark the levels in use, and a level's group is the number of marks before its own. So
    the cost follows the rows, however many levels there are.
    """
    keep_small()
    seen, seen_words, before = tallies.seen, tallies.seen_words, tallies.before
    groups, place = tallies.groups, levels.place[feature]
    missing = levels.offsets[feature + 1] - levels.offsets[feature] - 1
    for row in rows:
        _mark(level_of(levels, place, row), seen, seen_words)
    _mark(missing, seen, seen_words)
    count = 0
    for block in range((missing >> 12) + 1):
        words, seen_words[block] = seen_words[block], 0
        while words:
            word = np.uint64(64 * block + trailing_zeros(words))
            words &= words - 1
            before[word] = count
            count += count_ones(seen[word])
    clear(groups, count * groups.shape[1])
    tallies.group_levels[count - 1] = missing
    for row in rows:
        level = level_of(levels, place, row)
        word = np.uint64(level >> 6)
        group = before[word] + count_ones(seen[word] & ((1 << (level & 63)) - 1))
        tallies.group_levels[np.uint64(group)] = level
        add_row(groups, group, row, targets, goal, tallies)
    for level in tallies.group_levels[:count]:
        seen[np.uint64(level >> 6)] = 0
    return count


@step
def levels_in_use(histogram: np.ndarray, tallies: Tallies) -> int:
    """As `tally_levels`, from one feature's part of a histogram."""
    keep_small()
    count = 0
    for level in range(len(histogram)):
        tallies.group_levels[count] = level
        for lane in range(2):
            tallies.groups[count, lane] = histogram[level, lane]
        count += histogram[level, 0] > 0 or level == len(histogram) - 1
    return count


@step
def _bucket(key: float, least: float, scale: float, count: int) -> np.uint64:
    place = (key - least) * scale
    return np.uint64(place if place < count else count - 1)


@step
def sort_groups(tallies: Tallies, count: int) -> None:
    """Order the first `count` groups by `sort_keys`, and equal keys by level.

    They are dealt into as many buckets, which leaves little for a Shell sort to do.
    """
    keep_small()
    keys, names = tallies.sort_keys, tallies.group_levels
    groups, parked = tallies.groups, tallies.parked
    ends, order = groups[:, 0], groups[:, 1]  # free while the groups are parked
    least, greatest = np.inf, -np.inf
    for group in range(count):
        for lane in range(groups.shape[1]):
            parked[names[group], lane] = groups[group, lane]
        least, greatest, ends[group] = min(least, keys[group]), max(greatest, keys[group]), 0
    scale = (count - 1) / (greatest - least) if greatest > least else 0.0
    for group in range(count):
        ends[_bucket(keys[group], least, scale, count)] += 1
    gap = filled = 0
    for bucket in range(count):
        gap, filled = max(gap, ends[bucket]), filled + ends[bucket]
        ends[bucket] = filled
    for group in range(count - 1, -1, -1):
        own = _bucket(keys[group], least, scale, count)
        ends[own] -= 1
        order[np.uint64(ends[own])] = group
    while gap > 1:
        gap = (gap + 1) // 3 if gap > 12 else 1
        for start in range(gap, count):
            group, high = order[start], start
            key = keys[np.uint64(group)]
            while high >= gap:
                other = order[np.uint64(high - gap)]
                if keys[np.uint64(other)] < key or (
                    keys[np.uint64(other)] == key and names[other] < names[group]
                ):
                    break
                order[np.uint64(high)] = other
                high -= gap
            order[np.uint64(high)] = group
    for group in range(count):
        order[group] = names[np.uint64(order[group])]
    for group in range(count):
        name = names[group] = order[group]
        for lane in range(groups.shape[1]):
            groups[group, lane] = parked[name, lane]
