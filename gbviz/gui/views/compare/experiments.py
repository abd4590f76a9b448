"""The switch that keeps experiments out of an imported model's way."""

from PySide6.QtCore import QObject, Signal

from gbviz.gui.controller import Controller
from gbviz.gui.widgets.controls import button
from gbviz.text.display.unscored import why_no_training

_TIP = "Train other models on these rows: all five methods, tuning, and forests"


class Experiments(QObject):
    """They train other models, so beside an imported one they show only on request."""

    changed = Signal(bool)

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self._session = controller.session
        self.are_offered = self._could_train = True
        self.button = button("Experiments", self.catch_up, _TIP, "quiet")
        self.button.setCheckable(True)
        controller.changed.connect(self.catch_up)

    def offer(self) -> None:
        if not self.are_offered:
            self.button.click()

    def catch_up(self) -> None:
        document = self._session.document
        is_imported, data = document.imported is not None, document.source.dataset
        can_train = why_no_training(data) is None
        self.button.setVisible(is_imported and can_train)
        if self._could_train and not can_train:
            self.button.setChecked(False)
        self._could_train = can_train
        if (offered := not is_imported or self.button.isChecked()) != self.are_offered:
            self.are_offered = offered
            self.changed.emit(offered)
