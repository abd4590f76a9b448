"""How a library finds a column's categories: by their names, or by the numbers that it holds."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gbviz.io.exporters.format import KnownRows
from gbviz.io.importers.naming import default_names
from gbviz.model.data.features import OTHER, Feature, Kind, category_name, count_unnamed
from gbviz.model.ensemble import Ensemble
from gbviz.model.tree import Nodes
from gbviz.utils.errors import GbvizError

_LARGEST_CODE = 2**17  # LightGBM keeps a bit for every number below it, in each split
_TRUTHS = {"False": False, "True": True}


@dataclass(frozen=True)
class Levels:
    """One feature's categories in a file."""

    names: tuple[str, ...] | None  # by code; None where the column holds the codes themselves
    codes: np.ndarray
    positions: np.ndarray  # for each code, ours; −1 for one that the model does not know
    other: int | None  # the position of `OTHER`, if unknown categories do not count as missing
    dtype: Any  # of the categories in the user's column, if that is at hand

    def ways(self, nodes: Nodes, splits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Whether each code goes left at the splits, (splits, codes), and whether others do."""
        flags, starts = nodes.category_left, nodes.category_start[splits]
        others = nodes.missing_left[splits] if self.other is None else flags[starts + self.other]
        known = flags[starts[:, None] + np.maximum(self.positions, 0)]
        return np.where(self.positions < 0, others[:, None], known), others

    @property
    def values(self) -> list[int | float | bool] | None:
        """The numbers or truth values that the names spell, if they all do."""
        values = [_spelled_value(name) for name in self.names or () if name != OTHER]
        return None if None in values or not values else values  # type: ignore[return-value]


def levels_of(
    model: Ensemble, rows: KnownRows | None, list_unknown: bool = False
) -> dict[int, Levels]:
    """By position, for the features with categories.

    Categories of the rows that the model does not know get codes too, if they are `OTHER` to it,
    or with `list_unknown`.
    """
    found = {}
    for at, feature in enumerate(model.features):
        if feature.kind is not Kind.CATEGORY:
            continue
        if count_unnamed(feature):
            raise GbvizError(
                f"The model knows categories of {feature.name!r} by their hashes only. "
                "To export it, open it with rows that have them all."
            )
        column = rows.columns.get(feature.name) if rows else None
        known = feature.categories
        other = known.index(OTHER) if OTHER in known else None
        positions = np.array([p for p in range(len(known)) if p != other], np.int64)
        names = tuple(known[p] for p in positions)
        if (codes := _codes(model, at, names, column)) is not None:
            found[at] = Levels(None, codes[codes >= 0], positions[codes >= 0], other, None)
            continue
        present = None if column is None else column.astype("category").cat.categories
        if present is not None and (list_unknown or other is not None):
            names = tuple(dict.fromkeys([*names, *map(category_name, present)]))
            positions = np.append(positions, np.full(len(names) - len(positions), -1))
        dtype = None if present is None else present.dtype
        found[at] = Levels(names, np.arange(len(names)), positions, other, dtype)
    return found


def splits_by_category(model: Ensemble, feature: int) -> np.ndarray:
    nodes = model.trees.nodes
    return np.flatnonzero((nodes.feature == feature) & (nodes.category_start >= 0))


def has_default_names(features: tuple[Feature, ...]) -> bool:
    """Then the model was trained on an array."""
    names = [feature.name for feature in features]
    return names in (default_names(len(names)), list(map(str, range(len(names)))))


def _codes(
    model: Ensemble, at: int, names: tuple[str, ...], column: pd.Series | None
) -> np.ndarray | None:
    """The numbers in the user's column, if the library is to take them as they are."""
    values, origin = list(map(_spelled_value, names)), model.origin
    if origin is not None and origin.coded is not None and not origin.pipeline:
        return np.array(values, np.float64).astype(np.int64) if at in origin.coded else None
    if not all(isinstance(value, int) and value >= 0 for value in values):
        return None
    is_plain = has_default_names(model.features) if column is None else column.dtype.kind in "fiub"
    fits = all(value < _LARGEST_CODE for value in values)  # type: ignore[operator]
    return np.array(values, np.int64) if is_plain and fits else None


def _spelled_value(name: str) -> int | float | bool | None:
    for kind in (_TRUTHS.__getitem__, int, float):
        try:
            value = kind(name)
        except KeyError, ValueError:
            continue
        return value if category_name(value) == name and abs(value) < np.inf else None
    return None
