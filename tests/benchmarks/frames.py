"""Timing the real window."""

import time

import numpy as np
from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QApplication

from gbviz.gui.app import Caretaker
from tests.gui.driver import new_window


def opened(*args, **kwargs):
    """A window that collects garbage and shares the interpreter as the app's does."""
    window = new_window(*args, **kwargs)
    Caretaker(window)
    return window


def paint(window):
    window.hub.flush()
    QApplication.processEvents()
    QApplication.processEvents()


def frame_seconds(window, move, frames=150):
    """The 95th percentile of `move(frame)` and the repaint that follows."""
    times = []
    for frame in range(frames):
        start = time.perf_counter()
        move(frame)
        paint(window)
        times.append(time.perf_counter() - start)
    return float(np.percentile(times, 95))


def timeline_seconds(window, frames=150):
    last = window.session.run.history.last_stage
    slider = window.timeline.slider
    return frame_seconds(window, lambda frame: slider.setValue(1 + frame * 37 % last), frames)


def until_idle(window, act):
    """(total, longest freeze) in seconds, from `act()` to the finished picture, in a real loop."""
    loop, timer, ticks = QEventLoop(), QTimer(interval=1), [time.perf_counter()]

    def tick():
        ticks.append(time.perf_counter())
        if not window.session.busy:
            loop.quit()

    timer.timeout.connect(tick)
    act()
    timer.start()
    loop.exec()
    timer.stop()
    paint(window)
    ticks.append(time.perf_counter())
    return ticks[-1] - ticks[0], float(np.diff(ticks).max())
