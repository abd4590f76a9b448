"""Where a feature's values lie along an axis, so that every row has a place.

Categories stand side by side, and rows that would hide each other are spread out. Missing values
get a lane at one end, and numbers beyond the axis stand at its edge.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gbviz.gui.plotting.canvas import Limits
from gbviz.gui.plotting.dots import ACROSS, jitter
from gbviz.gui.plotting.ticks import feature_ticks, limits_of, named_ticks, whole_ticks
from gbviz.model.data.features import OTHER, Feature, Kind
from gbviz.text.numbers import missing_text

_MOST_STEPS = 20  # between the least and the greatest of whole numbers that are spread out
_OUTLIERS = 0.005
_INSET = 0.01  # of the span, so that a dot at the edge shows whole
_MISSING_LANE = 0.13  # of the span
_SPREAD = 0.6  # of a category's width, or the lane's


@dataclass(frozen=True, eq=False)
class FeatureScale:
    feature: Feature
    span: Limits  # of the values that are present
    has_missing: bool = False
    codes: np.ndarray | None = None  # the categories that are shown, from left to right
    is_count: bool = False  # whether the values are a few whole numbers
    missing_first: bool = False  # whether their lane is at the low end
    salt: float = ACROSS

    @classmethod
    def of(cls, feature: Feature, values: np.ndarray, salt: float = ACROSS) -> FeatureScale:
        """A scale that suits these encoded values."""
        missing = np.isnan(values)
        present, has_missing = values[~missing], bool(missing.any())
        if feature.kind is Kind.CATEGORY:
            last = len(feature.categories) - 1
            is_spare = last > 0 and feature.categories[last] == OTHER and last not in present
            codes = np.arange(last + 1 - is_spare)
            return replace(cls.of_categories(feature, codes, has_missing), salt=salt)
        if is_count := _are_small_counts(present):
            span = float(present.min()) - 0.5, float(present.max()) + 0.5
        else:
            span = limits_of(present, pad=0.03, trim=_OUTLIERS)
        return cls(feature, span, has_missing, is_count=is_count, salt=salt)

    @classmethod
    def of_categories(
        cls, feature: Feature, codes: np.ndarray | None = None, has_missing: bool = False
    ) -> FeatureScale:
        """These categories at 0, 1, 2, ...; by default all, in their own order."""
        codes = np.arange(len(feature.categories)) if codes is None else codes
        return cls(feature, (-0.5, max(len(codes), 1) - 0.5), has_missing, codes)

    @property
    def lane(self) -> Limits:
        """Where missing values lie. It has no width if there are none."""
        low, high = self.span
        width = (high - low) * _MISSING_LANE * self.has_missing
        return (low - width, low) if self.missing_first else (high, high + width)

    @property
    def limits(self) -> Limits:
        """The ends of the whole axis, lane included."""
        return min(self.span[0], self.lane[0]), max(self.span[1], self.lane[1])

    @cached_property
    def names(self) -> list[str]:
        """The names of the categories that are shown."""
        return [] if self.codes is None else [self.feature.categories[c] for c in self.codes]

    def place(self, values: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
        """Where the values of these rows, or of all rows, are drawn; NaN if they have no place."""
        rows = np.arange(len(values)) if rows is None else rows
        (low, high), (start, end), missing = self.span, self.lane, np.isnan(values)
        if self.codes is not None:
            by_code = np.full(len(self.feature.categories) + 1, np.nan)
            by_code[self.codes] = np.arange(len(self.codes))
            places = by_code[np.where(missing, -1, values).astype(int)]
            places += _SPREAD * jitter(rows, self.salt)
        else:
            spread = _SPREAD * jitter(rows, self.salt) if self.is_count else 0.0
            inset = (high - low) * _INSET
            places = np.clip(values + spread, low + inset, high - inset)
        if self.has_missing:
            in_lane = 0.5 + _SPREAD * jitter(rows[missing], self.salt)
            places[missing] = start + (end - start) * in_lane
        return places

    def ticks(self, low: float, high: float, most: int) -> list[tuple[float, str]]:
        """A `Ticker`, which keeps the other ticks clear of the lane's name."""
        ticker = feature_ticks(self.feature)
        if self.codes is not None:
            ticker = named_ticks(self.names)
        elif self.is_count and self.feature.kind is Kind.NUMBER:
            ticker = whole_ticks
        if not self.has_missing:
            return ticker(low, high, most)
        start, end = self.lane
        name = (start + end) / 2, missing_text(self.feature)
        gap = (end - start) / 3 if self.codes is None else 0.0
        if self.missing_first:
            return [name, *ticker(max(low, end + gap), high, most)]
        return [*ticker(low, min(high, start - gap), most), name]


def _are_small_counts(values: np.ndarray) -> bool:
    """Such values would hide each other. Each must recur, or it is just a short table."""
    if not len(values) or not (np.abs(values) < 1e9).all():
        return False
    steps = np.ptp(values)
    return bool(steps <= min(_MOST_STEPS, len(values) / 3) and (values == values.round()).all())
