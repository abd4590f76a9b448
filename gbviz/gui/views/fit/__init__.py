"""The Fit tab: a round over the data, one row's loss, the model as a sum, and the worksheet."""

from PySide6.QtWidgets import QWidget

from gbviz.gui.controller import Controller
from gbviz.gui.views.fit.gradient.view import GradientView
from gbviz.gui.views.fit.round.view import FitView
from gbviz.gui.widgets.layout import splitter


def build(controller: Controller) -> QWidget:
    upper = splitter(
        "fit_upper",
        (FitView(controller), 64),
        (GradientView(controller), 36),
    )
    return splitter(
        "fit",
        (upper, 66),
        vertical=True,
    )
