"""Real mouse and key events for tests. Each waits until the window has caught up."""

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractScrollArea, QApplication

from gbviz.gui.app import application
from gbviz.gui.main_window import MainWindow
from gbviz.io.builtin import load_builtin
from gbviz.model.settings import Settings
from gbviz.state.document import Document

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


def new_window(data="demo", *, stage=None, size=(1366, 768), preferences=None, **settings):
    """A shown window with a finished run, on a built-in data set or a `Source`."""
    application(offscreen=True)
    source = load_builtin(data) if isinstance(data, str) else data
    document = Document(source, Settings.of(source.dataset.target.task, **settings))
    window = MainWindow(document, preferences)
    window.resize(*size)
    window.session.open(document)
    window.show()
    window.activateWindow()
    window.controller.settle()
    if stage is not None:
        window.session.look(stage=stage)
        window.controller.settle()
    return window


def settle(widget):
    while not isinstance(widget, MainWindow):
        widget = widget.parentWidget()
    widget.controller.settle()


def surface(widget):
    return widget.viewport() if isinstance(widget, QAbstractScrollArea) else widget


def at(plot, x, y):
    """The pixel of a point in a `Plot`."""
    return plot.axes.point(x, y).toPoint()


def click(widget, point=None):
    assert widget.isVisible()
    QTest.mouseClick(surface(widget), LEFT, PLAIN, point or QPoint())
    settle(widget)


def double_click(widget, point):
    QTest.mouseClick(surface(widget), LEFT, PLAIN, point)
    QTest.mouseDClick(surface(widget), LEFT, PLAIN, point)
    QTest.mouseRelease(surface(widget), LEFT, PLAIN, point)  # or Qt thinks that it is still held
    settle(widget)


def drag(widget, start, end, release=True, steps=4):
    QTest.mousePress(surface(widget), LEFT, PLAIN, start)
    for step in range(1, steps + 1):
        QTest.mouseMove(surface(widget), start + (end - start) * (step / steps))
        settle(widget)
    if release:
        let_go(widget, end)


def let_go(widget, point):
    QTest.mouseRelease(surface(widget), LEFT, PLAIN, point)
    settle(widget)


def press(window, key, modifier=PLAIN):
    """A key, sent to whatever has the focus."""
    window.activateWindow()  # no window manager gives it back after a pop-up
    settle(window)
    QTest.keyClick(window.focusWidget() or window, key, modifier)
    settle(window)


def type_into(field, text):
    field.setFocus()
    field.selectAll()
    QTest.keyClicks(field, text)
    QTest.keyClick(field, Qt.Key.Key_Return)
    settle(field)


def choose(choice, text):
    """Open a drop-down and pick the entry with this text."""
    index = choice.findText(text)
    assert index >= 0, f"{text!r} is not offered"
    choice.showPopup()
    choice.view().setCurrentIndex(choice.model().index(index, 0))
    QTest.keyClick(choice.view(), Qt.Key.Key_Return)
    settle(choice)


def wheel(widget, point, notches=1):
    """Turn the wheel over a point, forwards for positive `notches`. Returns if it was used."""
    target, turn = surface(widget), QPoint(0, 120 * notches)
    no_button, no_phase = Qt.MouseButton.NoButton, Qt.ScrollPhase.NoScrollPhase
    places = point, target.mapToGlobal(point)
    event = QWheelEvent(*places, QPoint(), turn, no_button, PLAIN, no_phase, False)
    QApplication.sendEvent(target, event)
    settle(widget)
    return event.isAccepted()
