"""A weighted quantile in linear time, for kernels.

Of many numbers, a sample first suggests two bounds that the answer lies between (Floyd and Rivest,
1975). One pass then keeps the few within them, and quickselect runs on those. No loop has a
branch to mispredict.
"""

import numpy as np

from gbviz.utils.jit import borrowing_kernel, int64, subroutine

_FEWEST_SAMPLED = 1000
_MARGIN = 2.5  # standard errors of the sample's share


@subroutine
def _to_front(
    numbers: np.ndarray, weights: np.ndarray, span: tuple[int, int], limit: float
) -> tuple[int, float]:
    """Move a span's numbers below `limit` to its start; returns their end and their weight."""
    end, total = np.uint64(span[0]), 0.0
    for at in range(np.uint64(span[0]), np.uint64(span[1])):
        number, weight = numbers[at], weights[at]
        numbers[at], weights[at] = numbers[end], weights[end]
        numbers[end], weights[end] = number, weight
        end += np.uint64(number < limit)
        total += weight * (number < limit)
    return int64(end), total


@subroutine
def _select(numbers: np.ndarray, weights: np.ndarray, count: int, wanted: float) -> float:
    """Of the first `count` numbers, the least by which `wanted` weight is reached."""
    start, stop = int64(0), count
    while True:
        pivot = numbers[(start + stop) // 2]
        end, below = _to_front(numbers, weights, (start, stop), pivot)
        if end == start:  # the pivot is the least, so part off all that equal it
            end, below = _to_front(numbers, weights, (start, stop), np.nextafter(pivot, np.inf))
            if below >= wanted or end in (start, stop):
                return pivot
        if below >= wanted:
            stop = end
        else:
            start, wanted = end, wanted - below


@subroutine
def _keep_between(
    numbers: np.ndarray, weights: np.ndarray, low: float, high: float, scratch: np.ndarray
) -> tuple[int, float, float, float]:
    """Copy those within bounds; returns their count, and the weight below, within and in all."""
    kept, kept_weights, count, n_below = scratch[0], scratch[1], np.uint64(0), 0
    for number in numbers:
        kept[count] = number
        n_below += number < low
        count += np.uint64((not number < low) & (not number > high))
    if not len(weights):
        for at in range(count):
            kept_weights[at] = 1.0
        return int64(count), float(n_below), float(count), float(len(numbers))
    count, below, within, total = np.uint64(0), 0.0, 0.0, 0.0
    for at, number in enumerate(numbers):
        kept_weights[count] = weight = weights[at]
        is_within = (not number < low) & (not number > high)
        below, within = below + weight * (number < low), within + weight * is_within
        count, total = count + np.uint64(is_within), total + weight
    return int64(count), below, within, total


@borrowing_kernel
def quantile_of(
    numbers: np.ndarray, weights: np.ndarray, share: float, scratch: np.ndarray
) -> float:
    """The least of the numbers by which this share of their weight is reached.

    `weights` is empty if all are 1. `scratch` is (2, len(numbers)) or longer.
    """
    kept, kept_weights, low, high = scratch[0], scratch[1], -np.inf, np.inf
    if len(numbers) >= _FEWEST_SAMPLED:
        size, weight = int(len(numbers) ** (2 / 3) / 2), 0.0
        for at in range(size):
            place = at * len(numbers) // size
            kept[at], kept_weights[at] = numbers[place], weights[place] if len(weights) else 1
            weight += kept_weights[at]
        margin = _MARGIN * np.sqrt(share * (1 - share) / size)
        if share > margin:
            low = _select(kept, kept_weights, size, (share - margin) * weight)
        if share < 1 - margin:
            high = _select(kept, kept_weights, size, (share + margin) * weight)
    while True:
        count, below, within, total = _keep_between(numbers, weights, low, high, scratch)
        if count == len(numbers) or below < share * total <= below + within:
            return _select(kept, kept_weights, count, share * total - below)
        low, high = -np.inf, np.inf
