"""The passes over all rows that scores need. `weights` is empty if all are 1."""

import numpy as np

from gbviz.utils.jit import int64, kernel

MAX_TOLERANCE = 100  # percent
_ROUNDING = 2 * np.finfo(np.float64).eps  # of the targets' mean size


@kernel
def sum_misses(
    predicted: np.ndarray,
    actual: np.ndarray,
    weights: np.ndarray,
    sums: np.ndarray,
    first_within: np.ndarray,
) -> None:
    """Fill (2, stages) sums of squared and absolute misses, and `Misses.first_within`."""
    for stage in range(len(predicted)):
        squared = absolute = sizes = 0.0
        for row in range(len(actual)):
            miss, size = abs(predicted[stage, row] - actual[row]), abs(actual[row])
            weight = weights[row] if len(weights) else 1.0
            squared += weight * miss * miss
            absolute += weight * miss
            sizes += weight * size
            percent = MAX_TOLERANCE + 1
            if miss < size:
                percent = int(100.0 * miss / size + 0.5)
                percent += not miss < percent / 100.0 * size  # the definition settles the rounding
            elif miss == 0:
                percent = 0
            first_within[stage, percent] += weight
        if absolute <= _ROUNDING * sizes:  # a perfect fit
            squared = absolute = 0.0
        sums[0, stage], sums[1, stage] = squared, absolute


@kernel
def sum_guesses(
    responses: np.ndarray,
    actual: np.ndarray,
    weights: np.ndarray,
    chances: np.ndarray,
    confusion: np.ndarray,
    squared: np.ndarray,
) -> None:
    """Fill `Guesses.chances` and `.confusion`, and (stages,) the squared errors of all classes."""
    stages, rows, outputs = responses.shape
    for stage in range(stages):
        total = 0.0
        for row in range(rows):
            own, weight = np.uint32(actual[row]), weights[row] if len(weights) else 1.0
            first = responses[stage, row, 0]
            if outputs == 1:
                chances[stage, row] = first if own else 1 - first
                likeliest, error = int64(first > 1 - first), 2 * (first - own) ** 2
            else:
                chances[stage, row] = responses[stage, row, own]
                likeliest, highest, error = int64(0), first, 0.0
                for output in range(outputs):
                    chance = responses[stage, row, output]
                    error += (chance - (output == own)) ** 2
                    if chance > highest:
                        likeliest, highest = output, chance
            confusion[stage, own, likeliest] += weight
            total += weight * error
        squared[stage] = total


@kernel
def add_ranking(
    chances: np.ndarray,
    order: np.ndarray,
    actual: np.ndarray,
    wanted: float,
    weights: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add one class's AUC and average precision to (2, stages) `sums`.

    `order` sorts each stage's chances of the `wanted` class. Rows that tie pass a threshold
    together.
    """
    stages, rows = order.shape
    for stage in range(stages):
        hits = false_alarms = new_hits = new_alarms = area = precision = 0.0
        for place in range(rows - 1, -1, -1):
            row = order[stage, place]
            weight, is_hit = weights[row] if len(weights) else 1.0, actual[row] == wanted
            new_hits += weight * is_hit
            new_alarms += weight * (not is_hit)
            if place == 0 or chances[stage, order[stage, place - 1]] != chances[stage, row]:
                area += new_alarms * (hits + new_hits / 2)
                hits, false_alarms = hits + new_hits, false_alarms + new_alarms
                precision += new_hits * (hits / (hits + false_alarms))
                new_hits = new_alarms = 0.0
        is_defined = hits > 0 and false_alarms > 0
        sums[0, stage] += area / (hits * false_alarms) if is_defined else np.nan
        sums[1, stage] += precision / hits if is_defined else np.nan
