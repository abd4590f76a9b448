"""The prediction stepper: one row's prediction, tree by tree."""

from PySide6.QtWidgets import QStackedWidget

from gbviz.explain.arithmetic import starting_guess, step_arithmetic
from gbviz.explain.rules import marker_note
from gbviz.gui import theme
from gbviz.gui.hub import Hub
from gbviz.gui.icons import set_icon
from gbviz.gui.row_picker import RowPicker
from gbviz.gui.row_values import RowValues
from gbviz.gui.view import View
from gbviz.gui.views.stepper.classes import ClassBars
from gbviz.gui.views.stepper.journey import JourneyPlot
from gbviz.gui.views.stepper.table import StepTable
from gbviz.gui.widgets import Line, Segments, button, column, row
from gbviz.state.moment import Moment


class StepperView(View):
    name = "stepper"

    def __init__(self, hub: Hub) -> None:
        super().__init__(hub, "Prediction stepper")
        self.picker, self.values = RowPicker(hub), RowValues(hub)
        self.plot, self.table, self.bars = JourneyPlot(self), StepTable(hub), ClassBars(self)
        self.arithmetic, self.legend = Line("followed", 1.4, bold=True), Line(size=0.92)
        self.detail = Segments({"classes": "Classes", "table": "Table"})
        self.detail.chosen.connect(self.catch_up)
        self.copy_button = button("", self.table.copy_all, "Copy the table of all steps", "quiet")
        set_icon(self.copy_button, "copy")
        self.add_controls(self.picker, self.detail, self.copy_button)
        self._details = QStackedWidget()
        self._details.addWidget(self.table)
        self._details.addWidget(self.bars)
        sums = column(self.arithmetic, self.legend, (self._details, 1), spacing=2)
        self.set_body(row(self.values, (self.plot, 8), (sums, 11), spacing=8))

    def refresh(self, moment: Moment) -> None:
        followed, tree, decimals = moment.followed, moment.tree_index, moment.history.decimals
        classes, features = bool(moment.model.target.classes), moment.model.features
        if self.is_new("caption", moment.model, followed, self.picker.isVisible()):
            name = "" if self.picker.isVisible() else followed.name
            self.caption.setText(" · ".join(filter(None, [name, marker_note(features)])))
        self.picker.show_moment(moment)
        self.values.show_moment(moment)
        self.detail.setVisible(classes)
        show_bars = classes and self.detail.value == "classes"
        self._details.setCurrentWidget(self.bars if show_bars else self.table)
        self._details.setMaximumWidth(theme.px(520))
        if self.is_new("row", followed, moment.sign):
            self.plot.show_run(moment)
            self.table.show_run(moment)
        self.plot.show_stage(moment)
        self.table.show_tree(tree)
        self.bars.update()
        if tree is None:
            text, legend = starting_guess(moment.model, decimals)
        else:
            text, legend = step_arithmetic(followed.trace, tree, decimals, moment.focus.flipped)
        self.arithmetic.setText(text)
        self.legend.setText(legend)

    def animate(self) -> None:
        self.plot.redraw()
