"""Thresholds drawn at random, as extra trees use them.

Each feature gets one threshold, uniform over the finite values in the node. That takes a pass over
the rows for their range, and another for the sums left of the threshold. Both passes serve `BATCH`
features at once, so that a row is fetched once for all of them.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from gbviz.training.randomness import uniform
from gbviz.training.tree.params import GrowthInputs
from gbviz.training.tree.search.histogram import clear
from gbviz.training.tree.search.sparse_histogram import add_row
from gbviz.training.tree.workspace import BATCH, GRADIENT, HESSIAN, NodeRows, SplitBuffers
from gbviz.utils.jit import int64, subroutine

# The rows of `SplitBuffers.ranges`. A feature's probe turns NaN unless all its values are finite.
_LEAST, _MOST, _PROBE, THRESHOLD = range(4)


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


@subroutine
def draw_thresholds(
    features: np.ndarray, count: int, node: NodeRows, X: np.ndarray, ranges: np.ndarray
) -> None:
    """Fill `ranges` for a batch: the first `count` of `features`."""
    for at in range(BATCH):
        ranges[_LEAST, at], ranges[_MOST, at], ranges[_PROBE, at] = np.inf, -np.inf, 0.0
    for row in node.rows:
        _widen(X[row], features, ranges)
    for at in range(count):
        least, most = ranges[_LEAST, at], ranges[_MOST, at]
        if np.isnan(ranges[_PROBE, at]):
            least, most = np.inf, -np.inf
            for row in node.rows:
                x = X[row, features[at]]
                if np.isfinite(x):
                    least, most = min(least, x), max(most, x)
        share = uniform(node.key, features[at])
        drawn = least * (1 - share) + most * share
        ranges[THRESHOLD, at] = drawn if least <= drawn < most else ranges[_LEAST, at]


@subroutine
def sum_left_rows(
    features: np.ndarray, node: NodeRows, inputs: GrowthInputs, buffers: SplitBuffers
) -> None:
    """Fill `batch_sums` with the sums over the rows up to each threshold of the batch."""
    X, sums = inputs.data.X, buffers.batch_sums
    clear(sums)
    for row in node.rows:
        column = GRADIENT + int(node.values[row]) if buffers.n_classes else GRADIENT
        hessian, gradient = buffers.quantized[row, HESSIAN], buffers.quantized[row, GRADIENT]
        if buffers.count_column != HESSIAN:
            columns, numbers = (HESSIAN, column, buffers.count_column), (hessian, gradient, 1)
            _add_if_left(X[row], features, buffers.ranges, sums, columns, numbers)
        else:
            _add_if_left(
                X[row], features, buffers.ranges, sums, (HESSIAN, column), (hessian, gradient)
            )


@subroutine
def fill_from_batch(
    at: int, feature: int, node: NodeRows, inputs: GrowthInputs, buffers: SplitBuffers
) -> int:
    """As `fill_sparse`, for a feature of the batch. Its bins are the left side, and missing."""
    histogram = buffers.sparse[:2]
    for column in range(histogram.shape[1]):
        histogram[0, column], histogram[1, column] = buffers.batch_sums[column, at], 0
    if np.isnan(buffers.ranges[_PROBE, at]):
        for row in node.rows:
            if np.isnan(inputs.data.X[row, feature]):
                add_row(int64(1), row, node.values[row], buffers)
    return len(histogram)
