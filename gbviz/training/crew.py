"""Sharing the passes over a large node's rows between threads, without leaving the kernel.

A pass comes in parts. The grower posts all but the first, and takes back any that no helper has
started, so it never waits for a thread that is not running, and needs no helper at all.
"""

import numpy as np

from gbviz.training.lean import give_way, step, swap_if

# A board has a row for each part, with these columns.
STATE, TASK, START, STOP, TARGET, DETAIL, RESULT = range(7)
BOARD_COLUMNS = 16  # so that no two rows share a line of the cache
IDLE, POSTED, TAKEN, DISMISSED = range(4)
FILL, FILL_BY_ROWS, SEARCH, PARTITION = range(4)


@step
def post(
    board: np.ndarray, is_large: bool, task: int, start: int, stop: int, target: int, detail: int
) -> int:
    """Offer a pass over `order[start:stop]` to the helpers; returns the number of parts."""
    parts = len(board) if is_large else 1
    for part in range(1, parts):
        board[part, TASK], board[part, START], board[part, STOP] = task, start, stop
        board[part, TARGET], board[part, DETAIL] = target, detail
        swap_if(board, part * BOARD_COLUMNS + STATE, IDLE, POSTED)
    return parts


@step
def part_of(part: int, parts: int, start: int, stop: int) -> tuple[int, int]:
    return start + (stop - start) * part // parts, start + (stop - start) * (part + 1) // parts


@step
def is_ours(board: np.ndarray, part: int) -> bool:
    """Whether the grower must do this part itself; if not, it is done when this returns."""
    state = POSTED if part == 0 else TAKEN
    while state == TAKEN:
        state = swap_if(board, part * BOARD_COLUMNS + STATE, POSTED, IDLE)
        if state == TAKEN:
            give_way()
    return state == POSTED
