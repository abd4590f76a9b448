"""Every row with its prediction at one stage, as a table that can be read in parts and sorted."""

from dataclasses import dataclass

import numpy as np

from gbviz.explain.stages.history import History
from gbviz.explain.stages.residuals import residuals
from gbviz.model.data.features import Feature
from gbviz.model.predict import apply_link, class_probabilities, decide, raw_scores
from gbviz.text.display import column_name, display_of
from gbviz.text.display.weights import weight_name
from gbviz.text.numbers import fixed, percent, value_text

ROW, ACTUAL, PREDICTION, RESIDUAL = "row", "actual", "prediction", "residual"
WEIGHT = "weight"
STAGED = (PREDICTION, RESIDUAL)  # the columns that change with the stage
Column = str | int  # one of the names above, or a feature's position

_FEATURE_DIGITS = 6


@dataclass(frozen=True)
class RowListing:
    history: History
    stage: int
    sign: int = 1  # −1 shows actual − prediction

    @property
    def columns(self) -> list[Column]:
        data = self.history.data
        results = [PREDICTION] if data.y is None else [ACTUAL, PREDICTION, RESIDUAL]
        return [
            ROW,
            *results,
            *[WEIGHT] * (self.history.weights is not None),
            *range(len(data.features)),
        ]

    def heading(self, column: Column) -> str:
        data = self.history.data
        if isinstance(column, int):
            return column_name(data.features[column])
        if column == WEIGHT:
            name = weight_name(self.history)
            return name if WEIGHT in name.lower() else f"{name} ({WEIGHT})"
        if column == PREDICTION:
            return display_of(self.history).output_noun
        return f"{ACTUAL} {data.target.name}" if column == ACTUAL else column

    def values(self, column: Column, rows: np.ndarray | None = None) -> np.ndarray:
        """Encoded, for some rows or all. A predicted class is its position plus half its chance."""
        model, data = self.history.model, self.history.data
        which = slice(None) if rows is None else rows
        if isinstance(column, int):
            return data.X[which, column]
        if column == ROW:
            return np.arange(data.n_rows) if rows is None else rows
        if column == WEIGHT and self.history.weights is not None:
            return self.history.weights[which]
        if column == ACTUAL:
            return data.actual[which]
        raw = (
            self.history.raw(self.stage)
            if rows is None
            else raw_scores(model, data.X[rows], self.stage)
        )
        response = apply_link(model, raw)
        if column == RESIDUAL:
            return self.sign * residuals(model, response, data.actual[which])
        if model.target.classes:
            return decide(model, response) + class_probabilities(model, response).max(axis=1) / 2
        return response[:, 0]

    def text(self, column: Column, value: float) -> str:
        """One of `values`, as it is shown."""
        data = self.history.data
        if isinstance(column, int):
            return value_text(data.features[column], value, _FEATURE_DIGITS)
        if column == ROW:
            return data.row_name(int(value))
        if column == WEIGHT:
            return value_text(Feature(WEIGHT), value, _FEATURE_DIGITS)
        display = display_of(self.history)
        if column == ACTUAL and not data.target.classes:
            return display.actual_text(value)
        if column == RESIDUAL or not data.target.classes:
            return fixed(value, display.target_decimals, signed=column == RESIDUAL)
        name = data.target.class_names[int(value)]
        return name if column == ACTUAL else f"{name} ({percent(value % 1 * 2)})"

    def order(self, column: Column, descending: bool, mask: np.ndarray | None = None) -> np.ndarray:
        """The rows in `mask`, sorted. Ties keep the order of the rows; missing values come last."""
        values = self.values(column)
        rows = np.arange(len(values)) if mask is None else np.flatnonzero(mask)
        return rows[np.argsort(-values[rows] if descending else values[rows], kind="stable")]
