"""The import dialog's part for a finished model: whether the rows fit, and how it was trained."""

import csv
import io
from collections.abc import Callable
from dataclasses import replace
from itertools import permutations
from math import isfinite
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QGridLayout, QLineEdit, QWidget

from gbviz.explain.record.causes import takes_offset, without_causes
from gbviz.gui.widgets.controls import Choice
from gbviz.gui.widgets.labels import describe, label, set_role
from gbviz.gui.widgets.layout import column
from gbviz.io.preparation.recipe import Recipe
from gbviz.io.preparation.roles import Role
from gbviz.model.data.features import takes_marker
from gbviz.model.data.row_check import Verdict, class_codes
from gbviz.model.data.target_transforms import TARGET_TRANSFORMS, can_transform_target
from gbviz.model.ensemble import Ensemble
from gbviz.state.files.importing import Preview
from gbviz.text.imported import check_heading

_LISTED_CLASSES = 4  # with more, their orders are too many for a list
_BALANCED = ("balanced",)  # beside the names of columns
_PER_LINE = 3


class CauseChoices(QWidget):
    """Each control shows what is in force, whether the user chose it or gbviz found it."""

    chosen = Signal(object)  # a `Recipe` with the causes and `accept_mismatch`

    def __init__(self) -> None:
        super().__init__()
        self._recipe = Recipe()
        self.heading, self.reason = label("", "title"), label("", "muted", wrap=True)
        self.missing = self._number("missing_value")
        self.fill = self._number("fill_value")
        self.transform = self._choice(lambda name: {"target_transform": name})
        self.order = self._choice(lambda names: {"class_order": names})
        self.typed_order = QLineEdit()
        self.typed_order.editingFinished.connect(self._take_typed_order)
        self.weight = self._choice(_weighted_by)
        self.offset = self._choice(lambda pair: {"offset": pair[0], "log_offset": pair[1]})
        self.accept = QCheckBox("Score the rows anyway")
        describe(self.accept, self.accept.text(), "For rows that really are different")
        self.accept.clicked.connect(lambda on: self._choose(accept_mismatch=on))
        order = "Class codes", "The classes that were coded 0, 1, … in training"
        self._labels = {}
        for widget, (name, tip) in {
            self.transform: ("Fitted to", "What the trees were fitted to"),
            self.order: order,
            self.typed_order: ("Class order", f"{order[1]}, with commas between them"),
            self.weight: ("Weights", "How many times each row counted in training"),
            self.offset: ("Offset", "Added to the raw score: init_score, or base_margin"),
            self.missing: ("Meant missing", "A number that stood for missing in training. To "
                           "XGBoost, the zeros of a sparse matrix do"),
            self.fill: ("Blanks became", "The number that blanks were filled with for training"),
        }.items():  # fmt: skip
            describe(widget, name, tip)
            self._labels[widget] = label(name)
        self._grid = QGridLayout()
        self._grid.setHorizontalSpacing(8)
        self.setLayout(column(self.heading, self.reason, self._grid))
        self.hide()

    def show_preview(self, preview: Preview) -> None:
        """After a choice that cannot be taken, the controls stay, so that it can be undone."""
        stays = self.isVisible() or not preview.request.finds_causes
        self.setVisible(preview.request.joins and (preview.model is not None or stays))
        if (model := preview.model) is None or preview.source is None:
            self.heading.setText("How the model was trained")
            self.reason.hide()
            return
        source = preview.source
        recipe = self._recipe = source.recipe
        check = source.check if preview.reading and preview.reading.complete else None
        is_off = check is not None and check.verdict is Verdict.MISMATCH
        self.heading.setText(check_heading(check) if check else "How the model was trained")
        self.reason.setText(check.reason if check else "All rows are checked when they open.")
        set_role(self.reason, "problem" if is_off and not recipe.accept_mismatch else "muted")
        self.reason.show()
        self.accept.setChecked(recipe.accept_mismatch)
        for field, value in ((self.missing, recipe.missing_value), (self.fill, recipe.fill_value)):
            if _parsed(field.text()) != value:
                field.setText("" if value is None else f"{value:.15g}")

        numbers = [
            name
            for name, dtype in source.table.dtypes.items()
            if dtype.kind in "fiu" and name != recipe.target
        ]
        plain = without_causes(model, recipe.causes)
        shown = [*self._show_target(plain), self._show_weights(plain, numbers)]
        given = preview.request.model
        has_own = isinstance(given, Ensemble) and given.offset is not None
        if takes_offset(model) or (model.offset is not None and not has_own):
            shown.append(self._show_offsets(plain, numbers))
        if any(map(takes_marker, plain.features)):
            shown += [self.missing, self.fill]
        self._arrange(shown, (is_off and recipe.target is not None) or recipe.accept_mismatch)

    def use_as(self, use: str, names: list[str]) -> None:
        """Make a column the "weight" or the "offset", or with any other use, neither."""
        is_special = use in ("weight", "offset")
        recipe = self._recipe.using(use, names[0]) if is_special else self._recipe.releasing(names)
        self._choose(weight=recipe.weight, offset=recipe.offset)

    def _show_target(self, model: Ensemble) -> list[QWidget]:
        target, names = model.target, model.target.class_names
        if self._recipe.target is None or target.output:
            return []
        if len(names) > _LISTED_CLASSES:
            csv.writer(text := io.StringIO(), lineterminator="").writerow(names)
            if self.typed_order.text() != text.getvalue():
                self.typed_order.setText(text.getvalue())
                self.typed_order.setCursorPosition(0)
            return [self.typed_order]
        if names:
            orders = permutations(sorted(names))
            self.order.set_options({order: class_codes(order) for order in orders})
            self.order.show_value(names)
            return [self.order]
        if not can_transform_target(model):
            return []
        scales = {key: each.pattern.format(target.name) for key, each in TARGET_TRANSFORMS.items()}
        self.transform.set_options({None: target.name, **scales})
        self.transform.show_value(self._recipe.target_transform)
        return [self.transform]

    def _show_weights(self, model: Ensemble, numbers: list[str]) -> QWidget:
        recipe = self._recipe
        options: dict[Any, str] = {None: "None"}
        options |= {_BALANCED: "Balanced classes"} if model.target.classes else {}
        names = filter(None, [*numbers, recipe.weight])
        self.weight.set_options(options | {name: name for name in names})
        self.weight.show_value(recipe.weight or (_BALANCED if recipe.balanced else None))
        return self.weight

    def _show_offsets(self, model: Ensemble, numbers: list[str]) -> QWidget:
        recipe = self._recipe
        options: dict[Any, str] = {(None, False): "None"}
        for name in filter(None, [*numbers, recipe.offset]):
            options[name, False] = name
            if model.link != "identity" or recipe.log_offset:
                options[name, True] = f"log({name})"
        self.offset.set_options(options)
        self.offset.show_value((recipe.offset, recipe.log_offset))
        return self.offset

    def _arrange(self, shown: list[QWidget], can_accept: bool) -> None:
        """The classes' order comes first, and has a line of its own."""
        orders = self.order, self.typed_order
        skipped = (_PER_LINE - 1) * (shown[0] in orders)
        for widget, name in self._labels.items():
            for part, half in ((name, 0), (widget, 1)):
                self._grid.removeWidget(part)
                if widget in shown:
                    is_wide = widget in orders
                    line, place = divmod(shown.index(widget) + skipped * (not is_wide), _PER_LINE)
                    span = 2 * _PER_LINE - 1 if is_wide and half else 1
                    self._grid.addWidget(part, line, 2 * place + half, 1, span)
                    self._grid.setColumnStretch(2 * place + half, half)
                part.setVisible(widget in shown)
        line, place = divmod(len(shown) + skipped, _PER_LINE)
        self._grid.addWidget(self.accept, line, 2 * place, 1, 2, Qt.AlignmentFlag.AlignLeft)
        self.accept.setVisible(can_accept)

    def _choice(self, changes: Callable[[Any], dict[str, Any]]) -> Choice:
        choice = Choice("")
        choice.chosen.connect(lambda value: self._choose(**changes(value)))
        return choice

    def _number(self, name: str) -> QLineEdit:
        field = QLineEdit(placeholderText="such as −999")
        field.textEdited.connect(lambda text: self._choose(**{name: _parsed(text)}))
        return field

    def _take_typed_order(self) -> None:
        if self.typed_order.isModified():
            names = next(csv.reader([self.typed_order.text()], skipinitialspace=True), [])
            self._choose(class_order=tuple(names))

    def _choose(self, **changes: Any) -> None:
        before = self._recipe
        if before.weight not in (None, changes.get("weight", before.weight)):
            # Or else a gbviz model would take its own weights up again.
            changes["roles"] = {**before.roles, before.weight: str(Role.IGNORED)}
        self._recipe = replace(before, **changes)
        self.chosen.emit(self._recipe)


def _weighted_by(choice: Any) -> dict[str, Any]:
    return {"weight": None if choice == _BALANCED else choice, "balanced": choice == _BALANCED}


def _parsed(text: str) -> float | None:
    try:
        number = float(text.replace("−", "-"))
    except ValueError:
        return None
    return number if isfinite(number) else None
