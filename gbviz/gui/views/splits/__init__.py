"""The split debugger: why this split, what if it were another, and which are suspicious."""

from PySide6.QtWidgets import QWidget

from gbviz.gui.controller import Controller
from gbviz.gui.views.splits.audit.view import AuditView
from gbviz.gui.views.splits.candidates import CandidatesView
from gbviz.gui.views.splits.edits import EditsView
from gbviz.gui.views.splits.inspection import NodeInspection
from gbviz.gui.views.splits.split import SplitView
from gbviz.gui.widgets.layout import Halves, splitter, unfold


def build(controller: Controller) -> QWidget:
    inspection = NodeInspection(controller)
    node = splitter(
        "splits_node",
        (CandidatesView(controller, inspection), 37),
        (SplitView(controller, inspection), 63),
    )
    model = splitter(
        "splits_model",
        (EditsView(controller, inspection), 37),
        (AuditView(controller, inspection), 63),
    )
    inspection.opened.connect(lambda: unfold(node))
    halves = Halves(
        "splits", (node, 68, "this node's split"), (model, 32, "your edits and all splits")
    )
    # Alone, the lower panels need not line up with the upper ones, and the table needs the width.
    halves.shortened.connect(lambda short: model.setSizes([2500, 7500] if short else [3700, 6300]))
    return halves
