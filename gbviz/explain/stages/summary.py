"""What is noted of all rows at each stage."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gbviz.explain.scores.catalog import Score
from gbviz.explain.scores.outcomes import Outcomes, share_within


class StageScores(NamedTuple):
    """The scores of some rows at one stage, but for the slow ones."""

    values: dict[str, float]  # by key
    table: np.ndarray  # for classes `Guesses.confusion`, and otherwise `Misses.first_within`


def values_of(score: Score, stages: Sequence[StageScores]) -> np.ndarray:
    """(stages,) one of the scores."""
    if score.key == "within":  # the user may change its percentage at any time
        return share_within(np.array([stage.table for stage in stages]), score.parameter)
    return np.array([stage.values[score.key] for stage in stages])


def stage_scores(scores: Sequence[Score], outcomes: Outcomes) -> list[StageScores]:
    keys, columns = [score.key for score in scores], [s.of(outcomes).tolist() for s in scores]
    tables = outcomes.guesses.confusion if outcomes.rows.n_classes else outcomes.misses.first_within
    return [
        StageScores(dict(zip(keys, values, strict=True)), table)
        for table, *values in zip(tables, *columns, strict=True)
    ]


class Summary(NamedTuple):
    """One stage, from all rows. Scores are None where no such row counts, or there is no y."""

    train: StageScores | None
    test: StageScores | None
    band: np.ndarray  # training residuals at BAND_QUANTILES
    histogram: np.ndarray  # the weight of training residuals between `History.histogram_edges`

    @property
    def parts(self) -> tuple[StageScores | None, StageScores | None]:
        return self.train, self.test
