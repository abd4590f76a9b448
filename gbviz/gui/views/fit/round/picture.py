"""All that the large picture draws for one snapshot. It is made by a worker, so it holds no Qt."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import isqrt
from typing import NamedTuple

import numpy as np

from gbviz.explain.effects.surface import Limits, Surface
from gbviz.explain.effects.surface_step import SurfaceStep, borders, step_on
from gbviz.explain.stages.beat import Beat
from gbviz.gui.plotting.dots import ACROSS, UPRIGHT
from gbviz.gui.plotting.feature_scale import FeatureScale
from gbviz.gui.plotting.ticks import limits_of
from gbviz.gui.views.fit.limits import (
    FitLimits,
    anchor_of,
    as_heights,
    fit_limits,
    union,
    widened,
)
from gbviz.io.builtin import true_function
from gbviz.model.data.features import Kind
from gbviz.model.data.row_sets import RowSet
from gbviz.state.editing.points import Points, painted_name
from gbviz.state.fan import distance_from_truth
from gbviz.state.snapshot import Snapshot
from gbviz.utils.progress import Progress

_TRUTH_POINTS, _MOST_TRUTH_CELLS = 480, 4_000_000  # per axis; and points × features
_DOTS_ACROSS = 90
_CONTOURS = 5


class Framing(NamedTuple):
    """What the user has chosen to see."""

    features: tuple[int, ...]
    reach: float = 1.0  # how many times as wide as the data the axes are
    is_held: bool = False  # whether the limits are frozen for a stroke
    has_beats: bool = True  # or else only the model is shown


class Dots(NamedTuple):
    """The rows that are drawn, training rows first."""

    at: np.ndarray  # (rows, axes)
    y: np.ndarray | None  # numbers are moved to an offset of 0
    n_train: int
    selected: np.ndarray | None
    weights: np.ndarray | None
    first: RowSet = RowSet.TRAINING  # what the first `n_train` are


@dataclass(frozen=True, eq=False)
class Backdrop:
    """What stays the same while time moves."""

    data_limits: FitLimits  # before any zooming out
    limits: FitLimits
    surface: Surface
    truth: np.ndarray | None  # (points, 2): the true curve, or a map's true contours
    seen: tuple[Limits, ...] | None  # the range of the rows, once the axes reach beyond it


@dataclass(frozen=True, eq=False)
class FitPicture:
    snapshot: Snapshot
    framing: Framing
    backdrop: Backdrop
    step: SurfaceStep
    off_truth: float | None  # `distance_from_truth`
    previous_surface: Surface | None  # the run before the last change
    previous_curve: np.ndarray | None

    @property
    def surface(self) -> Surface:
        return self.backdrop.surface

    @property
    def limits(self) -> FitLimits:
        return self.backdrop.limits

    @property
    def features(self) -> tuple[int, ...]:
        return self.framing.features

    @property
    def beat(self) -> Beat:
        return self.snapshot.focus.beat if self.framing.has_beats else Beat.ADD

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
    def shows_correction(self) -> bool:
        """Whether this beat shows a tree's corrections, in place of the model's answers."""
        is_tree = self.beat in (Beat.FIT, Beat.SHRINK)
        return is_tree and self.snapshot.display.trees_are_increments

    @property
    def answers(self) -> np.ndarray:
        """What other beats show: the model's before the tree or after it, or the tree's own."""
        if self.beat is Beat.ADD:
            return self.step.after
        return self.step.before if self.beat is Beat.MEASURE else self.step.unshrunk

    @property
    def classes(self) -> tuple[str, ...]:
        return self.snapshot.display.class_names

    @property
    def shown_class(self) -> int:
        """The one among the answers that the tree works on; 0 for numbers."""
        return 1 if len(self.classes) == 2 else self.step.output

    @cached_property
    def dots(self) -> Dots:
        snapshot, history = self.snapshot, self.snapshot.history
        at = snapshot.sample_X[:, self.features]
        for axis, feature in enumerate(self.features):
            if (described := snapshot.model.features[feature]).kind is Kind.CATEGORY:
                scale = replace(FeatureScale.of_categories(described), salt=(ACROSS, UPRIGHT)[axis])
                at[:, axis] = scale.place(at[:, axis], history.sample)
        y = None if snapshot.data.y is None else as_heights(snapshot, snapshot.sample_y)
        marks = snapshot.sample_selected, snapshot.sample_own_weights
        return Dots(at, y, history.n_sample_train, *marks, snapshot.data.row_sets[0])

    def dots_of(self, points: Points) -> Dots:
        """Their weights are known as long as none has been added or erased."""
        weights = self.dots.weights if len(points.y) == len(self.dots.at) else None
        return Dots(points.X[:, self.features], points.y, points.n_train, None, weights)

    @property
    def round_weights(self) -> np.ndarray | None:
        """How much each drawn training row counted for the shown tree, where this beat shows it."""
        snapshot = self.snapshot
        is_shown = self.beat is not Beat.ADD or snapshot.display.reweights_rows
        if not (snapshot.stage and self.framing.has_beats and is_shown):
            return None
        return snapshot.history.sample_weights[snapshot.stage - 1]


class PictureMaker:
    """Makes one picture after another, each from what it can keep of the last. For one thread."""

    _last: FitPicture | None = None

    def make(self, snapshot: Snapshot, framing: Framing, progress: Progress) -> FitPicture:
        old = self._last if self._last and self._last.features == framing.features else None
        backdrop = _backdrop(snapshot, framing, old, progress)
        surface, previous_run = backdrop.surface, snapshot.previous_run
        previous_surface = previous_curve = None
        if previous_run and len(framing.features) == 1 and not snapshot.display.class_names:
            previous_surface = old.previous_surface if old and old.surface is surface else None
            if previous_surface is None or previous_surface.model is not previous_run.model:
                place = surface.anchor, framing.features, backdrop.limits.axes
                previous_surface = Surface(previous_run.model, *place)
            stage = min(snapshot.stage, previous_run.model.n_rounds)
            previous_curve = previous_surface.answers(stage, progress)[0, 0]
        step = step_on(surface, snapshot.history, snapshot.stage, snapshot.focus.part, progress)
        off_truth = distance_from_truth(snapshot.run, snapshot.stage)
        self._last = FitPicture(
            snapshot, framing, backdrop, step, off_truth, previous_surface, previous_curve
        )
        if not self._last.shows_correction:
            _ = self._last.answers  # worked out here, off the window's thread
        return self._last


def _backdrop(
    snapshot: Snapshot, framing: Framing, old: FitPicture | None, progress: Progress
) -> Backdrop:
    anchor, features = anchor_of(snapshot), framing.features
    is_same_slice = old is not None and old.surface.passes_through(anchor)
    if old and is_same_slice and (old.snapshot.run, old.framing) == (snapshot.run, framing):
        return old.backdrop
    if old and framing.is_held:
        data_limits = old.backdrop.data_limits
    else:
        data_limits = fit_limits(snapshot, features, progress)
        if old and snapshot.run.document.source.name == painted_name(
            old.snapshot.run.document.source
        ):
            # While painting, the axes may widen but never narrow.
            data_limits = data_limits.including(old.backdrop.data_limits)
    is_category = [snapshot.model.features[at].kind is Kind.CATEGORY for at in features]
    axes = tuple(
        limits if stays else widened(limits, framing.reach)
        for limits, stays in zip(data_limits.axes, is_category, strict=True)
    )
    surface = Surface(snapshot.model, anchor, features, axes, rough=framing.is_held)
    if old and is_same_slice and (old.snapshot.data, old.limits.axes) == (snapshot.data, axes):
        truth = old.backdrop.truth
    else:
        truth = _truth(snapshot, surface, axes)
    values, seen = data_limits.values, None
    if framing.reach > 1 and snapshot.data.has_training_rows and snapshot.data.n_train:
        columns = (snapshot.data.X[snapshot.data.train, at] for at in features)
        seen = tuple(
            limits if stays else limits_of(column, pad=0)
            for column, limits, stays in zip(columns, axes, is_category, strict=True)
        )
    if framing.reach > 1 and truth is not None and len(features) == 1:
        within = truth[:, 1].clip(*widened(values, framing.reach))
        values = union(values, limits_of(within))
    return Backdrop(data_limits, FitLimits(axes, values), surface, truth, seen)


def _truth(snapshot: Snapshot, surface: Surface, axes: tuple[Limits, ...]) -> np.ndarray | None:
    function = true_function(snapshot.run.document.source)
    is_map, has_classes = len(axes) == 2, bool(snapshot.display.class_names)
    if function is None or (has_classes and not is_map):
        return None
    count = min(_TRUTH_POINTS, isqrt(_MOST_TRUTH_CELLS // len(surface.anchor)))
    places = [np.linspace(*limits, count) for limits in axes]
    values = function(surface.rows(places))
    if not is_map:
        return np.column_stack([places[0], values])
    if not has_classes:
        values = np.digitize(values, np.linspace(values.min(), values.max(), _CONTOURS + 1)[1:-1])
    return borders(values.reshape(count, -1), places[0], places[1], count // _DOTS_ACROSS)
