"""XGBoost's thresholds, which come from the weighted quantile sketch of Chen and Guestrin (2016).

A summary keeps some of a column's values, each with the least and the most weight that can lie
below it. Rows are summarised in batches, and summaries of like size are merged and pruned.
"""

import math
from typing import NamedTuple

import numpy as np

_BY_QUERY = (3, 3)  # the version from which cuts are read off the summary by rank


class _Summary(NamedTuple):
    """Single precision, since its rounding decides between neighbours."""

    values: np.ndarray
    below: np.ndarray  # the least weight under each value
    through: np.ndarray  # the most weight up to and including it
    own: np.ndarray

    @classmethod
    def of(cls, x: np.ndarray, weights: np.ndarray) -> _Summary:
        values, groups = np.unique(x, return_inverse=True)
        own = np.bincount(groups, weights).astype(np.float32)
        through = np.cumsum(own)
        return cls(values, np.r_[np.float32(0), through[:-1]], through, own)

    def nearest(self, ranks: np.ndarray, first: int) -> np.ndarray:
        """For each rank, the entry from `first` on that answers it best."""
        at = np.searchsorted(self.below + self.through, 2 * ranks, "right") - 1
        at = at.clip(first, len(self.values) - 2)
        gap = (self.below + self.own)[at] + (self.through - self.own)[at + 1]
        return at + (2 * ranks >= gap)

    def pruned(self, size: int) -> _Summary:
        last = len(self.values) - 1
        if last < size:
            return self
        steps = np.arange(1, size - 1, dtype=np.float32)
        ranks = steps * (self.below[-1] - self.through[0]) / (size - 1) + self.through[0]
        kept = np.unique(np.r_[0, self.nearest(ranks, 1), last])
        return _Summary(*(each[kept] for each in self))

    def merged(self, other: _Summary | None) -> _Summary:
        if other is None:
            return self
        values = np.union1d(self.values, other.values)
        below, through, own = self._around(values) + other._around(values)
        below = np.maximum.accumulate(below)
        return _Summary(values, below, np.maximum.accumulate(np.maximum(through, below + own)), own)

    def _around(self, values: np.ndarray) -> np.ndarray:
        """(3, values) `below`, `through` and `own` for any values."""
        at = self.values.searchsorted(values)
        same = at.clip(max=len(self.values) - 1)
        before = np.r_[np.float32(0), self.below + self.own][at]
        after = np.r_[self.through - self.own, self.through[-1]][at]
        kept = [self.below[same], self.through[same], self.own[same]]
        return np.where(self.values[same] == values, kept, [before, after, 0 * after])


def sketched_cuts(
    x: np.ndarray, weights: np.ndarray, max_bins: int, version: tuple[int, ...]
) -> np.ndarray:
    """The least value of each bin but the first, for a column's values in the order of its rows."""
    x, by_query = x.astype(np.float32), version >= _BY_QUERY
    finest = 2 * min(max_bins, len(x)) if by_query else 8 * min(max_bins, len(x))
    size = _summary_size(len(x), finest)
    summary = _streamed(x, weights, size)
    if not by_query:
        return summary.pruned(8 * max_bins).pruned(max_bins + 1).values[1:max_bins]
    if len(summary.values) <= max_bins:
        return summary.values[1:]
    steps = np.arange(1, max_bins)
    at = summary.nearest(steps * float(summary.through[-1]) / max_bins, 0)
    at = steps + np.maximum.accumulate((at - steps).clip(0))  # a repeat moves on to the next value
    return summary.values[at[at < len(summary.values)]]


def _summary_size(count: int, finest: int) -> int:
    """So that the errors of all levels of merging stay within one part in `finest`."""
    levels = 1
    while (size := min(math.ceil(levels / (1 / finest)) + 1, count)) << levels < count:
        levels += 1
    return size


def _streamed(x: np.ndarray, weights: np.ndarray, size: int) -> _Summary:
    runs = np.flatnonzero(np.r_[True, x[1:] != x[:-1]])  # equal neighbours take one place
    starts = runs[2 * size :: 2 * size]
    levels: dict[int, _Summary] = {}
    for batch in zip(np.split(x, starts), np.split(weights, starts), strict=True):
        summary, level = _Summary.of(*batch), 0
        while len((summary := summary.pruned(size).merged(levels.pop(level, None))).values) > size:
            level += 1
        levels[level] = summary
    whole, *others = (levels[level] for level in sorted(levels))
    for other in others:
        whole = whole.merged(other).pruned(size)
    return whole
