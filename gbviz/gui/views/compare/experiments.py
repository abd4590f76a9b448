"""The switch that keeps experiments out of an imported model's way."""

from PySide6.QtCore import QObject, Signal

from gbviz.gui.controller import Controller
from gbviz.gui.widgets.controls import button

_TIP = "Train other models on these rows: all five methods, tuning, and forests"


class Experiments(QObject):
    """They train other models, so beside an imported one they show only on request."""

    changed = Signal(bool)

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self._session = controller.session
        self.are_offered = True
        self.button = button("Experiments", self.catch_up, _TIP, "quiet")
        self.button.setCheckable(True)
        controller.changed.connect(self.catch_up)

    def offer(self) -> None:
        if not self.are_offered:
            self.button.click()

    def catch_up(self) -> None:
        is_imported = self._session.document.imported is not None
        self.button.setVisible(is_imported)
        if (offered := not is_imported or self.button.isChecked()) != self.are_offered:
            self.are_offered = offered
            self.changed.emit(offered)
