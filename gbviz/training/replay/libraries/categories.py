"""The groups of categories that each library tries.

Each orders a node's categories by about G / H, and takes groups from either end of that order.
Categories that it leaves out stay with the rest. Placed in the middle, they make every such group
one side of a cut, so that the groups lie along a curve as thresholds do.
"""

from typing import NamedTuple

import numpy as np

from gbviz.model.origin import SearchSettings
from gbviz.training.replay.libraries.gain import LibraryGain

GRADIENT, HESSIAN, ROWS = range(3)
MISSING = -1  # as a member of a group


class Ends(NamedTuple):
    """An order of a node's categories, by position, and the sizes of the groups tried at its ends.

    `low` starts at the lowest G / H, and `high` at the highest. They may share one member.
    """

    low: np.ndarray
    high: np.ndarray
    low_sizes: np.ndarray
    high_sizes: np.ndarray


def lightgbm_ends(
    sums: np.ndarray, total: np.ndarray, usable: np.ndarray, search: SearchSettings
) -> Ends:
    """`sums` is (3, categories), with the rows as LightGBM estimates them."""
    smoothing, in_group = search.category_smoothing or 0.0, search.min_rows_in_group or 0
    order = _by_mean(sums, usable & (sums[ROWS] >= smoothing), smoothing)
    most = min(search.max_categories or len(order), (len(order) + 1) // 2)

    def sizes(members: np.ndarray) -> np.ndarray:
        """A group is tried whenever it has grown by enough rows since the last."""
        found, last = [], 0.0
        for size, (_, hessian, rows) in enumerate(
            np.cumsum(sums[:, members], axis=1).T.tolist(), 1
        ):
            is_large = rows >= (search.min_rows or 0) and hessian >= (search.min_child_weight or 0)
            if is_large and min(rows - last, total[ROWS] - rows) >= in_group:
                found.append(size)
                last = rows
        return np.array(found, int)

    low, high = order[:most], order[::-1][:most]
    return Ends(low, high, sizes(low), sizes(high))


def histogram_ends(
    sums: np.ndarray, missing: np.ndarray, total: np.ndarray, support: float
) -> Ends:
    """Missing values are one more category to it."""
    sums = np.column_stack([sums, missing])
    order = _by_mean(sums, sums[HESSIAN] * (total[ROWS] / total[HESSIAN]) >= support, support)
    order[order == sums.shape[1] - 1] = MISSING
    half = (len(order) + 1) // 2 * (len(order) > 1)
    low, high = order[:half], order[::-1][: max(half - 1, 0)]
    return Ends(low, high, np.arange(len(low)) + 1, np.arange(len(high)) + 1)


def xgboost_order(
    sums: np.ndarray, codes: np.ndarray, count: int, gain: LibraryGain, search: SearchSettings
) -> tuple[np.ndarray, np.ndarray]:
    """The order, and for each cut and missing side whether it was tried.

    XGBoost orders all `count` categories, even those that the node lacks, and counts them in.
    """
    steps = np.zeros(max(count, int(codes.max()) + 1))
    is_heavy = sums[HESSIAN] >= (
        1.0 if search.min_child_weight is None else search.min_child_weight
    )
    steps[codes] = -gain.value(sums[GRADIENT], sums[HESSIAN]) * is_heavy
    if search.version >= (3, 5):
        steps[codes] = -sums[GRADIENT] / sums[HESSIAN]
    places = len(steps) - 1 - np.argsort(np.argsort(steps, kind="stable"))[codes]
    order = np.argsort(places)
    most, places = min(search.max_categories or 64, len(steps)) - 1, places[order]
    from_high = np.r_[len(steps) - places[1:] <= most, False]
    from_low = places + 1 <= most
    from_low[-1] |= len(steps) - places[0] <= most  # either way, only missing values remain
    return order, np.column_stack([from_low, from_high])


def laid_out(ends: Ends, sums: np.ndarray, shared_is_low: bool) -> tuple[np.ndarray, np.ndarray]:
    """The order of all categories, and for each cut and missing side whether it was tried."""
    low, high, count = ends.low, ends.high, sums.shape[1]
    if len(low) and len(high) and low[-1] == high[-1]:
        low, high = (low, high[:-1]) if shared_is_low else (low[:-1], high)
    is_rest = ~np.isin(np.arange(count), np.r_[low, high])
    order = np.r_[low, _by_mean(sums, is_rest, 0.0), high[::-1]]
    tried = np.zeros((count, 2), bool)
    for members, sizes, is_low in (low, ends.low_sizes, True), (high, ends.high_sizes, False):
        for size in sizes[sizes <= len(members)].tolist():
            has_missing = MISSING in members[:size]
            if size - has_missing in (0, count):  # all categories against the missing values
                tried[-1, 0] = True
            elif is_low:
                tried[size - has_missing - 1, int(has_missing)] = True
            else:
                tried[count - size + has_missing - 1, int(not has_missing)] = True
    return order[order != MISSING], tried


def _by_mean(sums: np.ndarray, chosen: np.ndarray, smoothing: float) -> np.ndarray:
    at = np.flatnonzero(chosen)
    return at[np.argsort(sums[GRADIENT, at] / (sums[HESSIAN, at] + smoothing), kind="stable")]
