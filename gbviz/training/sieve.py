"""The test that `gain.scan` puts to a cut before it divides, for eight cuts in one vector.

It takes the same steps in the same order, so it rounds alike and loses no cut that the scan
would keep.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

CUTS = 8
_WHOLE, _REAL = ir.VectorType(ir.IntType(64), CUTS), ir.VectorType(ir.DoubleType(), CUTS)
_LANE = ir.IntType(32)


def _pick(builder: Any, first: Any, second: Any, lanes: Any) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(_LANE, CUTS)(list(lanes)))


def _in_every_lane(builder: Any, number: Any) -> Any:
    vector = builder.insert_element(ir.VectorType(number.type, CUTS)(None), number, _LANE(0))
    return _pick(builder, vector, vector, [0] * CUTS)


def _running_sums(builder: Any, vector: Any) -> Any:
    for shift in (1, 2, 4):
        shifted = _pick(builder, _WHOLE(None), vector, range(CUTS - shift, 2 * CUTS - shift))
        vector = builder.add(vector, shifted)
    return vector


@intrinsic
def sift(
    typing_context: Any, groups: Any, first: Any, left: Any, total: Any, limits: Any, l2: Any,
    bar: Any,
) -> Any:  # fmt: skip
    """Whether a cut after any of `CUTS` groups from `first` reaches `bar`; then the groups' sums.

    `groups` is (n, 2). Like its rows, `left` and `total` are (rows, amount). `limits` are the
    fewest and the most rows on the left.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array, start, *pairs, l2, bar = arguments
        (rows, amount), (all_rows, all_amount), (fewest, most) = (
            [_in_every_lane(builder, builder.extract_value(pair, at)) for at in (0, 1)]
            for pair in pairs
        )
        data = context.make_array(signature.args[0])(context, builder, array).data
        halves = builder.bitcast(
            builder.gep(data, [builder.add(start, start)]), _WHOLE.as_pointer()
        )
        low, high = (builder.load(builder.gep(halves, [_LANE(at)]), align=8) for at in (0, 1))
        sums = [
            _running_sums(builder, _pick(builder, low, high, range(lane, 2 * CUTS, 2)))
            for lane in (0, 1)
        ]
        rows, amount = builder.add(rows, sums[0]), builder.add(amount, sums[1])
        a, b = (
            builder.fadd(builder.sitofp(side, _REAL), _in_every_lane(builder, l2))
            for side in (rows, builder.sub(all_rows, rows))
        )
        lead = builder.fsub(
            builder.fmul(builder.sitofp(amount, _REAL), b),
            builder.fmul(builder.sitofp(builder.sub(all_amount, amount), _REAL), a),
        )
        needed = builder.fmul(_in_every_lane(builder, bar), builder.fmul(a, b))
        passes = builder.fcmp_ordered(">=", builder.fmul(lead, lead), needed)
        passes = builder.and_(passes, builder.icmp_signed(">=", rows, fewest))
        passes = builder.and_(passes, builder.icmp_signed("<=", rows, most))
        bits = builder.bitcast(passes, ir.IntType(CUTS))
        ends = [builder.extract_element(each, _LANE(CUTS - 1)) for each in sums]
        results = [builder.icmp_unsigned("!=", bits, bits.type(0)), *ends]
        return context.make_tuple(builder, signature.return_type, results)

    whole, real = types.int64, types.float64
    pair, returned = types.UniTuple(whole, 2), types.Tuple([types.boolean, whole, whole])
    return returned(groups, whole, pair, pair, pair, real, real), generate
