"""Editors of the settings that hold a number for each class or feature."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtWidgets import QWidget

from gbviz.gui import theme
from gbviz.gui.controller import Controller
from gbviz.gui.widgets.controls import Choice, Segments
from gbviz.gui.widgets.fields import Field
from gbviz.gui.widgets.labels import Line, describe, label
from gbviz.gui.widgets.layout import STRETCH, column, holding, row
from gbviz.model.row_weights import class_weights
from gbviz.model.setting_spec import SettingSpec
from gbviz.state.document import Document
from gbviz.state.fitting_settings import constrainable

_BY_CLASS = "by class"
_DIRECTIONS = {1: "rises", -1: "falls", 0: "free"}
_MOST_CONSTRAINTS_LISTED = 12


class _Lines[Editor: QWidget](QWidget):
    """A name and an editor on each line. Lines are made when they are first needed."""

    def __init__(self, after: QWidget, make: Callable[[int], Editor]) -> None:
        super().__init__()
        self.names: list[str] = []
        self.editors: list[Editor] = []
        self._lines: list[tuple[QWidget, Line]] = []
        self._make, self._last_in_tab_order = make, after
        self._layout = column(spacing=2)
        self._layout.setContentsMargins(10, 0, 0, 0)
        self.setLayout(self._layout)

    def show_names(self, names: list[str]) -> None:
        self.names = names
        while len(self._lines) < len(names):
            self._add_line()
        for at, (line, name) in enumerate(self._lines):
            line.setVisible(at < len(names))
            name.setText(names[at] if at < len(names) else "")
        self.setVisible(bool(names))

    def _add_line(self) -> None:
        name, editor = Line("text"), self._make(len(self._lines))
        line = holding(row((name, 1), editor, spacing=2))
        self._layout.addWidget(line)
        self._lines.append((line, name))
        self.editors.append(editor)
        for stop in editor.buttons.values() if isinstance(editor, Segments) else [editor]:
            QWidget.setTabOrder(self._last_in_tab_order, stop)  # or it comes last in the window
            self._last_in_tab_order = stop


class _NamedRow(QWidget):
    """The setting's label and a drop-down, above its lines."""

    slider = None

    def __init__(self, controller: Controller, spec: SettingSpec) -> None:
        super().__init__()
        self._controller, self._spec = controller, spec
        self._tip = f"{spec.name}\n{spec.help}"
        describe(self, spec.label, self._tip)
        self.editor = Choice(spec.label, tip=self._tip)
        self._layout = column(row(label(spec.label), STRETCH, self.editor, spacing=2), spacing=2)
        self.setLayout(self._layout)

    def _set(self, value: Any) -> None:
        session = self._controller.session
        with self._controller.reporting():
            document = session.document.with_setting(self._spec.name, value)
            session.change(document, f"Change {self._spec.label.lower()}")


class ClassWeightRow(_NamedRow):
    def __init__(self, controller: Controller, spec: SettingSpec) -> None:
        super().__init__(controller, spec)
        self._numbers: dict[str, float] = {}
        options = {**spec.words, _BY_CLASS: _BY_CLASS}
        self.editor.set_options({value: text.capitalize() for value, text in options.items()})
        self.editor.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToContents)
        self.editor.chosen.connect(lambda v: self._set(self._numbers if v == _BY_CLASS else v))
        self.lines = _Lines(self.editor, self._field)
        self._layout.addWidget(self.lines)

    def show_document(self, document: Document) -> None:
        data, chosen = document.source.dataset, document.settings.class_weight
        numbers = class_weights(data, document.settings).tolist()
        if isinstance(chosen, str):  # as shown, since typing over one keeps the others
            numbers = [float(f"{number:.4g}") for number in numbers]
        self._numbers = dict(zip(data.target.class_names, numbers, strict=True))
        self.editor.show_value(_BY_CLASS if isinstance(chosen, tuple) else chosen)
        self.lines.show_names(list(self._numbers) if chosen else [])
        for name, field in zip(self.lines.names, self.lines.editors, strict=False):
            describe(field, f"Weight of {name}")
            field.show_text(f"{self._numbers[name]:.12g}")

    def _field(self, line: int) -> Field:
        return Field(self._controller, "", partial(self._set_number, line), width=64)

    def _set_number(self, line: int, text: str) -> None:
        one = replace(self._spec, label="A class's weight", each="", words={})
        self._set(self._numbers | {self.lines.names[line]: one.parse(text)})


class ConstraintRow(_NamedRow):
    """Only constrained features get a line, so that it stays small with thousands of them."""

    def __init__(self, controller: Controller, spec: SettingSpec) -> None:
        super().__init__(controller, spec)
        self._signs: dict[str, int] = {}
        self._latest: str | None = None
        self.editor.setMinimumWidth(theme.px(120))
        self.editor.chosen.connect(self._add)
        self.lines, self.others = _Lines(self.editor, self._directions), Line(size=0.92)
        self.subject = Line(size=0.92)
        self._layout.addWidget(self.subject)
        self._layout.addWidget(self.lines)
        self._layout.addWidget(self.others)

    def show_document(self, document: Document) -> None:
        names = constrainable(document.source.dataset)
        self._signs = dict(document.settings.monotonic_cst or ())
        self.editor.set_options({None: "Add a feature…"} | {name: name for name in names})
        self.editor.show_value(None)
        listed = [name for name in names if name in self._signs]
        if others := listed[_MOST_CONSTRAINTS_LISTED:]:
            del listed[_MOST_CONSTRAINTS_LISTED:]
            listed[-1] = self._latest if self._latest in others else listed[-1]
        self.others.setText(f"and {len(others):,} more; choose one to see it")
        self.others.setVisible(bool(others))
        self.lines.show_names(listed)
        classes = document.source.dataset.target.class_names
        what = f"the probability of {classes[-1]}" if classes else "the prediction"
        self.subject.setText(f"in {what}")
        self.subject.setVisible(bool(classes and listed))
        for name, segments in zip(listed, self.lines.editors, strict=False):
            segments.show_value(self._signs[name])
            for sign, each in segments.buttons.items():
                effect = f"only {'rise' if sign > 0 else 'fall'}" if sign else "rise and fall"
                describe(each, f"{name} {each.text()}", f"As {name} grows, {what} may {effect}")

    def _directions(self, line: int) -> Segments:
        segments = Segments(_DIRECTIONS)
        segments.chosen.connect(
            lambda sign: self._set(self._signs | {self.lines.names[line]: sign})
        )
        return segments

    def _add(self, name: str | None) -> None:
        if name is not None:
            self._latest = name
            self._set({name: 1} | self._signs)
            self.show_document(self._controller.session.document)
