"""A weighted quantile in linear time, for kernels.

Of many rows, a sample first suggests two bounds that the answer lies between (Floyd and Rivest,
1975). One pass then keeps the few rows within them, and quickselect runs on those. No loop has a
branch to mispredict.
"""

import numpy as np

from gbviz.utils.jit import borrowing_kernel, int64, subroutine

_FEWEST_SAMPLED = 1000
_MARGIN = 1.5  # ÷ √sample: three standard errors of a sample's share, at least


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
        if below >= wanted and end > start:
            stop = end
            continue
        start, equal = _to_front(numbers, weights, (end, stop), np.nextafter(pivot, np.inf))
        wanted -= below + equal
        if wanted <= 0 or start in (end, stop):
            return pivot


@subroutine
def _keep_between(
    rows: np.ndarray,
    values: np.ndarray,
    sign: float,
    weights: np.ndarray,
    bounds: tuple[float, float],
    scratch: np.ndarray,
) -> tuple[int, float, float, float]:
    """Copy the rows within bounds; returns their count, and the weight below, within and in all."""
    count, n_below, below, total = np.uint64(0), 0, 0.0, 0.0
    for row in rows:
        scratch[0, count] = number = sign * values[row]
        n_below += number < bounds[0]
        if len(weights):
            scratch[1, count] = weights[row]
            below += weights[row] * (number < bounds[0])
            total += weights[row]
        count += np.uint64((not number < bounds[0]) & (not number > bounds[1]))
    within = 0.0
    for at in range(count):
        scratch[1, at] = scratch[1, at] if len(weights) else 1.0
        within += scratch[1, at]
    if not len(weights):
        below, total = float(n_below), float(len(rows))
    return int64(count), below, within, total


@borrowing_kernel
def quantile_of(
    rows: np.ndarray,
    values: np.ndarray,
    sign: float,
    weights: np.ndarray,
    share: float,
    scratch: np.ndarray,
) -> float:
    """The least of `sign * values[rows]` by which this share of the rows' weight is reached.

    `weights` goes with `values`, and is empty if all are 1. `scratch` is (2, len(rows)) or longer.
    """
    numbers, kept_weights, low, high = scratch[0], scratch[1], -np.inf, np.inf
    if len(rows) >= _FEWEST_SAMPLED:
        size, weight = int(len(rows) ** (2 / 3) / 2), 0.0
        for at in range(size):
            row = rows[at * (len(rows) // size)]
            numbers[at], kept_weights[at] = sign * values[row], weights[row] if len(weights) else 1
            weight += kept_weights[at]
        margin = _MARGIN / np.sqrt(size)
        if share > margin:
            low = _select(numbers, kept_weights, size, (share - margin) * weight)
        if share < 1 - margin:
            high = _select(numbers, kept_weights, size, (share + margin) * weight)
    while True:
        count, below, within, total = _keep_between(
            rows, values, sign, weights, (low, high), scratch
        )
        if count == len(rows) or below < share * total <= below + within:
            return _select(numbers, kept_weights, count, share * total - below)
        low, high = -np.inf, np.inf
