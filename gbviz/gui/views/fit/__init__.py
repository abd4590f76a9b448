"""The Fit tab: the model before a tree, the tree, and the model after it, over the data."""

from PySide6.QtWidgets import QWidget

from gbviz.gui.controller import Controller
from gbviz.gui.views.fit.view import FitView


def build(controller: Controller) -> QWidget:
    return FitView(controller)
