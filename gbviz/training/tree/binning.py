"""Binning: replacing each value by the number of its bin, once per data set.

Split search then never sorts or compares floats. Exact search is the same thing with a bin for
each distinct value, and a category is its own bin. Every feature has one more bin, its last, for
missing values. Bins of all features are numbered end to end, so that one histogram holds them
all. A feature whose bins fit in a byte is *narrow*, and any other is *wide*.
"""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from gbviz.model.data.dataset import Dataset
from gbviz.model.data.features import Feature, Kind
from gbviz.model.data.weights import are_whole, of_rows
from gbviz.utils.arrays import frozen
from gbviz.utils.jit import borrowing_kernel, int64, subroutine
from gbviz.utils.parallel import in_shards

NARROW_BINS = 256  # as many as fit in a byte
_CELLS_PER_THREAD = 50_000


class BinnedData(NamedTuple):
    """The training rows. Feature f has the bins from `offsets[f]` up to `offsets[f + 1]`."""

    X: np.ndarray  # (rows, features)
    n_categories: np.ndarray  # (features,) 0 for numbers
    offsets: np.ndarray  # (features + 1,)
    lowest: np.ndarray  # (bins,) the least value in each bin
    highest: np.ndarray  # (bins,) the greatest
    place: np.ndarray  # (features,) the feature's row in `narrow`, or ~row in `wide`
    narrow: np.ndarray  # (narrow features, rows) uint8 bins, counted within the feature
    wide: np.ndarray  # (wide features, rows) uint32
    narrow_by_row: np.ndarray  # `narrow` transposed, to read all of a row's features at once
    narrow_by_four: np.ndarray  # (narrow features // 4, rows) uint32, with four features in each
    narrow_offsets: np.ndarray  # `offsets` of the narrow features


@subroutine
def bin_of(data: BinnedData, place: int, row: int) -> int:
    """A row's bin within the feature at this `place`."""
    return int64(
        data.narrow[np.uint64(place), row] if place >= 0 else data.wide[np.uint64(~place), row]
    )


@subroutine
def missing_bin(data: BinnedData, feature: int) -> int:
    """The feature's last bin, counted within the feature."""
    return data.offsets[feature + 1] - data.offsets[feature] - 1


_cache: WeakKeyDictionary[Dataset, tuple[int | None, object, BinnedData]] = WeakKeyDictionary()


def binned_data(data: Dataset, bins: int | None, weights: np.ndarray | None = None) -> BinnedData:
    """The training rows, binned. The result is kept while the arguments stay the same.

    `weights` are those of `row_weights`.
    """
    known, weights = _cache.get(data), weights if bins else None
    if known is None or known[0] != bins or known[1] is not weights:
        binned = bin_rows(data.X[data.train], data.features, bins, of_rows(weights, data.train))
        known = _cache[data] = bins, weights, binned
    return known[2]


def bin_rows(
    X: np.ndarray,
    features: tuple[Feature, ...],
    bins: int | None,
    weights: np.ndarray | None = None,
) -> BinnedData:
    """Bin (rows, features) encoded rows into at most `bins` bins each, or exactly for None.

    Bins are of about equal weight. They need not hold the values of rows that have none.
    """
    X = frozen(X)

    def bin_some(start: int, stop: int) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        binned = []
        for first in range(start, stop, 8):  # eight neighbours share a line of the cache
            columns = np.ascontiguousarray(X[:, first : min(first + 8, stop)].T)
            binned += [
                _bin_column(x, features[first + i], bins, weights) for i, x in enumerate(columns)
            ]
        return binned

    shards = in_shards(bin_some, len(features), _CELLS_PER_THREAD // len(X))
    codes, lowest, highest = zip(*(binned for shard in shards for binned in shard), strict=True)
    offsets = np.cumsum([0, *(len(values) + 1 for values in highest)])
    is_narrow = np.array([column.dtype == np.uint8 for column in codes])
    narrow, wide = (
        frozen([c for c in codes if c.dtype == dtype], dtype).reshape(-1, len(X))
        for dtype in (np.uint8, np.uint32)
    )
    by_row = frozen(narrow.T, np.uint8)
    by_four = np.ascontiguousarray(by_row[:, : len(narrow) // 4 * 4]).view("<u4").T
    return BinnedData(
        X,
        frozen([len(feature.categories) for feature in features], np.int64),
        frozen(offsets, np.int64),
        frozen(np.concatenate([part for values in lowest for part in (values, [np.nan])])),
        frozen(np.concatenate([part for values in highest for part in (values, [np.nan])])),
        frozen(np.where(is_narrow, np.cumsum(is_narrow) - 1, -np.cumsum(~is_narrow)), np.int64),
        narrow,
        wide,
        by_row,
        frozen(by_four, np.uint32),
        frozen(offsets[:-1][is_narrow], np.int64),
    )


def _bin_column(
    x: np.ndarray, feature: Feature, bins: int | None, weights: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's bin, and each bin's least and greatest value."""
    missing = np.isnan(x)
    n_missing = int(np.count_nonzero(missing))
    if feature.kind is Kind.CATEGORY:
        lowest = highest = np.arange(len(feature.categories), dtype=np.float64)
        codes = np.where(missing, len(highest), x)
    elif bins is None:
        values, codes = np.unique(x, return_inverse=True)  # all NaNs make one last value
        lowest = highest = values[: len(values) - (n_missing > 0)]
    else:
        if weights is None:
            present, reached = np.sort(x)[: len(x) - n_missing], np.empty(0)
        else:
            counted = np.flatnonzero(~missing & (weights > 0))
            order = counted[np.argsort(x[counted])]
            present, reached = x[order], np.cumsum(weights[order])
            reached *= 1 if are_whole(weights) else 2.0**52 / weights.sum()  # as if whole
        lowest, highest = _equal_bins(present, reached, min(bins, NARROW_BINS - (n_missing > 0)))
        edges = np.full(NARROW_BINS, np.inf)
        edges[: len(highest)] = highest
        codes = np.empty(len(x), np.uint8)
        _find_bins(x, edges, len(highest), codes)
    fits_a_byte = len(highest) + (n_missing > 0) <= NARROW_BINS
    return codes.astype(np.uint8 if fits_a_byte else np.uint32, copy=False), lowest, highest


def _equal_bins(
    ordered: np.ndarray, reached: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """At most `count` bins of about equal weight; with few distinct values, one for each.

    `reached` is the running total of the rows' weights, or empty if all are 1.
    """
    if not len(ordered):
        return ordered, ordered
    ends = np.empty(count, np.int64)
    ends = ends[: _end_bins(ordered, reached, ends)]
    return ordered[np.append(0, ends[:-1] + 1)], ordered[ends]


@borrowing_kernel
def _end_bins(ordered: np.ndarray, reached: np.ndarray, ends: np.ndarray) -> int:
    """Share the bins that remain among the rows that remain, so a common value wastes none."""
    values_to_come, total = 0, reached[-1] if len(reached) else float(len(ordered))
    for row in range(len(ordered) - 1):
        values_to_come += ordered[row] != ordered[row + 1]
    made, full_at = 0, total // len(ends)
    for row in range(len(ordered) - 1):
        if ordered[row] != ordered[row + 1]:
            spare, weight = len(ends) - made - 1, reached[row] if len(reached) else row + 1.0
            if spare > 0 and (weight >= full_at or values_to_come <= spare):
                ends[made] = row
                made += 1
                full_at = weight + (total - weight) // spare
            values_to_come -= 1
    ends[made] = len(ordered) - 1
    return made + 1


@borrowing_kernel
def _find_bins(x: np.ndarray, edges: np.ndarray, missing: int, codes: np.ndarray) -> None:
    for row in range(len(x)):
        code = np.uint64(0)
        for half in (128, 64, 32, 16, 8, 4, 2, 1):  # a binary search with no branch to mispredict
            code += np.uint64(half * (edges[code + np.uint64(half - 1)] < x[row]))
        codes[row] = missing if np.isnan(x[row]) else int64(code)
