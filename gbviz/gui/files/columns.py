"""The import dialog's two tables: what each column is used as, and the first rows."""

from typing import Any

import pandas as pd
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt

from gbviz.gui import theme
from gbviz.gui.widgets.labels import tip_text
from gbviz.io.preparation.roles import Role
from gbviz.model.data.features import category_name
from gbviz.state.files.importing import Preview

TARGET, WEIGHT, OFFSET = "target", "weight", "offset"
SPECIAL_USES = TARGET, WEIGHT, OFFSET  # one column at most has each
USES = {
    TARGET: "Target",
    WEIGHT: "Weight",
    OFFSET: "Offset",
    Role.NUMBER: "Number",
    Role.CATEGORY: "Category",
    Role.DATE: "Date",
    Role.IGNORED: "Left out",
}
USE_COLUMN = 1

_SHOWN_ROWS = 100
_EXAMPLES = 4

Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()
_Data = Qt.ItemDataRole


def cell_text(cell: Any) -> str:
    if isinstance(cell, pd.Timestamp):
        return str(cell).removesuffix(" 00:00:00")
    is_fraction = isinstance(cell, float) and not (cell.is_integer() and abs(cell) < 1e15)
    return (f"{cell:.10g}" if is_fraction else category_name(cell))[:200]


class _Previewing(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.table, self.is_whole = pd.DataFrame(), True
        self.uses: dict[str, tuple[str, str]] = {}  # a key of USES, and the reason for it

    def show(self, preview: Preview) -> None:
        table = preview.first_rows
        self.is_whole = preview.reading is not None and len(preview.reading.table) == len(table)
        same = table.shape == self.table.shape and table.columns.equals(self.table.columns)
        if not same:  # otherwise the scroll position and the selection stay
            self.beginResetModel()
        self.table, self.uses = table, _uses(preview)
        if same:
            self.layoutChanged.emit()
        else:
            self.endResetModel()

    def use(self, position: int) -> tuple[str, str]:
        return self.uses.get(self.table.columns[position], (Role.IGNORED, ""))

    def look(self, position: int, role: int) -> Any:
        """The target, weight and offset stand out, and what is left out recedes."""
        use, colors = self.use(position)[0], theme.colors
        if role == _Data.ForegroundRole:
            return theme.color(colors.muted if use == Role.IGNORED else colors.text)
        if role == _Data.BackgroundRole and use == TARGET:
            return theme.color(theme.tint(colors.control, 0.14))
        return theme.font(bold=True) if role == _Data.FontRole and use in SPECIAL_USES else None


class ColumnList(_Previewing):
    _HEADINGS = ("Column", "Use as", "What it holds")

    def rowCount(self, parent: Index = _ROOT) -> int:
        return self.table.shape[1]

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self._HEADINGS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        is_heading = role == _Data.DisplayRole and orientation == Qt.Orientation.Horizontal
        if is_heading and section > USE_COLUMN and not self.is_whole:
            return f"What its first {len(self.table):,} rows hold"
        return self._HEADINGS[section] if is_heading else None

    def data(self, index: Index, role: int = 0) -> Any:
        position = index.row()
        if role not in (_Data.DisplayRole, _Data.ToolTipRole):
            return self.look(position, role)
        use, reason = self.use(position)
        if index.column() == USE_COLUMN:
            text = f"{USES[use]}  ▾"
        elif index.column() == 0:
            text = self.table.columns[position]
        else:
            text = reason or _contents(self.table.iloc[:, position], use)
        return text if role == _Data.DisplayRole else tip_text(text)


class FirstRows(_Previewing):
    def rowCount(self, parent: Index = _ROOT) -> int:
        return min(len(self.table), _SHOWN_ROWS)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return self.table.shape[1]

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if orientation == Qt.Orientation.Vertical or section >= self.table.shape[1]:
            return None
        if role == _Data.TextAlignmentRole:
            return self._alignment(section)
        return self.table.columns[section][:40] if role == _Data.DisplayRole else None

    def data(self, index: Index, role: int = 0) -> Any:
        if role == _Data.TextAlignmentRole:
            return self._alignment(index.column())
        if role != _Data.DisplayRole:
            return self.look(index.column(), role)
        cell = self.table.iat[index.row(), index.column()]
        return "–" if pd.isna(cell) else cell_text(cell)

    def _alignment(self, position: int) -> Qt.AlignmentFlag:
        is_number = self.table.iloc[:, position].dtype.kind in "fiu"
        side = Qt.AlignmentFlag.AlignRight if is_number else Qt.AlignmentFlag.AlignLeft
        return side | Qt.AlignmentFlag.AlignVCenter


def _uses(preview: Preview) -> dict[str, tuple[str, str]]:
    if (source := preview.source) is None:
        return {}
    uses: dict[str, tuple[str, str]] = {}
    if source.fixed is not None:
        uses = dict.fromkeys(source.table.columns, (Role.IGNORED, "the model does not use it"))
        uses |= {
            feature.name: (Role(feature.kind), "")
            for feature in source.fixed[0]
            if not feature.formula
        }
    elif not preview.request.joins:
        uses = {name: (use.role, use.reason) for name, use in source.roles.items()}
    return uses | {name: (use, "") for use, name in source.recipe.special_columns.items()}


def _contents(column: pd.Series, use: str) -> str:
    present = column.dropna()
    if present.empty:
        return "nothing"
    if column.dtype.kind in "fiuM" and use != Role.CATEGORY:
        text = f"{cell_text(present.min())} to {cell_text(present.max())}"
    else:
        levels = present.unique()
        examples = ", ".join(cell_text(level)[:24] for level in levels[:_EXAMPLES])
        text = f"{len(levels):,} values: {examples}, …" if len(levels) > _EXAMPLES else examples
    missing = len(column) - len(present)
    return f"{text} · {missing:,} missing" if missing else text
