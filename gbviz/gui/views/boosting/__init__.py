"""The Boosting tab: a sentence on the stage, the tree inspector, the stepper and the residuals."""

from PySide6.QtWidgets import QWidget

from gbviz.gui.controller import Controller
from gbviz.gui.views.boosting.narration import NarrationBar
from gbviz.gui.views.boosting.residuals.view import ResidualView
from gbviz.gui.views.boosting.stepper.view import StepperView
from gbviz.gui.views.boosting.tree.view import TreeView
from gbviz.gui.widgets.layout import column, holding, splitter


def build(controller: Controller) -> QWidget:
    left = splitter(
        "tree-stepper", (TreeView(controller), 68), (StepperView(controller), 32), vertical=True
    )
    views = splitter("boosting", (left, 71), (ResidualView(controller), 29))
    return holding(column(NarrationBar(controller), (views, 1)))
