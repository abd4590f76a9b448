"""Dropping files, choosing them and answering questions, with real events."""

from dataclasses import replace

from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QMessageBox

from tests.gui.driver import LEFT, PLAIN, press, settle
from tests.state.files.projects import pinned

CTRL, KEY = Qt.KeyboardModifier.ControlModifier, Qt.Key


def drop(window, *paths):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
    for kind in (QDragEnterEvent, QDropEvent):
        event = kind(QPointF(600, 300), Qt.DropAction.CopyAction, data, LEFT, PLAIN)
        QApplication.sendEvent(window, event)
        assert event.isAccepted()
    settle(window)
    return window.files.dialog


def shortcut(window, key):
    window.activateWindow()
    settle(window)
    press(window, key, CTRL)
    return window.files.dialog


def showing(window, kind):
    return next((each for each in window.findChildren(kind) if each.isVisible()), None)


def answer(window, text):
    buttons = showing(window, QMessageBox).buttons()
    QTest.mouseClick(next(each for each in buttons if each.text() == text), LEFT)
    settle(window)


def pick(window, path):
    name = showing(window, QFileDialog).findChild(QLineEdit, "fileNameEdit")
    name.setText(str(path))
    QTest.keyClick(name, KEY.Key_Return)
    settle(window)


def pin(window):
    document = window.session.document
    window.session.change(replace(document, pins=(pinned("mine", document.without_pins()),)), "Pin")
    settle(window)
