"""The Fit tab: a round over the data, one row's loss, the model as a sum, and the worksheet."""

from PySide6.QtWidgets import QWidget

from gbviz.gui.controller import Controller
from gbviz.gui.views.fit.feature_choice import FeatureChoice
from gbviz.gui.views.fit.gradient.view import GradientView
from gbviz.gui.views.fit.round.view import FitView
from gbviz.gui.views.fit.sum.view import SumView
from gbviz.gui.views.fit.worksheet.view import WorksheetView
from gbviz.gui.widgets.layout import splitter


def build(controller: Controller) -> QWidget:
    features = FeatureChoice(controller)
    upper = splitter(
        "fit_upper",
        (FitView(controller, features), 64),
        (GradientView(controller), 36),
    )
    lower = splitter(
        "fit_lower",
        (SumView(controller, features), 36),
        (WorksheetView(controller), 64),
    )
    return splitter(
        "fit",
        (upper, 66),
        (lower, 34),
        vertical=True,
    )
