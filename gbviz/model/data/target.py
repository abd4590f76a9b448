"""The column to predict, and the task that it implies."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np
import pandas as pd

from gbviz.model.data.features import Feature, Kind, category_name, encode_column, sorted_levels
from gbviz.model.data.inputs import as_column
from gbviz.utils.arrays import frozen
from gbviz.utils.errors import GbvizError

MAX_CLASSES = 100
MAX_MAGNITUDE = 1e100  # sums of squared errors must stay finite
_MAX_CLASS_CODES = 10
_MIN_ROWS_PER_CLASS_CODE = 5


class Task(StrEnum):
    REGRESSION = "regression"
    CLASSIFICATION = "classification"


@dataclass(frozen=True)
class Target:
    name: str = "y"
    classes: tuple[Any, ...] = ()  # the labels as given; none for regression
    output: str | None = None  # such as "ranking score", if the model gives that in its place

    @property
    def task(self) -> Task:
        return Task.CLASSIFICATION if self.classes else Task.REGRESSION

    @property
    def class_names(self) -> tuple[str, ...]:
        return tuple(map(category_name, self.classes))

    @property
    def has_one_score(self) -> bool:
        """Whether one raw score predicts it, as an offset and constraints need."""
        return len(self.classes) <= 2

    @property
    def why_unscored(self) -> str:
        """A sentence; empty unless it has an `output`."""
        if self.output is None:
            return ""
        return f"This model's {self.output} cannot be compared with actual values."

    def check_takes_offset(self, name: str) -> None:
        if not self.has_one_score:
            raise GbvizError(
                f"The offset {name!r} needs a number or two classes to predict: with more classes, "
                "there is no one score to add it to."
            )

    def encode(self, y: Any) -> np.ndarray:
        """(rows,) float64: the value, or the position in `classes`."""
        column = _as_series(y)
        kind = Kind.CATEGORY if self.classes else Kind.NUMBER
        values = encode_column(Feature(self.name, kind, self.class_names), column)
        for row in np.flatnonzero(~(np.abs(values) <= MAX_MAGNITUDE))[:1]:
            cell = column.iloc[row]
            if pd.isna(cell):
                raise GbvizError(f"The target {self.name!r} is missing in row {row}.")
            expected = "one of the model's classes" if self.classes else "a number within ±1e100"
            raise GbvizError(f"The target {self.name!r} is {cell} in row {row}: not {expected}.")
        return frozen(values)


def _as_series(y: Any) -> pd.Series:
    """A Series is taken as it is, so that the tables of saved projects keep their classes."""
    return y.infer_objects() if isinstance(y, pd.Series) else as_column(y)


def infer_task(y: Any) -> Task:
    """Text is classes. So are two whole numbers, or a few counted from 0 or 1, that recur.

    The count may skip numbers, as when a class has no rows, if it uses over half of them. Where
    only stray rows lie past a gap, it is the tail of a quantity instead.
    """
    column = _as_series(y).dropna()
    if pd.api.types.is_bool_dtype(column) or not pd.api.types.is_numeric_dtype(column):
        return Task.CLASSIFICATION
    if column.iloc[:100].nunique() > _MAX_CLASS_CODES:  # spares sorting a long column
        return Task.REGRESSION
    levels, counts = np.unique(column.to_numpy(dtype=np.float64), return_counts=True)
    most = min(_MAX_CLASS_CODES, len(column) // _MIN_ROWS_PER_CLASS_CODE)
    if not 2 <= len(levels) <= most or (levels != np.round(levels)).any():
        return Task.REGRESSION
    past_gap = counts[levels != levels[0] + np.arange(len(levels))]
    counted = (
        levels[0] in (0, 1)
        and 2 * len(levels) > levels[-1] - levels[0] + 1
        and past_gap.sum() >= _MIN_ROWS_PER_CLASS_CODE * len(past_gap)
    )
    return Task.CLASSIFICATION if counted or len(levels) == 2 else Task.REGRESSION


def describe_target(y: Any, task: str | None = None) -> Target:
    column = _as_series(y)
    name = "y" if column.name is None else str(column.name)
    if task not in (None, *Task):
        raise GbvizError(f"task must be 'regression' or 'classification', not {task!r}.")
    if (task or infer_task(column)) == Task.REGRESSION:
        return Target(name)
    count = column.nunique()
    if not 2 <= count <= MAX_CLASSES:
        raise GbvizError(
            f"Classification needs 2 to {MAX_CLASSES} classes, but {name!r} has {count:,}."
        )
    return Target(name, tuple(sorted_levels(column)))
