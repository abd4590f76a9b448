"""The question that holds back an edit which would break a monotonic constraint."""

from PySide6.QtWidgets import QWidget

from gbviz.gui.controller import Controller
from gbviz.gui.widgets.controls import button
from gbviz.gui.widgets.labels import label
from gbviz.gui.widgets.layout import row
from gbviz.state.snapshot import Snapshot
from gbviz.text.splits import split_text


class BreachBar(QWidget):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._editor = editor = controller.session.split_editor
        self.message = label("", "problem", wrap=True)
        self.apply_button = button(
            "Apply anyway", lambda: editor.commit(anyway=True), "Make this edit all the same"
        )
        self.cancel_button = button("Cancel", editor.abandon, "Leave the model as it is (Esc)")
        self.setLayout(row((self.message, 1), self.apply_button, self.cancel_button))
        self.hide()

    def show_snapshot(self, snapshot: Snapshot) -> None:
        if trial := self._editor.held:
            split, model = trial.split, snapshot.model
            change = split_text(split, model, snapshot.data) if split else "a leaf here"
            self.message.setText(f"Not applied: {change} would break {trial.breach}.")
        self.setVisible(trial is not None)
