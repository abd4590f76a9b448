"""The Help menu: the glossary, the keys, and the version."""

import html
from importlib.metadata import version
from typing import TYPE_CHECKING

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QMessageBox, QTextBrowser

from gbviz.gui import theme
from gbviz.gui.widgets.layout import column
from gbviz.text.glossary import GLOSSARY

if TYPE_CHECKING:
    from gbviz.gui.main_window import MainWindow

_OTHER_KEYS = {
    "In a plot: zoom, pan, reset": "Wheel, Shift+drag, double-click",
    "In the tree: go to the parent, or a child": "Up, Down",
    "In the tree: go to the other child": "Shift+Left, Shift+Right",
    "In the tree: ask why this split": "Enter",
    "In the tree: collapse or expand": "C",
    "In the tree: zoom in, zoom out, reset": "+, −, 0",
}


def add_help(window: MainWindow) -> None:
    add, keys = window.add_command, "Keyboard shortcuts"
    add("Help", "&Glossary", lambda: _show_glossary(window))
    add("Help", f"&{keys}", lambda: _show(window, keys, _keys(window)), "F1")
    add("Help", "&About gbviz", lambda: _show(window, "About gbviz", _about()))


def _show_glossary(window: MainWindow) -> None:
    """It stays open beside the window."""
    if (dialog := window.findChild(QDialog, "glossary")) is None:
        dialog = QDialog(window)
        dialog.setObjectName("glossary")
        dialog.setWindowTitle("Glossary")
        lines = "".join(
            f"<tr><td style='white-space:pre'><b>{html.escape(name)}</b></td>"
            f"<td>{html.escape(meaning)}</td></tr>"
            for name, _, meaning in GLOSSARY
        )
        text, buttons = QTextBrowser(), QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        text.setHtml(f"<table cellpadding=5>{lines}</table>")
        buttons.rejected.connect(dialog.reject)
        layout = column((text, 1), buttons)
        layout.setContentsMargins(12, 12, 12, 12)
        dialog.setLayout(layout)
        dialog.resize(theme.px(620), theme.px(480))
    dialog.show()
    dialog.raise_()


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
