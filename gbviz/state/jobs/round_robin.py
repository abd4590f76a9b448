"""Workers that start together run in turn, a few milliseconds each.

With more of them awake than cores, the system soon suspends one that holds the GIL, and the window
then waits for as long as that lasts.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from gbviz.utils.progress import Progress

_TURN_SECONDS = 0.004
_LONGEST_WAIT = 0.25  # behind work that does not report


class RoundRobin:
    def __init__(self) -> None:
        self._line: list[object] = []
        self._moved = threading.Condition()

    @contextmanager
    def taken(self, progress: Progress) -> Iterator[Progress]:
        """Wait in line. Reporting to the yielded progress lets the others have a turn."""
        ticket, until = object(), 0.0

        def report(share_done: float) -> None:
            nonlocal until
            if time.perf_counter() >= until:
                self._leave(ticket)
                progress(share_done)  # outside our turn, since it may block
                self._join(ticket)
                until = time.perf_counter() + _TURN_SECONDS
            progress(share_done)

        try:
            report(0.0)
            yield report
        finally:
            self._leave(ticket)

    def _join(self, ticket: object) -> None:
        with self._moved:
            self._line.append(ticket)
            self._moved.wait_for(lambda: self._line[0] is ticket, _LONGEST_WAIT)

    def _leave(self, ticket: object) -> None:
        with self._moved:
            self._line = [other for other in self._line if other is not ticket]
            self._moved.notify_all()
