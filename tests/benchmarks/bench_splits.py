"""The split debugger: a node's curves, dragging a threshold, and retraining after an edit."""

import time

import numpy as np
from PySide6.QtTest import QTest

from gbviz.explain.audit import audit
from gbviz.explain.splits.candidates import search_node
from gbviz.io.builtin import load_builtin
from gbviz.training.replay.tree_problem import tree_problem
from tests.benchmarks.support.frames import frame_seconds, opened, until_idle
from tests.benchmarks.support.harness import Result, best_of, seconds
from tests.gui.driver import LEFT, PLAIN, at


def curves(window):
    history = window.session.run.history
    tree = history.last_stage - 1
    return best_of(
        lambda: search_node(tree_problem(history.model, history.data, tree, history.raw(tree)), 0)
    )


def scrubbing(window):
    """A frame draws the last stage's search while the next is worked out."""

    def move(frame):
        window.session.poll()
        window.session.look(stage=1 + frame * 37 % 199)

    return frame_seconds(window, move, 100)


def dragging(window, frames, wait):
    """Seconds a frame. With `wait`, a frame includes working out its trial."""
    window.session.look(stage=1)
    plot = window.view("split").rows
    window.controller.settle()
    low, high = plot.x_limits
    points = [at(plot, x, 0) for x in low + (high - low) * np.linspace(0.2, 0.6, frames)]

    def move(frame):
        QTest.mouseMove(plot.viewport(), points[frame])
        window.session.poll()
        while wait and window.session.busy:
            time.sleep(0.0002)
            window.session.poll()

    QTest.mousePress(plot.viewport(), LEFT, PLAIN, at(plot, low, 0))
    move(0)
    window.controller.settle()
    per_frame = frame_seconds(window, move, frames)
    window.controller.settle()
    return per_frame, lambda: QTest.mouseRelease(plot.viewport(), LEFT, PLAIN, points[-1])


def close(window):
    window.may_close = lambda: True
    window.close()


def run():
    window = opened("california")
    history = window.session.run.history
    yield Result("All curves of a root, California", curves(window), limit=0.03)
    yield Result("Audit of 200 trees, California", best_of(lambda: audit(history)))
    window.view("split")
    window.controller.settle()
    yield Result("Frame of scrubbing, California (95th)", scrubbing(window), limit=0.016)
    per_frame, release = dragging(window, 150, wait=True)
    yield Result("Frame of a drag with its errors, California (95th)", per_frame, limit=0.016)

    def retrain():
        release()
        while not (window.session.document.edits and window.session.run.model.edited_nodes) or (
            window.session.training.busy
        ):
            time.sleep(0.001)
            window.session.poll()

    yield Result("Retrain 200 trees after an edit, California", seconds(retrain), limit=0.3)
    close(window)

    source = load_builtin("known_function", rows=1_000_000, features=20)
    window = opened(source, n_estimators=3)
    yield Result("All curves of a root, 1M × 20", curves(window), limit=0.5)
    _, freeze = until_idle(window, lambda: window.view("split"))
    yield Result("Longest freeze on opening Splits, 1M × 20", freeze, limit=0.1)
    per_frame, _ = dragging(window, 60, wait=False)
    yield Result("Frame of a drag, 1M × 20 (95th)", per_frame, limit=0.016)
    close(window)
