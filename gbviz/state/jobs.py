"""Background work. Workers overwrite a slot; the window's timer polls it."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from gbviz.model.errors import CancelledError
from gbviz.model.progress import Progress

_NOTHING = object()


def _give_the_window_priority(off_screen: threading.Event) -> None:
    """On Linux this lowers one thread, and those it starts. Elsewhere it would lower them all."""
    if sys.platform == "linux" and not off_screen.is_set():
        os.nice(10)


class _Request:
    """All that a worker shares with the window. It holds no callback, so no Qt object."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.go_on = threading.Event()
        self.go_on.set()
        self.latest: Any = _NOTHING
        self.error: Exception | None = None
        self.share_done = 0.0
        self.started = time.perf_counter()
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


class Job:
    """One thread for one kind of work. The newest request wins; a cancelled one cannot deliver."""

    def __init__(self, on_new_thread: Callable[[], object] | None = None) -> None:
        self._worker = ThreadPoolExecutor(1, "gbviz-job", on_new_thread)
        self._request: _Request | None = None
        self._on_result: Callable[[Any], object] = id
        self._on_error: Callable[[Exception], object] | None = None
        self._on_done: Callable[[], object] | None = None

    def start(
        self,
        work: Callable[[Progress], Any],
        on_result: Callable[[Any], object],
        on_error: Callable[[Exception], object] | None = None,
        on_done: Callable[[], object] | None = None,
    ) -> None:
        """`work` returns a result, or an iterator of ever better ones, of which some are skipped.

        The callbacks run on the thread that polls. Without `on_error`, `poll` raises the error.
        """
        self.cancel()
        self._request = _Request()
        self._on_result, self._on_error, self._on_done = on_result, on_error, on_done
        self._worker.submit(self._request.run, work)

    @property
    def busy(self) -> bool:
        return self._request is not None

    @property
    def share_done(self) -> float:
        return self._request.share_done if self._request else 1.0

    @property
    def seconds(self) -> float:
        """How long the current request has been waited for."""
        return time.perf_counter() - self._request.started if self._request else 0.0

    @property
    def paused(self) -> bool:
        return self._request is not None and not self._request.go_on.is_set()

    def pause(self, paused: bool) -> None:
        if self._request is not None:
            (self._request.go_on.clear if paused else self._request.go_on.set)()

    def cancel(self) -> None:
        self._on_done = None  # also when the last result's own callback cancels
        if self._request is not None:
            self._request.cancelled = True
            self._request.go_on.set()
            self._request = None

    def poll(self) -> None:
        if (request := self._request) is None:
            return
        done = request.done  # read first, so that the last result is not missed
        with request.lock:
            result, request.latest = request.latest, _NOTHING
        on_error, on_done = self._on_error, self._on_done
        if done:
            self._request = None
        if result is not _NOTHING:
            self._on_result(result)
        if done and request.error is not None:
            if on_error is None:
                raise request.error
            on_error(request.error)
        elif done and on_done is not None and (self._on_done is on_done or self.busy):
            on_done()

    def close(self) -> None:
        self.cancel()
        self._worker.shutdown()


class Jobs:
    """Every job of one window."""

    def __init__(self) -> None:
        self._jobs: list[Job] = []
        self._off_screen = threading.Event()

    def keep_full_priority(self) -> None:
        """For a window that nobody sees, whose jobs would only give way to other programs."""
        self._off_screen.set()

    def new(self) -> Job:
        """Make one per kind of work, once, and reuse it."""
        self._jobs.append(Job(partial(_give_the_window_priority, self._off_screen)))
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
