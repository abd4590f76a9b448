import threading

import pytest
from PySide6.QtCore import QCoreApplication, QEvent

from gbviz.gui import theme
from tests.gui.driver import new_window


@pytest.fixture
def open_window(qtbot):
    """`open_window(data="demo", stage=None, size=..., **settings)`. No job may outlive it."""
    windows = []

    def opened(*args, **kwargs):
        windows.append(new_window(*args, **kwargs))
        return windows[-1]

    yield opened
    for window in windows:
        window.may_close = lambda: True
        window.close()
        window.deleteLater()
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    if (theme.colors, theme.scale) != (theme.LIGHT, 1.0):
        theme.apply(theme.LIGHT)
    assert not [t.name for t in threading.enumerate() if t.name.startswith("gbviz-job")]


@pytest.fixture
def open_fit(open_window):
    """A window on the Fit tab and its large picture; by default with actual − prediction."""

    def opened(*args, flipped=True, **kwargs):
        window = open_window(*args, **kwargs)
        view = window.view("fit")
        window.session.look(flipped=flipped)
        window.controller.settle()
        return window, view

    return opened
