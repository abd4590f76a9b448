"""The split debugger: why this split, what if it were another, and which are suspicious."""

from PySide6.QtWidgets import QWidget

from gbviz.gui.hub import Hub
from gbviz.gui.views.splits.audit import AuditView
from gbviz.gui.views.splits.candidates import CandidatesView
from gbviz.gui.views.splits.edits import EditsView
from gbviz.gui.views.splits.split import SplitView
from gbviz.gui.views.splits.study import Study
from gbviz.gui.widgets import splitter


def build(hub: Hub) -> QWidget:
    study = Study(hub)
    node = splitter("splits_node", (CandidatesView(hub, study), 37), (SplitView(hub, study), 63))
    model = splitter("splits_model", (EditsView(hub), 37), (AuditView(hub, study), 63))
    return splitter("splits", (node, 68), (model, 32), vertical=True)
