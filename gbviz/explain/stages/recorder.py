"""Follows a model round by round, while it grows or afterwards, and writes its `History`.

It keeps every row's running sum. For each new round it finds the rows' leaves and adds their
values. It then notes the scores, the quantiles and histogram of the residuals, and each leaf's sums
of what the tree was fitted to. Now and then it stores the running sums as a checkpoint. So memory
does not grow with rows × trees, and drawing a stage never has to touch all rows.
"""

import time
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise

import numpy as np

from gbviz.explain.scores.catalog import Purpose, scores_for
from gbviz.explain.scores.outcomes import Outcomes, scored_parts
from gbviz.explain.stages.checkpoints import Checkpoints
from gbviz.explain.stages.fitted import fitted_values
from gbviz.explain.stages.history import History, RoundTargets
from gbviz.explain.stages.node_moments import leaf_sums
from gbviz.explain.stages.residuals import (
    BAND_QUANTILES,
    HISTOGRAM_BINS,
    ResidualSpread,
    histogram_edges,
    residuals,
)
from gbviz.explain.stages.summary import Summary, stage_scores
from gbviz.model.data.dataset import Dataset
from gbviz.model.data.target_transforms import fitted_target
from gbviz.model.data.weights import of_rows
from gbviz.model.ensemble import Ensemble
from gbviz.model.predict import apply_link, raw_from_sums, scored_values, start_sums
from gbviz.model.row_weights import row_weights
from gbviz.model.tree import leaves_under
from gbviz.training.methods.sampling import RowSampling
from gbviz.training.replay.held_out import grown_weights
from gbviz.training.replay.targets import loss_of
from gbviz.utils.arrays import frozen
from gbviz.utils.jit import kernel
from gbviz.utils.progress import Progress, no_progress

SAMPLE_TRAIN_ROWS, SAMPLE_TEST_ROWS = 1200, 300
_YIELD_SECONDS = 0.06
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
    recorder, due = None, time.perf_counter() + _YIELD_SECONDS
    for model in models:
        recorder = recorder or _Recorder(model, data, earlier, kept_rounds)
        planned = max(model.n_rounds, model.settings.n_estimators if model.settings else 1)
        while recorder.stage < model.n_rounds:
            if time.perf_counter() > due and recorder.stage > 0:
                yield recorder.history(model.at_stage(recorder.stage))
                due = time.perf_counter() + _YIELD_SECONDS
            recorder.add_rounds(model)
            progress(recorder.stage / planned)
    if recorder is not None:
        yield recorder.history(model)


def history_of(model: Ensemble, data: Dataset, progress: Progress = no_progress) -> History:
    """The history of a finished model."""
    *_, history = record([model], data, progress=progress)
    return history


def draw_sample(data: Dataset, weights: np.ndarray | None) -> np.ndarray:
    """The same rows every time for the same data, among those that have any weight."""
    random = np.random.default_rng(0)
    counted = np.arange(data.n_rows) if weights is None else np.flatnonzero(weights)
    parts = np.split(counted, [counted.searchsorted(data.n_train)])
    drawn = (
        rows[random.choice(len(rows), min(len(rows), most), replace=False)]
        for rows, most in zip(parts, (SAMPLE_TRAIN_ROWS, SAMPLE_TEST_ROWS), strict=True)
    )
    return np.sort(np.concatenate(list(drawn)))


class _Recorder:
    def __init__(self, model: Ensemble, data: Dataset, earlier: History | None, kept: int) -> None:
        self._data, self._weights = data, row_weights(data, model.settings)
        self._sample = draw_sample(data, self._weights)
        self._sample_X = frozen(data.X[self._sample])
        self._sample_train = self._sample[self._sample < data.n_train]
        self._y_train = np.zeros(data.n_train) if data.y is None else data.y[data.train]
        self._scores = [each for each in scores_for(Purpose.of(model)).values() if not each.is_slow]
        self._parts = scored_parts(data, self._weights)
        train = self._parts[0]
        self._edges = histogram_edges(model, data.X, train)
        self._spread = ResidualSpread(train, self._edges) if train else None
        self._sampling = model.settings and RowSampling(data, model.settings)
        grown = grown_weights(data, model)
        self._train_weights = (
            self._sampling.weights if self._sampling else of_rows(grown, data.train)
        )
        self._own_sample_weights = of_rows(grown, self._sample_train)
        self._summaries: list[Summary] = []
        self._leaf_sums: list[np.ndarray] = []
        self._sample_weights: list[np.ndarray | None] = []
        self._round_targets: list[RoundTargets] = []
        if earlier is None:
            self.stage, self._sums = 0, start_sums(model, data.X)
            self._all_rows = self._sample_rows = Checkpoints()
        else:
            self.stage, self._sums = kept, earlier.sums(kept)
            self._all_rows = earlier.all_rows.until(kept)
            self._sample_rows = earlier.sample_rows.until(kept)
            self._summaries += earlier.summaries[:kept]
            self._leaf_sums += earlier.leaf_sums[: kept * model.trees_per_round]
            self._sample_weights += earlier.sample_weights[:kept]
            self._round_targets += earlier.round_targets[:kept]
        self._finish_stages(model, self._sums[None])

    def add_rounds(self, model: Ensemble) -> None:
        """Some more rounds; with few rows, many at once, to spare Python's cost per call."""
        data, per_round, first = self._data, model.trees_per_round, self.stage
        count = min(_BLOCK_CELLS // max(self._sums.size, 1), _MOST_BLOCK_ROUNDS)
        count = min(max(count, 1), model.n_rounds - first)
        span = slice(first * per_round, (first + count) * per_round)
        roots = model.trees.roots[span]
        leaves = leaves_under(model.trees.nodes, roots, data.X)
        sums = np.repeat(self._sums[None], count, axis=0)
        trees = (roots, scored_values(model), model.weights[span], model.outputs[span])
        _add_leaves(leaves, *trees, sums)
        raws = _before_each(self._sums, sums)
        self._sums, self.stage = sums[-1], first + count
        self._finish_stages(model, sums)
        fitted, hessians = self._fitted(model, raws[:, data.train])
        self._sum_leaves(model, first, leaves[data.train], fitted, hessians)

    def _fitted(
        self, model: Ensemble, raws: np.ndarray
    ) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """For each tree of a round, (rounds, rows) what it was fitted to, and any hessians."""
        count, rows, outputs = raws.shape
        counted = self._sampling.fitted if self._sampling else slice(None)
        loss, weights = loss_of(model), self._train_weights
        y = fitted_target(model, self._y_train)
        losses = [loss and loss.for_round(y, raw.T, counted, weights) for raw in raws]
        parts, first = [], 0
        for each, same in groupby(losses):  # rounds that share a loss take one call
            rounds = len(list(same))
            raw = raws[first : first + rounds].reshape(-1, outputs)
            parts.append(fitted_values(model, each, raw, _repeated(self._y_train, rounds)))
            first += rounds

        def by_tree(arrays: list[np.ndarray]) -> list[np.ndarray]:
            joined = arrays[0] if len(arrays) == 1 else np.hstack(arrays)
            return [joined[k].reshape(count, rows) for k in model.outputs[: model.trees_per_round]]

        fitted = by_tree([part.gradient for part in parts])
        seen = fitted if self._parts[0] is None else [f[:, self._parts[0].index] for f in fitted]
        lows = np.min([each.min(axis=1, initial=0) for each in seen], axis=0)
        highs = np.max([each.max(axis=1, initial=0) for each in seen], axis=0)
        self._round_targets += map(RoundTargets, lows.tolist(), highs.tolist(), losses, strict=True)
        hessians = [part.hessian for part in parts if part.hessian is not None]
        return fitted, by_tree(hessians) if hessians and loss and loss.newton else []

    def _sum_leaves(
        self,
        model: Ensemble,
        first: int,
        leaves: np.ndarray,
        fitted: list[np.ndarray],
        hessians: list[np.ndarray],
    ) -> None:
        """For the rounds from `first`."""
        count, per_round = len(fitted[0]), model.trees_per_round
        sampling, own = self._sampling, self._train_weights
        drawn = [sampling.at(model, first + k) if sampling else own for k in range(count)]
        # Single precision halves the memory, but the user's weights may lie beyond its range.
        kind = np.float32 if own is None else np.float64
        self._sample_weights += (
            self._own_sample_weights
            if w is None or w is own
            else w[self._sample_train].astype(kind)
            for w in drawn
        )
        weights = drawn[0]
        if count > 1 and any(each is not None for each in drawn):
            weights = np.concatenate([np.ones(len(leaves)) if w is None else w for w in drawn])
        starts = model.trees.starts[first * per_round : (first + count) * per_round + 1]
        starts, sums = starts - starts[0], np.zeros((starts[-1] - starts[0], 5))
        for part, values in enumerate(fitted):
            nodes = leaves.T[part::per_round] + starts[part:-1:per_round, None].astype(np.int32)
            hessian = hessians[part].ravel() if hessians else None
            sums += leaf_sums(starts[-1], nodes.ravel(), values.ravel(), weights, hessian)
        self._leaf_sums += [sums[start:stop] for start, stop in pairwise(starts.tolist())]

    def _finish_stages(self, model: Ensemble, sums: np.ndarray) -> None:
        """Record the stages up to the current one, from their (stages, rows, outputs) sums."""
        raws = []
        for stage, each in enumerate(sums, self.stage + 1 - len(sums)):
            if stage == self._all_rows.next_stage:
                self._all_rows = self._all_rows.with_next(each.copy())
            if stage == self._sample_rows.next_stage:
                self._sample_rows = self._sample_rows.with_next(each[self._sample])
            raws.append(raw_from_sums(model, each, self._data.X, stage))
        raw = sums.reshape(-1, model.n_outputs) if model.is_additive else np.concatenate(raws)
        responses = apply_link(model, raw).reshape(sums.shape)
        train, test = (
            stage_scores(self._scores, Outcomes(rows, responses[:, rows.index]))
            if rows
            else [None] * len(sums)
            for rows in self._parts
        )
        spreads = self._spreads(model, responses)
        self._summaries += map(Summary, train, test, *spreads, strict=True)

    def _spreads(self, model: Ensemble, responses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each stage's band and histogram of training residuals."""
        count, rows = len(responses), self._parts[0]
        if rows is None or self._spread is None:
            return np.tile(BAND_QUANTILES * np.nan, (count, 1)), np.zeros((count, HISTOGRAM_BINS))
        response = responses[:, rows.index].reshape(-1, model.n_outputs)
        values = residuals(model, response, _repeated(rows.y, count))
        return self._spread.of(values.reshape(count, -1))

    def history(self, model: Ensemble) -> History:
        return History(
            model,
            self._data,
            self._weights,
            tuple(self._parts),
            self._sample,
            self._edges,
            tuple(self._summaries),
            tuple(self._leaf_sums),
            tuple(self._sample_weights),
            tuple(self._round_targets),
            self._sample_X,
            self._all_rows,
            self._sample_rows,
        )


def _before_each(first: np.ndarray, after_each: np.ndarray) -> np.ndarray:
    """From the state after each of some rounds to the state before each."""
    return np.concatenate([first[None], after_each[:-1]]) if len(after_each) > 1 else first[None]


def _repeated(y: np.ndarray, count: int) -> np.ndarray:
    return np.tile(y, count) if count > 1 else y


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
