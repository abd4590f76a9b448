"""The importances of several models side by side, for one stage after another."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gbviz.explain.effects.averaged_rows import sampled
from gbviz.explain.effects.importances import (
    check_defined,
    error_measure,
    has_computed_offset,
    importances_by_stage,
    score_drops,
    shuffled_scores,
)
from gbviz.explain.effects.staged.running_sum import RunningSum
from gbviz.explain.effects.substitution import indirect_features
from gbviz.explain.scores.catalog import Score
from gbviz.explain.scores.outcomes import ScoredRows
from gbviz.model.data.dataset import Dataset
from gbviz.model.ensemble import Ensemble
from gbviz.model.predict import Combine, raw_scores
from gbviz.model.row_weights import row_weights
from gbviz.utils.errors import GbvizError
from gbviz.utils.progress import Progress

MOST_SHUFFLED_ROWS = 20_000
SHUFFLES = 5
_MOST_HELD_SCORES = 2_000_000


class ComparedModel(NamedTuple):
    name: str
    data_name: str
    model: Ensemble
    data: Dataset
    has_same_rows: bool = False  # as the first model, whose weights it is then scored by


@dataclass(frozen=True, eq=False)
class ImportanceTable:
    kind: str  # "gain", "splits" or "permutation"
    compared: tuple[ComparedModel, ...]
    stages: tuple[int, ...]  # at which each was measured
    values: np.ndarray  # (compared, features)
    spread: np.ndarray  # the standard deviation over the shuffles; 0 for the other kinds
    build_up: np.ndarray | None  # (stages, features) for the first model, at its last stage only
    score: Score | None = None  # for permutation

    @property
    def features(self) -> np.ndarray:
        """Those that were measured: never the offset, and by shuffling only the given ones.

        The other kinds cannot see a column that the trees know only through computed ones.
        """
        model = self.compared[0].model
        among = model.given_features if self.kind == "permutation" else model.features
        measured = np.flatnonzero([not feature.is_offset for feature in among])
        if self.kind == "permutation":
            return measured
        return np.setdiff1d(measured, indirect_features(model))


class StagedDrops:
    """`score_drops` on the test rows. Where it can, only the trees since the last call are run."""

    def __init__(self, data: Dataset, weights: np.ndarray | None, score: Score) -> None:
        test = np.arange(data.n_rows)[data.tested]
        test = test if weights is None else test[weights[test] > 0]
        rows = ScoredRows.of(data, weights, test[sampled(len(test), MOST_SHUFFLED_ROWS)])
        if rows is None:
            raise GbvizError("Permutation needs test rows with a weight above 0.")
        self._X = X = data.X[rows.index]
        self._rows, self._score, weights = rows, score, rows.weights

        def changes(part: Ensemble, progress: Progress) -> np.ndarray:
            """(features, shuffles, rows, outputs) what shuffling adds to the raw scores."""
            intact = raw_scores(part, X)
            added = np.zeros((X.shape[1], SHUFFLES, *intact.shape))
            for place, raw in shuffled_scores(part, X, weights, SHUFFLES, 0, progress):
                added[place] = raw - intact
            return added

        self._changes = RunningSum(changes)

    def __call__(self, model: Ensemble, stage: int, progress: Progress) -> np.ndarray:
        X, rows, score = self._X, self._rows, self._score
        is_no_sum = model.combine is Combine.MEDIAN or has_computed_offset(model)
        if is_no_sum or X.size * SHUFFLES * model.n_outputs > _MOST_HELD_SCORES:
            return score_drops(model.at_stage(stage), X, rows, score, SHUFFLES, 0, progress)
        error, intact = error_measure(model, rows, score), raw_scores(model, X, stage)
        changes = self._changes.at(model, stage, progress)
        return np.array([[error(intact + each) for each in row] for row in changes]) - error(intact)


class StagedImportances:
    """Computes an `ImportanceTable` for any stage.

    Call it with the first model as it is now, and a stage.

    The others keep in step until they run out of trees. At stage `rounds`, all are complete.
    Permutation, and no other kind, takes a `score`.
    """

    def __init__(
        self, kind: str, compared: Sequence[ComparedModel], rounds: int, score: Score | None = None
    ) -> None:
        self._kind, self._compared, self._rounds = kind, tuple(compared), rounds
        self._score, self._drops = score, []
        if score is not None:
            for each in compared:
                basis = compared[0] if each.has_same_rows else each
                weights = row_weights(basis.data, basis.model.settings)
                self._drops.append(StagedDrops(each.data, weights, score))
        self._tables: dict[int, np.ndarray] = {}

    def __call__(self, model: Ensemble, stage: int, progress: Progress) -> ImportanceTable:
        compared = (self._compared[0]._replace(model=model), *self._compared[1:])
        lasts = [each.model.n_rounds for each in compared]
        stages = tuple(last if stage == self._rounds else min(stage, last) for last in lasts)
        measured = []
        for place, each in enumerate(compared):

            def report(share: float, place: int = place) -> None:
                progress((place + share) / len(compared))

            report(0.0)
            measured.append(self._measure(place, each, stages[place], report))
        if self._score is not None:
            check_defined(self._score, measured[0])
        values, spread = np.mean(measured, axis=2), np.std(measured, axis=2)
        build_up = self._tables.get(0) if stage == model.n_rounds else None
        return ImportanceTable(self._kind, compared, stages, values, spread, build_up, self._score)

    def _measure(
        self, place: int, each: ComparedModel, stage: int, progress: Progress
    ) -> np.ndarray:
        """(features, repeats)."""
        model = each.model
        if self._drops:
            return self._drops[place](model, stage, progress)
        if len(self._tables.get(place, ())) <= stage:
            self._tables[place] = importances_by_stage(model.at_stage(model.n_rounds), self._kind)
        return self._tables[place][stage, :, None]


def can_shuffle(data: Dataset) -> bool:
    return data.y is not None and len(data.y[data.tested]) > 1
