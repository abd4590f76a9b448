"""All that the three panels draw for one snapshot. It is made by a worker, so it holds no Qt."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import isqrt
from typing import NamedTuple

import numpy as np

from gbviz.explain.effects.surface import Limits, Surface, thresholds_of
from gbviz.explain.effects.surface_step import SurfaceStep, borders, step_on
from gbviz.gui.plotting.dots import ACROSS, UPRIGHT
from gbviz.gui.plotting.feature_scale import FeatureScale
from gbviz.gui.plotting.ticks import limits_of
from gbviz.io.builtin import true_function
from gbviz.model.data.features import Kind
from gbviz.model.data.row_sets import RowSet
from gbviz.model.predict import apply_link, scored_values
from gbviz.state.editing.points import Points, painted_name
from gbviz.state.snapshot import Snapshot
from gbviz.utils.progress import Progress

_HEADROOM = 0.1  # lets a point be dragged beyond all the others
_TRIMMED_SHARE = 0.005  # of a sample, at each end, which may fall outside the axes
_TRIMMED_RATES = 0.1  # likewise, of the rates above 0
_TRUTH_POINTS, _MOST_TRUTH_CELLS = 480, 4_000_000  # per axis; and points × features
_DOTS_ACROSS = 90
_LOG_ODDS_REACH = (1.0, 4.0)  # any wider, and residuals of at most 1 could not be seen
_CONTOURS = 5


class FitLimits(NamedTuple):
    """Limits that stay put while time moves."""

    axes: tuple[Limits, ...]
    values: Limits
    residuals: Limits  # of prediction − actual


class Dots(NamedTuple):
    """The rows that are drawn, training rows first."""

    at: np.ndarray  # (rows, axes)
    y: np.ndarray | None  # numbers are moved to an offset of 0
    n_train: int
    selected: np.ndarray | None
    weights: np.ndarray | None
    first: RowSet = RowSet.TRAINING  # what the first `n_train` are


@dataclass(frozen=True, eq=False)
class FitPicture:
    snapshot: Snapshot
    fixed_limits: FitLimits
    is_held: bool  # whether the limits were frozen for a stroke
    surface: Surface
    step: SurfaceStep
    truth: np.ndarray | None  # (points, 2): the true curve, or a map's true contours
    previous_surface: Surface | None  # the run before the last change
    previous_curve: np.ndarray | None

    @property
    def features(self) -> tuple[int, ...]:
        return self.surface.features

    @property
    def subject(self) -> object:
        """What is shown, whatever the stage, the settings and the painted points."""
        return painted_name(self.snapshot.run.document.source), self.features

    @property
    def is_map(self) -> bool:
        return len(self.features) == 2

    @property
    def is_slice(self) -> bool:
        """Whether the model's answer depends on more than what is shown."""
        model, shown = self.snapshot.model, set(self.features)
        given = {at for at, each in enumerate(model.given_features) if not each.is_offset}
        return not shown >= given

    @property
    def classes(self) -> tuple[str, ...]:
        return self.snapshot.display.class_names

    @cached_property
    def dots(self) -> Dots:
        snapshot, history = self.snapshot, self.snapshot.history
        at = snapshot.sample_X[:, self.features]
        for axis, feature in enumerate(self.features):
            if (described := snapshot.model.features[feature]).kind is Kind.CATEGORY:
                scale = replace(FeatureScale.of_categories(described), salt=(ACROSS, UPRIGHT)[axis])
                at[:, axis] = scale.place(at[:, axis], history.sample)
        y = None if snapshot.data.y is None else _sample_heights(snapshot)
        marks = snapshot.sample_selected, snapshot.sample_own_weights
        return Dots(at, y, history.n_sample_train, *marks, snapshot.data.row_sets[0])

    def dots_of(self, points: Points) -> Dots:
        """Their weights are known as long as none has been added or erased."""
        weights = self.dots.weights if len(points.y) == len(self.dots.at) else None
        return Dots(points.X[:, self.features], points.y, points.n_train, None, weights)

    @property
    def weights(self) -> np.ndarray | None:
        """How much each drawn training row counted for the shown tree."""
        stage = self.snapshot.stage
        return self.snapshot.history.sample_weights[stage - 1] if stage else None

    def residual_limits(self, fitted: bool) -> Limits:
        """The residuals' axis, with the shown sign. `fitted` suits this tree, not the whole run."""
        parts = [part for part in (self.step.fit, self.step.residuals) if part is not None]
        low, high = limits_of(0, *parts) if fitted else self.fixed_limits.residuals
        return (low, high) if self.snapshot.sign > 0 else (-high, -low)


class PictureMaker:
    """Makes one picture after another, each from what it can keep of the last. For one thread."""

    _last: FitPicture | None = None

    def make(
        self, snapshot: Snapshot, features: tuple[int, ...], hold: bool, progress: Progress
    ) -> FitPicture:
        """The picture of a snapshot. With `hold`, the axes stay as they are."""
        self._last = _make_picture(snapshot, features, self._last, hold, progress)
        return self._last


def is_at_zero_offset(snapshot: Snapshot) -> bool:
    """Whether the picture is drawn at an offset of 0, such as for one unit of exposure.

    One curve cannot pass through dots of different offsets, so the dots are moved there too. A
    class cannot be moved, nor a number under any other link, so these keep the followed row's.
    """
    display = snapshot.display
    can_move = not display.class_names and (display.multiplies or display.leaves_in_target_units)
    return snapshot.model.offset is not None and can_move


def _anchor(snapshot: Snapshot) -> np.ndarray:
    """The values at which the features that are not shown are held."""
    x = snapshot.followed.x.copy()
    if is_at_zero_offset(snapshot):
        x[snapshot.model.offset] = 0.0
    return x


def _sample_heights(snapshot: Snapshot) -> np.ndarray:
    if not is_at_zero_offset(snapshot):
        return snapshot.sample_y
    y, offsets = snapshot.sample_y, snapshot.sample_X[:, snapshot.model.offset]
    return y * np.exp(-offsets) if snapshot.display.multiplies else y - offsets


def _make_picture(
    snapshot: Snapshot,
    features: tuple[int, ...],
    old: FitPicture | None,
    hold: bool,
    progress: Progress,
) -> FitPicture:
    anchor, old = _anchor(snapshot), old if old and old.features == features else None
    same_slice = old is not None and (
        len(features) == len(anchor) or np.array_equal(anchor, old.surface.anchor, equal_nan=True)
    )
    if old is not None and same_slice and (old.snapshot.run, old.is_held) == (snapshot.run, hold):
        fixed_limits, surface, truth, previous_surface = (
            old.fixed_limits,
            old.surface,
            old.truth,
            old.previous_surface,
        )
    else:
        fixed_limits = (
            old.fixed_limits if old and hold else _fit_limits(snapshot, features, old, progress)
        )
        surface, previous_surface = (
            Surface(snapshot.model, anchor, features, fixed_limits.axes, rough=hold),
            None,
        )
        unmoved = old is not None and same_slice and old.snapshot.data is snapshot.data
        truth = (
            old.truth
            if old and unmoved and fixed_limits.axes == old.fixed_limits.axes
            else _truth(snapshot, surface, fixed_limits)
        )
    previous_curve = None
    if snapshot.previous_run is None or len(features) == 2 or snapshot.display.class_names:
        previous_surface = None
    else:
        if previous_surface is None or previous_surface.model is not snapshot.previous_run.model:
            previous_surface = Surface(
                snapshot.previous_run.model, anchor, features, fixed_limits.axes
            )
        previous_curve = previous_surface.answers(
            min(snapshot.stage, previous_surface.model.n_rounds), progress
        )[0, 0]
    step = step_on(surface, snapshot.history, snapshot.stage, snapshot.focus.part, progress)
    return FitPicture(
        snapshot, fixed_limits, hold, surface, step, truth, previous_surface, previous_curve
    )


def _fit_limits(
    snapshot: Snapshot, features: tuple[int, ...], old: FitPicture | None, progress: Progress
) -> FitLimits:
    model, history = snapshot.model, snapshot.history
    axes = tuple(_axis_limits(snapshot, feature) for feature in features)
    if snapshot.display.class_names:
        values = (0.0, 1.0)
    elif snapshot.summary.train is not None:
        heights, trim = _sample_heights(snapshot), _TRIMMED_SHARE * history.is_sampled
        if is_at_zero_offset(snapshot) and snapshot.display.multiplies:
            # A claim in a few days of exposure makes a rate that would flatten all the others.
            _, highest = limits_of(heights[heights > 0], pad=0, trim=_TRIMMED_RATES)
            heights, trim = heights.clip(max=highest), 0.0
        values = limits_of(heights, pad=_HEADROOM, trim=trim)
    else:
        answers = Surface(model, _anchor(snapshot), features, axes).answers(
            model.n_rounds, progress
        )
        values = limits_of(answers, apply_link(model, model.base[None]), pad=_HEADROOM)
    if snapshot.display.multiplies and len(features) == 2:  # colours need no room below 0
        values = max(values[0], 0.0), values[1]
    fixed_limits = FitLimits(axes, values, _residual_limits(snapshot))
    source = snapshot.run.document.source
    if old is not None and source.name == painted_name(old.snapshot.run.document.source):
        # While painting, the axes may widen but never narrow.
        wider = tuple(map(_union, axes, old.fixed_limits.axes, strict=True))
        fixed_limits = fixed_limits._replace(
            axes=wider, values=_union(values, old.fixed_limits.values)
        )
    return fixed_limits


def _axis_limits(snapshot: Snapshot, feature: int) -> Limits:
    described = snapshot.model.features[feature]
    if described.kind is Kind.CATEGORY:
        return FeatureScale.of_categories(described).limits
    seen = (
        snapshot.sample_X[:, feature]
        if snapshot.data.n_rows
        else thresholds_of(snapshot.model, feature)
    )
    low, high = limits_of(seen, pad=0, trim=_TRIMMED_SHARE * snapshot.history.is_sampled)
    return limits_of(low, high, snapshot.followed.x[feature], pad=0.04)


def _residual_limits(snapshot: Snapshot) -> Limits:
    model, display = snapshot.model, snapshot.display
    if not display.trees_are_increments:
        return -1.0, 1.0
    seen = snapshot.history.fitted_range if snapshot.summary.train is not None else 0
    if snapshot.summary.train is not None and display.has_log_link:  # it shows leaves' means
        return limits_of(0, seen)
    is_on_scale = display.leaves_in_target_units or display.is_target_transformed
    if snapshot.summary.train is not None and is_on_scale:
        if not display.clips_residuals:
            return limits_of(0, seen)
        nodes = model.trees.nodes  # a leaf of outliers lies beyond the clipped residuals
        return limits_of(seen, display.as_residuals(nodes.value[nodes.left < 0]))
    # Leaves live on the scale of the score, where a few can be enormous.
    leaves = np.abs(scored_values(model)[model.trees.nodes.left < 0])
    reach = float(np.quantile(leaves, 0.95))
    reach = float(np.clip(reach, *_LOG_ODDS_REACH)) if display.class_names else reach
    return limits_of(-reach, reach, seen)


def _union(first: Limits, second: Limits) -> Limits:
    return min(first[0], second[0]), max(first[1], second[1])


def _truth(snapshot: Snapshot, surface: Surface, fixed_limits: FitLimits) -> np.ndarray | None:
    function = true_function(snapshot.run.document.source)
    is_map, has_classes = len(fixed_limits.axes) == 2, bool(snapshot.display.class_names)
    if function is None or (has_classes and not is_map):
        return None
    count = min(_TRUTH_POINTS, isqrt(_MOST_TRUTH_CELLS // len(surface.anchor)))
    places = [np.linspace(*limits, count) for limits in fixed_limits.axes]
    values = function(surface.rows(places))
    if not is_map:
        return np.column_stack([places[0], values])
    if not has_classes:
        values = np.digitize(values, np.linspace(values.min(), values.max(), _CONTOURS + 1)[1:-1])
    return borders(values.reshape(count, -1), places[0], places[1], count // _DOTS_ACROSS)
