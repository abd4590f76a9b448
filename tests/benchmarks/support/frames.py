"""Timing the real window."""

import itertools
import time

import numpy as np
from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QApplication

from gbviz.gui.app import ProcessGuard
from tests.benchmarks.support.harness import seconds
from tests.gui.driver import new_window


def opened(*args, **kwargs):
    """A window that collects garbage and shares the interpreter as the app's does."""
    window = new_window(*args, **kwargs)
    ProcessGuard(window)
    return window


def paint(window):
    window.controller.flush()
    QApplication.processEvents()
    QApplication.processEvents()


def frame_seconds(window, move, frames=150):
    """The 95th percentile of `move(frame)` and the repaint that follows, in the best of three."""

    def one_pass():
        times = [seconds(lambda at=at: (move(at), paint(window))) for at in range(frames)]
        window.controller.settle()
        return float(np.percentile(times, 95))

    return min(one_pass() for _ in range(3))


def timeline_seconds(window, frames=150):
    last = window.session.run.history.last_stage
    slider, jumps = window.timeline.slider, itertools.count(step=37)  # no pass repeats another
    return frame_seconds(window, lambda _: slider.setValue(1 + next(jumps) % last), frames)


def until_idle(window, act, is_done=lambda: True):
    """(total, longest freeze) in seconds, from `act()` to the finished picture, in a real loop."""
    loop, timer, ticks = QEventLoop(), QTimer(interval=1), [time.perf_counter()]

    def tick():
        ticks.append(time.perf_counter())
        if is_done() and not window.session.busy:
            loop.quit()

    timer.timeout.connect(tick)
    act()
    timer.start()
    loop.exec()
    timer.stop()
    paint(window)
    ticks.append(time.perf_counter())
    return ticks[-1] - ticks[0], float(np.diff(ticks).max())
