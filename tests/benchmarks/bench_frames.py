"""A frame on every tab, on three common screens: jumping the timeline, and zooming a plot."""

import itertools
import multiprocessing
import os
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from gbviz.gui.plotting.plot import Plot
from gbviz.gui.tabs import TABS
from tests.benchmarks.support.frames import opened, paint
from tests.benchmarks.support.harness import Result

# Size, scale factor, and the most seconds that a frame may take.
SCREENS = [((1366, 768), 1, 0.016), ((1512, 945), 2, 0.016), ((1920, 1080), 2, 0.033)]
DATA = {"demo": "demo", "california": "California"}
FRAMES = 60
REST_SECONDS = 0.02


def frame_times(window, move, clock=time.perf_counter):
    """Seconds for each frame. Workers run between frames, so a frame also draws their results."""
    times, own_clock = [], window.controller._clock
    own_clock.stop()  # its ticks would add the next frame's work to this one
    for frame in range(FRAMES):
        time.sleep(REST_SECONDS)
        start = clock()
        window.session.poll()
        move(frame)
        window.controller.playback.move()
        paint(window)
        times.append(clock() - start)
    own_clock.start()
    window.controller.settle()
    return times


def jumping(window):
    last, jumps = window.session.run.history.last_stage, itertools.count(step=37)
    return lambda _: window.timeline.slider.setValue(1 + next(jumps) % last)


def zooming(window):
    """In and out again, on the tab's largest plot."""
    plots = [plot for plot in window.findChildren(Plot) if plot.isVisible() and plot.zoomable]
    plot = max(plots, key=lambda each: each.width() * each.height())
    about = plot.axes.rect.center()
    return lambda frame: plot.zoom_by(1.1 if frame < FRAMES / 2 else 1 / 1.1, about)


def on_screen(size, scale, limit):
    """Runs in a new process, since Qt reads the scale factor only once."""
    os.environ["QT_SCALE_FACTOR"] = str(scale)
    results, screen = [], f"{size[0]}×{size[1]} at {scale}×"
    for data, name in DATA.items():
        window = opened(data, size=size)
        for tab, (work, moving) in itertools.product(TABS, [("Jump", jumping), ("Zoom", zooming)]):
            window.session.look(tab=tab)
            window.controller.settle()
            move = moving(window)
            best = min(np.percentile(frame_times(window, move), 95) for _ in range(2))
            results.append(Result(f"{work} in {tab}, {name}, {screen} (95th)", best, limit))
        window.close()
    return results


def run():
    for screen in SCREENS:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            yield from fresh.submit(on_screen, *screen).result()
