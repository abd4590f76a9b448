"""The one setting that a step puts on the slide."""

from PySide6.QtWidgets import QWidget

from gbviz.gui import theme
from gbviz.gui.controller import Controller
from gbviz.gui.panel.settings import SettingRow
from gbviz.gui.widgets.layout import row
from gbviz.model.settings import SPECS
from gbviz.state.fitting_settings import is_offered
from gbviz.state.lessons.lesson import LessonStep

_SLIDER_PIXELS = 170


class StepSlider(QWidget):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller, self._session = controller, controller.session
        self.control: SettingRow | None = None
        self._name = ""
        self._layout = row()
        self.setLayout(self._layout)
        self.hide()
        controller.changed.connect(self._refresh)
        controller.restyled.connect(self._refresh)

    def show_step(self, step: LessonStep | None) -> None:
        if self.control is not None:
            self.control.hide()
            self.control.deleteLater()
        self.control, self._name = None, step.slider if step else ""
        if step and step.slider:
            self.control = SettingRow(self._controller, SPECS[step.slider], step.stops, True)
            self.control.changed.connect(self._train)
            self._layout.addWidget(self.control)
        self._refresh()

    def _train(self) -> None:
        """The slide has no Train button, so it retrains even where the panel would wait."""
        if not self._session.live:
            self._session.train()

    def _refresh(self) -> None:
        control, document = self.control, self._session.document
        if control is None or document.imported is not None:
            self.hide()
            return
        self.setVisible(is_offered(self._name, document.settings, document.source.dataset))
        control.show_document(document)
        if control.slider is not None:
            control.slider.setFixedWidth(theme.px(_SLIDER_PIXELS))
