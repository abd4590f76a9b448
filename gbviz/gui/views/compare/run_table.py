"""The table of runs."""

from collections.abc import Mapping, Sequence
from math import ceil
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QStandardItemModel
from PySide6.QtWidgets import QAbstractItemView, QHeaderView

from gbviz.explain.scores.catalog import Score
from gbviz.gui import theme
from gbviz.gui.widgets.item_views import table_view
from gbviz.gui.widgets.labels import tip_text
from gbviz.model.data.dataset import Dataset
from gbviz.model.data.row_sets import RowSet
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

    def rows(self, part: int) -> RowSet:
        """What these rows are to its model, which may have been trained on others."""
        return self.pin.document.source.dataset.row_sets[part]

    def is_fair(self, part: int) -> bool:
        """Whether neither its model nor its edits were fitted to these rows."""
        return self.rows(part).is_unseen and (part == TEST or not self.pin.document.edits)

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
        self._has_two_parts = self._has_times = True

    def fit_width(self, width: float) -> None:
        """Hide the training error and the time if the table is narrow."""
        is_narrow = width < theme.px(540)
        self.view.setColumnHidden(_TRAIN_COLUMN, is_narrow or not self._has_two_parts)
        self.view.setColumnHidden(_TIME_COLUMN, is_narrow or not self._has_times)

    def show_entries(
        self, entries: Sequence[Entry], first: Score, other: Score, data: Dataset, judged: int
    ) -> None:
        """`judged` is the part of the shown `data` by which the runs are compared."""
        scores, sets = [(first, TRAIN), (first, judged), (other, judged)], data.row_sets
        headings = ["Run", "Settings", *(f"{s.label}\n{sets[part].short}" for s, part in scores)]
        self._has_two_parts = judged == TEST and data.y is not None
        self._has_times = any(entry.pin.document.imported is None for entry in entries)
        for place in (_TEST_COLUMN, _TEST_COLUMN + 1):
            self.view.setColumnHidden(place, data.y is None)
        self.model.setHorizontalHeaderLabels([*headings, "Time", ""])
        for place in range(self.model.columnCount()):
            side = _alignment(place)
            self.model.setHeaderData(
                place, Qt.Orientation.Horizontal, side, _ROLE.TextAlignmentRole
            )
        best = {_TEST_COLUMN + at: _best(entries, s, judged) for at, s in enumerate((first, other))}
        starts = [entry.curves[first].values[0, TRAIN] for entry in entries if entry.shown]
        decimals = max(decimals_for(starts[0], 10), 6)  # past these, a perfect fit shows noise
        self.model.setRowCount(len(entries))
        for line, entry in enumerate(entries):
            for place, text in enumerate(_texts(entry, scores, decimals, data)):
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


def _best(entries: Sequence[Entry], score: Score, part: int) -> int | None:
    """The line that wins on unseen rows, once all are known, and if there is any other."""
    values = [e.value(score, part) if e.is_fair(part) else np.nan for e in entries]
    found = np.array(values, float)
    return None if None in values or np.isfinite(found).sum() < 2 else score.best(found)


def _texts(
    entry: Entry, scores: Sequence[tuple[Score, int]], decimals: int, data: Dataset
) -> list[str]:
    pin, settings = entry.pin, describe_pin(entry.pin)
    if pin.document.source.dataset.is_unsettled:
        settings = f"Scores held back: {settings}"
    elif not entry.comparable and data.y is not None:
        settings = f"Other rows ({pin.document.source.name}): {settings}"
    results = [
        "…"
        if (value := entry.value(score, part)) is None
        else score_text(score, round(value, decimals))
        + f" ({entry.rows(part).short})"
        * (entry.comparable and entry.rows(part) != data.row_sets[part])
        for score, part in scores
    ]
    time = f"{number(pin.seconds, 3)} s" if pin.seconds >= 1 else f"{ceil(pin.seconds * 1000)} ms"
    return [pin.name, settings, *results, time if _was_timed(pin) else "–", "×" * entry.pinned]


def _was_timed(pin: Pin) -> bool:
    return pin.seconds > 0 and pin.document.imported is None


def _alignment(place: int) -> Qt.AlignmentFlag:
    flag = Qt.AlignmentFlag
    return (flag.AlignLeft if place <= _SETTINGS_COLUMN else flag.AlignRight) | flag.AlignVCenter
