"""Frames in the Fit tab, while painting and while time moves; the fan; and exporting a GIF."""

import math
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path
from statistics import median

import numpy as np
from PySide6.QtCore import QEventLoop, QPoint, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from gbviz.gui.figures.figure import Figure
from gbviz.gui.figures.saving import Saver
from gbviz.io.builtin import load_builtin
from tests.benchmarks.support.frames import opened, until_idle
from tests.benchmarks.support.harness import Result, seconds
from tests.gui.driver import LEFT, PLAIN, at, let_go

_FANS = [
    ("sine", {}),
    ("hill", {}),
    ("circles", {}),
    ("outliers", {"loss": "huber"}),
    ("sine", {"method": "random_forest"}),
]
_SECONDS = 2.0
_MOUSE_MS = 8  # a mouse reports 125 times a second


def run() -> Iterator[Result]:
    for key in ("sine", "spirals"):
        window, view = _fit_window(load_builtin(key, rows=500))
        yield Result(f"Paint on {key}, 500 points, 200 trees: per refit", _paint(view), 1 / 30)
        window.close()
    for key in ("sine", "spirals", "california", "digits"):
        window, view = _fit_window(load_builtin(key))
        yield Result(f"Fit tab on {key}: per stage shown", _scrub(view), 1 / 60)
        window.close()
    for key in ("plants", "sine", "spirals", "california", "digits"):
        window, view = _fit_window(load_builtin(key))
        yield Result(f"Beats on {key}: a frame of the slowest", _beat_frame(window), 1 / 60)
        window.close()
    for key, settings in _FANS:
        times = [_fan(load_builtin(key, rows=200), settings) for _ in range(3)]
        name = ", ".join([key, *settings.values()])
        yield Result(f"Fan of 30 fits, 200 points, 200 trees: {name}", median(times), 0.3)
    yield Result("Longest pause while a GIF of the window is made", _longest_pause(), 0.1)


def _fit_window(source, **settings):
    window = opened(source, **settings)
    window.may_close = lambda: True
    view = window.view("fit")
    window.controller.settle()
    return window, view


def _run_loop(act, milliseconds, done):
    loop, timer = QEventLoop(), QTimer(interval=milliseconds)
    timer.timeout.connect(lambda: loop.quit() if done() else act())
    timer.start()
    loop.exec()
    timer.stop()


def _seconds_per_picture(view, act, milliseconds, identify):
    """Counts what is really painted."""
    painted, draw = set(), view.panel._draw
    view.panel._draw = lambda canvas: (draw(canvas), painted.add(identify(view.picture)))
    start = time.perf_counter()
    _run_loop(act, milliseconds, lambda: time.perf_counter() - start > _SECONDS)
    return (time.perf_counter() - start) / len(painted)


def _paint(view):
    xs, ys = view.panel.dot_places()
    start, surface = at(view.panel, xs[0], ys[0]), view.panel.viewport()
    middle = view.panel.axes.rect.center().toPoint()

    def circle():
        angle = 6 * time.perf_counter()
        QTest.mouseMove(
            surface, middle + QPoint(int(50 * math.cos(angle)), int(50 * math.sin(angle)))
        )

    QTest.mousePress(surface, LEFT, PLAIN, start)
    seconds = _seconds_per_picture(view, circle, _MOUSE_MS, lambda picture: picture.snapshot.run)
    let_go(view.panel, middle)
    return seconds


def _scrub(view):
    session = view.session

    def step_back():
        if view.picture.snapshot.stage == session.focus.stage:
            session.look(stage=(session.focus.stage - 1) % 201)

    return _seconds_per_picture(view, step_back, 1, lambda picture: picture.snapshot)


def _beat_frame(window):
    """The 95th percentile of a frame of motion, with all the tab's views."""
    playback, times = window.controller.playback, []
    playback.go_to(3)
    window.controller.settle()
    playback.move = lambda to_the_end=False: None  # the phase is set here instead

    def show(phase):
        playback.phase = phase
        playback.moved.emit()
        QApplication.processEvents()

    for _ in playback.beats:
        playback.step(1)
        window.controller.settle()
        times.append([seconds(partial(show, phase)) for phase in np.linspace(0, 1, 49)])
    return float(np.percentile(times, 95, axis=1).max())


def _fan(source, settings):
    """From the click to the finished picture."""
    window, view = _fit_window(source, **settings)
    total, _ = until_idle(window, view.fan_button.click, lambda: view.panel.fan is not None)
    window.close()
    return total


def _longest_pause():
    window, beats = opened(), []
    saver = Saver(window)
    with tempfile.TemporaryDirectory() as folder:
        figure = Figure.of(window, None, scale=1)
        saver.save_animation(figure, Path(folder, "run.gif"), list(range(30)), 10)
        _run_loop(lambda: beats.append(time.perf_counter()), 1, lambda: not saver.busy)
    window.close()
    return max(later - earlier for earlier, later in pairwise(beats))
