"""The Compare tab: pinned runs, tuning by cross-validation, and correlation between trees."""

from PySide6.QtWidgets import QWidget

from gbviz.gui.controller import Controller
from gbviz.gui.views.compare.correlation import CorrelationView
from gbviz.gui.views.compare.experiments import Experiments
from gbviz.gui.views.compare.runs import RunsView
from gbviz.gui.views.compare.tuning import TuningView
from gbviz.gui.widgets.layout import Halves, splitter


def build(controller: Controller) -> QWidget:
    runs, tuning, trees = RunsView(controller), TuningView(controller), CorrelationView(controller)
    lower = splitter("compare experiments", (tuning, 43), (trees, 57))
    halves = Halves("compare", (runs, 44, "the runs"), (lower, 56, "tuning and correlation"))
    experiments = Experiments(controller)
    runs.add_controls(experiments.button)

    def offer(offered: bool) -> None:
        for view in (runs, tuning, trees):
            if view.is_maximised:
                view.toggle_maximised()
        runs.set_methods_offered(offered)
        tuning.setVisible(offered)
        trees.set_experiment_offered(offered)
        halves.bars[1].setText("Show " + "tuning and " * offered + "correlation")

    experiments.changed.connect(offer)
    tuning.asked_for.connect(experiments.offer)
    experiments.catch_up()
    return halves
