"""A model's life on one data set, stage by stage, without a rows × trees matrix."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gbviz.explain.checkpoints import Checkpoints
from gbviz.explain.digits import denoised, value_decimals
from gbviz.explain.fitted import fitted_noise, fitted_values
from gbviz.explain.node_moments import NodeMoments
from gbviz.explain.scores import Scores, shared_error
from gbviz.model.dataset import Dataset
from gbviz.model.ensemble import Ensemble

BAND_QUANTILES = np.array([0.0, 0.05, 0.25, 0.5, 0.75, 0.95, 1.0])


class Summary(NamedTuple):
    """One stage, from all rows. Scores are None where there are no such rows, or no y."""

    train: Scores | None
    test: Scores | None
    band: np.ndarray  # training residuals at BAND_QUANTILES
    histogram: np.ndarray  # training residuals between `History.histogram_edges`


class FittedRange(NamedTuple):
    """What one round's trees were fitted to, over the training rows. The range includes 0."""

    low: float
    high: float
    clip: float  # as `huber_clip`


@dataclass(frozen=True, eq=False)
class History:
    model: Ensemble
    data: Dataset
    sample: np.ndarray  # the rows that are drawn as points, ascending
    histogram_edges: np.ndarray
    summaries: tuple[Summary, ...]  # per stage
    leaf_sums: tuple[np.ndarray, ...]  # per tree
    sample_weights: tuple[np.ndarray | None, ...]  # per round, for the sample's training rows
    fitted_ranges: tuple[FittedRange, ...]  # per round
    all_rows: Checkpoints
    sample_rows: Checkpoints

    @property
    def last_stage(self) -> int:
        return len(self.summaries) - 1

    @property
    def is_sampled(self) -> bool:
        return len(self.sample) < self.data.n_rows

    @cached_property
    def n_sample_train(self) -> int:
        return int(np.searchsorted(self.sample, self.data.n_train))

    @cached_property
    def errors(self) -> np.ndarray:
        """(stages, 2) `Scores.error` on training and test rows; NaN where there are none."""
        pairs = ((summary.train, summary.test) for summary in self.summaries)
        return np.array([[np.nan if s is None else s.error for s in pair] for pair in pairs])

    @cached_property
    def shared_errors(self) -> np.ndarray:
        """As `errors`, in the measure that compares methods."""
        if not self.model.target.classes:
            return self.errors
        return np.array([[shared_error(s.train), shared_error(s.test)] for s in self.summaries])

    @cached_property
    def bands(self) -> np.ndarray:
        return np.array([summary.band for summary in self.summaries])

    @cached_property
    def decimals(self) -> int:
        y = self.data.y
        return value_decimals(self.model, None if y is None else y[self.data.train])

    @cached_property
    def residual_range(self) -> np.ndarray:
        """The least and greatest training residual at any stage, for axes that stay fixed."""
        bands = self.bands
        first = self.histogram_edges[[0, -1]] if self.model.target.classes else bands[0, [0, -1]]
        return np.array([min(bands[:, 0].min(), first[0]), max(bands[:, -1].max(), first[1])])

    @cached_property
    def fitted_range(self) -> np.ndarray:
        """As `residual_range`, for what the trees were fitted to."""
        lows, highs, _ = np.transpose(self.fitted_ranges)
        return np.array([lows.min(), highs.max()])

    @cached_property
    def noise(self) -> float:
        """See `fitted_noise`."""
        y = self.data.y
        return 0.0 if y is None else fitted_noise(self.model, y[self.data.train])

    @property
    def best_test_stage(self) -> int | None:
        test = self.errors[:, 1]
        return None if np.isnan(test).all() else int(np.nanargmin(test))

    def raw(self, stage: int) -> np.ndarray:
        """(rows, outputs) for all rows. On large data, call it from a job."""
        return self.all_rows.raw(self.model, stage)

    def response(self, stage: int) -> np.ndarray:
        return self.model.respond(self.raw(stage))

    def sample_response(self, stage: int) -> np.ndarray:
        return self.model.respond(self.sample_rows.raw(self.model, stage))

    def fitted(self, round: int, output: int, raw: np.ndarray, y: np.ndarray) -> np.ndarray:
        """`fitted_values` in that round, for any rows' scores before it."""
        return fitted_values(self.model, raw, y, output, self.fitted_ranges[round].clip)

    def sample_fitted(self, round: int, output: int) -> np.ndarray:
        """As `fitted`, for the sample. What is only rounding is 0."""
        y = self.data.actual[self.sample]
        if not self.model.is_additive:
            return y
        raw = self.sample_rows.raw(self.model, round)
        return denoised(self.fitted(round, output, raw, y), self.noise)

    def moments(self, tree: int) -> NodeMoments:
        return NodeMoments.from_leaves(self.model.trees[tree], self.leaf_sums[tree], self.noise)
