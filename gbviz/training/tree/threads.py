"""Sharing the work on one large node between threads, without leaving the kernel.

A node takes microseconds, which is too little to hand to a thread pool. So helper threads spin
on a mailbox each while trees grow. A task comes in one part per thread. The grower
posts all but the first, does that one, and takes back any part that no helper has started. It
therefore never waits for a thread that is not running, and needs no helper at all.
"""

import numpy as np

from gbviz.training.tree.intrinsics import compare_and_swap, yield_thread
from gbviz.training.tree.params import GENERAL
from gbviz.utils.jit import int64, subroutine

# The entries of a mailbox: two numbers that its task needs, and two that the task gives back.
STATE, TASK, FIRST, SECOND, RESULT, OTHER_RESULT = range(6)
MAILBOX_SIZE = 16  # so that no two share a line of the cache
IDLE, POSTED, TAKEN, DISMISSED = range(4)
ROUND_ROWS, FILL_FEATURES, FILL_ROWS, FIND_SPLIT, SUM_NODES, ADD_STEPS = map(int64, range(6))
SHARED_ROWS = 4000  # a pass over fewer is done before a helper could start


@subroutine
def post(mailboxes: np.ndarray, is_large: bool, task: int, first: int, second: int) -> int:
    """Offer a task to the helpers, if it is large enough; returns the number of its parts."""
    parts = len(mailboxes) if GENERAL and is_large else int64(1)
    for part in range(1, parts):
        mailbox = mailboxes[part]
        mailbox[TASK], mailbox[FIRST], mailbox[SECOND] = task, first, second
        compare_and_swap(mailbox, STATE, IDLE, POSTED)
    return parts


@subroutine
def claim(mailboxes: np.ndarray, part: int) -> bool:
    """Whether the grower must do this part itself. If not, a helper has done it by now."""
    state = TAKEN if GENERAL and part else POSTED
    while state == TAKEN:
        state = compare_and_swap(mailboxes[part], STATE, POSTED, IDLE)
        if state == TAKEN:
            yield_thread()
    return state == POSTED


@subroutine
def wait_for_task(mailbox: np.ndarray) -> bool:
    """For a helper: take the next part that is posted. False once it is dismissed."""
    while True:
        state = compare_and_swap(mailbox, STATE, POSTED, TAKEN)
        if state in (POSTED, DISMISSED):
            return state == POSTED
        yield_thread()


@subroutine
def finish_task(mailbox: np.ndarray) -> None:
    """For a helper: tell the grower that the part is done."""
    compare_and_swap(mailbox, STATE, TAKEN, IDLE)


@subroutine
def part_of(part: int, parts: int, count: int) -> tuple[int, int]:
    """Where one of several equal parts of `range(count)` starts and stops."""
    return count * part // parts, count * (part + 1) // parts
