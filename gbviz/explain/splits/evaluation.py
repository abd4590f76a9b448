"""One candidate split, spelled out: its two sides, its gain, and how it does on test rows."""

from dataclasses import dataclass, replace

import numpy as np

from gbviz.explain.splits.candidates import (
    AGAINST_CONSTRAINT,
    BETWEEN_BINS,
    NOT_TRIED,
    REFUSALS,
    TOO_FEW_ROWS,
    TOO_LIGHT,
    NodeSearch,
    Side,
    error_about,
    side_of,
)
from gbviz.model.edits import Split
from gbviz.training.monotonicity import Breach
from gbviz.training.refit import stump
from gbviz.training.replay.libraries.problem import LibraryProblem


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
    breach: Breach | None  # what it would break as an edit


def evaluate_split(search: NodeSearch, split: Split) -> SplitEvaluation:
    """Evaluate any split of the node, be it among the candidates or not."""
    problem, rows, features = search.problem, search.rows, search.problem.data.features
    index = split.column(features)
    assert index is not None
    question, column = stump(split, features[index : index + 1]), problem.data.X[:, index, None]
    left, test_left = (question.apply(column[part]) == 1 for part in (rows, search.test_rows))
    whole, sides = search.whole, [side_of(problem, rows[left]), side_of(problem, rows[~left])]
    answers = _answers(search, index, [whole, *sides])
    test_error = test_after = _test_error(search, search.test_rows, answers[0])
    gain, refusal, breach = 0.0, TOO_FEW_ROWS, None
    if min(side.rows for side in sides):
        if isinstance(problem, LibraryProblem):
            gain, refusal = _by_library(problem, search, split, index, left)
        else:
            feature = None if split.threshold is None else index
            cut = problem.cuts_of(~left, feature, rows, problem.weights[rows], search.bounds)
            gain, refusal = float(cut.gains[0, 0]), REFUSALS[cut.refusals[0, 0]]
        breach = search.check.breach_by(split)
        test_after = _test_error(search, search.test_rows[test_left], answers[1])
        test_after += _test_error(search, search.test_rows[~test_left], answers[2])
    refusal = refusal or _other_refusal(search, split, index, left, breach)
    tested = test_error - test_after, test_error
    return SplitEvaluation(split, whole, sides[0], sides[1], gain, *tested, refusal, breach)


def _answers(search: NodeSearch, feature: int, parts: list[Side]) -> list[np.ndarray]:
    """What test rows get at the node and on its sides: means, or another library's own values."""
    problem = search.problem
    if not isinstance(problem, LibraryProblem):
        return [part.mean for part in parts]
    sides = replace(problem.gain, l2=problem.gain.l2 + problem.side_l2(feature))
    return [
        gain.value(np.array([part.gradient]), np.array([part.hessian]), search.bounds)
        for gain, part in zip((problem.gain, sides, sides), parts, strict=True)
    ]


def _by_library(
    problem: LibraryProblem, search: NodeSearch, split: Split, index: int, left: np.ndarray
) -> tuple[float, str]:
    """The gain and the refusal of a split that parts the rows."""
    rows, curve, params = search.rows, search.curve_of(index), problem.params
    cut = curve.cut_of(split, problem.data.X[rows, index], left)
    if cut is not None and not np.isnan(curve.cuts.gains[cut]):
        gain, refusal = float(curve.cuts.gains[cut]), REFUSALS[curve.cuts.refusals[cut]]
        if refusal != AGAINST_CONSTRAINT:  # that may be the verdict of a whole stretch
            return gain, refusal
        low, high = (problem.value_of(rows[side], search.bounds) for side in (left, ~left))
        is_against = len(params.constraints) and params.constraints[index] * (high - low) < 0
        return gain, AGAINST_CONSTRAINT if is_against else ""
    gain = problem.gain_of(rows, left, search.bounds, index)
    if split == search.own and not search.is_edited:
        return gain, ""
    if min(left.sum(), (~left).sum()) < params.min_leaf:
        return gain, TOO_FEW_ROWS
    if min(problem.sums_of(rows[side])[1] for side in (left, ~left)) < params.min_child_weight:
        return gain, TOO_LIGHT
    return gain, NOT_TRIED if split.threshold is None else BETWEEN_BINS


def _other_refusal(
    search: NodeSearch, split: Split, index: int, left: np.ndarray, breach: Breach | None
) -> str:
    """Those that do not follow from the sums of its two sides."""
    problem, curve = search.problem, search.curve_of(index)
    if breach and problem.model.settings is None:
        return AGAINST_CONSTRAINT
    if not curve.sampled:
        return curve.why_unoffered
    if problem.bins and split.threshold is not None:
        x, greatest = problem.data.X[search.rows, index], curve.cuts.values
        bins = [greatest.searchsorted(x[side & ~np.isnan(x)]) for side in (left, ~left)]
        if bins[0].max(initial=-1) >= bins[1].min(initial=len(greatest)):
            return BETWEEN_BINS
    return ""


def _test_error(search: NodeSearch, rows: np.ndarray, mean: np.ndarray) -> float:
    problem = search.problem
    return error_about(problem, rows, mean, problem.row_weights[rows] * problem.hessians[rows])
