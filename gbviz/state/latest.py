"""Background work that follows the pointer."""

from collections.abc import Callable
from typing import Any

from gbviz.model.progress import Progress
from gbviz.state.jobs import Job

_Request = tuple[Callable[[Progress], Any], Callable[[Any], object]]


class Latest:
    """Work that has begun is finished and delivered; of all that waits, only the newest is done.

    Cancelling at every move of a drag would let no result through.
    """

    def __init__(self, job: Job) -> None:
        self.job = job
        self._running: _Request | None = None
        self._waiting: _Request | None = None
        self._afterwards: Callable[[], object] | None = None

    def ask(self, work: Callable[[Progress], Any], on_result: Callable[[Any], object]) -> None:
        self._waiting = work, on_result
        if self._running is None:
            self._go_on()

    def then(self, act: Callable[[], object]) -> None:
        """Act once the newest result has been delivered."""
        self._afterwards = act
        if self._running is None:
            self._go_on()

    def cancel(self) -> None:
        self.job.cancel()
        self._running = self._waiting = self._afterwards = None

    def _go_on(self) -> None:
        self._running, self._waiting = self._waiting, None
        if self._running is not None:
            self.job.start(self._running[0], self._deliver, self._fail)
        elif (act := self._afterwards) is not None:
            self._afterwards = None
            act()

    def _deliver(self, result: Any) -> None:
        if (request := self._running) is not None:
            request[1](result)
        if self._running is request:  # unless the result led to a cancel
            self._go_on()

    def _fail(self, error: Exception) -> None:
        self.cancel()
        raise error
