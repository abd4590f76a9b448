"""Follows a model round by round, while it grows or afterwards, and writes its `History`."""

import time
from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np

from gbviz.explain.checkpoints import Checkpoints
from gbviz.explain.fitted import fitted_values, huber_clip
from gbviz.explain.history import BAND_QUANTILES, FittedRange, History, Summary
from gbviz.explain.node_moments import leaf_sums
from gbviz.explain.scores import residuals, score_stages
from gbviz.model.dataset import Dataset
from gbviz.model.ensemble import Ensemble
from gbviz.model.kernels import frozen, kernel
from gbviz.model.progress import Progress, no_progress
from gbviz.training.sampling import RowWeights

SAMPLE_TRAIN_ROWS, SAMPLE_TEST_ROWS = 1200, 300
_HISTOGRAM_BINS = 60
_SNAPSHOT_SECONDS = 0.06
_BLOCK_CELLS, _MOST_BLOCK_ROUNDS = 30_000, 100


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
            recorder.add_rounds(model)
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
        self._y_train = self._y[data.train]
        self._edges = _histogram_edges(model, self._y_train)
        ranks = BAND_QUANTILES * (data.n_train - 1)
        self._below, self._above = np.floor(ranks).astype(int), np.ceil(ranks).astype(int)
        self._between = ranks - self._below
        self._row_weights = model.settings and RowWeights(data, model.settings)
        self._response: np.ndarray  # at the current stage
        self._summaries: list[Summary] = []
        self._leaf_sums: list[np.ndarray] = []
        self._sample_weights: list[np.ndarray | None] = []
        self._fitted_ranges: list[FittedRange] = []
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
            self._fitted_ranges += earlier.fitted_ranges[:kept]
        self._finish_stages(model, self._sums[None])

    def add_rounds(self, model: Ensemble) -> None:
        """Some more rounds; with few rows, many at once, to spare Python's cost per call."""
        data, per_round, first = self._data, model.trees_per_round, self.stage
        count = min(_BLOCK_CELLS // max(self._sums.size, 1), _MOST_BLOCK_ROUNDS)
        count = min(max(count, 1), model.n_rounds - first)
        span = slice(first * per_round, (first + count) * per_round)
        roots = model.trees.roots[span]
        leaves = model.trees.nodes.leaves_under(roots, data.X)
        sums = np.repeat(self._sums[None], count, axis=0)
        trees = (roots, model.scored_values, model.weights[span], model.outputs[span])
        _add_leaves(leaves, *trees, sums)
        raws, response = _before_each(self._sums, sums), self._response
        self._sums, self.stage = sums[-1], first + count
        responses = _before_each(response, self._finish_stages(model, sums))
        fitted = self._fitted(model, raws[:, data.train], responses[:, data.train])
        self._sum_leaves(model, first, leaves[data.train], fitted)

    def _fitted(self, model: Ensemble, raws: np.ndarray, responses: np.ndarray) -> list[np.ndarray]:
        """For each tree of a round, (rounds, rows) what it was fitted to."""
        count, rows, outputs = raws.shape
        counted = self._row_weights.fitted if self._row_weights else slice(None)
        clips = [huber_clip(model, raw, self._y_train, counted) for raw in raws]
        clip = np.repeat(clips, rows) if count > 1 else clips[0]
        raw, response = raws.reshape(-1, outputs), responses.reshape(-1, outputs)
        y = self._actual(count)
        fitted = [
            fitted_values(model, raw, y, int(output), clip, response).reshape(count, rows)
            for output in model.outputs[: model.trees_per_round]
        ]
        lows = np.min([each.min(axis=1, initial=0) for each in fitted], axis=0)
        highs = np.max([each.max(axis=1, initial=0) for each in fitted], axis=0)
        self._fitted_ranges += map(FittedRange, lows.tolist(), highs.tolist(), clips)
        return fitted

    def _sum_leaves(
        self, model: Ensemble, first: int, leaves: np.ndarray, fitted: list[np.ndarray]
    ) -> None:
        """For the rounds from `first`."""
        count, per_round = len(fitted[0]), model.trees_per_round
        sampling = self._row_weights
        drawn = [sampling.at(model, first + k) if sampling else None for k in range(count)]
        for each in drawn:
            self._sample_weights.append(
                None if each is None else each[self._sample_train].astype(np.float32)
            )
        weights = None
        if any(each is not None for each in drawn):
            weights = np.concatenate([np.ones(len(leaves)) if w is None else w for w in drawn])
        starts = model.trees.starts[first * per_round : (first + count) * per_round + 1]
        starts, sums = starts - starts[0], np.zeros((starts[-1] - starts[0], 4))
        for part, values in enumerate(fitted):
            nodes = leaves.T[part::per_round] + starts[part:-1:per_round, None].astype(np.int32)
            sums += leaf_sums(len(sums), nodes.ravel(), values.ravel(), weights)
        self._leaf_sums += [sums[start:stop] for start, stop in pairwise(starts.tolist())]

    def _finish_stages(self, model: Ensemble, sums: np.ndarray) -> np.ndarray:
        """Record the stages up to the current one, and return their responses; shapes as `sums`."""
        raws = []
        for stage, each in enumerate(sums, self.stage + 1 - len(sums)):
            if self._all_rows.wants(stage):
                self._all_rows = self._all_rows.with_next(each.copy())
            if self._sample_rows.wants(stage):
                self._sample_rows = self._sample_rows.with_next(each[self._sample])
            raws.append(model.raw_from_sums(each, self._data.X, stage))
        raw = sums.reshape(-1, model.n_outputs) if model.is_additive else np.concatenate(raws)
        responses = model.respond(raw).reshape(sums.shape)
        self._response = responses[-1]
        train, test = (
            score_stages(model, responses[:, part[0]], self._y[part[0]], part[1])
            if part
            else [None] * len(sums)
            for part in self._parts
        )
        self._summaries += map(Summary, train, test, *self._spread(model, responses))
        return responses

    def _spread(self, model: Ensemble, responses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each stage's band and histogram of training residuals."""
        count, rows = len(responses), self._data.n_train
        if self._parts[0] is None:
            return np.tile(BAND_QUANTILES * np.nan, (count, 1)), np.zeros((count, _HISTOGRAM_BINS))
        response = responses[:, self._data.train].reshape(count * rows, -1)
        ordered = residuals(model, response, self._actual(count)).reshape(count, rows)
        ordered.sort()
        low = ordered[:, self._below]
        ends = np.array([each.searchsorted(self._edges) for each in ordered])
        ends[:, 0], ends[:, -1] = 0, rows  # the outer bins take all that lies beyond
        return low + (ordered[:, self._above] - low) * self._between, np.diff(ends)

    def _actual(self, count: int) -> np.ndarray:
        """The training rows' targets, `count` times over."""
        return np.tile(self._y_train, count) if count > 1 else self._y_train

    def history(self, model: Ensemble) -> History:
        return History(
            model,
            self._data,
            self._sample,
            self._edges,
            tuple(self._summaries),
            tuple(self._leaf_sums),
            tuple(self._sample_weights),
            tuple(self._fitted_ranges),
            self._all_rows,
            self._sample_rows,
        )


def _before_each(first: np.ndarray, after_each: np.ndarray) -> np.ndarray:
    """From the state after each of some rounds to the state before each."""
    return np.concatenate([first[None], after_each[:-1]]) if len(after_each) > 1 else first[None]


def _histogram_edges(model: Ensemble, y: np.ndarray) -> np.ndarray:
    """Even bins over the residuals of a constant guess, with an edge on zero."""
    if model.target.classes:
        return np.linspace(-1, 1 if model.n_outputs == 1 else 0, _HISTOGRAM_BINS + 1)
    reach = float(np.abs(y - y.mean()).max()) if len(y) else 0.0
    return np.linspace(-1, 1, _HISTOGRAM_BINS + 1) * (reach or 1.0)


@kernel
def _add_leaves(
    leaves: np.ndarray,
    roots: np.ndarray,
    values: np.ndarray,
    weights: np.ndarray,
    outputs: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Fill `sums` (rounds, rows, outputs), whose first entry starts at the stage before."""
    per_round, flat = len(roots) // len(sums), sums.reshape(len(sums), -1)
    for tree in range(len(roots)):
        stage, own, weight = tree // per_round, values[roots[tree] :], weights[tree]
        totals = sums[stage]
        if stage and tree % per_round == 0:
            for cell in range(flat.shape[1]):
                flat[stage, cell] = flat[stage - 1, cell]
        for column in range(values.shape[1]):
            output = np.uint64(outputs[tree] + column)
            for row in range(len(leaves)):
                totals[row, output] += weight * own[np.uint32(leaves[row, tree]), column]
