"""The three live views together."""

from PySide6.QtWidgets import QWidget

from gbviz.gui.hub import Hub
from gbviz.gui.views.residuals import ResidualView
from gbviz.gui.views.stepper import StepperView
from gbviz.gui.views.tree import TreeView
from gbviz.gui.widgets import splitter


def build(hub: Hub) -> QWidget:
    left = splitter("tree-stepper", (TreeView(hub), 66), (StepperView(hub), 34), vertical=True)
    return splitter("boosting", (left, 69), (ResidualView(hub), 31))
