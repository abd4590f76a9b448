"""What a training table, or a model, has settled about the files that are read after it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from gbviz.io.tables.reading import Reading, ReadOptions
from gbviz.io.tables.values.numbers import OTHER_MARK, TRUTH, is_code, read_number
from gbviz.model.data.category_hashes import category_hash, stand_in_name
from gbviz.model.data.features import OTHER, category_name

_KINDS = {
    **dict.fromkeys(("integer", "floating", "mixed-integer-float", "decimal"), "numbers"),
    **dict.fromkeys(("datetime64", "datetime", "date"), "dates"),
    "boolean": "truth values",
}
_MAX_MATCHED_LEVELS = 50_000  # more are IDs, which match only as written
_RANGE_MARGIN = 3


@dataclass(frozen=True, eq=False)
class Precedent:
    like: Reading | None = None
    categories: Mapping[str, Sequence[str]] = field(default_factory=dict)

    @property
    def options(self) -> ReadOptions:
        return self.like.options if self.like else ReadOptions()

    def completing(self, options: ReadOptions) -> ReadOptions:
        """With the training table's own missing markers, unless others are given."""
        return replace(options, missing=options.missing or self.options.missing)

    def knows(self, name: str) -> bool:
        return loose_name(name) in self._columns or self.is_of_model(name)

    def is_of_model(self, name: str) -> bool:
        return loose_name(name) in self._categories

    def kind(self, name: str) -> str | None:
        """One of "numbers", "dates", "truth values" and "text", or None if nothing is settled."""
        if self.is_of_model(name):
            return "text"
        column = self._columns.get(loose_name(name))
        if column is None or column.isna().all():
            return None
        return _KINDS.get(pd.api.types.infer_dtype(column), "text")

    def unit(self, name: str) -> str:
        return self.like.units.get(name, "") if self.like else ""

    def levels(self, name: str) -> list[str]:
        """The known categories of a column of text or truth values."""
        if self.is_of_model(name):
            return [level for level in self._categories[loose_name(name)] if level != OTHER]
        return [
            category_name(v) for v in self._columns[loose_name(name)].dropna().unique().tolist()
        ]

    def matched(self, name: str, texts: Sequence[str], decimal: str) -> list[str | None]:
        """Each text's known category: the one written alike, or else the only one of its value."""
        levels = self.levels(name)
        written = {level.strip(): level for level in levels} | {level: level for level in levels}
        found = [written.get(text) if text else None for text in texts]
        if None in found and self.is_of_model(name) and any(each[:1] == "#" for each in levels):
            found = [  # a model may know a category by its hash alone
                level or (text if stand_in_name(category_hash(text)) in written else None)
                for level, text in zip(found, texts, strict=True)
            ]
        if None not in found or len(levels) > _MAX_MATCHED_LEVELS:
            return found
        by_value: dict[float | None, str | None] = {}
        for level in levels:
            value = _value(level.strip(), ".")
            by_value[value] = None if value is None or value in by_value else level
        may_pad = self.is_of_model(name)  # a model may know 01 as 1; a table would have kept 01
        return [
            level or (by_value.get(_value(text, decimal)) if may_pad or not is_code(text) else None)
            for level, text in zip(found, texts, strict=True)
        ]

    def is_in_range(self, name: str, values: Sequence[float]) -> bool:
        """Whether these numbers are, on the whole, as large as the column's were in training."""
        if self.kind(name) != "numbers":
            return False
        known, sizes = _sizes(self._columns[loose_name(name)].dropna()), _sizes(values)
        if not len(known) or not len(sizes):
            return False
        low, high = np.quantile(known, [0.02, 0.98])
        return bool(low / _RANGE_MARGIN <= np.median(sizes) <= high * _RANGE_MARGIN)

    @cached_property
    def _columns(self) -> dict[str, pd.Series]:
        return (
            {loose_name(name): column for name, column in self.like.table.items()}
            if self.like
            else {}
        )

    @cached_property
    def _categories(self) -> dict[str, Sequence[str]]:
        return {loose_name(name): levels for name, levels in self.categories.items()}


def loose_name(name: object) -> str:
    """What a model's name for a column shares with the reader's.

    The reader strips spaces and a leading #, and LightGBM writes spaces as underscores.
    """
    return re.sub(r"\s", "_", str(name)).lstrip("#_").rstrip("_") or str(name)


def _value(text: str, decimal: str) -> float | None:
    values = (
        TRUTH.get(text.lower()),
        *(read_number(text, m) for m in (decimal, OTHER_MARK[decimal])),
    )
    return next((value for value in values if value is not None), None)


def _sizes(values: Sequence[float] | pd.Series) -> np.ndarray:
    sizes = np.abs(np.asarray(values, dtype=float))
    return sizes[np.isfinite(sizes) & (sizes > 0)]
