"""The Compare tab: pinned runs, tuning by cross-validation, and correlation between trees."""

from PySide6.QtWidgets import QWidget

from gbviz.gui.controller import Controller
from gbviz.gui.views.compare.correlation import CorrelationView
from gbviz.gui.views.compare.runs import RunsView
from gbviz.gui.views.compare.tuning import TuningView
from gbviz.gui.widgets.layout import splitter


def build(controller: Controller) -> QWidget:
    experiments = splitter(
        "compare experiments", (TuningView(controller), 43), (CorrelationView(controller), 57)
    )
    return splitter("compare", (RunsView(controller), 44), (experiments, 56), vertical=True)
