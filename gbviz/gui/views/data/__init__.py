"""The Data tab: every feature against the target, any two as a map, and all rows."""

from PySide6.QtWidgets import QWidget

from gbviz.gui.controller import Controller
from gbviz.gui.views.data.features import FeaturesView
from gbviz.gui.views.data.map import MapView
from gbviz.gui.views.data.rows import RowsView
from gbviz.gui.widgets.layout import Halves, splitter


def build(controller: Controller) -> QWidget:
    features, pair = FeaturesView(controller), MapView(controller)
    features.grid.picked.connect(pair.put)
    plots = splitter("data plots", (features, 55), (pair, 45))
    return Halves(
        "data",
        (plots, 64, "the features and the map"),
        (RowsView(controller), 36, "the table of rows"),
    )
