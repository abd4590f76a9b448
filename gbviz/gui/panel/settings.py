"""One row per setting, derived from its declaration."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QWidget

from gbviz.gui.controller import Controller
from gbviz.gui.panel.named_settings import ClassWeightRow, ConstraintRow
from gbviz.gui.widgets.controls import Choice, button
from gbviz.gui.widgets.fields import Field, Slider
from gbviz.gui.widgets.labels import describe, label
from gbviz.gui.widgets.layout import STRETCH, column, holding, row
from gbviz.model.setting_spec import SettingSpec
from gbviz.model.settings import SPECS
from gbviz.state.document import Document
from gbviz.state.fitting_settings import is_offered, methods_for

_ROUND_NUMBERS = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8, 9)
_MOST_EVEN_STOPS = 20


def slider_stops(spec: SettingSpec) -> list[Any]:
    """Every whole number of a short range, else round numbers on a log scale."""
    assert spec.slider is not None and spec.number is not None
    low, high = spec.slider
    if spec.number is int and high - low < _MOST_EVEN_STOPS:
        return [*range(int(low), int(high) + 1), *spec.words]
    powers = range(math.floor(math.log10(low)), math.floor(math.log10(high)) + 1)
    stops = {spec.number(float(f"{n}e{power}")) for power in powers for n in _ROUND_NUMBERS}
    return sorted(stop for stop in stops if low <= stop <= high)


def _nearest(stops: Sequence[Any], value: Any) -> int:
    """On a log scale, on which a full depth is the greatest and 0 the least."""
    sizes = np.log([max(n, 1e-300) if isinstance(n, int | float) else 1e9 for n in (*stops, value)])
    return int(np.abs(sizes[:-1] - sizes[-1]).argmin())


class SettingRow(QWidget):
    changed = Signal()  # by the user

    def __init__(
        self,
        controller: Controller,
        spec: SettingSpec,
        stops: Sequence[Any] = (),
        in_one_line: bool = False,
    ) -> None:
        """`stops` take the place of the slider's usual ones."""
        super().__init__()
        self._controller, self._spec = controller, spec
        tip = f"{spec.name}\n{spec.help}"
        describe(self, spec.label, tip)
        self.editor: Field | Choice | QCheckBox
        if spec.number is not None:
            self.editor = Field(
                controller, spec.label, lambda text: self._set(spec.parse(text)), tip, 64
            )
        elif True in spec.words:
            self.editor = QCheckBox()
            self.editor.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            describe(self.editor, spec.label, tip)
            self.editor.clicked.connect(self._set)
        else:
            self.editor = Choice(spec.label, spec.words, tip)
            self.editor.chosen.connect(self._set)
        if in_one_line:
            layout = row(label(spec.label, "title"), self.editor, spacing=8)
        elif spec.name == "method":  # it heads the settings
            layout = column(row(label("Model", "title"), (self.editor, 1), spacing=8))
        else:
            layout = column(row(label(spec.label), STRETCH, self.editor, spacing=2), spacing=1)
        self.slider = None
        if stops or spec.slider is not None:
            self._stops = stops or slider_stops(spec)
            self.slider = Slider()
            describe(self.slider, spec.label, tip)
            self.slider.valueChanged.connect(lambda stop: self._set(self._stops[stop]))
            self.slider.sliderReleased.connect(controller.session.end_gesture)
            layout.addWidget(self.slider)
        self.setLayout(layout)

    def show_document(self, document: Document) -> None:
        value = getattr(document.settings, self._spec.name)
        if self._spec.name == "method" and isinstance(self.editor, Choice):
            self._offer_methods(self.editor, methods_for(document.source.dataset))
        if isinstance(self.editor, Field):
            self.editor.show_text(self._spec.text(value))
        elif isinstance(self.editor, Choice):
            self.editor.show_value(value)
        else:
            self.editor.setChecked(value)
        if self.slider is not None:
            self.slider.show_value(_nearest(self._stops, value), len(self._stops) - 1)

    def _offer_methods(self, choice: Choice, methods: list[str]) -> None:
        choice.set_options({method: self._spec.words[method] for method in methods})
        why = "\nWith an offset, only gradient boosting applies." * (len(methods) == 1)
        describe(choice, self._spec.label, f"method\n{self._spec.help}{why}")

    def _set(self, value: Any) -> None:
        session, dragging = (
            self._controller.session,
            bool(self.slider and self.slider.isSliderDown()),
        )
        with self._controller.reporting():
            document = session.document.with_setting(self._spec.name, value)
            session.change(document, f"Change {self._spec.label.lower()}", dragging=dragging)
            self.changed.emit()
        if isinstance(self.editor, Choice):  # which would go on showing a value that was refused
            self.show_document(session.document)


_ROWS: dict[str, Any] = {"": SettingRow, "class": ClassWeightRow, "feature": ConstraintRow}


class SettingsSection(QWidget):
    opened = Signal()  # the further settings were shown

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._session = controller.session
        self._shown: object = None
        self.rows: dict[str, SettingRow | ClassWeightRow | ConstraintRow] = {
            name: _ROWS[spec.each](controller, spec) for name, spec in SPECS.items()
        }
        self.more_layout = column(*(r for name, r in self.rows.items() if not SPECS[name].basic))
        self._more = holding(self.more_layout)
        self._more.hide()
        self.more_button = button("", self._toggle_more, "Show or hide more settings", "link")
        basic = (r for name, r in self.rows.items() if SPECS[name].basic)
        self.setLayout(column(*basic, row(self.more_button, STRETCH), self._more, spacing=4))
        controller.changed.connect(self._refresh)
        self._refresh()

    def _toggle_more(self) -> None:
        self._more.setVisible(self._more.isHidden())
        self._shown = None
        self._refresh()
        if not self._more.isHidden():
            self.opened.emit()

    def _refresh(self) -> None:
        document = self._session.document
        settings, task, data = document.settings, document.task, document.source.dataset
        if self._shown == (settings, data):
            return
        self._shown = (settings, data)
        for name, each in self.rows.items():
            each.setHidden(not is_offered(name, settings, data))
            # The editors by class and by feature work in proportion to the data.
            if not each.isHidden() and not (SPECS[name].each and self._more.isHidden()):
                each.show_document(document)
        changed = sum(not SPECS[name].basic for name in settings.changed_from_defaults(task))
        text = "More settings…" if self._more.isHidden() else "Fewer settings"
        self.more_button.setText(text + (f" ({changed} changed)" if changed else ""))
