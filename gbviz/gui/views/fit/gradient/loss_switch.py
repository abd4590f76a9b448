"""The buttons that change the model's loss."""

from functools import partial

from PySide6.QtWidgets import QWidget

from gbviz.gui.controller import Controller
from gbviz.gui.widgets.controls import Choice, button
from gbviz.gui.widgets.labels import describe
from gbviz.gui.widgets.layout import STRETCH, row
from gbviz.io.builtin import BUILTINS
from gbviz.model.losses import REGRESSION_LOSSES
from gbviz.model.losses.log_loss import LogLoss
from gbviz.state.document import Document
from gbviz.state.fitting_settings import losses_for

_LABELS = {name: loss.label for name, loss in (REGRESSION_LOSSES | {LogLoss.name: LogLoss}).items()}
_USUAL = ("squared_error", "absolute_error", "huber", LogLoss.name)
_DATA_WITH_CLASSES, _DATA_WITH_NUMBERS = "circles", "sine"


class LossSwitch(QWidget):
    """Log loss needs classes and the others numbers, so the way between them is other data."""

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self.setProperty("in_figures", False)
        self.buttons = {
            name: button(_LABELS[name], partial(self._choose, name), role="quiet")
            for name in _USUAL
        }
        for each in self.buttons.values():
            each.setCheckable(True)
        self.others = Choice("Other losses", {None: "Other"}, "The other losses that suit the data")
        self.others.setMinimumWidth(40)  # in a narrow card it gives way, and not the buttons
        self.others.chosen.connect(self._choose)
        self.setLayout(row(*self.buttons.values(), STRETCH, self.others, spacing=0))
        self._data: object = None
        self._offered: list[str] = []

    def show_document(self, document: Document) -> None:
        data = document.source.dataset
        if data is not self._data:
            self._data, self._offered = data, losses_for(data)
        has_classes = LogLoss.name in self._offered
        current = LogLoss.name if has_classes else document.settings.loss
        for name, each in self.buttons.items():
            is_offered, title = name in self._offered, BUILTINS[_data_for(name)].title
            needs = "a number to predict" if has_classes else "classes"
            tip = "Train with this loss" if is_offered else f"It needs {needs}, so it opens {title}"
            each.setVisible(is_offered or name in (_USUAL[0], LogLoss.name))
            each.setText(_LABELS[name] + "…" * (not is_offered))
            each.setChecked(name == current)
            describe(each, _LABELS[name], tip)
        others = {name: _LABELS[name] for name in self._offered if name not in _USUAL}
        self.others.setVisible(bool(others))
        self.others.set_options({None: "Other", **others})
        self.others.show_value(current if current in others else None)

    def _choose(self, name: str | None) -> None:
        session = self._controller.session
        if name is not None and name not in self._offered:
            self._controller.builtin_requested.emit(_data_for(name))
        elif name in REGRESSION_LOSSES:
            with self._controller.reporting():
                session.change(session.document.with_setting("loss", name), "Change loss")
                if not session.live:  # the picture is what the button is for
                    session.train()
        self.show_document(session.document)


def _data_for(loss: str) -> str:
    return _DATA_WITH_CLASSES if loss == LogLoss.name else _DATA_WITH_NUMBERS
