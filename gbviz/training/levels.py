"""Features as ranks: each distinct value, or each bin of values, is one level."""

from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from gbviz.model.dataset import Dataset
from gbviz.model.features import Feature, Kind
from gbviz.model.kernels import frozen, in_shards
from gbviz.training.lean import lean_kernel, step

NARROW_LEVELS = 256  # as many as fit in a byte
_CELLS_PER_THREAD = 50_000
_BLOCK = 512  # rows that stay in the cache while they are transposed


class Levels(NamedTuple):
    """A feature's levels run from `offsets[f]` to `offsets[f + 1]`; the last is for missing."""

    X: np.ndarray  # (rows, features)
    n_categories: np.ndarray  # (features,) 0 for numbers
    offsets: np.ndarray  # (features + 1,)
    lowest: np.ndarray  # (levels,) the least value in each level
    highest: np.ndarray  # (levels,) the greatest
    place: np.ndarray  # (features,) the feature's row in `narrow`, or ~row in `wide`
    narrow: np.ndarray  # (features with few levels, rows) uint8 level of each row
    wide: np.ndarray  # (other features, rows) uint32
    narrow_by_row: np.ndarray  # `narrow` transposed, to tally all of a row's features at once
    narrow_offsets: np.ndarray  # `offsets` of the narrow features


@step
def level_of(levels: Levels, place: int, row: int) -> Any:
    return np.int64(
        levels.narrow[np.uint64(place), row] if place >= 0 else levels.wide[np.uint64(~place), row]
    )


_prepared: WeakKeyDictionary[Dataset, tuple[int | None, Levels]] = WeakKeyDictionary()


def levels_of(data: Dataset, bins: int | None) -> Levels:
    """The training rows' levels, kept for as long as the data and the bins stay the same."""
    known = _prepared.get(data)
    if known is None or known[0] != bins:
        known = _prepared[data] = bins, rank_rows(data.X[data.train], data.features, bins)
    return known[1]


def rank_rows(X: np.ndarray, features: tuple[Feature, ...], bins: int | None) -> Levels:
    X = frozen(X)

    def rank_some(start: int, stop: int) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        ranked = []
        for first in range(start, stop, 8):  # eight neighbours share a line of the cache
            columns = _transposed(X[:, first : min(first + 8, stop)])
            ranked += [_rank(x, features[first + i], bins) for i, x in enumerate(columns)]
        return ranked

    shards = in_shards(rank_some, len(features), _CELLS_PER_THREAD // len(X))
    codes, lowest, highest = zip(*(ranked for shard in shards for ranked in shard), strict=True)
    offsets = np.cumsum([0, *(len(values) + 1 for values in highest)])
    is_narrow = np.array([column.dtype == np.uint8 for column in codes])
    narrow, wide = (
        frozen([c for c in codes if c.dtype == dtype], dtype).reshape(-1, len(X))
        for dtype in (np.uint8, np.uint32)
    )
    return Levels(
        X,
        frozen([len(feature.categories) for feature in features], np.int64),
        frozen(offsets, np.int64),
        frozen(np.concatenate([part for values in lowest for part in (values, [np.nan])])),
        frozen(np.concatenate([part for values in highest for part in (values, [np.nan])])),
        frozen(np.where(is_narrow, np.cumsum(is_narrow) - 1, -np.cumsum(~is_narrow)), np.int64),
        narrow,
        wide,
        frozen(narrow.T, np.uint8),
        frozen(offsets[:-1][is_narrow], np.int64),
    )


def _transposed(block: np.ndarray) -> np.ndarray:
    columns = np.empty(block.shape[::-1])
    for start in range(0, len(block), 16 * _BLOCK):
        columns[:, start : start + 16 * _BLOCK] = block[start : start + 16 * _BLOCK].T
    return columns


def _rank(
    x: np.ndarray, feature: Feature, bins: int | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's level, and each level's least and greatest value."""
    missing = np.isnan(x)
    n_missing = int(np.count_nonzero(missing))
    if feature.kind is Kind.CATEGORY:
        lowest = highest = np.arange(len(feature.categories), dtype=np.float64)
        codes = np.where(missing, len(highest), x)
    elif bins is None:
        values, codes = np.unique(x, return_inverse=True)  # all NaNs make one last value
        lowest = highest = values[: len(values) - (n_missing > 0)]
    else:
        present = np.sort(x)[: len(x) - n_missing]
        lowest, highest = _bins(present, min(bins, NARROW_LEVELS - (n_missing > 0)))
        edges = np.full(NARROW_LEVELS, np.inf)
        edges[: len(highest)] = highest
        codes = np.empty(len(x), np.uint8)
        _find_bins(x, edges, len(highest), codes)
    fits_a_byte = len(highest) + (n_missing > 0) <= NARROW_LEVELS
    return codes.astype(np.uint8 if fits_a_byte else np.uint32, copy=False), lowest, highest


def _bins(ordered: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """At most `count` bins of about equal size; with few distinct values, one for each."""
    if not len(ordered):
        return ordered, ordered
    ends = np.empty(count, np.int64)
    ends = ends[: _end_bins(ordered, ends)]
    return ordered[np.append(0, ends[:-1] + 1)], ordered[ends]


@lean_kernel
def _end_bins(ordered: np.ndarray, ends: np.ndarray) -> int:
    """Share the bins that remain among the rows that remain, so a common value wastes none."""
    values_to_come = 0
    for row in range(len(ordered) - 1):
        values_to_come += ordered[row] != ordered[row + 1]
    made, full_at = 0, len(ordered) // len(ends) - 1
    for row in range(len(ordered) - 1):
        if ordered[row] != ordered[row + 1]:
            spare = len(ends) - made - 1
            if spare > 0 and (row >= full_at or values_to_come <= spare):
                ends[made] = row
                made += 1
                full_at = row + (len(ordered) - 1 - row) // spare
            values_to_come -= 1
    ends[made] = len(ordered) - 1
    return made + 1


@lean_kernel
def _find_bins(x: np.ndarray, edges: np.ndarray, missing: int, codes: np.ndarray) -> None:
    for row in range(len(x)):
        code = np.uint64(0)
        for half in (128, 64, 32, 16, 8, 4, 2, 1):  # a binary search with no branch to mispredict
            code += np.uint64(half * (edges[code + np.uint64(half - 1)] < x[row]))
        codes[row] = missing if np.isnan(x[row]) else np.int64(code)
