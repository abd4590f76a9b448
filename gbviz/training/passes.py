"""The two passes over a node's rows that take most of the time, each in parts for the crew."""

import numpy as np

from gbviz.model.routing import goes_left
from gbviz.training import crew
from gbviz.training.crew import is_ours, post
from gbviz.training.lean import (
    add_pair,
    give_way,
    keep_small,
    lean_kernel,
    move,
    prefetch,
    step,
    swap_if,
)
from gbviz.training.levels import Levels
from gbviz.training.scratch import Scratch
from gbviz.training.store import Buffers

_SHARED_CELLS = 30_000  # rows × features; less is done before a helper could start
_SHARED_ROWS = 40_000
_ROWS_AHEAD = 24


@step
def _fill_part(
    part: int,
    parts: int,
    rows: np.ndarray,
    histogram: np.ndarray,
    levels: Levels,
    amounts: np.ndarray,
) -> None:
    """Tally unweighted rows for this part's features."""
    first, stop = part * len(levels.place) // parts, (part + 1) * len(levels.place) // parts
    own = histogram[levels.offsets[first] : levels.offsets[stop]]
    for level in range(len(own)):
        own[level, 0] = own[level, 1] = 0
    first_column = n_columns = 0
    for feature in range(first, stop):
        place = levels.place[feature]
        if place >= 0:
            first_column, n_columns = place - n_columns, n_columns + 1
        else:
            wide, offset = levels.wide[~place], levels.offsets[feature]
            for row in rows:
                add_pair(histogram, offset + wide[row], 1, amounts[row])
    codes, offsets = levels.narrow_by_row, levels.narrow_offsets
    columns = range(np.uint64(first_column), np.uint64(first_column + n_columns))
    whole = len(rows) - len(rows) % 4 if n_columns else 0
    is_scattered = len(codes) > max(2 * len(rows), _SHARED_ROWS)
    for at in range(0, whole, 4):  # four rows share the cost of the inner loop
        if is_scattered and at + _ROWS_AHEAD < whole:
            for ahead in range(_ROWS_AHEAD, _ROWS_AHEAD + 4):
                row = rows[np.uint64(at + ahead)]
                prefetch(codes, row * codes.shape[1] + first_column + n_columns // 2)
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


@step
def fill_histogram(
    start: int, stop: int, slot: int, levels: Levels, amounts: np.ndarray, scratch: Scratch
) -> int:
    """Tally `order[start:stop]` for all features at once; returns the sum of their amounts."""
    keep_small()
    is_large = (stop - start) * len(levels.place) >= _SHARED_CELLS
    parts = post(scratch.board, is_large, crew.FILL, start, stop, slot, slot)
    histogram, amount = scratch.histograms[slot], 0
    for part in range(parts):
        if is_ours(scratch.board, part):
            _fill_part(part, parts, scratch.order[start:stop], histogram, levels, amounts)
    for level in range(levels.offsets[1]):
        amount += histogram[level, 1]
    return amount


@step
def _part_of(part: int, parts: int, start: int, stop: int) -> tuple[int, int]:
    return start + (stop - start) * part // parts, start + (stop - start) * (part + 1) // parts


@step
def _partition_part(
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
    place = levels.place[feature]
    if last_level >= 0 and place >= 0:  # a byte per row is far quicker to fetch than the value
        missing = levels.offsets[feature + 1] - levels.offsets[feature] - 1
        codes, also_left = levels.narrow[place], missing if out.missing_left[node] else -1
        for row in rows:
            rows[n_left] = spare[n_right] = row
            left = np.uint64((codes[row] <= last_level) | (codes[row] == also_left))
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
            low, high = _part_of(part, parts, start, stop)
            count = _partition_part(low, high, node, last_level, levels, scratch, out)
            board[part, crew.RESULT] = count
        n_left += board[part, crew.RESULT]
    end = start + board[0, crew.RESULT]
    for piece in range(1, 2 * parts):  # the other parts' left sides, then all right sides
        low, high = _part_of(piece % parts, parts, start, stop)
        count = board[piece % parts, crew.RESULT]
        source, count = (
            (scratch.order, count) if piece < parts else (scratch.spare, high - low - count)
        )
        move(scratch.order[end:], source[low:], count)
        end += count
    return n_left


@lean_kernel
def serve(part: int, levels: Levels, amounts: np.ndarray, scratch: Scratch, out: Buffers) -> None:
    """A helper: do this part of every pass, until dismissed."""
    note, parts, state = scratch.board[part], len(scratch.board), crew.IDLE
    while state != crew.DISMISSED:
        state = swap_if(note, crew.STATE, crew.POSTED, crew.TAKEN)
        if state != crew.POSTED:
            give_way()
            continue
        start, stop, target = note[crew.START], note[crew.STOP], note[crew.TARGET]
        if note[crew.TASK] == crew.FILL:
            rows = scratch.order[start:stop]
            _fill_part(part, parts, rows, scratch.histograms[target], levels, amounts)
        else:
            low, high = _part_of(part, parts, start, stop)
            level = note[crew.DETAIL]
            note[crew.RESULT] = _partition_part(low, high, target, level, levels, scratch, out)
        swap_if(note, crew.STATE, crew.TAKEN, crew.IDLE)
