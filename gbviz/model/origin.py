"""The conventions of the library that a model came from, which its importer settles once.

Libraries compare in different ways. Importers move each threshold so that our one rule,
`x <= threshold` in float64, sends every row the same way.
"""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

_FLOAT32_OVERFLOW = 2.0**128  # where infinity would lie, for rounding, if float32 went on


@dataclass(frozen=True)
class Origin:
    """What is particular to a model from another library."""

    library: str
    description: str = ""  # such as "XGBRegressor, reg:squarederror"
    strict: bool = False  # the library writes its rule as x < threshold
    float32: bool = False  # it compares in float32; our thresholds are moved to match exactly
    default_stage: int | None = None  # where its own `predict` stops, if before the last round
    second_order_gain: bool = False  # it chose splits by G² / (H + λ), and not by squared error
    default_l2: float = 0.0  # the λ that it uses unless told otherwise, which files may not record
    absent_is_missing: bool = False  # a cell that a sparse matrix leaves out is missing, not 0
    settings: tuple[tuple[str, str], ...] = ()  # the main ones that it recorded, by its own names
    check: str = ""  # how the model agreed with the library, if the two were compared

    def recorded(self, *names: str) -> float | None:
        """The first of these `settings` that it has, if that is a finite number of 0 or more."""
        for text in (text for name, text in self.settings if name in names):
            with suppress(ValueError):
                return float(text) if 0 <= float(text) < np.inf else None
        return None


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
