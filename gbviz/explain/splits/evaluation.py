"""One candidate split, spelled out: its two sides, its gain, and how it does on test rows."""

from dataclasses import dataclass

import numpy as np

from gbviz.explain.splits.candidates import (
    BETWEEN_BINS,
    NOT_SAMPLED,
    TOO_FEW_ROWS,
    NodeSearch,
    Side,
    error_about,
    side_of,
)
from gbviz.model.edits import Split
from gbviz.training.refit import stump


@dataclass(frozen=True, eq=False)
class SplitEvaluation:
    """What one split does to a node's training rows and test rows."""

    split: Split
    whole: Side
    left: Side
    right: Side
    gain: float  # the trainer's; 0 if a side is empty
    test_gain: float  # the drop in the test rows' error when they get the training rows' means
    test_error: float  # their error before
    refusal: str  # why the trainer could not have chosen it; empty if it could


def evaluate_split(search: NodeSearch, split: Split) -> SplitEvaluation:
    """Evaluate any split of the node, be it among the candidates or not."""
    problem, rows, features = search.problem, search.rows, search.problem.data.features
    index = split.column(features)
    assert index is not None
    question, column = stump(split, features[index : index + 1]), problem.data.X[:, index, None]
    left, test_left = (question.apply(column[part]) == 1 for part in (rows, search.test_rows))
    whole, sides = search.whole, [side_of(problem, rows[left]), side_of(problem, rows[~left])]
    test_error = test_after = _test_error(search, search.test_rows, whole.mean)
    gain, smaller = 0.0, min(side.rows for side in sides)
    if smaller:
        gain = problem.gain_of(rows, left, search.bounds)
        test_after = _test_error(search, search.test_rows[test_left], sides[0].mean)
        test_after += _test_error(search, search.test_rows[~test_left], sides[1].mean)
    curve, refusal = search.curve_of(index), ""
    if smaller < problem.params.min_leaf:
        refusal = TOO_FEW_ROWS
    elif not curve.sampled:
        refusal = NOT_SAMPLED
    elif problem.bins and split.threshold is not None:
        present_left = sides[0].rows - split.missing_left * curve.cuts.n_missing
        refusal = "" if present_left in curve.cuts.rows_left else BETWEEN_BINS
    test_gain = test_error - test_after
    return SplitEvaluation(split, whole, sides[0], sides[1], gain, test_gain, test_error, refusal)


def _test_error(search: NodeSearch, rows: np.ndarray, mean: np.ndarray) -> float:
    problem = search.problem
    return error_about(problem, rows, mean, problem.row_weights[rows] * problem.hessians[rows])
