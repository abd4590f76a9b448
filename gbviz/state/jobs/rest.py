"""Whether the timeline has come to rest, for side results that nobody can read while it moves."""

import time
from collections.abc import Callable

from gbviz.state.jobs.job import Job
from gbviz.utils.progress import Progress

_REST_SECONDS = 0.12


class Rest:
    """It waits in a job and not on a timer, so that figures and tests wait for it too."""

    def __init__(self, job: Job, on_rest: Callable[[], object]) -> None:
        self._job, self._on_rest = job, on_rest
        self._place: object = None
        self._moved_at = 0.0

    def is_at_rest(self, place: object) -> bool:
        """A single move counts as rest. After several in quick succession, `on_rest` is called."""
        if place != self._place:
            now = time.perf_counter()
            if now - self._moved_at < _REST_SECONDS:
                self._job.start(_wait, id, on_done=self._on_rest)
            self._place, self._moved_at = place, now
        return not self._job.busy


def _wait(progress: Progress) -> None:
    steps = 4
    for step in range(steps):
        progress(step / steps)
        time.sleep(_REST_SECONDS / steps)
