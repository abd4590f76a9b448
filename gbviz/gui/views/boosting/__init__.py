"""The Boosting tab: the tree inspector, the prediction stepper and the residuals."""

from PySide6.QtWidgets import QWidget

from gbviz.gui.controller import Controller
from gbviz.gui.views.boosting.residuals.view import ResidualView
from gbviz.gui.views.boosting.stepper.view import StepperView
from gbviz.gui.views.boosting.tree.view import TreeView
from gbviz.gui.widgets.layout import splitter


def build(controller: Controller) -> QWidget:
    left = splitter(
        "tree-stepper", (TreeView(controller), 66), (StepperView(controller), 34), vertical=True
    )
    return splitter("boosting", (left, 69), (ResidualView(controller), 31))
