"""Scoring a model on some rows, at one stage or at many."""

from collections.abc import Iterator, Sequence
from itertools import batched

import numpy as np

from gbviz.explain.scores.catalog import Score
from gbviz.explain.scores.outcomes import Outcomes, ScoredRows
from gbviz.model.ensemble import Ensemble, select_trees
from gbviz.model.predict import add_rounds, apply_link, raw_from_sums, raw_scores, start_sums
from gbviz.utils.arrays import frozen
from gbviz.utils.progress import Progress, no_progress

_BLOCK_CELLS = 30_000


def score_response(scores: Sequence[Score], rows: ScoredRows, response: np.ndarray) -> list[float]:
    """From the (rows, outputs) response of just these rows."""
    outcomes = Outcomes(rows, response[None])
    return [float(score.of(outcomes)[0]) for score in scores]


def score_single_trees(
    score: Score, model: Ensemble, X: np.ndarray, rows: ScoredRows, progress: Progress = no_progress
) -> np.ndarray:
    """(rounds,) each round's trees by themselves, for a model whose trees give whole answers."""
    X, size, values = frozen(X[rows.index]), model.trees_per_round, []
    for round in range(model.n_rounds):
        progress(round / model.n_rounds)
        alone = select_trees(model, round * size, (round + 1) * size)
        values += score_response([score], rows, apply_link(alone, raw_scores(alone, X, 1)))
    return np.array(values)


def score_stages(
    scores: Sequence[Score],
    model: Ensemble,
    X: np.ndarray,
    rows: ScoredRows,
    stages: Sequence[int],
    start: np.ndarray | None = None,
) -> Iterator[tuple[list[int], np.ndarray]]:
    """A few of the ascending `stages` at a time, with their (stages, scores) values.

    `X` is that of the whole data set. `start` holds all its rows' sums at the first stage, if
    they are at hand.
    """
    X = frozen(X[rows.index])
    sums, reached = (start_sums(model, X), 0) if start is None else (start[rows.index], stages[0])
    for block in batched(stages, max(_BLOCK_CELLS // sums.size, 1), strict=False):
        responses = np.empty((len(block), *sums.shape))
        for place, stage in enumerate(block):
            add_rounds(model, sums, X, reached, stage)
            reached = stage
            responses[place] = apply_link(model, raw_from_sums(model, sums, X, stage))
        outcomes = Outcomes(rows, responses)
        yield list(block), np.column_stack([score.of(outcomes) for score in scores])
