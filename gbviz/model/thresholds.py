"""Other libraries' comparisons, as thresholds for our one rule: `x <= threshold` in float64."""

import numpy as np

from gbviz.model.ensemble import Origin

_FLOAT32_OVERFLOW = 2.0**128  # where infinity would lie, for rounding, if float32 went on


def exact_thresholds(origin: Origin, thresholds: np.ndarray) -> np.ndarray:
    """For each of the library's thresholds, the largest float64 that it sends left."""
    thresholds = np.asarray(thresholds, np.float64)
    if not origin.float32:
        return np.nextafter(thresholds, -np.inf) if origin.strict else thresholds
    with np.errstate(over="ignore"):
        nearest = thresholds.astype(np.float32)
        # A strict library holds a float32, so its decimal text is rounded before comparing.
        too_high = origin.strict | (nearest > thresholds)
        last_left = np.where(too_high, np.nextafter(nearest, np.float32(-np.inf)), nearest)
        first_right = np.nextafter(last_left, np.float32(np.inf))
        middle = (_finite(last_left) + _finite(first_right)) / 2
        tie_goes_left = middle.astype(np.float32) == last_left
    exact = np.where(tie_goes_left, middle, np.nextafter(middle, -np.inf))
    return np.where(last_left == np.inf, np.inf, exact)


def shown_threshold(origin: Origin | None, threshold: float) -> float:
    """The library's own number, to be shown after `<` if `origin.strict` and `≤` otherwise.

    A library that compares in float32 gives a np.float32, which prints with its own few digits.
    """
    if origin is None:
        return threshold
    with np.errstate(over="ignore"):
        number = np.nextafter(threshold, np.inf) if origin.strict else threshold
        return np.float32(number) if origin.float32 else float(number)  # type: ignore[return-value]


def _finite(values: np.ndarray) -> np.ndarray:
    return np.clip(values.astype(np.float64), -_FLOAT32_OVERFLOW, _FLOAT32_OVERFLOW)
