"""The split debugger: why this split, what if it were another, and which are suspicious."""

from PySide6.QtWidgets import QWidget

from gbviz.gui.controller import Controller
from gbviz.gui.views.splits.audit.view import AuditView
from gbviz.gui.views.splits.candidates import CandidatesView
from gbviz.gui.views.splits.edits import EditsView
from gbviz.gui.views.splits.inspection import NodeInspection
from gbviz.gui.views.splits.split import SplitView
from gbviz.gui.widgets.layout import splitter


def build(controller: Controller) -> QWidget:
    inspection = NodeInspection(controller)
    node = splitter(
        "splits_node",
        (CandidatesView(controller, inspection), 37),
        (SplitView(controller, inspection), 63),
    )
    model = splitter(
        "splits_model", (EditsView(controller), 37), (AuditView(controller, inspection), 63)
    )
    return splitter("splits", (node, 68), (model, 32), vertical=True)
