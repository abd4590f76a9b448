"""How a model's answers spread over the sample's rows, for data that has no residuals."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gbviz.explain.stages.history import History
from gbviz.explain.stages.residuals import BAND_QUANTILES
from gbviz.model.predict import add_rounds, raw_from_sums, start_sums
from gbviz.utils.progress import Progress, no_progress

_BINS = 40


@dataclass(frozen=True, eq=False)
class AnswerSpread:
    bands: np.ndarray  # (stages, quantiles) at BAND_QUANTILES
    edges: np.ndarray  # of even bins, which hold every stage's answers
    counts: np.ndarray  # (stages, bins)


def answer_spread(
    history: History, answers: Callable[[np.ndarray], np.ndarray], progress: Progress = no_progress
) -> AnswerSpread:
    """`answers` makes (rows,) values of (rows, outputs) raw scores. Each row counts once."""
    model, X, stages = history.model, history.sample_X, history.last_stage + 1
    sums, values = start_sums(model, X), np.empty((stages, len(X)))
    for stage in range(stages):
        progress(stage / stages)
        add_rounds(model, sums, X, max(stage - 1, 0), stage)
        values[stage] = answers(raw_from_sums(model, sums, X, stage))
    edges = np.histogram_bin_edges(values[np.isfinite(values)], _BINS)
    counts = np.array([np.histogram(each, edges)[0] for each in values])
    return AnswerSpread(np.quantile(values, BAND_QUANTILES, axis=1).T, edges, counts)
