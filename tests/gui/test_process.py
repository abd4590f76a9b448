"""Behaviour of the whole process, each case in one of its own."""

import gc
import os
import subprocess
import sys
import textwrap
import weakref

import pytest
from PySide6.QtCore import QCoreApplication, QEvent

from gbviz.gui.tabs import TABS
from tests.gui.driver import new_window

PRELUDE = """
import gc, sys, gbviz
from PySide6.QtCore import QTimer
from gbviz.gui.app import ProcessGuard, application
from gbviz.gui.main_window import MainWindow
app = application(offscreen=True)

def when(ready, act):
    def check():
        windows = [w for w in app.topLevelWidgets() if isinstance(w, MainWindow) and w.isVisible()]
        if windows and ready(windows[0]):
            act(windows[0])
        else:
            QTimer.singleShot(10, check)
    QTimer.singleShot(0, check)
"""


def python(code, env=None):
    return subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, timeout=300, env=env
    )


def test_it_opens_playing_and_closing_during_training_exits_cleanly():
    done = python(
        PRELUDE
        + textwrap.dedent("""
        from gbviz.cli import main
        def train_for_long(window):
            print("playing", window.controller.playback.playing)
            window.session.change(window.session.document.with_setting("n_estimators", 20000), "")
            when(lambda w: w.session.run.model.n_rounds > 200, close)
        def close(window):
            print("training", window.session.training.busy)
            window.close()
        when(lambda w: w.session.focus.stage > 1, train_for_long)
        sys.exit(main([]))
    """)
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, "playing True\ntraining True\n", "")


def test_an_unexpected_error_shows_its_details_and_the_app_lives_on():
    done = python(
        PRELUDE
        + textwrap.dedent("""
        def fail(window):
            when(lambda w: w.findChild(ProcessGuard).dialog, look)
            1 / 0
        def look(window):
            dialog = window.findChild(ProcessGuard).dialog
            next(b for b in dialog.buttons() if b.text() == "Copy details").click()
            print("ZeroDivisionError" in app.clipboard().text())
            window.close()
        when(lambda w: w.session.run, fail)
        gbviz.show()
        print(gc.isenabled(), sys.excepthook is sys.__excepthook__)
    """)
    )
    assert (done.returncode, done.stdout) == (0, "True\nTrue True\n")


def test_show_returns_at_once_inside_a_qt_loop_and_can_be_called_again():
    done = python(
        PRELUDE
        + textwrap.dedent("""
        X, y = [[1], [2], [3]], [1.5, 2.5, 4.0]
        def twice():
            for trees in (2, 3):
                gbviz.show(gbviz.train(X, y, n_estimators=trees), X, y)
            windows = [w for w in app.topLevelWidgets() if isinstance(w, MainWindow)]
            for window in windows:
                window.controller.settle()
            print(sorted(w.session.run.model.n_rounds for w in windows))
            for window in windows:
                window.close()
        QTimer.singleShot(0, twice)
        app.exec()
        print(gc.isenabled())
    """)
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, "[2, 3]\nTrue\n", "")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can lack a display")
def test_without_a_display_it_points_to_train_and_export():
    env = {k: v for k, v in os.environ.items() if "DISPLAY" not in k and k != "QT_QPA_PLATFORM"}
    done = python("import sys, gbviz.cli; sys.exit(gbviz.cli.main([]))", env)
    assert done.returncode == 2
    assert "no display" in done.stderr
    assert "`gbviz train` and `gbviz export`" in done.stderr


def test_the_api_and_train_load_no_qt():
    done = python(
        "import sys, gbviz.cli; gbviz.cli.main(['train']); print('PySide6' in sys.modules)"
    )
    assert done.stdout.endswith("False\n")


def test_an_error_while_a_view_is_being_shown_or_drawn_does_not_end_the_process():
    done = python(
        PRELUDE
        + textwrap.dedent("""
        from tests.gui.driver import new_window
        window, errors = new_window(n_estimators=2), []
        sys.excepthook = lambda kind, *_: errors.append(kind.__name__)
        view = window.view("stepper")
        view.table.line = view.refresh = lambda _: [][0]
        view.hide()
        view.show()
        view.grab()
        print(set(errors))
        window.close()
    """)
    )
    assert (done.returncode, done.stdout) == (0, "{'IndexError'}\n")


def test_a_closed_window_lets_go_of_its_data(qapp):
    window = new_window(n_estimators=3)
    for tab in TABS:
        window.session.look(tab=tab)
        window.controller.settle()
    data = weakref.ref(window.session.run.data)
    window.close()
    window.deleteLater()
    del window
    for _ in range(2):
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        gc.collect()
    assert data() is None
