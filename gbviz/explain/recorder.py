"""Follows a model round by round, while it grows or afterwards, and writes its `History`."""

import time
from collections.abc import Iterable, Iterator

import numpy as np

from gbviz.explain.checkpoints import Checkpoints
from gbviz.explain.history import BAND_QUANTILES, History, Summary, moment_centre
from gbviz.explain.node_moments import leaf_sums
from gbviz.explain.scores import fitted_values, residuals, score
from gbviz.model.dataset import Dataset
from gbviz.model.ensemble import Ensemble
from gbviz.model.kernels import frozen, kernel
from gbviz.model.progress import Progress, no_progress
from gbviz.training.sampling import RowWeights

SAMPLE_TRAIN_ROWS, SAMPLE_TEST_ROWS = 1200, 300
_HISTOGRAM_BINS = 60
_SNAPSHOT_SECONDS = 0.06


def record(
    models: Iterable[Ensemble],
    data: Dataset,
    earlier: History | None = None,
    kept_rounds: int = 0,
    progress: Progress = no_progress,
) -> Iterator[History]:
    """Histories of a growing model, a few per second, and a last one of the whole.

    The first `kept_rounds` are taken over from `earlier`, whose model must share them.
    """
    recorder, due = None, time.perf_counter() + _SNAPSHOT_SECONDS
    for model in models:
        recorder = recorder or _Recorder(model, data, earlier, kept_rounds)
        planned = max(model.n_rounds, model.settings.n_estimators if model.settings else 1)
        while recorder.stage < model.n_rounds:
            if time.perf_counter() > due and recorder.stage > 0:
                yield recorder.history(model.at_stage(recorder.stage))
                due = time.perf_counter() + _SNAPSHOT_SECONDS
            recorder.add_round(model)
            progress(recorder.stage / planned)
    if recorder is not None:
        yield recorder.history(model)


def history_of(model: Ensemble, data: Dataset, progress: Progress = no_progress) -> History:
    *_, history = record([model], data, progress=progress)
    return history


def draw_sample(data: Dataset) -> np.ndarray:
    """The same rows every time for the same data."""
    random = np.random.default_rng(0)
    train = random.choice(data.n_train, min(data.n_train, SAMPLE_TRAIN_ROWS), replace=False)
    test = random.choice(data.n_test, min(data.n_test, SAMPLE_TEST_ROWS), replace=False)
    return np.sort(np.concatenate([train, data.n_train + test]))


class _Recorder:
    def __init__(self, model: Ensemble, data: Dataset, earlier: History | None, kept: int) -> None:
        self._data = data
        self._sample = draw_sample(data)
        self._sample_train = self._sample[self._sample < data.n_train]
        self._y = np.zeros(data.n_rows) if data.y is None else data.y
        self._parts = [
            (rows, float(self._y[rows].var())) if data.y is not None and count else None
            for rows, count in ((data.train, data.n_train), (data.test, data.n_test))
        ]
        self._edges = _histogram_edges(model, self._y[data.train])
        ranks = BAND_QUANTILES * (data.n_train - 1)
        self._below, self._above = np.floor(ranks).astype(int), np.ceil(ranks).astype(int)
        self._between = ranks - self._below
        self._row_weights = model.settings and RowWeights(data, model.settings)
        self._response: np.ndarray  # at the current stage
        self._summaries: list[Summary] = []
        self._leaf_sums: list[np.ndarray] = []
        self._sample_weights: list[np.ndarray | None] = []
        if earlier is None:
            self.stage, self._sums = 0, model.start_sums(data.n_rows)
            self._all_rows = Checkpoints(data.X)
            self._sample_rows = Checkpoints(frozen(data.X[self._sample]))
        else:
            self.stage, self._sums = kept, earlier.all_rows.sums(earlier.model, kept)
            self._all_rows = earlier.all_rows.until(kept)
            self._sample_rows = earlier.sample_rows.until(kept)
            self._summaries += earlier.summaries[:kept]
            self._leaf_sums += earlier.leaf_sums[: kept * model.trees_per_round]
            self._sample_weights += earlier.sample_weights[:kept]
        self._finish_stage(model)

    def add_round(self, model: Ensemble) -> None:
        data, trees, train = self._data, model.trees, self._data.train
        weights = self._row_weights.at(model, self.stage) if self._row_weights else None
        drawn = None if weights is None else weights[self._sample_train].astype(np.float32)
        self._sample_weights.append(drawn)
        in_round = range(
            self.stage * model.trees_per_round, (self.stage + 1) * model.trees_per_round
        )
        for tree in in_round:
            first, stop = trees.starts[tree : tree + 2]
            leaves = trees.nodes.leaves_under(trees.starts[tree : tree + 1], data.X)[:, 0]
            output = int(model.outputs[tree])
            fitted = fitted_values(model, self._response[train], self._y[train], output)
            self._leaf_sums.append(
                leaf_sums(stop - first, leaves[train], fitted, weights, moment_centre(model))
            )
            if tree == in_round[0] and len(in_round) > 1:
                self._response = self._response.copy()  # it may be a view of the sums
            values = model.scored_values[first:stop]
            _add_leaves(leaves, values, model.weights[tree], output, self._sums)
        self.stage += 1
        self._finish_stage(model)

    def _finish_stage(self, model: Ensemble) -> None:
        if self._all_rows.wants(self.stage):
            self._all_rows = self._all_rows.with_next(self._sums.copy())
        if self._sample_rows.wants(self.stage):
            self._sample_rows = self._sample_rows.with_next(self._sums[self._sample])
        response = model.respond(model.raw_from_sums(self._sums, self._data.X, self.stage))
        self._response = response
        train, test = (
            part and score(model, response[part[0]], self._y[part[0]], part[1])
            for part in self._parts
        )
        histogram: np.ndarray
        if train is None:
            band, histogram = BAND_QUANTILES * np.nan, np.zeros(_HISTOGRAM_BINS)
        else:
            ordered = residuals(model, response[self._data.train], self._y[self._data.train])
            ordered.sort()
            low = ordered[self._below]
            band = low + (ordered[self._above] - low) * self._between
            ends = ordered.searchsorted(self._edges)
            ends[0], ends[-1] = 0, len(ordered)  # the outer bins take all that lies beyond
            histogram = ends[1:] - ends[:-1]
        self._summaries.append(Summary(train, test, band, histogram))

    def history(self, model: Ensemble) -> History:
        return History(
            model,
            self._data,
            self._sample,
            self._edges,
            tuple(self._summaries),
            tuple(self._leaf_sums),
            tuple(self._sample_weights),
            self._all_rows,
            self._sample_rows,
        )


def _histogram_edges(model: Ensemble, y: np.ndarray) -> np.ndarray:
    """Even bins over the residuals of a constant guess, with an edge on zero."""
    if model.target.classes:
        return np.linspace(-1, 1 if model.n_outputs == 1 else 0, _HISTOGRAM_BINS + 1)
    reach = float(np.abs(y - y.mean()).max()) if len(y) else 0.0
    return np.linspace(-1, 1, _HISTOGRAM_BINS + 1) * (reach or 1.0)


@kernel
def _add_leaves(
    leaves: np.ndarray, values: np.ndarray, weight: float, output: int, sums: np.ndarray
) -> None:
    for row in range(len(leaves)):
        for column in range(values.shape[1]):
            sums[row, output + column] += weight * values[leaves[row], column]
