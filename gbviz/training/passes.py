"""The two passes over a node's rows that take most of the time, each in parts for the crew."""

import numpy as np

from gbviz.model.routing import goes_left
from gbviz.training import crew
from gbviz.training.crew import is_ours, part_of, post
from gbviz.training.lean import (
    add_pair,
    clear,
    keep_small,
    move,
    prefetch,
    step,
)
from gbviz.training.levels import Levels, level_of
from gbviz.training.scratch import Scratch
from gbviz.training.store import Buffers

_CACHED_FEATURES = 64  # whose histograms fit in a core's cache together
_SHARED_CELLS = 6000  # rows × features; less is done before a helper could start
_SHARED_ROWS = 40_000
_ROWS_AHEAD = 40


@step
def _is_scattered(n_rows: int, levels: Levels) -> bool:
    return len(levels.X) > max(2 * n_rows, _SHARED_ROWS)


@step
def fill_part(
    task: int,
    part: int,
    parts: int,
    rows: np.ndarray,
    slot: int,
    parent: int,
    levels: Levels,
    amounts: np.ndarray,
    scratch: Scratch,
) -> None:
    """Tally unweighted rows for a part of the features, and take them out of `parent` unless -1.

    Or tally a part of the rows for all features, in a histogram of the part's own.
    """
    histograms, codes, offsets = scratch.histograms, levels.narrow_by_row, levels.narrow_offsets
    histogram, span = histograms[slot], part_of(part, parts, 0, len(levels.place))
    is_scattered = _is_scattered(len(rows), levels)
    if task == crew.FILL_BY_ROWS:
        low, high = part_of(part, parts, 0, len(rows))
        rows, span, parent = rows[low:high], (0, len(levels.place)), -1
        histogram = scratch.partial[part]
    for first in range(span[0], span[1], _CACHED_FEATURES):
        stop = min(first + _CACHED_FEATURES, span[1])
        own = range(np.uint64(levels.offsets[first]), np.uint64(levels.offsets[stop]))
        clear(histogram[levels.offsets[first] :], 2 * len(own))
        first_column = n_columns = 0
        for feature in range(first, stop):
            place = levels.place[feature]
            if place >= 0:
                first_column, n_columns = place - n_columns, n_columns + 1
            else:
                wide, offset = levels.wide[~place], levels.offsets[feature]
                for row in rows:
                    add_pair(histogram, offset + wide[row], 1, amounts[row])
        columns = range(np.uint64(first_column), np.uint64(first_column + n_columns))
        whole = len(rows) - len(rows) % 4 if n_columns else 0
        for at in range(0, whole, 4):  # four rows share the cost of the inner loop
            if is_scattered and at + _ROWS_AHEAD < whole:
                for ahead in range(_ROWS_AHEAD, _ROWS_AHEAD + 4):
                    row = rows[np.uint64(at + ahead)]
                    prefetch(codes, row * codes.shape[1] + first_column)
                    prefetch(codes, row * codes.shape[1] + first_column + n_columns - 1)
                    prefetch(amounts, row)
            four = rows[at:]
            a, b, c, d = four[0], four[1], four[2], four[3]
            of_a, of_b, of_c, of_d = amounts[a], amounts[b], amounts[c], amounts[d]
            for column in columns:
                offset = offsets[column]
                add_pair(histogram, offset + codes[a, column], 1, of_a)
                add_pair(histogram, offset + codes[b, column], 1, of_b)
                add_pair(histogram, offset + codes[c, column], 1, of_c)
                add_pair(histogram, offset + codes[d, column], 1, of_d)
        for row in rows[whole : len(rows) if n_columns else 0]:
            for column in columns:
                add_pair(histogram, offsets[column] + codes[row, column], 1, amounts[row])
        if parent >= 0:
            rest = histograms[parent]
            for level in own:
                add_pair(rest, level, -histogram[level, 0], -histogram[level, 1])


@step
def fill_histogram(
    start: int,
    stop: int,
    slot: int,
    parent: int,
    levels: Levels,
    amounts: np.ndarray,
    scratch: Scratch,
) -> int:
    """`fill_part` of `order[start:stop]` for all features; returns the sum of their amounts."""
    keep_small()
    histograms, count, amount = scratch.histograms, len(levels.place), 0
    rows, n_levels = scratch.order[start:stop], histograms.shape[1]
    is_large = len(rows) * count + n_levels >= _SHARED_CELLS
    # Fetching scattered rows is what takes the time, so no two threads should fetch the same.
    by_rows = len(rows) > n_levels * len(scratch.partial) > 0 and _is_scattered(len(rows), levels)
    task = crew.FILL_BY_ROWS if by_rows else crew.FILL
    parts = post(scratch.board, is_large, task, start, stop, slot, parent)
    for part in range(parts):
        if is_ours(scratch.board, part):
            fill_part(task, part, parts, rows, slot, parent, levels, amounts, scratch)
    if by_rows:
        clear(histograms[slot], 2 * n_levels)
        for tallied in scratch.partial[:parts]:
            for level in range(n_levels):
                add_pair(histograms[slot], level, tallied[level, 0], tallied[level, 1])
                if parent >= 0:
                    add_pair(histograms[parent], level, -tallied[level, 0], -tallied[level, 1])
    for level in range(levels.offsets[1]):
        amount += histograms[slot, level, 1]
    return amount


@step
def partition_part(
    start: int,
    stop: int,
    node: int,
    last_level: int,
    levels: Levels,
    scratch: Scratch,
    out: Buffers,
) -> int:
    """Pack the rows that go left at `order[start:]` and the others at `spare[start:]`."""
    rows, spare = scratch.order[start:stop], scratch.spare[start:stop]
    feature, n_left, n_right = out.feature[node], np.uint64(0), np.uint64(0)
    place, by_category = levels.place[feature], levels.n_categories[feature] > 0
    missing = levels.offsets[feature + 1] - levels.offsets[feature] - 1
    also_left = missing if out.missing_left[node] else -1
    # A level is far quicker to fetch than the value.
    if last_level >= 0 and place >= 0 and not by_category:
        codes = levels.narrow[place]
        for row in rows:
            rows[n_left] = spare[n_right] = row
            left = np.uint64((codes[row] <= last_level) | (codes[row] == also_left))
            n_left, n_right = n_left + left, n_right + (left ^ np.uint64(1))
    elif last_level >= 0:
        flags = out.category_left[max(out.category_start[node], 0) :]
        for row in rows:
            rows[n_left] = spare[n_right] = row
            level = level_of(levels, place, row)
            if by_category:
                left = np.uint64(flags[np.uint64(min(level, missing - 1))] & (level != missing))
            else:
                left = np.uint64((level <= last_level) | (level == also_left))
            n_left, n_right = n_left + left, n_right + (left ^ np.uint64(1))
    else:
        for row in rows:
            rows[n_left] = spare[n_right] = row
            left = np.uint64(goes_left(out, node, levels.X[row, feature]))  # type: ignore[arg-type]
            n_left, n_right = n_left + left, n_right + (left ^ np.uint64(1))
    return np.int64(n_left)  # type: ignore[return-value]


@step
def partition(
    start: int,
    stop: int,
    node: int,
    last_level: int,
    levels: Levels,
    scratch: Scratch,
    out: Buffers,
) -> int:
    """Move the rows that go left to the front, keeping each side's order; returns how many."""
    keep_small()
    board, n_left = scratch.board, 0
    parts = post(board, stop - start >= _SHARED_ROWS, crew.PARTITION, start, stop, node, last_level)
    for part in range(parts):
        if is_ours(board, part):
            low, high = part_of(part, parts, start, stop)
            count = partition_part(low, high, node, last_level, levels, scratch, out)
            board[part, crew.RESULT] = count
        n_left += board[part, crew.RESULT]
    end = start + board[0, crew.RESULT]
    for piece in range(1, 2 * parts):  # the other parts' left sides, then all right sides
        low, high = part_of(piece % parts, parts, start, stop)
        count = board[piece % parts, crew.RESULT]
        source, count = (
            (scratch.order, count) if piece < parts else (scratch.spare, high - low - count)
        )
        move(scratch.order[end:], source[low:], count)
        end += count
    return n_left
