"""The table of runs."""

from collections.abc import Sequence
from math import ceil
from typing import NamedTuple

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QStandardItemModel
from PySide6.QtWidgets import QAbstractItemView, QHeaderView

from gbviz.explain.stages.metrics import SCORE_LABELS
from gbviz.gui import theme
from gbviz.gui.widgets.item_views import table_view
from gbviz.gui.widgets.labels import tip_text
from gbviz.state.document import Pin
from gbviz.state.pins import describe_pin
from gbviz.text.display import ModelDisplay
from gbviz.text.numbers import decimals_for, number, score_text

_ROLE = Qt.ItemDataRole
_SETTINGS_COLUMN, _TRAIN_COLUMN, _TEST_COLUMN, _TIME_COLUMN, UNPIN_COLUMN = 1, 2, 3, 5, 6


class Entry(NamedTuple):
    pin: Pin
    color: str
    pinned: bool
    shown: bool  # it is the run that the window shows
    comparable: bool  # it was scored on the rows that the window shows


class RunTable:
    def __init__(self) -> None:
        self.model = QStandardItemModel(0, UNPIN_COLUMN + 1)
        self.view = table_view("Runs; Enter restores one, and Delete unpins it", self.model)
        self.view.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.view.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.view.setStyleSheet("QTableView::item { padding: 0 3px; }")
        header = self.view.horizontalHeader()
        header.setMinimumSectionSize(20)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(_SETTINGS_COLUMN, QHeaderView.ResizeMode.Stretch)

    def fit_width(self, width: float) -> None:
        """Hide the training error and the time if the table is narrow."""
        for place in (_TRAIN_COLUMN, _TIME_COLUMN):
            self.view.setColumnHidden(place, width < theme.px(540))

    def show_entries(self, entries: Sequence[Entry], display: ModelDisplay) -> None:
        error, other = display.headline_scores
        scores = [("train", error), ("test", error), ("test", other)]
        headings = ["Run", "Settings", *(f"{SCORE_LABELS[n]}\n{part}" for part, n in scores)]
        self.model.setHorizontalHeaderLabels([*headings, "Time", ""])
        for place in range(self.model.columnCount()):
            side = _alignment(place)
            self.model.setHeaderData(
                place, Qt.Orientation.Horizontal, side, _ROLE.TextAlignmentRole
            )
        tested = [e for e in entries if e.comparable and "test" in e.pin.scores]
        best = {
            place: pick(tested, key=lambda entry: entry.pin.scores["test"][name], default=None)
            for place, pick, name in ((_TEST_COLUMN, min, error), (_TEST_COLUMN + 1, max, other))
        }
        self.model.setRowCount(len(entries))
        for line, entry in enumerate(entries):
            for place, text in enumerate(_texts(entry, scores)):
                is_best, colors = entry is best.get(place) and len(tested) > 1, theme.colors
                muted = not entry.comparable or place in (_SETTINGS_COLUMN, UNPIN_COLUMN)
                tip = "Unpin" if place == UNPIN_COLUMN and text else text
                swatch = theme.color(entry.color if entry.comparable else colors.border)
                looks = {
                    _ROLE.DisplayRole: text,
                    _ROLE.TextAlignmentRole: _alignment(place),
                    _ROLE.ToolTipRole: tip_text("The best of these runs" if is_best else tip),
                    _ROLE.ForegroundRole: theme.color(colors.muted if muted else colors.text),
                    _ROLE.FontRole: theme.font(bold=is_best),
                    _ROLE.DecorationRole: None if place else swatch,
                }
                for role, value in looks.items():  # PySide never frees a replaced QStandardItem
                    self.model.setData(self.model.index(line, place), value, role)
            if entry.shown:
                self.view.selectRow(line)
        self.view.setIconSize(QSize(theme.px(9), theme.px(9)))


def _texts(entry: Entry, scores: Sequence[tuple[str, str]]) -> list[str]:
    pin, settings = entry.pin, describe_pin(entry.pin)
    decimals = max(decimals_for(pin.errors[0, 0], 10), 6)  # past these, a perfect fit shows noise
    known = pin.scores if entry.comparable else {}
    if not entry.comparable:
        settings = f"Other rows ({pin.document.source.name}): {settings}"
    results = [
        score_text(name, round(known[part][name], decimals)) if part in known else "–"
        for part, name in scores
    ]
    time = f"{number(pin.seconds, 3)} s" if pin.seconds >= 1 else f"{ceil(pin.seconds * 1000)} ms"
    return [pin.name, settings, *results, time if pin.seconds else "–", "×" * entry.pinned]


def _alignment(place: int) -> Qt.AlignmentFlag:
    flag = Qt.AlignmentFlag
    return (flag.AlignLeft if place <= _SETTINGS_COLUMN else flag.AlignRight) | flag.AlignVCenter
