"""A column as its distinct texts, so that each is read once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gbviz.model.data.features import category_name


@dataclass(frozen=True, eq=False)
class Cells:
    codes: np.ndarray  # (rows,) positions in `levels`; -1 where missing
    levels: pd.Index
    index: pd.Index  # each cell's line or row

    @classmethod
    def of(cls, column: pd.Series) -> Cells:
        """Stripped. Only blank cells are missing."""
        codes, levels = pd.factorize(column)
        if not pd.api.types.is_string_dtype(levels):
            levels = pd.Index([category_name(level) for level in levels.tolist()], dtype=object)
        stripped = levels.astype(str).str.strip()
        return cls(codes, levels, column.index).renamed(stripped.where(stripped != ""))

    @property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes + 1, minlength=len(self.levels) + 1)[1:]

    def renamed(self, levels: pd.Index) -> Cells:
        """Equal names merge, and NaN makes a level missing."""
        merged, levels = pd.factorize(levels)
        return Cells(np.append(merged, -1)[self.codes], levels, self.index)

    def without(self, dropped: np.ndarray) -> Cells:
        """`dropped` is true for the levels that become missing."""
        if not dropped.any():
            return self
        moved = np.append(np.where(dropped, -1, np.cumsum(~dropped) - 1), -1)
        return Cells(moved[self.codes], self.levels[~dropped], self.index)

    def places(self, chosen: np.ndarray, most: int) -> tuple[tuple[int, str], ...]:
        """The first cells that hold one of the chosen levels, as (line or row, text)."""
        rows = np.flatnonzero(np.append(chosen, False)[self.codes])[:most]
        return tuple((int(self.index[row]), self.levels[self.codes[row]]) for row in rows)

    def spread(self, values: Sequence[object] | np.ndarray | pd.Index) -> pd.Series:
        """The column that has `values[i]` wherever the text was `levels[i]`."""
        is_extension = isinstance(values, pd.Index) and not isinstance(values.dtype, np.dtype)
        array = pd.Index(values).array if is_extension else np.asarray(values)
        return pd.Series(pd.api.extensions.take(array, self.codes, allow_fill=True), self.index)

    def text(self) -> pd.Series:
        return self.spread(self.levels)

    def compact_text(self) -> pd.Series:
        """As `text`, with each distinct text held once."""
        return pd.Series(pd.Categorical.from_codes(self.codes, self.levels), self.index)


def joined(parts: Sequence[pd.Series | pd.DataFrame]) -> pd.Series | pd.DataFrame:
    """In the order of their lines."""
    return parts[0] if len(parts) == 1 else pd.concat(parts).sort_index(kind="stable")


def joined_cells(parts: Sequence[pd.Series]) -> Cells:
    """From parts that are each numbers or text."""
    return Cells.of(joined(parts if len(parts) == 1 else [Cells.of(p).text() for p in parts]))
