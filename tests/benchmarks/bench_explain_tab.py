"""The timeline playing under the Explain tab, in the real window, on California."""

import time
from collections.abc import Iterator

import numpy as np
from PySide6.QtCore import QCoreApplication, QEventLoop, QTimer

from tests.benchmarks.support.frames import opened
from tests.benchmarks.support.harness import Result, seconds

FRAME = 1 / 30
SPEED = 100  # stages a second: more than there are frames, so that every frame is a new stage


def play(window, views):
    """Seconds between frames over one whole run, and the share of frames with a late result."""
    controller, times, late, stages = window.controller, [], [], set()
    loop = QEventLoop()

    def changed():
        if window.session.focus.stage not in stages:
            stages.add(window.session.focus.stage)
            times.append(time.perf_counter())
            late.append(any(view.shown is None for view in views))
        if not controller.playback.playing:
            loop.quit()

    controller.playback.go_to(0)
    controller.settle()
    controller.playback.speed = SPEED
    controller.changed.connect(changed)
    QTimer.singleShot(0, controller.playback.play)
    loop.exec()
    controller.changed.disconnect(changed)
    controller.settle()
    return np.diff(times), float(np.mean(late))


def until_shown(window, view, act):
    def work():
        act()
        window.controller.flush()
        while view.shown is None:
            QCoreApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
        view.repaint()

    taken = seconds(work)
    window.controller.settle()
    return taken


def run() -> Iterator[Result]:
    for depth in (2, 6):
        window = opened("california", max_depth=depth)
        views = importances, dependence, shap = [
            window.view(name) for name in ("importances", "dependence", "shap")
        ]
        window.controller.settle()
        name = f"Explain tab, depth {depth}"
        for case in ("one feature", "map", "map and permutation"):
            if case == "map":
                act = lambda view=dependence: view.show_pair("Longitude", "Latitude")  # noqa: E731
                yield Result(f"{name}: click to map", until_shown(window, dependence, act))
            importances.show_kind("permutation" if "permutation" in case else "gain")
            frames, late = play(window, views)
            yield Result(f"{name}, {case}: mean frame", frames.mean(), FRAME)
            yield Result(f"{name}, {case}: 95th percentile", np.quantile(frames, 0.95), FRAME)
            yield Result(f"{name}, {case}: a result is late", 100 * late, unit="% of frames")
        act = lambda session=window.session: session.look(row=7)  # noqa: E731
        yield Result(f"{name}: another row's waterfall", until_shown(window, shap, act), 0.1)
        window.close()
