"""The Compare tab: pinned runs, tuning by cross-validation, and correlation between trees."""

from PySide6.QtWidgets import QWidget

from gbviz.gui.hub import Hub
from gbviz.gui.views.compare.correlation import CorrelationView
from gbviz.gui.views.compare.runs import RunsView
from gbviz.gui.views.compare.tuning import TuningView
from gbviz.gui.widgets import splitter


def build(hub: Hub) -> QWidget:
    experiments = splitter("compare experiments", (TuningView(hub), 43), (CorrelationView(hub), 57))
    return splitter("compare", (RunsView(hub), 44), (experiments, 56), vertical=True)
