"""Moving along the timeline: playing, stepping, and the motion from one stage to the next."""

import time
from collections.abc import Callable

from PySide6.QtCore import QObject, Signal

from gbviz.explain.stages.beat import Beat
from gbviz.state.session import Session

SPEEDS = (0.5, 1, 2, 5, 10, 25, 100, 500)  # stages a second
BEAT_SPEED = 1  # up to this speed, playing takes a round beat by beat
_STEP_SECONDS, _JUMP_SECONDS = 0.8, 0.15  # of motion


def eased(phase: float) -> float:
    """The share of the way that is done, for motion that starts and ends gently."""
    share = min(max(phase, 0.0), 1.0)
    return share * share * (3 - 2 * share)


class Playback(QObject):
    """The controller's clock drives it, through `advance` and `move`."""

    moved = Signal()  # `phase` advanced

    def __init__(self, session: Session, on_change: Callable[[], object], parent: QObject) -> None:
        super().__init__(parent)
        self._session, self._on_change = session, on_change
        self.playing = False
        self.speed: float = 10
        self.animated = True
        self.beats: tuple[Beat, ...] = ()  # the steps of a round, while a view shows them
        self.phase = 1.0  # from 0 when the stage, beat or row changes, to 1 when all is at rest
        self._shown: tuple[object, ...] = ()
        self._motion_start = self._last_advance = self._stages_due = 0.0
        self._motion_seconds = self._next_motion_seconds = _JUMP_SECONDS

    def play(self, playing: bool = True) -> None:
        """Play or pause. At the end of a finished run, playing starts over."""
        run = self._session.run
        if playing and run and run.finished and self._is_at_end:
            self._session.look(stage=0)
        self.playing, self._stages_due = playing, 0.7
        self._last_advance = time.perf_counter()
        self._on_change()

    def play_from_start(self) -> None:
        """Play from stage 0, at a speed that shows the whole run in under half a minute."""
        rounds = self._session.document.settings.n_estimators
        quick_enough = (speed for speed in SPEEDS if speed * 25 >= rounds * self._steps_at(speed))
        self.speed = next(quick_enough, SPEEDS[-1])
        self._session.look(stage=0, hold=True)
        self.play()

    def play_beats(self) -> None:
        """Play on from the first beat of the shown round."""
        self.speed = min(self.speed, BEAT_SPEED)
        self.go_to_beat(self.beats[0])
        self.play()
        self._stages_due = 0.0

    def go_to(self, stage: int, beat: Beat = Beat.ADD) -> None:
        """Stop playing, and show this stage."""
        if self.playing:
            self.play(False)
        self._session.look(stage=stage, beat=beat)

    def go_to_beat(self, beat: Beat) -> None:
        """In the shown round, or else in the first."""
        self.slow_next_motion()
        self.go_to(max(self._session.focus.stage, 1), beat)

    def go_to_end(self) -> None:
        if self._session.run is not None:
            self.go_to(self._session.run.history.last_stage)

    def step(self, steps: int) -> None:
        """Go one beat on, or back if negative; or one stage, where no beats are shown."""
        if steps > 0 and self._is_at_end:
            self.go_to_end()
            return
        if steps > 0 or self.beats:
            self.slow_next_motion()
        self.go_to(*self._moment_after(steps, self.beats))

    def step_stages(self, stages: int) -> None:
        """As `step`, past any beats."""
        if stages > 0:
            self.slow_next_motion()
        self.go_to(*self._moment_after(stages, ()))

    def slow_next_motion(self) -> None:
        """Make the next change of stage slow enough to watch the row go down the tree."""
        self._next_motion_seconds = _STEP_SECONDS

    def advance(self) -> None:
        """While playing, go on by the stages that are due since the last call."""
        session, run, now = self._session, self._session.run, time.perf_counter()
        seconds, self._last_advance = min(now - self._last_advance, 0.25), now
        if not self.playing or run is None:
            return
        whole, self._stages_due = divmod(self._stages_due + seconds * self.speed, 1)
        if whole and not self._is_at_end:
            self._next_motion_seconds = min(0.9 / self.speed, 1.5 * _STEP_SECONDS)
            beats = self.beats if self.speed <= BEAT_SPEED else ()
            stage, beat = self._moment_after(int(whole), beats)
            session.look(stage=stage, beat=beat, hold=True)
        elif self._is_at_end and not session.training.busy:
            session.look(stage=session.focus.stage)
            self.play(False)

    def start_motion(self) -> None:
        """Set `phase` back to 0 if the shown tree or row has changed."""
        focus = self._session.focus
        if (shown := (focus.stage, focus.beat, focus.part, focus.row)) != self._shown:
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

    @property
    def _is_at_end(self) -> bool:
        run, focus = self._session.run, self._session.focus
        return run is not None and (focus.stage, focus.beat) == (run.history.last_stage, Beat.ADD)

    def _steps_at(self, speed: float) -> int:
        """How many steps a round takes when it is played at this speed."""
        return max(len(self.beats), 1) if speed <= BEAT_SPEED else 1

    def _moment_after(self, steps: int, beats: tuple[Beat, ...]) -> tuple[int, Beat]:
        """The stage and the beat that lie so many steps on."""
        focus, beats = self._session.focus, beats or (Beat.ADD,)
        reached = sum(beat <= focus.beat for beat in beats) - 1
        is_between = focus.beat not in beats  # so the beat that was last reached is a step back
        rounds, place = divmod(reached + steps + (is_between and steps < 0), len(beats))
        return focus.stage + rounds, beats[place]
