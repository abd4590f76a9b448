"""Thresholds drawn at random, for eight features at a time in vector registers."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from gbviz.training.lean import keep_small, step
from gbviz.training.problem import Goal
from gbviz.training.randomness import uniform
from gbviz.training.scratch import BATCH, Tallies
from gbviz.training.tally import add_row

_LEAST, _MOST, _PROBE, THRESHOLD = range(4)  # the rows of `Tallies.ranges`


def _vector_at(context: Any, builder: Any, kind: Any, array: Any, row: Any) -> Any:
    """A pointer to one row of a (rows, BATCH) array."""
    data = context.make_array(kind)(context, builder, array).data
    vector = ir.VectorType(context.get_data_type(kind.dtype), BATCH)
    return builder.gep(builder.bitcast(data, vector.as_pointer()), [row])


def _gathered(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """`x[features]` as a vector, from the first two arguments."""
    x, features = (
        context.make_array(signature.args[at])(context, builder, arguments[at]).data
        for at in (0, 1)
    )
    values = ir.Constant(ir.VectorType(ir.DoubleType(), BATCH), None)
    for lane in map(ir.IntType(32), range(BATCH)):
        place = builder.gep(x, [builder.load(builder.gep(features, [lane]))])
        values = builder.insert_element(values, builder.load(place), lane)
    return values


@intrinsic
def _widen(typing_context: Any, x: Any, features: Any, ranges: Any) -> Any:
    """Stretch each feature's range to hold `x`. Its probe turns NaN unless all are finite."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        values = _gathered(context, builder, signature, arguments)
        for row, beyond in ((_LEAST, "<"), (_MOST, ">"), (_PROBE, None)):
            place = _vector_at(context, builder, ranges, arguments[2], ir.IntType(64)(row))
            old = builder.load(place, align=8)
            if beyond:
                new = builder.select(builder.fcmp_ordered(beyond, values, old), values, old)
            else:
                new = builder.fadd(old, builder.fsub(values, values))
            builder.store(new, place, align=8)

    return types.void(x, features, ranges), generate


@intrinsic
def _add_if_left(
    typing_context: Any, x: Any, features: Any, ranges: Any, sums: Any, lanes: Any, numbers: Any
) -> Any:
    """Add each of `numbers` to its lane of `sums`, for the features that send `x` left."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        thresholds = _vector_at(context, builder, ranges, arguments[2], ir.IntType(64)(THRESHOLD))
        values = _gathered(context, builder, signature, arguments)
        left = builder.fcmp_ordered("<=", values, builder.load(thresholds, align=8))
        for at in range(len(lanes)):
            lane, number = (builder.extract_value(arguments[which], at) for which in (4, 5))
            place = _vector_at(context, builder, sums, arguments[3], lane)
            old = addend = builder.load(place, align=8)
            for position in map(ir.IntType(32), range(BATCH)):
                addend = builder.insert_element(addend, number, position)
            builder.store(builder.select(left, builder.add(old, addend), old), place, align=8)

    whole = types.UniTuple(types.int64, len(lanes))
    return types.void(x, features, ranges, sums, whole, whole), generate


@step
def cut_batch(
    first: int,
    count: int,
    rows: np.ndarray,
    X: np.ndarray,
    key: int,
    targets: np.ndarray,
    goal: Goal,
    tallies: Tallies,
) -> None:
    """Draw thresholds for `features[first:][:count]`, and tally the rows up to each."""
    keep_small()
    features, ranges, sums = tallies.features[first:], tallies.ranges, tallies.batch_sums
    for at in range(BATCH):
        ranges[_LEAST, at], ranges[_MOST, at], ranges[_PROBE, at] = np.inf, -np.inf, 0.0
    for row in rows:
        _widen(X[row], features, ranges)
    for at in range(count):
        least, most = ranges[_LEAST, at], ranges[_MOST, at]
        if np.isnan(ranges[_PROBE, at]):  # the range is that of the finite values
            least, most = np.inf, -np.inf
            for row in rows:
                x = X[row, features[at]]
                if np.isfinite(x):
                    least, most = min(least, x), max(most, x)
        share = uniform(key, features[at])
        drawn = least * (1 - share) + most * share
        ranges[THRESHOLD, at] = drawn if least <= drawn < most else ranges[_LEAST, at]
    for lane in range(len(sums)):
        for at in range(BATCH):
            sums[lane, at] = 0
    for row in rows:
        lane, amount = 1 + int(targets[row]) if goal.n_classes else 1, tallies.amounts[row]
        if len(goal.weights):
            lanes, numbers = (0, lane, len(sums) - 1), (1, amount, goal.weights[row])
            _add_if_left(X[row], features, ranges, sums, lanes, numbers)
        else:
            _add_if_left(X[row], features, ranges, sums, (0, lane), (1, amount))


@step
def take_cut(
    at: int, rows: np.ndarray, x: np.ndarray, targets: np.ndarray, goal: Goal, tallies: Tallies
) -> None:
    """Fill two groups for one feature of the batch: rows up to its threshold, and missing rows."""
    keep_small()
    groups = tallies.groups
    for lane in range(groups.shape[1]):
        groups[0, lane], groups[1, lane] = tallies.batch_sums[lane, at], 0
    if np.isnan(tallies.ranges[_PROBE, at]):
        for row in rows:
            if np.isnan(x[row]):
                add_row(groups, 1, row, targets, goal, tallies)
