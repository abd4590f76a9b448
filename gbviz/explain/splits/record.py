"""An imported split's gain on the user's rows, against the gain that its library recorded."""

from math import isclose
from typing import NamedTuple

import numpy as np

from gbviz.model.data.row_check import Verdict
from gbviz.model.origin import HIDDEN_BOUNDS
from gbviz.training.replay.held_out import held_out_rows
from gbviz.training.replay.libraries.problem import LibraryProblem
from gbviz.training.replay.reproducible import why_not_reproducible
from gbviz.training.replay.tree_problem import TreeProblem

_SAME_GAIN = 1e-3  # relative
_SINGLE = 1e-6  # of the similarities whose difference a gain is: several float32 roundings
_NOT_ITS_ROWS = {
    Verdict.OTHER: "these are not the rows that it was trained on",
    Verdict.MISMATCH: "these rows do not fit the model",
}


class Record(NamedTuple):
    recorded: float  # NaN at a leaf or an edit, and if the library keeps no gains
    ours: float  # NaN unless the node parts these rows
    rounding: float  # by which the library's own arithmetic may be off
    doubt: str  # why these rows' gains are not the library's; empty if they seem to be

    @property
    def matches(self) -> bool:
        return isclose(self.ours, self.recorded, rel_tol=_SAME_GAIN, abs_tol=self.rounding)


def record_at(
    problem: TreeProblem, node: int, rows: np.ndarray, bounds: tuple[float, float]
) -> Record | None:
    """None for one of our own models. `problem` is `as_library_searched`."""
    model, tree = problem.model, problem.tree
    if model.origin is None or model.settings is not None:
        return None
    recorded = ours = np.nan
    rounding = 0.0
    if not tree.is_leaf(node):
        left = tree.subtree(tree.left[node])[problem.leaves[rows]]
        if (problem.index, node) not in (entry[1:] for entry in model.edited_nodes):
            recorded = float(tree.gain[node])
        if left.any() and not left.all():
            ours = problem.gain_of(rows, left, bounds, int(tree.feature[node]))
            rounding = _SINGLE * (abs(ours) + _scale(problem, rows))
    record = Record(recorded, ours, rounding, "")
    return record._replace(doubt=_doubt(problem, node, record))


def _scale(problem: TreeProblem, rows: np.ndarray) -> float:
    if isinstance(problem, LibraryProblem):
        return abs(problem.sums_of(rows)[0] * problem.value_of(rows))
    return float(np.fmax.reduce(problem.tree.gain, initial=0))


def _doubt(problem: TreeProblem, node: int, record: Record) -> str:
    model, data = problem.model, problem.data
    if data.check is not None and data.check.verdict in _NOT_ITS_ROWS:
        return _NOT_ITS_ROWS[data.check.verdict]
    reason = why_not_reproducible(model, knows_held_out=held_out_rows(data, model) is not None)
    if record.matches:  # on a sample of the rows, that is only luck
        return "" if reason in (None, HIDDEN_BOUNDS) else reason or ""
    above, round = problem.tree.path_to(node), problem.index // model.trees_per_round
    for _, tree, at in model.edited_nodes:
        is_earlier = model.is_additive and tree // model.trees_per_round < round
        if is_earlier or (tree == problem.index and at in above[:-1]):
            return "your edits have changed what this node is fitted to"
    if reason or np.isnan(record.recorded):
        return reason or ""
    if data.check is not None:
        return "it may have had weights, sampling or a setting that the model does not record"
    return "it may have had other rows or weights, or a setting that the model does not record"
