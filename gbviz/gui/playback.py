"""Moving along the timeline: playing, stepping, and the motion from one stage to the next."""

import time
from collections.abc import Callable

from PySide6.QtCore import QObject, Signal

from gbviz.state.session import Session

SPEEDS = (0.5, 1, 2, 5, 10, 25, 100, 500)  # stages a second
_STEP_SECONDS, _JUMP_SECONDS = 0.8, 0.15  # of motion


class Playback(QObject):
    """The controller's clock drives it, through `advance` and `move`."""

    moved = Signal()  # `phase` advanced

    def __init__(self, session: Session, on_change: Callable[[], object], parent: QObject) -> None:
        super().__init__(parent)
        self._session, self._on_change = session, on_change
        self.playing = False
        self.speed: float = 10
        self.animated = True
        self.phase = 1.0  # from 0 when the stage or the row changes, to 1 when all is at rest
        self._shown: tuple[object, ...] = ()
        self._motion_start = self._last_advance = self._stages_due = 0.0
        self._motion_seconds = self._next_motion_seconds = _JUMP_SECONDS

    def play(self, playing: bool = True) -> None:
        """Play or pause. At the end of a finished run, playing starts over."""
        run = self._session.run
        if playing and run and run.finished and self._session.focus.stage == run.history.last_stage:
            self._session.look(stage=0)
        self.playing, self._stages_due = playing, 0.7
        self._last_advance = time.perf_counter()
        self._on_change()

    def play_from_start(self) -> None:
        """Play from stage 0, at a speed that shows the whole run in under half a minute."""
        rounds = self._session.document.settings.n_estimators
        self.speed = next((speed for speed in SPEEDS if speed * 25 >= rounds), SPEEDS[-1])
        self._session.look(stage=0, hold=True)
        self.play()

    def go_to(self, stage: int) -> None:
        """Stop playing, and show this stage."""
        if self.playing:
            self.play(False)
        self._session.look(stage=stage)

    def go_to_end(self) -> None:
        if self._session.run is not None:
            self.go_to(self._session.run.history.last_stage)

    def step(self, stages: int) -> None:
        """Go so many stages on, or back if negative."""
        if stages == 1:
            self.slow_next_motion()
        self.go_to(self._session.focus.stage + stages)

    def slow_next_motion(self) -> None:
        """Make the next change of stage slow enough to watch the row go down the tree."""
        self._next_motion_seconds = _STEP_SECONDS

    def advance(self) -> None:
        """While playing, go on by the stages that are due since the last call."""
        session, run, now = self._session, self._session.run, time.perf_counter()
        seconds, self._last_advance = min(now - self._last_advance, 0.25), now
        if not self.playing or run is None:
            return
        stage = session.focus.stage
        whole, self._stages_due = divmod(self._stages_due + seconds * self.speed, 1)
        if whole and stage < run.history.last_stage:
            self._next_motion_seconds = min(0.9 / self.speed, 1.5 * _STEP_SECONDS)
            session.look(stage=stage + int(whole), hold=True)
        elif stage == run.history.last_stage and not session.training.busy:
            session.look(stage=stage)
            self.play(False)

    def start_motion(self) -> None:
        """Set `phase` back to 0 if the shown tree or row has changed."""
        focus = self._session.focus
        if (shown := (focus.stage, focus.part, focus.row)) != self._shown:
            self._shown, self._motion_start = shown, time.perf_counter()
            self._motion_seconds = self._next_motion_seconds
            self._next_motion_seconds = _JUMP_SECONDS
            self.phase = 0.0 if self.animated and self._motion_seconds > 0.05 else 1.0

    def move(self, to_the_end: bool = False) -> None:
        """Bring `phase` up to the present."""
        if self.phase < 1:
            share = (time.perf_counter() - self._motion_start) / self._motion_seconds
            self.phase = 1.0 if to_the_end else min(share, 1.0)
            self.moved.emit()
