"""Joins the session to Qt: one signal for any change, and one clock for jobs and playback.

Views and panels get a `Controller`, and through it the session. They never get the window.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain

from PySide6.QtCore import QCoreApplication, QEvent, QObject, Qt, QTimer, Signal

from gbviz.gui import theme
from gbviz.gui.playback import Playback
from gbviz.gui.plotting.text import tell_apart
from gbviz.state.document import Document
from gbviz.state.session import Session
from gbviz.text.shortening import Names
from gbviz.utils.errors import GbvizError

_FRAME_SECONDS = 1 / 60
_LATELY_MS = 70, 200  # between two of `changed_lately`; and while a drag keeps refitting
_BUSY_POLL_MS, _IDLE_POLL_MS = 4, 50


class Controller(QObject):
    changed = Signal()  # the session or the playback changed; many changes make one signal
    changed_lately = Signal()  # follows `changed`, but leaves out some in a quick run of them
    ticked = Signal()  # a frame passed while jobs run: time to show their progress
    restyled = Signal()
    announced = Signal(str, bool)  # a sentence for the user, and whether it is a problem
    export_requested = Signal()  # a view asks for the File menu's export of rows
    recipe_requested = Signal(object)  # and for the rows under another `Recipe`, or the dialog
    flip_requested = Signal()  # and for the other sign of residuals
    builtin_requested = Signal(object)  # and for a built-in data set, by its key
    table_requested = Signal()  # and for a new, typed table
    handout_requested = Signal()  # and for the worksheet as a PDF

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._clock = QTimer(self, interval=_IDLE_POLL_MS, timerType=Qt.TimerType.PreciseTimer)
        self._clock.timeout.connect(self._tick)
        self._clock.start()
        self._notice = QTimer(self, singleShot=True, interval=0)
        self._notice.timeout.connect(self._send_change)
        self._pause, self._is_behind = QTimer(self, singleShot=True), False
        self._lately_shown: object = None
        self._pause.timeout.connect(self._send_late_change)
        self.session = Session(document, self.notify)
        self.session.say = self.say
        self.playback = Playback(self.session, self.notify, self)
        self.controls_shown = True  # of the views; tucked away when presenting
        self.narration_shown = True  # a lesson has its own words
        self._named: tuple[object, ...] = ()
        self._last_frame = 0.0

    def notify(self) -> None:
        """Emit `changed` soon, once for any number of calls."""
        self._notice.start()
        self.wake()

    def wake(self) -> None:
        """Poll quickly: a job has started."""
        if self._clock.interval() != _BUSY_POLL_MS:
            self._clock.setInterval(_BUSY_POLL_MS)

    def flush(self) -> None:
        """Bring the views up to date now."""
        self._pause.stop()
        self._send_change()

    def _send_change(self) -> None:
        self._notice.stop()
        self._learn_names()
        self.playback.start_motion()
        self._is_behind = True
        self.changed.emit()
        if not self._pause.isActive():
            self._send_late_change()

    def _send_late_change(self) -> None:
        if self._is_behind:
            self._is_behind = False
            if (snapshot := self.session.snapshot) is not self._lately_shown:
                self._lately_shown = snapshot
                self._pause.start(_LATELY_MS[self.session.is_dragging])
            self.changed_lately.emit()

    def _learn_names(self) -> None:
        if (run := self.session.run) is None:
            return
        features, target, pins = run.model.features, run.model.target, self.session.document.pins
        if (named := (features, target, [pin.name for pin in pins])) != self._named:
            self._named = named
            # A combination is made of these names, and is shortened part by part.
            plain = (each for each in features if each.formula is None or not each.categories)
            columns = (name for each in plain for name in (each.name, *each.categories))
            tell_apart(Names(chain(columns, [target.name], run.display.class_names, named[2])))

    def settle(self) -> None:
        """Wait until no job runs and every visible view is up to date. For figures and tests."""
        while True:
            with self.reporting():
                self.session.poll()
            if self._notice.isActive():
                self.flush()
            self._send_late_change()
            QCoreApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
            QCoreApplication.processEvents()
            if not (self.session.busy or self._notice.isActive() or self._is_behind):
                break
            time.sleep(0.001)
        QCoreApplication.sendPostedEvents()  # a result may have come in during the last events
        self.playback.move(to_the_end=True)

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

    def train(self) -> None:
        """Train afresh, and play it from the start."""
        self.session.train()
        self.playback.play_from_start()

    @property
    def is_running(self) -> bool:
        """Whether trees are appearing, because they are being trained or played."""
        return self.playback.playing or self.session.training.busy

    def toggle_pause(self) -> None:
        self.playback.play(False)
        self.session.pause(not self.session.training.paused)

    def stop(self) -> None:
        self.playback.play(False)
        self.session.stop()

    def add_tree(self) -> None:
        self.playback.play(False)
        self.playback.slow_next_motion()
        self.session.add_tree()

    def close(self) -> None:
        self._clock.stop()
        self._notice.stop()
        self._pause.stop()
        self.session.jobs.close()

    def _tick(self) -> None:
        was_busy, playback = self.session.busy, self.playback
        with self.reporting():
            self.session.poll()
        now = time.perf_counter()
        if now - self._last_frame >= _FRAME_SECONDS - 0.002 or was_busy != self.session.busy:
            self._last_frame = now
            playback.advance()
            if self._notice.isActive():
                self._send_change()
            playback.move()
            if was_busy:
                self.ticked.emit()
        if not (self.session.busy or playback.playing or playback.phase < 1):
            self._clock.setInterval(_IDLE_POLL_MS)
