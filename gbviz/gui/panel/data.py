"""The data set, its target, task, weight and offset, and its test share."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFormLayout, QLayout, QWidget

from gbviz.gui.controller import Controller
from gbviz.gui.widgets.controls import Choice, button
from gbviz.gui.widgets.fields import Field
from gbviz.gui.widgets.labels import Line, label, tip_text
from gbviz.gui.widgets.layout import STRETCH, column, holding, row
from gbviz.io.builtin import BUILTINS, Parameter, load_builtin
from gbviz.io.preparation.recipe import Recipe
from gbviz.io.preparation.source import Source
from gbviz.io.tables.reading import quoted
from gbviz.model.data.holdout import HoldoutSplit, SplitKind
from gbviz.model.data.target import Task
from gbviz.model.setting_spec import SettingSpec
from gbviz.model.settings import SPECS
from gbviz.state.data_summary import USE_HELP, aim, feature_count, row_counts, weight_and_offset
from gbviz.utils.progress import Progress

_TEST_PERCENT = SettingSpec("test_share", "Test rows in percent", "", float, (0, 90))
_SPLIT_SEED = replace(SPECS["random_state"], name="seed", label="The seed of the split")
_SPLITS = {
    SplitKind.RANDOM: ("%, seed", "Test rows are drawn at random."),
    SplitKind.TIME: ("%, the latest rows", "The test rows are the latest by {}."),
    SplitKind.GROUP: ("%, groups", "Whole groups of {} are drawn at random."),
}


class DataSection(QWidget):
    open_requested = Signal()

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller, self._session = controller, controller.session
        self._shown: Source | None = None
        # Gets what would replace the data, so that it can ask about unsaved work first.
        self.before_replacing: Callable[[Callable[[], object]], object] = lambda go_on: go_on()
        self.open_button = button(
            "Open…", self.open_requested.emit, "Open a table, model or project", "link"
        )
        self.new_button = button(
            "New…", controller.table_requested.emit, "Type or paste a small table", "link"
        )
        self.edit_button = button(
            "Edit",
            self._toggle_form,
            "The target, the weight, the offset and the test rows",
            "link",
        )
        self.picker = Choice("Data set")
        self.picker.chosen.connect(self._pick)
        self.purpose, self.summary, self.uses = Line("text"), Line(size=0.92), Line(size=0.92)
        self.target = Choice("Target", tip=USE_HELP["target"])
        self.target.chosen.connect(partial(self._use_as, "target"))
        self.task = Choice(
            "Task",
            {Task.REGRESSION: "Regression", Task.CLASSIFICATION: "Classification"},
            "task\nPredict a number, or one of several classes",
        )
        self.task.chosen.connect(lambda task: self._revise("task", task=str(task)))
        self.weight, self.offset = (
            Choice(use.capitalize(), tip=USE_HELP[use]) for use in ("weight", "offset")
        )
        self.weight.chosen.connect(partial(self._use_as, "weight"))
        self.offset.chosen.connect(partial(self._use_as, "offset"))
        self.test_share = Field(
            controller, "Test share", self._set_share, "Percent of rows kept for testing", 46
        )
        self.seed = Field(
            controller, "Split seed", self._set_seed, "Decides which rows are test rows", 46
        )
        self.split_kind = label()
        self._split = row(self.test_share, self.split_kind, self.seed, spacing=4)
        self.parameters: dict[str, Field] = {}
        self._form = QFormLayout(horizontalSpacing=8, verticalSpacing=4)
        self._form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self._form.addRow("Target", self.target)
        self._form.addRow("Task", self.task)
        self._form.addRow("Weight", self.weight)
        self._form.addRow("Offset", self.offset)
        self._form.addRow("Test", self._split)
        heading = row(
            label("Data", "title"), STRETCH, self.new_button, self.open_button, spacing=10
        )
        self._form.setContentsMargins(0, 4, 0, 0)
        self._form_holder = holding(self._form)
        self._form_holder.hide()
        about = column(row((self.purpose, 1), self.edit_button), self.summary, self.uses, spacing=0)
        self.setLayout(column(heading, self.picker, about, self._form_holder, spacing=3))
        controller.builtin_requested.connect(self._pick)
        controller.changed.connect(self._refresh)
        self._refresh()

    def _toggle_form(self) -> None:
        self._form_holder.setVisible(self._form_holder.isHidden())
        self.edit_button.setText("Edit" if self._form_holder.isHidden() else "Done")

    def _pick(self, key: str | None) -> None:
        if key is not None:
            self.picker.show_value(self._session.document.source.builtin)  # until it has loaded
            self.before_replacing(lambda: self._load(lambda _: load_builtin(key), "Change data"))

    def _use_as(self, use: str, name: str | None) -> None:
        self._follow(self._session.document.source.recipe.using(use, name), use)

    def _revise(self, what: str, **changes: Any) -> None:
        self._follow(replace(self._session.document.source.recipe, **changes), what)

    def _follow(self, recipe: Recipe, what: str) -> None:
        source = self._session.document.source
        if recipe != source.recipe:
            self._load(lambda _: source.revised(recipe), f"Change {what}")

    def _set_share(self, text: str) -> None:
        self._revise("test share", test_share=_TEST_PERCENT.parse(text.rstrip("% ")) / 100)

    def _set_seed(self, text: str) -> None:
        self._revise("split seed", seed=_SPLIT_SEED.parse(text))

    def _set_parameter(self, parameter: Parameter, text: str) -> None:
        source, kind = self._session.document.source, type(parameter.default)
        spec = SettingSpec(
            parameter.name, parameter.label, "", kind, (parameter.low, parameter.high)
        )
        values = {**source.parameters, parameter.name: spec.parse(text.replace("_", ""))}
        key, label = str(source.builtin), f"Change {parameter.name}"
        self.before_replacing(lambda: self._load(lambda _: load_builtin(key, **values), label))

    def _load(self, build: Callable[[Progress], Source], label: str) -> None:
        self._shown = None  # show the document again once loading ends, however it ends
        self._session.change_source(build, label)

    def _refresh(self) -> None:
        source = self._session.document.source
        if source is not self._shown and not self._session.loading.busy:
            self._shown = source
            self._show(source)

    def _show(self, source: Source) -> None:
        data, own = source.dataset, source.fixed is None
        titles: dict[str | None, str] = {key: each.title for key, each in BUILTINS.items()}
        self.picker.set_options(titles if source.builtin else {None: source.name, **titles})
        self.picker.show_value(source.builtin)
        about = BUILTINS[source.builtin].description if source.builtin else source.name
        self.picker.setToolTip(tip_text("\n".join([about, *source.notes[:12]])))
        self.summary.setText(f"{row_counts(data)} · {feature_count(data)}")
        self.uses.setText(" · ".join(weight_and_offset(data)))
        self.uses.setVisible(bool(self.uses.text()))
        self.purpose.setText(aim(data))
        self.target.set_options({name: name for name in source.table.columns})
        self.target.show_value(source.recipe.target)
        self.task.show_value(data.target.task)
        numbers = [name for name, dtype in source.table.dtypes.items() if dtype.kind in "fiu"]
        for choice, name in (
            (self.weight, source.recipe.weight),
            (self.offset, source.recipe.offset),
        ):
            names = (each for each in (*numbers, name) if each not in (None, source.recipe.target))
            choice.set_options({None: "None"} | {each: each for each in names})
            choice.show_value(name)
        self.test_share.show_text(f"{source.test_share * 100:.6g}")
        self.seed.show_text(str(source.recipe.seed))
        parameters = BUILTINS[source.builtin].parameters if source.builtin else ()
        editors: tuple[tuple[QWidget | QLayout, bool], ...] = (
            (self.target, own and not parameters),
            (self.task, own and not parameters),
            (self.weight, own and not parameters),
            (self.offset, own and not parameters and data.target.has_one_score),
            # An imported model may have been trained on any of its rows.
            (self._split, source.test_table is None and self._session.document.imported is None),
        )
        for editor, shown in editors:
            self._form.setRowVisible(editor, shown)
        self.edit_button.setVisible(any(shown for _, shown in editors) or bool(parameters))
        self._show_split(source.split)
        self._show_parameters(source, parameters)

    def _show_split(self, split: HoldoutSplit) -> None:
        text, meaning = _SPLITS[split.kind]
        self.split_kind.setText(text)
        tip = f"{meaning.format(quoted(split.column))}\nFile › Import options has other splits."
        self.split_kind.setToolTip(tip_text(tip))
        self.seed.setVisible(split.kind is not SplitKind.TIME and not self.split_kind.isHidden())

    def _show_parameters(self, source: Source, parameters: tuple[Parameter, ...]) -> None:
        self._declared = {parameter.name: parameter for parameter in parameters}
        for name, parameter in self._declared.items():
            if name not in self.parameters:
                self.parameters[name] = Field(
                    self._controller,
                    parameter.label,
                    lambda text, name=name: self._set_parameter(self._declared[name], text),  # type: ignore[misc]
                )
                self._form.addRow(parameter.label, self.parameters[name])
                *_, before, new = self.seed, *self.parameters.values()
                QWidget.setTabOrder(before, new)  # or it would come last in the window
            self.parameters[name].show_text(str(source.parameters.get(name, parameter.default)))
        for name, field in self.parameters.items():
            self._form.setRowVisible(field, name in self._declared)
