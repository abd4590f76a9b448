"""Launch, frames and freezes of the real window, offscreen at 1366×768, and the CLI."""

import multiprocessing
import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor

from gbviz.gui.tab_builder import TabBuilder
from gbviz.gui.tabs import TABS
from tests.benchmarks.support.frames import frame_seconds, opened, timeline_seconds, until_idle
from tests.benchmarks.support.harness import Result, best_of

LAUNCH = """
from gbviz.state.jobs.precompile import start_precompiling
start_precompiling()  # as the command does, before it loads the window
import os, time
from PySide6.QtCore import QTimer
from gbviz.cli import main
from gbviz.gui.app import application
from gbviz.gui.main_window import MainWindow
app, times = application(offscreen=True), []
def look():
    window = next(w for w in app.topLevelWidgets() if isinstance(w, MainWindow))
    if not times:
        window.repaint()
        times.append(time.time())
    if window.session.run is None:
        return QTimer.singleShot(2, look)
    window.controller.playback.step(1)
    window.controller.flush()
    window.repaint()
    print(*times, time.time())
    window.close()
QTimer.singleShot(0, look)
main([])
"""


def launch(**env):
    """Seconds until the window is up, and until it has drawn a tree."""
    with tempfile.TemporaryDirectory() as home:
        env = {**os.environ, "XDG_CONFIG_HOME": home, "XDG_DATA_HOME": home, **env}
        start = time.time()
        printed = subprocess.check_output([sys.executable, "-c", LAUNCH], env=env, text=True)
    return [float(word) - start for word in printed.split()]


def set_to(window, name, value):
    session = window.session
    return until_idle(
        window, lambda: session.change(session.document.with_setting(name, value), name)
    )


def visit_tabs(window):
    return max(until_idle(window, lambda tab=tab: window.session.look(tab=tab))[1] for tab in TABS)


def tabs_built_at_rest():
    window = opened()
    builder = TabBuilder(window)
    building = until_idle(window, lambda: None, lambda: builder.is_done)[1]
    visiting = visit_tabs(window)
    window.close()
    return [
        Result("Longest freeze while the other tabs are built, at rest", building, limit=0.05),
        Result("Longest freeze on the first visit after that", visiting, limit=0.05),
    ]


def run():
    with tempfile.TemporaryDirectory() as empty:
        up, drawn = launch(NUMBA_CACHE_DIR=empty)
    yield Result("Very first launch: window up", up, limit=2)
    yield Result("Very first launch: time spent compiling", drawn - up, limit=10)
    subprocess.check_call([sys.executable, "-m", "gbviz.state.jobs.precompile", "helper"])
    yield Result("Launch to first picture", min(launch()[1] for _ in range(4)), limit=1.5)
    command = [sys.executable, "-c", "import gbviz.cli; gbviz.cli.main(['train', 'california'])"]
    yield Result(
        "`gbviz train california`, whole process",
        best_of(lambda: subprocess.check_output(command), 2),
    )

    window = opened()
    yield Result("Timeline frame, demo", timeline_seconds(window), limit=0.016)
    changes = [set_to(window, "learning_rate", rate / 100)[0] for rate in range(6, 21)]
    yield Result(
        "Change a setting to the finished picture, demo", statistics.median(changes), limit=0.05
    )
    yield Result(
        "Longest freeze on a visit to a tab that is not yet built", visit_tabs(window), 0.05
    )
    window.close()
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        yield from fresh.submit(tabs_built_at_rest).result()

    window = opened("california")
    yield Result("Timeline frame, California", timeline_seconds(window), limit=0.016)
    yield Result(
        "Change a setting to the finished picture, California",
        set_to(window, "learning_rate", 0.1)[0],
    )
    yield Result(
        "Longest freeze while training, California, depth 6",
        set_to(window, "max_depth", 6)[1],
        limit=0.05,
    )
    yield Result("Timeline frame, California, depth 6", timeline_seconds(window), limit=0.016)
    window.close()

    window = opened("california", method="random_forest", n_estimators=20)
    yield Result("Open a full-depth California tree", timeline_seconds(window, 20), limit=0.1)
    diagram = window.view("tree").diagram
    zoom = frame_seconds(window, lambda frame: diagram.zoom_by(1.1 if frame < 40 else 1 / 1.1), 80)
    yield Result("Zoom frame in that tree", zoom, limit=0.016)
    window.close()

    window = opened("digits")
    yield Result("Timeline frame, digits, ten classes", timeline_seconds(window), limit=0.016)
    window.close()
