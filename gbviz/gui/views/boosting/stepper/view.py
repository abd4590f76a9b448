"""The card that holds the row's values, its running prediction, and the table of steps."""

from PySide6.QtCore import QEvent, QObject
from PySide6.QtWidgets import QStackedWidget, QWidget

from gbviz.gui import theme
from gbviz.gui.controller import Controller
from gbviz.gui.view import LEAST_SIZE, View
from gbviz.gui.views.boosting.stepper.classes import ClassBars
from gbviz.gui.views.boosting.stepper.running_prediction import RunningPredictionPlot
from gbviz.gui.views.boosting.stepper.sigmoid import SigmoidPlot
from gbviz.gui.views.boosting.stepper.table import StepTable
from gbviz.gui.widgets.controls import Segments, button
from gbviz.gui.widgets.icons import set_icon
from gbviz.gui.widgets.labels import Line
from gbviz.gui.widgets.layout import column, row
from gbviz.gui.widgets.row_picker import RowPicker
from gbviz.gui.widgets.row_values import RowValues
from gbviz.state.snapshot import Snapshot
from gbviz.text.rules import marker_note
from gbviz.text.steps import start_arithmetic, step_arithmetic, step_in_words

_LEAST_SHARED_HEIGHT, _FOLDED_HEIGHT, _ANY_HEIGHT = 395, 86, 100_000  # pixels


class StepperView(View):
    name = "stepper"

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller, "Prediction stepper")
        self.picker, self.values = RowPicker(controller), RowValues(controller)
        self.plot, self.table, self.bars = (
            RunningPredictionPlot(self),
            StepTable(controller),
            ClassBars(self),
        )
        self.arithmetic, self.legend = Line("followed", 1.4, bold=True), Line(size=0.92)
        self.in_words = Line("text", 0.92)
        self.sigmoid = SigmoidPlot(self)
        self.detail = Segments({"sigmoid": "Sigmoid", "classes": "Classes", "table": "Table"})
        self.detail.chosen.connect(self.catch_up)
        self.hide_button = button("", self.catch_up, "Hide the steps still to come", "quiet")
        self.hide_button.setCheckable(True)
        set_icon(self.hide_button, "hidden")
        self.copy_button = button("", self.table.copy_all, "Copy the table of all steps", "quiet")
        set_icon(self.copy_button, "copy")
        self.add_controls(self.picker, self.detail, self.hide_button, self.copy_button)
        self.controls.installEventFilter(self)
        self._details = QStackedWidget()
        self._pages: dict[str, QWidget] = {
            "table": self.table,
            "classes": self.bars,
            "sigmoid": self.sigmoid,
        }
        for page in self._pages.values():
            self._details.addWidget(page)
        sums = column(self.arithmetic, self.legend, self.in_words, (self._details, 1), spacing=2)
        self.set_body(row(self.values, (self.plot, 8), (sums, 11), spacing=8))

    def refresh(self, snapshot: Snapshot) -> None:
        followed, tree, decimals = snapshot.followed, snapshot.tree_index, snapshot.display.decimals
        display = snapshot.display
        self.picker.show_snapshot(snapshot)
        self._show_caption()
        self.values.show_snapshot(snapshot)
        pages = ["table"]
        if display.class_names:
            pages.insert(0, "sigmoid" if display.has_sigmoid else "classes")
        if self.is_new("details", pages):
            self.detail.offer(pages)
            self.detail.show_value(pages[0])
        self._fold()
        self._details.setCurrentWidget(self._pages[self.detail.value])
        self._details.setMaximumWidth(theme.px(520))
        hidden = self.hide_button.isChecked()
        if self.is_new("row", followed, snapshot.sign, hidden):
            self.plot.show_run(snapshot, hidden)
            self.table.show_run(snapshot, hidden)
            if display.has_sigmoid:
                self.sigmoid.show_run(snapshot)
        self.plot.show_stage(snapshot)
        self.table.show_tree(tree)
        self.sigmoid.redraw()
        self.bars.update()
        if tree is None:
            text, legend = start_arithmetic(followed.trace, decimals)
        else:
            text, legend = step_arithmetic(followed.trace, tree, decimals, snapshot.focus.flipped)
        self.arithmetic.setText(text)
        self.legend.setText(legend)
        self.in_words.setText(step_in_words(followed.trace, tree, decimals))

    def _show_caption(self) -> None:
        """It names the row wherever the picker does not, as in a figure."""
        if (snapshot := self.snapshot) is not None:
            is_picked = self.picker.part.isVisible()
            name = "" if is_picked else snapshot.followed.name
            if self.is_new("caption", snapshot.model, name):
                notes = " · ".join(filter(None, [name, marker_note(snapshot.model.features)]))
                self.caption.setText(notes, "followed" if name else "muted")

    def toggle_maximised(self) -> None:
        super().toggle_maximised()
        self._fold()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if watched is self.controls:
            if event.type() in (QEvent.Type.HideToParent, QEvent.Type.ShowToParent):
                self._show_caption()
        elif event.type() == QEvent.Type.Resize:
            self._fold()
        return False

    def _is_alone(self) -> bool:
        """Maximised, or left by itself in a lesson."""
        shared = self.parentWidget()
        others = [each for each in shared.findChildren(View) if each is not self] if shared else []
        return self.is_maximised or all(each.isHidden() for each in others)

    def _fold(self) -> None:
        """Where height is scarce, only the arithmetic stays, until the view is maximised."""
        shared = self.parentWidget()
        is_scarce = shared is not None and shared.height() < theme.px(_LEAST_SHARED_HEIGHT)
        is_folded = is_scarce and not self._is_alone()
        has_classes = self.snapshot is not None and bool(self.snapshot.display.class_names)
        multiplies = self.snapshot is not None and self.snapshot.display.multiplies
        if self.is_new("folded", is_folded, has_classes, multiplies):
            self.in_words.setVisible(multiplies and not is_folded)
            for part in (self.values, self.plot, self._details, self.hide_button, self.copy_button):
                part.setHidden(is_folded)
            self.detail.setVisible(has_classes and not is_folded)
            self.setMinimumHeight(theme.px(_FOLDED_HEIGHT) if is_folded else LEAST_SIZE.height())
            self.setMaximumHeight(theme.px(_FOLDED_HEIGHT) if is_folded else _ANY_HEIGHT)

    def animate(self) -> None:
        self.plot.redraw()
