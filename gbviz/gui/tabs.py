"""The list of tabs. Launching builds one; the others wait for a visit, or for `TabBuilder`."""

from importlib import import_module
from typing import NamedTuple

from PySide6.QtWidgets import QWidget

from gbviz.gui.controller import Controller


class Tab(NamedTuple):
    module: str  # has `build(controller) -> QWidget`
    views: tuple[str, ...]  # the `View.name` of each panel in it

    def build(self, controller: Controller) -> QWidget:
        return import_module(self.module).build(controller)


TABS = {
    "Boosting": Tab("gbviz.gui.views.boosting", ("tree", "residuals", "stepper")),
    "Splits": Tab("gbviz.gui.views.splits", ("candidates", "split", "audit", "edits")),
    "Fit": Tab("gbviz.gui.views.fit", ("fit", "gradient", "sum", "worksheet")),
    "Explain": Tab("gbviz.gui.views.explain", ("importances", "dependence", "shap")),
    "Compare": Tab("gbviz.gui.views.compare", ("runs", "tuning", "correlation")),
    "Data": Tab("gbviz.gui.views.data", ("rows", "features", "map")),
}
