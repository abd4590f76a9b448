"""From a typed cell to the finished picture, and frames of the worksheet."""

from collections.abc import Iterator
from statistics import median

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from gbviz.explain.stages.beat import Beat
from gbviz.state.editing.shown_sheet import SheetCell
from gbviz.state.editing.typed_table import typed_source
from tests.benchmarks.support.frames import frame_seconds, opened, paint, until_idle
from tests.benchmarks.support.harness import Result

_BY_HAND = {"n_estimators": 6, "max_depth": 1, "learning_rate": 0.5}


def run() -> Iterator[Result]:
    cells = np.random.default_rng(0).integers(0, 100, (50, 3)).astype(str).tolist()
    largest = typed_source([["a", "b", "y"], *cells])
    for name, data, settings in (
        ("6 rows, 6 trees", "plants", _BY_HAND),
        ("6 rows, 200 trees", "plants", {}),
        ("6 rows of two classes, 6 trees", "exam", _BY_HAND),
        ("50 rows of 2 features, 200 trees", largest, {}),
    ):
        window = opened(data, **settings)
        window.may_close = lambda: True
        view = window.view("worksheet")
        window.controller.settle()
        times = [_edit_seconds(window, view, f"0.{edit}") for edit in range(1, 10)]
        yield Result(f"A cell edit to the finished Fit tab, {name}", median(times), 0.05)
        if data is largest:
            view.toggle_maximised()
            window.controller.settle()
            look = window.session.look
            seconds = frame_seconds(window, lambda at, look=look: look(beat=Beat(at % 4 + 1)))
            yield Result("A beat of the maximised worksheet, 50 rows", seconds, 1 / 60)
        window.close()


def _edit_seconds(window, view, text):
    """Until every job has ended, and every view of the tab is painted."""
    cell, grid = SheetCell(0, "feature 0"), view.grid
    grid.edit(cell, text)
    window.controller.settle()
    paint(window)

    def enter():
        QTest.keyClick(grid.editor, Qt.Key.Key_Return)

    return until_idle(window, enter, lambda: grid.shown.text(cell) == text)[0]
