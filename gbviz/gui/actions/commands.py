"""The Edit, Train and Help menus, and Quit."""

import html
from importlib.metadata import version
from typing import TYPE_CHECKING

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QMessageBox

if TYPE_CHECKING:
    from gbviz.gui.main_window import MainWindow

_OTHER_KEYS = {
    "In the tree: go to the parent, or a child": "Up, Down",
    "In the tree: go to the other child": "Shift+Left, Shift+Right",
    "In the tree: ask why this split": "Enter",
    "In the tree: collapse or expand": "C",
    "In the tree: zoom in, zoom out, show all": "+, −, 0",
}


def add_commands(window: MainWindow) -> None:
    controller, session, add = window.controller, window.session, window.add_command
    window.menus["File"].addSeparator()
    add("File", "&Quit", window.close, "Ctrl+Q")

    undo = add("Edit", "&Undo", session.undo, QKeySequence.StandardKey.Undo)
    redo = add("Edit", "&Redo", session.redo, ["Ctrl+Shift+Z", "Ctrl+Y"])
    clear = add(
        "Edit", "Clear &highlight", lambda: session.look(selection=None, node=None), "Ctrl+D"
    )

    train = add("Train", "&Train", controller.train, "Ctrl+R")
    grow = add("Train", "&Add one tree", controller.add_tree, "Ctrl+T")
    pause = add("Train", "Pause or &resume training", controller.toggle_pause)
    stop = add("Train", "&Stop training", controller.stop, "Ctrl+.")
    window.menus["Train"].addSeparator()
    add(
        "Train",
        "&Play or pause",
        lambda: controller.playback.play(not controller.playback.playing),
        "Space",
    )
    add("Train", "Step &on", lambda: controller.playback.step(1), "Right")
    add("Train", "Step &back", lambda: controller.playback.step(-1), "Left")
    add("Train", "Go to the sta&rt", lambda: controller.playback.go_to(0), "Home")
    add("Train", "Go to the &end", controller.playback.go_to_end, "End")

    add(
        "Help",
        "&Keyboard shortcuts",
        lambda: _show(window, "Keyboard shortcuts", _keys(window)),
        "F1",
    )
    add("Help", "&About gbviz", lambda: _show(window, "About gbviz", _about()))

    def refresh() -> None:
        stack = session.undo_stack
        for action, verb, steps in (undo, "&Undo", stack.done), (redo, "&Redo", stack.undone):
            action.setEnabled(bool(steps))
            what = steps[-1].label.replace("&", "&&") if steps else ""
            action.setText(f"{verb} {what[:1].lower()}{what[1:]}".strip())
        clear.setEnabled(session.focus.selection is not None or session.focus.node is not None)
        for action in (train, grow):
            action.setEnabled(session.document.imported is None)
        for action in (pause, stop):
            action.setEnabled(controller.is_running)

    controller.changed.connect(refresh)


def _keys(window: MainWindow) -> str:
    native = QKeySequence.SequenceFormat.NativeText
    keys = {n: a.shortcut().toString(native) for n, a in window.commands.items() if a.shortcuts()}
    cells = [
        f"<td>{html.escape(name)}</td><td><b>{html.escape(key)}</b></td>"
        for name, key in (keys | _OTHER_KEYS).items()
    ]
    half = (len(cells) + 1) // 2
    pairs = zip(cells[:half], [*cells[half:], ""], strict=False)
    lines = "".join(f"<tr>{left}<td width=20></td>{right}</tr>" for left, right in pairs)
    return f"<table cellpadding=3 style='white-space:pre'>{lines}</table>"


def _about() -> str:
    return (
        f"<b>gbviz {version('gbviz')}</b><p>Makes gradient boosting visible, tree by tree.</p>"
        "<p>MIT licence. The built-in data sets are credited in data/SOURCES.md.</p>"
    )


def _show(window: MainWindow, title: str, rich_text: str) -> None:
    box = QMessageBox(QMessageBox.Icon.NoIcon, title, rich_text, parent=window)
    box.finished.connect(box.deleteLater)
    box.open()
