"""Adding up a node's rows by level.

Targets become whole numbers first. Their sums are then exact, so a histogram can be found by
subtraction, and two splits that part the rows alike have the very same gain.
"""

import math
from typing import Any

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from gbviz.training.lean import keep_small, step
from gbviz.training.levels import Levels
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
def tally_levels(
    feature: int,
    rows: np.ndarray,
    targets: np.ndarray,
    levels: Levels,
    goal: Goal,
    tallies: Tallies,
) -> int:
    """Fill `groups` with the levels in use, in order, then the missing rows; returns how many.

    Bits mark the levels in use, so the cost follows the rows, however many levels there are.
    """
    keep_small()
    by_level, seen, seen_words = tallies.by_level, tallies.seen, tallies.seen_words
    place, missing = (
        levels.place[feature],
        levels.offsets[feature + 1] - levels.offsets[feature] - 1,
    )
    for row in rows:
        level: Any = np.int64(
            levels.narrow[np.uint64(place), row]
            if place >= 0
            else levels.wide[np.uint64(~place), row]
        )
        add_row(by_level, level, row, targets, goal, tallies)
        seen[level >> 6] |= 1 << (level & 63)
        seen_words[level >> 12] |= 1 << (level >> 6 & 63)
    seen[missing >> 6] |= 1 << (missing & 63)
    seen_words[missing >> 12] |= 1 << (missing >> 6 & 63)
    count = 0
    for block in range((missing >> 12) + 1):
        words, seen_words[block] = seen_words[block], 0
        while words:
            word = np.uint64(64 * block + trailing_zeros(words))
            words &= words - 1
            bits, seen[word] = seen[word], 0
            while bits:
                used = np.uint64(64 * np.int64(word) + trailing_zeros(bits))
                bits &= bits - 1
                tallies.group_levels[np.uint64(count)] = used
                for lane in range(by_level.shape[1]):
                    tallies.groups[np.uint64(count), lane] = by_level[used, lane]
                    by_level[used, lane] = 0
                count += 1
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
def sort_groups(tallies: Tallies, count: int) -> None:
    """Order the first `count` groups by `sort_keys`, and equal keys by level (a Shell sort)."""
    keep_small()
    keys, names = tallies.sort_keys, tallies.group_levels
    groups, parked = tallies.groups, tallies.by_level
    for group in range(count):
        for lane in range(groups.shape[1]):
            parked[names[group], lane] = groups[group, lane]
    gap = count
    while gap > 1:
        gap = (gap + 1) // 3 if gap > 4 else 1
        for start in range(gap, count):
            key, name, high = keys[start], names[start], start
            while high >= gap:
                low = np.uint64(high - gap)
                if keys[low] < key or (keys[low] == key and names[low] < name):
                    break
                keys[np.uint64(high)], names[np.uint64(high)] = keys[low], names[low]
                high -= gap
            keys[np.uint64(high)], names[np.uint64(high)] = key, name
    for group in range(count):
        for lane in range(groups.shape[1]):
            groups[group, lane], parked[names[group], lane] = parked[names[group], lane], 0
