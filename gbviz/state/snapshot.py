"""One run seen through one focus: all that the views draw, worked out once per frame."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Unpack

import numpy as np

from gbviz.explain.stages.fitted import denoised
from gbviz.explain.stages.history import History, Summary
from gbviz.explain.stages.node_moments import NodeMoments
from gbviz.explain.stages.residuals import residuals
from gbviz.model.data.dataset import Dataset
from gbviz.model.data.features import Feature, with_computed
from gbviz.model.data.weights import of_rows
from gbviz.model.ensemble import Ensemble
from gbviz.model.predict import raw_scores
from gbviz.model.trace import Trace, follow_row
from gbviz.model.tree import Tree
from gbviz.state.focus import Focus, FocusChanges
from gbviz.state.row_search import cell_text
from gbviz.state.run import Run
from gbviz.text.display import ModelDisplay

_MOST_SEARCHED_ROWS = 50_000


def _first_values(features: tuple[Feature, ...]) -> np.ndarray:
    """What is followed without rows: zeros, but 1 where an offset may take the logarithm."""
    markers = (feature.missing_range or (1, 1) for feature in features)
    x = np.array([np.nan if a <= 0 <= b else 0.0 for a, b in markers])
    for feature in features:
        if feature.is_offset and feature.formula is not None:
            x[list(feature.formula.inputs)] = 1.0
    return x


@dataclass(frozen=True, eq=False)
class FollowedRow:
    """The followed row on its way through a run."""

    run: Run
    row: int | None  # None for typed values
    x: np.ndarray
    name: str = "your values"

    @classmethod
    def of(cls, run: Run, focus: Focus) -> FollowedRow:
        if focus.typed is None and run.data.n_rows:
            return cls(run, focus.row, run.data.X[focus.row], _row_name(run, focus, focus.row))
        features = run.data.features
        x = _first_values(features) if focus.typed is None else np.array(focus.typed)
        return cls(run, None, with_computed(features, x[None])[0])

    @property
    def actual(self) -> float | None:
        y = self.run.data.y
        return None if self.row is None or y is None else float(y[self.row])

    @cached_property
    def trace(self) -> Trace:
        return follow_row(self.run.model, self.x, self.run.model.n_rounds)

    @cached_property
    def response(self) -> np.ndarray:
        """(stages, outputs)."""
        return self.trace.response[:: self.run.model.trees_per_round]

    @cached_property
    def residuals(self) -> np.ndarray | None:
        """(stages,) prediction − actual."""
        if self.actual is None:
            return None
        return residuals(self.run.model, self.response, np.full(len(self.response), self.actual))


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A run and a focus. Arrays named `sample_...` have one entry per row of `history.sample`."""

    run: Run
    focus: Focus
    followed: FollowedRow
    previous_run: Run | None = None  # the run before the last change, on the same data

    def looking(self, **changes: Unpack[FocusChanges]) -> Snapshot:
        """The same run through another focus, which must lie within it."""
        focus = replace(self.focus, **changes)
        return replace(self, focus=focus, followed=FollowedRow.of(self.run, focus))

    @property
    def model(self) -> Ensemble:
        return self.run.model

    @property
    def data(self) -> Dataset:
        return self.run.data

    @property
    def history(self) -> History:
        return self.run.history

    @property
    def display(self) -> ModelDisplay:
        """How the model is named, scored and shown."""
        return self.run.display

    @property
    def stage(self) -> int:
        return self.focus.stage

    @property
    def summary(self) -> Summary:
        return self.history.summaries[self.stage]

    @property
    def sign(self) -> int:
        """Multiply a residual by this before showing it. Without residuals, that shows steps."""
        return -1 if self.focus.flipped or not self.display.predicts_target else 1

    @property
    def tree_index(self) -> int | None:
        """The shown tree; None at stage 0."""
        if self.stage == 0:
            return None
        return (self.stage - 1) * self.model.trees_per_round + self.focus.part

    @cached_property
    def tree(self) -> Tree:
        """The shown tree, or its stand-in during a drag. Not for stage 0."""
        return self.focus.trial.tree if self.focus.trial else self.model.trees[self.tree_index]

    @cached_property
    def node_moments(self) -> NodeMoments:
        assert self.tree_index is not None
        trial = self.focus.trial
        return trial.moments if trial else self.history.moments(self.tree_index)

    @cached_property
    def path(self) -> list[int]:
        """The followed row's nodes in the shown tree."""
        return self.tree.path_to(self.tree.apply(self.followed.x[None])[0])

    def row_name(self, row: int) -> str:
        """Such as "test row 3" or, once a row has been found by its ID, "customer C-1042"."""
        return _row_name(self.run, self.focus, int(row))

    @property
    def sample_X(self) -> np.ndarray:
        return self.history.sample_X

    @cached_property
    def sample_leaves(self) -> np.ndarray:
        """In the shown tree."""
        return self.tree.apply(self.sample_X)

    @cached_property
    def sample_y(self) -> np.ndarray:
        return self.data.actual[self.history.sample]

    @property
    def weighting(self) -> object:
        """It changes whenever the same data gets other weights."""
        settings = self.model.settings
        return settings and settings.class_weight

    @cached_property
    def sample_own_weights(self) -> np.ndarray | None:
        """Row weights times class weights, without any round's sampling; None if all are 1."""
        return of_rows(self.history.weights, self.history.sample)

    @cached_property
    def sample_response(self) -> np.ndarray:
        return self.history.sample_response(self.stage)

    @cached_property
    def sample_residuals(self) -> np.ndarray:
        """The sample's residuals at this stage, with the sign that is shown."""
        return self.sign * residuals(self.model, self.sample_response, self.sample_y)

    def all_residuals(self) -> np.ndarray:
        """As `sample_residuals`, for every row. On large data, call it from a job."""
        return self.sign * residuals(
            self.model, self.history.response(self.stage), self.data.actual
        )

    @cached_property
    def sample_fitted(self) -> np.ndarray:
        """What the shown tree was fitted to, with the sign that is shown."""
        output = int(self.model.outputs[self.tree_index])
        return self.fitted_sign * self.history.sample_fitted(self.stage - 1, output)

    @cached_property
    def followed_fitted(self) -> float | None:
        """As `sample_fitted`, for the followed row if it has an actual value."""
        if (actual := self.followed.actual) is None:
            return None
        round, output = self.stage - 1, int(self.model.outputs[self.tree_index])
        raw = self.followed.trace.raw[None, round * self.model.trees_per_round]
        value = self.history.fitted(round, output, raw, np.array([actual]))[0]
        return self.fitted_sign * float(denoised(value, self.history.noise))

    def fitted_in_leaf(self, leaf: int) -> np.ndarray | None:
        """As `sample_fitted`, for every row that a leaf was fitted to.

        None where some lie outside the sample, and finding them would hold up a frame.
        """
        history, data, round = self.history, self.data, self.stage - 1
        weights, drawn = history.sample_weights[round], slice(history.n_sample_train)
        inside = self.sample_leaves[drawn] == leaf
        values = self.sample_fitted[drawn][inside if weights is None else inside & (weights > 0)]
        if len(values) == self.node_moments.rows[leaf]:
            return values
        if weights is not None or data.n_train > _MOST_SEARCHED_ROWS:
            return None
        rows = np.flatnonzero(self._training_leaves == leaf)
        raw = raw_scores(self.model, data.X[rows], round)
        output = int(self.model.outputs[self.tree_index])
        values = history.fitted(round, output, raw, data.actual[rows])
        return self.fitted_sign * denoised(values, history.noise)

    @cached_property
    def _training_leaves(self) -> np.ndarray:
        return self.tree.apply(self.data.X[self.data.train])

    @property
    def fitted_sign(self) -> int:
        """Multiply what a tree was fitted to by this before showing it."""
        return self.display.fitted_sign(self.sign)

    @cached_property
    def sample_selected(self) -> np.ndarray | None:
        selection = self.focus.selection
        return None if selection is None else selection.mask[self.history.sample]


def _row_name(run: Run, focus: Focus, row: int) -> str:
    column = focus.id_column
    if column is not None and (cell := cell_text(run.document.source, column, row)):
        return f"{column} {cell}"
    return run.data.row_name(row)
