"""In place of the settings: how an imported model was trained, and what it was checked against."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from gbviz.gui.controller import Controller
from gbviz.gui.panel.cell_table import CellTable
from gbviz.gui.widgets.labels import breakable, label
from gbviz.gui.widgets.layout import column
from gbviz.text.imported import imported_facts


class ImportedSection(QWidget):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._session = controller.session
        self.heading, self.check = label(wrap=True), label("", "muted", wrap=True)
        self.heading.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.settings = CellTable()
        self.setLayout(column(label("Model", "title"), self.heading, self.settings, self.check))
        controller.changed.connect(self._refresh)
        controller.restyled.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        model = self._session.document.imported
        self.setHidden(model is None)
        if model is not None:
            facts = imported_facts(model)
            self.heading.setText(breakable(facts.heading[:200]))
            self.settings.show_lines([*facts.settings])
            self.check.setText(breakable(facts.check))
