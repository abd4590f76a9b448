"""The choice of held-out rows: at random, the latest in time, or whole groups.

A mask has one entry per row, which is True for those that are held out.
"""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import pandas as pd

from gbviz.utils.errors import GbvizError

_MIN_TIMES = 5  # fewer dates are more like categories than like a series
_NEARLY_ALL = 0.9


class SplitKind(StrEnum):
    RANDOM = "random"
    TIME = "time"
    GROUP = "group"


@dataclass(frozen=True)
class HoldoutSplit:
    """How the test rows are chosen, and by which column."""

    kind: SplitKind = SplitKind.RANDOM
    column: str | None = None


@dataclass(frozen=True, eq=False)
class SplitKeys:
    """What a split by time or group goes by, so that validation can go by it too."""

    split: HoldoutSplit
    values: np.ndarray  # (rows,) a time or group as a number; NaN for a row that always trains

    def of(self, rows: slice | np.ndarray) -> SplitKeys:
        return SplitKeys(self.split, self.values[rows])

    def held_out(self, share: float, seed: int) -> np.ndarray:
        """A mask of about this share of the rows."""
        self._require_two_values()
        if self.split.kind is SplitKind.TIME:
            return latest_rows(self.values, share)
        return random_groups(self.values, share, seed)

    def folds(self, most: int, seed: int) -> list[tuple[np.ndarray, np.ndarray]]:
        """Each fold's training rows and held-out rows. In time, it trains on the past alone."""
        self._require_two_values()
        codes, levels = pd.factorize(self.values, sort=True)
        sizes, is_time = np.bincount(codes[codes >= 0]), self.split.kind is SplitKind.TIME
        block_of: np.ndarray
        if is_time:  # one more block than folds, since the first one only trains
            block_of = (np.cumsum(sizes) - sizes / 2) * (most + 1) // sizes.sum()
        else:  # the largest groups are dealt out first, so that the folds are of a size
            order = np.random.RandomState(seed).permutation(len(levels))
            block_of = np.argsort(order[np.argsort(-sizes[order], kind="stable")]) % most
        blocks = np.append(block_of, -1)[codes]
        return [
            (np.flatnonzero(blocks < k if is_time else blocks != k), np.flatnonzero(blocks == k))
            for k in np.unique(block_of)[int(is_time) :]
        ]

    def _require_two_values(self) -> None:
        known = self.values[~np.isnan(self.values)]
        if not len(known) or known.min() == known.max():
            raise GbvizError(
                f"Rows cannot be split by {self.split.column!r}: they have fewer than two values."
            )


def random_rows(rows: int, share: float, seed: int, classes: np.ndarray | None) -> np.ndarray:
    """Choose test rows at random.

    Every class gives the same share, and keeps a row at least for training.
    """
    order = np.random.RandomState(seed).permutation(rows)
    groups = 1
    if classes is not None:
        order = order[np.argsort(classes[order], kind="stable")]
        sizes = np.unique(classes, return_counts=True)[1]
        # How far through its class each row stands; the last of a class stands at 1.
        standing = np.concatenate([(np.arange(size) + 0.5) / size for size in sizes])
        standing[np.cumsum(sizes) - 1] = 1
        order, groups = order[np.argsort(standing, kind="stable")], len(sizes)
    is_test = np.zeros(rows, dtype=bool)
    is_test[order[: min(round(rows * share), rows - groups)]] = True
    return is_test


def latest_rows(times: np.ndarray, share: float) -> np.ndarray:
    """Choose test rows by time.

    Every test row is later than every training row. Rows without a time are for training.
    """
    codes, levels = pd.factorize(times, sort=True)
    return _whole_groups(codes, np.arange(len(levels))[::-1], share)


def random_groups(groups: np.ndarray, share: float, seed: int) -> np.ndarray:
    """Choose test rows by group.

    No group has rows on both sides. Rows without a group are for training.
    """
    codes, levels = pd.factorize(groups)
    order = np.random.RandomState(seed).permutation(len(levels))
    sizes = np.bincount(codes[codes >= 0], minlength=len(levels))[order]
    # A group that is larger than the whole share is drawn only if there is no smaller one.
    excess = np.maximum(sizes - share * len(codes), 0)
    return _whole_groups(codes, order[np.argsort(excess, kind="stable")], share)


def _whole_groups(codes: np.ndarray, order: np.ndarray, share: float) -> np.ndarray:
    """The first groups in `order`, as many as come nearest to the share, and never all."""
    wanted = round(len(codes) * share)
    if not wanted or len(order) < 2:
        return np.zeros(len(codes), dtype=bool)
    totals = np.cumsum(np.bincount(codes[codes >= 0])[order[:-1]])
    return np.isin(codes, order[: np.abs(totals - wanted).argmin() + 1])


def runs_in_time(times: np.ndarray) -> bool:
    """Whether rows are in the order of these times, forwards or backwards, but for a few.

    Several series may follow one another, as when sales are sorted by shop and then by day.
    """
    known = times[~np.isnan(times)]
    if len(known) < _NEARLY_ALL * len(times) or len(pd.unique(known)) < _MIN_TIMES:
        return False
    for ordered in (known, -known):
        steps, is_start = np.diff(ordered), ordered == ordered.min()
        within = steps[(steps != 0) & ~is_start[1:] & ~is_start[:-1]]  # not between two series
        if 2 * len(within) >= np.count_nonzero(steps) and np.mean(within > 0) >= _NEARLY_ALL:
            return True
    return False
