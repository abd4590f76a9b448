"""The import dialog's controls. Each shows what is in force, and turns a choice into a request."""

import re
from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFormLayout, QLineEdit, QSpinBox, QWidget

from gbviz.gui import theme
from gbviz.gui.files.prompts import TABLES, choose_to_read
from gbviz.gui.widgets.controls import Choice
from gbviz.gui.widgets.labels import describe, label
from gbviz.io.preparation.recipe import Recipe
from gbviz.io.tables import SEPARATORS, ReadOptions
from gbviz.io.tables.values.dates import AMBIGUOUS
from gbviz.model.data.holdout import SplitKind
from gbviz.model.data.target import Task
from gbviz.state.files.importing import ImportRequest, Preview
from gbviz.state.files.joining.attach_data import FIND

_ENCODINGS = {
    "utf_8": "UTF-8",
    "utf_16": "UTF-16",
    "cp1252": "Western (1252)",
    "cp1250": "Central European (1250)",
    "cp1251": "Cyrillic (1251)",
    "cp1253": "Greek (1253)",
    "cp1254": "Turkish (1254)",
    "cp1255": "Hebrew (1255)",
    "cp1256": "Arabic (1256)",
    "cp1257": "Baltic (1257)",
    "cp874": "Thai (874)",
    "cp932": "Japanese (Shift JIS)",
    "gb18030": "Chinese (GB 18030)",
    "big5": "Chinese (Big5)",
    "cp949": "Korean (949)",
    "mac_roman": "Mac Roman",
}
_READING: dict[str, tuple[str, dict[Any, str]]] = {
    "sheet": ("Sheet", {}),
    "encoding": ("Encoding", _ENCODINGS),
    "separator": ("Separator", SEPARATORS),
    "decimal": ("Decimals", {".": "Point: 1.5", ",": "Comma: 1,5"}),
    "header": ("First row", {True: "Column names", False: "Data"}),
}
_DATE_ORDERS = {None: "Choose…", True: "Day first: 31/12", False: "Month first: 12/31"}
_SPLITS: dict[str, str] = {
    SplitKind.RANDOM: "A random share",
    SplitKind.TIME: "The latest rows",
    SplitKind.GROUP: "Whole groups",
}
_NO_TEST, _FILE, _ANOTHER_FILE = "none", "file", "another file"


class Choices(QWidget):
    changed = Signal()

    request: ImportRequest

    def __init__(self) -> None:
        super().__init__()
        self._split: str | None = None
        self._split_by: str | None = None
        self._columns: list[str] = []
        self._n_rows = 0
        self._form = QFormLayout(self, horizontalSpacing=10, verticalSpacing=6)
        self._form.setContentsMargins(0, 0, 0, 0)
        self._form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self._form.addRow(label("What to predict", "title"))
        self.purpose = self._choice("Rows for", self._set_purpose)
        self.purpose.set_options({True: "The open model", False: "Training a new model"})
        self.target = self._choice("Target", lambda name: self.use_as("target", name))
        self.task = self._choice("Task", lambda task: self.choose(task=task))
        self.test = self._choice("Test rows", self._set_test)
        self.split_by = self._choice("Split by", self._set_split_by)
        self.share = self._number("Share", 90, lambda n: self.choose(test_share=n / 100))
        self.share.setSuffix(" %")
        heading = label("How to read it", "title")
        heading.setContentsMargins(0, 12, 0, 0)
        self._form.addRow(heading)
        self.reading = {
            name: self._choice(text, lambda value, name=name: self._read_with(**{name: value}))  # type: ignore[misc]
            for name, (text, _) in _READING.items()
        }
        self.skip = self._number("Skip lines", 10**6, lambda n: self._read_with(skip_lines=n))
        self.dates = self._choice("Dates", lambda first: self.choose(day_first=first))
        self.dates.set_options(_DATE_ORDERS)
        self.missing = QLineEdit(placeholderText="such as −200, none")
        describe(self.missing, "Also missing", "Besides blanks, NA, n/a and ?; with commas between")
        self.missing.textEdited.connect(self._set_missing)
        self._form.addRow("Also missing", self.missing)
        self.setFixedWidth(theme.px(270))

    def begin(self, request: ImportRequest) -> None:
        self.request = request
        self.missing.setText(", ".join(request.recipe.missing_markers))

    def show_preview(self, preview: Preview) -> None:
        request = self.request = preview.request
        reading, source, recipe = preview.reading, preview.source, request.recipe
        targets: dict[Any, str] = {None: "None"} if request.joins else {}
        targets |= {name: name for name in (reading.table.columns if reading else ())}
        _show(self.target, targets, source and source.recipe.target)
        found = source.dataset.target.task if source and not preview.problem else None
        tasks: dict[Any, str] = {str(task): task.capitalize() for task in Task}
        _show(self.task, tasks, recipe.task or found)
        self.purpose.show_value(request.joins)
        self.dates.show_value(recipe.day_first)
        # What the recipe leaves open is shown as it turned out.
        if source and not preview.problem:
            recipe = recipe.splitting(source.split)
        self._split, self._split_by = recipe.split, recipe.split_by
        self._columns = list(reading.table.columns) if reading else []
        self._n_rows = len(reading.table) if reading else 0
        self._show_test()
        self._show_reading(preview)
        roles = source.roles.values() if source and not request.joins else ()
        in_doubt = any(use.reason == AMBIGUOUS for use in roles) or AMBIGUOUS in preview.problem
        self._form.setRowVisible(self.dates, in_doubt or recipe.day_first is not None)
        self._form.setRowVisible(self.purpose, request.model is not None)
        self._form.setRowVisible(self.task, not request.joins)

    def choose(self, **changes: Any) -> None:
        self._set(self.request.choosing(**changes))

    def take_causes(self, chosen: Recipe) -> None:
        """The user's word on how a finished model was trained, after which gbviz tries no more."""
        recipe = self.request.recipe.under(chosen.causes)
        recipe = replace(recipe, accept_mismatch=chosen.accept_mismatch, roles=chosen.roles)
        self._set(replace(self.request, recipe=recipe, finds_causes=False))

    def use_as(self, use: str, name: str | None) -> None:
        """Make a column the "target", the "weight" or the "offset"."""
        recipe = self.request.recipe.using(use, name)
        if use != "target" and recipe.target is None and not self.request.joins:
            recipe = replace(recipe, target=FIND, task=None)
        if use == "target":  # what was known of the last one does not hold for this
            recipe = replace(recipe, class_order=(), target_transform=None)
        self._set(replace(self.request, recipe=recipe))

    def _show_test(self) -> None:
        """A finished model may have been trained on any of its rows, so none are split off."""
        request, split = self.request, self._split
        tests = {_NO_TEST: "None"} if request.joins else dict(_SPLITS)
        shown: str | None
        if request.test is not None:
            shown, test = _FILE, request.test
            tests[_FILE] = test.name if isinstance(test, Path) else "Its own test table"
        elif request.joins and not request.recipe.test_share:
            shown = _NO_TEST
        else:  # a model's rows are split only in a project that was saved so
            shown = split
            tests |= {kind: text for kind, text in _SPLITS.items() if kind == split}
        _show(self.test, {**tests, _ANOTHER_FILE: "From a file…"}, shown)
        columns: dict[Any, str] = {None: "Choose…"} if self._split_by is None else {}
        _show(self.split_by, columns | {name: name for name in self._columns}, self._split_by)
        splits = request.test is None and not request.joins
        self._form.setRowVisible(self.split_by, splits and split not in (None, SplitKind.RANDOM))
        self._form.setRowVisible(self.share, splits)
        _show_number(self.share, round(request.recipe.share_for(self._n_rows) * 100))

    def _show_reading(self, preview: Preview) -> None:
        request, reading = preview.request, preview.reading
        options, sheets = (reading.options, reading.sheets) if reading else (request.options, ())
        readable = request.content is not None
        for name, choice in self.reading.items():
            value = getattr(options, name)
            offered = {sheet: sheet for sheet in sheets} if name == "sheet" else _READING[name][1]
            applies = value is not None or (reading is None and name != "sheet")
            is_decoded = name == "encoding" and isinstance(request.content, str)
            self._form.setRowVisible(choice, readable and applies and not is_decoded)
            if offered:  # a sheet that cannot be read leaves the others on offer
                _show(choice, offered, value)
        self._form.setRowVisible(
            self.skip, readable and (not reading or options.header is not None)
        )
        _show_number(self.skip, options.skip_lines or 0)

    def _choice(self, text: str, chosen: Callable[[Any], object]) -> Choice:
        choice = Choice(text)
        choice.chosen.connect(chosen)
        self._form.addRow(text, choice)
        return choice

    def _number(self, text: str, most: int, changed: Callable[[int], object]) -> QSpinBox:
        box = QSpinBox(maximum=most)
        describe(box, text)
        box.valueChanged.connect(changed)
        self._form.addRow(text, box)
        return box

    def _set(self, request: ImportRequest) -> None:
        self.request = request
        self.changed.emit()

    def _read_with(self, **changes: Any) -> None:
        request = self.request
        if "sheet" in changes:  # what was said of one sheet does not hold for the next
            changes = asdict(ReadOptions()) | changes
        self._set(request.reading_with(**changes))

    def _set_purpose(self, joins: bool) -> None:
        request = self.request.training()
        self._set(request.joining(request.model).choosing(offset=None) if joins else request)

    def _set_missing(self, text: str) -> None:
        markers = (marker.strip() for marker in re.split("[,;]", text.replace("−", "-")))
        self.choose(missing_markers=tuple(filter(None, markers)))

    def _set_split_by(self, name: str | None) -> None:
        self.choose(split=self._split, split_by=name)

    def _set_test(self, kind: str) -> None:
        def chosen(paths: list[Path]) -> None:
            request = self.request.testing_on(paths[0])
            is_settled = request.recipe.split_by is not None  # it still says how to validate
            self._set(request if is_settled else request.choosing(split=None))

        request = self.request.testing_on(None)
        if kind == _NO_TEST:
            self._set(request.choosing(test_share=0))
        elif kind in _SPLITS:
            column = self._split_by if kind == self._split else None
            self._set(request.choosing(split=str(kind), split_by=column))
        elif kind == _ANOTHER_FILE:
            self._show_test()
            content = self.request.content
            folder = content.parent if isinstance(content, Path) else Path.cwd()
            choose_to_read(self, "Test rows", folder, f"Tables ({TABLES})", chosen)


def _show(choice: Choice, options: Mapping[Any, str], value: Any) -> None:
    """A value that is not among the options is offered too."""
    extra = (
        {} if value in options else {value: "Automatic" if value in (None, FIND) else str(value)}
    )
    choice.set_options({**extra, **options})
    choice.show_value(value)


def _show_number(box: QSpinBox, value: int) -> None:
    if value != box.value():
        box.blockSignals(True)
        box.setValue(value)
        box.blockSignals(False)
