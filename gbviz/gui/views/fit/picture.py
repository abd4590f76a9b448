"""All that the three panels draw for one moment. It is made by a worker, so it holds no Qt."""

from dataclasses import dataclass
from functools import cached_property
from math import isqrt
from typing import NamedTuple

import numpy as np

from gbviz.explain.surface import Limits, Surface, thresholds_of
from gbviz.explain.surface_step import Step, borders, corrects, step_on
from gbviz.gui.rows import jitter
from gbviz.gui.ticks import limits_of
from gbviz.io.builtin import true_function
from gbviz.model.features import Kind
from gbviz.model.progress import Progress
from gbviz.state.moment import Moment
from gbviz.state.painting import Points, painted_name

_HEADROOM = 0.1  # lets a point be dragged beyond all the others
_STRAYS = 0.005  # of a sample, at each end, which may fall outside the axes
_TRUTH_POINTS, _MOST_TRUTH_CELLS = 480, 4_000_000  # per axis; and points × features
_DOTS_ACROSS = 90
_LOG_ODDS_REACH = (1.0, 4.0)  # any wider, and residuals of at most 1 could not be seen
_CONTOURS = 5


class Frame(NamedTuple):
    """Limits that stay put while time moves."""

    axes: tuple[Limits, ...]
    values: Limits
    residuals: Limits  # of prediction − actual


class Dots(NamedTuple):
    """The rows that are drawn, training rows first."""

    at: np.ndarray  # (rows, axes)
    y: np.ndarray | None
    n_train: int
    selected: np.ndarray | None


@dataclass(frozen=True, eq=False)
class Picture:
    moment: Moment
    frame: Frame
    is_held: bool  # whether the frame was kept still for a stroke
    surface: Surface
    step: Step
    truth: np.ndarray | None  # (points, 2): the true curve, or a map's true contours
    ghost: Surface | None  # the run before the last change
    ghost_curve: np.ndarray | None

    @property
    def features(self) -> tuple[int, ...]:
        return self.surface.features

    @property
    def is_map(self) -> bool:
        return len(self.features) == 2

    @property
    def is_slice(self) -> bool:
        return len(self.features) < len(self.moment.model.features)

    @property
    def classes(self) -> tuple[str, ...]:
        return self.moment.model.target.class_names

    @cached_property
    def dots(self) -> Dots:
        moment, history = self.moment, self.moment.history
        at = moment.sample_X[:, self.features]
        for axis, feature in enumerate(self.features):
            if moment.model.features[feature].kind is Kind.CATEGORY:
                at[:, axis] += 0.6 * jitter(history.sample, (0.618034, 0.414214)[axis])
        y = None if moment.data.y is None else moment.data.y[history.sample]
        return Dots(at, y, history.n_sample_train, moment.sample_selected)

    def dots_of(self, points: Points) -> Dots:
        return Dots(points.X[:, self.features], points.y, points.n_train, None)

    @property
    def weights(self) -> np.ndarray | None:
        """How much each drawn training row counted for the shown tree."""
        stage = self.moment.stage
        return self.moment.history.sample_weights[stage - 1] if stage else None

    def residual_limits(self, fitted: bool) -> Limits:
        """With the sign that is shown. `fitted` suits this tree instead of the whole run."""
        parts = [part for part in (self.step.fit, self.step.residuals) if part is not None]
        low, high = limits_of(0, *parts) if fitted else self.frame.residuals
        return (low, high) if self.moment.sign > 0 else (-high, -low)


def make_picture(
    moment: Moment, features: tuple[int, ...], old: Picture | None, hold: bool, progress: Progress
) -> Picture:
    """It reuses what it can of the `old` picture, and with `hold`, its axes as they are."""
    anchor, old = moment.followed.x, old if old and old.features == features else None
    same_slice = old is not None and (
        not old.is_slice or np.array_equal(anchor, old.surface.anchor, equal_nan=True)
    )
    if old is not None and same_slice and (old.moment.run, old.is_held) == (moment.run, hold):
        frame, surface, truth, ghost = old.frame, old.surface, old.truth, old.ghost
    else:
        frame = old.frame if old and hold else _frame(moment, features, old, progress)
        surface, ghost = Surface(moment.model, anchor, features, frame.axes, rough=hold), None
        unmoved = old is not None and same_slice and old.moment.data is moment.data
        truth = (
            old.truth
            if old and unmoved and frame.axes == old.frame.axes
            else _truth(moment, surface, frame)
        )
    ghost_curve = None
    if moment.ghost is None or len(features) == 2 or moment.model.target.classes:
        ghost = None
    else:
        if ghost is None or ghost.model is not moment.ghost.model:
            ghost = Surface(moment.ghost.model, anchor, features, frame.axes)
        ghost_curve = ghost.answers(min(moment.stage, ghost.model.n_rounds), progress)[0, 0]
    step = step_on(surface, moment.history, moment.stage, moment.focus.part, progress)
    return Picture(moment, frame, hold, surface, step, truth, ghost, ghost_curve)


def _frame(
    moment: Moment, features: tuple[int, ...], old: Picture | None, progress: Progress
) -> Frame:
    model, history = moment.model, moment.history
    axes = tuple(_axis_limits(moment, feature) for feature in features)
    if model.target.classes:
        values = (0.0, 1.0)
    elif moment.summary.train is not None:
        values = limits_of(moment.sample_y, pad=_HEADROOM, trim=_STRAYS * history.is_sampled)
    else:
        answers = Surface(model, moment.followed.x, features, axes).answers(
            model.n_rounds, progress
        )
        values = limits_of(answers, model.respond(model.base[None]), pad=_HEADROOM)
    frame = Frame(axes, values, _residual_limits(moment))
    source = moment.run.document.source
    if old is not None and source.name == painted_name(old.moment.run.document.source):
        # Painting may widen the axes, but the ground must not shrink under the next stroke.
        wider = tuple(map(_union, axes, old.frame.axes))
        frame = frame._replace(axes=wider, values=_union(values, old.frame.values))
    return frame


def _axis_limits(moment: Moment, feature: int) -> Limits:
    described = moment.model.features[feature]
    if described.kind is Kind.CATEGORY:
        return -0.5, max(len(described.categories), 1) - 0.5
    seen = (
        moment.sample_X[:, feature] if moment.data.n_rows else thresholds_of(moment.model, feature)
    )
    low, high = limits_of(seen, pad=0, trim=_STRAYS * moment.history.is_sampled)
    return limits_of(low, high, moment.followed.x[feature], pad=0.04)


def _residual_limits(moment: Moment) -> Limits:
    model = moment.model
    if not corrects(model):
        return -1.0, 1.0
    seen = moment.history.fitted_range if moment.summary.train is not None else 0
    if moment.summary.train is not None and model.link == "identity":
        if model.loss != "huber":
            return limits_of(0, seen)
        nodes = model.trees.nodes  # a leaf of outliers lies beyond the clipped residuals
        return limits_of(seen, -np.sign(model.weights[0]) * nodes.value[nodes.left < 0])
    # Leaves live on the scale of the score, where a few can be enormous.
    leaves = np.abs(model.scored_values[model.trees.nodes.left < 0])
    reach = float(np.quantile(leaves, 0.95))
    reach = float(np.clip(reach, *_LOG_ODDS_REACH)) if model.target.classes else reach
    return limits_of(-reach, reach, seen)


def _union(first: Limits, second: Limits) -> Limits:
    return min(first[0], second[0]), max(first[1], second[1])


def _truth(moment: Moment, surface: Surface, frame: Frame) -> np.ndarray | None:
    function = true_function(moment.run.document.source)
    is_map, has_classes = len(frame.axes) == 2, bool(moment.model.target.classes)
    if function is None or (has_classes and not is_map):
        return None
    count = min(_TRUTH_POINTS, isqrt(_MOST_TRUTH_CELLS // len(surface.anchor)))
    places = [np.linspace(*limits, count) for limits in frame.axes]
    values = function(surface.rows(places))
    if not is_map:
        return np.column_stack([places[0], values])
    if not has_classes:
        values = np.digitize(values, np.linspace(values.min(), values.max(), _CONTOURS + 1)[1:-1])
    return borders(values.reshape(count, -1), places[0], places[1], count // _DOTS_ACROSS)
