"""The Explain tab: what the model has learned by the timeline's stage."""

from PySide6.QtWidgets import QWidget

from gbviz.gui.controller import Controller
from gbviz.gui.views.explain.dependence import DependenceView
from gbviz.gui.views.explain.importances import ImportancesView
from gbviz.gui.views.explain.shap import ShapView
from gbviz.gui.widgets.layout import Halves, splitter


def build(controller: Controller) -> QWidget:
    importances, dependence = ImportancesView(controller), DependenceView(controller)
    importances.feature_chosen.connect(dependence.show_feature)
    top = splitter("importances-dependence", (importances, 42), (dependence, 58))
    return Halves(
        "explain",
        (top, 56, "importances and partial dependence"),
        (ShapView(controller), 44, "the reasons for one prediction (SHAP)"),
    )
