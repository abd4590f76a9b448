"""How long work reports its progress, and how it is cancelled."""

from collections.abc import Callable

# Called often with the share done, from 0 to 1. It may raise `CancelledError`.
Progress = Callable[[float], None]


def no_progress(share_done: float) -> None:
    """The default for callers that neither watch nor cancel."""


def part_progress(progress: Progress, step: int, steps: int) -> Progress:
    """The progress of one among several equal steps."""
    return lambda share_done: progress((step + share_done) / steps)
