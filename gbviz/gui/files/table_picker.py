"""Asks which of the tables behind pinned runs may go into a project."""

from collections.abc import Callable

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QDialog, QListWidget, QListWidgetItem, QWidget

from gbviz.gui import theme
from gbviz.gui.widgets.controls import button
from gbviz.gui.widgets.labels import label
from gbviz.gui.widgets.layout import STRETCH, column, row
from gbviz.state.document import Pin
from gbviz.text.numbers import counted

_QUESTION = (
    "Some pinned runs were made on data that is not on screen. A run is saved only with its "
    "whole table, which anyone with the file can read. Tick the tables that may go in."
)
_SHOWN_TABLES = 8
_LINE_PIXELS = 26


class TablePicker(QDialog):
    def __init__(
        self, parent: QWidget, groups: list[list[Pin]], picked: Callable[[list[Pin]], object]
    ) -> None:
        """`groups` has the pins of each table; `picked` gets those of the ticked ones."""
        super().__init__(parent)
        self.setWindowTitle("Save project")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._groups, self._picked = groups, picked
        self.tables = QListWidget()
        self.tables.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.tables.setAccessibleName("Tables that may go in")
        self.tables.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        for pins in groups:
            source = pins[0].document.source
            size = f"{counted(len(source.table), 'row')}, {counted(len(pins), 'pinned run')}"
            item = QListWidgetItem(f"{source.name}  ·  {size}", self.tables)
            item.setSizeHint(QSize(0, theme.px(_LINE_PIXELS)))
            is_public = source.builtin and source.test_table is None
            item.setCheckState(Qt.CheckState.Checked if is_public else Qt.CheckState.Unchecked)
        lines = min(len(groups), _SHOWN_TABLES)
        self.tables.setFixedHeight(lines * theme.px(_LINE_PIXELS) + theme.px(4))
        self.save_button = button("Save", self._save, role="primary")
        self.save_button.setDefault(True)
        buttons = row(STRETCH, button("Cancel", self.reject), self.save_button)
        layout = column(label(_QUESTION, wrap=True), self.tables, buttons, spacing=10)
        layout.setContentsMargins(16, 14, 16, 14)
        self.setLayout(layout)
        self.setFixedWidth(theme.px(460))

    def _save(self) -> None:
        ticked = [
            pin
            for place, pins in enumerate(self._groups)
            if self.tables.item(place).checkState() == Qt.CheckState.Checked
            for pin in pins
        ]
        self.accept()
        self._picked(ticked)
