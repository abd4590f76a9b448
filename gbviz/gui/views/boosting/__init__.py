"""The Boosting tab: a sentence on the stage, the tree inspector, the stepper and the residuals."""

from PySide6.QtWidgets import QWidget

from gbviz.gui.controller import Controller
from gbviz.gui.views.boosting.narration import NarrationBar
from gbviz.gui.views.boosting.residuals.view import ResidualView
from gbviz.gui.views.boosting.stepper.view import StepperView
from gbviz.gui.views.boosting.tree.view import TreeView
from gbviz.gui.widgets.layout import column, holding, splitter


def build(controller: Controller) -> QWidget:
    stepper = StepperView(controller)
    left = splitter("tree-stepper", (TreeView(controller), 68), (stepper, 32), vertical=True)
    left.installEventFilter(stepper)  # it folds when the two lack room
    views = splitter("boosting", (left, 69), (ResidualView(controller), 31))
    return holding(column(NarrationBar(controller), (views, 1)))
