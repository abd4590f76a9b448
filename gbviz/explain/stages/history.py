"""A model on one data set at every stage, without a rows × trees matrix.

Small summaries are stored for each stage. The scores of single rows are worked out on demand, from
the nearest checkpoint.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gbviz.explain.scores.catalog import Purpose, Score, lead_score
from gbviz.explain.scores.outcomes import ScoredRows
from gbviz.explain.scores.staged import score_response
from gbviz.explain.stages.checkpoints import Checkpoints
from gbviz.explain.stages.fitted import denoised, fitted_noise, fitted_values
from gbviz.explain.stages.node_moments import NodeMoments
from gbviz.explain.stages.summary import Summary, values_of
from gbviz.model.data.dataset import Dataset
from gbviz.model.data.target_transforms import fitted_target
from gbviz.model.ensemble import Ensemble
from gbviz.model.losses.base import Loss
from gbviz.model.predict import add_rounds, apply_link, raw_from_sums
from gbviz.model.row_weights import fitted_weights


class RoundTargets(NamedTuple):
    """What one round's trees were fitted to, over the training rows. The range includes 0."""

    low: float
    high: float
    loss: Loss | None  # as that round used it


@dataclass(frozen=True, eq=False)
class History:
    """What `recorder` noted of each stage, round and tree."""

    model: Ensemble
    data: Dataset
    weights: np.ndarray | None  # (rows,) `row_weights`; None if all are 1
    parts: tuple[ScoredRows | None, ...]  # the training rows and the test rows that count
    sample: np.ndarray  # the rows that are drawn as points, ascending; none has a weight of 0
    histogram_edges: np.ndarray
    summaries: tuple[Summary, ...]  # per stage
    leaf_sums: tuple[np.ndarray, ...]  # per tree
    sample_weights: tuple[np.ndarray | None, ...]  # per round, for the sample's training rows
    round_targets: tuple[RoundTargets, ...]  # per round
    sample_X: np.ndarray
    all_rows: Checkpoints  # of running sums
    sample_rows: Checkpoints

    @property
    def last_stage(self) -> int:
        return len(self.summaries) - 1

    @cached_property
    def is_sampled(self) -> bool:
        """Whether the sample leaves out any row that counts."""
        counted = self.data.n_rows if self.weights is None else np.count_nonzero(self.weights)
        return bool(len(self.sample) < counted)

    @cached_property
    def tree_weights(self) -> np.ndarray | None:
        """As `weights`, times another library's class weights. Trees count rows by these."""
        return fitted_weights(self.data, self.model)

    @cached_property
    def n_sample_train(self) -> int:
        return int(np.searchsorted(self.sample, self.data.n_train))

    @cached_property
    def sample_gaps(self) -> np.ndarray:
        """(features,) whether any row of the sample has a missing value."""
        return np.isnan(self.sample_X).any(axis=0)

    @cached_property
    def lead(self) -> Score:
        """The score that fits the model's loss. It is always better when low."""
        return lead_score(Purpose.of(self.model))

    @property
    def errors(self) -> np.ndarray:
        """The `curve` of the `lead` score."""
        return self.curve(self.lead)

    @cached_property
    def bands(self) -> np.ndarray:
        return np.array([summary.band for summary in self.summaries])

    @cached_property
    def residual_range(self) -> np.ndarray:
        """The least and greatest training residual at any stage, for axes that stay fixed."""
        bands = self.bands
        first = self.histogram_edges[[0, -1]] if self.model.target.classes else bands[0, [0, -1]]
        return np.array([min(bands[:, 0].min(), first[0]), max(bands[:, -1].max(), first[1])])

    @cached_property
    def fitted_range(self) -> np.ndarray:
        """As `residual_range`, for what the trees were fitted to."""
        lows, highs, _ = zip(*self.round_targets, strict=True)
        return np.array([min(lows), max(highs)])

    @cached_property
    def noise(self) -> float:
        """See `fitted_noise`."""
        train = self.parts[0]
        return 0.0 if train is None else fitted_noise(self.model, train.y)

    @property
    def best_test_stage(self) -> int | None:
        return self.lead.best(self.errors[:, 1])

    def curve(self, score: Score) -> np.ndarray:
        """(stages, 2) any but a slow score, on training and test rows; NaN where there are none."""
        if score not in self._curves:
            curve = np.full((len(self.summaries), 2), np.nan)
            for part in range(2):
                if noted := [scores for each in self.summaries if (scores := each.parts[part])]:
                    curve[:, part] = values_of(score, noted)
            self._curves[score] = curve
        return self._curves[score]

    def errors_of(self, response: np.ndarray) -> tuple[float, float]:
        """As a line of `errors`, for any (rows, outputs) response of all rows."""
        train, test = (
            score_response([self.lead], rows, response[rows.index])[0] if rows else np.nan
            for rows in self.parts
        )
        return train, test

    @cached_property
    def _curves(self) -> dict[Score, np.ndarray]:
        return {}

    def sums(self, stage: int) -> np.ndarray:
        """(rows, outputs) all rows' running sums, as a new array."""
        return self._sums(self.all_rows, self.data.X, stage)

    def raw(self, stage: int) -> np.ndarray:
        """(rows, outputs) for all rows. On large data, call it from a job."""
        return raw_from_sums(self.model, self.sums(stage), self.data.X, stage)

    def response(self, stage: int) -> np.ndarray:
        return apply_link(self.model, self.raw(stage))

    def sample_response(self, stage: int) -> np.ndarray:
        return apply_link(self.model, self.sample_raw(stage))

    def fitted(self, round: int, output: int, raw: np.ndarray, y: np.ndarray) -> np.ndarray:
        """`fitted_values` in that round, for any rows' scores before it."""
        return fitted_values(self.model, self.round_targets[round].loss, raw, y).gradient[output]

    def sample_fitted(self, round: int, output: int) -> np.ndarray:
        """As `fitted`, for the sample. What is only rounding is 0."""
        y = self.data.actual[self.sample]
        if not self.model.is_additive:
            return fitted_target(self.model, y)
        raw = self.sample_raw(round)
        return denoised(self.fitted(round, output, raw, y), self.noise)

    def moments(self, tree: int) -> NodeMoments:
        return NodeMoments.from_leaves(self.model.trees[tree], self.leaf_sums[tree], self.noise)

    def sample_raw(self, stage: int) -> np.ndarray:
        sums = self._sums(self.sample_rows, self.sample_X, stage)
        return raw_from_sums(self.model, sums, self.sample_X, stage)

    def _sums(self, checkpoints: Checkpoints, X: np.ndarray, stage: int) -> np.ndarray:
        return checkpoints.sums(stage, lambda sums, *span: add_rounds(self.model, sums, X, *span))
