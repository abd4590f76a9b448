"""What each column of a table is for."""

import re
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import pandas as pd

from gbviz.io.tables.structure.layout import ROW_NAMES
from gbviz.io.tables.values.dates import AMBIGUOUS, date_readings
from gbviz.model.data.target import MAX_CLASSES

_ID_NAME = re.compile(
    rf"(?i:(.*[\W_])?(id|uuid|guid)|id[\W_].*|index|idx|#)|.*[a-z](Id|ID)|{ROW_NAMES}|Unnamed: 0"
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
    if role is Role.CATEGORY and len(date_readings(pd.Index(map(str, sample.unique())), None)) > 1:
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
