"""Where the tab's pictures lie: the row that they pass through, and the limits of their axes."""

from typing import NamedTuple

import numpy as np

from gbviz.explain.effects.surface import Limits, Surface, thresholds_of
from gbviz.gui.plotting.feature_scale import FeatureScale
from gbviz.gui.plotting.ticks import limits_of
from gbviz.model.data.features import Kind
from gbviz.model.predict import apply_link
from gbviz.state.snapshot import Snapshot
from gbviz.utils.progress import Progress

_HEADROOM = 0.1  # lets a point be dragged beyond all the others
_TRIMMED_SHARE = 0.005  # of a sample, at each end, which may fall outside the axes
_TRIMMED_RATES = 0.1  # likewise, of the rates above 0
_FEW_ROWS = 12


class FitLimits(NamedTuple):
    """Limits that stay put while time moves."""

    axes: tuple[Limits, ...]
    values: Limits

    def including(self, other: FitLimits) -> FitLimits:
        axes = tuple(map(union, self.axes, other.axes, strict=True))
        return FitLimits(axes, union(self.values, other.values))


def has_few_rows(snapshot: Snapshot) -> bool:
    """Whether each row can have its number written beside it."""
    return snapshot.history.n_sample_train <= _FEW_ROWS


def is_at_zero_offset(snapshot: Snapshot) -> bool:
    """Whether the picture is drawn at an offset of 0, such as for one unit of exposure.

    One curve cannot pass through dots of different offsets, so the dots are moved there too. A
    class cannot be moved, nor a number under any other link, so these keep the followed row's.
    """
    display = snapshot.display
    can_move = not display.class_names and (display.multiplies or display.leaves_in_target_units)
    return snapshot.model.offset is not None and can_move


def anchor_of(snapshot: Snapshot) -> np.ndarray:
    """The values at which the features that are not shown are held."""
    x = snapshot.followed.x.copy()
    if is_at_zero_offset(snapshot):
        x[snapshot.model.offset] = 0.0
    return x


def as_heights(snapshot: Snapshot, values: np.ndarray) -> np.ndarray:
    """Targets or predictions of the sample, where they are drawn."""
    if not is_at_zero_offset(snapshot):
        return values
    offsets = snapshot.sample_X[:, snapshot.model.offset]
    return values * np.exp(-offsets) if snapshot.display.multiplies else values - offsets


def trimmed_share(snapshot: Snapshot) -> float:
    return _TRIMMED_SHARE * snapshot.history.is_sampled


def fit_limits(snapshot: Snapshot, features: tuple[int, ...], progress: Progress) -> FitLimits:
    model = snapshot.model
    axes = tuple(axis_limits(snapshot, feature) for feature in features)
    if snapshot.display.class_names:
        values = (0.0, 1.0)
    elif snapshot.summary.train is not None:
        heights, trim = as_heights(snapshot, snapshot.sample_y), trimmed_share(snapshot)
        if is_at_zero_offset(snapshot) and snapshot.display.multiplies:
            # A claim in a few days of exposure makes a rate that would flatten all the others.
            _, highest = limits_of(heights[heights > 0], pad=0, trim=_TRIMMED_RATES)
            heights, trim = heights.clip(max=highest), 0.0
        values = limits_of(heights, pad=_HEADROOM * (1 + has_few_rows(snapshot) / 2), trim=trim)
    else:
        surface = Surface(model, anchor_of(snapshot), features, axes)
        answers = surface.answers(model.n_rounds, progress)
        values = limits_of(answers, apply_link(model, model.base[None]), pad=_HEADROOM)
    if snapshot.display.multiplies and len(features) == 2:  # colours need no room below 0
        values = max(values[0], 0.0), values[1]
    return FitLimits(axes, values)


def axis_limits(snapshot: Snapshot, feature: int) -> Limits:
    described = snapshot.model.features[feature]
    if described.kind is Kind.CATEGORY:
        return FeatureScale.of_categories(described).limits
    has_rows = snapshot.data.n_rows > 0
    seen = snapshot.sample_X[:, feature] if has_rows else thresholds_of(snapshot.model, feature)
    low, high = limits_of(seen, pad=0, trim=trimmed_share(snapshot))
    pad = 0.12 if has_rows and has_few_rows(snapshot) else 0.04
    return limits_of(low, high, snapshot.followed.x[feature], pad=pad)


def widened(limits: Limits, factor: float) -> Limits:
    """So many times as wide, about the same middle."""
    more = (limits[1] - limits[0]) * (factor - 1) / 2
    return limits[0] - more, limits[1] + more


def union(first: Limits, second: Limits) -> Limits:
    return min(first[0], second[0]), max(first[1], second[1])
