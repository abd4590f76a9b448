"""What each column of a table is for, and which is the likely target."""

import re
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import pandas as pd

from gbviz.model.target import MAX_CLASSES

_ID_NAME = re.compile(r"(?i:(.*[\W_])?(id|uuid|guid)|id[\W_].*|index|idx)|.*[a-z](Id|ID)")
_TARGET_NAME = re.compile(r"(?i)target|y1?|label|class|outcome|response|species")
_LIKELY_TARGET_NAME = re.compile(r"(?i)(.*[\W_]|sale)?(price|value|count|cnt|survived|churn)")
_MIN_ROWS_TO_JUDGE = 20
_SAMPLE = 20_000


class Role(StrEnum):
    NUMBER = "number"
    CATEGORY = "category"
    DATE = "date"
    IGNORED = "ignored"


@dataclass(frozen=True)
class ColumnRole:
    role: Role
    reason: str = ""  # why the column is left out


def natural_role(column: pd.Series) -> Role:
    if pd.api.types.is_datetime64_any_dtype(column):
        return Role.DATE
    is_number = pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column)
    return Role.NUMBER if is_number else Role.CATEGORY


def default_role(column: pd.Series) -> ColumnRole:
    reason = _reason_to_ignore(column)
    return ColumnRole(Role.IGNORED if reason else natural_role(column), reason)


def _reason_to_ignore(column: pd.Series) -> str:
    if len(column) and column.isna().all():
        return "it is empty"
    role, sample = natural_role(column), column.iloc[:_SAMPLE].dropna()
    named_as_id = _ID_NAME.fullmatch(str(column.name))
    long_enough = len(sample) >= _MIN_ROWS_TO_JUDGE
    if role is Role.NUMBER and (long_enough or named_as_id):
        values = sample.to_numpy(dtype=np.float64)
        if np.array_equal(values, np.arange(len(values)) + (values[:1] == 1)):
            return "it holds row numbers"
        if named_as_id and (values == np.round(values)).all() and sample.is_unique:
            return "it holds IDs"
    if role is Role.CATEGORY and (long_enough or named_as_id):
        distinct = sample.nunique()
        if distinct > len(sample) * (0.5 if distinct > MAX_CLASSES else 0.75):
            has_spaces = sample.astype(str).str.contains(" ").mean() > 0.5
            return "it holds names or free text" if has_spaces else "it holds IDs"
    return ""


def guess_target(table: pd.DataFrame) -> str | None:
    """A column with a telling name, or else the last one that could be predicted."""
    for pattern in (_TARGET_NAME, _LIKELY_TARGET_NAME, re.compile("(?s).*")):
        for name in reversed(table.columns):
            if pattern.fullmatch(name) and _can_be_target(table[name]):
                return name
    return table.columns[-1] if len(table.columns) else None


def _can_be_target(column: pd.Series) -> bool:
    role, distinct = default_role(column).role, column.iloc[:_SAMPLE].nunique()
    return role is Role.NUMBER or (role is Role.CATEGORY and 1 < distinct <= MAX_CLASSES)
