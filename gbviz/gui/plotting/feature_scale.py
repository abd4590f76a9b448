"""Where a column's values lie along an axis, so that every row has a place."""

from dataclasses import dataclass

import numpy as np

from gbviz.gui.plotting.canvas import Limits
from gbviz.gui.plotting.dots import jitter
from gbviz.gui.plotting.ticks import feature_ticks, limits_of, whole_ticks
from gbviz.model.data.features import Feature, Kind
from gbviz.text.numbers import missing_text

NO_ROWS = "There are no rows to show.\nOpen a table with the model's columns."
UPRIGHT = 0.754878  # jitter for a vertical axis, unrelated to that of the horizontal one

_MOST_STEPS = 20  # between the least and the greatest of whole numbers that are jittered
_OUTLIERS = 0.005
_INSET = 1e-4  # keeps them within a brush that ends at the edge
_MISSING_LANE = 0.16  # of the values' range


@dataclass(frozen=True)
class FeatureScale:
    """Few distinct values are jittered, missing ones get a lane, and outliers the edge."""

    feature: Feature
    span: Limits  # of the values that are present
    has_missing: bool
    is_discrete: bool
    salt: float

    @classmethod
    def of(cls, feature: Feature, values: np.ndarray, salt: float = 0.618034) -> "FeatureScale":
        missing = np.isnan(values)
        present = values[~missing]
        if feature.kind is Kind.CATEGORY:
            span, is_discrete = (-0.5, max(len(feature.categories), 1) - 0.5), True
        elif is_discrete := _are_small_counts(present):
            span = (float(present.min()) - 0.5, float(present.max()) + 0.5)
        else:
            span = limits_of(present, pad=0.03, trim=_OUTLIERS)
        return cls(feature, span, bool(missing.any()), is_discrete, salt)

    @property
    def limits(self) -> Limits:
        return self.span[0], self.span[1] + self._lane * self.has_missing

    @property
    def _lane(self) -> float:
        return (self.span[1] - self.span[0]) * _MISSING_LANE

    def place(self, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        low, high = self.span
        if self.is_discrete:
            values = values + 0.6 * jitter(rows, self.salt)
        inset = (high - low) * _INSET
        places = np.clip(values, low + inset, high - inset)
        if self.has_missing:
            missing = np.isnan(values)
            places[missing] = high + self._lane * (0.5 + 0.5 * jitter(rows[missing], self.salt))
        return places

    def place_all(self, values: np.ndarray) -> np.ndarray:
        return self.place(values, np.arange(len(values)))

    def ticks(self, low: float, high: float, most: int) -> list[tuple[float, str]]:
        is_count = self.is_discrete and self.feature.kind is Kind.NUMBER
        ticker = whole_ticks if is_count else feature_ticks(self.feature)
        if not self.has_missing:
            return ticker(low, high, most)
        ticks = ticker(low, self.span[1] - self._lane / 2, most)
        return [*ticks, (self.span[1] + self._lane / 2, missing_text(self.feature))]


def _are_small_counts(values: np.ndarray) -> bool:
    """Such values would hide each other. Each must recur, or it is just a short table."""
    if not len(values) or not (np.abs(values) < 1e9).all():
        return False
    steps = np.ptp(values)
    return bool(steps <= min(_MOST_STEPS, len(values) / 3) and (values == values.round()).all())


def within(x: np.ndarray, y: np.ndarray, x0: float, x1: float, y0: float, y1: float) -> np.ndarray:
    return (x0 <= x) & (x <= x1) & (y0 <= y) & (y <= y1)
