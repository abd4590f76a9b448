"""The table of runs."""

from collections.abc import Mapping, Sequence
from math import ceil
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QStandardItemModel
from PySide6.QtWidgets import QAbstractItemView, QHeaderView

from gbviz.explain.scores.catalog import Score
from gbviz.explain.scores.outcomes import PARTS
from gbviz.gui import theme
from gbviz.gui.widgets.item_views import table_view
from gbviz.gui.widgets.labels import tip_text
from gbviz.state.document import Pin
from gbviz.state.pins import describe_pin
from gbviz.state.score_curves import TEST, TRAIN, ScoreCurve
from gbviz.text.numbers import decimals_for, number, score_text

_ROLE = Qt.ItemDataRole
_SETTINGS_COLUMN, _TRAIN_COLUMN, _TEST_COLUMN, _TIME_COLUMN, UNPIN_COLUMN = 1, 2, 3, 5, 6


class Entry(NamedTuple):
    pin: Pin
    color: str
    pinned: bool
    shown: bool  # it is the run that the window shows
    comparable: bool  # it was scored on the rows that the window shows
    curves: Mapping[Score, ScoreCurve]  # empty unless it is comparable

    def value(self, score: Score, part: int) -> float | None:
        """At the model's own stage: NaN if there is none, and None until it is known."""
        if not self.curves:
            return np.nan
        (values, known), place = self.curves[score], (self.pin.model.default_stage, part)
        return float(values[place]) if known[place] else None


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

    def show_entries(self, entries: Sequence[Entry], first: Score, other: Score) -> None:
        scores = [(first, TRAIN), (first, TEST), (other, TEST)]
        headings = ["Run", "Settings", *(f"{s.label}\n{PARTS[part]}" for s, part in scores)]
        self.model.setHorizontalHeaderLabels([*headings, "Time", ""])
        for place in range(self.model.columnCount()):
            side = _alignment(place)
            self.model.setHeaderData(
                place, Qt.Orientation.Horizontal, side, _ROLE.TextAlignmentRole
            )
        best = {_TEST_COLUMN: _best(entries, first), _TEST_COLUMN + 1: _best(entries, other)}
        starts = [entry.curves[first].values[0, TRAIN] for entry in entries if entry.shown]
        decimals = max(decimals_for(starts[0], 10), 6)  # past these, a perfect fit shows noise
        self.model.setRowCount(len(entries))
        for line, entry in enumerate(entries):
            for place, text in enumerate(_texts(entry, scores, decimals)):
                is_best, colors = line == best.get(place), theme.colors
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


def _best(entries: Sequence[Entry], score: Score) -> int | None:
    """The line that wins, once all are known, and if there is any other."""
    values = [entry.value(score, TEST) for entry in entries]
    found = np.array(values, float)
    return None if None in values or np.isfinite(found).sum() < 2 else score.best(found)


def _texts(entry: Entry, scores: Sequence[tuple[Score, int]], decimals: int) -> list[str]:
    pin, settings = entry.pin, describe_pin(entry.pin)
    if not entry.comparable:
        settings = f"Other rows ({pin.document.source.name}): {settings}"
    results = [
        "…"
        if (value := entry.value(score, part)) is None
        else score_text(score, round(value, decimals))
        for score, part in scores
    ]
    time = f"{number(pin.seconds, 3)} s" if pin.seconds >= 1 else f"{ceil(pin.seconds * 1000)} ms"
    return [pin.name, settings, *results, time if pin.seconds else "–", "×" * entry.pinned]


def _alignment(place: int) -> Qt.AlignmentFlag:
    flag = Qt.AlignmentFlag
    return (flag.AlignLeft if place <= _SETTINGS_COLUMN else flag.AlignRight) | flag.AlignVCenter
