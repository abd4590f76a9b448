"""Results for each stage of a run, worked out in the background and ahead of the timeline."""

import time
from collections.abc import Callable, Iterator
from itertools import chain, filterfalse
from typing import Any, Generic, TypeVar

import numpy as np

from gbviz.model.ensemble import Ensemble
from gbviz.model.errors import GbvizError
from gbviz.model.progress import Progress
from gbviz.state.jobs import Job
from gbviz.state.run import Run
from gbviz.state.turns import Turns

Frame = TypeVar("Frame")
Maker = Callable[[Ensemble, int, Progress], Frame]

_AHEAD_SECONDS = 0.4  # of work that nobody has asked for yet, at a time
_CALM_SECONDS = 0.1  # after the timeline was last moved by hand
_LEAD = 30  # stages kept ready while playing
_MOST_BYTES = 48_000_000
_PATIENCE_SECONDS = 1.0
_TURNS = Turns()


class _Film:
    """The frames of one subject. The worker shares it, so it holds no callback into the window."""

    def __init__(self, prepare: Callable[[], Maker[Any]], run: Run, looks_ahead: bool) -> None:
        self.run, self.wanted, self.calm_at = run, 0, 0.0
        self.frames: dict[int, Any] = {}
        self.final: Any = None
        self.answered: tuple[int, Any] | None = None  # the last stage that had to be waited for
        self._prepare, self._looks_ahead = prepare, looks_ahead
        self._make: Maker[Any] | None = None
        self._room = 8

    def next_stage(self, lead: int) -> int | None:
        """The first stage that is still missing, looking `lead` stages ahead and wrapping round."""
        last, wanted = self.run.history.last_stage, self.wanted
        needed = [last, wanted] if self.final is None else [wanted, last]
        count = min(lead, last, self._room - 3) if self._looks_ahead and self.run.finished else 0
        ahead = range(wanted + 1, min(wanted + count, last) + 1), range(wanted + count - last)
        return next(filterfalse(self.frames.__contains__, chain(needed, *ahead)), None)

    def develop(self, progress: Progress) -> Iterator[int]:
        until = time.perf_counter() + _AHEAD_SECONDS
        with _TURNS.taken(progress):
            self._make = self._make or self._prepare()
        while (stage := self.next_stage(self._room * (time.perf_counter() < until))) is not None:
            run, awaited = self.run, stage == self.wanted
            if stage > run.history.last_stage:  # the run was started over meanwhile
                return
            if not awaited and self.final is not None and time.perf_counter() < self.calm_at:
                time.sleep(0.002)  # looking ahead would take the interpreter from a drag's frames
                progress(0.0)
                continue
            with _TURNS.taken(progress) as in_turn:
                frame = self.frames[stage] = self._make(run.model, stage, in_turn)
            if stage == run.history.last_stage:
                self.final = frame
            if awaited:
                self.answered = stage, frame
            self._make_room(frame, run.history.last_stage)
            yield stage

    def _make_room(self, frame: Any, last: int) -> None:
        # A copy, since the window may be adding a cached property to the frame.
        parts = frame if isinstance(frame, list) else list(vars(frame).values())
        size = sum(part.nbytes for part in parts if isinstance(part, np.ndarray))
        self._room = min(max(_MOST_BYTES // max(size, 1), 8), 1000)
        if len(self.frames) > self._room:
            spare = np.fromiter(self.frames.keys() - {last}, int)
            del self.frames[int(spare[((spare - self.wanted) % (last + 1)).argmax()])]


class Reel(Generic[Frame]):
    """`frame` is the wanted result, or else an earlier one on the same data: see `is_current`.

    A frame is a dataclass or a list. The last stage's comes first, as `final`, to fix the axes by.
    """

    def __init__(self, job: Job, on_change: Callable[[], object], looks_ahead: bool = True) -> None:
        self.job = job
        self.frame: Frame | None = None
        self.final: Frame | None = None
        self.stage = 0  # of `frame`
        self.is_outdated = False  # `frame` belongs to another run or subject
        self.problem: str | None = None
        self._on_change, self._looks_ahead = on_change, looks_ahead
        self._film: _Film | None = None
        self._key: object = None
        self._answered: object = None
        self._lead = 0

    @property
    def is_current(self) -> bool:
        film = self._film
        return film is not None and not self.is_outdated and self.stage == film.wanted

    def follow(
        self,
        run: Run,
        stage: int,
        subject: object,
        prepare: Callable[[], Maker[Frame]],
        playing: bool = False,
    ) -> None:
        """Ask for a stage. `prepare` runs on the worker, once for each document and `subject`."""
        film, key = self._film, (run.document, run.data, subject)
        if film is None or key != self._key:
            if film is None or film.run.data is not run.data:
                self.frame = self.final = None
            self.job.cancel()
            self._film = film = _Film(prepare, run, self._looks_ahead)
            self._key, self.is_outdated, self.problem = key, True, None
        # Work is never dropped while playing, or nothing slow would ever arrive.
        needless = stage != film.wanted and not playing and stage not in film.frames
        if needless and self.job.seconds > _PATIENCE_SECONDS:
            self.job.cancel()
        if stage != film.wanted and not playing:
            film.calm_at = time.perf_counter() + _CALM_SECONDS
        film.run, film.wanted, self._lead = run, stage, _LEAD * playing
        self._take()
        self._keep_going()

    def rest(self) -> None:
        """Stop working until the next `follow`."""
        self.job.cancel()

    def clear(self) -> None:
        self.rest()
        self._film = self.frame = self.final = self.problem = None

    def _take(self) -> bool:
        """Show the best frame that there is; whether that changed anything."""
        film, before = self._film, (self.frame, self.final)
        assert film is not None
        answered, exact = film.answered, film.frames.get(film.wanted)
        if exact is not None:
            self.stage, self.frame = film.wanted, exact
        elif answered is not None and answered is not self._answered:
            self.stage, self.frame = answered
        self._answered = answered
        self.is_outdated &= self.frame is before[0]
        if not self.is_outdated:
            self.final = self.frame if film.final is None else film.final
        return self.frame is not before[0] or self.final is not before[1]

    def _keep_going(self) -> None:
        film = self._film
        if film and not (self.job.busy or self.problem) and film.next_stage(self._lead) is not None:
            self.job.start(film.develop, self._arrived, self._failed, self._ended)

    def _arrived(self, _: object = None) -> None:
        if self._take():
            self._on_change()

    def _ended(self) -> None:
        self._arrived()
        self._keep_going()

    def _failed(self, error: Exception) -> None:
        self.problem, self.frame, self.final = str(error) or type(error).__name__, None, None
        self._on_change()
        if not isinstance(error, GbvizError):
            raise error
