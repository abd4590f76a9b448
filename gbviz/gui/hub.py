"""Joins the session to Qt: one signal for any change, and one clock for jobs and motion."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain

from PySide6.QtCore import QCoreApplication, QEvent, QObject, Qt, QTimer, Signal

from gbviz.explain.shortening import Names
from gbviz.gui import theme
from gbviz.gui.canvas import tell_apart
from gbviz.model.errors import GbvizError
from gbviz.state.document import Document
from gbviz.state.session import Session

SPEEDS = (0.5, 1, 2, 5, 10, 25, 100, 500)  # stages a second

_FRAME_SECONDS = 1 / 60
_BUSY_POLL_MS, _IDLE_POLL_MS = 4, 50
_STEP_SECONDS, _JUMP_SECONDS = 0.8, 0.15


class Hub(QObject):
    changed = Signal()  # the session or the playback changed; many changes make one signal
    moved = Signal()  # `phase` advanced
    ticked = Signal()  # a frame passed while jobs run: time to show their progress
    restyled = Signal()
    announced = Signal(str, bool)  # a sentence for the user, and whether it is a problem

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._clock = QTimer(self, interval=_IDLE_POLL_MS, timerType=Qt.TimerType.PreciseTimer)
        self._clock.timeout.connect(self._tick)
        self._clock.start()
        self._notice = QTimer(self, singleShot=True, interval=0)
        self._notice.timeout.connect(self.flush)
        self.session = Session(document, self.notify)
        self.playing = False
        self.speed: float = 10
        self.animated = True
        self.controls_shown = True  # of the views; tucked away when presenting
        self.phase = 1.0  # from 0 when the stage or the row changes, to 1 when all is at rest
        self._shown: tuple[object, ...] = ()
        self._named: tuple[object, ...] = ()
        self._motion_start = self._last_frame = self._stages_due = 0.0
        self._motion_seconds = self._next_motion_seconds = _JUMP_SECONDS

    def notify(self) -> None:
        self._notice.start()
        self.wake()

    def wake(self) -> None:
        """Poll quickly: a job has started."""
        if self._clock.interval() != _BUSY_POLL_MS:
            self._clock.setInterval(_BUSY_POLL_MS)

    def flush(self) -> None:
        """Bring the views up to date now."""
        self._notice.stop()
        focus = self.session.focus
        self._learn_names()
        if (focus.stage, focus.part, focus.row) != self._shown:
            self._shown = (focus.stage, focus.part, focus.row)
            self._motion_start = time.perf_counter()
            self._motion_seconds, self._next_motion_seconds = (
                self._next_motion_seconds,
                _JUMP_SECONDS,
            )
            self.phase = 0.0 if self.animated and self._motion_seconds > 0.05 else 1.0
        self.changed.emit()

    def _learn_names(self) -> None:
        if (run := self.session.run) is None:
            return
        features, target, pins = run.model.features, run.model.target, self.session.document.pins
        if (named := (features, target, [pin.name for pin in pins])) != self._named:
            self._named = named
            columns = (name for each in features for name in (each.name, *each.categories))
            tell_apart(Names(chain(columns, [target.name], target.class_names, named[2])))

    def settle(self) -> None:
        """Wait until no job runs and every visible view is up to date. For figures and tests."""
        while True:
            with self.reporting():
                self.session.poll()
            if self._notice.isActive():
                self.flush()
            QCoreApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
            QCoreApplication.processEvents()
            if not (self.session.busy or self._notice.isActive()):
                break
            time.sleep(0.001)
        if self.phase < 1:
            self.phase = 1.0
            self.moved.emit()

    def say(self, sentence: str, problem: bool = False) -> None:
        self.announced.emit(sentence, problem)

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Bad input inside the block becomes a message in the window."""
        try:
            yield
        except GbvizError as error:
            self.say(str(error), problem=True)

    def restyle(self, colors: theme.Colors, scale: float) -> None:
        if (colors, scale) != (theme.colors, theme.scale):
            theme.apply(colors, scale)
            self.restyled.emit()

    def play(self, playing: bool = True) -> None:
        """At the end of a finished run, playing starts over."""
        run = self.session.run
        if playing and run and run.finished and self.session.focus.stage == run.history.last_stage:
            self.session.look(stage=0)
        self.playing, self._stages_due = playing, 0.7
        self._last_frame = time.perf_counter()
        self.notify()

    def go_to(self, stage: int) -> None:
        """What the user's hand does: stop playing, and show this stage."""
        if self.playing:
            self.play(False)
        self.session.look(stage=stage)

    def go_to_end(self) -> None:
        if self.session.run is not None:
            self.go_to(self.session.run.history.last_stage)

    def train(self) -> None:
        """Train afresh, and play it from the start."""
        self.session.train()
        self.play_from_start()

    def play_from_start(self) -> None:
        """At a speed that shows the whole run in under half a minute."""
        rounds = self.session.document.settings.n_estimators
        self.speed = next((speed for speed in SPEEDS if speed * 25 >= rounds), SPEEDS[-1])
        self.session.look(stage=0, hold=True)
        self.play()

    @property
    def is_running(self) -> bool:
        """Whether trees are appearing, because they are being trained or played."""
        return self.playing or self.session.training.busy

    def toggle_pause(self) -> None:
        self.play(False)
        self.session.pause(not self.session.training.paused)

    def stop(self) -> None:
        self.play(False)
        self.session.stop()

    def add_tree(self) -> None:
        self.play(False)
        self._next_motion_seconds = _STEP_SECONDS
        self.session.add_tree()

    def step(self, stages: int) -> None:
        """A step forwards is slow enough to watch the row travel."""
        if stages == 1:
            self._next_motion_seconds = _STEP_SECONDS
        self.go_to(self.session.focus.stage + stages)

    def close(self) -> None:
        self._clock.stop()
        self._notice.stop()
        self.session.jobs.close()

    def _tick(self) -> None:
        was_busy = self.session.busy
        with self.reporting():
            self.session.poll()
        now = time.perf_counter()
        elapsed = now - self._last_frame
        if elapsed >= _FRAME_SECONDS - 0.002 or was_busy != self.session.busy:
            self._last_frame = now
            if self.playing:
                self._advance(min(elapsed, 0.25))
            if self._notice.isActive():
                self.flush()
            if self.phase < 1:
                self.phase = min(1.0, max(0.0, now - self._motion_start) / self._motion_seconds)
                self.moved.emit()
            if was_busy:
                self.ticked.emit()
        if not (self.session.busy or self.playing or self.phase < 1):
            self._clock.setInterval(_IDLE_POLL_MS)

    def _advance(self, seconds: float) -> None:
        run, stage = self.session.run, self.session.focus.stage
        if run is None:
            return
        whole, self._stages_due = divmod(self._stages_due + seconds * self.speed, 1)
        if whole and stage < run.history.last_stage:
            self._next_motion_seconds = min(0.9 / self.speed, 1.5 * _STEP_SECONDS)
            self.session.look(stage=stage + int(whole), hold=True)
        elif stage == run.history.last_stage and not self.session.training.busy:
            self.session.look(stage=stage)
            self.play(False)
