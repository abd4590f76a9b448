"""What each column of a table is for, and which is the likely target."""

import re
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import pandas as pd

from gbviz.io.tables.dates import AMBIGUOUS, date_readings
from gbviz.io.tables.layout import ROW_NAMES
from gbviz.model.target import MAX_CLASSES

_ID_NAME = re.compile(
    rf"(?i:(.*[\W_])?(id|uuid|guid)|id[\W_].*|index|idx|#)|.*[a-z](Id|ID)|{ROW_NAMES}|Unnamed: 0"
)
_TARGET_NAMES = tuple(
    re.compile(pattern, re.IGNORECASE | re.DOTALL)
    for pattern in (
        r"target|outcome|response|survived|churn",
        r"y1|label|species",
        r"(.* |.*_|sale)?price|median_house_value|(.* )?count|cnt",
        r".*",
    )
)
_MIN_ROWS_TO_JUDGE = 20
_SAMPLE = 20_000
ROW_NUMBERS = "it holds row numbers"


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
    return {"M": Role.DATE, **dict.fromkeys("fiu", Role.NUMBER)}.get(
        column.dtype.kind, Role.CATEGORY
    )


def default_role(column: pd.Series) -> ColumnRole:
    reason = _reason_to_ignore(column)
    return ColumnRole(Role.IGNORED if reason else natural_role(column), reason)


def _reason_to_ignore(column: pd.Series) -> str:
    role = natural_role(column)
    if column.dtype == np.float64 and (np.modf(column.to_numpy()[:1])[0] > 0).any():
        return ""  # a measurement; wide tables have thousands
    sample = column.iloc[:_SAMPLE].dropna()
    if sample.empty:
        return "it is empty" if len(column) and column.isna().all() else ""
    named_as_id = _ID_NAME.fullmatch(str(column.name))
    if role is Role.DATE:
        return ""
    if (
        role is Role.CATEGORY
        and len(date_readings(pd.Index(sample.unique()).astype(str), None)) > 1
    ):
        return AMBIGUOUS
    if len(sample) < _MIN_ROWS_TO_JUDGE and not named_as_id:
        return ""
    if role is Role.NUMBER:
        values = sample.to_numpy(dtype=np.float64)
        if np.array_equal(values, np.arange(len(values)) + (values[0] == 1)):
            return ROW_NUMBERS
        is_whole = (values == np.round(values)).all()
        return "it holds IDs" if named_as_id and is_whole and _is_mostly_distinct(sample) else ""
    if not _is_mostly_distinct(sample):
        return ""
    has_spaces = sample.astype(str).str.contains(" ").mean() > 0.5
    return "it holds names or free text" if has_spaces else "it holds IDs"


def _is_mostly_distinct(sample: pd.Series) -> bool:
    distinct = sample.nunique()
    return bool(distinct > len(sample) * (0.5 if distinct > MAX_CLASSES else 0.75))


def guess_target(table: pd.DataFrame) -> str | None:
    """A column with a telling name, or else the last one that could be predicted."""
    for pattern in _TARGET_NAMES:
        for name in reversed(table.columns):
            if pattern.fullmatch(name) and _can_be_target(table[name]):
                return name
    return table.columns[-1] if len(table.columns) else None


def _can_be_target(column: pd.Series) -> bool:
    role, distinct = default_role(column).role, column.iloc[:_SAMPLE].nunique()
    return role is Role.NUMBER or (role is Role.CATEGORY and 1 < distinct <= MAX_CLASSES)
