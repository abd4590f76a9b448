"""The table of every split."""

from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal

from gbviz.explain.audit import Audit
from gbviz.gui import theme
from gbviz.gui.widgets.labels import tip_text
from gbviz.state.run import Run
from gbviz.text.audit import FLAG_WORDS
from gbviz.text.numbers import gain_text
from gbviz.text.rules import rule_text

Index = QModelIndex | QPersistentModelIndex

# By the field of `Audit` that the column shows and sorts by.
COLUMNS = {
    "tree": ("Tree", "Click a split to open it"),
    "node": ("Node", "Node 0 is the root"),
    "feature": ("Split", "Rows that answer yes go left"),
    "rows": ("Rows", "The rows at the node, without any separate test rows"),
    "gain": ("Gain", "The drop in summed error on training rows, as the model recorded it"),
    "test_gain": (
        "Test gain",
        "The drop in summed error on the test rows at the node, by any weights",
    ),
    "flags": ("Flags", "\n".join(f"{word}: {why}" for word, why in FLAG_WORDS.values())),
}
_TEXT_COLUMNS = ("feature", "flags")


class SplitTable(QAbstractTableModel):
    sort_asked = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.sorted_by, self.descending = "flags", True
        self.order = np.zeros(0, int)
        self._shown: tuple[Run, Audit] | None = None

    def show(self, shown: tuple[Run, Audit] | None, order: np.ndarray) -> None:
        self.beginResetModel()
        self._shown, self.order = shown, order
        self.endResetModel()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.order)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(COLUMNS)

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self.sorted_by = list(COLUMNS)[column]
        self.descending = order == Qt.SortOrder.DescendingOrder
        self.sort_asked.emit()

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if orientation != Qt.Orientation.Horizontal:
            return None
        field, (title, tip) = list(COLUMNS.items())[section]
        roles = Qt.ItemDataRole
        by_role = {roles.DisplayRole: title, roles.ToolTipRole: tip_text(tip)}
        return _alignment(field) if role == roles.TextAlignmentRole else by_role.get(roles(role))

    def data(self, index: Index, role: int = 0) -> Any:
        if self._shown is None:
            return None
        (run, audit), roles = self._shown, Qt.ItemDataRole
        field, split = list(COLUMNS)[index.column()], self.order[index.row()]
        if role == roles.DisplayRole:
            return _cell(run, audit, field, split)
        if role == roles.TextAlignmentRole:
            return _alignment(field)
        if role == roles.ForegroundRole and field == "flags":
            return theme.color(theme.colors.problem)
        if role == roles.ToolTipRole:
            reasons = (why for flag, (_, why) in FLAG_WORDS.items() if audit.flags[split] & flag)
            lines = [_cell(run, audit, "feature", split), *(f"Flagged: {r}." for r in reasons)]
            return tip_text("\n".join(lines))
        return None


def _alignment(field: str) -> Qt.AlignmentFlag:
    sides = Qt.AlignmentFlag
    return (sides.AlignLeft if field in _TEXT_COLUMNS else sides.AlignRight) | sides.AlignVCenter


def _cell(run: Run, audit: Audit, field: str, split: int) -> str:
    value = getattr(audit, field)[split]
    if field == "feature":
        tree = run.model.trees[int(audit.tree[split])]
        return rule_text(run.model, tree, int(audit.node[split]), run.data)
    if field == "flags":
        return ", ".join(word for flag, (word, _) in FLAG_WORDS.items() if value & flag)
    if field.endswith("gain"):
        return gain_text(value)
    return f"{value:,}" if value >= 0 else "–"
