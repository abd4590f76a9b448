"""Results for each stage of a run, worked out in the background and ahead of the timeline.

The worker computes the last stage first, so that a view can fix its axes, and then the wanted one.
While the timeline plays or rests, it goes on to the stages that follow. When memory is short, the
stage that will be reached last is dropped. Until the wanted result arrives, an earlier one shows.
"""

import time
from collections.abc import Callable, Iterator
from itertools import chain, filterfalse
from typing import Any

import numpy as np

from gbviz.model.ensemble import Ensemble
from gbviz.state.jobs.job import Job
from gbviz.state.jobs.round_robin import RoundRobin
from gbviz.state.run import Run
from gbviz.utils.errors import GbvizError
from gbviz.utils.progress import Progress

type Compute[Result] = Callable[[Ensemble, int, Progress], Result]

_AHEAD_SECONDS = 0.4  # of work that nobody has asked for yet, at a time
_CALM_SECONDS = 0.1  # after the timeline was last moved by hand
_LEAD = 30  # stages kept ready while playing
_MOST_BYTES = 48_000_000
_GRACE_SECONDS = 1.0
_ROUND_ROBIN = RoundRobin()


class _Results:
    """The results of one subject. The worker shares it, so it holds no callback into the window."""

    def __init__(self, prepare: Callable[[], Compute[Any]], run: Run, looks_ahead: bool) -> None:
        self.run, self.wanted, self.calm_at = run, 0, 0.0
        self.results: dict[int, Any] = {}
        self.final: Any = None
        self.answered: tuple[int, Any] | None = None  # the last stage that had to be waited for
        self._prepare, self._looks_ahead = prepare, looks_ahead
        self._compute_stage: Compute[Any] | None = None
        self._room = 8

    def next_stage(self, lead: int) -> int | None:
        """The first stage that is still missing, looking `lead` stages ahead and wrapping round."""
        last, wanted = self.run.history.last_stage, self.wanted
        needed = [last, wanted] if self.final is None else [wanted, last]
        count = min(lead, last, self._room - 3) if self._looks_ahead and self.run.finished else 0
        ahead = range(wanted + 1, min(wanted + count, last) + 1), range(wanted + count - last)
        return next(filterfalse(self.results.__contains__, chain(needed, *ahead)), None)

    def compute(self, progress: Progress) -> Iterator[int]:
        until = time.perf_counter() + _AHEAD_SECONDS
        with _ROUND_ROBIN.taken(progress):
            self._compute_stage = self._compute_stage or self._prepare()
        while (stage := self.next_stage(self._room * (time.perf_counter() < until))) is not None:
            run, awaited = self.run, stage == self.wanted
            if stage > run.history.last_stage:  # the run was started over meanwhile
                return
            if not awaited and self.final is not None and time.perf_counter() < self.calm_at:
                time.sleep(0.002)  # looking ahead would take the interpreter from a drag's results
                progress(0.0)
                continue
            with _ROUND_ROBIN.taken(progress) as in_turn:
                result = self.results[stage] = self._compute_stage(run.model, stage, in_turn)
            if stage == run.history.last_stage:
                self.final = result
            if awaited:
                self.answered = stage, result
            self._make_room(result, run.history.last_stage)
            yield stage

    def _make_room(self, result: Any, last: int) -> None:
        # A copy, since the window may be adding a cached property to the result.
        parts = result if isinstance(result, list) else list(vars(result).values())
        size = sum(part.nbytes for part in parts if isinstance(part, np.ndarray))
        self._room = min(max(_MOST_BYTES // max(size, 1), 8), 1000)
        if len(self.results) > self._room:
            spare = np.fromiter(self.results.keys() - {last}, int)
            del self.results[int(spare[((spare - self.wanted) % (last + 1)).argmax()])]


class StageCache[Result]:
    """One view's results by stage.

    `result` is the wanted one or, unless `is_current`, an earlier one on the same data. `final` is
    that of the last stage. A result is a dataclass or a list.
    """

    def __init__(self, job: Job, on_change: Callable[[], object], looks_ahead: bool = True) -> None:
        self.job = job
        self.result: Result | None = None
        self.final: Result | None = None
        self.stage = 0  # of `result`
        self.is_outdated = False  # `result` belongs to another run or subject
        self.problem: str | None = None
        self._on_change, self._looks_ahead = on_change, looks_ahead
        self._store: _Results | None = None
        self._key: object = None
        self._answered: object = None
        self._lead = 0

    @property
    def is_current(self) -> bool:
        store = self._store
        return store is not None and not self.is_outdated and self.stage == store.wanted

    def follow(
        self,
        run: Run,
        stage: int,
        subject: object,
        prepare: Callable[[], Compute[Result]],
        playing: bool = False,
    ) -> None:
        """Ask for a stage. `prepare` runs on the worker, once for each document and `subject`."""
        store, key = self._store, (run.document, run.data, subject)
        if store is None or key != self._key:
            if store is None or store.run.data is not run.data:
                self.result = self.final = None
            self.job.cancel()
            self._store = store = _Results(prepare, run, self._looks_ahead)
            self._key, self.is_outdated, self.problem = key, True, None
        # Work is never dropped while playing, or nothing slow would ever arrive.
        needless = stage != store.wanted and not playing and stage not in store.results
        if needless and self.job.seconds > _GRACE_SECONDS:
            self.job.cancel()
        if stage != store.wanted and not playing:
            store.calm_at = time.perf_counter() + _CALM_SECONDS
        store.run, store.wanted, self._lead = run, stage, _LEAD * playing
        self._take()
        self._keep_going()

    def clear(self) -> None:
        self.job.cancel()
        self._store = self.result = self.final = self.problem = None

    def _take(self) -> bool:
        """Show the best result that there is; whether that changed anything."""
        store, before = self._store, (self.result, self.final)
        assert store is not None
        answered, exact = store.answered, store.results.get(store.wanted)
        if exact is not None:
            self.stage, self.result = store.wanted, exact
        elif answered is not None and answered is not self._answered:
            self.stage, self.result = answered
        self._answered = answered
        self.is_outdated &= self.result is before[0]
        if not self.is_outdated:
            self.final = self.result if store.final is None else store.final
        return self.result is not before[0] or self.final is not before[1]

    def _keep_going(self) -> None:
        store = self._store
        if (
            store
            and not (self.job.busy or self.problem)
            and store.next_stage(self._lead) is not None
        ):
            self.job.start(store.compute, self._arrived, self._failed, self._ended)

    def _arrived(self, _: object = None) -> None:
        if self._take():
            self._on_change()

    def _ended(self) -> None:
        self._arrived()
        self._keep_going()

    def _failed(self, error: Exception) -> None:
        self.problem, self.result, self.final = str(error) or type(error).__name__, None, None
        self._on_change()
        if not isinstance(error, GbvizError):
            raise error
