"""Background work, and the dropping of results that nobody wants any more.

A `Job` is one thread for one kind of work, such as training or sorting a table. The worker writes
its latest result into a slot, and the window's timer polls it, so callbacks run on the window's
thread and workers never touch Qt. Three things decide which results arrive:

- **Grace.** A new request replaces the running one. Within a grace period, the running one may
  first deliver, and only the newest of those that wait is done. A drag needs that to show anything.
- **Key.** A request with the same key as the last is ignored, so a view can ask at every refresh.
- **Scope.** Work is dropped as soon as the thing that it was for, such as the data, has changed.
"""

import math
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from gbviz.utils.errors import CancelledError
from gbviz.utils.progress import Progress

REPLACE, FINISH = 0.0, math.inf  # the shortest and the longest grace period, in seconds
_NOTHING = object()
_NOTICED_SECONDS = 0.3


def _give_the_window_priority(off_screen: threading.Event) -> None:
    """On Linux this lowers one thread, and those it starts. Elsewhere it would lower them all."""
    if sys.platform == "linux" and not off_screen.is_set():
        os.nice(10)


class _Execution:
    """All that a worker shares with the window. It holds no callback, so no Qt object."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.go_on = threading.Event()
        self.go_on.set()
        self.latest: Any = _NOTHING
        self.error: Exception | None = None
        self.share_done = 0.0
        self.started = 0.0
        self.cancelled = self.done = False

    def report(self, share_done: float) -> None:
        self.share_done = share_done
        if not self.go_on.is_set():
            self.go_on.wait()
        if self.cancelled:
            raise CancelledError

    def run(self, work: Callable[[Progress], Any]) -> None:
        try:
            self.report(0.0)
            outcome = work(self.report)
            for result in outcome if isinstance(outcome, Iterator) else [outcome]:
                with self.lock:
                    self.latest = result
                self.report(self.share_done)
        except CancelledError:
            pass
        except Exception as error:
            self.error = error
        self.done = True


@dataclass(eq=False)
class _Request:
    work: Callable[[Progress], Any]
    on_result: Callable[[Any], object]
    on_error: Callable[[Exception], object] | None
    on_done: Callable[[], object] | None
    key: object
    scope: object
    grace: float
    execution: _Execution = field(default_factory=_Execution)
    has_delivered: bool = False


class Job:
    """One thread for one kind of work. See the module for `grace`, `scope` and `key`."""

    def __init__(
        self,
        grace: float = REPLACE,
        scope: Callable[[], object] = lambda: None,
        on_new_thread: Callable[[], object] | None = None,
    ) -> None:
        self.key: object = None  # of the newest request, unless that was cancelled
        self._grace, self._scope = grace, scope
        self._worker = ThreadPoolExecutor(1, "gbviz-job", on_new_thread)
        self._running: _Request | None = None
        self._waiting: _Request | None = None
        self._when_idle: Callable[[], object] | None = None
        self._cancellations = 0

    def start(
        self,
        work: Callable[[Progress], Any],
        on_result: Callable[[Any], object],
        on_error: Callable[[Exception], object] | None = None,
        on_done: Callable[[], object] | None = None,
        *,
        key: object = None,
        grace: float | None = None,
    ) -> None:
        """Ask for `work`, which returns a result or an iterator of ever better ones.

        Some of those may be skipped. `on_done` follows the last, or the end of the scope. Without
        `on_error`, `poll` raises the work's error. `grace` overrules the job's own.
        """
        if key is None or key != self.key:
            grace, self.key = self._grace if grace is None else grace, key
            self._waiting = _Request(work, on_result, on_error, on_done, key, self._scope(), grace)
            self._start_waiting()

    def when_idle(self, act: Callable[[], object]) -> None:
        """Call `act` once all requests have been delivered. It replaces any earlier `act`."""
        self._when_idle = act
        self._act_if_idle()

    def cancel(self) -> None:
        """Drop all requests, and forget their key."""
        self._stop_running()
        self._cancellations += 1
        self.key = self._waiting = self._when_idle = None

    @property
    def busy(self) -> bool:
        return self._running is not None or self._waiting is not None

    @property
    def is_slow(self) -> bool:
        """Whether the work has run long enough for a bar or a button not to flicker."""
        return self.busy and self.seconds > _NOTICED_SECONDS

    @property
    def share_done(self) -> float:
        return self._running.execution.share_done if self._running else 1.0

    @property
    def seconds(self) -> float:
        """How long the running request has run."""
        return time.perf_counter() - self._running.execution.started if self._running else 0.0

    @property
    def paused(self) -> bool:
        return bool(self._running and not (self._waiting or self._running.execution.go_on.is_set()))

    def pause(self, paused: bool) -> None:
        if self._running is not None:
            go_on = self._running.execution.go_on
            (go_on.clear if paused else go_on.set)()

    def poll(self) -> None:
        """Deliver what has arrived, and go on to whatever waits."""
        if (newest := self._waiting or self._running) is None:
            return
        if newest.scope != self._scope():
            self._stop_running()
            self.key = self._waiting = None
            if newest.on_done is not None:
                newest.on_done()
        elif self._running is not None:
            self._deliver(self._running)
        self._start_waiting()
        self._act_if_idle()

    def close(self) -> None:
        self.cancel()
        self._worker.shutdown()

    def _deliver(self, request: _Request) -> None:
        execution, cancellations = request.execution, self._cancellations
        done = execution.done  # read first, so that the last result is not missed
        with execution.lock:
            result, execution.latest = execution.latest, _NOTHING
        if done:
            self._running = None
        if result is not _NOTHING:
            request.has_delivered = True
            request.on_result(result)
        if done and execution.error is not None:
            self.key, self._waiting, self._when_idle = request.key, None, None
            if request.on_error is None:
                raise execution.error
            request.on_error(execution.error)
        elif done and request.on_done is not None and cancellations == self._cancellations:
            request.on_done()

    def _start_waiting(self) -> None:
        waiting, running = self._waiting, self._running
        if waiting is None:
            return
        is_awaited = running and not running.has_delivered and running.scope == waiting.scope
        if not (is_awaited and self.seconds < waiting.grace):
            self._stop_running()
            self._running, self._waiting = waiting, None
            waiting.execution.started = time.perf_counter()
            self._worker.submit(waiting.execution.run, waiting.work)

    def _stop_running(self) -> None:
        if self._running is not None:
            self._running.execution.cancelled = True
            self._running.execution.go_on.set()
            self._running = None

    def _act_if_idle(self) -> None:
        if not self.busy and (act := self._when_idle) is not None:
            self._when_idle = None
            act()


class Jobs:
    """Every job of one window."""

    def __init__(self) -> None:
        self._jobs: list[Job] = []
        self._off_screen = threading.Event()

    def keep_full_priority(self) -> None:
        """Do not lower the workers' priority. That would only slow a window that nobody sees."""
        self._off_screen.set()

    def new(self, grace: float = REPLACE, scope: Callable[[], object] = lambda: None) -> Job:
        """A job of this window. Make one per kind of work, once, and reuse it."""
        self._jobs.append(Job(grace, scope, partial(_give_the_window_priority, self._off_screen)))
        return self._jobs[-1]

    @property
    def busy(self) -> bool:
        return any(job.busy and not job.paused for job in self._jobs)

    def poll(self) -> None:
        for job in tuple(self._jobs):
            job.poll()

    def close(self) -> None:
        for job in self._jobs:
            job.cancel()
        for job in self._jobs:
            job.close()
