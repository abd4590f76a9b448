"""What a node answers: a mean, a Newton step, a quantile or class shares."""

import math

import numpy as np

from gbviz.training.lean import keep_small, step
from gbviz.training.problem import Goal, Rules
from gbviz.training.scratch import Scratch
from gbviz.training.store import Buffers

_FLAT = 1e-150  # under this mean curvature a Newton step means nothing, and the node answers 0


@step
def _select(numbers: np.ndarray, rank: int) -> float:
    """The number that sorting would put at `rank`; reorders them."""
    keep_small()
    start, stop = 0, len(numbers)
    while True:
        pivot, below = numbers[(start + stop) // 2], start
        for at in range(start, stop):  # no branch to mispredict
            number = numbers[at]
            numbers[at] = numbers[below]
            numbers[below] = number
            below += number < pivot
        if rank < below:
            stop = below
            continue
        start = below
        for at in range(below, stop):
            number = numbers[at]
            numbers[at] = numbers[start]
            numbers[start] = number
            start += not number > pivot
        if rank < start:
            return pivot


@step
def _robust_centre(rows: np.ndarray, output: int, goal: Goal, numbers: np.ndarray) -> float:
    for at in range(len(rows)):
        numbers[at] = -goal.residual[output, rows[at]]
    keep_small()
    rank = max(math.ceil(goal.quantile * len(rows)) - 1, 0)
    centre, pull = -_select(numbers[: len(rows)], rank), 0.0
    if goal.clip > 0:
        for row in rows:
            pull += min(max(goal.residual[output, row] - centre, -goal.clip), goal.clip)
    return centre + pull / len(rows)


@step
def set_values(
    root: int, n_nodes: int, output: int, goal: Goal, rules: Rules, scratch: Scratch, out: Buffers
) -> None:
    """Fill in `values` and `cover`, from the leaves up."""
    keep_small()
    targets, states, weighted = goal.targets[output], scratch.states, len(goal.weights) > 0
    for node in range(n_nodes - 1, -1, -1):
        state, at = states[node], root + node
        rows = scratch.order[state.start : state.stop]
        gradient = hessian = cover = 0.0
        for k in range(goal.n_classes):
            out.values[at, k] = 0.0
        if out.left[at] >= 0:
            for child in range(out.left[at], out.right[at] + 1):
                gradient += states[child].gradient
                hessian += states[child].hessian
                cover += out.cover[root + child]
                for k in range(goal.n_classes):
                    out.values[at, k] += out.values[root + child, k] * out.cover[root + child]
        elif rules.carried_unit:
            gradient, cover = state.amount * state.unit, float(len(rows))
        else:
            origin = targets[rows[0]]  # summing from here keeps digits that a large offset takes
            for row in rows:
                weight = goal.weights[row] * goal.weight_unit if weighted else 1.0
                cover += weight
                gradient += weight * (targets[row] - origin)
                if len(goal.hessian):
                    hessian += weight * goal.hessian[output, row]
                if goal.n_classes:
                    out.values[at, int(targets[row])] += weight
            gradient += origin * cover
        state.gradient, state.hessian, out.cover[at] = gradient, hessian, cover
        if goal.n_classes:
            for k in range(goal.n_classes):
                out.values[at, k] /= cover
        elif len(goal.residual):
            centre = _robust_centre(rows, output, goal, scratch.numbers)
            out.values[at, 0] = centre * (cover / (cover + rules.l2))
        else:
            curvature = (hessian if len(goal.hessian) else cover) + rules.l2
            out.values[at, 0] = (
                goal.factor * gradient / curvature if curvature > _FLAT * cover else 0
            )
