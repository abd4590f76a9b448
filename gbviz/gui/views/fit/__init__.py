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
    picture, gradient = FitView(controller, features), GradientView(controller)
    terms, worksheet = SumView(controller, features), WorksheetView(controller)
    upper = splitter("fit_upper", (picture, 64), (gradient, 36))
    lower = splitter("fit_lower", (terms, 36), (worksheet, 64))
    tab = splitter("fit", (upper, 66), (lower, 34), vertical=True)

    def share_height() -> None:
        """The sum alone needs less than a table does."""
        if not tab.property("moved"):
            tab.setSizes([6600, 3400] if worksheet.has_place else [7500, 2500])

    worksheet.came_or_went.connect(share_height)
    share_height()
    return tab
